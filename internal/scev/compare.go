package scev

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// compare describes a pred b. It returns no condition if it cannot.
func (ev *Evaluator) compare(pred ir.Pred, a, b ir.Value, at *flow.Node, assumed bool) Test {
	x, y := ev.ValueAt(a, at), ev.ValueAt(b, at)
	width := a.Type().Bits()
	// LLVM compares the low half of a widened counter by masking it.
	const lowHalf = 1<<32 - 1
	if mask := ir.AsInstr(a, ir.OpAnd); mask != nil && ev.Invariant(a) == nil && (pred == ir.EQ || pred == ir.NE) {
		m, _ := lastConst(mask)
		if c, ok := ir.AsInt(b); ok && m == lowHalf && c&lowHalf == c && ev.NodeOf(mask).Box == nil {
			x = ev.ValueAt(mask.Arg(0), at)
			y = &Value{Poly: sym.Const(int64(int32(c)))}
			width = 32
		}
	}
	if x == nil || y == nil || a.Type() == ir.I1 || pred.IsUnsigned() && ev.options.NoUnsigned {
		return Test{}
	}
	if slices.Contains([]ir.Pred{ir.SGT, ir.SGE, ir.UGT, ir.UGE}, pred) {
		pred = pred.Swapped()
		x, y = y, x
	}
	var t Test
	switch {
	case a.Type().IsPtr():
		if x.Base != y.Base && !x.Poly.Varies() && !y.Poly.Varies() && !x.Base.Varies() && !y.Base.Varies() {
			return Test{}
		}
		// Two loads from one place may have a store between them.
		if x.Base == y.Base && x.Base.Kind == sym.Load && ev.source(a) != ev.source(b) {
			return Test{}
		}
		gap := &Value{Poly: y.Poly.Sub(x.Poly), Needs: Union(x.Needs, y.Needs)}
		distance := ev.Distance(y.Base, x.Base)
		if from, to := ev.baseAsDatum(x, a, b), ev.baseAsDatum(y, a, b); from != nil && to != nil && from != to {
			distance = to.Poly().Sub(from.Poly())
		}
		if x.Base == y.Base && !pred.IsSigned() && !pred.IsUnsigned() {
			gap = asSigned(gap, 64) // equality is all that is asked, so the offsets themselves may wrap
		} else {
			gap.Needs = Union(asSigned(x, 64).Needs, asSigned(y, 64).Needs)
		}
		t = Test{ev.relate(pred, gap.Poly.Add(distance)), gap.Needs}
	case pred.IsUnsigned():
		if !assumed && at.LeavesLoop() && y.Poly.Coef(at.Loop.Dim) < 0 {
			y = asUnsigned(y, width) // a counter on its way down to x
		}
		t = ev.compareUnsigned(pred, x, y, width, assumed)
	case pred.IsSigned():
		x, y = asSigned(x, width), asSigned(y, width)
		t = Test{ev.relate(pred, y.Poly.Sub(x.Poly)), Union(x.Needs, y.Needs)}
	default:
		// Congruent numbers are equal if they differ by less than the size of their type.
		gap := &Value{Poly: y.Poly.Sub(x.Poly), Needs: Union(x.Needs, y.Needs)}
		if (!x.signed || !y.signed) && (!x.unsigned || !y.unsigned) {
			ahead := span(width, true, gap.Poly)
			gap = within(gap, ahead.Hull(ahead.Scale(-1)))
		}
		t = Test{ev.relate(pred, gap.Poly), gap.Needs}
	}
	if t.Cond.Traits&sym.Nonlinear != 0 && !assumed {
		t = ev.divideByStep(t, at.Loop)
	}
	unfit := sym.NotAffine
	switch {
	case assumed:
		unfit = 0
	case ev.isRagged(at.Loop) && at.LeavesLoop() && isAffineInData(t.Cond):
		unfit &^= sym.Unresolved
	}
	if t.Cond.Traits&unfit != 0 || slices.ContainsFunc(t.Needs, func(need *Need) bool { return need.Poly.Traits()&unfit&^sym.Nonlinear != 0 }) {
		return Test{}
	}
	return t
}

// baseAsDatum returns the unknown for the address at which a described pointer's array starts, or nil if that is no datum.
// The pointer is one of some values.
func (ev *Evaluator) baseAsDatum(x *Value, pointers ...ir.Value) *sym.Atom {
	for _, pointer := range pointers {
		load := ir.AsInstr(ev.source(pointer), ir.OpLoad)
		if !ev.options.Data[load] {
			continue
		}
		if loaded := ev.value(load); loaded != nil && loaded.Base == x.Base {
			return ev.Datum(load)
		}
	}
	return nil
}

// source returns the value from which a pointer is derived by offsets alone. For a phi that
// joins several, it is the phi.
func (ev *Evaluator) source(pointer ir.Value) ir.Value {
	for {
		pointer = ev.StripOffsets(pointer)
		phi := ir.AsInstr(pointer, ir.OpPhi)
		if phi == nil || ev.NodeOf(phi) == nil || !ev.NodeOf(phi).IsHeader() {
			return pointer
		}
		l := ev.NodeOf(phi).Loop
		if len(l.Node.Preds) != 1 || slices.ContainsFunc(l.Back.Preds, func(e *flow.Edge) bool { return ev.StripOffsets(e.Value(phi)) != pointer }) {
			return pointer
		}
		pointer = l.Node.Preds[0].Value(phi)
	}
}

// relate states x pred y for a predicate other than "greater", given gap = y - x.
func (ev *Evaluator) relate(pred ir.Pred, gap sym.Poly) *sym.Cond {
	switch pred {
	case ir.EQ:
		return ev.EQ(gap)
	case ir.NE:
		return ev.Not(ev.EQ(gap))
	case ir.SLT, ir.ULT:
		return ev.GE(gap.Plus(-1))
	}
	return ev.GE(gap)
}

// compareUnsigned states x < y or x <= y. The side that is more like a size is assumed not to be
// negative. The other may be, since such a comparison often tests both ends of a range.
func (ev *Evaluator) compareUnsigned(pred ir.Pred, x, y *Value, width int, assumed bool) Test {
	plain := func(v *Value) bool { return v.unsigned || v.Poly.NonNegative() }
	switch {
	case assumed && width >= 32 && !y.unsigned || assumed && y.signed:
		// Once 0 <= x <= y is checked and y is in range, so is x.
		y = asSigned(y, width)
		return Test{ev.And(ev.GE(x.Poly), ev.relate(pred, y.Poly.Sub(x.Poly))), Union(x.Needs, y.Needs)}
	case width < 32 || plain(x) && plain(y) || y.Poly.IsConst() && y.Poly.Const < 0 || x.Poly.IsConst() && x.Poly.Const < 0:
	case x.Poly.IsConst() || y.Poly.Varies() && !x.Poly.Varies():
		if !plain(y) && (y.Poly.Varies() || !isBare(y.Poly)) {
			t := ev.compareUnsigned(pred.Inverse().Swapped(), y, x, width, false)
			return Test{ev.Not(t.Cond), t.Needs}
		}
	case !plain(x) && (x.Poly.Varies() || !isBare(x.Poly)):
		x, y = asSigned(x, width), asUnsigned(asSigned(y, width), width)
		return Test{ev.And(ev.GE(x.Poly), ev.relate(pred, y.Poly.Sub(x.Poly))), Union(x.Needs, y.Needs)}
	}
	x, y = asUnsigned(x, width), asUnsigned(y, width)
	return Test{ev.relate(pred, y.Poly.Sub(x.Poly)), Union(x.Needs, y.Needs)}
}

func isBare(p sym.Poly) bool { return p.Const == 0 && len(p.Terms) == 1 && p.Terms[0].Coef == 1 }

// divideByStep makes the test of a counter with a step known only at run time affine:
// limit - step*d >= 0 is d <= limit/step, if the step is positive.
func (ev *Evaluator) divideByStep(t Test, l *flow.Loop) Test {
	if t.Cond.Kind != sym.GE || l.IsRoot() {
		return t
	}
	limit, factors, ok := ev.Coefficients(t.Cond.Poly)
	if !ok || len(factors) != 1 || factors[0].Atom != l.Dim {
		return t
	}
	step := factors[0].Coef.Neg()
	if step.Leading().Coef < 0 {
		opposite := ev.divideByStep(Test{ev.Not(t.Cond), t.Needs}, l)
		return Test{ev.Not(opposite.Cond), opposite.Needs}
	}
	return Test{ev.LE(l.Dim.Poly(), ev.Quotient(limit, step)), Union(t.Needs, []*Need{nonNegative(step.Plus(-1))})}
}
