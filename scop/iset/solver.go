package iset

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// A solver runs the costly operations, and keeps their first error. After an error
// every polyhedron counts as empty, which winds all loops down; the result is then
// thrown away.
type solver struct {
	budget *Budget
	err    error
}

// solve runs a costly operation on the parts of r.
func solve(b *Budget, r relation, f func(*solver, []basic) []basic) (relation, error) {
	s := solver{budget: b}
	parts := f(&s, r.parts)
	if s.err != nil {
		return relation{space: r.space}, s.err
	}
	return relation{r.space, parts}, nil
}

// solveWith runs a costly operation on the parts of two relations.
func solveWith(b *Budget, r, other relation, f func(*solver, []basic, []basic) []basic) (relation, error) {
	r, other = unify(r, other)
	return solve(b, r, func(s *solver, parts []basic) []basic { return f(s, parts, other.parts) })
}

// spend reports whether work may go on.
func (s *solver) spend(steps int) bool {
	if s.err == nil {
		s.err = s.budget.Spend(steps)
	}
	return s.err == nil
}

func (s *solver) isEmpty(p poly.Polyhedron, extra ...num.Vec) bool {
	if s.err != nil {
		return true
	}
	var empty bool
	empty, s.err = p.IsEmpty(s.budget, extra...)
	return empty || s.err != nil
}

// implies reports whether r >= 0 at every integer point of p.
func (s *solver) implies(p poly.Polyhedron, r num.Vec) bool {
	for _, known := range p.Ineqs {
		if known.Matches(r, 1, 1) && known.At(0).Cmp(r.At(0)) <= 0 {
			return true
		}
	}
	for _, known := range p.Eqs {
		if known.Matches(r, 0, 1) || known.Matches(r, 0, -1) {
			return true
		}
	}
	return !s.spend(5+len(p.Ineqs)/2) || s.isEmpty(p, r.Not())
}

func (s *solver) impliesZero(p poly.Polyhedron, r num.Vec) bool {
	return r.Last() < 0 || s.implies(p, r) && s.implies(p, r.Neg())
}

// add appends c in normal form, unless it is plainly empty.
func (s *solver) add(parts []basic, c basic) []basic {
	if !s.spend(c.cost() * (2 + 2*len(c.locals))) {
		return parts
	}
	return appendSimplified(parts, c)
}

func (s *solver) align(a, b basic) (basic, basic) {
	s.spend(4 + (a.cost()+b.cost())*min(1, len(a.locals)+len(b.locals)))
	return align(a, b)
}

func (s *solver) nonEmpty(parts []basic) []basic {
	return slices.DeleteFunc(slices.Clone(parts), func(c basic) bool { return s.isEmpty(c.polyhedron()) })
}

func (r relation) isEmpty(b *Budget) (bool, error) {
	for _, c := range r.parts {
		if empty, err := c.polyhedron().IsEmpty(b); !empty {
			return false, err
		}
	}
	return true, nil
}

func (r relation) isDisjoint(b *Budget, other relation) (bool, error) {
	r, other = unify(r, other)
	s := solver{budget: b}
	for _, c := range r.parts {
		for _, d := range other.parts {
			if !s.isEmpty(meet(s.align(c, d)).polyhedron()) || s.err != nil {
				return false, s.err
			}
		}
	}
	return true, nil
}

func (r relation) isSubset(b *Budget, other relation) (bool, error) {
	r, other = unify(r, other)
	s := solver{budget: b}
	covered := s.covers(other.parts, r.parts)
	return covered && s.err == nil, s.err
}

func (r relation) isEqual(b *Budget, other relation) (bool, error) {
	if subset, err := r.isSubset(b, other); !subset {
		return false, err
	}
	return other.isSubset(b, r)
}

// covers reports whether the union of cover holds every part.
func (s *solver) covers(cover, parts []basic) bool {
	cover = s.explicit(cover)
	var within func(c basic, cover []basic) bool
	within = func(c basic, cover []basic) bool {
		for len(cover) > 0 && s.err == nil {
			rest := s.cutOut(nil, c, cover[0])
			if cover = cover[1:]; len(rest) != 1 {
				return !slices.ContainsFunc(rest, func(d basic) bool { return !within(d, cover) })
			}
			c = rest[0]
		}
		return false
	}
	return !slices.ContainsFunc(s.nonEmpty(parts), func(c basic) bool { return !within(c, cover) })
}

// subtract returns non-empty parts, which are disjoint if those given are.
func (s *solver) subtract(parts, removed []basic) []basic {
	if parts = s.nonEmpty(parts); len(parts) == 0 {
		return nil
	}
	return s.subtractExplicit(parts, s.explicit(removed))
}

// subtractExplicit needs parts that are not empty, and no existential in removed.
func (s *solver) subtractExplicit(parts, removed []basic) []basic {
	for _, d := range removed {
		var rest []basic
		for _, c := range parts {
			rest = s.cutOut(rest, c, d)
		}
		parts = rest
	}
	return parts
}

// cutOut appends c minus d: for each row of d, the points of c that satisfy the
// rows before it and not that one.
func (s *solver) cutOut(rest []basic, c, d basic) []basic {
	wide, d := s.align(c, d)
	p, rows := wide.polyhedron(), d.halfSpaces()
	if s.isEmpty(p.AndEqual(d.eqs...), d.ineqs...) {
		if s.err != nil {
			return nil
		}
		return append(rest, c)
	}
	rows = slices.DeleteFunc(rows, func(r num.Vec) bool { return s.implies(p, r) })
	for i := len(rows) - 1; i >= 0 && len(rows) > 1; i-- {
		others := slices.Concat(rows[:i], rows[i+1:])
		if s.implies(p.And(others...), rows[i]) {
			rows = others
		}
	}
	for i, r := range rows {
		rest = s.add(rest, wide.with(rows[:i]...).with(r.Not()))
	}
	return rest
}

// explicit returns the same points without existentials.
func (s *solver) explicit(parts []basic) []basic {
	if !slices.ContainsFunc(parts, basic.hasExistentials) {
		return parts
	}
	var result []basic
	for _, c := range parts {
		if c.hasExistentials() {
			var ok bool
			if c, ok = s.reduce(c); !ok {
				continue
			}
		}
		if c.hasExistentials() {
			result = s.minimize(result, c, 0)
		} else {
			result = append(result, c)
		}
	}
	return result
}

// disjoint returns the same points as disjoint, non-empty parts without existentials.
func (s *solver) disjoint(parts []basic) []basic {
	parts = s.nonEmpty(s.explicit(parts))
	var result []basic
	for i := range parts {
		result = append(result, s.subtractExplicit(parts[i:i+1], parts[:i])...)
	}
	return result
}
