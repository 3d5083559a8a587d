package nest

import (
	"slices"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/sym"
)

func (n *Nest) findDomains() {
	n.walkDomains(n.Root, nil, sym.True, sym.True)
	if n.revised || len(n.refusals) > 0 {
		return
	}
	for _, node := range n.Nodes {
		for _, e := range node.Succs {
			t := n.edgeTest(e)
			if len(t.needs) > 0 {
				n.RequireAt(t.needs, e.Origin.Term(), node)
			}
			switch {
			case t.cond.Traits&sym.OnData == 0:
			case e.exit != nil:
				n.refuse("LoopHasMultipleExits", e.Origin.Term(), "it cannot be worked out when the loop is left here rather than elsewhere")
				return
			case n.Func.Options.NoNonAffineBranches:
				n.refuse("NonAffBranch", e.Origin.Term(), "this branch depends on data, and such branches are turned off")
				return
			}
		}
	}
}

func (n *Nest) walkDomains(l *Loop, s *summary, entry, guard *sym.Cond) {
	known := map[*sym.Cond]*Node{}
	for _, node := range l.Nodes {
		node.Reach = n.reach(node, s)
		if twin := known[node.Reach]; twin != nil {
			node.Domain, node.Guard = twin.Domain, twin.Guard
		} else {
			known[node.Reach], node.Domain, node.Guard = node, n.Relax(node.Reach), guard
			if s != nil {
				node.Domain = n.And(entry, n.iterations(l, s, node.Domain))
			}
			for _, c := range node.Reach.Conjuncts() {
				if c.Traits&sym.OnData != 0 {
					node.Guard = n.And(node.Guard, c)
				}
			}
		}
		if node.Inner != nil {
			n.enterLoop(node.Inner)
		}
	}
}

func (n *Nest) enterLoop(l *Loop) {
	s, entry := n.summarize(l), l.Node.Domain
	if s == nil {
		n.refuseBound(l)
		return
	}
	if s.meets != nil {
		n.require(Shape, l.IR.Header.First(), entry, s.meets)
	}
	n.findVacuous(l, s)
	if stop, ok := n.stop(l, s); ok && s.general == nil {
		l.Extent = sym.Bounds{Lo: s.lo, Hi: n.Max(s.lo, stop), HasLo: true, HasHi: true}
	} else if l.Extent = n.Bound(n.And(entry, n.iterations(l, s, sym.True)), l.Dim.Poly()); !l.Extent.HasHi {
		n.refuseBound(l)
		return
	}
	l.Extent.Lo = s.lo
	l.Dim.Assumed = interval.Between(s.lo.Assumed(), l.Extent.Hi.Assumed())
	n.walkDomains(l, s, entry, l.Node.Guard)
}

// findVacuous looks at the tests at the bottom of a rotated loop. The guard before such a loop
// makes them true one step before the start. If the guard is out of sight, it is assumed.
func (n *Nest) findVacuous(l *Loop, s *summary) {
	hoisted := n.HoistsBefore(n.position[l.IR.Header.First()])
	for _, c := range s.falling {
		before := n.SubstCond(c, l.Dim, s.lo.Plus(-1))
		switch {
		case before == sym.True:
		case n.testedEarly(l, s, c) || before == sym.False:
			continue
		case l.Node.Domain.Includes(before):
		case before.Traits&sym.Varying == 0 && !before.Any(func(a *sym.Atom) bool { return n.Rank(a) > hoisted }):
			n.require(Shape, l.IR.Header.First(), l.Node.Domain, before)
		case !n.Never(n.And(l.Node.Domain, n.Not(before))):
			continue
		}
		s.vacuous = append(s.vacuous, c)
	}
}

// testedEarly reports whether some of the loop's work comes after the test c.
func (n *Nest) testedEarly(l *Loop, s *summary, c *sym.Cond) bool {
	return slices.ContainsFunc(l.Nodes, func(node *Node) bool {
		works := node.Inner != nil || node.Box != nil || node.Block != nil && node.Block.First() != node.Block.Term()
		return works && n.reach(node, s).Includes(c)
	})
}

func (n *Nest) refuseBound(l *Loop) {
	culprit := l.exits[0].Preds[0].Origin.Term()
	for _, exit := range slices.Backward(l.exits) {
		if e := exit.Preds[0]; n.path(l.Nodes[0], exit).Traits&sym.OnData != 0 {
			culprit = e.Origin.Term()
			if culprit.Op == ir.OpCondBr && e.From.Block != nil {
				n.assumeUniform(n.condition(culprit.Arg(0), true, e.From, true).cond.Any)
			}
		}
	}
	if !n.revised && !n.box(l) {
		n.refuse("LoopBound", culprit,
			"the number of iterations is not known when the loop starts: this exit depends on data, or not linearly on the counters")
	}
}

// Trips returns a constant bound on the number of times that a loop goes round, if it has one.
func (n *Nest) Trips(l *Loop) (int64, bool) {
	s := n.summarize(l)
	stop, ok := n.stop(l, s)
	trips := stop.Sub(s.lo)
	if !ok || !trips.IsConst() {
		return 0, false
	}
	if len(s.falling) > 0 && !n.testedEarly(l, s, s.falling[0]) {
		trips.Const++
	}
	return trips.Const, true
}
