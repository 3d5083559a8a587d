package scev

import (
	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/region"
)

// Trips returns a constant bound on the iterations of a loop that do its work, if it has one. The needs of the loop's
// tests must be met.
func (ev *Evaluator) Trips(l *flow.Loop) (int64, bool) {
	s := ev.Summarize(l)
	if s == nil {
		return 0, false
	}
	stop, ok := ev.Stop(l)
	trips := stop.Sub(s.Lo)
	if !ok || !trips.IsConst() {
		return 0, false
	}
	if !ev.TestedEarly(l, s.Falling[0]) {
		trips.Const++
	}
	return trips.Const, true
}

// countSteps is the budget of BackedgeCount.
const countSteps = 200_000

// BackedgeCount returns how often an innermost loop goes round before it leaves for exit, if that is a constant of at
// most limit. One edge must lead there. The count holds unless the loop is left for another block first.
func BackedgeCount(forest *loops.Forest, l *loops.Loop, exit *ir.Block, limit int64) (int64, bool) {
	for _, e := range forest.Irreducible() {
		if l.Contains(e.From) {
			return 0, false
		}
	}
	algebra := sym.New(budget.New(countSteps))
	graph, endless := flow.Build(algebra, forest, region.Region{Entry: l.Header, Exit: exit, Blocks: l.Blocks()}, flow.Options{})
	if endless != nil {
		return 0, false
	}
	count, ok := New(algebra, graph, Options{}).backedgeCount(graph.Loops[0], limit)
	return count, ok && algebra.Err() == nil
}

func (ev *Evaluator) backedgeCount(l *flow.Loop, limit int64) (int64, bool) {
	leaving := l.Exits[0].Preds[0]
	if len(l.Exits) > 1 || !leaving.From.Dominates(l.Back) {
		return 0, false
	}
	s := ev.Summarize(l)
	if s == nil || s.last == nil || s.Meets != sym.True {
		return 0, false
	}
	count := s.last.Poly.Sub(s.Lo)
	if !count.IsConst() || count.Const < 0 || count.Const > limit {
		return 0, false
	}
	// Every iteration makes this one test, so the count is right if the test's description is right in each.
	for _, need := range Union(ev.EdgeTest(leaving).Needs, s.last.Needs) {
		for i := range count.Const + 1 {
			if !ev.Subst(need.Poly, l.Dim, s.Lo.Plus(i)).Known().Within(need.Range) {
				return 0, false
			}
		}
	}
	return count.Const, true
}
