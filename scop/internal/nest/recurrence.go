package nest

import (
	"slices"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/sym"
)

// A start is the first value of a loop's dimension, which then goes up by one.
type start struct{ lo sym.Poly }

// start makes the dimension follow a counter with a step of one, negated if it counts down, so that
// subscripts stay as the source has them. Without such a counter it numbers the iterations.
func (n *Nest) start(l *Loop) *start {
	return remember(&n.memo, n.starts, l, func() *start {
		s := &start{}
		for phi := range l.IR.Header.Phis() {
			next, step := n.unitStep(phi, l)
			if next == nil {
				continue
			}
			first := n.Merge(phi, l.Node.Preds)
			if first == nil || first.Poly.Traits()&sym.NotAffine != 0 {
				continue
			}
			s.lo = first.Poly.Scale(step)
			if len(phi.Uses()) == 1 && s.lo.Is(-1) {
				s.lo = s.lo.Plus(1) // the loop steps first, as Go's range does
			}
			if isCompared(phi) || isCompared(next) {
				break
			}
		}
		l.Dim.Known = interval.Between(s.lo.InLoops(), l.Dim.Known)
		return s
	})
}

func isCompared(in *ir.Instr) bool {
	return slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return u.User.Op == ir.OpICmp })
}

// increment returns the addition or subtraction with which every iteration updates a phi, or nil.
func (n *Nest) increment(phi *ir.Instr, l *Loop) *ir.Instr {
	var next *ir.Instr
	for _, e := range l.Back.Preds {
		in := n.Defines(n.Resolve(e.Value(phi)))
		if in == nil || next != nil && in != next {
			return nil
		}
		next = in
	}
	if next == nil || next.Op != ir.OpAdd && next.Op != ir.OpSub || n.Resolve(next.Arg(0)) != ir.Value(phi) {
		return nil
	}
	return next
}

func (n *Nest) unitStep(phi *ir.Instr, l *Loop) (next *ir.Instr, step int64) {
	if next = n.increment(phi, l); next != nil {
		step, _ = lastConst(next)
	}
	if num.Abs(step) != 1 {
		return nil, 0
	}
	if next.Op == ir.OpSub {
		step = -step
	}
	return next, step
}

// recurrence finds the closed form of a header phi. It evaluates one iteration with an unknown in
// the phi's place, and sees whether that merely adds a step which does not change during the loop.
func (n *Nest) recurrence(phi *ir.Instr, l *Loop) *Value {
	first := n.Merge(phi, l.Node.Preds)
	// Phis that feed one another, as in a hash, would otherwise be tried in every order.
	if in := n.increment(phi, l); first == nil || l.solving > 1 && (in == nil || n.Invariant(in.Arg(1)) == nil) {
		return nil
	}
	lo, self := n.start(l).lo, n.NewUnknown()
	next := n.iterate(phi, l, &Value{Base: first.Base, Poly: self.Poly()})
	if next == nil || next.Base != first.Base {
		return nil
	}
	closed, ok := n.solve(l, first.Poly, next.Poly, self, lo)
	if !ok {
		return nil
	}
	x := &Value{Base: first.Base, Poly: closed, Needs: first.Needs}
	for _, need := range next.Needs {
		if need.Poly.Involves(self) || need.Poly.Involves(l.Dim) || need.Guard.Involves(self) || need.Guard.Involves(l.Dim) {
			if need = n.substNeed(need, self, closed); need.at == nil {
				need.at = l.Back
			}
		}
		x.Needs = union(x.Needs, []*Need{need})
	}
	if in := n.increment(phi, l); in != nil {
		if step := n.ValueAt(in.Arg(1), l.Back); step != nil {
			x.signed = first.signed && step.signed && in.Flags.Has(ir.NSW)
			x.unsigned = first.unsigned && step.unsigned && in.Flags.Has(ir.NUW)
		}
	}
	return x
}

// iterate describes a phi's next value, given this one. It forgets what it found on the way, also
// if the algebra gives up, since the model may be built again with a larger budget.
func (n *Nest) iterate(phi *ir.Instr, l *Loop, current *Value) *Value {
	mark := len(n.undo)
	n.values[phi], n.solving, l.solving = current, n.solving+1, l.solving+1
	defer func() {
		for _, undo := range n.undo[mark:] {
			undo()
		}
		n.undo, n.values[phi], n.solving, l.solving = n.undo[:mark], nil, n.solving-1, l.solving-1
	}()
	return n.Merge(phi, l.Back.Preds)
}

func (n *Nest) solve(l *Loop, first, next sym.Poly, self *sym.Atom, lo sym.Poly) (sym.Poly, bool) {
	step := next.Without(self)
	switch {
	case step.Traits()&(sym.Loaded|sym.Unresolved) != 0:
	case next.Coef(self) == 1 && !step.Involves(l.Dim):
		advance, ok := n.times(step, l.Dim.Poly().Sub(lo))
		return first.Add(advance), ok
	case next.Coef(self) == 0:
		// The phi lags one iteration behind another counter.
		lagging := n.Subst(next, l.Dim, l.Dim.Poly().Plus(-1))
		return lagging, n.Subst(lagging, l.Dim, lo).Equal(first)
	}
	return sym.Poly{}, false
}

func (n *Nest) substNeed(need *Need, a *sym.Atom, with sym.Poly) *Need {
	return &Need{Guard: n.SubstCond(need.Guard, a, with), Poly: n.Subst(need.Poly, a, with), Range: need.Range, at: need.at}
}

// after describes, outside a loop, a value of its last iteration.
func (n *Nest) after(l *Loop, x *Value) *Value {
	moves := func(need *Need) bool {
		return need.at == nil && (need.Poly.Involves(l.Dim) || need.Guard.Involves(l.Dim))
	}
	if !x.Poly.Involves(l.Dim) && (x.Base == nil || !x.Base.Poly().Involves(l.Dim)) && !slices.ContainsFunc(x.Needs, moves) {
		return x
	}
	s := n.summarize(l)
	if s == nil || s.last == nil {
		return nil
	}
	y := &Value{Base: n.SubstBase(x.Base, l.Dim, s.last.Poly), Poly: n.Subst(x.Poly, l.Dim, s.last.Poly), signed: x.signed, unsigned: x.unsigned}
	for _, need := range x.Needs {
		if moves(need) {
			need = n.substNeed(need, l.Dim, s.last.Poly)
		}
		y.Needs = append(y.Needs, need)
	}
	return moderate(with(y, s.last.Needs))
}
