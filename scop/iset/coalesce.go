package iset

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// coalesce reduces each part, and replaces pairs of parts by one where it can.
func (s *solver) coalesce(parts []basic) []basic {
	var result []basic
	for _, c := range parts {
		c, ok := s.reduce(c)
		for i := len(result) - 1; ok && i >= 0 && s.Err == nil; i-- {
			if fused, can := s.fuse(result[i], c); can {
				result = slices.Delete(result, i, i+1)
				c = fused
				i = len(result)
			}
		}
		if ok {
			result = append(result, c)
		}
	}
	return result
}

// A side is one of two parts being fused, with its constraints sorted by whether
// the other part satisfies them.
type side struct {
	basic
	points         poly.Polyhedron
	shared, broken []num.Vec
}

// fuse returns one conjunction for the union of two, if it finds one. The candidate
// is made of constraints that both satisfy, so it holds the union; it holds nothing
// else if none of its points breaks a constraint of each. For 0 <= i <= 4 and 5 <= i <= 9 the
// candidate is 0 <= i <= 9, and no integer has both i > 4 and i < 5.
func (s *solver) fuse(first, second basic) (basic, bool) {
	c, d := s.align(first, second)
	a := side{basic: c, points: c.polyhedron()}
	b := side{basic: d, points: d.polyhedron()}
	values, ok := s.commonValues(&a, &b)
	if !ok {
		return c, false
	}
	for _, pair := range [...][2]*side{{&a, &b}, {&b, &a}} {
		own, other := pair[0], pair[1]
		if !s.classify(own, other) {
			return c, false
		}
		if len(own.broken) == 0 && len(values) == 0 {
			if own == &a {
				return first, true
			}
			return second, true
		}
	}
	hull := basic{vars: c.vars, locals: c.locals, ineqs: slices.Concat(a.shared, b.shared), values: values}
	if !s.isCovered(hull, a.broken, b.broken) {
		tilted := append(s.tilted(&a, &b), s.tilted(&b, &a)...)
		hull = hull.with(tilted...)
		if len(tilted) == 0 || !s.isCovered(hull, a.broken, b.broken) {
			return c, false
		}
	}
	if first.hasExistentials() || second.hasExistentials() {
		return c, false
	}
	if hull, ok = hull.simplified(); !ok {
		return c, false
	}
	return s.reduce(hull)
}

// commonValues returns the values of one side that are right on both.
func (s *solver) commonValues(a, b *side) ([]num.Vec, bool) {
	values := slices.Clone(a.values)
	for i := range values {
		if difference := a.values[i].Sub(b.values[i]); !s.ImpliesZero(b.points, difference) {
			if !s.ImpliesZero(a.points, difference) {
				return nil, false
			}
			values[i] = b.values[i]
		}
	}
	return values, true
}

// classify sorts the constraints of own. It reports false if one of them leaves a
// gap between the two parts.
func (s *solver) classify(own, other *side) bool {
	for _, r := range own.listed().HalfSpaces() {
		switch {
		case s.Implies(other.points, r):
			own.shared = append(own.shared, r)
		case len(own.locals) == 0 && s.IsEmpty(other.points, r.Plus(1)):
			return false
		default:
			own.broken = append(own.broken, r)
		}
	}
	return true
}

func (s *solver) isCovered(hull basic, first, second []num.Vec) bool {
	p := hull.polyhedron()
	for _, r := range first {
		for _, t := range second {
			if !s.IsEmpty(p, r.Not(), t.Not()) {
				return false
			}
		}
	}
	return true
}

// tiltLimit bounds the broken constraints whose sums are tried.
const tiltLimit = 6

// tilted returns more constraints that both sides satisfy: those of own moved out
// by one, or turned about a facet that touches the other side.
func (s *solver) tilted(own, other *side) []num.Vec {
	if len(own.broken) > tiltLimit {
		return nil
	}
	var rows []num.Vec
	for _, facet := range own.broken {
		moved := facet.Plus(1)
		if !s.Implies(other.points, moved) {
			continue
		}
		rows = append(rows, moved)
		if !s.IsEmpty(other.points, facet) {
			continue
		}
		// The other side lies in the plane moved = 0, where adding moved changes nothing.
		for _, r := range other.broken[:min(len(other.broken), tiltLimit)] {
			if turned := r.Add(moved); turned.Last() > 0 && s.Implies(own.points, turned) {
				rows = append(rows, turned)
			}
		}
	}
	return rows
}
