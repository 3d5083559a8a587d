package sym

import (
	"slices"
)

// A Factor is a varying atom and the fixed polynomial by which it is multiplied.
type Factor struct {
	Atom *Atom
	Coef Poly
}

// Coefficients writes p as fixed + Σ Coef*Atom. It fails if p multiplies two varying atoms.
func (g *Algebra) Coefficients(p Poly) (fixed Poly, factors []Factor, ok bool) {
	moving, fixed := p.Split((*Atom).Varies)
	for _, t := range moving.Terms {
		a, cofactor := g.separate(t.Atom)
		if a == nil || a.Traits&Nonlinear != 0 && a.Kind != Load {
			return fixed, nil, false
		}
		i := slices.IndexFunc(factors, func(f Factor) bool { return f.Atom == a })
		if i < 0 {
			i = len(factors)
			factors = append(factors, Factor{Atom: a})
		}
		factors[i].Coef = factors[i].Coef.AddScaled(t.Coef, cofactor)
	}
	return fixed, factors, true
}

// separate splits a monomial into its one varying factor and the rest. It returns nil if there are more.
func (g *Algebra) separate(monomial *Atom) (*Atom, Poly) {
	factors := monomial.Factorize()
	i := slices.IndexFunc(factors, (*Atom).Varies)
	if slices.ContainsFunc(factors[i+1:], (*Atom).Varies) {
		return nil, Poly{}
	}
	return factors[i], g.monomial(slices.Concat(factors[:i], factors[i+1:]))
}

// Linearize returns a polynomial without varying products that is at most p on the domain, if the condition holds.
// It replaces m·x, for a fixed m >= 0, by m times the least x. Each m is a monomial, or a difference that the source
// uses as a stride. On 1 <= i < k, n·i + j becomes n + j, provided that n >= 0.
func (g *Algebra) Linearize(domain *Cond, p Poly) (lower Poly, provided *Cond, ok bool) {
	products, lower := p.Split(func(a *Atom) bool { return a.Traits&Nonlinear != 0 && a.Kind != Load })
	_, factors, ok := g.Coefficients(products)
	if !ok || slices.ContainsFunc(factors, func(f Factor) bool { return f.Atom.Traits&NotAffine != 0 }) {
		return p, nil, false
	}
	type group struct{ fixed, varying Poly }
	var groups []group
	add := func(fixed Poly, coef int64, a *Atom) {
		i := slices.IndexFunc(groups, func(old group) bool { return old.fixed.Equal(fixed) })
		if i < 0 {
			i = len(groups)
			groups = append(groups, group{fixed: fixed})
		}
		groups[i].varying = groups[i].varying.AddScaled(coef, a.Poly())
	}
	for _, f := range factors {
		if stride, isWhole := g.Orient(domain, f.Coef); isWhole {
			add(stride, f.Coef.Terms[0].Coef/stride.Terms[0].Coef, f.Atom)
			continue
		}
		for _, t := range f.Coef.Terms {
			add(t.Atom.Poly(), t.Coef, f.Atom)
		}
	}
	provided = True
	for _, group := range groups {
		b := g.Bound(domain, group.varying)
		if !b.HasLo {
			return p, nil, false
		}
		lower = lower.Add(g.Mul(group.fixed, b.Lo))
		provided = g.And(provided, g.GE(group.fixed))
	}
	return lower, provided, true
}

// Compare orders monomials by degree and then by their factors, an order that multiplication keeps.
func Compare(a, b *Atom) int {
	x := a.Factorize()
	y := b.Factorize()
	if len(x) != len(y) {
		return len(x) - len(y)
	}
	return slices.CompareFunc(x, y, func(f, h *Atom) int { return h.id - f.id })
}

// Leading returns the term with the greatest monomial. For a constant it has no atom.
func (p Poly) Leading() Term {
	if p.IsConst() {
		return Term{Coef: p.Const}
	}
	return slices.MaxFunc(p.Terms, func(s, t Term) int { return Compare(s.Atom, t.Atom) })
}

// Primitive divides a polynomial that is not zero by its common factor, and makes it lead with a plus.
func (p Poly) Primitive() Poly {
	p = p.Shrink(p.CommonFactor())
	if p.Leading().Coef < 0 {
		return p.Neg()
	}
	return p
}

// Divide returns q and r with p = q*d + r, such that the leading term of d divides no term of r.
// The divisor must not be constant.
func (g *Algebra) Divide(p, d Poly) (q, r Poly) {
	lead := d.Leading()
	for r = p; ; {
		var part Poly
		for _, t := range r.Terms {
			if rest, ok := without(t.Atom.Factorize(), lead.Atom.Factorize()); ok && t.Coef%lead.Coef == 0 {
				part = part.AddScaled(t.Coef/lead.Coef, g.monomial(rest))
			}
		}
		if part.Is(0) || g.Spend(10*len(r.Terms)) != nil {
			return q, r
		}
		q = q.Add(part)
		r = r.Sub(g.Mul(part, d))
	}
}

func without(factors, some []*Atom) ([]*Atom, bool) {
	for _, f := range some {
		i := slices.Index(factors, f)
		if i < 0 {
			return nil, false
		}
		factors = slices.Concat(factors[:i], factors[i+1:])
	}
	return factors, true
}
