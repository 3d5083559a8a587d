package scop

import (
	"slices"

	"github.com/facet/facet/ir"
)

// ExprOf returns an integer of the region as an expression without divisions, or nil. Its arithmetic may wrap, so it is
// good only for a [Gain].
func (s *Scop) ExprOf(v ir.Value) *Expr { return s.exprOf(v, 6) }

func (s *Scop) exprOf(v ir.Value, depth int) *Expr {
	if c, ok := ir.AsInt(v); ok {
		return &Expr{Op: ExprConst, Int: c}
	}
	in, ok := v.(*ir.Instr)
	isHoisted := func(step Step) bool { return step.Hoist != nil && step.Hoist.Instr == in }
	switch {
	case !ok || in.Op == ir.OpLoad && slices.ContainsFunc(s.Setup, isHoisted):
		return &Expr{Op: ExprValue, Value: v, Type: v.Type()}
	case depth == 0:
		return nil
	case in.Op == ir.OpSExt || in.Op == ir.OpZExt && in.Arg(0).Type().Bits() >= 32:
		return s.exprOf(in.Arg(0), depth-1)
	}
	op, ok := map[ir.Op]ExprOp{ir.OpAdd: ExprAdd, ir.OpSub: ExprSub, ir.OpMul: ExprMul}[in.Op]
	if !ok {
		return nil
	}
	args := []*Expr{s.exprOf(in.Arg(0), depth-1), s.exprOf(in.Arg(1), depth-1)}
	if slices.Contains(args, nil) {
		return nil
	}
	return &Expr{Op: op, Args: args}
}
