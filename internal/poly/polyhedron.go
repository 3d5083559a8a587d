// Package poly is the constraint kernel. It answers questions about the integer points of one
// convex polyhedron, in exact arithmetic on the rows of package num:
//
//	Question                          Method                              File
//	a simpler form, a row at a time   substitution, parallel rows         system.go
//	emptiness, projections, shadows   Euclid's steps, Fourier-Motzkin     eliminator.go, project.go
//	implication, gist                 emptiness                           gist.go
//	a point, a minimum                simplex, branching, slicing         tableau.go, sample.go, width.go
//	lexicographic minima              dual simplex with cuts              lextableau.go, lexmin.go, parametric.go
//	vertices and rays                 double description                  cone.go
//
// A variable is named by its column in a row; column 0 holds the constant.
package poly

import (
	"slices"

	"github.com/facet/facet/internal/num"
)

// A Polyhedron is the set of integer points, of any sign, at which every row of Eqs is zero and
// every row of Ineqs is non-negative. With columns (1, n, i), the loop 0 <= i < n has the
// inequalities (0, 0, 1) and (-1, 1, -1).
//
// A point is a vector whose entry 0 is 1, so that a row's value there is their inner product.
// No method changes a Polyhedron, and results may share rows with it.
type Polyhedron struct {
	Vars       int
	Eqs, Ineqs []num.Vec
}

// FromWords returns the polyhedron with the given rows, whose storage it shares.
func FromWords(vars int, eqs, ineqs [][]int64) Polyhedron {
	rows := make([]num.Vec, 0, len(eqs)+len(ineqs))
	for _, r := range eqs {
		rows = append(rows, num.View(r))
	}
	for _, r := range ineqs {
		rows = append(rows, num.View(r))
	}
	return fromRows(vars, rows, len(eqs))
}

// fromRows returns the polyhedron whose equalities are the first so many rows.
func fromRows(vars int, rows []num.Vec, eqs int) Polyhedron {
	return Polyhedron{Vars: vars, Eqs: rows[:eqs:eqs], Ineqs: rows[eqs:]}
}

// contradiction returns the polyhedron -1 >= 0.
func contradiction(vars int) Polyhedron {
	return Polyhedron{Vars: vars, Ineqs: []num.Vec{num.Zeros(1 + vars).Not()}}
}

// IsPlainlyEmpty reports whether an inequality of p is a negative constant. False proves nothing.
func (p Polyhedron) IsPlainlyEmpty() bool {
	return slices.ContainsFunc(p.Ineqs, func(r num.Vec) bool { return r.Sign(0) < 0 && r.IsConstant() })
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

// Intersect returns the rows of p followed by those of q, in fresh slices.
func (p Polyhedron) Intersect(q Polyhedron) Polyhedron {
	return fromRows(max(p.Vars, q.Vars), slices.Concat(p.Eqs, q.Eqs, p.Ineqs, q.Ineqs), len(p.Eqs)+len(q.Eqs))
}

// HalfSpaces returns the rows with each equality as two inequalities, in a fresh slice.
func (p Polyhedron) HalfSpaces() []num.Vec {
	rows := make([]num.Vec, 0, 2*len(p.Eqs)+len(p.Ineqs))
	for _, r := range p.Eqs {
		rows = append(rows, r, r.Neg())
	}
	return append(rows, p.Ineqs...)
}

// Map returns the polyhedron in vars variables whose rows are f of the rows of p.
func (p Polyhedron) Map(vars int, f func(num.Vec) num.Vec) Polyhedron {
	rows := slices.Concat(p.Eqs, p.Ineqs)
	for i, r := range rows {
		rows[i] = f(r)
	}
	return fromRows(vars, rows, len(p.Eqs))
}

// Where returns the rows of p that pass a test.
func (p Polyhedron) Where(test func(num.Vec) bool) Polyhedron {
	var rows []num.Vec
	keep := func(candidates []num.Vec) {
		for i, r := range candidates {
			if test(r) {
				rows = append(slices.Grow(rows, len(candidates)-i), r)
			}
		}
	}
	keep(p.Eqs)
	eqs := len(rows)
	keep(p.Ineqs)
	return fromRows(p.Vars, rows, eqs)
}

// uses reports whether some row has a coefficient in column.
func (p Polyhedron) uses(column int) bool {
	has := func(r num.Vec) bool { return r.Has(column) }
	return slices.ContainsFunc(p.Ineqs, has) || slices.ContainsFunc(p.Eqs, has)
}

// Resized returns a copy of p with variables added, or unused ones dropped, at the end. Its rows
// have all their columns and share no storage with those of p.
func (p Polyhedron) Resized(vars int) Polyhedron {
	arena := num.NewArena(p.rows() * (1 + vars))
	return p.Map(vars, func(r num.Vec) num.Vec { return arena.Resized(r, 1+vars) })
}

// Compact is like Resized, but drops just the unused columns from first on.
func (p Polyhedron) Compact(first int) Polyhedron {
	to := make([]int, 1+p.Vars)
	width := 0
	for column := range to {
		to[column] = width
		if column < first || p.uses(column) {
			width++
		}
	}
	arena := num.NewArena(p.rows() * width)
	return p.Map(width-1, func(r num.Vec) num.Vec { return arena.Scattered(r, width, to) })
}

func (p Polyhedron) rows() int { return len(p.Eqs) + len(p.Ineqs) }

// Cost returns the number of budget steps that one pass over the rows takes.
func (p Polyhedron) Cost() int { return (1 + p.rows()) * (4 + p.Vars/5) }

// rowHeader is the number of words that a row takes beside its entries.
const rowHeader = 4

// Size returns the number of machine words that p takes.
func (p Polyhedron) Size() int { return p.rows() * (rowHeader + 1 + p.Vars) }

// Substitute removes a column from rows through the equality pivot = 0. It replaces elements of
// the slice, and reports whether there were any.
func Substitute(rows []num.Vec, pivot num.Vec, column int) (changed bool) {
	for i, r := range rows {
		if r.Has(column) {
			rows[i] = r.Eliminated(pivot, column)
			changed = true
		}
	}
	return changed
}

// A Div is floor(Num / Den), where Den is positive.
type Div struct {
	Num num.Vec
	Den num.Int
}

// Equal reports whether d and e are written alike.
func (d Div) Equal(e Div) bool { return d.Den.Cmp(e.Den) == 0 && d.Num.Equal(e.Num) }

// Bounds returns the two inequalities that make the variable in column equal to d.
// For q = floor(i/4) they are 4q + 3 - i >= 0 and i - 4q >= 0.
func (d Div) Bounds(column int) (lower, upper num.Vec) {
	upper = d.Num.With(column, d.Den.Neg())
	lower = upper.Not()
	lower.AddAt(0, d.Den)
	return lower, upper
}
