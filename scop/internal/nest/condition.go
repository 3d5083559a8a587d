package nest

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/sym"
)

// A test is a condition that is right if its needs are met.
type test struct {
	cond  *sym.Cond
	needs []*Need
}

// A Comparison is a case of a switch on data, which has no i1 of its own in the function.
type Comparison struct{ X, Y ir.Value }

// Case returns the comparison for which a test on data stands, if it stands for one.
func (n *Nest) Case(v ir.Value) (Comparison, bool) {
	in, _ := v.(*ir.Instr)
	c, ok := n.cases[in]
	return c, ok
}

// condition says when the i1 v has a given truth value. Parts that are not affine become tests on
// data. If the condition is to be assumed, it may be stricter than that, and need not be affine.
func (n *Nest) condition(v ir.Value, truth bool, at *Node, assumed bool) test {
	n.Spend(20)
	v = n.Resolve(v)
	if c, ok := ir.AsInt(v); ok {
		return test{cond: sym.Bool((c != 0) == truth)}
	}
	fixed := n.Invariant(v)
	if in, ok := v.(*ir.Instr); ok && n.depth < maxExpressionDepth &&
		(fixed != nil && n.mayFollow(in) || fixed == nil && n.NodeOf(in) != nil && n.NodeOf(in).Box == nil) {
		n.depth++
		t := n.logic(in, truth, at, assumed)
		n.depth--
		// An invariant can be evaluated as it is, which is better than assuming anything for it.
		if t.cond != nil && (fixed == nil || t.cond.Traits&sym.Varying == 0 && !slices.ContainsFunc(t.needs, isNarrow)) {
			return t
		}
	}
	c := n.Data(v)
	if fixed != nil {
		c = n.GE(n.Param(fixed).Poly().Plus(-1))
	}
	if !truth {
		c = n.Not(c)
	}
	return test{cond: c}
}

func isNarrow(need *Need) bool {
	return need.Range.Low() > -sym.Moderate || need.Range.High() < sym.Moderate
}

// logic looks into the instruction that computes a condition. It returns no condition if that tells nothing.
func (n *Nest) logic(in *ir.Instr, truth bool, at *Node, assumed bool) test {
	part := func(i int, truth bool) test { return n.condition(in.Arg(i), truth, at, assumed) }
	switch in.Op {
	case ir.OpICmp:
		pred := in.Pred
		if !truth {
			pred = pred.Inverse()
		}
		return n.compare(pred, in.Arg(0), in.Arg(1), at, assumed)
	case ir.OpXor:
		if in.Arg(1) == ir.Value(ir.Bool(true)) {
			return part(0, !truth)
		}
	case ir.OpAnd, ir.OpOr:
		return n.connect(in.Op == ir.OpAnd == truth, part(0, truth), part(1, truth))
	case ir.OpSelect:
		if in.Arg(2) == ir.Value(ir.Bool(false)) {
			return n.connect(truth, part(0, truth), part(1, truth))
		}
		if in.Arg(1) == ir.Value(ir.Bool(true)) {
			return n.connect(!truth, part(0, truth), part(2, truth))
		}
	case ir.OpTrunc:
		if x := n.ValueAt(in.Arg(0), at); x != nil && x.Poly.Traits()&sym.NotAffine == 0 && !slices.ContainsFunc(x.Needs, (*Need).OnData) {
			odd := n.GE(n.Mod(x.Poly, 2).Plus(-1))
			if !truth {
				odd = n.Not(odd)
			}
			return test{odd, x.Needs}
		}
	case ir.OpPhi:
		if n.Defines(in) != nil && !n.NodeOf(in).IsHeader() && n.NodeOf(in).Loop.Encloses(at.Loop) {
			return n.mergeTests(in, truth)
		}
	}
	return test{}
}

func (n *Nest) connect(both bool, x, y test) test {
	if x.cond.Kind >= sym.Data && y.cond.Kind >= sym.Data {
		return test{}
	}
	if both {
		return test{n.And(x.cond, y.cond), union(x.needs, y.needs)}
	}
	return test{n.Or(x.cond, y.cond), union(x.needs, y.needs)}
}

// mergeTests describes the phi that && and || leave behind.
func (n *Nest) mergeTests(phi *ir.Instr, truth bool) test {
	// Of the two truth values, the one that fewer edges can yield makes the simpler condition.
	if slices.Contains(phi.Args(), ir.Value(ir.Bool(truth))) && !slices.Contains(phi.Args(), ir.Value(ir.Bool(!truth))) {
		t := n.mergeTests(phi, !truth)
		if t.cond != nil {
			t.cond = n.Not(t.cond)
		}
		return t
	}
	merged := test{cond: sym.False}
	for _, e := range n.NodeOf(phi).Preds {
		taken, t := n.Taken(e), n.condition(e.Value(phi), truth, e.From, false)
		if (taken.Traits|t.cond.Traits)&sym.NotAffine != 0 {
			return test{}
		}
		merged = test{n.Or(merged.cond, n.And(taken, t.cond)), union(merged.needs, n.guardEach(taken, t.needs, nil))}
	}
	return merged
}

func (n *Nest) compare(pred ir.Pred, a, b ir.Value, at *Node, assumed bool) test {
	x, y, width := n.ValueAt(a, at), n.ValueAt(b, at), a.Type().Bits()
	// LLVM compares the low half of a widened counter by masking it.
	const lowHalf = 1<<32 - 1
	if mask := ir.AsInstr(a, ir.OpAnd); mask != nil && n.Invariant(a) == nil && (pred == ir.EQ || pred == ir.NE) {
		m, _ := lastConst(mask)
		if c, ok := ir.AsInt(b); ok && m == lowHalf && c&lowHalf == c && n.NodeOf(mask).Box == nil {
			x, y, width = n.ValueAt(mask.Arg(0), at), &Value{Poly: sym.Const(int64(int32(c)))}, 32
		}
	}
	if x == nil || y == nil || a.Type() == ir.I1 || pred.IsUnsigned() && n.Func.Options.NoUnsignedOperations {
		return test{}
	}
	if slices.Contains([]ir.Pred{ir.SGT, ir.SGE, ir.UGT, ir.UGE}, pred) {
		pred, x, y = pred.Swapped(), y, x
	}
	var t test
	switch {
	case a.Type().IsPtr():
		if x.Base != y.Base && !x.Poly.Varies() && !y.Poly.Varies() && !x.Base.Varies() && !y.Base.Varies() {
			return test{}
		}
		// Two loads from one place may have a store between them.
		if x.Base == y.Base && x.Base.Kind == sym.Load && n.source(a) != n.source(b) {
			return test{}
		}
		x, y = asSigned(x, 64), asSigned(y, 64)
		t = test{n.relate(pred, y.Poly.Sub(x.Poly).Add(n.Distance(y.Base, x.Base))), union(x.Needs, y.Needs)}
	case pred.IsUnsigned():
		if !assumed && at.leavesLoop() && y.Poly.Coef(at.Loop.Dim) < 0 {
			y = asUnsigned(y, width) // a counter on its way down to x
		}
		t = n.compareUnsigned(pred, x, y, width, assumed)
	case pred.IsSigned():
		x, y = asSigned(x, width), asSigned(y, width)
		t = test{n.relate(pred, y.Poly.Sub(x.Poly)), union(x.Needs, y.Needs)}
	default:
		gap := &Value{Poly: y.Poly.Sub(x.Poly), Needs: union(x.Needs, y.Needs)}
		if (!x.signed || !y.signed) && (!x.unsigned || !y.unsigned) {
			ahead := span(width, true, gap.Poly)
			gap = within(gap, ahead.Hull(ahead.Scale(-1)))
		}
		t = test{n.relate(pred, gap.Poly), gap.Needs}
	}
	if t.cond.Traits&sym.Nonlinear != 0 && !assumed {
		t = n.divideByStep(t, at.Loop)
	}
	unfit := sym.NotAffine
	if assumed {
		unfit = 0
	}
	if t.cond.Traits&unfit != 0 || slices.ContainsFunc(t.needs, func(need *Need) bool { return need.Poly.Traits()&unfit&^sym.Nonlinear != 0 }) {
		return test{}
	}
	return t
}

// source returns the value from which a pointer is derived by offsets alone. For a phi that
// joins several, it is the phi.
func (n *Nest) source(pointer ir.Value) ir.Value {
	for {
		pointer = n.stripOffsets(pointer)
		phi := ir.AsInstr(pointer, ir.OpPhi)
		if phi == nil || n.NodeOf(phi) == nil || !n.NodeOf(phi).IsHeader() {
			return pointer
		}
		l := n.NodeOf(phi).Loop
		if len(l.Node.Preds) != 1 || slices.ContainsFunc(l.Back.Preds, func(e *Edge) bool { return n.stripOffsets(e.Value(phi)) != pointer }) {
			return pointer
		}
		pointer = l.Node.Preds[0].Value(phi)
	}
}

// relate states x pred y for a predicate other than "greater", given gap = y - x.
func (n *Nest) relate(pred ir.Pred, gap sym.Poly) *sym.Cond {
	switch pred {
	case ir.EQ:
		return n.EQ(gap)
	case ir.NE:
		return n.Not(n.EQ(gap))
	case ir.SLT, ir.ULT:
		return n.GE(gap.Plus(-1))
	}
	return n.GE(gap)
}

// compareUnsigned states x < y or x <= y. The side that is more like a size is assumed not to be
// negative. The other may be, since such a comparison often tests both ends of a range.
func (n *Nest) compareUnsigned(pred ir.Pred, x, y *Value, width int, assumed bool) test {
	plain := func(v *Value) bool { return v.unsigned || v.Poly.NonNegative() }
	switch {
	case assumed && width >= 32 && !y.unsigned || assumed && y.signed:
		// Once 0 <= x <= y is checked and y is in range, so is x.
		y = asSigned(y, width)
		return test{n.And(n.GE(x.Poly), n.relate(pred, y.Poly.Sub(x.Poly))), union(x.Needs, y.Needs)}
	case width < 32 || plain(x) && plain(y) || y.Poly.IsConst() && y.Poly.Const < 0 || x.Poly.IsConst() && x.Poly.Const < 0:
	case x.Poly.IsConst() || y.Poly.Varies() && !x.Poly.Varies():
		if !plain(y) && (y.Poly.Varies() || !isBare(y.Poly)) {
			t := n.compareUnsigned(pred.Inverse().Swapped(), y, x, width, false)
			return test{n.Not(t.cond), t.needs}
		}
	case !plain(x) && (x.Poly.Varies() || !isBare(x.Poly)):
		x, y = asSigned(x, width), asUnsigned(asSigned(y, width), width)
		return test{n.And(n.GE(x.Poly), n.relate(pred, y.Poly.Sub(x.Poly))), union(x.Needs, y.Needs)}
	}
	x, y = asUnsigned(x, width), asUnsigned(y, width)
	return test{n.relate(pred, y.Poly.Sub(x.Poly)), union(x.Needs, y.Needs)}
}

func isBare(p sym.Poly) bool { return p.Const == 0 && len(p.Terms) == 1 && p.Terms[0].Coef == 1 }

// divideByStep makes the test of a counter with a step known only at run time affine:
// limit - step*d >= 0 is d <= limit/step, if the step is positive.
func (n *Nest) divideByStep(t test, l *Loop) test {
	if t.cond.Kind != sym.GE || l.IR == nil {
		return t
	}
	limit, factors, ok := n.Coefficients(t.cond.Poly)
	if !ok || len(factors) != 1 || factors[0].Atom != l.Dim {
		return t
	}
	step := factors[0].Coef.Neg()
	if step.Leading().Coef < 0 {
		opposite := n.divideByStep(test{n.Not(t.cond), t.needs}, l)
		return test{n.Not(opposite.cond), opposite.needs}
	}
	return test{n.LE(l.Dim.Poly(), n.Quotient(limit, step)), union(t.needs, []*Need{nonNegative(step.Plus(-1))})}
}

// branch says when a block goes on to one of its successors.
func (n *Nest) branch(node *Node, succ int) test {
	term := node.Block.Term()
	if term.Op == ir.OpCondBr {
		t := n.condition(term.Arg(0), true, node, false)
		if succ == 1 {
			t.cond = n.Not(t.cond)
		}
		return t
	}
	if succ > 0 {
		return n.switchCase(node, succ)
	}
	t := test{cond: sym.True}
	for i := 1; i < len(term.Args()); i++ {
		c := n.switchCase(node, i)
		t = test{n.And(t.cond, n.Not(c.cond)), union(t.needs, c.needs)}
	}
	return t
}

func (n *Nest) switchCase(node *Node, i int) test {
	term := node.Block.Term()
	if t := n.compare(ir.EQ, term.Arg(0), term.Arg(i), node, false); t.cond != nil {
		return t
	}
	c := Comparison{term.Arg(0), term.Arg(i)}
	standIn := node.standIns[i]
	if standIn == nil {
		standIn = ir.NewInstr(ir.OpICmp, ir.I1, c.Y, c.Y)
		standIn.Pred = ir.EQ
		if n.cases == nil {
			n.cases = map[*ir.Instr]Comparison{}
		}
		if node.standIns == nil {
			node.standIns = map[int]*ir.Instr{}
		}
		n.cases[standIn], node.standIns[i] = c, standIn
	}
	return test{cond: n.Data(standIn)}
}

// edgeTest says when control that has reached an edge's source takes it.
func (n *Nest) edgeTest(e *Edge) test {
	if len(e.From.Succs) == 1 {
		return test{cond: sym.True}
	}
	return remember(&n.memo, n.tests, e, func() test {
		if e.exit == nil {
			return n.branch(e.From, e.succ)
		}
		if c := n.leftAt(e.exit); c != nil {
			return test{cond: c}
		}
		return test{cond: n.Data(e.Origin.Term())}
	})
}

// Taken says when control takes an edge, given that it reaches the dominator of the edge's target.
func (n *Nest) Taken(e *Edge) *sym.Cond {
	return n.And(n.path(e.To.idom, e.From), n.edgeTest(e).cond)
}

// path says when control gets to a node from one that dominates it.
func (n *Nest) path(from, to *Node) *sym.Cond {
	var steps []*sym.Cond
	for ; to != from; to = to.idom {
		if to.idom.ipdom != to {
			steps = append(steps, n.local(to))
		}
	}
	slices.Reverse(steps)
	return n.And(steps...)
}

func (n *Nest) local(node *Node) *sym.Cond {
	return remember(&n.memo, n.locals, node, func() *sym.Cond {
		ways := make([]*sym.Cond, len(node.Preds))
		for i, e := range node.Preds {
			ways[i] = n.Taken(e)
		}
		return n.Or(ways...)
	})
}
