package body

import (
	"math/big"
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// A variable carries a value between segments. A phi has two: its predecessors set a carrier,
// from which the phi takes its value. Most of those copies vanish when variables share a scalar.
type variable struct {
	id       int
	value    ir.Value
	phi      *ir.Instr // of a carrier
	isolated bool
	scalar   *Scalar
	// clashes has a bit for each variable that is needed while this one holds another value.
	clashes big.Int
}

// A read happens at the start of its node.
type read struct {
	task *Task
	// current reports that it sees the writes of earlier nodes in the segment.
	current bool
}

// A write happens at the end of its node, at the same time as the others there.
type write struct {
	to    *variable
	task  *Task
	value ir.Value  // what is copied, if this is a copy
	from  *variable // the variable that already holds the value, if any
	// needless reports that the scalar already holds the value.
	needless bool
}

func (m *maker) newVariable(v ir.Value) *variable {
	x := &variable{id: len(m.variables), value: v}
	x.scalar = &Scalar{Value: v, Type: v.Type(), members: []*variable{x}}
	m.variables = append(m.variables, x)
	return x
}

// variableOf returns the variable in which an instruction leaves its result.
func (m *maker) variableOf(in *ir.Instr) *variable {
	if m.crossing[in] == nil {
		v := m.newVariable(in)
		m.crossing[in] = v
		m.pending = append(m.pending, func() {
			home := m.NodeOf(in)
			t := m.task(in, home)
			m.addWrite(home, &write{to: v, task: t, value: in, from: m.site(home).carrierOf(in)})
		})
	}
	return m.crossing[in]
}

func (s *site) carrierOf(phi *ir.Instr) *variable {
	for _, r := range s.reads {
		if r.task.variable.phi == phi {
			return r.task.variable
		}
	}
	return nil
}

func (m *maker) read(v *variable, at *flow.Node, current bool) *Task {
	t := &Task{Kind: Load, Type: v.value.Type(), variable: v}
	here := m.site(at)
	here.uses = append(here.uses, v)
	here.reads = append(here.reads, read{t, current})
	return t
}

func (m *maker) copyInto(to *variable, v ir.Value, at *flow.Node) {
	v = m.Resolve(v)
	if c, ok := v.(*ir.Const); ok && c.IsUndef() && to.phi != nil {
		m.addWrite(at, &write{to: to, task: invariant(ir.Zero(v.Type())), value: v})
		return
	}
	if slices.ContainsFunc(m.site(at).writes, func(w *write) bool { return w.to == to }) {
		return
	}
	t := m.task(v, at)
	if t.variable != nil && t.variable.phi == v {
		m.variableOf(t.variable.phi) // links the two carriers
	}
	m.addWrite(at, &write{to: to, task: t, value: v})
}

func (m *maker) addWrite(at *flow.Node, w *write) {
	m.site(at).writes = append(m.site(at).writes, w)
	// Whichever of these the write turns out to need, they must add no variable by then.
	for _, c := range m.guardOf(at).Conjuncts() {
		m.test(c, at)
	}
}

// findSources tells each copy which variable holds its value already.
func (m *maker) findSources() {
	for _, node := range m.Nodes {
		here := m.site(node)
		for _, w := range here.writes {
			in := m.Defines(w.value)
			switch {
			case w.from != nil || in == nil || m.crossing[in] == w.to:
			case m.crossing[in] != nil && (w.task.variable != nil || m.site(m.NodeOf(in)).segment == here.segment):
				w.from = m.crossing[in]
				if m.NodeOf(in) != node {
					here.uses = append(here.uses, w.from)
				}
			}
		}
	}
}

// findClashes works out which variables are live after each node, and so which cannot share.
func (m *maker) findClashes(results []*variable) {
	liveIn := make([]big.Int, len(m.Nodes))
	liveOut := func(node *flow.Node) *big.Int {
		live := new(big.Int)
		for _, next := range node.Next {
			live.Or(live, &liveIn[next.Number])
		}
		for i := 0; node == m.Root.Back && i < len(results); i++ {
			live.SetBit(live, results[i].id, 1)
		}
		return live
	}
	for changed := true; changed; {
		changed = false
		m.spend(len(m.Nodes) * (5 + len(m.variables)/64))
		for _, node := range slices.Backward(m.Nodes) {
			live := liveOut(node)
			for _, w := range m.site(node).writes {
				live.SetBit(live, w.to.id, 0)
			}
			for _, v := range m.site(node).uses {
				live.SetBit(live, v.id, 1)
			}
			if live.Cmp(&liveIn[node.Number]) != 0 {
				liveIn[node.Number].Set(live)
				changed = true
			}
		}
	}
	for _, node := range m.Nodes {
		writes := m.site(node).writes
		for _, w := range writes {
			others := liveOut(node)
			if w.from != nil {
				others.SetBit(others, w.from.id, 0)
			}
			for _, x := range writes {
				differs := uint(1)
				if x == w || x.value != nil && x.value == w.value {
					differs = 0
				}
				others.SetBit(others, x.to.id, differs)
			}
			w.to.clashes.Or(&w.to.clashes, others)
		}
	}
}

// coalesce lets the two ends of a copy share a scalar wherever they do not clash, inner loops first.
func (m *maker) coalesce(results []*variable) {
	if len(m.variables) == 0 {
		return
	}
	m.findSources()
	m.findClashes(results)
	nodes := slices.Clone(m.Nodes)
	slices.SortStableFunc(nodes, func(a, b *flow.Node) int { return b.Loop.Depth - a.Loop.Depth })
	for _, node := range nodes {
		for _, w := range m.site(node).writes {
			if w.from != nil {
				m.share(w.from.scalar, w.to.scalar)
			}
		}
	}
	for _, node := range m.Nodes {
		here := m.site(node)
		for _, v := range here.uses {
			m.mention(v.scalar, node)
		}
		for _, w := range here.writes {
			m.mention(w.to.scalar, node)
			w.needless = w.from != nil && w.from.scalar == w.to.scalar || m.isRepeat(w, node)
		}
	}
}

func (m *maker) share(a, b *Scalar) {
	if a == b {
		return
	}
	m.spend(len(a.members) * len(b.members))
	for _, x := range a.members {
		for _, y := range b.members {
			if x.isolated || y.isolated || x.clashes.Bit(y.id) == 1 || y.clashes.Bit(x.id) == 1 {
				return
			}
		}
	}
	for _, y := range b.members {
		y.scalar = a
	}
	a.members = append(a.members, b.members...)
}

// mention narrows down what holds wherever a scalar is used. Its writes need not test that.
func (m *maker) mention(s *Scalar, at *flow.Node) {
	guard := m.guardOf(at)
	if s.guard != nil {
		guard = m.And(slices.DeleteFunc(slices.Clone(s.guard.Conjuncts()), func(c *sym.Cond) bool { return !guard.Includes(c) })...)
	}
	s.guard = guard
}

// isRepeat reports whether the only way to a node has just given the scalar the same value, as
// happens where a guard skips a rotated loop.
func (m *maker) isRepeat(w *write, at *flow.Node) bool {
	for len(at.Preds) == 1 && at.Preds[0].From.Inner == nil && w.value != nil {
		at = at.Preds[0].From
		writes := m.site(at).writes
		if i := slices.IndexFunc(writes, func(x *write) bool { return x.to.scalar == w.to.scalar }); i >= 0 {
			return writes[i].value == w.value
		}
	}
	return false
}

// A pendingWrite is what a segment has assigned to a scalar so far, and under which condition.
type pendingWrite struct {
	scalar *Scalar
	value  *Task
	guard  *sym.Cond
	at     *flow.Node
}

// runVariables follows the reads and writes of a segment, which then loads each scalar at most
// once, at its start, and stores it at most once, at its end.
func (m *maker) runVariables(s *segment) {
	var assigned []*pendingWrite
	find := func(scalar *Scalar) int {
		return slices.IndexFunc(assigned, func(p *pendingWrite) bool { return p.scalar == scalar })
	}
	for _, node := range s.nodes {
		for _, r := range m.site(node).reads {
			scalar := r.task.variable.scalar
			switch i := find(scalar); {
			case !r.current || i < 0:
				r.task.same = s.load(scalar)
			case assigned[i].guard == sym.True:
				r.task.same = assigned[i].value
			default:
				r.task.same = m.choose(assigned[i].guard, assigned[i].value, s.load(scalar), node)
			}
		}
		for _, w := range m.site(node).writes {
			if w.needless {
				continue
			}
			scalar := w.to.scalar
			guard := sym.True
			if len(scalar.members) > 1 || w.to.phi != nil {
				guard = m.And(slices.DeleteFunc(slices.Clone(m.guardOf(node).Conjuncts()), scalar.guard.Includes)...)
			}
			guard = m.And(m.endsOf(node), guard) // the iterations that pad a loop must leave its last values
			switch i := find(scalar); {
			case i < 0:
				assigned = append(assigned, &pendingWrite{scalar, w.task, guard, node})
			case guard == sym.True || assigned[i].value == w.task:
				assigned[i].value = w.task
				assigned[i].guard = m.Or(assigned[i].guard, guard)
			default:
				assigned[i].value = m.choose(guard, w.task, assigned[i].value, node)
				assigned[i].guard = m.Or(assigned[i].guard, guard)
			}
		}
	}
	for _, p := range assigned {
		if p.value.resolved() == s.reads[p.scalar] {
			continue
		}
		store := &Task{Kind: Store, Type: p.scalar.Type, Args: []*Task{p.value}, Guard: m.guard(p.guard, p.at), Scalar: p.scalar, position: last}
		p.scalar.stores = append(p.scalar.stores, store)
		s.effects = append(s.effects, store)
	}
}

// Scalars are loaded before all else in a statement, and stored after it.
const (
	first = -1
	last  = 1 << 30
)

func (s *segment) load(scalar *Scalar) *Task {
	if s.reads == nil {
		s.reads = map[*Scalar]*Task{}
	}
	if s.reads[scalar] == nil {
		s.reads[scalar] = &Task{Kind: Load, Type: scalar.Type, Scalar: scalar, position: first}
	}
	return s.reads[scalar]
}

func (t *Task) resolved() *Task {
	for t != nil && t.same != nil {
		t = t.same
	}
	return t
}
