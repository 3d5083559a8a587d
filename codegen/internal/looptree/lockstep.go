package looptree

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
	"github.com/facet/facet/scop/simd"
)

// A Lockstep is a stretch of a vector loop in which all iterations take the same way through its body.
//
// In "for x in [0, n), d in [-2, 2] if 0 <= x + d < n", the bounds of d are tied to x. From x = 2 to n - 3 they hold
// for every d, so there the body is just "for d in [-2, 2]".
type Lockstep struct {
	Stretch Span
	// Body has no bound or condition that uses the loop's variable. Clamped subscripts have lost their clamps.
	Body []Node
}

// lockstep returns the stretch of the loop that has just been opened around the pieces, or nil if it finds none.
func (g *generator) lockstep(n schedule.Node, done int, pieces []*piece, in scope) *Lockstep {
	v := in.next - 1
	l := &Lockstep{}
	var needs []num.Vec
	free := make([]*piece, len(pieces))
	for i, p := range pieces {
		if slices.ContainsFunc(p.floors, func(c Cond) bool { return c.Expr.uses(v) }) {
			return nil
		}
		free[i] = &piece{run: p.run, depth: p.depth, floors: p.floors, rows: p.rows.Where(func(row num.Vec) bool { return !row.Has(1 + v) })}
		ties := p.rows.Where(func(row num.Vec) bool { return row.Has(1 + v) }).HalfSpaces()
		own, ok := g.untie(ties, free[i], in)
		if !ok || !isBounded(free[i], v+1, len(g.params)+p.depth) {
			return nil
		}
		needs = slices.Concat(needs, own, g.unclamp(free[i], in))
	}
	l.Stretch = span(g.needed(needs, in.rows), v)
	// The body may rely on nothing that is known of v, or it would be back in its bounds.
	in.rows = in.rows.Where(func(row num.Vec) bool { return !row.Has(1 + v) })
	l.Body = g.nodes(n, done, free, in)
	return l
}

// isBounded reports whether a piece has both bounds on each variable from first up to end.
func isBounded(p *piece, first, end int) bool {
	for v := first; v < end; v++ {
		if s := span(endingAt(p.rows, v), v); len(s.Lower) == 0 || len(s.Upper) == 0 {
			return false
		}
	}
	return true
}

// untie returns bounds on the variable of the last open loop, under which some rows hold throughout a piece.
func (g *generator) untie(ties []num.Vec, p *piece, in scope) (bounds []num.Vec, ok bool) {
	v := in.next - 1
	for _, tie := range ties {
		fails := p.rows.And(tie.Not())
		if g.IsEmpty(fails.Intersect(in.rows)) {
			continue
		}
		for inner := len(g.params) + p.depth - 1; inner > v; inner-- {
			fails = g.Shadow(fails, 1+inner)
		}
		// Any one side of the shadow keeps v out of it.
		sides := endingAt(fails, v).HalfSpaces()
		if len(sides) == 0 {
			return nil, false
		}
		bounds = append(bounds, sides[0].Not())
	}
	return bounds, true
}

// unclamp gives a piece the form of each piecewise subscript that follows the last open loop, and returns the bounds for that.
func (g *generator) unclamp(p *piece, in scope) (bounds []num.Vec) {
	run := *p.run
	run.Subscripts = make(map[*scop.Access][]Piecewise, len(p.run.Subscripts))
	for _, a := range run.Stmt.Accesses {
		subscripts, exact := p.run.Subscripts[a]
		if !exact {
			continue
		}
		run.Subscripts[a] = slices.Clone(subscripts)
		for dim, subscript := range subscripts {
			if _, even := subscript.Slope(in.next - 1); even || len(subscript) == 1 {
				continue
			}
			if form, needs, ok := g.followingForm(a.Subscripts[dim], p, in); ok {
				run.Subscripts[a][dim] = Piecewise{{Expr: form}}
				bounds = append(bounds, needs...)
			}
		}
	}
	p.run = &run
	return bounds
}

// followingForm returns the [simd.MainForm] of f along the last open loop, and bounds under which it applies.
func (g *generator) followingForm(f iset.PwAff, p *piece, in scope) (form Expr, bounds []num.Vec, ok bool) {
	cases := g.cases(f, p.run.Instance)
	forms := make([]simd.Form, len(cases))
	for i, c := range cases {
		forms[i] = simd.FormOf(c.Expr.row.Resized(1+g.vars).Slice(1, 1+len(g.params)).Clamped(), c.Expr.coef(in.next-1).Clamped())
	}
	main := simd.MainForm(forms)
	if main < 0 {
		return form, nil, false
	}
	where := poly.Polyhedron{Vars: g.vars}
	for _, c := range cases[main].When {
		if c.Equal || len(c.Expr.Floors) > 0 {
			return form, nil, false
		}
		where = where.And(c.Expr.row.Resized(1 + g.vars))
	}
	bounds, ok = g.untie(where.Ineqs, p, in)
	return cases[main].Expr, bounds, ok
}
