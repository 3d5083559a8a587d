package looptree

import (
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/internal/reduction"
	"github.com/facet/facet/internal/scc"
	"github.com/facet/facet/internal/tuning"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// Beyond this many pieces in one loop, comparing them in pairs costs more than the guards it saves.
const maxCompared = 16

var errUnbounded = errors.New("a loop of the schedule has no bound")

type generator struct {
	budget *iset.Budget
	params []string
	vars   int // parameters plus the greatest depth
}

// A scope is what is known at some place in the tree.
type scope struct {
	next   int         // the variable of a loop that starts here
	rows   poly.System // hold here
	floors []Cond      // hold here
}

// Build makes the loops that run the statements of s in the order of tree.
func Build(b *iset.Budget, s *scop.Scop, tree *schedule.Tree) (_ *Tree, err error) {
	defer bail.Catch(&err)
	g := &generator{budget: b, params: s.Params}
	paths := map[string][]iset.PwAff{}
	collectPaths(tree.Root, nil, paths)
	if len(paths) != len(s.Stmts) {
		return nil, fmt.Errorf("the schedule orders %d statements, but the SCoP has %d", len(paths), len(s.Stmts))
	}
	g.vars = len(g.params)
	domains := make([][]iset.Conjunction, len(s.Stmts))
	for i, stmt := range s.Stmts {
		domains[i] = bail.Must(stmt.Domain.Conjunctions(b, g.params))
		loops, ok := paths[stmt.Name]
		if !ok {
			return nil, fmt.Errorf("the schedule lacks statement %s", stmt.Name)
		}
		paths[stmt.Name] = g.completed(stmt, domains[i], loops)
		g.vars = max(g.vars, len(g.params)+len(paths[stmt.Name]))
	}
	var pieces []*piece
	for i, stmt := range s.Stmts {
		pieces = append(pieces, g.pieces(stmt, domains[i], paths[stmt.Name])...)
	}
	t := &Tree{Params: s.Params}
	t.Body = g.nodes(tree.Root, 0, pieces, scope{next: len(g.params), rows: poly.System{Vars: g.vars}})
	if t.ParamLimit = paramLimit(t); t.ParamLimit < 1 {
		return nil, num.ErrOverflow
	}
	return t, nil
}

func collectPaths(n schedule.Node, above []schedule.Loop, paths map[string][]iset.PwAff) {
	switch n := n.(type) {
	case *schedule.Band:
		collectPaths(n.Child, slices.Concat(above, n.Loops), paths)
	case *schedule.Sequence:
		for _, child := range n.Children {
			collectPaths(child, above, paths)
		}
	case *schedule.Leaf:
		path := make([]iset.PwAff, len(above))
		for i, loop := range above {
			at, ok := loop.At[n.Stmt]
			if !ok {
				bail.Out(fmt.Errorf("a loop around %s does not place it", n.Stmt))
			}
			path[i] = at
		}
		paths[n.Stmt] = path
	}
}

// nodes generates the pieces below n, of whose loops the first done are already open.
func (g *generator) nodes(n schedule.Node, done int, pieces []*piece, in scope) []Node {
	if len(pieces) == 0 {
		return nil
	}
	var out []Node
	switch n := n.(type) {
	case *schedule.Sequence:
		for _, child := range n.Children {
			out = append(out, g.nodes(child, 0, below(child, pieces), in)...)
		}
	case *schedule.Band:
		if done == len(n.Loops) {
			return g.nodes(n.Child, 0, pieces, in)
		}
		return g.loops(n, done, n.Loops[done], pieces, in)
	case *schedule.Leaf:
		if in.next < len(g.params)+pieces[0].depth {
			return g.loops(n, -1, schedule.Loop{}, pieces, in)
		}
		for _, p := range pieces {
			when, _ := g.guard([]*piece{p}, in)
			out = append(out, guarded(when, p.run))
		}
	}
	return out
}

func below(n schedule.Node, pieces []*piece) []*piece {
	names := n.Stmts()
	return slices.DeleteFunc(slices.Clone(pieces), func(p *piece) bool { return !slices.Contains(names, p.run.Stmt.Name) })
}

func guarded(when []Cond, n Node) Node {
	if len(when) == 0 {
		return n
	}
	return &If{When: when, Body: []Node{n}}
}

// loops generates loop number index of n.
func (g *generator) loops(n schedule.Node, index int, loop schedule.Loop, pieces []*piece, in scope) []Node {
	var out []Node
	for _, group := range g.groups(n, loop, pieces, in.next) {
		when, outer := g.guard(group, in)
		f, inner := g.open(group, outer, g.overTiles(loop, group[0]))
		f.Kind, f.Lanes = loop.Kind, loop.Lanes
		tuned := tuning.Open(loop.Tuning)
		f.MinThreadWork, f.Tiles = tuned.MinThreadWork, g.tiles(tuned.Tiles, group, outer)
		f.Body = g.nodes(n, index+1, group, inner)
		out = append(out, guarded(when, f))
	}
	return out
}

// groups sorts pieces into those that have to share a loop over v, in the order in which they run.
func (g *generator) groups(n schedule.Node, loop schedule.Loop, pieces []*piece, v int) [][]*piece {
	if len(pieces) == 1 || len(pieces) > maxCompared {
		return [][]*piece{pieces}
	}
	if band, ok := n.(*schedule.Band); ok && loop.Kind == schedule.Vector {
		if _, alone := band.Child.(*schedule.Leaf); alone && len(g.params)+pieces[0].depth == v+1 &&
			len(reduction.Find(pieces[0].run.Stmt, true)) == 0 {
			// A vector loop's iterations may run in any order, but a reordered sum might wrap.
			return slices.Collect(slices.Chunk(pieces, 1))
		}
	}
	return scc.SourcesFirst(pieces, func(a, b *piece) bool { return g.mayPrecede(a, b, v) })
}

// mayPrecede reports whether, in one run of the loop over v, a may run no later than b.
func (g *generator) mayPrecede(a, b *piece, v int) bool {
	first, second := resized(before(a.rows, v+1), v+2), resized(before(b.rows, v+1), v+2)
	for _, row := range slices.Concat(second.Eqs, second.Ineqs) {
		row[1+v], row[2+v] = 0, row[1+v]
	}
	order := make(poly.Row, v+3)
	order[1+v], order[2+v] = -1, 1
	second.Ineqs = append(second.Ineqs, order)
	return !bail.Must(both(first, second).IsEmpty(g.budget))
}

// guard returns the conditions on the open loops that all pieces need and that are not yet known.
func (g *generator) guard(pieces []*piece, in scope) ([]Cond, scope) {
	shared := inequalities(before(pieces[0].rows, in.next))
	floors := slices.DeleteFunc(slices.Clone(pieces[0].floors), func(c Cond) bool {
		return c.Expr.LastVar() >= in.next || slices.ContainsFunc(in.floors, c.equal)
	})
	for _, p := range pieces[1:] {
		rows := inequalities(p.rows)
		shared = slices.DeleteFunc(shared, func(row poly.Row) bool { return !plainlyImplies(rows, row) })
		floors = slices.DeleteFunc(floors, func(c Cond) bool { return !slices.ContainsFunc(p.floors, c.equal) })
	}
	all := poly.System{Vars: g.vars, Ineqs: shared}
	needed := g.gist(all, in.rows)
	return append(conds(needed), floors...), scope{in.next, learn(in.rows, shared), slices.Concat(in.floors, floors)}
}

// learn adds the rows that are not plainly known.
func learn(known poly.System, rows []poly.Row) poly.System {
	known.Ineqs = slices.Clip(known.Ineqs)
	for _, row := range rows {
		if !plainlyImplies(known.Ineqs, row) {
			known.Ineqs = append(known.Ineqs, row)
		}
	}
	return known
}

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
	f.Span = span(g.gist(poly.System{Vars: g.vars, Ineqs: shared}, in.rows), v)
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
		bail.Out(errUnbounded)
	}
	return f, inner
}

// sharedBounds returns the pieces' bounds on the next variable that hold for all of them.
func (g *generator) sharedBounds(pieces []*piece, in scope) []poly.Row {
	if len(pieces) == 1 {
		return inequalities(endingAt(pieces[0].rows, in.next))
	}
	shadows := make([]poly.System, len(pieces))
	var shared, tried []poly.Row
	for i, p := range pieces {
		shadows[i] = poly.System{Vars: g.vars, Ineqs: inequalities(before(p.rows, in.next+1))}
	}
	for _, p := range pieces {
		for _, row := range inequalities(endingAt(p.rows, in.next)) {
			if slices.ContainsFunc(tried, func(r poly.Row) bool { return slices.Equal(r, row) }) {
				continue
			}
			tried = append(tried, row)
			if !slices.ContainsFunc(shadows, func(s poly.System) bool { return !g.implies(s, row) }) {
				shared = append(shared, row)
			}
		}
	}
	return shared
}

// hull returns each piece's own range, without the sides on which some piece fills the shared span.
func (g *generator) hull(pieces []*piece, in scope, shared poly.System) []Range {
	ranges := make([]Range, len(pieces))
	lower, upper := true, true
	for i, p := range pieces {
		own := g.gist(endingAt(p.rows, in.next), both(shared, before(p.rows, in.next)))
		ranges[i].Span = span(own, in.next)
		lower, upper = lower && len(ranges[i].Lower) > 0, upper && len(ranges[i].Upper) > 0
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
	if e.Floors[0].Coef > 0 {
		e = e.times(-1)
	}
	floor := e.Floors[0]
	e.Floors = nil
	r, slope := floor.Num.Plus(-1, e), e.Coef(f.Var)
	if floor.Coef != -floor.Den || r.LastVar() >= 0 || r.Const < 0 || r.Const >= floor.Den || num.Abs(slope) != 1 {
		return false
	}
	f.Step, f.Phase = floor.Den, variable(f.Var).Plus(-slope, e)
	return true
}
