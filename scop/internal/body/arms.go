package body

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/scop/internal/nest"
)

// A touch is a task that reads or writes memory.
type touch struct {
	*Task
	at *flow.Node
	// matters says where the task's result or effect counts, and runs where it is performed, which for a load may be more.
	matters, runs *sym.Cond
	merged        bool // into another, so that it is gone
}

// mergeArms joins what the arms of a segment's branches do to one element, which spares vectors their masks:
//
//	if (c) t[i] += u[i]; else t[i] -= u[i];   becomes   x = t[i], y = u[i], t[i] = c ? x + y : x - y
//
// An element is read only where the source touches it in the same iteration, and written only where the source writes it.
func (m *maker) mergeArms(s *segment) {
	guarded := slices.DeleteFunc(slices.Clone(s.touches), func(t *touch) bool { return t.matters == sym.True })
	if len(guarded) == 0 {
		return
	}
	m.spend(len(guarded) * len(s.touches) / 4)
	byPosition := func(a, b *touch) int { return a.position - b.position }
	slices.SortStableFunc(s.touches, byPosition)
	slices.SortStableFunc(guarded, byPosition)
	for i, load := range guarded {
		if load.Kind == Load {
			m.widen(s, load)
			m.reuse(s, guarded[:i], load)
		}
	}
	for _, store := range guarded {
		if store.Kind == Store {
			m.absorb(s, store)
		}
	}
}

// widen drops the inner conditions of a load's guard, as long as the element is touched whichever way they go.
func (m *maker) widen(s *segment, load *touch) {
	touched := sym.False
	for _, other := range s.touches {
		if other != load && sameElement(load, other) {
			touched = m.Or(touched, other.matters)
		}
	}
	if touched == sym.False {
		return
	}
	touched = m.Or(touched, load.matters)
	conditions := load.runs.Conjuncts()
	for kept := range conditions {
		if wider := m.And(conditions[:kept]...); m.excludes(wider, m.Not(touched)) {
			load.runs = wider
			load.Guard = m.guard(wider, load.at)
			return
		}
	}
}

// reuse replaces a load by an earlier one that has the same value wherever it matters.
func (m *maker) reuse(s *segment, earlier []*touch, load *touch) {
	for _, first := range earlier {
		if first.Kind != Load || first.merged || !sameElement(first, load) || !m.excludes(load.matters, m.Not(first.runs)) {
			continue
		}
		if !m.isDisturbed(s, first, load, load) {
			load.merged = true
			load.same = first.Task
			first.matters = m.Or(first.matters, load.matters)
			return
		}
	}
}

// absorb makes a store do the work of the one before it to the same element.
func (m *maker) absorb(s *segment, store *touch) {
	for _, first := range slices.Backward(s.touches[:slices.Index(s.touches, store)]) {
		if first.Kind != Store || first.merged || !sameElement(first, store) {
			continue
		}
		if m.isDisturbed(s, first, store, first) {
			return
		}
		shared, firstOnly, lastOnly := m.factor(first.matters, store.matters)
		either := m.Or(firstOnly, lastOnly)
		if m.excludes(m.Not(firstOnly), m.Not(lastOnly)) {
			either = sym.True
		}
		if lastOnly != sym.True {
			store.Args[0] = m.choose(lastOnly, store.Args[0], first.Args[0], store.at)
		}
		store.matters = m.And(shared, either)
		store.Guard = m.guard(store.matters, store.at)
		first.merged = true
		s.effects = slices.DeleteFunc(s.effects, func(t *Task) bool { return t == first.Task })
		return
	}
}

// factor returns the conjuncts with which two conditions both start, and the rest of each.
func (m *maker) factor(a, b *sym.Cond) (shared, restOfA, restOfB *sym.Cond) {
	x, y := a.Conjuncts(), b.Conjuncts()
	n := 0
	for n < min(len(x), len(y)) && x[n] == y[n] {
		n++
	}
	return m.And(x[:n]...), m.And(x[n:]...), m.And(y[n:]...)
}

// isDisturbed reports whether something between two touches keeps one of them from moving to the other.
func (m *maker) isDisturbed(s *segment, first, last, moved *touch) bool {
	element := moved.Accesses[0]
	return slices.ContainsFunc(s.touches, func(t *touch) bool {
		if t.merged || t.position <= first.position || t.position >= last.position {
			return false
		}
		conflicts := t.ReadsAll && element.Write || slices.ContainsFunc(t.Accesses, func(a *nest.Access) bool {
			return (a.Write || element.Write) && mayMeet(a, element)
		})
		return conflicts && !m.excludes(t.matters, moved.matters)
	})
}

func sameElement(a, b *touch) bool {
	if a.Kind == Compute || b.Kind == Compute {
		return false
	}
	x, y := a.Accesses[0], b.Accesses[0]
	return x.Array == y.Array && !x.Approximate && !y.Approximate && a.Type == b.Type && a.Instr.Align == b.Instr.Align &&
		slices.EqualFunc(x.Subscripts, y.Subscripts, sym.Poly.Equal)
}

// mayMeet reports whether two accesses of one iteration may touch the same byte.
func mayMeet(a, b *nest.Access) bool {
	if a.Array != b.Array {
		return false
	}
	gap := b.Offset.Sub(a.Offset)
	if a.Unbounded || b.Unbounded || a.Base != b.Base || !gap.IsConst() || !a.Size.IsConst() || !b.Size.IsConst() {
		return true
	}
	return gap.Const < a.Size.Const && -gap.Const < b.Size.Const
}

// maxSplits bounds the tests that excludes tries both ways.
const maxSplits = 10

// excludes reports whether two conditions were found never to hold together, whatever the outcome of each test in them.
func (m *maker) excludes(a, b *sym.Cond) bool { return m.isAbsurd(m.And(a, b), maxSplits) }

func (m *maker) isAbsurd(c *sym.Cond, splits int) bool {
	if c == sym.True || c == sym.False || splits == 0 {
		return c == sym.False
	}
	m.spend(len(c.Args))
	test := c
	for len(test.Args) > 0 {
		test = test.Args[0]
	}
	given := func(fact *sym.Cond) *sym.Cond {
		return m.Rewrite(c, func(leaf *sym.Cond) *sym.Cond {
			switch {
			case leaf == fact || m.areRivalCases(fact, m.Not(leaf)):
				return sym.True
			case leaf == m.Not(fact) || m.areRivalCases(fact, leaf):
				return sym.False
			}
			return leaf
		})
	}
	return m.isAbsurd(given(test), splits-1) && m.isAbsurd(given(m.Not(test)), splits-1)
}

// areRivalCases reports whether two tests pick different cases of a switch.
func (m *maker) areRivalCases(a, b *sym.Cond) bool {
	x, isCase := m.Case(a.Value)
	y, isAlsoCase := m.Case(b.Value)
	return isCase && isAlsoCase && a.Kind == sym.Data && b.Kind == sym.Data && x.X == y.X && x.Y != y.Y
}

// note records that a task touches memory at a node, under a guard.
func (m *maker) note(t *Task, at *flow.Node, guard *sym.Cond) {
	if len(t.Accesses) > 0 || t.ReadsAll {
		s := m.site(at).segment
		s.touches = append(s.touches, &touch{Task: t, at: at, matters: guard, runs: guard})
	}
}
