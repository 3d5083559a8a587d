// Package body turns the blocks of a nest into straight-line statements.
//
// Neighbouring nodes with one domain form a segment, within which branches on data become guards
// and selects. A value that another segment needs is computed there again if that is cheap, and
// otherwise travels in a scalar. Last, each segment is split into the parts that share no value.
package body

import (
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/scop/internal/nest"
)

// Kind says what a task does. The kinds are those of scop.Op.
type Kind uint8

// The kinds of task.
const (
	Invariant Kind = iota
	Affine
	Load
	Store
	Compute
)

// A Task is an operation that belongs to no statement yet.
type Task struct {
	Kind  Kind
	Type  ir.Type
	Args  []*Task
	Guard *Task

	Value    ir.Value
	Poly     sym.Poly
	Instr    *ir.Instr
	Accesses []*nest.Access
	Scalar   *Scalar
	// ReadsAll and SetsErrno describe a call.
	ReadsAll, SetsErrno bool
	// Ends marks the test of a ragged loop.
	Ends bool

	position int       // orders the tasks that touch memory; zero for the others
	variable *variable // of a read whose scalar is not known yet
	same     *Task     // what a read turned out to be
	live     bool
}

// A Scalar holds the values of some variables that are never needed at the same time.
type Scalar struct {
	Value   ir.Value // gives it a name
	Type    ir.Type
	LiveOut bool

	members []*variable
	stores  []*Task
	guard   *sym.Cond // holds wherever it is mentioned
}

// A Part is the code of one statement.
type Part struct {
	Loop   *flow.Loop
	Domain *sym.Cond
	Tasks  []*Task // in the order in which they run
	Pos    ir.Pos
}

// Code is the statements of a nest, in program order.
type Code struct {
	Parts    []*Part
	LiveOuts []*Scalar // one for each of the nest's
	// Requirements are those that the statements add to the nest's.
	Requirements nest.Requirements
}

type segment struct {
	nodes   []*flow.Node
	domain  *sym.Cond // that of the first node
	values  map[ir.Value]*Task
	tests   map[*sym.Cond]*Task
	indices []index
	effects []*Task
	touches []*touch
	reads   map[*Scalar]*Task // of the values at the start
}

// A site is a node together with what it does to variables.
type site struct {
	segment *segment
	visited map[ir.Value]bool
	uses    []*variable
	reads   []read
	writes  []*write
	box     *Task
}

type maker struct {
	*nest.Nest
	code      Code
	sites     []site // by node number
	segments  []*segment
	variables []*variable
	crossing  map[*ir.Instr]*variable
	shaping   map[*sym.Atom]bool
	pending   []func()
}

// Make returns the statements of a nest. It fails if the nest's algebra does.
func Make(n *nest.Nest) (_ Code, err error) {
	defer bail.Catch(&err)
	m := &maker{Nest: n, sites: make([]site, len(n.Nodes)), crossing: map[*ir.Instr]*variable{}, shaping: map[*sym.Atom]bool{}}
	m.findShaping()
	m.findSegments(n.Root)
	for _, s := range m.segments {
		for _, node := range s.nodes {
			m.findEffects(node)
		}
	}
	results := m.findLiveOuts()
	for len(m.pending) > 0 {
		next := m.pending[0]
		m.pending = m.pending[1:]
		next()
	}
	m.coalesce(results)
	for _, v := range results {
		v.scalar.LiveOut = true
		m.code.LiveOuts = append(m.code.LiveOuts, v.scalar)
	}
	for _, s := range m.segments {
		m.runVariables(s)
		m.mergeArms(s)
	}
	m.markLive()
	for _, s := range m.segments {
		m.split(s)
	}
	return m.code, n.Err()
}

// spend charges the budget, and gives up if the algebra has failed.
func (m *maker) spend(steps int) { bail.Out(m.Spend(steps)) }

func (m *maker) site(node *flow.Node) *site { return &m.sites[node.Number] }

func (m *maker) findSegments(l *flow.Loop) {
	var current *segment
	for i, node := range l.Nodes {
		switch {
		case node.Inner != nil:
			current = nil
			m.findSegments(node.Inner)
			continue
		case len(node.Succs) == 0 && !l.IsRoot():
			continue
		case current == nil || m.Domain(node) != current.domain && !m.isDetour(current, l.Nodes[i:]):
			current = &segment{domain: m.Domain(node), values: map[ir.Value]*Task{}, tests: map[*sym.Cond]*Task{}}
			m.segments = append(m.segments, current)
		}
		current.nodes = append(current.nodes, node)
		m.site(node).segment = current
	}
}

// isDetour reports whether the next nodes only compute values before the segment's domain resumes.
func (m *maker) isDetour(s *segment, nodes []*flow.Node) bool {
	for _, node := range nodes {
		if m.Domain(node) == s.domain && node.Inner == nil {
			return true
		}
		if node.Block == nil || !m.Reached(node).Includes(m.Relax(m.Reached(s.nodes[0]))) {
			return false
		}
		for in := range node.Block.Instrs() {
			if in.Op != ir.OpPhi && !in.IsTerminator() && !in.IsSpeculatable() && !effects.IsMarker(in) {
				return false
			}
		}
	}
	return false
}

// guardOf says at which points of its segment's domain a node runs.
func (m *maker) guardOf(node *flow.Node) *sym.Cond {
	s := m.site(node).segment
	if m.Domain(node) == s.domain {
		return m.Guard(node)
	}
	given := m.Relax(m.Reached(s.nodes[0]))
	return m.And(m.Guard(node), m.And(slices.DeleteFunc(slices.Clone(m.Reached(node).Conjuncts()), given.Includes)...))
}

func (m *maker) findEffects(node *flow.Node) {
	s := m.site(node).segment
	if node.Box != nil {
		s.effects = append(s.effects, m.callBox(node))
	}
	if node.Block == nil {
		return
	}
	for in := range node.Block.Instrs() {
		if in.Op == ir.OpStore || in.Op == ir.OpCall && !effects.IsMarker(in) && effects.Of(in).Writes() {
			s.effects = append(s.effects, m.task(in, node))
		}
	}
}

func (m *maker) findLiveOuts() []*variable {
	end := m.Root.Back
	var results []*variable
	for _, in := range m.LiveOuts {
		name := ir.Value(in)
		if in.Op == ir.OpRet {
			name = in.Arg(0)
		}
		v := m.newVariable(name)
		switch {
		case in.Op != ir.OpRet && in.Block() != m.Region.Exit:
			m.copyInto(v, in, end)
		case len(end.Preds) == 1:
			m.copyInto(v, end.Preds[0].Value(in), end)
		default:
			m.addWrite(end, &write{to: v, task: m.merge(in, end, v.value), from: m.site(end).carrierOf(in)})
		}
		results = append(results, v)
	}
	return results
}
