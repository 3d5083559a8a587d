package poly

import "github.com/facet/facet/internal/num"

// A Basis spans a rational vector space. Its rows are in reduced echelon form: the last nonzero
// column of each is zero in all others. Adding (1, 1, 0) and (0, 1, 1) leaves (1, 1, 0) and
// (-1, 0, 1). The zero value spans only the origin.
type Basis struct{ rows []num.Vec }

// Rank returns the dimension of the space.
func (b *Basis) Rank() int { return len(b.rows) }

// Add extends the space by row, and reports whether it grew.
func (b *Basis) Add(row num.Vec) bool {
	for _, pivot := range b.rows {
		row = withoutPivot(row, pivot)
	}
	if row.IsZero() {
		return false
	}
	for i := range b.rows {
		b.rows[i] = withoutPivot(b.rows[i], row)
	}
	b.rows = append(b.rows, row)
	return true
}

// withoutPivot clears the last column of pivot in row.
func withoutPivot(row, pivot num.Vec) num.Vec {
	if column := pivot.Last(); row.Has(column) {
		row = row.Eliminated(pivot, column)
		row.Shorten()
	}
	return row
}

// Pivot returns the row whose last nonzero entry is in the given column, or else the zero row.
func (b *Basis) Pivot(column int) num.Vec {
	for _, row := range b.rows {
		if row.Last() == column {
			return row
		}
	}
	return num.Vec{}
}

// Normal returns an integer vector of length n, without a common factor, at right angles to the
// space. That must have rank below n.
func (b *Basis) Normal(n int) num.Vec {
	free := 0
	for b.Pivot(free).Has(free) {
		free++
	}
	// With this in the free column, each row can be solved for its last column in integers.
	common := num.Of(1)
	for _, row := range b.rows {
		common = common.Mul(row.At(row.Last()).Abs())
	}
	normal := num.Zeros(n)
	normal.Set(free, common)
	for _, row := range b.rows {
		column := row.Last()
		normal.Set(column, row.At(free).Neg().Mul(common.FloorDiv(row.At(column))))
	}
	normal.Shorten()
	return normal
}
