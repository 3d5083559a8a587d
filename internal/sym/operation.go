package sym

import (
	"slices"

	"github.com/facet/facet/internal/num"
)

// Factorize lists the factors of a product, or else the atom itself.
func (a *Atom) Factorize() []*Atom {
	if a.Kind == Product {
		return a.Factors
	}
	return []*Atom{a}
}

// monomial returns the product of atoms that are not themselves products.
func (g *Algebra) monomial(factors []*Atom) Poly {
	switch len(factors) {
	case 0:
		return Const(1)
	case 1:
		return factors[0].Poly()
	}
	factors = slices.Clone(factors)
	slices.SortFunc(factors, byNumber)
	return g.intern(Atom{Kind: Product, Factors: factors}).Poly()
}

// Mul returns p*q.
func (g *Algebra) Mul(p, q Poly) Poly {
	product := q.Scale(p.Const).AddScaled(q.Const, Poly{Terms: p.Terms})
	for _, s := range p.Terms {
		for _, t := range q.Terms {
			monomial := g.monomial(slices.Concat(s.Atom.Factorize(), t.Atom.Factorize()))
			product = product.AddScaled(s.Coef, monomial.Scale(t.Coef))
		}
	}
	return product
}

// Div returns p/d rounded down, for a positive d. Whole multiples of d stay outside the atom:
// (4i + j + 5)/4 is i + 1 + floor((j + 1)/4).
func (g *Algebra) Div(p Poly, d int64) Poly {
	common := num.GCD(p.Content(), d)
	p = p.Shrink(common)
	d = d / common
	whole, part := p.Split(func(a *Atom) bool { return p.Coef(a)%d == 0 })
	whole.Const = part.Const
	whole = whole.Shrink(d)
	if part.IsConst() {
		return whole
	}
	part.Const -= whole.Const * d
	return whole.Add(g.intern(Atom{Kind: Div, X: part, Den: d}).Poly())
}

// Mod returns the remainder of Div.
func (g *Algebra) Mod(p Poly, d int64) Poly { return p.AddScaled(-d, g.Div(p, d)) }

// Quotient returns p/q rounded down, taking q to be at least one.
func (g *Algebra) Quotient(p, q Poly) Poly {
	if q.IsConst() {
		return g.Div(p, max(q.Const, 1))
	}
	return g.intern(Atom{Kind: Quotient, X: p, Y: q}).Poly()
}

// Min returns the least of some polynomials.
func (g *Algebra) Min(list ...Poly) Poly { return g.extreme(Min, list) }

// Max returns the greatest of some polynomials.
func (g *Algebra) Max(list ...Poly) Poly { return g.extreme(Max, list) }

func (g *Algebra) extreme(kind Kind, list []Poly) Poly {
	if len(list) == 1 {
		return list[0]
	}
	var kept []Poly
	var consider func(p Poly)
	consider = func(p Poly) {
		if len(p.Terms) == 1 && p.Terms[0].Coef == 1 && p.Terms[0].Atom.Kind == kind {
			consider(p.Terms[0].Atom.X.Plus(p.Const))
			consider(p.Terms[0].Atom.Y.Plus(p.Const))
			return
		}
		switch i := slices.IndexFunc(kept, p.Parallel); {
		case i < 0:
			kept = append(kept, p)
		case (p.Const < kept[i].Const) == (kind == Min):
			kept[i] = p
		}
	}
	for _, p := range list {
		consider(p)
	}
	best := kept[0]
	for _, p := range kept[1:] {
		best = g.intern(Atom{Kind: kind, X: best, Y: p}).Poly()
	}
	return best
}

// Select returns x if c holds, and otherwise y.
func (g *Algebra) Select(c *Cond, x, y Poly) Poly {
	gain := x.Sub(y)
	switch {
	case c == True || gain.Is(0):
		return x
	case c == False:
		return y
	case !gain.Varies() && y.Varies():
		// What the two sides share stays outside, where a recurrence can see it.
		return y.Add(g.Select(c, gain, Poly{}))
	case c.Kind == GE && (gain.Equal(c.Poly) || gain.Equal(c.Poly.Plus(1))):
		return g.Max(x, y)
	case c.Kind == GE && (gain.Neg().Equal(c.Poly) || gain.Neg().Equal(c.Poly.Plus(1))):
		return g.Min(x, y)
	}
	// Sides that agree where an equation holds need no choice: l == 0 ? 0 : 2·l·n is 2·l·n.
	if c.Kind == EQ || c.Kind == NE {
		if _, rest := g.Divide(gain, c.Poly); rest.Is(0) && c.Kind == EQ {
			return y
		} else if rest.Is(0) {
			return x
		}
	}
	// A choice between rows is a stride times a choice between their numbers.
	for _, t := range slices.Concat(x.Terms, y.Terms) {
		if t.Atom.Kind != Product || !t.Atom.Varies() {
			continue
		}
		if a, stride := g.separate(t.Atom); a != nil {
			xRow, xRest := g.Divide(x, stride)
			yRow, yRest := g.Divide(y, stride)
			unit := max(num.GCD(xRow.CommonFactor(), yRow.CommonFactor()), 1)
			row := g.Select(c, xRow.Shrink(unit), yRow.Shrink(unit))
			return g.Mul(stride.Scale(unit), row).Add(g.Select(c, xRest, yRest))
		}
	}
	return g.intern(Atom{Kind: Select, Cond: c, X: x, Y: y}).Poly()
}
