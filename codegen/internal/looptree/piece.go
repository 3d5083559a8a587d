package looptree

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// A piece is a convex part of a statement's domain on which its schedule has one form.
//
// Under the loop c = 2i, the domain 0 <= i < n has the rows 0 <= c <= 2n - 2 and n >= 1, the
// floor condition c = 2·floor(c/2), and runs the instance floor(c/2).
type piece struct {
	run   *Run
	depth int // loops around it, with those that scan what the schedule leaves open
	// rows and floors together hold exactly at the piece's counter values. The rows whose last
	// variable is at most v describe its shadow on the variables up to v.
	rows   poly.Polyhedron
	floors []Cond
	// origin is what it was projected from.
	origin lifted
}

// A lifted piece still has hidden columns for the statement's iterators and for its divisions,
// after those of the variables.
type lifted struct {
	eqs, ineqs []num.Vec
	divs       []poly.Div
}

// A layout gives the first column of each kind.
type layout struct{ loops, iters, divs int }

func (g *generator) layoutOf(stmt *scop.Stmt) layout {
	return layout{loops: 1 + len(g.params), iters: 1 + g.vars, divs: 1 + g.vars + stmt.Domain.Dims()}
}

// pieces cuts a statement under the given loops into pieces.
func (g *generator) pieces(stmt *scop.Stmt, domain []iset.Conjunction, loops []iset.PwAff) []*piece {
	at := g.layoutOf(stmt)
	var parts []lifted
	for _, c := range domain {
		parts = append(parts, lifted{}.and(at, iset.Form{Where: c}, 0))
	}
	for depth, loop := range loops {
		forms := g.forms(loop)
		if !g.Spend((100 + at.divs) * len(parts) * len(forms)) {
			return nil
		}
		var next []lifted
		for _, part := range parts {
			for _, form := range forms {
				next = append(next, part.and(at, form, at.loops+depth))
			}
		}
		parts = next
	}
	var pieces []*piece
	for _, part := range parts {
		if p := g.project(stmt, part, at, len(loops)); p != nil {
			p.origin = part
			pieces = append(pieces, p)
		}
	}
	return pieces
}

func (g *generator) forms(f iset.PwAff) []iset.Form {
	if row, ok := f.Linear(g.params); ok {
		return []iset.Form{{Row: row}}
	}
	forms, err := f.Forms(g.Budget, g.params)
	g.Check(err)
	return forms
}

// completed adds a loop for each iterator that the loops, and the iterators before it, leave open.
func (g *generator) completed(stmt *scop.Stmt, domain []iset.Conjunction, loops []iset.PwAff) []iset.PwAff {
	dims := stmt.Domain.Dims()
	var fixed poly.Basis
	if len(domain) == 1 {
		for _, row := range domain[0].Eqs {
			if slope := num.View(row[1+len(g.params):]); slope.Last() < dims {
				fixed.Add(slope)
			}
		}
	}
	for _, loop := range loops {
		if row, ok := loop.Linear(g.params); ok {
			fixed.Add(num.View(row[1+len(g.params):]))
		}
	}
	for dim := range dims {
		if fixed.Add(num.Unit(dims, dim)) {
			loops = append(slices.Clip(loops), iset.Var(stmt.Domain.Space(), dim))
		}
	}
	return loops
}

// and restricts l to where a form applies. If that has a value, the counter's column equals it.
func (l lifted) and(at layout, form iset.Form, counter int) lifted {
	l = lifted{slices.Clip(l.eqs), slices.Clip(l.ineqs), slices.Clip(l.divs)}
	ownDivs := at.loops + at.divs - at.iters // the first column of the form's divs
	var places []int                         // in l, of each of those
	place := func(words []int64) num.Vec {
		row := num.View(words)
		out := row.Slice(0, at.loops).Resized(at.divs + len(l.divs))
		out.Paste(at.iters, row.Slice(at.loops, ownDivs))
		for i, place := range places {
			out.AddAt(at.divs+place, row.At(ownDivs+i))
		}
		return out
	}
	for _, d := range form.Where.Divs {
		// A wavefront repeats the divisions of its tile loops, which must be seen to be the same.
		div := poly.Div{Num: place(d.Num), Den: num.Of(d.Den)}
		i := slices.IndexFunc(l.divs, div.Equal)
		if i < 0 {
			i = len(l.divs)
			l.divs = append(l.divs, div)
		}
		places = append(places, i)
	}
	for _, row := range form.Where.Eqs {
		l.eqs = append(l.eqs, place(row))
	}
	for _, row := range form.Where.Ineqs {
		l.ineqs = append(l.ineqs, place(row))
	}
	if form.Row != nil {
		row := place(form.Row)
		row.Set(counter, num.Of(-1))
		l.eqs = append(l.eqs, row)
	}
	return l
}

// A solution is a lifted piece with each hidden column written as a function of the variables.
type solution struct {
	at         layout
	eqs, ineqs []num.Vec
	values     []Expr      // of each hidden column
	defining   [][]num.Vec // of each hidden column that is still in the rows: the two that say it is a floor
}

// solve finds the iterators from the equalities, which the completed loops make sufficient.
func (l lifted) solve(at layout) *solution {
	s := &solution{at: at, eqs: slices.Clone(l.eqs), ineqs: slices.Clone(l.ineqs)}
	var linear poly.Basis
	for _, row := range l.eqs {
		if row.Last() < at.divs {
			linear.Add(row)
		}
	}
	for column := at.iters; column < at.divs; column++ {
		row := linear.Pivot(column)
		if row.Sign(column) > 0 {
			row = row.Neg()
		}
		s.define(poly.Div{Num: row.With(column, num.Int{}), Den: row.At(column).Neg()})
	}
	for _, div := range l.divs {
		s.define(div)
	}
	for hidden := range s.values {
		s.substitute(hidden)
	}
	return s
}

func (s *solution) evaluate(row num.Vec) Expr { return evaluate(row, s.at.iters-1, s.values) }

// define gives the next hidden column its value.
func (s *solution) define(div poly.Div) {
	lower, upper := div.Bounds(s.at.iters + len(s.values))
	s.defining = append(s.defining, []num.Vec{upper, lower})
	s.values = append(s.values, s.evaluate(div.Num).floorDiv(div.Den))
}

// substitute removes a hidden column by an equality in which it has a unit coefficient, if there is
// one. What defined the column then constrains the others.
func (s *solution) substitute(hidden int) {
	column := s.at.iters + hidden
	best := -1
	for i, row := range s.eqs {
		if row.IsUnit(column) && (best < 0 || row.Last() < s.eqs[best].Last()) {
			best = i
		}
	}
	if best < 0 {
		return
	}
	pivot := s.eqs[best]
	s.eqs = slices.Delete(s.eqs, best, best+1)
	s.ineqs = append(s.ineqs, s.defining[hidden]...)
	s.defining[hidden] = nil
	for _, rows := range append([][]num.Vec{s.eqs, s.ineqs}, s.defining...) {
		for i, row := range rows {
			if row.Has(column) {
				rows[i] = row.Eliminated(pivot, column)
				rows[i].Shorten()
			}
		}
	}
}

// floors returns the rows that still use a hidden column, as conditions on the variables.
func (s *solution) floors() (conds []Cond) {
	for i, row := range slices.Concat(s.eqs, s.ineqs) {
		if row.Last() >= s.at.iters {
			conds = append(conds, Cond{s.evaluate(row), i < len(s.eqs)})
		}
	}
	return conds
}

// largeDivisor is the least whose remainder would make for many idle iterations.
const largeDivisor = 64

// signs returns q >= 0 for each quotient by a large divisor of which that holds. A shadow would take q to reach down to
// nearly -1, and so know of x - m·q only that it is below m, and not that it is at most x.
func (g *generator) signs(s *solution, rows poly.Polyhedron) (known []num.Vec) {
	for hidden, defining := range s.defining {
		column := s.at.iters + hidden
		isLarge := func(row num.Vec) bool { return num.Abs(row.At(column).Clamped()) >= largeDivisor }
		if defining == nil || !slices.ContainsFunc(rows.HalfSpaces(), isLarge) {
			continue
		}
		if sign := num.Unit(1+rows.Vars, column); g.Implies(rows, sign) {
			known = append(known, sign)
		}
	}
	return known
}

// project writes a lifted piece in terms of the counters alone. It returns nil for an empty one.
func (g *generator) project(stmt *scop.Stmt, l lifted, at layout, depth int) *piece {
	if g.Err != nil {
		return nil
	}
	s := l.solve(at)
	rows := poly.Polyhedron{Vars: g.vars + len(s.values), Eqs: s.eqs, Ineqs: s.ineqs}.And(slices.Concat(s.defining...)...)
	if g.IsEmpty(rows) {
		return nil
	}
	rows = rows.And(g.signs(s, rows)...)
	for hidden, defining := range slices.Backward(s.defining) {
		if defining != nil {
			rows = g.Shadow(rows, at.iters+hidden)
		}
	}
	rows = rows.Where(func(row num.Vec) bool { return !row.IsZero() }).Resized(g.vars)
	p := &piece{depth: depth, floors: s.floors()}
	for v := len(g.params) + depth - 1; v >= len(g.params); v-- {
		p.rows = endingAt(rows, v).Intersect(p.rows)
		rows = g.Shadow(rows, 1+v)
	}
	p.rows = rows.Intersect(p.rows)
	if !g.Hold(p.rows.Size() + 2*g.vars*len(stmt.Accesses)) {
		return nil
	}
	p.run = g.run(stmt, s.values[:at.divs-at.iters])
	return p
}
