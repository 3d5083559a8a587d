package looptree

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop/schedule"
)

func (g *generator) overTiles(loop schedule.Loop, p *piece) bool {
	at, placed := loop.At[p.run.Stmt.Name]
	if !placed {
		return false
	}
	_, isLinear := at.Linear(g.params)
	return !isLinear
}

// open makes the header of the next loop around the pieces, and returns what holds inside it.
// A loop over tiles has few trips, so if coarse is set, some of them may be empty.
func (g *generator) open(pieces []*piece, in scope, coarse bool) (*For, scope) {
	v := in.next
	f := &For{Var: v, Step: 1}
	shared := g.sharedBounds(pieces, in)
	f.Span = span(g.needed(shared, in.rows), v)
	inner := scope{v + 1, learn(in.rows, shared), slices.Clip(in.floors)}
	if len(pieces) == 1 {
		for _, c := range pieces[0].floors {
			if c.Expr.LastVar() == v && f.enforce(c) {
				inner.floors = append(inner.floors, c)
			}
		}
	} else if !coarse || len(f.Lower) == 0 || len(f.Upper) == 0 {
		f.Hull = g.hull(pieces, in, inner.rows)
	}
	hull := Range{}
	if len(f.Hull) > 0 {
		hull = f.Hull[0]
	}
	if len(f.Lower)+len(hull.Lower) == 0 || len(f.Upper)+len(hull.Upper) == 0 {
		g.Check(errUnbounded)
	}
	return f, inner
}

// sharedBounds returns the pieces' bounds on the next variable that hold for all of them.
func (g *generator) sharedBounds(pieces []*piece, in scope) []num.Vec {
	if len(pieces) == 1 {
		return endingAt(pieces[0].rows, in.next).HalfSpaces()
	}
	shadows := make([]poly.Polyhedron, len(pieces))
	var shared, tried []num.Vec
	for i, p := range pieces {
		shadows[i] = before(p.rows, in.next+1)
	}
	for _, p := range pieces {
		for _, row := range endingAt(p.rows, in.next).HalfSpaces() {
			if slices.ContainsFunc(tried, row.Equal) {
				continue
			}
			tried = append(tried, row)
			if !slices.ContainsFunc(shadows, func(s poly.Polyhedron) bool { return !g.Implies(s, row) }) {
				shared = append(shared, row)
			}
		}
	}
	return shared
}

// hull returns each piece's own range, without the sides on which some piece fills the shared span.
func (g *generator) hull(pieces []*piece, in scope, shared poly.Polyhedron) []Range {
	ranges := make([]Range, len(pieces))
	lower, upper := true, true
	for i, p := range pieces {
		own := g.needed(endingAt(p.rows, in.next).HalfSpaces(), shared.Intersect(before(p.rows, in.next)))
		ranges[i].Span = span(own, in.next)
		lower = lower && len(ranges[i].Lower) > 0
		upper = upper && len(ranges[i].Upper) > 0
		if !lower && !upper {
			return nil
		}
	}
	for i, p := range pieces {
		ranges[i].When, _ = g.guard([]*piece{p}, in)
		if !lower {
			ranges[i].Lower = nil
		}
		if !upper {
			ranges[i].Upper = nil
		}
	}
	return ranges
}

// enforce makes a condition with floors part of the loop's bounds or step, if it can.
func (f *For) enforce(c Cond) bool {
	if !c.Expr.floorsUse(f.Var) {
		f.bound(f.Var, c)
		return true
	}
	// The form is e - m*floor((e+r)/m) = 0 with 0 <= r < m: m divides e.
	if !c.Equal || f.Step != 1 || len(c.Expr.Floors) != 1 {
		return false
	}
	e := c.Expr
	if e.Floors[0].Coef.Sign() > 0 {
		e = e.neg()
	}
	floor := e.Floors[0]
	e.Floors = nil
	m := floor.Den.Clamped()
	r := floor.Num.plus(num.Of(-1), e)
	if !floor.Coef.Add(floor.Den).Is(0) || r.LastVar() >= 0 || r.Const() < 0 || r.Const() >= m || !e.row.IsUnit(1+f.Var) {
		return false
	}
	f.Step = m
	f.Phase = variable(f.Var).plus(e.coef(f.Var).Neg(), e)
	return true
}
