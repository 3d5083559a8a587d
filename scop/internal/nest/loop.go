package nest

import (
	"slices"

	"github.com/facet/facet/scop/internal/sym"
)

// A summary says for which values of its dimension d a loop starts an iteration.
//
// That is so if d >= lo and the condition to go on held at all of lo … d-1. A conjunct that can
// only turn from true to false need be asked at d-1 alone, and one that can only turn true at lo.
// If there are others, the earlier iterations are projected out.
type summary struct {
	lo              sym.Poly
	falling, rising []*sym.Cond
	// general is the whole answer for a loop with other conjuncts.
	general *sym.Cond
	// unequal is an exit test with !=, for which less stands if the counter does meet the limit.
	unequal, less, meets *sym.Cond
	// last is d in the last iteration, if known.
	last *Value
	// vacuous lists the falling conjuncts that hold at lo-1, so that the first iteration is no special case.
	vacuous []*sym.Cond
}

// trend says how something changes as a dimension grows.
type trend uint8

const (
	rises trend = 1 << iota
	falls
	erratic = rises | falls
)

func (t trend) reversed() trend { return t&rises<<1 | t&falls>>1 }

func polyTrend(p sym.Poly, d *sym.Atom) trend {
	var all trend
	for _, term := range p.Terms {
		var t trend
		switch a := term.Atom; {
		case a == d:
			t = rises
		case a.Kind == sym.Div || a.Kind == sym.Min || a.Kind == sym.Max:
			t = polyTrend(a.X, d) | polyTrend(a.Y, d)
		case a.Poly().Involves(d):
			t = erratic
		}
		if term.Coef < 0 {
			t = t.reversed()
		}
		all |= t
	}
	return all
}

func condTrend(c *sym.Cond, d *sym.Atom) trend {
	all := polyTrend(c.Poly, d)
	if all != 0 && c.Kind != sym.GE {
		return erratic
	}
	for _, arg := range c.Args {
		all |= condTrend(arg, d)
	}
	return all
}

// summarize returns nil if the loop's exits are not affine.
func (n *Nest) summarize(l *Loop) *summary {
	return remember(&n.memo, n.summaries, l, func() *summary {
		if len(l.Back.Preds) == 0 {
			return nil
		}
		again := n.path(l.Nodes[0], l.Back)
		if again.Traits&sym.NotAffine != 0 {
			return nil
		}
		s := &summary{lo: n.start(l).lo}
		var others []*sym.Cond
		for _, c := range again.Conjuncts() {
			switch condTrend(c, l.Dim) {
			case falls:
				s.falling = append(s.falling, c)
			case erratic:
				others = append(others, c)
			default:
				s.rising = append(s.rising, c)
			}
		}
		if len(others) == 1 && len(s.falling) == 0 && others[0].Kind == sym.NE && others[0].Poly.LinearIn(l.Dim) {
			n.assumeMeets(l, s, others[0])
			others = nil
		}
		if len(others) > 0 {
			return n.summarizeGeneral(l, s, again)
		}
		s.last = n.lastIteration(l, s)
		return s
	})
}

func (n *Nest) assumeMeets(l *Loop, s *summary, unequal *sym.Cond) {
	gap := unequal.Poly
	if gap.Coef(l.Dim) > 0 {
		gap = gap.Neg()
	}
	s.unequal, s.less = unequal, n.GE(gap.Plus(-1))
	s.meets = n.And(n.GE(n.Subst(gap, l.Dim, s.lo)), n.GE(n.Mod(gap.Without(l.Dim), -gap.Coef(l.Dim)).Neg()))
	s.falling = []*sym.Cond{s.less}
}

func (n *Nest) summarizeGeneral(l *Loop, s *summary, again *sym.Cond) *summary {
	earlier := n.NewUnknown().Poly()
	stopped, exact := n.Project(
		n.And(n.LE(s.lo, earlier), n.LE(earlier.Plus(1), l.Dim.Poly()), n.Not(n.SubstCond(again, l.Dim, earlier))), l.Dims()...)
	if !exact {
		return nil
	}
	s.general = n.Not(n.Some(stopped))
	return s
}

// Dims lists the dimensions of the loop and those around it, outermost first.
func (l *Loop) Dims() []*sym.Atom {
	dims := make([]*sym.Atom, l.Depth)
	for ; l.IR != nil; l = l.Parent {
		dims[l.Depth-1] = l.Dim
	}
	return dims
}

// stop returns the least d at which some falling conjunct fails, which may lie below lo.
func (n *Nest) stop(l *Loop, s *summary) (sym.Poly, bool) {
	var stops []sym.Poly
	for _, c := range s.falling {
		if c.Kind != sym.GE || !c.Poly.LinearIn(l.Dim) {
			return sym.Poly{}, false
		}
		stops = append(stops, n.Div(c.Poly.Without(l.Dim), -c.Poly.Coef(l.Dim)).Plus(1))
	}
	if len(stops) == 0 {
		return sym.Poly{}, false
	}
	return n.Min(stops...), true
}

func (n *Nest) lastIteration(l *Loop, s *summary) *Value {
	stop, ok := n.stop(l, s)
	if !ok {
		return nil
	}
	last := &Value{Poly: stop}
	switch trips := stop.Sub(s.lo); {
	case s.unequal != nil:
	case trips.IsConst():
		last.Poly = s.lo.Plus(max(trips.Const, 0))
	case trips.Varies():
		last.Poly = n.Max(s.lo, stop)
	default:
		// Negative counts are rare, and without them a running offset has a plain stride.
		last.Needs = []*Need{nonNegative(trips)}
	}
	begins := n.SubstCond(n.And(s.rising...), l.Dim, s.lo)
	return n.choose(begins, last, &Value{Poly: s.lo})
}

// reach says when an iteration gets to a node.
func (n *Nest) reach(node *Node, s *summary) *sym.Cond {
	c := n.path(node.Loop.Nodes[0], node)
	if s == nil || s.unequal == nil {
		return c
	}
	return n.Rewrite(c, func(leaf *sym.Cond) *sym.Cond {
		switch leaf {
		case s.unequal:
			return s.less
		case n.Not(s.unequal):
			return n.Not(s.less)
		}
		return leaf
	})
}

// iterations says at which values of the dimension a node runs, given when an iteration reaches it.
func (n *Nest) iterations(l *Loop, s *summary, reach *sym.Cond) *sym.Cond {
	d := l.Dim.Poly()
	if s.general != nil {
		return n.And(n.LE(s.lo, d), s.general, reach)
	}
	always, later := []*sym.Cond{n.LE(s.lo, d)}, []*sym.Cond(nil)
	for _, c := range s.falling {
		switch {
		case reach.Includes(c):
		case slices.Contains(s.vacuous, c):
			always = append(always, n.SubstCond(c, l.Dim, d.Plus(-1)))
		default:
			later = append(later, n.SubstCond(c, l.Dim, d.Plus(-1)))
		}
	}
	for _, c := range s.rising {
		if first := n.SubstCond(c, l.Dim, s.lo); reach.Includes(c) {
			always = append(always, first)
		} else {
			later = append(later, first)
		}
	}
	// A rising conjunct that held at lo still does.
	reach = n.And(slices.DeleteFunc(slices.Clone(reach.Conjuncts()), func(c *sym.Cond) bool { return slices.Contains(s.rising, c) })...)
	return n.And(append(always, n.Or(n.LE(d, s.lo), n.And(later...)), reach)...)
}

// leftAt says when a loop with several exits is left by one of them, or returns nil.
func (n *Nest) leftAt(exit *Node) *sym.Cond {
	l := exit.Loop
	s := n.summarize(l)
	if s == nil {
		return nil
	}
	reach := n.reach(exit, s)
	if reach.Traits&sym.NotAffine != 0 {
		return nil
	}
	clauses, exact := n.Project(n.iterations(l, s, reach), l.Parent.Dims()...)
	if !exact {
		return nil
	}
	return n.Some(clauses)
}
