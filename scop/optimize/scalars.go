package optimize

import (
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A web is a scalar with the statements that use it. The scalar is private if each iteration of the
// loops around all of them writes it before reading it: then every such iteration can have a copy
// of its own, and the scalar no longer orders them.
type web struct {
	scalar *scop.Array
	users  []*scop.Stmt
	loops  []schedule.Loop // around all users
	steps  []schedule.Node // the body of the innermost of those loops
}

// freeScalars gives each private scalar one element per iteration, unless it lives within one
// iteration of the innermost loop and would need more room than the arrays around it. With
// noScratch, only the program's own elements are given.
func (m *rewrite) freeScalars(noScratch bool) {
	for _, scalar := range slices.Clone(m.Arrays) {
		if scalar.Kind != scop.Scalar || scalar.LiveOut {
			continue
		}
		w := m.web(scalar)
		deeper := slices.ContainsFunc(w.users, func(s *scop.Stmt) bool { return s.Domain.Dims() > len(w.loops) })
		if len(w.loops) == 0 || !deeper && len(w.loops) > w.arrayDims() || !m.private(w) {
			continue
		}
		if !m.mapOntoElement(w) {
			if noScratch {
				continue
			}
			m.expand(w)
		}
		m.Arrays = slices.DeleteFunc(m.Arrays, func(a *scop.Array) bool { return a == scalar })
	}
}

func accessesTo(stmt *scop.Stmt, array *scop.Array) []*scop.Access {
	return slices.DeleteFunc(slices.Clone(stmt.Accesses), func(a *scop.Access) bool { return a.Array != array })
}

func (m *rewrite) web(scalar *scop.Array) *web {
	w := &web{scalar: scalar}
	for _, stmt := range m.Stmts {
		if len(accessesTo(stmt, scalar)) > 0 {
			w.users = append(w.users, stmt)
		}
	}
	for n := m.Schedule.Root; len(w.users) > 0; {
		switch node := n.(type) {
		case *schedule.Leaf:
			return w
		case *schedule.Band:
			w.loops, n = append(w.loops, node.Loops...), node.Child
		case *schedule.Sequence:
			w.steps = node.Children
			first := w.step(w.users[0])
			if slices.ContainsFunc(w.users, func(s *scop.Stmt) bool { return w.step(s) != first }) {
				return w
			}
			w.steps, n = nil, node.Children[first]
		}
	}
	return w
}

// step returns the place of stmt in the body of the web's loops, or -1.
func (w *web) step(stmt *scop.Stmt) int {
	return slices.IndexFunc(w.steps, func(n schedule.Node) bool { return slices.Contains(n.Stmts(), stmt.Name) })
}

// counters returns the iteration of the web's loops to which an instance of stmt belongs.
func (w *web) counters(stmt *scop.Stmt) []iset.PwAff {
	counters := make([]iset.PwAff, len(w.loops))
	for i, loop := range w.loops {
		counters[i] = loop.At[stmt.Name]
	}
	return counters
}

func (w *web) iteration(stmt *scop.Stmt) iset.Map {
	return iset.MapFromPwAffs(stmt.Domain.Space(), "", w.counters(stmt)...).IntersectDomain(stmt.Domain)
}

// covers reports whether, in each iteration in which user runs, one of the others runs.
func (m *rewrite) covers(w *web, others []*scop.Stmt, user *scop.Stmt) bool {
	if len(others) == 0 {
		return false
	}
	cover := w.iteration(others[0]).Range()
	for _, other := range others[1:] {
		cover = cover.Union(w.iteration(other).Range())
	}
	needed := w.iteration(user).Range()
	return bail.Must(needed.IsSubset(m.budget, cover)) || bail.Must(needed.IntersectParams(m.Context).IsSubset(m.budget, cover))
}

func (m *rewrite) private(w *web) bool {
	if len(w.steps) == 0 {
		return false
	}
	for _, user := range w.users {
		accesses := accessesTo(user, w.scalar)
		reads := slices.ContainsFunc(accesses, func(a *scop.Access) bool { return a.Kind == scop.Read })
		if !reads || accesses[0].Kind == scop.MustWrite {
			continue
		}
		earlier := slices.DeleteFunc(slices.Clone(w.users), func(s *scop.Stmt) bool {
			return w.step(s) >= w.step(user) || accessesTo(s, w.scalar)[0].Kind != scop.MustWrite
		})
		if !m.covers(w, earlier, user) {
			return false
		}
	}
	return true
}

// redirect makes the users access an element of array instead of the scalar.
func (w *web) redirect(array *scop.Array, subscripts func(user *scop.Stmt) []iset.PwAff) {
	for _, user := range w.users {
		at := subscripts(user)
		for _, a := range accessesTo(user, w.scalar) {
			a.Array, a.Subscripts, a.Relation = array, slices.Clone(at), iset.MapFromPwAffs(user.Domain.Space(), array.Name, at...)
		}
	}
}

// arrayDims returns the most dimensions of an array that the users touch, and at least 1.
func (w *web) arrayDims() int {
	dims := 1
	for _, user := range w.users {
		for _, a := range user.Accesses {
			dims = max(dims, a.Array.Dims)
		}
	}
	return dims
}

// expand moves the scalar to a new array. That has no more dimensions than the arrays around it,
// so a loop over time steps reuses it.
func (m *rewrite) expand(w *web) {
	dims := min(w.arrayDims(), len(w.loops))
	temp := &scop.Array{Name: w.scalar.Name, Kind: scop.Temp, Dims: dims, Elem: w.scalar.Elem}
	m.Arrays = append(m.Arrays, temp)
	w.redirect(temp, func(user *scop.Stmt) []iset.PwAff { return w.counters(user)[len(w.loops)-dims:] })
	m.done |= expanded
}

// mapOntoElement moves the scalar to an element that its last user overwrites anyway, if nothing
// else touches that element while the scalar lives.
func (m *rewrite) mapOntoElement(w *web) bool {
	last := w.users[len(w.users)-1]
	if _, alone := w.steps[w.step(last)].(*schedule.Leaf); !alone || !w.countsItsLoops(last, m.Params) {
		return false
	}
	var homes []*scop.Access
	for i, op := range last.Body {
		usedLater := slices.ContainsFunc(last.Body[i:], func(o *scop.Op) bool { return o.Access != nil && o.Access.Array == w.scalar })
		if !usedLater && m.isHome(op, w.scalar) {
			homes = append(homes, op.Access)
		}
	}
	// An element that moves along its row with the innermost loop suits vectors best.
	slices.SortStableFunc(homes, func(a, b *scop.Access) int { return w.rowRank(a) - w.rowRank(b) })
	for _, home := range homes {
		if !m.canHost(w, home) {
			continue
		}
		w.redirect(home.Array, func(user *scop.Stmt) []iset.PwAff {
			subscripts := make([]iset.PwAff, len(home.Subscripts))
			for i, subscript := range home.Subscripts {
				subscripts[i] = subscript.Pullback(user.Domain.Space(), w.counters(user))
			}
			return subscripts
		})
		for _, user := range w.users {
			m.dropSelfCopies(user)
		}
		m.done |= mapped
		return true
	}
	return false
}

// isHome reports whether op always overwrites one whole element of memory that could hold the scalar.
func (m *rewrite) isHome(op *scop.Op, scalar *scop.Array) bool {
	if op.Kind != scop.Store || op.Guard != nil || op.Access.Kind != scop.MustWrite || op.Access.Approximate {
		return false
	}
	// The scalar's loads and stores have no instruction of their own, so they promise the type's alignment.
	if op.Instr != nil && op.Instr.Align != 0 && op.Instr.Align < m.Func.Module().Layout.AlignOf(op.Type) {
		return false
	}
	array := op.Access.Array
	return array.Kind == scop.Memory && array.Dims > 0 && len(array.InPlace) == 0 && op.Type == scalar.Elem && op.Type == array.Elem
}

// countsItsLoops reports whether the iterators of stmt are the counters of the web's loops.
func (w *web) countsItsLoops(stmt *scop.Stmt, params []string) bool {
	if stmt.Domain.Dims() != len(w.loops) {
		return false
	}
	for dim, counter := range w.counters(stmt) {
		unit := make([]int64, 1+len(params)+len(w.loops))
		unit[1+len(params)+dim] = 1
		if row, _ := counter.Linear(params); !slices.Equal(row, unit) {
			return false
		}
	}
	return true
}

func (w *web) rowRank(a *scop.Access) int {
	if a.Subscripts[len(a.Subscripts)-1].InvolvesDim(len(w.loops) - 1) {
		return 0
	}
	return 1
}

func (m *rewrite) canHost(w *web, home *scop.Access) bool {
	first, last := w.users[0], home.Stmt
	innermost := len(w.loops) - 1
	if !slices.ContainsFunc(home.Subscripts, func(f iset.PwAff) bool { return f.InvolvesDim(innermost) }) {
		return false
	}
	for _, user := range w.users {
		if user != last && (w.step(user) >= w.step(last) || !m.covers(w, []*scop.Stmt{last}, user)) {
			return false
		}
	}
	element := home.Relation.ApplyDomain(w.iteration(last))
	for _, stmt := range m.Stmts {
		if step := w.step(stmt); step < w.step(first) || step > w.step(last) {
			continue
		}
		for _, a := range w.during(stmt, home) {
			if a.Array == home.Array && !bail.Must(a.Relation.ApplyDomain(w.iteration(stmt)).IsDisjoint(m.budget, element)) {
				return false
			}
		}
	}
	return true
}

// during returns the accesses of stmt that may happen after the scalar's first write and before
// home takes its final value.
func (w *web) during(stmt *scop.Stmt, home *scop.Access) []*scop.Access {
	switch _, alone := w.steps[w.step(stmt)].(*schedule.Leaf); {
	case stmt == home.Stmt:
		return stmt.Accesses[:slices.Index(stmt.Accesses, home)]
	case stmt == w.users[0] && alone && stmt.Domain.Dims() == len(w.loops):
		start := slices.Index(stmt.Accesses, accessesTo(stmt, w.scalar)[0])
		return stmt.Accesses[start:]
	}
	return stmt.Accesses
}

// dropSelfCopies removes a statement's only write if it stores what was just loaded from there.
func (m *rewrite) dropSelfCopies(stmt *scop.Stmt) {
	if len(stmt.Accesses) != 2 || slices.ContainsFunc(stmt.Body, func(op *scop.Op) bool { return op.Kind == scop.Compute }) {
		return
	}
	read, write := stmt.Accesses[0], stmt.Accesses[1]
	store := stmt.Body[len(stmt.Body)-1]
	if store.Access == write && store.Kind == scop.Store && store.Args[0].Access == read && read.Array == write.Array &&
		!read.Approximate && !write.Approximate && bail.Must(read.Relation.IntersectDomain(stmt.Domain).IsEqual(m.budget, write.Relation.IntersectDomain(stmt.Domain))) {
		m.replace(stmt)
	}
}
