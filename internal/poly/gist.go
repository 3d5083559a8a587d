package poly

import (
	"slices"

	"github.com/facet/facet/internal/num"
)

// PlainlyImplies reports whether a single row of p shows that r >= 0. False proves nothing.
func (p Polyhedron) PlainlyImplies(r num.Vec) bool {
	last := r.Last() // comparing this column first rules most rows out
	bounds := func(known num.Vec, sign int64) bool {
		return known.Matches(r, 1, sign) && known.At(0).Mul(num.Of(sign)).Cmp(r.At(0)) <= 0
	}
	for i := range p.Ineqs {
		if p.Ineqs[i].Has(last) && bounds(p.Ineqs[i], 1) {
			return true
		}
	}
	for _, known := range p.Eqs {
		if known.Has(last) && (bounds(known, 1) || bounds(known, -1)) {
			return true
		}
	}
	return false
}

// Implies reports whether r >= 0 at every integer point of p.
func (s *Solver) Implies(p Polyhedron, r num.Vec) bool {
	return p.PlainlyImplies(r) || !s.Spend(5+p.rows()/2) || s.IsEmpty(p, r.Not())
}

// ImpliesZero reports whether r = 0 at every integer point of p.
func (s *Solver) ImpliesZero(p Polyhedron, r num.Vec) bool {
	return r.IsZero() || s.Implies(p, r) && s.Implies(p, r.Neg())
}

// Gist returns p without the rows that it can do without within each of the contexts, of which
// there must be at least one. In the context 0 <= i < n, the gist of 1 <= i <= n is 1 <= i.
//
// A row goes if the context and the other remaining rows imply it. So if p meets the only context,
// each row that stays excludes some point that the others admit. Rows keep their order, and of two
// that can stand for each other the one with smaller coefficients stays, or else the first.
// A context may have more variables than p.
func (s *Solver) Gist(p Polyhedron, contexts ...Polyhedron) Polyhedron {
	// Each of these starts with the rows of p. A row is dropped by making it zero in all of them.
	all := make([]Polyhedron, len(contexts))
	for k, context := range contexts {
		all[k] = p.Intersect(context)
	}
	dropIfImplied := func(i int, isEq bool) {
		rows := func(q Polyhedron) []num.Vec { return q.Ineqs }
		implies := s.Implies
		if isEq {
			rows = func(q Polyhedron) []num.Vec { return q.Eqs }
			implies = s.ImpliesZero
		}
		put := func(r num.Vec) {
			for _, q := range all {
				rows(q)[i] = r
			}
		}
		r := rows(p)[i]
		put(num.Vec{})
		if slices.ContainsFunc(all, func(q Polyhedron) bool { return q.escapes(r) || !implies(q, r) }) {
			put(r)
		}
	}
	for _, i := range heaviestFirst(p.Ineqs) {
		dropIfImplied(i, false)
	}
	for i := range p.Eqs {
		dropIfImplied(i, true)
	}
	p.Eqs = all[0].Eqs[:len(p.Eqs)]
	p.Ineqs = all[0].Ineqs[:len(p.Ineqs)]
	return p.Where(func(r num.Vec) bool { return !r.IsZero() })
}

// escapes reports whether some variable can move so as to lower r without end, because no row of p
// bounds it on that side. Then p implies r only if it is empty.
func (p Polyhedron) escapes(r num.Vec) bool {
	for column := r.Len() - 1; column > 0; column-- {
		sign := r.Sign(column)
		if sign != 0 &&
			!slices.ContainsFunc(p.Ineqs, func(bound num.Vec) bool { return bound.Sign(column) == sign }) &&
			!slices.ContainsFunc(p.Eqs, func(eq num.Vec) bool { return eq.Has(column) }) {
			return true
		}
	}
	return false
}

// heaviestFirst orders rows by the size of their coefficients, and equal ones last first.
func heaviestFirst(rows []num.Vec) []int {
	order := make([]int, len(rows))
	weights := make([]num.Int, len(rows))
	for i, r := range rows {
		order[i] = len(rows) - 1 - i
		weights[i] = r.From(1).Norm()
	}
	slices.SortStableFunc(order, func(i, j int) int { return weights[j].Cmp(weights[i]) })
	return order
}
