package poly

import (
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

// A lexTableau is the dual simplex of Feautrier's parametric integer programming.
// Every unknown is non-negative. A row is
//
//	[denominator | one entry for each column | M | 1, parameters…]
//
// and the first rows are the variables, in order. Read down those rows, every
// column is lexicographically positive, so the vertex at which all columns are
// zero is the least point as soon as no row is negative there.
//
// For the least (x, y) with 2x + 3y >= 7, the row s = 2x + 3y - 7 is negative. Either column would
// mend it, and y costs less, so a pivot makes y = (7 - 2x + s)/3. The vertex (0, 7/3) is no integer
// point. But 7 - 2x + s must be a multiple of 3, which needs x + s >= 2: that row is a Gomory cut.
// Mending it moves to (0, 3).
//
// M is a number that exceeds every other and is a multiple of every denominator.
// A variable x of any sign is stored as x + M.
type lexTableau struct {
	budget *budget.Budget
	vars   int
	rows   []num.Vec
}

func (t *lexTableau) bigColumn() int      { return 1 + t.vars }
func (t *lexTableau) constantColumn() int { return 2 + t.vars }

// newLexTableau starts the search over the variables of p that follow its first
// params. Equalities among the parameters alone become two inequalities.
func newLexTableau(b *budget.Budget, p Polyhedron, params int, signed bool) (*lexTableau, error) {
	t := &lexTableau{budget: b, vars: p.Vars - params}
	if err := b.Spend(p.Cost() + t.vars*(4+t.vars/8)); err != nil {
		return nil, err
	}
	width := t.constantColumn() + 1 + params
	to := make([]int, 1+p.Vars)
	for i := range to {
		to[i] = i - params
		if i <= params {
			to[i] = t.constantColumn() + i
		}
	}
	t.rows = make([]num.Vec, 0, t.vars+len(p.Ineqs)+len(p.Eqs)+2)
	for v := range t.vars {
		row := num.Unit(width, 1+v)
		row.Set(denominator, num.Of(1))
		t.rows = append(t.rows, row)
	}
	for _, f := range slices.Concat(p.Ineqs, p.Eqs) {
		row := f.Scattered(width, to)
		row.Set(denominator, num.Of(1))
		if signed {
			var shift num.Int
			for c := 1; c <= t.vars; c++ {
				shift = shift.Sub(row.At(c))
			}
			row.Set(t.bigColumn(), shift)
		}
		t.rows = append(t.rows, row)
	}
	// Solving an equality for its last variable leaves each column's leading entry alone.
	var parametric []num.Vec
	for range p.Eqs {
		eq := t.rows[len(t.rows)-1]
		t.rows = t.rows[:len(t.rows)-1]
		c := t.vars
		for c > 0 && !eq.Has(c) {
			c--
		}
		if c == 0 {
			parametric = append(parametric, eq, eq.Neg().With(denominator, eq.At(denominator)))
			continue
		}
		inverse := invert(eq, c)
		inverse.Set(c, num.Int{})
		if err := b.Spend(substitute(t.rows, c, inverse)); err != nil {
			return nil, err
		}
	}
	t.rows = append(t.rows, parametric...)
	return t, nil
}

// pivotColumn returns the column whose growth mends row r at the least lexicographic cost, or -1.
func (t *lexTableau) pivotColumn(r int) int {
	row := t.rows[r]
	best := -1
	steps := 0
	for c := 1; c <= t.vars; c++ {
		if row.Sign(c) <= 0 {
			continue
		}
		if best < 0 {
			best = c
			continue
		}
		for _, v := range t.rows[:t.vars] {
			steps++
			if !v.Has(c) && !v.Has(best) {
				continue
			}
			if order := v.At(c).Mul(row.At(best)).Cmp(v.At(best).Mul(row.At(c))); order != 0 {
				if order < 0 {
					best = c
				}
				break
			}
		}
	}
	_ = t.budget.Spend(steps / 4) // a spent budget stops the pivot
	return best
}

// pivot makes the unknown of row r the column c. Every unknown keeps its row.
func (t *lexTableau) pivot(r, c int) error {
	return t.budget.Spend(substitute(t.rows, c, invert(t.rows[r], c)))
}

// fractionalVariable returns the first variable whose value is not plainly an integer, or -1.
func (t *lexTableau) fractionalVariable() int {
	for v, row := range t.rows[:t.vars] {
		if den := row.At(denominator); !den.Is(1) && !row.GCD(t.constantColumn()).Mod(den).Is(0) {
			return v
		}
	}
	return -1
}

// gomoryCut returns the cut for variable v, as if the remainders of its negated
// constant and parameter entries summed to less than the denominator.
func (t *lexTableau) gomoryCut(v int) num.Vec {
	row := t.rows[v]
	den := row.At(denominator)
	cut := num.Zeros(row.Len())
	cut.Set(denominator, den)
	for c := 1; c <= t.vars; c++ {
		cut.Set(c, row.At(c).Mod(den))
	}
	for c := t.constantColumn(); c < row.Len(); c++ {
		cut.Set(c, row.At(c).Neg().Mod(den).Neg())
	}
	return cut
}

// canGrow reports whether some column raises row.
func (t *lexTableau) canGrow(row num.Vec) bool {
	return slices.ContainsFunc(row.Clamped()[1:1+t.vars], func(w int64) bool { return w > 0 })
}

func (t *lexTableau) clonedRows() []num.Vec {
	rows := slices.Clone(t.rows)
	steps := 0
	for i, row := range rows {
		rows[i] = row.Clone()
		steps += 4 + row.Cost()
	}
	_ = t.budget.Spend(steps) // a spent budget stops the next pivot
	return rows
}
