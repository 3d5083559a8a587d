package scev

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
)

// A Summary says for which values of its dimension d a loop starts an iteration.
//
// That is so if d >= Lo and the condition to go on held at all of Lo … d-1. A falling conjunct, which can only turn
// from true to false, need be asked at d-1 alone. A rising one, which can only turn true, need be asked at Lo.
// If there are others, the earlier iterations are projected out.
//
// In for (i = 2; i < n && m > 0; i++), i < n falls and m > 0 counts as rising. The header runs where
// i = 2, or i > 2 and i-1 < n and m > 0. Below the test, that comes to 2 <= i < n and m > 0.
type Summary struct {
	Lo      sym.Poly
	Falling []*sym.Cond
	// Meets must hold as the loop starts: a counter that is compared by != does meet its limit.
	Meets *sym.Cond

	rising []*sym.Cond
	// general is the whole answer for a loop with other conjuncts.
	general *sym.Cond
	// unequal is an exit test with !=, for which less stands.
	unequal, less *sym.Cond
	// last is d in the last iteration, if known.
	last *Value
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

// Summarize returns nil if the loop's exits are not affine, and for the root.
func (ev *Evaluator) Summarize(l *flow.Loop) *Summary {
	return remember(ev, ev.summaries, l, func() *Summary {
		if l.IsRoot() || len(l.Back.Preds) == 0 || ev.Err() != nil {
			return nil
		}
		again := ev.Path(l.Nodes[0], l.Back)
		if again.Traits&sym.NotAffine != 0 && (!ev.isRagged(l) || !isCountedByData(again, l.Dim)) {
			return nil
		}
		s := &Summary{Lo: ev.Start(l), Meets: sym.True}
		var others []*sym.Cond
		for _, c := range again.Conjuncts() {
			switch condTrend(c, l.Dim) {
			case falls:
				s.Falling = append(s.Falling, c)
			case erratic:
				others = append(others, c)
			default:
				s.rising = append(s.rising, c)
			}
		}
		if len(others) == 1 && len(s.Falling) == 0 && others[0].Kind == sym.NE && others[0].Poly.LinearIn(l.Dim) {
			ev.assumeMeets(l, s, others[0])
			others = nil
		}
		if len(others) > 0 {
			return ev.summarizeGeneral(l, s, again)
		}
		s.last = ev.lastIteration(l, s)
		return s
	})
}

func (ev *Evaluator) isRagged(l *flow.Loop) bool {
	return !l.IsRoot() && ev.options.Ragged[l.IR.Header]
}

// isCountedByData reports whether the condition to go on only compares the dimension with a bound that has data in it.
func isCountedByData(again *sym.Cond, d *sym.Atom) bool {
	return (again.Kind == sym.NE || again.Kind == sym.GE && again.Poly.Coef(d) < 0) && isAffineInData(again) && again.Poly.LinearIn(d)
}

// assumeMeets takes the test gap != 0 for gap > 0. That is right if the gap starts at a multiple of its step, and not
// below zero: for (i = 0; i != n; i += 2) needs an even n >= 0.
func (ev *Evaluator) assumeMeets(l *flow.Loop, s *Summary, unequal *sym.Cond) {
	gap := unequal.Poly
	if gap.Coef(l.Dim) > 0 {
		gap = gap.Neg()
	}
	s.unequal = unequal
	s.less = ev.GE(gap.Plus(-1))
	startsAbove := ev.GE(ev.Subst(gap, l.Dim, s.Lo))
	remainder := ev.Mod(gap.Without(l.Dim), -gap.Coef(l.Dim))
	s.Meets = ev.And(startsAbove, ev.GE(remainder.Neg()))
	s.Falling = []*sym.Cond{s.less}
}

// summarizeGeneral says that the loop has not stopped in any earlier iteration.
func (ev *Evaluator) summarizeGeneral(l *flow.Loop, s *Summary, again *sym.Cond) *Summary {
	earlier := ev.NewUnknown().Poly()
	isEarlier := ev.And(ev.LE(s.Lo, earlier), ev.LE(earlier.Plus(1), l.Dim.Poly()))
	stopped, exact := ev.Project(ev.And(isEarlier, ev.Not(ev.SubstCond(again, l.Dim, earlier))), l.Dims()...)
	if !exact {
		return nil
	}
	s.general = ev.Not(ev.Some(stopped))
	return s
}

// Stop returns the least d at which some falling conjunct fails, which may lie below Lo.
func (ev *Evaluator) Stop(l *flow.Loop) (sym.Poly, bool) {
	if s := ev.Summarize(l); s != nil {
		return ev.stop(l, s)
	}
	return sym.Poly{}, false
}

// Extent bounds the dimension of a loop that is entered where a condition holds, given those around it.
// See Iterations for vacuous.
func (ev *Evaluator) Extent(l *flow.Loop, entry *sym.Cond, vacuous []*sym.Cond) sym.Bounds {
	s := ev.Summarize(l)
	if stop, ok := ev.stop(l, s); ok && s.general == nil {
		return sym.Bounds{Lo: s.Lo, Hi: ev.Max(s.Lo, stop), HasLo: true, HasHi: true}
	}
	extent := ev.Bound(ev.And(entry, ev.Iterations(l, sym.True, vacuous)), l.Dim.Poly())
	extent.Lo = s.Lo
	return extent
}

func (ev *Evaluator) stop(l *flow.Loop, s *Summary) (sym.Poly, bool) {
	var stops []sym.Poly
	for _, c := range s.Falling {
		if c.Kind != sym.GE || !c.Poly.LinearIn(l.Dim) {
			return sym.Poly{}, false
		}
		stops = append(stops, ev.Div(c.Poly.Without(l.Dim), -c.Poly.Coef(l.Dim)).Plus(1))
	}
	if len(stops) == 0 {
		return sym.Poly{}, false
	}
	return ev.Min(stops...), true
}

func (ev *Evaluator) lastIteration(l *flow.Loop, s *Summary) *Value {
	stop, ok := ev.stop(l, s)
	if !ok {
		return nil
	}
	last := &Value{Poly: stop}
	switch trips := stop.Sub(s.Lo); {
	case s.unequal != nil:
	case trips.IsConst():
		last.Poly = s.Lo.Plus(max(trips.Const, 0))
	case trips.Varies():
		last.Poly = ev.Max(s.Lo, stop)
	default:
		// Negative counts are rare, and without them a running offset has a plain stride.
		last.Needs = []*Need{nonNegative(trips)}
	}
	begins := ev.SubstCond(ev.And(s.rising...), l.Dim, s.Lo)
	return ev.choose(begins, last, &Value{Poly: s.Lo})
}

// Reach says when an iteration gets to a node.
func (ev *Evaluator) Reach(node *flow.Node) *sym.Cond {
	c := ev.Path(node.Loop.Nodes[0], node)
	s := ev.Summarize(node.Loop)
	if s == nil || s.unequal == nil {
		return c
	}
	return ev.Rewrite(c, func(leaf *sym.Cond) *sym.Cond {
		switch leaf {
		case s.unequal:
			return s.less
		case ev.Not(s.unequal):
			return ev.Not(s.less)
		}
		return leaf
	})
}

// TestedEarly reports whether some of the loop's work comes after the test c.
func (ev *Evaluator) TestedEarly(l *flow.Loop, c *sym.Cond) bool {
	return slices.ContainsFunc(l.Nodes, func(node *flow.Node) bool {
		works := node.Inner != nil || node.Box != nil || node.Block != nil && node.Block.First() != node.Block.Term()
		return works && ev.Reach(node).Includes(c)
	})
}

// Iterations says at which values of the dimension a node runs, given when an iteration reaches it. The loop must have
// a summary. Vacuous lists falling conjuncts that hold at Lo-1, so that the first iteration is no special case.
func (ev *Evaluator) Iterations(l *flow.Loop, reach *sym.Cond, vacuous []*sym.Cond) *sym.Cond {
	s := ev.Summarize(l)
	d := l.Dim.Poly()
	if s.general != nil {
		return ev.And(ev.LE(s.Lo, d), s.general, reach)
	}
	always := []*sym.Cond{ev.LE(s.Lo, d)}
	var later []*sym.Cond // what must hold in all iterations but the first
	for _, c := range s.Falling {
		switch {
		case reach.Includes(c):
		case slices.Contains(vacuous, c):
			always = append(always, ev.SubstCond(c, l.Dim, d.Plus(-1)))
		default:
			later = append(later, ev.SubstCond(c, l.Dim, d.Plus(-1)))
		}
	}
	for _, c := range s.rising {
		if first := ev.SubstCond(c, l.Dim, s.Lo); reach.Includes(c) {
			always = append(always, first)
		} else {
			later = append(later, first)
		}
	}
	// A rising conjunct that held at Lo still does.
	reach = ev.And(slices.DeleteFunc(slices.Clone(reach.Conjuncts()), func(c *sym.Cond) bool { return slices.Contains(s.rising, c) })...)
	return ev.And(append(always, ev.Or(ev.LE(d, s.Lo), ev.And(later...)), reach)...)
}

// leftAt says when a loop with several exits is left by one of them, or returns nil.
func (ev *Evaluator) leftAt(exit *flow.Node) *sym.Cond {
	l := exit.Loop
	s := ev.Summarize(l)
	if s == nil || ev.Err() != nil {
		return nil
	}
	reach := ev.Reach(exit)
	if reach.Traits&sym.NotAffine != 0 {
		return nil
	}
	clauses, exact := ev.Project(ev.Iterations(l, reach, nil), l.Parent.Dims()...)
	if !exact {
		return nil
	}
	return ev.Some(clauses)
}
