package looptree

import (
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/linear"
	"github.com/facet/facet/internal/num"
)

// An Expr is a quasi-affine function of the variables: the parameters, then the counters of the
// enclosing loops by depth.
type Expr struct {
	Const  int64
	Coefs  []int64 // by variable, without trailing zeros
	Floors []Floor
}

// A Floor is the term Coef * floor(Num / Den), with Den > 1.
type Floor struct {
	Coef, Den int64
	Num       Expr
}

// A Cond holds where its expression is at least zero, or if Equal, exactly zero.
type Cond struct {
	Expr  Expr
	Equal bool
}

// A Case gives a value where all its conditions hold.
type Case struct {
	When []Cond
	Expr Expr
}

// A Piecewise value is that of its first case that applies. The last one always does.
type Piecewise []Case

func variable(v int) Expr {
	coefs := make([]int64, v+1)
	coefs[v] = 1
	return Expr{Coefs: coefs}
}

// fromRow reads a constant followed by coefficients.
func fromRow(row []int64) Expr {
	return Expr{Const: row[0], Coefs: row[1 : 2+linear.Last(row[1:])]}
}

// Coef returns the coefficient of v outside the floors.
func (e Expr) Coef(v int) int64 {
	if v < len(e.Coefs) {
		return e.Coefs[v]
	}
	return 0
}

// Plus returns e + factor*o.
func (e Expr) Plus(factor int64, o Expr) Expr {
	if factor == 0 {
		return e
	}
	row := make([]int64, 1+max(len(e.Coefs), len(o.Coefs)))
	row[0] = bail.Add(e.Const, bail.Mul(factor, o.Const))
	for v := range row[1:] {
		row[1+v] = bail.Add(e.Coef(v), bail.Mul(factor, o.Coef(v)))
	}
	sum := fromRow(row)
	sum.Floors = slices.Clone(e.Floors)
	for _, f := range o.Floors {
		f.Coef = bail.Mul(factor, f.Coef)
		if i := slices.IndexFunc(sum.Floors, f.sameQuotient); i < 0 {
			sum.Floors = append(sum.Floors, f)
		} else if sum.Floors[i].Coef = bail.Add(sum.Floors[i].Coef, f.Coef); sum.Floors[i].Coef == 0 {
			sum.Floors = slices.Delete(sum.Floors, i, i+1)
		}
	}
	return sum
}

func (e Expr) times(factor int64) Expr { return Expr{}.Plus(factor, e) }

func (e Expr) floorDiv(den int64) Expr {
	common := den
	for _, c := range e.Coefs {
		common = num.GCD(common, c)
	}
	if len(e.Floors) == 0 && common > 1 {
		reduced := Expr{Const: num.FloorDiv(e.Const, common), Coefs: make([]int64, len(e.Coefs))}
		for v, c := range e.Coefs {
			reduced.Coefs[v] = c / common
		}
		e, den = reduced, den/common
	}
	if den == 1 {
		return e
	}
	return Expr{Floors: []Floor{{Coef: 1, Den: den, Num: e}}}
}

func (f Floor) sameQuotient(g Floor) bool { return f.Den == g.Den && f.Num.Equal(g.Num) }

// Equal reports whether two expressions are written alike.
func (e Expr) Equal(o Expr) bool {
	return e.Const == o.Const && slices.Equal(e.Coefs, o.Coefs) &&
		slices.EqualFunc(e.Floors, o.Floors, func(f, g Floor) bool { return f.Coef == g.Coef && f.sameQuotient(g) })
}

func (c Cond) equal(o Cond) bool { return c.Equal == o.Equal && c.Expr.Equal(o.Expr) }

// Equal reports whether two values are written alike.
func (p Piecewise) Equal(o Piecewise) bool {
	return slices.EqualFunc(p, o, func(a, b Case) bool {
		return a.Expr.Equal(b.Expr) && slices.EqualFunc(a.When, b.When, Cond.equal)
	})
}

// floorsUse reports whether v occurs inside a floor.
func (e Expr) floorsUse(v int) bool {
	return slices.ContainsFunc(e.Floors, func(f Floor) bool { return f.Num.uses(v) })
}

func (e Expr) uses(v int) bool { return e.Coef(v) != 0 || e.floorsUse(v) }

// LastVar returns the innermost variable that occurs, or -1.
func (e Expr) LastVar() int {
	last := len(e.Coefs) - 1
	for _, f := range e.Floors {
		last = max(last, f.Num.LastVar())
	}
	return last
}

// Slope returns by how much the value grows when v grows by one, if that is a constant.
func (p Piecewise) Slope(v int) (slope int64, constant bool) {
	slope = p[0].Expr.Coef(v)
	for _, c := range p {
		if c.Expr.Coef(v) != slope || c.Expr.floorsUse(v) ||
			slices.ContainsFunc(c.When, func(w Cond) bool { return w.Expr.uses(v) }) {
			return 0, false
		}
	}
	return slope, true
}

// Uses reports whether the value may change with v.
func (p Piecewise) Uses(v int) bool {
	slope, constant := p.Slope(v)
	return slope != 0 || !constant
}

// evaluate returns the value of a row whose columns have the given values; the first is the constant's.
func evaluate(row []int64, columns []Expr) Expr {
	sum := Expr{Const: row[0]}
	for i, c := range row[1:] {
		if c != 0 {
			sum = sum.Plus(c, columns[1+i])
		}
	}
	return sum
}

// Sides splits e into left - right, with the variables that it subtracts and its constant on the right.
func (e Expr) Sides() (left, right Expr) {
	for v, c := range e.Coefs {
		if c < 0 {
			right = right.Plus(-c, variable(v))
		}
	}
	right.Const = -e.Const
	return e.Plus(1, right), right
}
