// Package linear is exact linear algebra on short rows of machine integers. It gives up through
// package bail on overflow.
package linear

import (
	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/num"
)

// IsZero reports whether every entry is zero.
func IsZero(row []int64) bool { return Last(row) < 0 }

// Last returns the index of the last entry that is not zero, or -1.
func Last(row []int64) int {
	for i := len(row) - 1; i >= 0; i-- {
		if row[i] != 0 {
			return i
		}
	}
	return -1
}

// Dot returns the inner product of two rows of one length.
func Dot(a, b []int64) (sum int64) {
	for i, x := range a {
		sum = bail.Add(sum, bail.Mul(x, b[i]))
	}
	return sum
}

// Combine returns f*a + g*b.
func Combine(f int64, a []int64, g int64, b []int64) []int64 {
	out := make([]int64, len(a))
	for i := range out {
		if a[i] != 0 || b[i] != 0 {
			out[i] = bail.Add(bail.Mul(f, a[i]), bail.Mul(g, b[i]))
		}
	}
	return out
}

// Negate returns -row.
func Negate(row []int64) []int64 { return Combine(-1, row, 0, row) }

// Eliminate returns a positive multiple of row plus a multiple of pivot, zero in the given column
// and with no common factor.
func Eliminate(row, pivot []int64, column int) []int64 {
	if row[column] == 0 {
		return row
	}
	f, g := pivot[column], -row[column]
	if f < 0 {
		f, g = -f, -g
	}
	return Primitive(Combine(f, row, g, pivot))
}

// Primitive divides row by the common factor of its entries, in place, and returns it.
func Primitive(row []int64) []int64 {
	var g int64
	for _, x := range row {
		if g = num.GCD(g, x); g == 1 {
			return row
		}
	}
	for i := 0; g > 1 && i < len(row); i++ {
		row[i] /= g
	}
	return row
}

// A Basis spans a rational vector space. Its rows are in reduced echelon form: the last nonzero
// column of each is zero in all others. The zero value spans only the origin.
type Basis struct{ rows [][]int64 }

// Rank returns the dimension of the space.
func (b *Basis) Rank() int { return len(b.rows) }

// Add extends the space by row, and reports whether it grew.
func (b *Basis) Add(row []int64) bool {
	for _, pivot := range b.rows {
		row = Eliminate(row, pivot, Last(pivot))
	}
	column := Last(row)
	if column < 0 {
		return false
	}
	for i := range b.rows {
		b.rows[i] = Eliminate(b.rows[i], row, column)
	}
	b.rows = append(b.rows, row)
	return true
}

// Pivot returns the row whose last nonzero entry is in the given column, or nil.
func (b *Basis) Pivot(column int) []int64 {
	for _, row := range b.rows {
		if Last(row) == column {
			return row
		}
	}
	return nil
}

// Normal returns a shortest integer vector of length n at right angles to the space, which must
// have rank below n.
func (b *Basis) Normal(n int) []int64 {
	free := 0
	for b.Pivot(free) != nil {
		free++
	}
	normal := make([]int64, n)
	normal[free] = 1
	for _, row := range b.rows {
		normal[free] = bail.Mul(normal[free], num.Abs(row[Last(row)]))
	}
	for _, row := range b.rows {
		column := Last(row)
		normal[column] = bail.Mul(-row[free], normal[free]/row[column])
	}
	return Primitive(normal)
}
