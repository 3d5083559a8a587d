package deps

import (
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// A conflict is a convex set of pairs of instances that touch the same element. Its columns are the
// fixed ones, the source, the target, the element and existentials.
type conflict struct {
	level int
	pairs *poly.System
}

// layout returns the columns of a conflict.
func (a *analysis) layout(from, to site) (source, target end, element span) {
	source = end{a.paths[from.stmt], span{a.fixed, from.dims}}
	target = end{a.paths[to.stmt], source.dims.next(to.dims)}
	return source, target, target.dims.next(from.rank)
}

// findConflicts is stage 1 for one pair of accesses.
func (a *analysis) findConflicts(from, to site) {
	key := [2]*footprint{from.footprint, to.footprint}
	if _, done := a.conflicts[key]; done {
		return
	}
	source, target, element := a.layout(from, to)
	var found []conflict
	for _, p := range from.pieces {
		for _, q := range to.pieces {
			if !a.Spend(100) {
				return
			}
			pLocals := element.next(a.locals(from.footprint, p))
			qLocals := pLocals.next(a.locals(to.footprint, q))
			width := qLocals.end()
			// The equalities come first: they often contradict each other, and shorten the other rows.
			s := a.NewSystem(poly.Polyhedron{Vars: width - 1, Eqs: a.context.Eqs})
			s.AddEq(a.placeAll(p.Eqs, width, source.dims, element, pLocals)...)
			s.AddEq(a.placeAll(q.Eqs, width, target.dims, element, qLocals)...)
			if s.IsPlainlyEmpty() {
				continue
			}
			s.AddIneq(a.context.Ineqs...)
			s.AddIneq(a.placeAll(p.Ineqs, width, source.dims, element, pLocals)...)
			s.AddIneq(a.placeAll(q.Ineqs, width, target.dims, element, qLocals)...)
			found = append(found, a.splitByLevel(s, source, target)...)
		}
	}
	a.conflicts[key] = found
}

// splitByLevel returns the non-empty parts of s in which the source runs first. It uses up s.
func (a *analysis) splitByLevel(s *poly.System, from, to end) (parts []conflict) {
	keep := func(level int, pairs *poly.System) {
		if !a.isEmpty(pairs) && a.Hold(pairs.Detach()) {
			parts = append(parts, conflict{level, pairs})
		}
	}
	for level := 0; level < len(from.path) && !s.IsPlainlyEmpty(); level++ {
		if source, target := from.path[level], to.path[level]; !source.isLoop {
			if source.position < target.position {
				keep(level, s)
			}
			if source.position != target.position {
				break
			}
			continue
		}
		if d := s.Reduce(a.distance(s, from, to, level)); !d.IsZero() {
			keep(level, with(s, d.Plus(-1)))
			s.AddEq(d)
		}
	}
	return parts
}

// distance returns how far the target lies after the source along the linear loop at a level.
func (sv *solver) distance(s *poly.System, from, to end, level int) num.Vec {
	return sv.difference(s, from.path[level].linear, from.dims, to.path[level].linear, to.dims)
}

// difference returns to - from in the columns of s, for functions of two instances.
func (sv *solver) difference(s *poly.System, from num.Vec, fromDims span, to num.Vec, toDims span) num.Vec {
	d := sv.place(to, s.Width(), toDims)
	d.Combine(num.Of(1), num.Of(-1), sv.place(from, s.Width(), fromDims))
	return d
}
