package iset

import (
	"slices"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/num"
)

// dropLocals eliminates the locals over the rationals.
func (s *solver) dropLocals(parts []basic) []basic {
	var result []basic
	for _, c := range parts {
		p := c.polyhedron()
		for column := p.Vars; column > c.vars; column-- {
			p = s.Shadow(p, column)
		}
		p = p.Resized(c.vars)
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
		for _, r := range c.listed().HalfSpaces() {
			if !s.Spend(len(tried)) || slices.ContainsFunc(tried, func(t num.Vec) bool { return t.Matches(r, 1, 1) }) {
				continue
			}
			tried = append(tried, r)
			for _, d := range parts {
				if s.Implies(d.listed(), r) {
					continue
				}
				least, bounded := s.LowerBound(d.listed(), r)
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
	sv := newSolver(b)
	for i, c := range sv.nonEmpty(s.r.parts) {
		p := c.polyhedron()
		var own Interval
		least, hasMin := sv.LowerBound(p, c.unit(column))
		if low, fits := least.Int64(); hasMin && fits {
			own = interval.AtLeast(low)
		}
		negatedGreatest, hasMax := sv.LowerBound(p, c.unit(column).Neg())
		if high, fits := negatedGreatest.Neg().Int64(); hasMax && fits {
			own = own.Meet(interval.AtMost(high))
		}
		if i > 0 {
			own = own.Hull(bounds)
		}
		bounds = own
	}
	if sv.Err != nil {
		return Interval{}, sv.Err
	}
	return bounds, nil
}
