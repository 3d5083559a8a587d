package optimize

import (
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/internal/scc"
	"github.com/facet/facet/scop/reduction"
)

// An edge is a convex set of dependences that the loops placed so far leave open. Its columns are
// the parameters, the source's iterators, the target's, and locals.
type edge struct {
	from, to  *stmt
	system    poly.Polyhedron
	reduction bool
	folds     bool // is among the updates of one sum, whose order may have to stay
	// readsAhead says that it only keeps a load before a store of the same statement.
	readsAhead bool
	// waits says that it may be part of a recurrence.
	waits bool
}

// distance returns the row for how far the target lies behind the source along an axis.
func (p *planner) distance(e edge, a axis) num.Vec {
	first := 1 + len(p.scop.Params)
	from, to := num.View(a[e.from]), num.View(a[e.to])
	row := to.Slice(0, first).Resized(1 + e.system.Vars)
	row.Paste(from.Len(), to.From(first))
	row.Combine(num.Of(1), num.Of(-1), from)
	return row
}

// within keeps the dependences whose two ends lie in one iteration of the axes.
func (p *planner) within(edges []edge, axes ...axis) []edge {
	if len(axes) == 0 {
		return edges
	}
	var out []edge
	for _, e := range edges {
		e.system.Eqs = slices.Clip(e.system.Eqs)
		for _, a := range axes {
			e.system.Eqs = append(e.system.Eqs, p.distance(e, a))
		}
		if !bail.Must(e.system.IsEmpty(p.budget)) {
			out = append(out, e)
		}
	}
	return out
}

// carries reports whether a dependence has a distance along an axis. Only a reduction may have a negative one.
func (p *planner) carries(edges []edge, a axis) bool {
	return slices.ContainsFunc(edges, func(e edge) bool {
		distance := p.distance(e, a)
		return !bail.Must(e.system.IsEmpty(p.budget, distance.Plus(-1))) || e.reduction && !bail.Must(e.system.IsEmpty(p.budget, distance.Not()))
	})
}

// A recurrence says what ties the iterations of a loop together.
type recurrence uint8

const (
	independent recurrence = iota
	reducing               // only reductions, which vectors may reorder
	chained
)

func (p *planner) recurrence(edges []edge, a axis) recurrence {
	switch {
	case !p.carries(edges, a):
		return independent
	case p.carries(slices.DeleteFunc(slices.Clone(edges), func(e edge) bool { return e.reduction }), a):
		return chained
	}
	return reducing
}

// withoutReadsAhead drops the dependences that an innermost loop keeps even in vectors.
func withoutReadsAhead(edges []edge) []edge {
	return slices.DeleteFunc(slices.Clone(edges), func(e edge) bool { return e.readsAhead })
}

// among keeps the dependences between the given statements.
func among(edges []edge, stmts ...*stmt) []edge {
	var out []edge
	for _, e := range edges {
		if slices.Contains(stmts, e.from) && slices.Contains(stmts, e.to) {
			out = append(out, e)
		}
	}
	return out
}

// components sorts statements into the groups that must share loops, in an order they may run in.
func (p *planner) components(stmts []*stmt, edges []edge) [][]*stmt {
	bail.Out(p.budget.Spend(len(stmts) * len(stmts) * len(stmts) / 8))
	linked := make(map[[2]*stmt]bool, len(edges))
	for _, e := range edges {
		linked[[2]*stmt{e.from, e.to}] = true
	}
	return scc.SourcesFirst(stmts, func(a, b *stmt) bool { return linked[[2]*stmt{a, b}] })
}

// sumsAcrossRows reports whether s keeps one total over its two innermost loops, which might do better in another order.
func (s *stmt) sumsAcrossRows() bool {
	return len(s.around) > 1 && s.accesses.Accumulate(s.original) && s.accesses.Accumulate(s.unit(len(s.around)-2)) &&
		s.goesAcrossRows(s.original) &&
		slices.ContainsFunc(reduction.Find(s.Stmt, false), func(r reduction.Reduction) bool { return !r.Tentative })
}
