package gossa

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file refuses code to which go/ssa and the Go compiler give different meanings.

// noteWritingCall refuses an expression such as a[0] + next(a). Go leaves the order of the read and
// the call open, and the compiler's order is not that of go/ssa.
func (f *function) noteWritingCall(call *ssa.Call) {
	f.writes = true
	if f.readsBeside(call) || holdsLoadAcross(call) {
		f.refuse("EvaluationOrder", "memory is read beside a call that writes memory, in an order that Go leaves open")
	}
}

// readsBeside reports whether the statement or condition that makes a call reads memory outside that call.
func (f *function) readsBeside(call *ssa.Call) bool {
	own, whole := findCall(f.ssa.Syntax(), call.Pos())
	if own == nil {
		return false
	}
	beside := func(pos token.Pos) bool { return within(pos, whole) && !within(pos, own) }
	names := map[string]bool{} // the load of a variable has no position
	for n := range ast.Preorder(whole) {
		if id, ok := n.(*ast.Ident); ok && beside(id.Pos()) {
			names[id.Name] = true
		}
	}
	isBeside := func(instr ssa.Instruction) bool {
		load, ok := instr.(*ssa.UnOp)
		if !ok || load.Op != token.MUL {
			return false
		}
		switch load.Type().Underlying().(type) {
		case *types.Slice, *types.Pointer: // no callee may store one
			return false
		}
		switch address := load.X.(type) {
		case *ssa.Global, *ssa.FreeVar:
			return names[address.Name()]
		case *ssa.Alloc:
			return names[address.Comment] || beside(load.Pos())
		case *ssa.FieldAddr, *ssa.IndexAddr:
			return beside(address.Pos()) || beside(load.Pos())
		}
		return beside(load.Pos())
	}
	return slices.ContainsFunc(f.ssa.Blocks, func(b *ssa.BasicBlock) bool { return slices.ContainsFunc(b.Instrs, isBeside) })
}

// findCall returns the call that opens at lparen, and the simple statement or condition around it.
func findCall(root ast.Node, lparen token.Pos) (call, whole ast.Node) {
	if root == nil {
		return nil, nil
	}
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		if c, ok := n.(*ast.CallExpr); ok && c.Lparen == lparen {
			call, whole = n, n
			for _, outer := range slices.Backward(stack) {
				switch outer.(type) {
				case ast.Expr, *ast.AssignStmt, *ast.IncDecStmt, *ast.ReturnStmt, *ast.ValueSpec:
					whole = outer
				default:
					return false
				}
			}
		}
		return call == nil
	})
	return call, whole
}

// holdsLoadAcross finds the reads that have no syntax, such as that of the receiver in p.method(next(p)).
func holdsLoadAcross(call *ssa.Call) bool {
	if len(*call.Referrers()) == 0 {
		return false
	}
	instrs := call.Block().Instrs
	at := slices.Index(instrs, ssa.Instruction(call))
	seen := map[ssa.Value]bool{}
	var outlives func(v ssa.Value) bool
	outlives = func(v ssa.Value) bool {
		if seen[v] { // it did not, or the search would have ended
			return false
		}
		seen[v] = true
		return slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
			switch user.(type) {
			case *ssa.Call, *ssa.Phi, *ssa.Store:
				return slices.Index(instrs, user) > at
			}
			derived, isValue := user.(ssa.Value)
			return slices.Index(instrs, user) > at || isValue && outlives(derived)
		})
	}
	return slices.ContainsFunc(instrs[:at], func(instr ssa.Instruction) bool {
		load, ok := instr.(*ssa.UnOp)
		return ok && load.Op == token.MUL && outlives(load)
	})
}

// checkConversions refuses an expression such as float64(T(0.1)). Go rounds or wraps at each
// conversion, but go/ssa gives the constant the last type and forgets the others.
func (f *function) checkConversions() {
	if len(f.ssa.TypeArgs()) == 0 || f.ssa.Syntax() == nil {
		return
	}
	info := f.prog.infoAt(f.ssa.Syntax().Pos())
	for n := range ast.Preorder(f.ssa.Syntax()) {
		if e, ok := n.(*ast.CallExpr); ok {
			if inner := converted(info, converted(info, e)); inner != nil && mayChange(info, inner) {
				f.pos = e.Pos()
				f.refuse("Generic", "%s converts a generic constant twice; put the inner value in a variable", types.ExprString(e))
			}
		}
	}
}

// converted returns the operand of a conversion that is not a constant expression, or else nil.
func converted(info *types.Info, e ast.Expr) ast.Expr {
	call, ok := e.(*ast.CallExpr)
	if !ok || len(call.Args) != 1 || !info.Types[call.Fun].IsType() || info.Types[call].Value != nil {
		return nil
	}
	operand := ast.Unparen(call.Args[0])
	for {
		plus, ok := operand.(*ast.UnaryExpr)
		if !ok || plus.Op != token.ADD {
			return operand
		}
		operand = ast.Unparen(plus.X)
	}
}

// mayChange reports whether e is a constant that some numeric type cannot hold.
func mayChange(info *types.Info, e ast.Expr) bool {
	value := info.Types[e].Value
	if value == nil {
		return false
	}
	n, exact := constant.Int64Val(constant.ToInt(value))
	return !exact || n < 0 || n > 127
}

func isMethod(fn *ssa.Function) bool {
	declared, ok := fn.Object().(*types.Func)
	return ok && declared.Signature().Recv() != nil
}
