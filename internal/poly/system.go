// Package poly answers questions about the integer points of one convex
// polyhedron: emptiness, samples, bounds, shadows and lexicographic minima,
// with or without parameters. All arithmetic is exact.
//
// System is the interface in machine words; Polyhedron takes coefficients of any size.
package poly

import (
	"errors"
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

// ErrEmpty reports that there is no point to take a minimum over.
var ErrEmpty = errors.New("the set is empty")

// A Row is the affine function Row[0] + Σ Row[1+i]·x_i.
type Row []int64

// A System is the set of integer points, of any sign, at which every row of Eqs
// is zero and every row of Ineqs is non-negative. Rows have 1+Vars entries. No
// method changes a System, and results may share rows with it.
type System struct {
	Vars       int
	Eqs, Ineqs []Row
}

func (s System) exact() Polyhedron {
	rows := make([]num.Vec, 0, len(s.Eqs)+len(s.Ineqs))
	for _, r := range s.Eqs {
		rows = append(rows, num.View(r))
	}
	for _, r := range s.Ineqs {
		rows = append(rows, num.View(r))
	}
	n := len(s.Eqs)
	return Polyhedron{Vars: s.Vars, Eqs: rows[:n:n], Ineqs: rows[n:]}
}

func (p Polyhedron) system() (System, error) {
	rows := make([]Row, 0, len(p.Eqs)+len(p.Ineqs))
	for _, r := range slices.Concat(p.Eqs, p.Ineqs) {
		if !r.IsSmall() {
			return System{}, num.ErrOverflow
		}
		rows = append(rows, r.Clamped())
	}
	n := len(p.Eqs)
	return System{Vars: p.Vars, Eqs: rows[:n:n], Ineqs: rows[n:]}, nil
}

// IsEmpty reports whether s has no integer point.
func (s System) IsEmpty(b *budget.Budget) (bool, error) { return s.exact().IsEmpty(b) }

// Sample returns the Vars coordinates of an integer point of s, if there is one.
func (s System) Sample(b *budget.Budget) ([]int64, bool, error) {
	return coordinates(s.exact().Sample(b))
}

// LexMin returns the lexicographically least integer point of s that has no
// negative coordinate, if there is one.
func (s System) LexMin(b *budget.Budget) ([]int64, bool, error) {
	return coordinates(s.exact().nonNegativeLexMin(b))
}

func coordinates(point num.Vec, found bool, err error) ([]int64, bool, error) {
	if err != nil || !found {
		return nil, false, err
	}
	if !point.IsSmall() {
		return nil, false, num.ErrOverflow
	}
	return point.Clamped()[1:], true, nil
}

// Min returns the rational minimum of f over s, rounded up. It returns ErrEmpty
// if s has no rational point.
func (s System) Min(b *budget.Budget, f Row) (value int64, bounded bool, err error) {
	least, bounded, err := s.exact().Min(b, num.View(f))
	if err != nil || !bounded {
		return 0, false, err
	}
	value, fits := least.Int64()
	if !fits {
		return 0, false, num.ErrOverflow
	}
	return value, true, nil
}

// Shadow eliminates variable v over the rationals, so the result holds at least
// the projection of every integer point. The column stays, as zeros. Rows are
// tightened and redundant ones are dropped.
func (s System) Shadow(b *budget.Budget, v int) (System, error) {
	p, err := s.exact().Shadow(b, v)
	if err != nil {
		return System{}, err
	}
	return p.system()
}
