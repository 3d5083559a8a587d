package iset

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// A basic is one conjunction of constraints. Every row has a column for 1, one
// for each variable (parameters, inputs, outputs), and one for each local.
//
// A local is either a div, the floor of an affine function of the variables and
// earlier divs, or an existential. A div's bounds are implied, not listed. With
// divs alone a conjunction can be negated row by row.
//
// The even numbers below n have the columns (1, n, i, q) with the div q = floor(i/2),
// the equality (0, 0, -1, 2) and the inequality (-1, 1, -1, 0).
//
// Rows are shared and never changed.
type basic struct {
	vars       int
	locals     []local
	eqs, ineqs []num.Vec
	values     []num.Vec // in a piece of a function; they use no existential
}

// A local with a zero denominator is an existential.
type local = poly.Div

func isDiv(l local) bool         { return l.Den.Sign() != 0 }
func isExistential(l local) bool { return l.Den.Sign() == 0 }

func (c basic) width() int              { return 1 + c.vars + len(c.locals) }
func (c basic) localColumn(i int) int   { return 1 + c.vars + i }
func (c basic) hasExistentials() bool   { return slices.ContainsFunc(c.locals, isExistential) }
func (c basic) isUniverse() bool        { return len(c.eqs)+len(c.ineqs) == 0 }
func (c basic) unit(column int) num.Vec { return num.Unit(c.width(), column) }
func (c basic) cost() int               { return 10 + c.size()*(5+c.width()/4) }
func (c basic) size() int               { return len(c.eqs) + len(c.ineqs) + len(c.locals) + len(c.values) }
func (c basic) listed() poly.Polyhedron {
	return poly.Polyhedron{Vars: c.width() - 1, Eqs: c.eqs, Ineqs: c.ineqs}
}

// polyhedron returns c with its locals as variables.
func (c basic) polyhedron() poly.Polyhedron {
	p := c.listed()
	if len(c.locals) == 0 {
		return p
	}
	p.Ineqs = append(make([]num.Vec, 0, len(c.ineqs)+2*len(c.locals)), c.ineqs...)
	for i, l := range c.locals {
		if isDiv(l) {
			lower, upper := l.Bounds(c.localColumn(i))
			p.Ineqs = append(p.Ineqs, lower, upper)
		}
	}
	return p
}

func (c basic) with(ineqs ...num.Vec) basic {
	c.ineqs = slices.Concat(c.ineqs, ineqs)
	return c
}

func (c basic) withEqual(eqs ...num.Vec) basic {
	c.eqs = slices.Concat(c.eqs, eqs)
	return c
}

func (c basic) withValues(values ...num.Vec) basic {
	c.values = values
	return c
}

// withLocals appends locals, whose numerators may lack the last columns.
func (c basic) withLocals(locals ...local) basic {
	if len(locals) == 0 {
		return c
	}
	width := c.width() + len(locals)
	c.locals = slices.Concat(c.locals, locals)
	c.rewrite(func(r num.Vec) num.Vec { return r.Resized(width) })
	return c
}

// rewrite replaces every row, div numerator and value by its image, in fresh slices.
func (c *basic) rewrite(f func(num.Vec) num.Vec) {
	rows := slices.Concat(c.eqs, c.ineqs, c.values)
	for i, r := range rows {
		rows[i] = f(r)
	}
	a := len(c.eqs)
	b := len(c.eqs) + len(c.ineqs)
	c.eqs = rows[:a:a]
	c.ineqs = rows[a:b:b]
	c.values = rows[b:]
	c.locals = slices.Clone(c.locals)
	for i, l := range c.locals {
		if isDiv(l) {
			c.locals[i].Num = f(l.Num)
		}
	}
}

// scatter moves column i of every row to column to[i] of a row of the given width.
func (c *basic) scatter(width int, to []int) {
	arena := num.NewArena(width * c.size())
	c.rewrite(func(r num.Vec) num.Vec { return arena.Scattered(r, width, to) })
}

// moved returns c over vars variables, with the column of each variable, and of
// the constant, given by to.
func (c basic) moved(vars int, to []int) basic {
	to = slices.Clip(to)
	for i := range c.locals {
		to = append(to, 1+vars+i)
	}
	c.vars = vars
	c.scatter(c.width(), to)
	return c
}

// hidden returns c with its last n variables as existentials, and with the divs
// that depend on them as existentials too.
func (c basic) hidden(n int) basic {
	c.vars -= n
	c.locals = append(make([]local, n, n+len(c.locals)), c.locals...)
	c.ineqs = slices.Clip(c.ineqs)
	for i, l := range c.locals {
		if isDiv(l) && c.usesExistential(l.Num, -1) {
			c.forgetDiv(i)
		}
	}
	return c
}

// forgetDiv turns a div into an existential with the same bounds.
func (c *basic) forgetDiv(i int) {
	lower, upper := c.locals[i].Bounds(c.localColumn(i))
	c.ineqs = append(c.ineqs, lower, upper)
	c.locals[i] = local{}
}

// usesExistential reports whether r uses an existential other than local except.
func (c *basic) usesExistential(r num.Vec, except int) bool {
	for i, w := range r.Clamped()[1+c.vars:] {
		if w != 0 && i != except && isExistential(c.locals[i]) {
			return true
		}
	}
	return false
}

// uses reports whether a constraint, div or value has a coefficient in column.
func (c *basic) uses(column int) bool {
	for _, rows := range [...][]num.Vec{c.eqs, c.ineqs, c.values} {
		for _, r := range rows {
			if r.Has(column) {
				return true
			}
		}
	}
	return slices.ContainsFunc(c.locals, func(l local) bool { return isDiv(l) && l.Num.Has(column) })
}

func sameDiv(a, b local) bool { return isDiv(a) && a.Equal(b) }

// align gives a and b the same locals: those of a, and then the others of b.
func align(a, b basic) (basic, basic) {
	if len(a.locals) == len(b.locals) && slices.EqualFunc(a.locals, b.locals, sameDiv) {
		return a, b
	}
	to := identity(b.width())
	var added []local
	for i, l := range b.locals {
		to[b.localColumn(i)] = a.width() + len(added)
		if isDiv(l) {
			l.Num = l.Num.Scattered(a.width()+len(b.locals), to)
			if l.Num.Last() < a.width() {
				if j := slices.IndexFunc(a.locals, func(m local) bool { return sameDiv(m, l) }); j >= 0 {
					to[b.localColumn(i)] = a.localColumn(j)
					continue
				}
			}
		}
		added = append(added, l)
	}
	a = a.withLocals(added...)
	b.locals = nil
	b.scatter(a.width(), to)
	b.locals = a.locals
	return a, b
}

// meet returns the unsimplified conjunction of a and b, with the values of both.
func meet(a, b basic) basic {
	a, b = align(a, b)
	a.eqs = join(a.eqs, b.eqs)
	a.ineqs = join(a.ineqs, b.ineqs)
	a.values = join(a.values, b.values)
	return a
}

// join concatenates slices that nobody changes.
func join[T any](a, b []T) []T {
	switch {
	case len(a) == 0:
		return b
	case len(b) == 0:
		return a
	}
	return slices.Concat(a, b)
}

func identity(n int) []int {
	to := make([]int, n)
	for i := range to {
		to[i] = i
	}
	return to
}

// isSame reports whether c and d are written alike.
func (c basic) isSame(d basic) bool {
	return len(c.ineqs) == len(d.ineqs) && slices.EqualFunc(c.eqs, d.eqs, num.Vec.Equal) &&
		slices.EqualFunc(c.ineqs, d.ineqs, num.Vec.Equal) && slices.EqualFunc(c.values, d.values, num.Vec.Equal) &&
		slices.EqualFunc(c.locals, d.locals, func(a, b local) bool { return sameDiv(a, b) || !isDiv(a) && !isDiv(b) })
}
