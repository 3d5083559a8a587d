package nest

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/sym"
)

// nextStride picks the greatest symbolic stride that is left in the offsets.
func (p *arrayFinder) nextStride(array *Array, s shape) (sym.Poly, bool) {
	var candidates []sym.Poly
	for _, rest := range s.rest {
		_, factors, _ := p.values.Coefficients(rest)
		for _, f := range factors {
			if !f.Coef.IsConst() {
				candidates = append(candidates, f.Coef.Primitive())
			}
		}
	}
	if len(candidates) == 0 {
		return p.commonFactor(array, s)
	}
	// A diagonal makes n+1 look like a stride. The real one is that by which the source multiplies.
	votes := func(x sym.Poly) int {
		count := 0
		for _, y := range candidates {
			if x.Equal(y) {
				count++
			}
		}
		if p.values.IsStride(x) {
			count += len(candidates)
		}
		return count
	}
	return slices.MaxFunc(candidates, func(x, y sym.Poly) int {
		if order := sym.Compare(x.Leading().Atom, y.Leading().Atom); order != 0 {
			return order
		}
		if order := votes(x) - votes(y); order != 0 {
			return order
		}
		return len(y.Terms) - len(x.Terms)
	}), true
}

// commonFactor finds the stride of a written array whose rows are picked outside the region, as
// the n of a[p*n+j] and a[y*n+j]. That keeps the columns of different rows apart.
func (p *arrayFinder) commonFactor(array *Array, s shape) (sym.Poly, bool) {
	if !array.Written || len(s.strides) > 0 || p.f.Options.NoDelinearize {
		return sym.Poly{}, false
	}
	var products []*sym.Atom
	for _, rest := range s.rest {
		for _, t := range rest.Terms {
			if t.Atom.Kind == sym.Product && !slices.Contains(products, t.Atom) {
				products = append(products, t.Atom)
			}
		}
	}
	if len(products) < 2 {
		return sym.Poly{}, false
	}
	for _, f := range products[0].Factors {
		if !slices.ContainsFunc(products, func(product *sym.Atom) bool { return !slices.Contains(product.Factors, f) }) {
			return f.Poly(), true
		}
	}
	return sym.Poly{}, false
}

// splitBy makes a dimension of a stride, times whatever constant divides all its subscripts.
func (p *arrayFinder) splitBy(s shape, stride sym.Poly, accesses []*Access) shape {
	subscripts := make([]sym.Poly, len(accesses))
	rest := make([]sym.Poly, len(accesses))
	var unit int64
	for i, x := range s.rest {
		subscripts[i], rest[i] = p.divideChoices(x, stride, sym.Poly{})
		// Division leaves half an element of 4·(2r + 1)·r + 4·r, whose quotient by 2r + 1 is 4r + 2.
		if spare := subscripts[i].Const % max(x.CommonFactor(), 1); rest[i].CommonFactor()%max(x.CommonFactor(), 1) != 0 {
			subscripts[i] = subscripts[i].Plus(-spare)
			rest[i] = rest[i].Add(stride.Scale(spare))
		}
		unit = num.GCD(unit, subscripts[i].CommonFactor())
	}
	unit = max(unit, 1)
	stride = stride.Scale(unit)
	for i, a := range accesses {
		subscripts[i] = subscripts[i].Shrink(unit)
		// Division took the n of a[i*n + n-1-j] for a row.
		if len(accesses) > 1 && p.isNegative(p.domainOf(a), rest[i]) {
			subscripts[i] = subscripts[i].Plus(-1)
			rest[i] = rest[i].Add(stride)
		}
	}
	return s.with(stride, subscripts, rest)
}

// divideChoices divides by a stride, also within a choice such as t%2 ? n : 0. Column is what was left of the terms around x.
func (p *arrayFinder) divideChoices(x, stride, column sym.Poly) (rows, rest sym.Poly) {
	choices, plain := x.Split(func(a *sym.Atom) bool { return a.Kind == sym.Select && a.Varies() })
	rows, rest = p.values.Divide(plain, stride)
	column = column.Add(rest)
	for _, t := range choices.Terms {
		xRows, xRest := p.divideChoices(t.Atom.X.Scale(t.Coef), stride, column)
		yRows, yRest := p.divideChoices(t.Atom.Y.Scale(t.Coef), stride, column)
		// A column that wraps around, as (j + 1) % n does, stays in its row.
		wraps := t.Atom.Cond.Any(func(a *sym.Atom) bool { return a.Kind == sym.Dim && column.Add(xRest).Involves(a) })
		if xRows.Is(0) && yRows.Is(0) || !xRest.Equal(yRest) || wraps {
			rest = rest.AddScaled(t.Coef, t.Atom.Poly())
			continue
		}
		unit := num.GCD(xRows.CommonFactor(), yRows.CommonFactor())
		rows = rows.AddScaled(unit, p.values.Select(t.Atom.Cond, xRows.Shrink(unit), yRows.Shrink(unit)))
		rest = rest.Add(xRest)
	}
	return rows, rest
}

// isNegative reports whether x is below zero throughout the domain, if no parameter is.
func (p *arrayFinder) isNegative(domain *sym.Cond, x sym.Poly) bool {
	negative := func(t sym.Term) bool { return t.Coef < 0 }
	if x.Const >= 0 && !slices.ContainsFunc(x.Terms, negative) {
		return false
	}
	least, _, ok := p.values.Linearize(domain, x.Neg())
	if !ok {
		return false
	}
	b := p.values.Bound(domain, least)
	return b.HasLo && b.Lo.Const > 0 && !slices.ContainsFunc(b.Lo.Terms, func(t sym.Term) bool { return t.Coef < 0 || t.Atom.Kind > sym.Product })
}
