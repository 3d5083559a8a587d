package poly

import (
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

// A Polyhedron is a System with coefficients of any size. A point is a vector
// whose entry 0 is 1, so that a row's value there is their inner product.
type Polyhedron struct {
	Vars       int
	Eqs, Ineqs []num.Vec
}

// And returns p with more inequalities.
func (p Polyhedron) And(ineqs ...num.Vec) Polyhedron {
	p.Ineqs = slices.Concat(p.Ineqs, ineqs)
	return p
}

// AndEqual returns p with more equalities.
func (p Polyhedron) AndEqual(eqs ...num.Vec) Polyhedron {
	p.Eqs = slices.Concat(p.Eqs, eqs)
	return p
}

// Map returns the polyhedron in vars variables whose rows are f of the rows of p.
func (p Polyhedron) Map(vars int, f func(num.Vec) num.Vec) Polyhedron {
	n := len(p.Eqs)
	rows := make([]num.Vec, n+len(p.Ineqs))
	for i, r := range p.Eqs {
		rows[i] = f(r)
	}
	for i, r := range p.Ineqs {
		rows[n+i] = f(r)
	}
	return Polyhedron{Vars: vars, Eqs: rows[:n:n], Ineqs: rows[n:]}
}

// Cost returns the number of budget steps that one pass over the rows takes.
func (p Polyhedron) Cost() int { return (1 + len(p.Eqs) + len(p.Ineqs)) * (4 + p.Vars/5) }

func contradiction(vars int) Polyhedron {
	return Polyhedron{Vars: vars, Ineqs: []num.Vec{num.Zeros(1 + vars).Not()}}
}

// Eliminate removes the variable in the given column over the rationals: through
// an equality if it is in one, and else by pairing its lower and upper bounds
// (Fourier-Motzkin). The column stays, as zeros.
func (p Polyhedron) Eliminate(column int) Polyhedron {
	var pivot num.Vec
	for _, r := range p.Eqs {
		if r.Has(column) && (pivot.Len() == 0 || r.At(column).Abs().Cmp(pivot.At(column).Abs()) < 0) {
			pivot = r
		}
	}
	if pivot.Len() > 0 {
		return p.Map(p.Vars, func(r num.Vec) num.Vec {
			if r.Has(column) {
				return r.Eliminated(pivot, column)
			}
			return r
		})
	}
	q := Polyhedron{Vars: p.Vars, Eqs: p.Eqs, Ineqs: make([]num.Vec, 0, len(p.Ineqs))}
	for _, r := range p.Ineqs {
		switch r.Sign(column) {
		case 0:
			q.Ineqs = append(q.Ineqs, r)
		case 1:
			for _, upper := range p.Ineqs {
				if upper.Sign(column) < 0 {
					q.Ineqs = append(q.Ineqs, r.Eliminated(upper, column))
				}
			}
		}
	}
	return q
}

// Shadow is System.Shadow for coefficients of any size.
func (p Polyhedron) Shadow(b *budget.Budget, v int) (Polyhedron, error) {
	p, ok := p.Tidy()
	if !ok {
		return contradiction(p.Vars), nil
	}
	bounds := 0
	for _, r := range p.Ineqs {
		if r.Has(1 + v) {
			bounds++
		}
	}
	if err := b.Spend(p.Cost() + bounds*bounds*(1+p.Vars/8)); err != nil {
		return p, err
	}
	return p.Eliminate(1 + v).withoutRedundancy(b)
}

// withoutRedundancy drops the rows that the others imply over the integers. If p has no point, the
// result is the row -1 >= 0.
func (p Polyhedron) withoutRedundancy(b *budget.Budget) (Polyhedron, error) {
	p, ok := p.Tidy()
	if !ok {
		return contradiction(p.Vars), nil
	}
	all := Polyhedron{Vars: p.Vars, Eqs: slices.Clone(p.Eqs), Ineqs: slices.Clone(p.Ineqs)}
	if empty, err := all.IsEmpty(b); empty || err != nil {
		return contradiction(p.Vars), err
	}
	trivial := num.Zeros(1 + p.Vars)
	for _, i := range HeaviestFirst(p.Ineqs) {
		if all.IsOnlyBound(i) {
			continue
		}
		all.Ineqs[i] = p.Ineqs[i].Not()
		implied, err := all.IsEmpty(b)
		if err != nil {
			return p, err
		}
		if implied {
			p.Ineqs[i] = trivial
		}
		all.Ineqs[i] = p.Ineqs[i]
	}
	for i, r := range slices.Backward(p.Eqs) {
		all.Eqs[i] = trivial
		implied, err := all.IsEmpty(b, r.Not())
		if implied {
			implied, err = all.IsEmpty(b, r.Plus(-1))
		}
		if err != nil {
			return p, err
		}
		if implied {
			p.Eqs[i] = trivial
		}
		all.Eqs[i] = p.Eqs[i]
	}
	isTrivial := func(r num.Vec) bool { return r.Last() < 0 }
	p.Eqs, p.Ineqs = slices.DeleteFunc(p.Eqs, isTrivial), slices.DeleteFunc(p.Ineqs, isTrivial)
	return p, nil
}

// HeaviestFirst returns the order in which to try dropping rows, so that the
// simpler of two equivalent ones stays.
func HeaviestFirst(rows []num.Vec) []int {
	order, weights := make([]int, len(rows)), make([]int, len(rows))
	for i, r := range rows {
		order[i], weights[i] = len(rows)-1-i, weight(r)
	}
	slices.SortStableFunc(order, func(i, j int) int { return weights[j] - weights[i] })
	return order
}

func weight(r num.Vec) int {
	sum := 0
	for _, w := range r.Clamped()[1:] {
		sum += int(min(max(w, -w), 1<<16))
	}
	return sum
}

// IsOnlyBound reports whether inequality i alone bounds some variable on one
// side, in which case a non-empty p cannot do without it.
func (p Polyhedron) IsOnlyBound(i int) bool {
columns:
	for c, w := range p.Ineqs[i].Clamped() {
		if c == 0 || w == 0 {
			continue
		}
		sign := p.Ineqs[i].Sign(c)
		for j, r := range p.Ineqs {
			if j != i && r.Sign(c) == sign {
				continue columns
			}
		}
		if !slices.ContainsFunc(p.Eqs, func(r num.Vec) bool { return r.Has(c) }) {
			return true
		}
	}
	return false
}

// Min is System.Min for coefficients of any size.
func (p Polyhedron) Min(b *budget.Budget, f num.Vec) (value num.Int, bounded bool, err error) {
	t, feasible, err := newTableau(b, p)
	if err != nil {
		return value, false, err
	}
	if !feasible {
		return value, false, ErrEmpty
	}
	least, bounded, err := t.minimize(f)
	if err != nil || !bounded {
		return value, false, err
	}
	return least.ceil(), true, nil
}

// IsEmpty reports whether p, with the extra inequalities, has no integer point.
func (p Polyhedron) IsEmpty(b *budget.Budget, extra ...num.Vec) (bool, error) {
	e := eliminators.Get().(*eliminator)
	defer eliminators.Put(e)
	outcome := e.run(p, extra, b.Left())
	if err := b.Spend(e.steps); err != nil {
		return false, err
	}
	switch outcome {
	case noPoint:
		return true, nil
	case hasPoint:
		return false, nil
	case undecided:
		p = e.remainder()
	case tooLarge:
		p = p.And(extra...)
	}
	_, found, err := p.Sample(b)
	return !found && err == nil, err
}
