package poly

import (
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

// The entries of a tableau row: (row[constant] + Σ row[c]·column_c) / row[denominator].
const (
	denominator = iota
	constant
	firstColumn
)

// A tableau is a simplex over the rationals. Its unknowns are the variables,
// which are free, and one non-negative slack for each inequality. Some unknowns
// are columns, and zero at the current vertex; rows give the others in terms of
// those. A variable that is still a column appears in no slack's row.
//
// The inequality x + y - 2 >= 0 starts as the row s = x + y - 2, which is -2 at the vertex
// x = y = 0. A pivot swaps a row with a column: x = s - y + 2. The vertex is now s = y = 0, so
// x = 2, and it is feasible because no slack's row has a negative constant.
//
// Ties go to the lowest-numbered unknown (Bland's rule), so pivoting never cycles.
type tableau struct {
	budget *budget.Budget
	vars   int
	rows   []num.Vec // every variable, column or not, and then slacks
	slack  []int     // for each row its slack's number, or free
	column []int     // the same for each entry of a row
	slacks int
}

const free = -1

type fraction struct{ num, den num.Int }

func (f fraction) ceil() num.Int   { return f.num.CeilDiv(f.den) }
func (f fraction) isInteger() bool { return f.den.Is(1) || f.num.Mod(f.den).Is(0) }

// newTableau returns a tableau at a rational point of p, if there is one.
func newTableau(b *budget.Budget, p Polyhedron) (t *tableau, feasible bool, err error) {
	size := p.Vars + len(p.Ineqs) + 4
	t = &tableau{budget: b, vars: p.Vars, rows: make([]num.Vec, 0, size), slack: make([]int, 0, size)}
	t.column = slices.Repeat([]int{free}, firstColumn+p.Vars)
	for v := range p.Vars {
		row := num.Unit(len(t.column), firstColumn+v)
		row.Set(denominator, num.Of(1))
		t.rows = append(t.rows, row)
		t.slack = append(t.slack, free)
	}
	for _, eq := range p.Eqs {
		row := t.express(eq)
		c := t.freeColumn(row)
		if c < 0 {
			if row.Has(constant) {
				return t, false, nil
			}
			continue
		}
		inverse := invert(row, c)
		inverse.Set(c, num.Int{})
		if err := b.Spend(substitute(t.rows, c, inverse)); err != nil {
			return t, false, err
		}
	}
	feasible, err = t.add(p.Ineqs...)
	return t, feasible, err
}

func (t *tableau) clone() *tableau {
	c := *t
	c.rows = slices.Clone(t.rows)
	c.slack = slices.Clone(t.slack)
	c.column = slices.Clone(t.column)
	for i, r := range c.rows {
		c.rows[i] = r.Clone()
	}
	_ = t.budget.Spend(len(t.rows) * (4 + t.vars/8)) // a spent budget stops the next pivot
	return &c
}

func (t *tableau) express(f num.Vec) num.Vec {
	return express(t.budget, f, t.rows[:t.vars], len(t.column), constant)
}

// express returns the tableau row of an affine function of the variables, given their rows.
func express(b *budget.Budget, f num.Vec, variables []num.Vec, width, constantColumn int) num.Vec {
	row := num.Unit(width, denominator)
	row.Set(constantColumn, f.At(0))
	steps := 4
	for v, r := range variables {
		if !f.Has(1 + v) {
			continue
		}
		have := row.At(denominator)
		need := r.At(denominator)
		g := have.GCD(need)
		scale := need.FloorDiv(g)
		row.Combine(scale, f.At(1+v).Mul(have.FloorDiv(g)), r)
		row.Set(denominator, have.Mul(scale))
		steps += 2 + row.Cost()
	}
	_ = b.Spend(steps) // a spent budget stops the next pivot
	row.Shorten()
	return row
}

// invert solves row for its column c, which then stands for the row's own unknown.
func invert(row num.Vec, c int) num.Vec {
	den := row.At(denominator)
	a := row.At(c)
	inverse := row.Scaled(num.Of(int64(-a.Sign())))
	if a.Sign() < 0 {
		den = den.Neg()
	}
	inverse.Set(denominator, a.Abs())
	inverse.Set(c, den)
	return inverse
}

// substitute replaces column c by inverse in every row, and returns the steps taken.
func substitute(rows []num.Vec, c int, inverse num.Vec) int {
	steps := 4 + len(rows)/4
	scale := inverse.At(denominator)
	for i := range rows {
		row := &rows[i]
		if !row.Has(c) {
			continue
		}
		den := row.At(denominator)
		a := row.At(c)
		row.Set(c, num.Int{})
		row.Combine(scale, a, inverse)
		row.Set(denominator, den.Mul(scale))
		row.Shorten()
		steps += 3 + row.Cost()
	}
	return steps
}

func (t *tableau) pivot(r, c int) error {
	inverse := invert(t.rows[r], c)
	t.slack[r], t.column[c] = t.column[c], t.slack[r]
	if t.slack[r] == free { // the variable has its own row already
		t.rows = slices.Delete(t.rows, r, r+1)
		t.slack = slices.Delete(t.slack, r, r+1)
		return t.budget.Spend(substitute(t.rows, c, inverse))
	}
	steps := substitute(t.rows, c, inverse)
	t.rows[r] = inverse
	return t.budget.Spend(steps)
}

// freeColumn returns a variable's column that row uses, a unit one if possible, or -1.
func (t *tableau) freeColumn(row num.Vec) int {
	best := -1
	for c := firstColumn; c < len(t.column); c++ {
		if t.column[c] == free && row.Has(c) && (best < 0 || row.IsUnit(c)) {
			best = c
		}
	}
	return best
}

// slackColumn returns the lowest-numbered slack whose entry in row has the given sign, or -1.
func (t *tableau) slackColumn(row num.Vec, sign int) int {
	best := -1
	for c := firstColumn; c < len(t.column); c++ {
		if row.Sign(c) == sign && (best < 0 || t.column[c] < t.column[best]) {
			best = c
		}
	}
	return best
}

// add adds inequalities, and moves to a vertex that satisfies them if there is one.
func (t *tableau) add(ineqs ...num.Vec) (feasible bool, err error) {
	for _, f := range ineqs {
		row := t.express(f)
		t.rows = append(t.rows, row)
		t.slack = append(t.slack, t.slacks)
		t.slacks++
		if c := t.freeColumn(row); c >= 0 {
			if err := t.pivot(len(t.rows)-1, c); err != nil {
				return false, err
			}
		}
	}
	for {
		violated := -1
		for r := t.vars; r < len(t.rows); r++ {
			if t.rows[r].Sign(constant) < 0 && (violated < 0 || t.slack[r] < t.slack[violated]) {
				violated = r
			}
		}
		if violated < 0 {
			return true, nil
		}
		c := t.slackColumn(t.rows[violated], 1)
		if c < 0 {
			return false, nil
		}
		if err := t.pivot(violated, c); err != nil {
			return false, err
		}
	}
}

// minimize moves to a vertex at which f is least.
func (t *tableau) minimize(f num.Vec) (least fraction, bounded bool, err error) {
	objective := t.express(f)
	if t.freeColumn(objective) >= 0 {
		return least, false, nil
	}
	last := len(t.rows)
	t.rows = append(t.rows, objective)
	t.slack = append(t.slack, free)
	defer func() {
		t.rows = t.rows[:last]
		t.slack = t.slack[:last]
	}()
	for {
		c := t.slackColumn(t.rows[last], -1)
		if c < 0 {
			return t.value(last), true, nil
		}
		r := t.blockingRow(c, last)
		if r < 0 {
			return least, false, nil
		}
		if err := t.pivot(r, c); err != nil {
			return least, false, err
		}
	}
}

// blockingRow returns the slack row before end that first reaches zero as column c grows, or -1.
func (t *tableau) blockingRow(c, end int) int {
	best := -1
	for r := t.vars; r < end; r++ {
		row := t.rows[r]
		if row.Sign(c) >= 0 {
			continue
		}
		if best >= 0 {
			order := row.At(constant).Mul(t.rows[best].At(c)).Cmp(t.rows[best].At(constant).Mul(row.At(c)))
			if order < 0 || order == 0 && t.slack[r] > t.slack[best] {
				continue
			}
		}
		best = r
	}
	return best
}

// value returns the value of row r, and so of variable r, at the current vertex.
func (t *tableau) value(r int) fraction {
	return fraction{t.rows[r].At(constant), t.rows[r].At(denominator)}
}

// rounded returns the current vertex with every coordinate rounded up.
func (t *tableau) rounded() num.Vec {
	point := num.Unit(1+t.vars, 0)
	for v := range t.vars {
		point.Set(1+v, t.value(v).ceil())
	}
	return point
}

// vertex returns the values of the variables with the given rows, over the common denominator in entry 0.
func vertex(variables []num.Vec, constantColumn int) num.Vec {
	common := num.Of(1)
	for _, r := range variables {
		if den := r.At(denominator); r.Has(constantColumn) && !den.Is(1) {
			common = common.Mul(den.FloorDiv(den.GCD(common)))
		}
	}
	x := num.Zeros(1 + len(variables))
	x.Set(0, common)
	for v, r := range variables {
		if r.Has(constantColumn) {
			x.Set(1+v, r.At(constantColumn).Mul(common.FloorDiv(r.At(denominator))))
		}
	}
	return x
}
