package passmgr

import (
	"slices"

	"github.com/facet/facet/callgraph"
	"github.com/facet/facet/ir"
)

type slot struct {
	analysis anyAnalysis
	unit     any
}

type entry struct {
	slot
	result           any
	err              error
	dependents       []*entry
	running, dropped bool
}

// owner returns the unit under which results on unit are listed: parts share their function's list.
func owner(unit any) any {
	if part, ok := unit.(Part); ok {
		return part.Owner()
	}
	return unit
}

func (m *Manager) compute(a anyAnalysis, unit any) *entry {
	e := &entry{slot: slot{a, unit}, running: true}
	m.cache[e.slot] = e
	outer := m.computing
	m.computing = e
	defer func() {
		if m.computing = outer; e.running { // the analysis panicked
			m.drop(e)
		}
	}()
	e.result, e.err = a.run(m, unit)
	e.running = false
	m.owned[owner(unit)] = append(m.owned[owner(unit)], e)
	if m.walk != nil {
		m.walk.watch(e)
	}
	return e
}

func (m *Manager) dependOn(e *entry) {
	user := m.computing
	if n := len(e.dependents); user == nil || n > 0 && e.dependents[n-1] == user {
		return
	}
	if len(e.dependents) == cap(e.dependents) {
		e.dependents = slices.DeleteFunc(e.dependents, (*entry).isDropped)
		e.dependents = slices.Grow(e.dependents, len(e.dependents)) // keeps the sweeps rare
	}
	e.dependents = append(e.dependents, user)
}

func (e *entry) isDropped() bool { return e.dropped }

// drop removes e and all that was computed from it.
func (m *Manager) drop(e *entry) {
	for work := []*entry{e}; len(work) > 0; {
		e, work = work[len(work)-1], work[:len(work)-1]
		if !e.dropped {
			delete(m.cache, e.slot)
			work = append(work, e.dependents...)
			*e = entry{slot: e.slot, dropped: true}
		}
	}
}

// sweep drops the results listed under one owner that kept does not keep.
func (m *Manager) sweep(owner any, kept Preserved) {
	entries, ok := m.owned[owner]
	if !ok {
		return
	}
	for _, e := range entries {
		if !kept.keeps(e.analysis) {
			m.drop(e)
		}
	}
	if entries = slices.DeleteFunc(entries, (*entry).isDropped); len(entries) == 0 {
		delete(m.owned, owner)
	} else {
		m.owned[owner] = entries
	}
}

// Invalidate records that unit has changed. It drops every result that kept does not keep: on the
// unit, on the units inside it and on those around it. [Pass.Apply] calls it; a pass needs it only
// to use analyses between its own edits, or to report a change to some other unit.
func (m *Manager) Invalidate(unit any, kept Preserved) {
	if kept.all {
		return
	}
	switch u := owner(unit).(type) {
	case *ir.Module:
		for owner := range m.owned {
			m.sweep(owner, kept)
		}
		if !kept.has(CallGraph) && m.walk == nil {
			m.graph, m.edited = nil, nil
		}
	case *callgraph.SCC:
		for _, n := range u.Nodes() {
			m.invalidateFunc(n.Func(), kept)
		}
		m.sweep(u, kept)
		if m.walk != nil {
			m.walk.invalidateAncestors(m, kept)
		}
	case *ir.Func:
		m.invalidateFunc(u, kept)
		if m.graph != nil {
			if n := m.graph.Node(u); n != nil {
				m.sweep(n.SCC(), kept)
			}
		}
	default:
		m.sweep(u, kept)
	}
	m.sweep(m.module, kept)
}

func (m *Manager) invalidateFunc(f *ir.Func, kept Preserved) {
	m.sweep(f, kept)
	if n := len(m.edited); m.graph != nil && !kept.has(CallGraph) && (n == 0 || m.edited[n-1] != f) {
		m.edited = append(m.edited, f)
	}
}

// Forget drops the results on a function and its parts, or on an SCC, and those computed from them.
// It frees their memory when the unit has been deleted or will not be looked at again.
func (m *Manager) Forget(unit any) { m.sweep(owner(unit), Keep()) }
