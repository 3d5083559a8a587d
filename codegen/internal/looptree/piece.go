package looptree

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/linear"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// A piece is a convex part of a statement's domain on which its schedule has one form.
type piece struct {
	run   *Run
	depth int // loops around it, with those that scan what the schedule leaves open
	// rows and floors together hold exactly at the piece's counter values. The rows whose last
	// variable is at most v describe its shadow on the variables up to v.
	rows   poly.System
	floors []Cond
}

// A lifted piece still has columns for the statement's iterators and for its divisions, after
// those of the variables. Rows may be shorter than the number of columns.
type lifted struct {
	eqs, ineqs [][]int64
	divs       []iset.Div
}

// A layout gives the first column of each kind.
type layout struct{ loops, iters, divs int }

// pieces cuts a statement under the given loops into pieces.
func (g *generator) pieces(stmt *scop.Stmt, domain []iset.Conjunction, loops []iset.PwAff) []*piece {
	dims := stmt.Domain.Dims()
	at := layout{loops: 1 + len(g.params), iters: 1 + g.vars, divs: 1 + g.vars + dims}
	var parts []lifted
	for _, c := range domain {
		parts = append(parts, lifted{}.and(at, c, nil, 0))
	}
	for depth, loop := range loops {
		forms := g.forms(loop)
		var next []lifted
		for _, part := range parts {
			for _, form := range forms {
				next = append(next, part.and(at, form.Where, form.Row, at.loops+depth))
			}
		}
		bail.Out(g.budget.Spend(100 * len(next)))
		parts = next
	}
	var pieces []*piece
	for _, part := range parts {
		if p := g.project(stmt, part, at, len(loops)); p != nil {
			pieces = append(pieces, p)
		}
	}
	return pieces
}

func (g *generator) forms(f iset.PwAff) []iset.Form {
	if row, ok := f.Linear(g.params); ok {
		return []iset.Form{{Row: row}}
	}
	return bail.Must(f.Forms(g.budget, g.params))
}

// completed adds a loop for each iterator that the loops, and the iterators before it, leave open.
func (g *generator) completed(stmt *scop.Stmt, domain []iset.Conjunction, loops []iset.PwAff) []iset.PwAff {
	var fixed linear.Basis
	if dims := stmt.Domain.Dims(); len(domain) == 1 {
		for _, row := range domain[0].Eqs {
			if row = row[1+len(g.params):]; linear.IsZero(row[dims:]) {
				fixed.Add(row[:dims])
			}
		}
	}
	for _, loop := range loops {
		if row, ok := loop.Linear(g.params); ok {
			fixed.Add(row[1+len(g.params):])
		}
	}
	for dim := range stmt.Domain.Dims() {
		unit := make([]int64, stmt.Domain.Dims())
		unit[dim] = 1
		if fixed.Add(unit) {
			loops = append(slices.Clip(loops), iset.Var(stmt.Domain.Space(), dim))
		}
	}
	return loops
}

// and adds a conjunction, and if value is not nil, equates it with a counter's column.
func (l lifted) and(at layout, c iset.Conjunction, value []int64, counter int) lifted {
	dims := at.divs - at.iters
	l = lifted{slices.Clip(l.eqs), slices.Clip(l.ineqs), slices.Clip(l.divs)}
	var divs []int // the place in l of each of c's
	place := func(row []int64) []int64 {
		out := make([]int64, at.divs+len(l.divs))
		copy(out, row[:at.loops])
		copy(out[at.iters:], row[at.loops:at.loops+dims])
		for i, place := range divs {
			out[at.divs+place] += row[at.loops+dims+i]
		}
		return out
	}
	for _, d := range c.Divs {
		// A wavefront repeats the divisions of its tile loops, which must be seen to be the same.
		num := place(d.Num)
		num = num[:1+linear.Last(num)]
		i := slices.IndexFunc(l.divs, func(old iset.Div) bool { return old.Den == d.Den && slices.Equal(old.Num, num) })
		if i < 0 {
			i, l.divs = len(l.divs), append(l.divs, iset.Div{Num: num, Den: d.Den})
		}
		divs = append(divs, i)
	}
	for _, row := range c.Eqs {
		l.eqs = append(l.eqs, place(row))
	}
	for _, row := range c.Ineqs {
		l.ineqs = append(l.ineqs, place(row))
	}
	if value != nil {
		row := place(value)
		row[counter] = -1
		l.eqs = append(l.eqs, row)
	}
	return l
}

// An elimination removes the hidden columns of a lifted piece.
type elimination struct {
	eqs, ineqs [][]int64
	values     []Expr      // of each column, in terms of the variables
	defining   [][][]int64 // by column: the two rows that say it is a floor
}

func newElimination(l lifted, at layout) *elimination {
	width := at.divs + len(l.divs)
	widen := func(row []int64) []int64 { return append(slices.Clip(row), make([]int64, width-len(row))...) }
	e := &elimination{values: make([]Expr, width), defining: make([][][]int64, width)}
	var solved linear.Basis
	for _, row := range l.eqs {
		e.eqs = append(e.eqs, widen(row))
		if linear.IsZero(row[at.divs:]) {
			solved.Add(widen(row))
		}
	}
	for _, row := range l.ineqs {
		e.ineqs = append(e.ineqs, widen(row))
	}
	for column := 1; column < width; column++ {
		switch {
		case column < at.iters:
			e.values[column] = variable(column - 1)
		case column < at.divs:
			row := slices.Clone(solved.Pivot(column))
			if row[column] > 0 {
				row = linear.Negate(row)
			}
			den := -row[column]
			row[column] = 0
			e.define(column, row, den)
		default:
			d := l.divs[column-at.divs]
			e.define(column, widen(d.Num), d.Den)
		}
	}
	for column := at.iters; column < width; column++ {
		e.substitute(column)
	}
	return e
}

func (e *elimination) define(column int, num []int64, den int64) {
	e.values[column] = evaluate(num, e.values).floorDiv(den)
	below := slices.Clone(num)
	below[column] = -den
	above := linear.Negate(below)
	above[0] = bail.Add(above[0], den-1)
	e.defining[column] = [][]int64{below, above}
}

// substitute removes a column by an equality in which it has a unit coefficient, if there is one.
// What defined the column then constrains the others.
func (e *elimination) substitute(column int) {
	best := -1
	for i, row := range e.eqs {
		if num.Abs(row[column]) == 1 && (best < 0 || linear.Last(row) < linear.Last(e.eqs[best])) {
			best = i
		}
	}
	if best < 0 {
		return
	}
	pivot := e.eqs[best]
	e.eqs = slices.Delete(e.eqs, best, best+1)
	e.ineqs = append(e.ineqs, e.defining[column]...)
	e.defining[column] = nil
	for _, rows := range append([][][]int64{e.eqs, e.ineqs}, e.defining...) {
		for i := range rows {
			rows[i] = linear.Eliminate(rows[i], pivot, column)
		}
	}
}

// project writes a lifted piece in terms of the counters alone. It returns nil for an empty one.
func (g *generator) project(stmt *scop.Stmt, l lifted, at layout, depth int) *piece {
	e := newElimination(l, at)
	p := &piece{depth: depth, rows: poly.System{Vars: g.vars}}
	system := poly.System{Vars: len(e.values) - 1}
	add := func(to *[]poly.Row, rows [][]int64, equal bool) {
		for _, row := range rows {
			if last := linear.Last(row); last >= at.iters {
				p.floors = append(p.floors, Cond{evaluate(row, e.values), equal})
			} else if last < 0 {
				continue
			}
			*to = append(*to, row)
		}
	}
	add(&system.Eqs, e.eqs, true)
	add(&system.Ineqs, e.ineqs, false)
	for _, rows := range e.defining {
		for _, row := range rows {
			system.Ineqs = append(system.Ineqs, row)
		}
	}
	if bail.Must(system.IsEmpty(g.budget)) {
		return nil
	}
	for v := system.Vars - 1; v >= g.vars; v-- {
		if e.defining[1+v] != nil {
			system = bail.Must(system.Shadow(g.budget, v))
		}
	}
	system = resized(system, g.vars)
	for v := len(g.params) + depth - 1; v >= len(g.params); v-- {
		p.rows = both(rowsWhere(system, func(row poly.Row) bool { return row[1+v] != 0 }), p.rows)
		system = bail.Must(system.Shadow(g.budget, v))
	}
	p.rows = both(system, p.rows)
	p.run = g.run(stmt, e.values[at.iters:at.divs])
	return p
}

// run writes a statement's subscripts and affine values in terms of the variables.
func (g *generator) run(stmt *scop.Stmt, instance []Expr) *Run {
	bail.Out(g.budget.Hold(g.vars * (g.vars/2 + 2*len(stmt.Accesses))))
	columns := []Expr{{}}
	for v := range g.params {
		columns = append(columns, variable(v))
	}
	columns = append(columns, instance...)
	r := &Run{Stmt: stmt, Instance: instance, Subscripts: map[*scop.Access][]Piecewise{}, Values: map[*scop.Op]Piecewise{}}
	for _, op := range stmt.Body {
		switch {
		case op.Kind == scop.Affine:
			r.Values[op] = g.piecewise(op.Affine, columns)
		case op.Access != nil && !op.Access.Approximate:
			subscripts := make([]Piecewise, len(op.Access.Subscripts))
			for i, subscript := range op.Access.Subscripts {
				subscripts[i] = g.piecewise(subscript, columns)
			}
			r.Subscripts[op.Access] = subscripts
		}
	}
	return r
}

func (g *generator) piecewise(f iset.PwAff, columns []Expr) Piecewise {
	forms := g.forms(f)
	if len(forms) == 0 {
		bail.Out(fmt.Errorf("%v has no value", f))
	}
	value := make(Piecewise, len(forms))
	for i, form := range forms {
		values := slices.Clip(columns)
		for _, d := range form.Where.Divs {
			values = append(values, evaluate(d.Num, values).floorDiv(d.Den))
		}
		value[i].Expr = evaluate(form.Row, values)
		if i == len(forms)-1 {
			break
		}
		for _, row := range form.Where.Eqs {
			value[i].When = append(value[i].When, Cond{evaluate(row, values), true})
		}
		for _, row := range form.Where.Ineqs {
			value[i].When = append(value[i].When, Cond{Expr: evaluate(row, values)})
		}
	}
	return value
}
