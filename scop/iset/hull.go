package iset

import (
	"slices"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// dropLocals eliminates the locals over the rationals.
func (s *solver) dropLocals(parts []basic) []basic {
	var result []basic
	for _, c := range parts {
		p := c.polyhedron()
		for v := p.Vars - 1; v >= c.vars && s.err == nil; v-- {
			p, s.err = p.Shadow(s.budget, v)
		}
		p = p.Map(c.vars, func(r num.Vec) num.Vec { return r.Resized(1 + c.vars) })
		result = s.add(result, basic{vars: c.vars, eqs: p.Eqs, ineqs: p.Ineqs})
	}
	return result
}

// simpleHull keeps each constraint of each part that holds on all of them, if
// need be with a larger constant.
func (s *solver) simpleHull(parts []basic) []basic {
	parts = s.dropLocals(s.nonEmpty(parts))
	if len(parts) < 2 {
		return s.coalesce(parts)
	}
	hull := basic{vars: parts[0].vars}
	var tried []num.Vec
	for _, c := range parts {
	rows:
		for _, r := range c.halfSpaces() {
			if !s.spend(len(tried)) || slices.ContainsFunc(tried, func(t num.Vec) bool { return t.Matches(r, 1, 1) }) {
				continue
			}
			tried = append(tried, r)
			for _, d := range parts {
				if s.implies(d.listed(), r) {
					continue
				}
				least, bounded := s.lowerBound(d.listed(), r)
				if !bounded {
					continue rows
				}
				r = r.With(0, r.At(0).Sub(least))
			}
			hull.ineqs = append(hull.ineqs, r)
		}
	}
	return s.coalesce(s.add(nil, hull))
}

// lowerBound returns the rational minimum of r over p, which is not empty, rounded up.
func (s *solver) lowerBound(p poly.Polyhedron, r num.Vec) (least num.Int, bounded bool) {
	if s.err == nil {
		least, bounded, s.err = p.Min(s.budget, r)
	}
	return least, bounded
}

// An Interval is a range of integers that may be open at either end. Its fields are:
//
//	Min, Max       int64 // the least and the greatest member
//	HasMin, HasMax bool  // false at an open end
type Interval = interval.Interval

// Bounds returns an interval that holds dimension dim at every point of s, for all
// parameters. It need not be the tightest, and an end that does not fit an int64
// is open. For an empty set Min exceeds Max.
func (s Set) Bounds(b *Budget, dim int) (Interval, error) {
	column := s.r.space.outColumn(dim)
	bounds := interval.Of(1, 0)
	sv := solver{budget: b}
	for i, c := range sv.nonEmpty(s.r.parts) {
		p := c.polyhedron()
		var own Interval
		least, hasMin := sv.lowerBound(p, c.unit(column))
		if low, fits := least.Int64(); hasMin && fits {
			own = interval.AtLeast(low)
		}
		negatedGreatest, hasMax := sv.lowerBound(p, c.unit(column).Neg())
		if high, fits := negatedGreatest.Neg().Int64(); hasMax && fits {
			own = own.Meet(interval.AtMost(high))
		}
		if i > 0 {
			own = own.Hull(bounds)
		}
		bounds = own
	}
	if sv.err != nil {
		return Interval{}, sv.err
	}
	return bounds, nil
}
