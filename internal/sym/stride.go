package sym

import "slices"

// NoteStride records that the source multiplies something that varies by a fixed polynomial that is not constant.
func (g *Algebra) NoteStride(p Poly) {
	p = p.Shrink(p.CommonFactor())
	if !slices.ContainsFunc(g.strides, p.Equal) {
		g.strides = append(g.strides, p)
	}
}

// IsStride reports whether p or its negative was noted. It must have no common factor.
func (g *Algebra) IsStride(p Poly) bool {
	return slices.ContainsFunc(g.strides, p.Equal) || slices.ContainsFunc(g.strides, p.Neg().Equal)
}

// isDifference reports whether p has terms of both signs.
func isDifference(p Poly) bool {
	return slices.ContainsFunc(p.Terms, func(t Term) bool { return (t.Coef < 0) != (p.Terms[0].Coef < 0) })
}

// Orient is Primitive with the sign that is likely to make p positive on a domain. Sizes are taken to be positive,
// which leaves the differences. It reports whether p has one among the noted strides for a factor, as 4·right - 4·left
// has: that is taken as the source writes it, unless the domain says otherwise.
func (g *Algebra) Orient(domain *Cond, p Poly) (_ Poly, hasDifference bool) {
	p = p.Primitive()
	if !isDifference(p) {
		return p, false
	}
	for _, stride := range g.strides {
		difference := Poly{Terms: stride.Terms}
		if !isDifference(difference) {
			continue
		}
		cofactor, rest := g.Divide(p, stride)
		if !rest.Is(0) {
			cofactor, rest = g.Divide(p, difference)
		}
		if !rest.IsConst() || cofactor.Is(0) {
			continue
		}
		oriented, _ := g.Orient(domain, cofactor)
		isNegated := (oriented.Leading().Coef < 0) != (cofactor.Leading().Coef < 0)
		if isNegated != g.Never(g.And(domain, g.GE(difference.Plus(-1)))) {
			return p.Neg(), true
		}
		return p, true
	}
	return p, false
}
