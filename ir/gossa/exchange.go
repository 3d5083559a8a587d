package gossa

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/facet/facet/ir"
)

// copiesVariable reports whether the i'th assignment of n has the form a = b.
func copiesVariable(info *types.Info, n ast.Node, i int) bool {
	assign, ok := n.(*ast.AssignStmt)
	return ok && assign.Tok == token.ASSIGN && len(assign.Lhs) == len(assign.Rhs) &&
		localVar(info, assign.Lhs[i]) != nil && localVar(info, assign.Rhs[i]) != nil
}

func isBuffer(t types.Type) bool {
	_, isSlice := t.Underlying().(*types.Slice)
	return isSlice || isPointer(t)
}

// An ending is a return, with the values that it hands over.
type ending struct {
	ret     *ir.Instr
	results []ssa.Value
}

func (f *function) declareOrigins(l *Loop, nest *Nest) {
	for i, v := range l.Vars {
		if v.Mode == Exchanged {
			f.addOutput(v.Object.Name()+".origin", f.intType)
			nest.Params = append(nest.Params, Param{Var: i, Result: true, Origin: true})
		}
	}
}

// reportOrigins stores which variable's first value each exchanged one ends with. A kernel could not store the pointer
// itself, since it has no write barrier.
func (f *function) reportOrigins(l *Loop, nest *Nest) {
	var passed, returned []int // the variables that the outlined loop takes and prints
	for i, v := range l.Vars {
		if v.Mode != Shared {
			passed = append(passed, i)
		}
		if v.Mode != Shared && v.Mode != Read {
			returned = append(returned, i)
		}
	}
	for position, param := range nest.Params {
		if !param.Origin {
			continue
		}
		own := l.Vars[param.Var].Object.Type()
		origins := map[ssa.Value]ir.Value{}
		for k, i := range passed {
			if l.Vars[i].Mode == Exchanged && types.Identical(l.Vars[i].Object.Type(), own) {
				origins[f.ssa.Params[k]] = f.int(int64(i))
			}
		}
		for _, end := range f.endings {
			b := ir.BuilderBefore(end.ret)
			b.CopyLoc(end.ret)
			b.Store(f.originOf(end.results[slices.Index(returned, param.Var)], origins), f.ir.Params[position])
		}
	}
}

// originOf gives each phi that leads to v a twin, which carries the number of a variable in place of its value.
func (f *function) originOf(v ssa.Value, known map[ssa.Value]ir.Value) ir.Value {
	if known[v] != nil {
		return known[v]
	}
	phi, ok := v.(*ssa.Phi)
	if !ok {
		f.moveTo(v.Pos())
		f.requireNoPointers(v.Type())
	}
	twin := ir.NewInstr(ir.OpPhi, f.intType)
	f.first[phi.Block().Index].Prepend(twin)
	known[v] = twin
	for i, pred := range phi.Block().Preds {
		if from := f.last[pred.Index]; from != nil && slices.Contains(f.takenSuccs(pred), phi.Block()) {
			twin.AddIncoming(f.originOf(phi.Edges[i], known), from)
		}
	}
	return twin
}
