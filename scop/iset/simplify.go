package iset

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// simplified returns c in normal form, or false if c is plainly empty. It asks no
// solver, so its cost is polynomial. In normal form:
//
//   - rows are tidy, and equalities are in echelon form by their last column;
//   - no equality uses an existential, and no existential is easy to remove;
//   - divs are reduced, distinct and used, and come before the existentials.
func (c basic) simplified() (basic, bool) {
	c.locals = slices.Clone(c.locals)
	c.values = slices.Clone(c.values)
	for {
		var ok bool
		if c, ok = c.projected(); !ok {
			return c, false
		}
		if c.defineExistential() {
			continue
		}
		c.compactLocals()
		changed := c.echelonize()
		if !c.reduceDivs() && !changed && !c.applyDivBounds() {
			return c, true
		}
	}
}

// appendSimplified appends c to parts unless it is plainly empty.
func appendSimplified(parts []basic, c basic) []basic {
	if c, ok := c.simplified(); ok {
		return append(parts, c)
	}
	return parts
}

// echelonize solves each equality for its last column, and removes that column
// from the other rows. It reports whether a row changed.
func (c *basic) echelonize() (changed bool) {
	for done := 0; done < len(c.eqs); done++ {
		best := done
		column := c.eqs[done].Last()
		for i := done + 1; i < len(c.eqs); i++ {
			if last := c.eqs[i].Last(); last > column || last == column && last > 0 && c.eqs[i].IsUnit(last) {
				best, column = i, last
			}
		}
		if column <= 0 {
			break
		}
		pivot := c.eqs[best]
		if pivot.Sign(column) < 0 {
			pivot = pivot.Neg()
		}
		c.eqs[best] = c.eqs[done]
		c.eqs[done] = pivot
		if column > c.vars && pivot.IsUnit(column) { // the div is an affine function here
			c.forgetDiv(column - 1 - c.vars)
			c.substitute(column, pivot)
			return true
		}
		changed = poly.Substitute(c.eqs[:done], pivot, column) || changed
		changed = poly.Substitute(c.eqs[done+1:], pivot, column) || changed
		changed = poly.Substitute(c.ineqs, pivot, column) || changed
		changed = pivot.IsUnit(column) && c.eliminateFromDivs(pivot, column) || changed
	}
	return changed
}

func (c *basic) eliminateFromDivs(pivot num.Vec, column int) (changed bool) {
	for i, l := range c.locals {
		if isDiv(l) && l.Num.Has(column) {
			c.locals[i].Num = l.Num.Eliminated(pivot, column)
			changed = true
		}
	}
	return changed
}

// substitute removes column everywhere, through an equality in which its coefficient is ±1.
func (c *basic) substitute(column int, pivot num.Vec) {
	poly.Substitute(c.eqs, pivot, column)
	poly.Substitute(c.ineqs, pivot, column)
	poly.Substitute(c.values, pivot, column)
	c.eliminateFromDivs(pivot, column)
}

// redefine gives column a new meaning, in terms of which its old one is old.
func (c *basic) redefine(column int, old num.Vec) {
	delta := old.With(column, old.At(column).Plus(-1))
	c.rewrite(func(r num.Vec) num.Vec {
		if !r.Has(column) {
			return r
		}
		return num.Combine(num.Of(1), r, r.At(column), delta)
	})
}

// reduceDivs brings each div to a form that equal divs share, and merges them.
func (c *basic) reduceDivs() (changed bool) {
	for i := range c.locals {
		if !isDiv(c.locals[i]) {
			continue
		}
		changed = c.reduceDiv(i) || changed
		column := c.localColumn(i)
		if c.locals[i].Num.Last() <= 0 {
			c.locals[i], changed = local{}, true
			c.substitute(column, c.unit(column))
		} else if j := slices.IndexFunc(c.locals[:i], func(l local) bool { return sameDiv(l, c.locals[i]) }); j >= 0 {
			c.locals[i], changed = local{}, true
			c.redefine(column, c.unit(c.localColumn(j)))
		}
	}
	return changed
}

// reduceDiv leaves div i with coprime coefficients in (-den/2, den/2], the first
// that is not den/2 positive, and a constant in [0, den).
func (c *basic) reduceDiv(i int) (changed bool) {
	column := c.localColumn(i)
	l := c.locals[i]
	if g := l.Num.GCD(1).GCD(l.Den); !g.Is(1) {
		l = local{Num: l.Num.Divided(g), Den: l.Den.FloorDiv(g)}
		changed = true
		c.locals[i] = l
	}
	half := l.Den.Plus(-1).FloorDiv(num.Of(2))
	var whole num.Vec
	leading := 0
	for j := range column {
		a := l.Num.At(j)
		if a.Is(0) {
			continue
		}
		if j > 0 {
			if leading == 0 && a.Abs().Cmp(half) <= 0 {
				leading = a.Sign()
			}
			a = a.Add(half)
		}
		if q := a.FloorDiv(l.Den); !q.Is(0) {
			if whole.Len() == 0 {
				whole = num.Zeros(c.width())
			}
			whole.Set(j, q)
		}
	}
	switch {
	case whole.Len() > 0:
		c.locals[i].Num = num.Combine(num.Of(1), l.Num, l.Den.Neg(), whole)
		c.redefine(column, whole.With(column, num.Of(1)))
	case leading < 0: // floor(x/d) = -floor((d - 1 - x)/d)
		c.locals[i].Num = l.Num.Not().With(0, l.Den.Sub(l.Num.At(0)).Plus(-1))
		c.redefine(column, c.unit(column).Neg())
	default:
		return changed
	}
	c.reduceDiv(i)
	return true
}

// applyDivBounds settles the inequalities that bound a div's remainder, where
// they hold always, never or for one remainder only.
func (c *basic) applyDivBounds() (changed bool) {
	for k, r := range c.ineqs {
		column := r.Last()
		if column <= c.vars {
			continue
		}
		l := c.locals[column-1-c.vars]
		if !isDiv(l) || r.At(column).Abs().Cmp(l.Den) != 0 {
			continue
		}
		remainder := l.Num.With(column, l.Den.Neg())
		sign := int64(-r.Sign(column))
		if !r.Matches(remainder, 1, sign) {
			continue
		}
		greatest := r.At(0).Sub(remainder.At(0).Mul(num.Of(sign)))
		if sign > 0 {
			greatest = greatest.Add(l.Den).Plus(-1)
		}
		switch {
		case greatest.Sign() < 0:
			c.ineqs[k] = num.Zeros(r.Len()).Not()
		case greatest.Sign() == 0:
			c.eqs = append(c.eqs, r)
			c.ineqs[k] = num.Zeros(r.Len())
		case greatest.Plus(1).Cmp(l.Den) >= 0:
			c.ineqs[k] = num.Zeros(r.Len())
		default:
			continue
		}
		changed = true
	}
	return changed
}

// compactLocals drops the unused locals, and orders the others: each div after
// those it uses, and existentials last.
func (c *basic) compactLocals() {
	if len(c.locals) == 0 {
		return
	}
	var storage [16]int
	order := storage[:0]
	var place func(i int)
	place = func(i int) {
		if slices.Contains(order, i) {
			return
		}
		if l := c.locals[i]; isDiv(l) {
			for j := range c.locals {
				if l.Num.Has(c.localColumn(j)) {
					place(j)
				}
			}
		}
		order = append(order, i)
	}
	rows := basic{vars: c.vars, eqs: c.eqs, ineqs: c.ineqs, values: c.values}
	for _, divs := range [...]bool{true, false} {
		for i, l := range c.locals {
			if isDiv(l) == divs && rows.uses(c.localColumn(i)) {
				place(i)
			}
		}
	}
	if len(order) == len(c.locals) && slices.IsSorted(order) {
		return
	}
	// The order of use is not stable under renumbering, so keep the old one where it is valid.
	if sorted := slices.Sorted(slices.Values(order)); c.isValidOrder(sorted) {
		order = sorted
		if len(order) == len(c.locals) {
			return
		}
	}
	to := identity(c.width())
	locals := make([]local, len(order))
	for i := range c.locals {
		to[c.localColumn(i)] = -1
	}
	for position, i := range order {
		locals[position] = c.locals[i]
		to[c.localColumn(i)] = c.localColumn(position)
	}
	c.locals = locals
	c.scatter(c.width(), to)
}

func (c *basic) isValidOrder(ascending []int) bool {
	for k, i := range ascending {
		l := c.locals[i]
		if isDiv(l) && (l.Num.Last() > c.localColumn(i) || k > 0 && !isDiv(c.locals[ascending[k-1]])) {
			return false
		}
	}
	return true
}
