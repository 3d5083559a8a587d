package looptree

import (
	"maps"
	"slices"
	"strings"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/schedule"
)

// sweptTogether returns a piece for each of several tiles with rows in lanes, in the order in which they run, if they can share
// one loop. Otherwise it returns nil.
func sweptTogether(plans []schedule.RegisterTile, pieces []*piece, order []string) (members []*piece) {
	if len(plans) < 2 {
		return nil
	}
	for _, name := range order {
		i := slices.IndexFunc(plans, func(plan schedule.RegisterTile) bool { return plan.Stmt == name })
		if i < 0 {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(pieces), func(p *piece) bool { return p.run.Stmt.Name != name })
		plan := plans[i]
		if !plan.HasRowsInLanes() || plan.Rows != plans[0].Rows || plan.Lanes != plans[0].Lanes || len(own) != 1 || !own[0].hasAtMost(plan.Rows) {
			return nil
		}
		members = append(members, own[0])
	}
	if slices.ContainsFunc(members, func(p *piece) bool { return p.depth != members[0].depth }) {
		return nil
	}
	return members
}

// hasAtMost reports whether the innermost loop of a piece plainly has no more than so many trips. If all pieces have them in a
// rectangle, none then has any outside it.
func (p *piece) hasAtMost(trips int) bool {
	rows := p.rows.HalfSpaces()
	last := 0
	for _, row := range rows {
		last = max(last, row.Last())
	}
	for _, lower := range rows {
		for _, upper := range rows {
			width := num.Combine(num.Of(1), lower, num.Of(1), upper)
			if lower.At(last).Is(1) && width.IsConstant() && width.At(0).Cmp(num.Of(int64(trips))) < 0 {
				return true
			}
		}
	}
	return false
}

// join returns a piece that lies in all the members, and whose statement runs theirs one after another.
func join(members []*piece) *piece {
	run := &Run{Stmt: &scop.Stmt{}, Subscripts: map[*scop.Access][]Piecewise{}, Values: map[*scop.Op]Piecewise{}}
	whole := &piece{run: run, depth: members[0].depth, rows: members[0].rows}
	var names []string
	for _, p := range members {
		names = append(names, p.run.Stmt.Name)
		run.Stmt.Body = append(run.Stmt.Body, p.run.Stmt.Body...)
		run.Stmt.Accesses = append(run.Stmt.Accesses, p.run.Stmt.Accesses...)
		maps.Copy(run.Subscripts, p.run.Subscripts)
		maps.Copy(run.Values, p.run.Values)
		whole.rows = whole.rows.Intersect(p.rows)
		whole.floors = append(whole.floors, p.floors...)
	}
	run.Stmt.Name = strings.Join(names, " and ")
	return whole
}

// finishSweep gives a tile with rows in lanes its edges, or takes it from its loop, which is number index of n.
func (g *generator) finishSweep(f *For, n schedule.Node, index int, pieces []*piece, in scope) {
	if !slices.ContainsFunc(f.Tiles, func(t *Tile) bool { return t.HasRowsInLanes() }) {
		return
	}
	band := n.(*schedule.Band)
	loops, child := band.Loops[index:], band.Child
	if inner, isBand := child.(*schedule.Band); isBand && len(loops) == 1 {
		loops, child = slices.Concat(loops, inner.Loops), inner.Child
	}
	if len(f.Tiles) > 1 || len(loops) != 2 {
		f.Tiles = nil
		return
	}
	var turned []*piece
	for _, p := range pieces {
		stmt := p.run.Stmt
		if q := g.project(stmt, p.origin.interchanged(1+f.Var), g.layoutOf(stmt), p.depth); q != nil {
			turned = append(turned, q)
		}
	}
	f.Tiles[0].ByRows = g.nodes(&schedule.Band{Loops: []schedule.Loop{{At: loops[1].At}, {At: loops[0].At}}, Child: child}, 0, turned, in)
}

// interchanged returns l with the counters in a column and the next in each other's place. Only equalities have counters.
func (l lifted) interchanged(column int) lifted {
	l.eqs = slices.Clone(l.eqs)
	for i, row := range l.eqs {
		l.eqs[i] = row.With(column, row.At(column+1)).With(column+1, row.At(column))
	}
	return l
}
