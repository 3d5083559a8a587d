package passmgr

import (
	"errors"
	"fmt"

	"github.com/facet/facet/callgraph"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// A walk is the state of a running ForEachSCC.
type walk struct {
	ref     *callgraph.RefSCC
	left    map[*callgraph.RefSCC]bool
	inlined map[[2]*ir.Func]bool
	// ahead lists by analysis the results that may be about an ancestor of the current SCC. Each is
	// looked at once, so tracking them costs no more than computing them did.
	ahead map[anyAnalysis][]*entry
}

func (w *walk) watch(e *entry) { w.ahead[e.analysis] = append(w.ahead[e.analysis], e) }

// invalidateAncestors allows for an SCC pass that changed its callers. Only results on reference SCCs
// that the walk has left behind are sure to be untouched.
func (w *walk) invalidateAncestors(m *Manager, kept Preserved) {
	for analysis, entries := range w.ahead {
		if kept.keeps(analysis) {
			continue
		}
		for _, e := range entries {
			if !e.dropped && !w.passed(m.graph, e.unit) {
				m.drop(e)
			}
		}
		delete(w.ahead, analysis)
	}
}

func (w *walk) passed(g *callgraph.Graph, unit any) bool {
	var ref *callgraph.RefSCC
	switch u := owner(unit).(type) {
	case *callgraph.SCC:
		ref = u.RefSCC()
	case *ir.Func:
		if n := g.Node(u); n != nil && n.Formed() {
			ref = n.SCC().RefSCC()
		}
	}
	return w.left[ref]
}

// enter moves the walk to a reference SCC. The pieces of one that has died inherit its history, or
// splitting it and joining it again could go on forever.
func (w *walk) enter(ref *callgraph.RefSCC) {
	if w.ref != nil && !w.ref.Dead() && w.ref.Before(ref) {
		clear(w.inlined)
		w.left[w.ref] = true
	}
	delete(w.left, ref)
	w.ref = ref
}

// ForEachSCC runs p on the SCCs of the call graph, callees first, in the order of
// [callgraph.Graph.PostOrder]. When a pass splits or merges its SCC, what is left of p is skipped and
// all of p runs on each new SCC.
func ForEachSCC(p Pass[*callgraph.SCC]) Pass[*ir.Module] {
	return Compose("cgscc("+p.Name+")", func(m *Manager, _ *ir.Module) (anyChanged bool, err error) {
		if m.walk != nil {
			return false, errors.New("a walk over the call graph cannot start inside another")
		}
		m.walk = &walk{left: map[*callgraph.RefSCC]bool{}, inlined: map[[2]*ir.Func]bool{}, ahead: map[anyAnalysis][]*entry{}}
		defer func() { m.walk = nil }()
		for _, e := range m.cache {
			m.walk.watch(e)
		}
		for c := range m.Graph().PostOrder() {
			m.walk.enter(c.RefSCC())
			changed, err := p.Apply(m, c)
			anyChanged = anyChanged || changed
			if err != nil {
				return anyChanged, err
			}
			if !m.alive(c) {
				m.Forget(c)
			}
		}
		return anyChanged, nil
	})
}

// FirstInlining records that callee is about to be inlined into caller, and reports whether that is
// safe from going on forever. An inliner asks once for each pair on each visit to an SCC. The answer
// is false if callee is in the current reference SCC and the pair has been recorded there before:
// inlining such an edge can split an SCC and bring the edge back.
func (m *Manager) FirstInlining(caller, callee *ir.Func) bool {
	if m.walk == nil {
		return true
	}
	edge := [2]*ir.Func{caller, callee}
	if m.walk.inlined[edge] {
		return false
	}
	g := m.Graph()
	if from, to := g.Node(caller), g.Node(callee); from != nil && to != nil && from.SCC().RefSCC() == to.SCC().RefSCC() {
		m.walk.inlined[edge] = true
	}
	return true
}

// Devirt runs p, and repeats it up to limit times while it turns indirect calls into direct ones.
func Devirt(limit int, p Pass[*callgraph.SCC]) Pass[*callgraph.SCC] {
	name := fmt.Sprintf("devirt<%d>(%s)", limit, p.Name)
	return Compose(name, func(m *Manager, c *callgraph.SCC) (bool, error) {
		before := takeCensus(c)
		for repeats := 0; ; repeats++ {
			changed, err := p.Apply(m, c)
			if err != nil || !changed || repeats >= limit || !m.alive(c) {
				return changed || repeats > 0, err
			}
			after := takeCensus(c)
			if !before.turnedDirect(after) {
				return true, nil
			}
			before = after
		}
	})
}

// A census describes the calls of an SCC.
type census struct {
	indirect []*ir.Instr
	direct   int
}

func takeCensus(c *callgraph.SCC) (calls census) {
	for _, f := range c.Funcs() {
		for in := range f.Instrs() {
			switch {
			case !in.IsCall():
			case in.CalledFunc() == nil:
				calls.indirect = append(calls.indirect, in)
			case in.Intrinsic() == intrinsic.None:
				calls.direct++
			}
		}
	}
	return calls
}

// turnedDirect looks at the old calls, and then at the totals, for passes that replace instructions.
func (c census) turnedDirect(after census) bool {
	for _, in := range c.indirect {
		if in.Block() != nil && in.CalledFunc() != nil {
			return true
		}
	}
	return len(after.indirect) < len(c.indirect) && after.direct > c.direct
}
