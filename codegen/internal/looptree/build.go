package looptree

import (
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/internal/scc"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/reduction"
	"github.com/facet/facet/scop/schedule"
)

// Beyond this many pieces in one loop, comparing them in pairs costs more than the guards it saves.
const maxCompared = 16

var errUnbounded = errors.New("a loop of the schedule has no bound")

// A generator keeps its first error. What it makes after that is thrown away.
type generator struct {
	poly.Solver
	params  []string
	vars    int // parameters plus the greatest depth
	windows map[*scop.Array][]scop.Window
	private []*scop.Array
	written map[*scop.Array]bool
}

// A scope is what is known at some place in the tree.
type scope struct {
	next   int             // the variable of a loop that starts here
	rows   poly.Polyhedron // hold here
	floors []Cond          // hold here
}

// Build makes the loops that run the statements of s in the order of tree.
func Build(b *iset.Budget, s *scop.Scop, tree *schedule.Tree) (*Tree, error) {
	g := &generator{Solver: poly.Solver{Budget: b}, params: s.Params, vars: len(s.Params), windows: map[*scop.Array][]scop.Window{}}
	g.written = writtenBy(s.Stmts)
	paths := map[string][]iset.PwAff{}
	g.collectPaths(tree.Root, nil, paths)
	if g.Err != nil {
		return nil, g.Err
	}
	if len(paths) != len(s.Stmts) {
		return nil, fmt.Errorf("the schedule orders %d statements, but the SCoP has %d", len(paths), len(s.Stmts))
	}
	domains := make([][]iset.Conjunction, len(s.Stmts))
	for i, stmt := range s.Stmts {
		var err error
		if domains[i], err = stmt.Domain.Conjunctions(b, g.params); err != nil {
			return nil, err
		}
		loops, ok := paths[stmt.Name]
		if !ok {
			return nil, fmt.Errorf("the schedule lacks statement %s", stmt.Name)
		}
		paths[stmt.Name] = g.completed(stmt, domains[i], loops)
		g.vars = max(g.vars, len(g.params)+len(paths[stmt.Name]))
	}
	for _, array := range s.Arrays {
		switch {
		case array.Kind != scop.Temp:
		case s.IsLanePrivate(array, tree):
			g.private = append(g.private, array)
		default:
			g.windows[array] = s.Windows(array, tree)
		}
	}
	var pieces []*piece
	for i, stmt := range s.Stmts {
		pieces = append(pieces, g.pieces(stmt, domains[i], paths[stmt.Name])...)
	}
	t := &Tree{Params: s.Params, Private: g.private, Windows: g.windows}
	t.Body = g.nodes(tree.Root, 0, pieces, scope{next: len(g.params), rows: poly.Polyhedron{Vars: g.vars}})
	if g.Err != nil {
		return nil, g.Err
	}
	t.ParamLimit = paramLimit(t)
	if t.ParamLimit < 1 {
		return nil, num.ErrOverflow
	}
	return t, nil
}

// collectPaths finds the functions of the loops around each statement below n.
func (g *generator) collectPaths(n schedule.Node, above []schedule.Loop, paths map[string][]iset.PwAff) {
	switch n := n.(type) {
	case *schedule.Band:
		g.collectPaths(n.Child, slices.Concat(above, n.Loops), paths)
	case *schedule.Sequence:
		for _, child := range n.Children {
			g.collectPaths(child, above, paths)
		}
	case *schedule.Leaf:
		path := make([]iset.PwAff, len(above))
		for i, loop := range above {
			at, ok := loop.At[n.Stmt]
			if !ok {
				g.Check(fmt.Errorf("a loop around %s does not place it", n.Stmt))
			}
			path[i] = at
		}
		paths[n.Stmt] = path
	}
}

// nodes generates the pieces below n, of whose loops the first done are already open.
func (g *generator) nodes(n schedule.Node, done int, pieces []*piece, in scope) []Node {
	if len(pieces) == 0 || g.Err != nil {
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
		f.MinThreadWork = loop.MinWork
		f.Tiles = g.tiles(loop.Registers, group, n.Stmts(), outer)
		f.Body = g.nodes(n, index+1, group, inner)
		g.finishSweep(f, n, index, group, outer)
		if loop.Kind == schedule.Vector {
			f.Private = g.privateTo(group)
			f.Packs = loop.Packs
			f.InOrder = loop.InOrder
			f.Lockstep = g.lockstep(n, index+1, group, inner)
		}
		out = append(out, guarded(when, f))
	}
	return out
}

func (g *generator) privateTo(pieces []*piece) []*scop.Array {
	return slices.DeleteFunc(slices.Clone(g.private), func(array *scop.Array) bool {
		return !slices.ContainsFunc(pieces, func(p *piece) bool { return len(p.run.Stmt.AccessesTo(array)) > 0 })
	})
}

// groups sorts pieces into those that have to share a loop over v, in the order in which they run.
func (g *generator) groups(n schedule.Node, loop schedule.Loop, pieces []*piece, v int) [][]*piece {
	if len(pieces) == 1 || len(pieces) > maxCompared {
		return [][]*piece{pieces}
	}
	if band, ok := n.(*schedule.Band); ok && loop.Kind == schedule.Vector {
		if _, alone := band.Child.(*schedule.Leaf); alone && len(g.params)+pieces[0].depth == v+1 &&
			len(reduction.Find(pieces[0].run.Stmt, true)) == 0 && !mayReadAhead(pieces[0].run.Stmt) {
			// Such a vector loop's iterations may run in any order. A reordered sum might wrap.
			return slices.Collect(slices.Chunk(pieces, 1))
		}
	}
	return scc.SourcesFirst(pieces, func(a, b *piece) bool { return g.mayPrecede(a, b, v) })
}

// mayReadAhead reports whether a statement reads other elements of an array than those that it writes.
func mayReadAhead(stmt *scop.Stmt) bool {
	return slices.ContainsFunc(stmt.Accesses, func(w *scop.Access) bool {
		return w.Kind != scop.Read && slices.ContainsFunc(stmt.AccessesTo(w.Array), func(r *scop.Access) bool { return r.Kind == scop.Read && !r.IsObviouslyAt(w) })
	})
}

// mayPrecede reports whether, in one run of the loop over v, a may run no later than b.
func (g *generator) mayPrecede(a, b *piece, v int) bool {
	// The counter of b goes into a column of its own, after that of a.
	second := before(b.rows, v+1).Map(v+2, func(row num.Vec) num.Vec {
		moved := row.Slice(0, 1+v).Resized(3 + v)
		moved.Set(2+v, row.At(1+v))
		return moved
	})
	order := num.Unit(3+v, 2+v)
	order.Set(1+v, num.Of(-1))
	return !g.IsEmpty(before(a.rows, v+1).Intersect(second), order)
}

// guard returns the conditions on the open loops that all pieces need and that are not yet known.
func (g *generator) guard(pieces []*piece, in scope) ([]Cond, scope) {
	shared := before(pieces[0].rows, in.next).HalfSpaces()
	floors := slices.DeleteFunc(slices.Clone(pieces[0].floors), func(c Cond) bool {
		return c.Expr.LastVar() >= in.next || slices.ContainsFunc(in.floors, c.equal)
	})
	for _, p := range pieces[1:] {
		shared = slices.DeleteFunc(shared, func(row num.Vec) bool { return !p.rows.PlainlyImplies(row) })
		floors = slices.DeleteFunc(floors, func(c Cond) bool { return !slices.ContainsFunc(p.floors, c.equal) })
	}
	when := append(conds(g.needed(shared, in.rows)), floors...)
	return when, scope{in.next, learn(in.rows, shared), slices.Concat(in.floors, floors)}
}
