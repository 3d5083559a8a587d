package iset

import (
	"slices"

	"github.com/facet/facet/internal/poly"
)

// A solver runs the costly operations on unions of conjunctions. After an error its results mean nothing.
type solver struct{ poly.Solver }

func newSolver(b *Budget) *solver { return &solver{poly.Solver{Budget: b}} }

// solve runs a costly operation on the parts of r.
func solve(b *Budget, r relation, f func(*solver, []basic) []basic) (relation, error) {
	s := newSolver(b)
	parts := f(s, r.parts)
	if s.Err != nil {
		return relation{space: r.space}, s.Err
	}
	return relation{r.space, parts}, nil
}

// solveWith runs a costly operation on the parts of two relations.
func solveWith(b *Budget, r, other relation, f func(*solver, []basic, []basic) []basic) (relation, error) {
	r, other = unify(r, other)
	return solve(b, r, func(s *solver, parts []basic) []basic { return f(s, parts, other.parts) })
}

// add appends c in normal form, unless it is plainly empty.
func (s *solver) add(parts []basic, c basic) []basic {
	if !s.Spend(c.cost() * (2 + 2*len(c.locals))) {
		return parts
	}
	return appendSimplified(parts, c)
}

func (s *solver) align(a, b basic) (basic, basic) {
	s.Spend(4 + (a.cost()+b.cost())*min(1, len(a.locals)+len(b.locals)))
	return align(a, b)
}

func (s *solver) nonEmpty(parts []basic) []basic {
	return slices.DeleteFunc(slices.Clone(parts), func(c basic) bool { return s.IsEmpty(c.polyhedron()) })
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
	s := newSolver(b)
	for _, c := range r.parts {
		for _, d := range other.parts {
			if !s.IsEmpty(meet(s.align(c, d)).polyhedron()) || s.Err != nil {
				return false, s.Err
			}
		}
	}
	return true, nil
}

func (r relation) isSubset(b *Budget, other relation) (bool, error) {
	r, other = unify(r, other)
	s := newSolver(b)
	covered := s.covers(other.parts, r.parts)
	return covered && s.Err == nil, s.Err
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
		for len(cover) > 0 && s.Err == nil {
			rest := s.cutOut(nil, c, cover[0])
			cover = cover[1:]
			if len(rest) != 1 {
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
	parts = s.nonEmpty(parts)
	if len(parts) == 0 {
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
	p := wide.polyhedron()
	if s.IsEmpty(p.AndEqual(d.eqs...), d.ineqs...) {
		if s.Err != nil {
			return nil
		}
		return append(rest, c)
	}
	// Each row that the gist keeps cuts some point off, so no part is empty.
	rows := s.Gist(poly.Polyhedron{Vars: p.Vars, Ineqs: d.listed().HalfSpaces()}, p).Ineqs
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
