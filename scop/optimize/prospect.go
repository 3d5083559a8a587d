package optimize

import (
	"cmp"

	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/optimize/internal/formula"
)

// minCycles is the least time of a nest that can repay a call and a check.
const minCycles = 300

// hopeless returns why no schedule could pay, judging without dependences, or "". Most loops of a
// program end here, which is what keeps builds quick.
func (p *planner) hopeless() string {
	before := p.sparedDivisions().open
	after := formula.Zero
	for _, s := range p.ordered {
		if s.body.vectors {
			return "the nest is already vectorized"
		}
		before = before.Plus(p.sourceCost(s, s.worstRecurrence()).open)
		after = after.Plus(p.bestCase(s))
	}
	if p.usesThreads() {
		after = after.Scale(0.5)
	}
	gains := false
	lasts := false
	for i, cycles := range before.Values() {
		gains = gains || cycles >= minGain*after.Values()[i]
		lasts = lasts || cycles >= minCycles
	}
	switch {
	case !gains:
		return cmp.Or(p.obstacle(), p.whyAsGood())
	case !lasts:
		return "the nest has too few iterations to repay a run-time check"
	}
	return ""
}

// worstRecurrence returns what the innermost loop may carry, by the statement's accesses alone. It carries nothing
// if it only updates a new element in each iteration.
func (s *stmt) worstRecurrence() recurrence {
	switch {
	case !s.readsWhatItWrites(func(r, w *motion.Access) bool { return !r.SameElement(w) || w.Along(s.original) == motion.Still }):
		return independent
	case s.body.floats, len(s.around) > 1 && s.readsWhatItWrites(func(r, w *motion.Access) bool { return r.MovesLike(w) && !r.SameElement(w) }):
		return chained
	}
	return reducing
}

// bestCase returns the cycles of s if any of its loops could be a vector loop, and tiles could keep all that is reused.
func (p *planner) bestCase(s *stmt) *formula.Expr {
	busy := s.scalarCycles(s.original)
	for _, d := range s.units() {
		busy = min(busy, s.scalarCycles(d), s.vectorCycles(d, planned))
	}
	if len(s.around) > 1 && !s.streams(s.units()) {
		return s.instances().Scale(busy / 2)
	}
	least := formula.Const(busy)
	if !s.goesAcrossRows(s.original) {
		least = p.withMemory(busy, s, s.units(), asWritten)
	}
	return s.instances().Times(least).Plus(s.across(s.original).Scale(s.body.run))
}
