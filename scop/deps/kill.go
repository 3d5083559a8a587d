package deps

import (
	"errors"
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// dependence is stage 2 for one pair of accesses among the sites of their array.
func (a *analysis) dependence(from, to site, sites []site) ([]poly.System, error) {
	key := [2]*footprint{from.footprint, to.footprint}
	if len(a.conflicts[key]) == 0 {
		return nil, nil
	}
	if err := a.budget.Spend(len(sites)); err != nil {
		return nil, err
	}
	// Equal accesses have equal dependences, unless their places within the statements matter.
	shareable := !slices.ContainsFunc(sites, func(w site) bool {
		return w.Kind == scop.MustWrite && (overwritesSource(from, w) || precedesTarget(w, to))
	})
	if pieces, done := a.results[key]; done && shareable {
		return pieces, nil
	}
	var pieces []poly.System
	for _, c := range a.conflicts[key] {
		parts, err := a.survivors(c, from, to, sites)
		if errors.Is(err, budget.ErrSpent) || errors.Is(err, iset.ErrOverflow) {
			a.exact = false
		} else if err != nil {
			return nil, err
		}
		for _, part := range parts {
			piece, err := a.finish(part, a.fixed+from.dims+to.dims)
			if err != nil {
				return nil, err
			}
			pieces = append(pieces, piece)
		}
	}
	if shareable {
		a.results[key] = pieces
	}
	return pieces, nil
}

// overwritesSource reports whether w follows the write from within a statement. A read is not
// hidden by its own instance's write: its anti dependence goes to the next instance that writes.
func overwritesSource(from, w site) bool {
	return w.stmt == from.stmt && w.order > from.order && from.Kind != scop.Read
}

func precedesTarget(w, to site) bool { return w.stmt == to.stmt && w.order < to.order }

// levels lists the levels at which from runs before to and touches the same element.
func (a *analysis) levels(from, to site, alsoSameInstance bool) (levels []int) {
	if alsoSameInstance {
		levels = append(levels, sameInstance)
	}
	for _, c := range slices.Backward(a.conflicts[[2]*footprint{from.footprint, to.footprint}]) {
		if !slices.Contains(levels, c.level) {
			levels = append(levels, c.level)
		}
	}
	return levels
}

// survivors returns the pairs of c that no write separates. With an error, it returns a superset.
func (a *analysis) survivors(c conflict, from, to site, sites []site) ([]*system, error) {
	parts := []*system{c.pairs}
	if a.killing == nil {
		return parts, nil
	}
	defer func(whole *budget.Budget) { a.budget = whole }(a.budget)
	a.budget = a.killing
	for _, w := range sites {
		if w.Kind != scop.MustWrite {
			continue
		}
		later := a.levels(w, to, precedesTarget(w, to))
		for _, before := range a.levels(from, w, overwritesSource(from, w)) {
			for _, after := range later {
				if min(before, after) != c.level {
					continue
				}
				for _, piece := range w.pieces {
					var rest []*system
					for _, part := range parts {
						left, err := a.kill(part, from, to, killer{w, piece, before, after})
						if err != nil {
							return parts, err
						}
						rest = append(rest, left...)
					}
					if parts = rest; len(parts) == 0 {
						return nil, nil
					}
				}
			}
		}
	}
	return parts, nil
}

// A killer is a piece of a write, with the levels at which it follows the source and precedes
// the target.
type killer struct {
	site
	piece         poly.System
	before, after int
}

// kill returns the pairs of s between which no instance of k writes their element.
func (a *analysis) kill(s *system, from, to site, k killer) ([]*system, error) {
	source, target, element := a.layout(from, to)
	between := end{a.paths[k.stmt], span{k.dims, s.width}}
	locals := span{a.locals(k.footprint, k.piece), s.width + k.dims}
	joint := s.fork(k.dims + locals.count)

	eqs := a.placeAll(k.piece.Eqs, joint.width, between.dims, element, locals)
	eqs, ineqs := a.appendOrder(joint, eqs, nil, source, between, k.before)
	eqs, ineqs = a.appendOrder(joint, eqs, ineqs, between, target, k.after)
	if a.addAll(joint, eqs, ineqs); !joint.empty {
		domain := a.placeAll(k.piece.Ineqs, joint.width, between.dims, element, locals)
		a.addAll(joint, nil, domain)
		ineqs = append(ineqs, domain...)
	}
	if none, err := a.isEmpty(joint); none || err != nil {
		return []*system{s}, err
	}

	p, err := a.project(s.fork(0), eqs, ineqs, s.width, joint.width)
	if err != nil {
		return nil, err
	}
	killed, err := p.conjunctions()
	if err != nil {
		return nil, err
	}
	parts := []*system{s}
	for _, c := range killed {
		var rest []*system
		for _, part := range parts {
			left, err := a.subtract(part, c, s.width)
			if err != nil {
				return nil, err
			}
			rest = append(rest, left...)
		}
		parts = rest
	}
	return parts, nil
}

// appendOrder appends the rows that make from run before to, at the given level.
func (a *analysis) appendOrder(s *system, eqs, ineqs []row, from, to end, level int) (_, _ []row) {
	for i, st := range from.path {
		if i > level {
			break
		}
		if !st.isLoop {
			continue
		}
		d := a.distance(s, from, to, i)
		if i == level {
			d[0]--
			ineqs = append(ineqs, d)
		} else {
			eqs = append(eqs, d)
		}
	}
	return eqs, ineqs
}
