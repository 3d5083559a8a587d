package body

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/nest"
)

func (t *Task) operands() []*Task {
	if t.Guard != nil {
		return append(slices.Clip(t.Args), t.Guard)
	}
	return t.Args
}

// markLive keeps the tasks on which memory or a live-out value depends.
func (m *maker) markLive() {
	var work []*Task
	for _, s := range m.segments {
		for _, t := range s.effects {
			if t.Scalar == nil || t.Scalar.LiveOut {
				work = append(work, t)
			}
		}
	}
	for len(work) > 0 {
		t := work[len(work)-1]
		work = work[:len(work)-1]
		if t.live {
			continue
		}
		t.live = true
		t.Guard = t.Guard.resolved()
		for i, arg := range t.Args {
			t.Args[i] = arg.resolved()
		}
		work = append(work, t.operands()...)
		if t.Kind == Load && t.Scalar != nil {
			work = append(work, t.Scalar.stores...)
		}
	}
}

// A splitter groups the tasks of a segment that must stay in one statement.
type splitter struct {
	leader  map[*Task]*Task
	ordered []*Task // those that touch memory or a scalar
}

func (p *splitter) find(t *Task) *Task {
	for p.leader[t] != t {
		p.leader[t] = p.leader[p.leader[t]]
		t = p.leader[t]
	}
	return t
}

// visit groups a task with its operands. Each part may have its own invariants and counters.
func (p *splitter) visit(t *Task) {
	if p.leader[t] != nil {
		return
	}
	p.leader[t] = t
	if t.position != 0 {
		p.ordered = append(p.ordered, t)
	}
	for _, arg := range t.operands() {
		if arg.Kind > Affine {
			p.visit(arg)
			p.leader[p.find(arg)] = p.find(t)
		}
	}
}

// ends returns where each group ends among the ordered tasks, which is when it runs.
func (p *splitter) ends() map[*Task]int {
	ends := map[*Task]int{}
	for i, t := range p.ordered {
		ends[p.find(t)] = i
	}
	return ends
}

// keepOrder joins two groups if running them one after the other would swap conflicting accesses.
func (p *splitter) keepOrder() (changed bool) {
	ends := p.ends()
	for i, early := range p.ordered {
		for _, late := range p.ordered[i+1:] {
			if a, b := p.find(early), p.find(late); ends[a] > ends[b] && conflict(early, late) {
				p.leader[b] = a
				return true
			}
		}
	}
	return false
}

func conflict(a, b *Task) bool {
	writes := func(t *Task) bool {
		return slices.ContainsFunc(t.Accesses, func(x *nest.Access) bool { return x.Write })
	}
	if a.Scalar != nil && a.Scalar == b.Scalar || a.SetsErrno && b.SetsErrno || a.ReadsAll && writes(b) || b.ReadsAll && writes(a) {
		return true
	}
	for _, x := range a.Accesses {
		if slices.ContainsFunc(b.Accesses, func(y *nest.Access) bool { return x.Array == y.Array && (x.Write || y.Write) }) {
			return true
		}
	}
	return false
}

func (m *maker) split(s *segment) {
	p := splitter{leader: map[*Task]*Task{}}
	for _, t := range s.effects {
		if t.live {
			p.visit(t)
		}
	}
	if len(p.ordered) == 0 || m.Never(s.domain) {
		return
	}
	slices.SortStableFunc(p.ordered, func(a, b *Task) int { return a.position - b.position })
	for changed := true; changed; changed = p.keepOrder() {
		m.spend(len(p.ordered) * len(p.ordered) / 2)
	}
	ends := p.ends()
	for i, end := range p.ordered {
		if group := p.find(end); ends[group] == i {
			part := &Part{Loop: s.nodes[0].Loop, Domain: s.domain}
			placed := map[*Task]bool{}
			for _, t := range p.ordered[:i+1] {
				if p.find(t) == group {
					part.place(t, placed)
				}
			}
			m.code.Parts = append(m.code.Parts, part)
		}
	}
}

func (part *Part) place(t *Task, placed map[*Task]bool) {
	if placed[t] {
		return
	}
	placed[t] = true
	for _, arg := range t.operands() {
		part.place(arg, placed)
	}
	part.Tasks = append(part.Tasks, t)
	if t.Instr != nil && t.Instr.Pos != (ir.Pos{}) {
		part.Pos = t.Instr.Pos
	}
}
