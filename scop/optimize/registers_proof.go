package optimize

import (
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/scop/iset"
)

// packable reports whether an operand is shared by the rows of a tile and never changes under it.
func (t *registerTiling) packable(s *stmt, a *access, directions []direction) bool {
	if t.opts.NoScratch {
		return false
	}
	if t.row < 0 || !t.innermost() || a.writes() || a.Guard != nil || a.Access.Approximate || a.along(directions[t.row]) != still ||
		a.along(directions[t.col]) == still || a.along(directions[t.k]) == still || a.Type.Bits()%8 != 0 {
		return false
	}
	// A copy goes stale only if a write falls between two reads.
	var fed, overwritten bool
	for _, d := range t.graph.List {
		if d.From != a.Access && d.To != a.Access {
			continue
		}
		var edges []edge
		for _, e := range d.Edges {
			edges = append(edges, edge{from: t.planner.stmts[d.From.Stmt.Name], to: t.planner.stmts[d.To.Stmt.Name], system: e.System})
		}
		if len(t.within(among(edges, t.stmts...), t.outer...)) > 0 {
			fed, overwritten = fed || d.To == a.Access, overwritten || d.From == a.Access
		}
	}
	return !fed || !overwritten
}

func (t *registerTiling) legal() bool {
	for _, s := range t.mains {
		if !t.canHold(s, t.row, t.col, t.k) {
			return false
		}
	}
	if len(t.mains) > 1 && !bail.Must(t.image(t.mains[0]).IsDisjoint(t.budget, t.image(t.mains[1]))) {
		return false // each would always be in the other's way
	}
	if t.innermost() {
		return true
	}
	// The rectangle's loops sink below the inner ones, so they must carry nothing.
	edges := t.within(t.site.edges, without(t.axes, t.row, t.col)...)
	return !t.carries(edges, t.axes[t.col]) && (t.row < 0 || !t.carries(edges, t.axes[t.row]))
}

// image returns the iterations of the loops in which s runs.
func (b *band) image(s *stmt) iset.Set {
	var counters []iset.PwAff
	for _, a := range slices.Concat(b.outer, b.axes) {
		counters = append(counters, iset.Linear(s.space, a[s]))
	}
	return s.Domain.Apply(iset.MapFromPwAffs(s.space, "", counters...))
}

// canHold proves what tuning.RegisterTile.Hold asks for. Row or col may be -1.
func (b *band) canHold(s *stmt, row, col, k int) bool {
	directions := b.directions(s)
	first := 1 + len(b.scop.Params)
	if directions[k] == nil || directions[k].step(b.axes[k][s][first:]) != 1 || len(s.accesses) != len(s.Accesses) {
		return false
	}
	for _, d := range append(directions[len(b.axes):], directions[k]) {
		if !s.accumulates(d) {
			return false
		}
	}
	var sides []direction
	for _, i := range []int{row, col} {
		if i >= 0 {
			sides = append(sides, directions[i])
		}
	}
	for _, w := range s.accesses {
		if !w.writes() {
			continue
		}
		if w.rank(sides...) != len(sides) || w.Type != w.Access.Array.Elem ||
			!slices.ContainsFunc(s.accesses, func(a *access) bool { return a.Guard == nil && a.sameElement(w) }) {
			return false
		}
		for _, a := range s.accesses {
			if a.Access.Array == w.Access.Array && !a.sameElement(w) && b.meetInTile(s, w, a, []int{row, col, k}, directions[k]) {
				return false
			}
		}
	}
	return true
}

// meetInTile reports whether two accesses may touch one element in one run of a register tile over
// the given axes, of which the last is k. A run is a box within the domain, so with two instances
// it also holds those that they make by trading their values of k.
func (b *band) meetInTile(s *stmt, w, a *access, tile []int, step direction) bool {
	dims := s.Domain.Dims()
	pair := iset.SetSpace(b.scop.Params, "", 2*dims)
	x, y := make([]iset.PwAff, dims), make([]iset.PwAff, dims)
	for i := range dims {
		x[i], y[i] = iset.Var(pair, i), iset.Var(pair, dims+i)
	}
	at := func(a axis, instance []iset.PwAff) iset.PwAff {
		return iset.Linear(s.space, a[s]).Pullback(pair, instance)
	}
	k := b.axes[tile[len(tile)-1]]
	gap := at(k, y).Sub(at(k, x))
	tradedX, tradedY := make([]iset.PwAff, dims), make([]iset.PwAff, dims)
	for i := range dims {
		tradedX[i], tradedY[i] = x[i].Add(gap.Scale(step[i])), y[i].Sub(gap.Scale(step[i]))
	}
	meet := w.Access.Relation.ApplyRange(a.Access.Relation.Reverse()).Wrap().WithName("")
	for _, instance := range [][]iset.PwAff{x, y, tradedX, tradedY} {
		meet = meet.Intersect(s.Domain.Pullback(pair, instance))
	}
	for _, fixed := range slices.Concat(b.outer, without(b.axes, tile...)) {
		meet = meet.Intersect(at(fixed, x).Eq(at(fixed, y)))
	}
	return !bail.Must(meet.IsEmpty(b.budget))
}
