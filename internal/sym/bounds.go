package sym

import "slices"

// Bounds enclose the values of an expression.
type Bounds struct {
	Lo, Hi       Poly
	HasLo, HasHi bool
}

// A Stretch is the values that an expression takes on one convex piece of a domain.
type Stretch struct {
	Bounds
	// When holds if the piece has a point.
	When Clause
	// Exact reports that where When holds, the values are just those from Lo to Hi.
	Exact bool
}

// Stretches bounds p on each piece of the domain, in terms of parameters and the variables to keep.
// It names the value of p, and removes the other variables. For i + j on 0 <= i, j < n that leaves
// 0 <= value <= 2n - 2 when n >= 1.
func (g *Algebra) Stretches(domain *Cond, p Poly, keep ...*Atom) []Stretch {
	value := g.NewUnknown()
	doomed := doomedBy(append(slices.Clip(keep), value))
	var all []Stretch
	for _, piece := range g.Cases(domain, p) {
		gap := piece.Value.Sub(value.Poly())
		for _, clause := range g.Clauses(g.And(domain, piece.Where)) {
			values := g.eliminate(append(slices.Clip(clause), gap, gap.Neg()), doomed, false)
			if values.empty {
				continue
			}
			if s, ok := g.stretch(values.rows, value, values.exact); ok {
				all = append(all, s)
			}
		}
	}
	return all
}

// stretch reads the bounds on value from rows. It reports false if they leave it none.
func (g *Algebra) stretch(rows Clause, value *Atom, exact bool) (Stretch, bool) {
	when := g.eliminate(rows, func(a *Atom) bool { return a == value }, false)
	if when.empty {
		return Stretch{}, false
	}
	s := Stretch{When: when.rows, Exact: exact && g.Err() == nil}
	var lower, upper []Poly
	for _, p := range rows {
		switch coef := p.Coef(value); {
		case coef > 0:
			lower = append(lower, g.Div(p.Without(value), coef).Neg())
		case coef < 0:
			upper = append(upper, g.Div(p.Without(value), -coef))
		}
	}
	s.HasLo = len(lower) > 0
	if s.HasLo {
		s.Lo = g.Max(g.prune(lower, 1, func(int) Clause { return s.When })...)
	}
	s.HasHi = len(upper) > 0
	if s.HasHi {
		s.Hi = g.Min(g.prune(upper, -1, func(int) Clause { return s.When })...)
	}
	return s, true
}

type boundsKey struct {
	domain *Cond
	poly   string
}

// Bound encloses the values of p on the domain, in terms of parameters and the variables to keep.
// Where the domain is empty the bounds mean nothing.
func (g *Algebra) Bound(domain *Cond, p Poly, keep ...*Atom) Bounds {
	moving, fixed := p.Split(doomedBy(keep))
	if moving.IsConst() {
		return Bounds{p, p, true, true}
	}
	// Scaling first keeps the elimination exact, and lets more expressions share an answer.
	scale := moving.Content()
	moving = moving.Shrink(scale)
	key := boundsKey{domain, moving.key()}
	b, known := g.bounds[key]
	if !known || len(keep) > 0 {
		b = g.hullOf(g.Stretches(domain, moving, keep...))
		if len(keep) == 0 && g.Err() == nil {
			g.bounds[key] = b
		}
	}
	b.Lo = fixed.AddScaled(scale, b.Lo)
	b.Hi = fixed.AddScaled(scale, b.Hi)
	return b
}

// Hull encloses several bounds.
func (g *Algebra) Hull(parts []Bounds) Bounds {
	stretches := make([]Stretch, len(parts))
	for i, b := range parts {
		stretches[i].Bounds = b
	}
	return g.hullOf(stretches)
}

func (g *Algebra) hullOf(parts []Stretch) Bounds {
	hull := Bounds{HasLo: true, HasHi: true}
	if len(parts) == 0 {
		return hull
	}
	var lower, upper []Poly
	for _, s := range parts {
		hull.HasLo = hull.HasLo && s.HasLo
		hull.HasHi = hull.HasHi && s.HasHi
		lower = append(lower, s.Lo)
		upper = append(upper, s.Hi)
	}
	matters := func(i int) Clause { return parts[i].When }
	hull.Lo = g.Min(g.prune(lower, -1, matters)...)
	hull.Hi = g.Max(g.prune(upper, 1, matters)...)
	return hull
}

// prune drops the candidates for a maximum, or with a sign of -1 a minimum, that another one
// reaches wherever they matter.
func (g *Algebra) prune(candidates []Poly, sign int64, matters func(i int) Clause) []Poly {
	if len(candidates) == 1 {
		return candidates
	}
	var kept []Poly
	needed := make([]bool, len(candidates)) // stands in for one that was dropped
	for i, p := range candidates {
		reaches := func(q Poly) bool {
			lead := p.Sub(q).Scale(sign)
			if lead.IsConst() || matters(i) == nil {
				return lead.IsConst() && lead.Const <= 0
			}
			ahead, ok := matters(i).and(Clause{lead.Plus(-1)})
			return !ok || g.IsEmpty(ahead)
		}
		if !needed[i] {
			if slices.ContainsFunc(kept, reaches) {
				continue
			}
			if j := slices.IndexFunc(candidates[i+1:], reaches); j >= 0 {
				needed[i+1+j] = true
				continue
			}
		}
		kept = append(kept, p)
	}
	return kept
}
