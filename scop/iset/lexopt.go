package iset

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// minimize appends the pieces of the function that gives the least value of the
// last n variables of c in terms of the others. The pieces are disjoint, have no
// existential, and keep the values that c has, before the n new ones.
func (s *solver) minimize(pieces []basic, c basic, n int) []basic {
	if !s.Spend(4 * c.cost()) {
		return nil
	}
	c = c.hidden(n).withDivsFirst()
	domain := basic{vars: c.vars, values: c.values}
	for _, l := range c.locals {
		if isDiv(l) {
			domain.locals = append(domain.locals, l)
		}
	}
	known := domain.width()
	problem := poly.Polyhedron{Vars: c.width() - 1}
	problem.Eqs, domain.eqs = partition(c.eqs, known)
	problem.Ineqs, domain.ineqs = partition(c.ineqs, known)
	domain.rewrite(func(r num.Vec) num.Vec { return r.Resized(known) })
	var regions []poly.Region
	if regions, s.Err = problem.ParametricLexMin(s.Budget, domain.polyhedron()); s.Err != nil {
		return nil
	}
	for _, region := range regions {
		if len(region.Values) < n {
			s.Err = ErrUnbounded
			return nil
		}
		piece := domain.withLocals(region.Divs...).with(region.Ineqs...)
		pieces = s.add(pieces, piece.withValues(join(piece.values, region.Values[:n])...))
	}
	return pieces
}

// partition separates the rows that use a column from known on from those that do not.
func partition(rows []num.Vec, known int) (using, free []num.Vec) {
	for _, r := range rows {
		if r.Last() >= known {
			using = append(using, r)
		} else {
			free = append(free, r)
		}
	}
	return using, free
}

// withDivsFirst moves the existentials, in order, after the divs.
func (c basic) withDivsFirst() basic {
	to := identity(c.width())
	locals := make([]local, 0, len(c.locals))
	for _, divs := range [...]bool{true, false} {
		for i, l := range c.locals {
			if isDiv(l) == divs {
				to[c.localColumn(i)] = c.localColumn(len(locals))
				locals = append(locals, l)
			}
		}
	}
	if !slices.IsSorted(to) {
		c.locals = locals
		c.scatter(c.width(), to)
	}
	return c
}

// least returns the lexicographically lesser of two functions, and the one that
// is defined where only one is.
func (s *solver) least(f, g []basic) []basic {
	f = s.nonEmpty(s.explicit(f))
	g = s.nonEmpty(s.explicit(g))
	var result []basic
	for i := range f {
		result = append(result, s.subtractExplicit(f[i:i+1], s.below(g, f[i], false))...)
	}
	for i := range g {
		result = append(result, s.subtractExplicit(g[i:i+1], s.below(f, g[i], true))...)
	}
	return result
}

// below returns conjunctions that, within the piece c, hold where f is
// lexicographically less than c, or equal to it if orEqual.
func (s *solver) below(f []basic, c basic, orEqual bool) []basic {
	var regions []basic
	for _, piece := range f {
		c, d := s.align(c, piece)
		for k := range c.values {
			both := meet(c, d).polyhedron()
			margin := c.values[k].Sub(d.values[k])
			if s.IsEmpty(both, margin) {
				break
			}
			strict := margin.Plus(-1)
			if orEqual && k == len(c.values)-1 {
				strict = margin
			}
			if !s.IsEmpty(both, strict) {
				regions = append(regions, d.with(strict))
			}
			d = d.withEqual(margin)
		}
		if len(c.values) == 0 && orEqual {
			regions = append(regions, d)
		}
	}
	return regions
}

// optimum returns the function from the inputs of r to their least or greatest outputs.
func (r relation) optimum(b *Budget, greatest bool) (relation, error) {
	n := r.space.Out.Dims
	f, err := solve(b, r, func(s *solver, parts []basic) []basic {
		var best []basic
		for _, c := range s.nonEmpty(parts) {
			if greatest {
				c = c.withLastNegated(n)
			}
			if pieces := s.minimize(nil, c, n); best == nil {
				best = pieces
			} else {
				best = s.least(best, pieces)
			}
		}
		return s.coalesce(best)
	})
	f.space = r.space.withTuples(Tuple{}, r.space.In)
	if greatest {
		f = f.scaled(num.Of(-1))
	}
	return f, err
}

func (c basic) withLastNegated(n int) basic {
	first, end := 1+c.vars-n, 1+c.vars
	c.rewrite(func(r num.Vec) num.Vec {
		if r.HasAny(first, end) {
			r = r.Clone()
			for column := first; column < end; column++ {
				r.Set(column, r.At(column).Neg())
			}
		}
		return r
	})
	return c
}

func (r relation) lexOptimum(b *Budget, greatest bool) (relation, error) {
	f, err := r.optimum(b, greatest)
	return f.graph(r.space.In, r.space.Out), err
}

func (r relation) dimOptimum(b *Budget, dim int, greatest bool) (PwAff, error) {
	in := r.space.In
	dims := r.space.Out.Dims
	checkRange(dim, 1, dims)
	r = r.project(in.Dims+dim+1, dims-dim-1, in, Tuple{Dims: dim + 1}).project(in.Dims, dim, in, Tuple{Dims: 1})
	f, err := r.optimum(b, greatest)
	return PwAff{f}, err
}
