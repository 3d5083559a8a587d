package gossa

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// noteDefinitions records the values with which a statement or a declaration gives new variables their start.
func (u *usage) noteDefinitions(info *types.Info, n ast.Node) {
	note := func(name ast.Expr, value ast.Expr) {
		if id, ok := name.(*ast.Ident); ok {
			if v, ok := info.Defs[id].(*types.Var); ok {
				u.definitions[v] = value
			}
		}
	}
	switch n := n.(type) {
	case *ast.AssignStmt:
		for i := 0; len(n.Lhs) == len(n.Rhs) && i < len(n.Lhs); i++ {
			note(n.Lhs[i], n.Rhs[i])
		}
	case *ast.ValueSpec:
		for i := 0; len(n.Names) == len(n.Values) && i < len(n.Names); i++ {
			note(n.Names[i], n.Values[i])
		}
	}
}

// isSteady reports whether v is an integer that keeps its first value, and that no closure sees.
func (u *usage) isSteady(v *types.Var) bool {
	basic, ok := v.Type().Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0 && !u.assigned[v] && !u.addressed[v] && !u.captured[v]
}

// takeDefinitions has the loop compute those of its free variables that are sums or products of others, as after
// pitch := 3*width. The optimizer could not see otherwise that they are related. It returns what is free then.
func (l *Loop) takeDefinitions(free []*types.Var) []*types.Var {
	use := l.fn.usage
	known := slices.Clone(free)
	for i := 0; i < len(known); i++ {
		v := known[i]
		value := use.definitions[v]
		if value == nil || !use.isSteady(v) {
			continue
		}
		operands, ok := l.operandsOf(value)
		if !ok || !slices.ContainsFunc(operands, func(o *types.Var) bool { return slices.Contains(known, o) }) || !l.seesVarsOf(value) {
			continue
		}
		l.defined = append(l.defined, v)
		for _, operand := range operands {
			if !slices.Contains(known, operand) {
				known = append(known, operand)
			}
		}
	}
	slices.SortFunc(l.defined, func(a, b *types.Var) int { return int(a.Pos() - b.Pos()) })
	return slices.DeleteFunc(known, func(v *types.Var) bool { return slices.Contains(l.defined, v) })
}

// operandsOf lists the variables of an expression, if it only adds, subtracts and multiplies steady ones and constants.
func (l *Loop) operandsOf(e ast.Expr) (operands []*types.Var, ok bool) {
	info := l.fn.pkg.Source.TypesInfo
	if info.Types[e].Value != nil {
		return nil, true
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v := localVar(info, e)
		return []*types.Var{v}, v != nil && l.fn.usage.isSteady(v)
	case *ast.BinaryExpr:
		left, leftOK := l.operandsOf(e.X)
		right, rightOK := l.operandsOf(e.Y)
		isShift := e.Op == token.SHL && info.Types[e.Y].Value != nil
		return append(left, right...), leftOK && rightOK && (e.Op == token.ADD || e.Op == token.SUB || e.Op == token.MUL || isShift)
	}
	return nil, false
}
