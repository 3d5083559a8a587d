package optimize

import (
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
)

// A direction is a step in a statement's iteration space; nil stands for a loop with one trip.
type direction []int64

// step returns by how much a linear function of the iterators changes along d.
func (d direction) step(slope []int64) int64 { return num.View(slope).Dot(num.View(d)).Clamped() }

// An access is a load or store, with its subscripts as rows over the statement's iterators.
type access struct {
	*scop.Op
	rows [][]int64 // by dimension: constant, parameters, iterators; nil where not linear
	// slopes gives for each dimension the linear functions of the iterators that it depends on.
	slopes [][][]int64
	bytes  int
}

// A motion says how an access moves through memory from one iteration to the next.
type motion uint8

const (
	still      motion = iota
	contiguous        // to a neighbouring element
	alongRow          // within a row, by larger or uneven steps
	acrossRows
)

func (p *planner) newAccess(op *scop.Op) *access {
	a := &access{Op: op, bytes: typeBytes(op.Type)}
	if op.Access.Approximate {
		return a
	}
	first, dims := 1+len(p.scop.Params), op.Access.Stmt.Domain.Dims()
	for _, subscript := range op.Access.Subscripts {
		if row, ok := subscript.Linear(p.scop.Params); ok {
			a.rows, a.slopes = append(a.rows, row), append(a.slopes, [][]int64{row[first:]})
			continue
		}
		var slopes [][]int64
		for _, form := range bail.Must(subscript.Forms(p.budget, p.scop.Params)) {
			rows := [][]int64{form.Row}
			for _, div := range form.Where.Divs {
				rows = append(rows, div.Num)
			}
			if subscript.Pieces() > 1 {
				rows = slices.Concat(rows, form.Where.Eqs, form.Where.Ineqs)
			}
			for _, row := range rows {
				slopes = append(slopes, row[first:][:dims])
			}
		}
		a.rows, a.slopes = append(a.rows, nil), append(a.slopes, slopes)
	}
	return a
}

func (a *access) writes() bool { return a.Kind == scop.Store }

func (a *access) along(d direction) motion {
	if d == nil {
		return still
	}
	if a.Access.Approximate {
		return acrossRows
	}
	last := len(a.slopes) - 1
	for dim, slopes := range a.slopes {
		switch {
		case !slices.ContainsFunc(slopes, func(row []int64) bool { return d.step(row) != 0 }):
		case dim < last:
			return acrossRows
		case a.rows[dim] != nil && num.Abs(d.step(slopes[0])) == 1 && a.Type == a.Access.Array.Elem:
			return contiguous
		default:
			return alongRow
		}
	}
	return still
}

// rank returns the dimension of what the linear subscripts sweep when moved in the directions.
func (a *access) rank(directions ...direction) int {
	var swept poly.Basis
	for _, d := range directions {
		step := make([]int64, len(a.rows))
		for dim, row := range a.rows {
			if row != nil && d != nil {
				step[dim] = d.step(a.slopes[dim][0])
			}
		}
		swept.Add(num.View(step))
	}
	return swept.Rank()
}

// sameElement reports whether two accesses of one statement plainly touch the same element.
func (a *access) sameElement(b *access) bool {
	return a.Access.Array == b.Access.Array && a.Type == b.Type && !a.Access.Approximate && !b.Access.Approximate &&
		slices.EqualFunc(a.rows, b.rows, func(x, y []int64) bool { return x != nil && slices.Equal(x, y) })
}
