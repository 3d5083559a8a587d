package poly

import (
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

// branchLimit bounds branch and bound, which is quick on most sets but need not
// end on unbounded ones and crawls along thin ones.
const branchLimit = 24

// Sample returns an integer point of p, if there is one.
//
//  1. Equalities are removed by a unimodular change of variables.
//  2. A short branch and bound settles most sets.
//  3. Otherwise the directions in which p is bounded are split from the rest. Over
//     any point of the bounded part lies a full-dimensional cone, which is sure to
//     hold an integer point.
//  4. The bounded part is cut into slices across a thin direction (Lenstra), each
//     of which has one dimension less.
func (p Polyhedron) Sample(b *budget.Budget) (point num.Vec, found bool, err error) {
	if err := b.Spend(p.Cost()); err != nil {
		return point, false, err
	}
	p = p.Tidy()
	if p.IsPlainlyEmpty() {
		return point, false, nil
	}
	if len(p.Eqs) > 0 {
		return p.sampleOnEqualities(b)
	}
	t, feasible, err := newTableau(b, p)
	if err != nil || !feasible {
		return point, false, err
	}
	search := brancher{ineqs: p.Ineqs, left: branchLimit}
	point, found, err = search.visit(t)
	if err != nil || found || search.left >= 0 {
		return point, found, err
	}
	return p.sampleBySplitting(b)
}

// A change of variables gives each old coordinate, the leading 1
// included, as an affine function of the new variables.
type change []num.Vec

func (m change) row(old num.Vec) num.Vec {
	r := num.Zeros(m[0].Len())
	for i, f := range m {
		if old.Has(i) {
			r.Combine(num.Of(1), old.At(i), f)
		}
	}
	return r
}

func (m change) point(new num.Vec) num.Vec {
	x := num.Zeros(len(m))
	for i, f := range m {
		x.Set(i, f.Dot(new))
	}
	return x
}

// echelon returns a unimodular change after which rows use only the first rank
// variables, and each row at most one more than the rows before it.
func echelon(b *budget.Budget, vars int, rows []num.Vec) (m change, rank int, err error) {
	work := make([]num.Vec, 0, len(rows)+1+vars)
	for _, r := range rows {
		work = append(work, r.Resized(1+vars))
	}
	for i := range 1 + vars {
		work = append(work, num.Unit(1+vars, i))
	}
	for i := range rows {
		column, steps := isolate(work[i:], 1+rank)
		if err := b.Spend(steps); err != nil {
			return nil, 0, err
		}
		if column == 0 {
			continue
		}
		rank++
		for k := i; k < len(work); k++ {
			displaced := work[k].At(rank)
			work[k].Set(rank, work[k].At(column))
			work[k].Set(column, displaced)
		}
	}
	return work[len(rows):], rank, nil
}

// fixing returns the change that gives the leading variables the coordinates of
// point and keeps the others.
func fixing(vars int, point num.Vec) change {
	fixed := point.Len() - 1
	m := make(change, 1+vars)
	for i := range m {
		m[i] = num.Zeros(1 + vars - fixed)
		if i <= fixed {
			m[i].Set(0, point.At(i))
		} else {
			m[i].Set(i-fixed, num.Of(1))
		}
	}
	return m
}

func (p Polyhedron) sampleOnEqualities(b *budget.Budget) (point num.Vec, found bool, err error) {
	m, rank, err := echelon(b, p.Vars, p.Eqs)
	if err != nil {
		return point, false, err
	}
	p = p.Map(p.Vars, m.row)
	solution := num.Unit(1+rank, 0)
	solved := 0
	for _, eq := range p.Eqs {
		if eq.Last() > solved {
			solved++
			solution.Set(solved, solution.Dot(eq).Neg().FloorDiv(eq.At(solved)))
		}
		if !solution.Dot(eq).Is(0) {
			return point, false, nil
		}
	}
	rest := fixing(p.Vars, solution)
	if err := b.Spend(4 * p.Cost()); err != nil {
		return point, false, err
	}
	point, found, err = Polyhedron{Ineqs: p.Ineqs}.Map(p.Vars-rank, rest.row).Sample(b)
	if !found {
		return point, false, err
	}
	return m.point(rest.point(point)), true, nil
}

// A brancher is a branch and bound that gives up, leaving left negative, after so many nodes.
type brancher struct {
	ineqs []num.Vec
	left  int
}

func (s *brancher) visit(t *tableau) (point num.Vec, found bool, err error) {
	point = t.rounded()
	if !slices.ContainsFunc(s.ineqs, func(r num.Vec) bool { return r.Dot(point).Sign() < 0 }) {
		return point, true, nil
	}
	s.left--
	if s.left < 0 {
		return point, false, nil
	}
	v := 0
	for t.value(v).isInteger() {
		v++
	}
	above := num.Unit(1+t.vars, 1+v)
	above.Set(0, t.value(v).ceil().Neg())
	for i, side := range []num.Vec{above, above.Not()} {
		branch := t
		if i == 0 {
			branch = t.clone()
		}
		feasible, err := branch.add(side)
		if feasible {
			point, found, err = s.visit(branch)
		}
		if err != nil || found || s.left < 0 {
			return point, found, err
		}
	}
	return point, false, nil
}

func (p Polyhedron) sampleBySplitting(b *budget.Budget) (point num.Vec, found bool, err error) {
	t, _, err := newTableau(b, p)
	if err != nil {
		return point, false, err
	}
	var bounded, open []num.Vec
	for _, r := range p.Ineqs {
		_, hasMax, err := t.minimize(r.Neg())
		if err != nil {
			return point, false, err
		}
		if hasMax {
			bounded = append(bounded, r)
		} else {
			open = append(open, r)
		}
	}
	m, rank, err := echelon(b, p.Vars, bounded)
	if err != nil {
		return point, false, err
	}
	polytope := Polyhedron{Ineqs: bounded}.Map(rank, func(r num.Vec) num.Vec { return m.row(r).Resized(1 + rank) })
	if point, found, err = polytope.sampleBySlicing(b); !found {
		return point, false, err
	}
	// Shrink the cone so that rounding any of its points up stays within the original.
	rest := fixing(p.Vars, point)
	cone := Polyhedron{Ineqs: open}.Map(p.Vars-rank, func(r num.Vec) num.Vec {
		r = rest.row(m.row(r))
		for c := 1; c < r.Len(); c++ {
			if r.Sign(c) < 0 {
				r.Set(0, r.At(0).Add(r.At(c)))
			}
		}
		return r
	})
	if t, _, err = newTableau(b, cone); err != nil {
		return point, false, err
	}
	return m.point(rest.point(t.rounded())), true, nil
}

// sampleBySlicing samples a bounded polyhedron that has a rational point.
func (p Polyhedron) sampleBySlicing(b *budget.Budget) (point num.Vec, found bool, err error) {
	if p.Vars == 0 {
		return num.Unit(1, 0), true, nil
	}
	t, _, err := newTableau(b, p)
	if err != nil {
		return point, false, err
	}
	direction, low, high, err := t.thinDirection()
	if err != nil {
		return point, false, err
	}
	// The middle slices are the widest.
	up := low.Add(high).CeilDiv(num.Of(2))
	down := up.Plus(-1)
	for turn := 0; up.Cmp(high) <= 0 || down.Cmp(low) >= 0; turn++ {
		level := up
		if turn%2 == 0 {
			up = up.Plus(1)
		} else {
			level = down
			down = down.Plus(-1)
		}
		if point, found, err = p.AndEqual(direction.With(0, level.Neg())).Sample(b); found || err != nil {
			return point, found, err
		}
	}
	return point, false, nil
}
