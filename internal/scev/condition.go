package scev

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// A Test is a condition that is right if its needs are met.
type Test struct {
	Cond  *sym.Cond
	Needs []*Need
}

// A Comparison is a case of a switch on data, which has no i1 of its own in the function.
type Comparison struct {
	X, Y ir.Value
	at   *flow.Node
}

// Case returns the comparison for which a test on data stands, if it stands for one.
func (ev *Evaluator) Case(v ir.Value) (Comparison, bool) {
	in, _ := v.(*ir.Instr)
	c, ok := ev.cases[in]
	return c, ok
}

// Condition says when the i1 v has a given truth value. Parts that are not affine become tests on
// data. If the condition is to be assumed, it may be stricter than that, and need not be affine.
func (ev *Evaluator) Condition(v ir.Value, truth bool, at *flow.Node, assumed bool) Test {
	v = ev.Resolve(v)
	if ev.Spend(20) != nil {
		return Test{Cond: ev.Data(v)}
	}
	if c, ok := ir.AsInt(v); ok {
		return Test{Cond: sym.Bool((c != 0) == truth)}
	}
	fixed := ev.Invariant(v)
	if in, ok := v.(*ir.Instr); ok && ev.depth < maxDepth && (fixed != nil && ev.mayFollow(in) || fixed == nil && ev.isVisible(in)) {
		ev.depth++
		t := ev.logic(in, truth, at, assumed)
		ev.depth--
		// An invariant can be evaluated as it is, which is better than assuming anything for it.
		if t.Cond != nil && (fixed == nil || t.Cond.Traits&sym.Varying == 0 && !slices.ContainsFunc(t.Needs, isNarrow)) {
			return t
		}
	}
	c := ev.Data(v)
	if fixed != nil {
		c = ev.GE(ev.Param(fixed).Poly().Plus(-1))
	}
	if !truth {
		c = ev.Not(c)
	}
	return Test{Cond: c}
}

func isNarrow(need *Need) bool {
	return need.Range.Low() > -sym.Moderate || need.Range.High() < sym.Moderate
}

// logic looks into the instruction that computes a condition. It returns no condition if that tells nothing.
func (ev *Evaluator) logic(in *ir.Instr, truth bool, at *flow.Node, assumed bool) Test {
	part := func(i int, truth bool) Test { return ev.Condition(in.Arg(i), truth, at, assumed) }
	switch in.Op {
	case ir.OpICmp:
		pred := in.Pred
		if !truth {
			pred = pred.Inverse()
		}
		return ev.compare(pred, in.Arg(0), in.Arg(1), at, assumed)
	case ir.OpXor:
		if in.Arg(1) == ir.Value(ir.Bool(true)) {
			return part(0, !truth)
		}
	case ir.OpAnd, ir.OpOr:
		return ev.connect(in.Op == ir.OpAnd == truth, part(0, truth), part(1, truth))
	case ir.OpSelect:
		if in.Arg(2) == ir.Value(ir.Bool(false)) {
			return ev.connect(truth, part(0, truth), part(1, truth))
		}
		if in.Arg(1) == ir.Value(ir.Bool(true)) {
			return ev.connect(!truth, part(0, truth), part(2, truth))
		}
	case ir.OpTrunc:
		if x := ev.ValueAt(in.Arg(0), at); x != nil && x.Poly.Traits()&sym.NotAffine == 0 && !slices.ContainsFunc(x.Needs, (*Need).OnData) {
			odd := ev.GE(ev.Mod(x.Poly, 2).Plus(-1))
			if !truth {
				odd = ev.Not(odd)
			}
			return Test{odd, x.Needs}
		}
	case ir.OpPhi:
		if ev.Defines(in) != nil && !ev.NodeOf(in).IsHeader() && ev.NodeOf(in).Loop.Encloses(at.Loop) {
			return ev.mergeTests(in, truth)
		}
	}
	return Test{}
}

func (ev *Evaluator) connect(both bool, x, y Test) Test {
	if x.Cond.Kind >= sym.Data && y.Cond.Kind >= sym.Data {
		return Test{}
	}
	if both {
		return Test{ev.And(x.Cond, y.Cond), Union(x.Needs, y.Needs)}
	}
	return Test{ev.Or(x.Cond, y.Cond), Union(x.Needs, y.Needs)}
}

// mergeTests describes the phi that && and || leave behind.
func (ev *Evaluator) mergeTests(phi *ir.Instr, truth bool) Test {
	// Of the two truth values, the one that fewer edges can yield makes the simpler condition.
	if slices.Contains(phi.Args(), ir.Value(ir.Bool(truth))) && !slices.Contains(phi.Args(), ir.Value(ir.Bool(!truth))) {
		t := ev.mergeTests(phi, !truth)
		if t.Cond != nil {
			t.Cond = ev.Not(t.Cond)
		}
		return t
	}
	merged := Test{Cond: sym.False}
	for _, e := range ev.NodeOf(phi).Preds {
		taken := ev.Taken(e)
		t := ev.Condition(e.Value(phi), truth, e.From, false)
		if (taken.Traits|t.Cond.Traits)&sym.NotAffine != 0 {
			return Test{}
		}
		merged.Cond = ev.Or(merged.Cond, ev.And(taken, t.Cond))
		merged.Needs = Union(merged.Needs, ev.guardEach(taken, t.Needs, nil))
	}
	return merged
}
