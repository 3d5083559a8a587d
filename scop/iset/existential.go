package iset

import (
	"github.com/facet/facet/internal/num"
)

// rowGrowthLimit is how many rows the removal of one existential may add, and
// rowLimit is the size past which it may add none.
const (
	rowGrowthLimit = 6
	rowLimit       = 64
)

// solveExistentials removes the existentials from the equalities. Each equality
// that has some either fixes one as an affine function, or defines one as a div.
func (c *basic) solveExistentials() (changed bool) {
	if !c.hasExistentials() {
		return false
	}
	for _, unitsOnly := range [...]bool{true, false} {
		for k := range c.eqs {
			i := c.leastExistential(c.eqs[k])
			if i < 0 || unitsOnly && !c.eqs[k].IsUnit(c.localColumn(i)) {
				continue
			}
			for !c.eqs[k].IsUnit(c.localColumn(i)) && c.usesExistential(c.eqs[k], i) {
				c.reduceExistentials(c.eqs[k], i)
				i = c.leastExistential(c.eqs[k])
			}
			eq, column := c.eqs[k], c.localColumn(i)
			c.substitute(column, eq)
			if !eq.IsUnit(column) {
				if c.eqs[k] = eq; eq.Sign(column) > 0 {
					eq = eq.Neg()
				}
				c.define(i, eq)
				return true
			}
			changed = true
		}
		if changed {
			break
		}
	}
	return changed
}

// leastExistential returns the existential with the least coefficient in r, or -1.
func (c *basic) leastExistential(r num.Vec) int {
	best := -1
	for i, l := range c.locals {
		if column := c.localColumn(i); r.Has(column) && isExistential(l) &&
			(best < 0 || r.At(column).Abs().Cmp(r.At(c.localColumn(best)).Abs()) <= 0) {
			best = i
		}
	}
	return best
}

// reduceExistentials is a round of Euclid's algorithm on the coefficients of the
// existentials in eq, as a unimodular change of existential i.
func (c *basic) reduceExistentials(eq num.Vec, i int) {
	column := c.localColumn(i)
	old := c.unit(column)
	for j, l := range c.locals {
		if j != i && isExistential(l) {
			old.Set(c.localColumn(j), eq.At(c.localColumn(j)).FloorDiv(eq.At(column)).Neg())
		}
	}
	c.redefine(column, old)
}

// define makes existential i the integer that satisfies the inequality r most tightly.
func (c *basic) define(i int, r num.Vec) {
	column := c.localColumn(i)
	a, rest := r.At(column), r.With(column, num.Int{})
	if a.Sign() > 0 {
		rest = rest.Neg()
		rest.Set(0, rest.At(0).Add(a).Plus(-1))
	}
	c.locals[i] = local{Num: rest, Den: a.Abs()}
}

// removeExistential eliminates an existential that is in inequalities only, or
// else makes one a div. It reports whether it could.
func (c *basic) removeExistential() bool {
	var lowerStorage, upperStorage [8]num.Vec
	best, bestGrowth := -1, rowGrowthLimit+1
	if len(c.ineqs) > rowLimit {
		bestGrowth = 1
	}
	definable, definition := -1, num.Vec{}
	for i, l := range c.locals {
		if isDiv(l) {
			continue
		}
		column := c.localColumn(i)
		lower, upper := lowerStorage[:0], upperStorage[:0]
		for _, r := range c.ineqs {
			if sign := r.Sign(column); sign > 0 {
				lower = append(lower, r)
			} else if sign < 0 {
				upper = append(upper, r)
			}
		}
		if len(lower)+len(upper) == 0 {
			continue
		}
		if growth := len(lower)*len(upper) - len(lower) - len(upper); growth < bestGrowth && hasExactShadow(lower, upper, column) {
			best, bestGrowth = i, growth
		} else if best < 0 && definable < 0 {
			if r, ok := c.definingBound(i, lower, upper); ok {
				definable, definition = i, r
			}
		}
	}
	switch {
	case best >= 0:
		c.ineqs = c.listed().Eliminate(c.localColumn(best)).Ineqs
	case definable >= 0:
		c.define(definable, definition)
	default:
		return false
	}
	return true
}

// hasExactShadow reports whether an integer lies between each lower and upper
// bound wherever a rational does.
func hasExactShadow(lower, upper []num.Vec, column int) bool {
	for _, l := range lower {
		for _, u := range upper {
			if l.IsUnit(column) || u.IsUnit(column) {
				continue
			}
			if !l.Matches(u, 1, -1) || l.At(0).Add(u.At(0)).Plus(1).Cmp(l.At(column)) < 0 {
				return false
			}
		}
	}
	return true
}

// definingBound returns a bound on existential i that can be taken as tight
// without loss: one of a pair that leaves a single value, or the only one on its side.
func (c *basic) definingBound(i int, lower, upper []num.Vec) (num.Vec, bool) {
	for _, u := range upper {
		if c.usesExistential(u, i) {
			continue
		}
		if len(upper) == 1 {
			return u, true
		}
		for _, l := range lower {
			if l.Matches(u, 1, -1) && l.At(0).Add(u.At(0)).Cmp(l.At(c.localColumn(i))) < 0 {
				return u, true
			}
		}
	}
	if len(lower) == 1 && !c.usesExistential(lower[0], i) {
		return lower[0], true
	}
	return num.Vec{}, false
}
