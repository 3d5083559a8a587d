package sym

import (
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/num"
)

// maxRows bounds a clause during elimination. Rows beyond it are dropped, which loses exactness.
const maxRows = 120

// An eliminator removes variables from a clause by the method of Fourier and Motzkin.
//
// A lower bound a*x >= L and an upper bound b*x <= U leave b*L <= a*U. Over the integers that is
// exact if a or b is 1. Otherwise ceil(L/a) <= floor(U/b) is, and serves once L and U have no
// other variable to remove. In all other cases the result is a superset, and exact becomes false.
type eliminator struct {
	*Algebra
	rows   Clause
	doomed func(*Atom) bool // tells the variables to remove, among the atoms of terms
	floors bool             // may introduce Div atoms
	exact  bool
	empty  bool
}

func (e *eliminator) add(p Poly) {
	e.Spend(3 + len(e.rows)/2)
	if len(e.rows) >= maxRows {
		e.exact = false
		return
	}
	var ok bool
	if e.rows, ok = e.rows.with(p); !ok {
		e.empty = true
	}
}

func (e *eliminator) run(c Clause) {
	e.rows, e.exact = slices.Clone(c), true
	// A Div to remove is a variable like any other, between the bounds that define it.
	var defined []*Atom
	for i := 0; i < len(e.rows); i++ {
		for _, t := range e.rows[i].Terms {
			a := t.Atom
			switch {
			case a.Kind < Load || !e.doomed(a) || slices.Contains(defined, a):
			case a.Kind == Div:
				defined = append(defined, a)
				excess := a.X.AddScaled(-a.Den, a.Poly())
				e.add(excess)
				e.add(excess.Neg().Plus(a.Den - 1))
			default:
				e.exact = false
			}
		}
	}
	for !e.empty {
		a := e.cheapest()
		if a == nil {
			return
		}
		e.eliminate(a)
	}
}

// cheapest picks the variable to remove next: an exact step if there is one, with few new rows.
func (e *eliminator) cheapest() *Atom {
	type tally struct {
		atom         *Atom
		count, steep [2]int // of lower and upper bounds
	}
	var room [24]tally
	tallies := room[:0]
	for _, p := range e.rows {
		for _, t := range p.Terms {
			i := slices.IndexFunc(tallies, func(s tally) bool { return s.atom == t.Atom })
			if i < 0 {
				i, tallies = len(tallies), append(tallies, tally{atom: t.Atom})
			}
			side := 0
			if t.Coef < 0 {
				side = 1
			}
			tallies[i].count[side]++
			if num.Abs(t.Coef) > 1 {
				tallies[i].steep[side]++
			}
		}
	}
	var best *Atom
	least := 0
	for _, s := range tallies {
		cost := s.count[0]*s.count[1] + maxRows*maxRows*min(s.steep[0], s.steep[1])
		if (best == nil || cost < least) && e.doomed(s.atom) {
			best, least = s.atom, cost
		}
	}
	return best
}

func (e *eliminator) eliminate(a *Atom) {
	var lower, upper []Poly
	e.rows = slices.DeleteFunc(e.rows, func(p Poly) bool {
		coef := p.Coef(a)
		if coef > 0 {
			lower = append(lower, p)
		} else if coef < 0 {
			upper = append(upper, p)
		}
		return coef != 0
	})
	for _, l := range lower {
		if l.Coef(a) == 1 && slices.ContainsFunc(upper, func(u Poly) bool { return u.Const == -l.Const && u.Opposes(l) }) {
			for _, p := range slices.Concat(lower, upper) {
				e.add(p.AddScaled(-p.Coef(a), l))
			}
			return
		}
	}
	for _, l := range lower {
		for _, u := range upper {
			e.add(e.combine(a, l, u))
		}
	}
}

func (e *eliminator) combine(a *Atom, l, u Poly) Poly {
	up, down := l.Coef(a), -u.Coef(a)
	shadow := l.Scale(down).AddScaled(up, u)
	// A gap this wide always holds an integer (Pugh's dark shadow).
	if up == 1 || down == 1 || shadow.IsConst() && (shadow.Const < 0 || shadow.Const >= bail.Mul(up-1, down-1)) {
		return shadow
	}
	other := func(t Term) bool { return t.Atom != a && e.doomed(t.Atom) }
	if e.floors && !slices.ContainsFunc(l.Terms, other) && !slices.ContainsFunc(u.Terms, other) {
		return e.Div(l.Without(a), up).Add(e.Div(u.Without(a), down))
	}
	e.exact = false
	return shadow
}

// IsEmpty reports whether the clause was proved to have no integer solution.
func (g *Algebra) IsEmpty(c Clause) bool {
	e := eliminator{Algebra: g, doomed: func(*Atom) bool { return true }}
	e.run(c)
	return e.empty
}

// doomedBy tells the atoms that involve a variable other than those to keep.
func doomedBy(keep []*Atom) func(*Atom) bool {
	free := func(a *Atom) bool { return a.Kind > Param && a.Kind < Load && !slices.Contains(keep, a) }
	return func(a *Atom) bool { return a.Varies() && a.Any(free) }
}

// Project returns where c holds for some value of the variables other than those to keep.
// Unless exact, the result is a superset.
func (g *Algebra) Project(c *Cond, keep ...*Atom) (clauses []Clause, exact bool) {
	exact = true
	for _, clause := range g.Clauses(c) {
		e := eliminator{Algebra: g, doomed: doomedBy(keep), floors: true}
		if e.run(clause); !e.empty && !slices.ContainsFunc(e.rows, func(p Poly) bool { return p.Known().High() < 0 }) {
			clauses = Union(clauses, slices.DeleteFunc(e.rows, func(p Poly) bool { return p.Known().Low() >= 0 }))
			exact = exact && e.exact
		}
	}
	return clauses, exact
}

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
func (g *Algebra) Stretches(domain *Cond, p Poly, keep ...*Atom) []Stretch {
	value := g.NewUnknown()
	doomed := doomedBy(append(slices.Clip(keep), value))
	var all []Stretch
	for _, piece := range g.Cases(domain, p) {
		gap := piece.Value.Sub(value.Poly())
		for _, clause := range g.Clauses(g.And(domain, piece.Where)) {
			e := eliminator{Algebra: g, doomed: doomed}
			if e.run(append(slices.Clip(clause), gap, gap.Neg())); e.empty {
				continue
			}
			if s, ok := g.stretch(e.rows, value, e.exact); ok {
				all = append(all, s)
			}
		}
	}
	return all
}

func (g *Algebra) stretch(rows Clause, value *Atom, exact bool) (Stretch, bool) {
	s := Stretch{Exact: exact}
	e := eliminator{Algebra: g, rows: slices.Clone(rows), doomed: func(a *Atom) bool { return a == value }}
	if e.eliminate(value); e.empty {
		return s, false
	}
	s.When = e.rows
	var lower, upper []Poly
	for _, p := range rows {
		switch coef := p.Coef(value); {
		case coef > 0:
			lower = append(lower, g.Div(p.Without(value), coef).Neg())
		case coef < 0:
			upper = append(upper, g.Div(p.Without(value), -coef))
		}
	}
	if s.HasLo = len(lower) > 0; s.HasLo {
		s.Lo = g.Max(g.prune(lower, 1, func(int) Clause { return s.When })...)
	}
	if s.HasHi = len(upper) > 0; s.HasHi {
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
	key := boundsKey{domain, moving.Key()}
	b, known := g.bounds[key]
	if !known || len(keep) > 0 {
		if b = g.hullOf(g.Stretches(domain, moving, keep...)); len(keep) == 0 {
			g.bounds[key] = b
		}
	}
	b.Lo, b.Hi = fixed.AddScaled(scale, b.Lo), fixed.AddScaled(scale, b.Hi)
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
		hull.HasLo, hull.HasHi = hull.HasLo && s.HasLo, hull.HasHi && s.HasHi
		lower, upper = append(lower, s.Lo), append(upper, s.Hi)
	}
	matters := func(i int) Clause { return parts[i].When }
	hull.Lo, hull.Hi = g.Min(g.prune(lower, -1, matters)...), g.Max(g.prune(upper, 1, matters)...)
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
			ahead, ok := matters(i).And(Clause{lead.Plus(-1)})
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
