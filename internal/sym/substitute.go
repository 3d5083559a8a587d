package sym

// Subst replaces an atom with a polynomial, at any depth.
func (g *Algebra) Subst(p Poly, a *Atom, with Poly) Poly {
	result := p
	for _, t := range p.Terms {
		if t.Atom.Any(func(b *Atom) bool { return a == b }) {
			result = result.AddScaled(-t.Coef, t.Atom.Poly()).AddScaled(t.Coef, g.substAtom(t.Atom, a, with))
		}
	}
	return result
}

// SubstBase is Subst for a pointer.
func (g *Algebra) SubstBase(base, a *Atom, with Poly) *Atom {
	if base == nil || base.Kind != Load {
		return base
	}
	return g.LoadBy(base.Value, g.SubstBase(base.Of, a, with), g.Subst(base.X, a, with), base.Type)
}

func (g *Algebra) substAtom(in, a *Atom, with Poly) Poly {
	if in == a {
		return with
	}
	switch in.Kind {
	case Load:
		return g.SubstBase(in, a, with).Poly()
	case Distance:
		return g.Distance(g.SubstBase(in.Factors[0], a, with), g.SubstBase(in.Factors[1], a, with))
	}
	x := g.Subst(in.X, a, with)
	y := g.Subst(in.Y, a, with)
	switch in.Kind {
	case Product:
		product := Const(1)
		for _, f := range in.Factors {
			product = g.Mul(product, g.Subst(f.Poly(), a, with))
		}
		return product
	case Div:
		return g.Div(x, in.Den)
	case Quotient:
		return g.Quotient(x, y)
	case Min, Max:
		return g.extreme(in.Kind, []Poly{x, y})
	case Select:
		return g.Select(g.SubstCond(in.Cond, a, with), x, y)
	}
	return in.Poly()
}
