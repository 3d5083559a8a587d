// Package motion says how the accesses of a statement move through memory as its loops advance.
package motion

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/simd"
)

// A Direction is a step in a statement's iteration space. Nil stands for a loop with one trip.
type Direction []int64

// Along returns the shortest step that advances the loop along while the others stand still, or nil
// if there is not exactly one. Each loop is a row of coefficients of the iterators. With the loops
// i + j and j, advancing the second alone is the step (-1, 1).
func Along(along []int64, others [][]int64) Direction {
	var fixed poly.Basis
	for _, row := range others {
		fixed.Add(num.View(row))
	}
	if fixed.Rank() != len(along)-1 {
		return nil
	}
	normal := fixed.Normal(len(along))
	sign := num.View(along).Dot(normal).Sign()
	d, err := normal.Scaled(num.Of(int64(sign))).Words()
	if sign == 0 || err != nil {
		return nil
	}
	return d
}

// Step returns by how much a linear function of the iterators changes along d.
func (d Direction) Step(slope []int64) int64 {
	if d == nil {
		return 0
	}
	return num.View(slope).Dot(num.View(d)).Clamped()
}

// A Kind says how an access moves from one iteration to the next.
type Kind uint8

// The kinds, from the cheapest to the dearest.
const (
	Still      Kind = iota
	Contiguous      // to a neighbouring element
	AlongRow        // within a row, by larger or uneven steps
	AcrossRows
)

// An Access is a load or store, with its subscripts as rows.
type Access struct {
	*scop.Op
	// Rows has for each dimension the constant and the coefficients of parameters and iterators, or nil
	// if the subscript is not linear.
	Rows [][]int64
	// Column is the row of the last subscript, without what data adds to that.
	Column []int64
	// Slopes has for each dimension the linear functions of the iterators that the subscript depends on.
	Slopes [][][]int64
	// lookup has such functions for the address of a [simd.IsLookup], which has no rows.
	lookup [][]int64
}

// Accesses are the loads and stores of one statement.
type Accesses []*Access

// Of returns the loads and stores of a statement.
func Of(b *iset.Budget, params []string, stmt *scop.Stmt) (Accesses, error) {
	var list Accesses
	for _, op := range stmt.Body {
		if op.Access == nil {
			continue
		}
		a := &Access{Op: op}
		list = append(list, a)
		if simd.IsLookup(op) {
			a.lookup = unitsFor(op.Args[0], stmt.Domain.Dims())
		}
		if !op.Access.HasSubscripts() {
			continue
		}
		for _, subscript := range op.Access.Subscripts {
			if err := a.addSubscript(b, params, subscript); err != nil {
				return nil, err
			}
		}
		if last := len(a.Rows) - 1; last >= 0 {
			a.Column = a.Rows[last]
		}
		for i, dim := range op.Access.Loose {
			a.Rows[dim] = nil
			a.Slopes[dim] = append(a.Slopes[dim], unitsFor(op.Indices()[i], stmt.Domain.Dims())...)
		}
	}
	return list, nil
}

// unitsFor returns a row for each of so many iterators on which the value of an operation may depend.
func unitsFor(op *scop.Op, dims int) (units [][]int64) {
	for dim := range dims {
		if dependsOn(op, dim) {
			unit := make([]int64, dims)
			unit[dim] = 1
			units = append(units, unit)
		}
	}
	return units
}

func dependsOn(op *scop.Op, dim int) bool {
	switch {
	case op.Kind == scop.Affine:
		return op.Affine.InvolvesDim(dim)
	case op.Kind != scop.Load:
	case !op.Access.HasSubscripts() || op.Access.Array.Kind != scop.Memory:
		return true
	case slices.ContainsFunc(op.Access.Subscripts, func(f iset.PwAff) bool { return f.InvolvesDim(dim) }):
		return true
	}
	return slices.ContainsFunc(op.Args, func(arg *scop.Op) bool { return dependsOn(arg, dim) })
}

func (a *Access) addSubscript(b *iset.Budget, params []string, subscript iset.PwAff) error {
	first := 1 + len(params)
	if row, ok := subscript.Linear(params); ok {
		a.Rows = append(a.Rows, row)
		a.Slopes = append(a.Slopes, [][]int64{row[first:]})
		return nil
	}
	forms, err := subscript.Forms(b, params)
	if err != nil {
		return err
	}
	var slopes [][]int64
	for _, form := range forms {
		rows := [][]int64{form.Row}
		for _, div := range form.Where.Divs {
			rows = append(rows, div.Num)
		}
		if subscript.Pieces() > 1 {
			rows = slices.Concat(rows, form.Where.Eqs, form.Where.Ineqs)
		}
		for _, row := range rows {
			slopes = append(slopes, row[first:][:a.Access.Stmt.Domain.Dims()])
		}
	}
	a.Rows = append(a.Rows, nil)
	a.Slopes = append(a.Slopes, slopes)
	return nil
}

// Writes reports whether the access is a store.
func (a *Access) Writes() bool { return a.Kind == scop.Store }

// Array returns the array that is accessed.
func (a *Access) Array() *scop.Array { return a.Access.Array }

// Bytes returns the size of what is loaded or stored.
func (a *Access) Bytes() int {
	if a.Type.Bits() == 0 {
		return 8
	}
	return (a.Type.Bits() + 7) / 8
}

// Along says how the access moves with a step in the direction d.
func (a *Access) Along(d Direction) Kind {
	if d == nil {
		return Still
	}
	moves := func(row []int64) bool { return d.Step(row) != 0 }
	switch {
	case simd.IsLookup(a.Op) && slices.ContainsFunc(a.lookup, moves):
		return AlongRow // such tables are small
	case a.Writes() && !a.Access.HasSubscripts():
		return AcrossRows
	}
	last := len(a.Slopes) - 1
	for dim, slopes := range a.Slopes {
		switch {
		case !slices.ContainsFunc(slopes, moves):
		case dim < last:
			return AcrossRows
		case a.Column != nil && num.Abs(d.Step(slopes[0])) == 1 && !slices.ContainsFunc(slopes[1:], moves) && a.Type == a.Array().Elem:
			return Contiguous
		default:
			return AlongRow
		}
	}
	return Still
}

// Rank returns the dimension of what the linear subscripts sweep when moved in the directions.
func (a *Access) Rank(directions ...Direction) int {
	var swept poly.Basis
	for _, d := range directions {
		step := make([]int64, len(a.Rows))
		for dim, row := range a.Rows {
			if row != nil && d != nil {
				step[dim] = d.Step(a.Slopes[dim][0])
			}
		}
		swept.Add(num.View(step))
	}
	return swept.Rank()
}

// SameElement reports whether two accesses of one statement plainly touch the same element.
func (a *Access) SameElement(b *Access) bool {
	return a.Array() == b.Array() && a.Type == b.Type && !a.Access.Approximate && !b.Access.Approximate &&
		slices.EqualFunc(a.Rows, b.Rows, func(x, y []int64) bool { return x != nil && slices.Equal(x, y) })
}

// MovesLike reports whether two accesses of one statement are to one array, and keep their distance.
func (a *Access) MovesLike(b *Access) bool {
	if a.Array() != b.Array() || len(a.Rows) != len(b.Rows) || !slices.Equal(a.Indices(), b.Indices()) {
		return false
	}
	for dim, row := range a.Rows {
		if row != nil && b.Rows[dim] != nil {
			if !slices.Equal(row[1:], b.Rows[dim][1:]) {
				return false
			}
		} else if _, constant := a.Access.Subscripts[dim].Sub(b.Access.Subscripts[dim]).AsConstant(); !constant {
			return false
		}
	}
	return true
}

// Any reports whether test holds for one of the accesses.
func (list Accesses) Any(test func(*Access) bool) bool { return slices.ContainsFunc(list, test) }

// Accumulate reports whether all that is written stays in place along d, and some of it is read too.
func (list Accesses) Accumulate(d Direction) bool {
	return !list.Any(func(w *Access) bool { return w.Writes() && w.Along(d) != Still }) &&
		list.Any(func(r *Access) bool { return !r.Writes() && list.Write(r) })
}

// Write reports whether one of the accesses writes the element that a touches.
func (list Accesses) Write(a *Access) bool {
	return list.Any(func(w *Access) bool { return w.Writes() && w.SameElement(a) })
}

// Varying returns the operations of the accesses' statement whose results change with a step in the direction d.
func (list Accesses) Varying(stmt *scop.Stmt, d Direction) map[*scop.Op]bool {
	return simd.Varying(stmt, func(op *scop.Op) bool { return list.Moves(op, d) })
}

// Moves reports whether op is an affine value, or one of the accesses, that changes with a step in the direction d.
func (list Accesses) Moves(op *scop.Op, d Direction) bool {
	if op.Kind != scop.Affine {
		return list.Any(func(a *Access) bool { return a.Op == op && a.Along(d) != Still })
	}
	for dim, step := range d {
		if step != 0 && op.Affine.InvolvesDim(dim) {
			return true
		}
	}
	return false
}

// Uses reports whether the subscript of one dimension depends on an iterator.
func (a *Access) Uses(dim, iterator int) bool {
	return slices.ContainsFunc(a.Slopes[dim], func(slopes []int64) bool { return slopes[iterator] != 0 })
}
