package poly

import (
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

// cutsBeforeDoubt is the number of cuts after which the search makes sure that there is
// an integer point, since they are only sure to end if there is.
const cutsBeforeDoubt = 50

// nonNegativeLexMin gives an inequality a row only once the vertex breaks it. A
// scheduler's programs have far more inequalities than variables, and few of them bind.
func (p Polyhedron) nonNegativeLexMin(b *budget.Budget) (point num.Vec, found bool, err error) {
	t, err := newLexTableau(b, Polyhedron{Vars: p.Vars, Eqs: p.Eqs}, 0, false)
	if err != nil {
		return point, false, err
	}
	for cuts, next := 0, 0; ; {
		r := slices.IndexFunc(t.rows, func(row num.Vec) bool { return row.Sign(t.constantColumn()) < 0 })
		if r < 0 {
			r, point = len(t.rows), vertex(t.rows[:t.vars], t.constantColumn())
			if broken := firstBroken(b, p.Ineqs, next, point); broken >= 0 {
				f := p.Ineqs[broken]
				if g := f.GCD(1); g.Cmp(num.Of(1)) > 0 {
					f = f.Divided(g)
				}
				next, t.rows = broken+1, append(t.rows, express(b, f, t.rows[:t.vars], t.constantColumn()+1, t.constantColumn()))
			} else if v := t.fractionalVariable(); v < 0 {
				return point.Divided(point.At(0)), true, nil
			} else {
				if cuts++; cuts == cutsBeforeDoubt {
					if empty, err := p.IsEmpty(b, orthant(p.Vars)...); empty || err != nil {
						return point, false, err
					}
				}
				t.rows = append(t.rows, t.gomoryCut(v))
			}
		}
		c := t.pivotColumn(r)
		if c < 0 {
			return point, false, nil
		}
		if err := t.pivot(r, c); err != nil {
			return point, false, err
		}
	}
}

// firstBroken returns the first row that is negative at x, going round from start, or -1.
func firstBroken(b *budget.Budget, rows []num.Vec, start int, x num.Vec) int {
	var support []int
	for i, w := range x.Clamped() {
		if w != 0 {
			support = append(support, i)
		}
	}
	broken, k := -1, 0
	for ; k < len(rows) && broken < 0; k++ {
		i := (start + k) % len(rows)
		var sum num.Int
		for _, c := range support {
			if rows[i].Has(c) {
				sum = sum.Add(rows[i].At(c).Mul(x.At(c)))
			}
		}
		if sum.Sign() < 0 {
			broken = i
		}
	}
	_ = b.Spend(x.Cost() + k*(1+len(support)/4)) // a spent budget stops the next pivot
	return broken
}

func orthant(vars int) []num.Vec {
	rows := make([]num.Vec, vars)
	for v := range rows {
		rows[v] = num.Unit(1+vars, 1+v)
	}
	return rows
}
