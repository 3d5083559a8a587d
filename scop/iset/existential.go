package iset

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// constrainsExistential reports whether a row of c uses an existential.
func (c *basic) constrainsExistential() bool {
	uses := func(r num.Vec) bool { return c.usesExistential(r, -1) }
	return c.hasExistentials() && (slices.ContainsFunc(c.eqs, uses) || slices.ContainsFunc(c.ineqs, uses))
}

// projected returns c without the existentials that can be eliminated exactly, and with tidy rows.
// It reports false if it met a contradiction.
func (c basic) projected() (basic, bool) {
	var p poly.Polyhedron
	if c.constrainsExistential() {
		c = c.withDivsFirst()
		p = new(poly.Solver).Project(c.listed(), c.localColumn(slices.IndexFunc(c.locals, isExistential)))
	} else {
		p = c.listed().Tidy()
	}
	c.eqs, c.ineqs = p.Eqs, p.Ineqs
	return c, !p.IsPlainlyEmpty()
}

// defineExistential turns an existential of a projected conjunction into a div, and reports whether
// it could. That is so if an equality fixes it, as 2e = i does, or if one bound can be taken as
// tight without loss: where 3e <= i and 2e >= j have a solution, e = floor(i/3) is one.
func (c *basic) defineExistential() bool {
	for i, l := range c.locals {
		if isDiv(l) {
			continue
		}
		column := c.localColumn(i)
		if k := slices.IndexFunc(c.eqs, func(r num.Vec) bool { return r.Has(column) }); k >= 0 {
			upper := c.eqs[k]
			if upper.Sign(column) > 0 {
				upper = upper.Neg()
			}
			c.define(i, upper)
			return true
		}
		if r, ok := c.definingBound(i); ok {
			c.define(i, r)
			return true
		}
	}
	return false
}

// define makes existential i the integer that satisfies the inequality r most tightly.
func (c *basic) define(i int, r num.Vec) {
	column := c.localColumn(i)
	a := r.At(column)
	rest := r.With(column, num.Int{})
	if a.Sign() > 0 { // a·e >= -rest, so e is -rest/a rounded up
		rest = rest.Not()
		rest.AddAt(0, a)
	}
	c.locals[i] = local{Num: rest, Den: a.Abs()}
}

// definingBound returns a bound on existential i that can be taken as tight
// without loss: one of a pair that leaves a single value, or the only one on its side.
func (c *basic) definingBound(i int) (num.Vec, bool) {
	column := c.localColumn(i)
	var lower, upper []num.Vec
	for _, r := range c.ineqs {
		switch r.Sign(column) {
		case 1:
			lower = append(lower, r)
		case -1:
			upper = append(upper, r)
		}
	}
	for _, u := range upper {
		leavesOneValue := func(l num.Vec) bool { return l.Matches(u, 1, -1) && l.At(0).Add(u.At(0)).Cmp(l.At(column)) < 0 }
		if !c.usesExistential(u, i) && (len(upper) == 1 || slices.ContainsFunc(lower, leavesOneValue)) {
			return u, true
		}
	}
	if len(lower) == 1 && !c.usesExistential(lower[0], i) {
		return lower[0], true
	}
	return num.Vec{}, false
}
