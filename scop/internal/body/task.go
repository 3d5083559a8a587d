package body

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
)

// task returns the task that yields v in the segment of a node that uses it.
func (m *maker) task(v ir.Value, at *flow.Node) *Task {
	m.spend(20)
	v = m.Resolve(v)
	here := m.site(at)
	known := here.segment.values[v]
	// Each node must be seen to use the variables behind a value, so only its own visits count.
	if known != nil && (here.visited[v] || known.Kind <= Affine) {
		return known
	}
	t := m.newTask(v, at, known)
	if here.visited == nil {
		here.visited = map[ir.Value]bool{}
	}
	here.visited[v] = true
	if known == nil {
		known = t
		here.segment.values[v] = t
	}
	return known
}

func (m *maker) newTask(v ir.Value, at *flow.Node, known *Task) *Task {
	if c, ok := m.Case(v); ok {
		return &Task{Kind: Compute, Type: ir.I1, Instr: v.(*ir.Instr), Args: []*Task{m.testedValue(c.X, at), m.task(c.Y, at)}}
	}
	if fixed := m.Invariant(v); fixed != nil {
		return invariant(m.guessed(fixed, at))
	}
	in := v.(*ir.Instr)
	home := m.NodeOf(in)
	if x := m.closedForm(in, at); x != nil && (in.Op == ir.OpPhi || len(x.Needs) == 0 && x.Base == nil && isOfDims(x.Poly)) {
		m.code.Requirements.Meet(x.Needs, in, m.site(at).segment.nodes[0], m.Domains)
		return m.evaluate(x, in.Type())
	}
	switch {
	case m.isCheap(in, at, cheapDepth):
		return m.perform(in, at, sym.True)
	case m.site(home).segment != m.site(at).segment:
		return m.read(m.variableOf(in), at, false)
	case known != nil:
		return known
	case at != home:
		return m.task(in, home)
	case home.Box != nil:
		return m.boxResult(in, home)
	case in.Op == ir.OpPhi:
		return m.merge(in, home, in)
	}
	return m.perform(in, home, m.guardOf(home))
}

func invariant(v ir.Value) *Task { return &Task{Kind: Invariant, Type: v.Type(), Value: v} }

// guessed returns the constant that a fixed value is in the nest's version, or else the value itself.
func (m *maker) guessed(v ir.Value, at *flow.Node) ir.Value {
	if len(m.Version.Guesses) == 0 || !v.Type().IsInt() || v.Type() == ir.I1 {
		return v
	}
	x := m.ValueAt(v, at)
	if x == nil || !x.Poly.IsConst() || len(x.Needs) == 0 {
		return v
	}
	first := m.site(at).segment.nodes[0]
	m.code.Requirements.Meet(x.Needs, m.Loops[0].IR.Header.First(), first, m.Domains)
	return ir.Int(v.Type(), x.Poly.Const)
}

func isOfDims(p sym.Poly) bool {
	return !slices.ContainsFunc(p.Terms, func(t sym.Term) bool { return t.Atom.Kind != sym.Dim })
}

// closedForm returns an instruction's value if it follows from the counters and parameters.
func (m *maker) closedForm(in *ir.Instr, at *flow.Node) *scev.Value {
	if in.Type() == ir.I1 {
		return nil
	}
	return m.usable(m.ValueAt(in, at))
}

func (m *maker) usable(x *scev.Value) *scev.Value {
	if x == nil || x.Base != nil && x.Base.Kind != sym.Param || slices.ContainsFunc(x.Needs, m.revealsData) {
		return nil
	}
	for _, t := range x.Poly.Terms {
		if slices.ContainsFunc(t.Atom.Factorize(), func(a *sym.Atom) bool { return a.Traits&sym.NotAffine != 0 }) {
			return nil
		}
	}
	return x
}

// revealsData reports whether checking a need would branch on more than the source does. A parameter that
// is in no bound and no subscript may be a secret, such as the step of a cipher's counter.
func (m *maker) revealsData(need *scev.Need) bool {
	return need.OnData() || need.Poly.Any(m.isData) || need.Guard.Any(m.isData)
}

func (m *maker) isData(a *sym.Atom) bool { return a.Kind == sym.Param && !m.shaping[a] }

// findShaping notes the atoms on which control flow and addresses depend.
func (m *maker) findShaping() {
	note := func(a *sym.Atom) bool {
		m.shaping[a] = true
		return false
	}
	for _, node := range m.Nodes {
		m.Domain(node).Any(note)
	}
	for _, array := range m.Arrays {
		for _, a := range array.Accesses {
			a.Offset.Any(note)
			a.Size.Any(note)
		}
	}
}

// cheapDepth bounds the casts and comparisons that are repeated on top of a cheap value.
const cheapDepth = 3

// isCheap reports whether an instruction is better repeated at a node than kept in a scalar: it
// is arithmetic on counters, a load of what the region does not write, or a cast of those.
func (m *maker) isCheap(in *ir.Instr, at *flow.Node, depth int) bool {
	home := m.NodeOf(in)
	operandsAre := func() bool {
		return depth > 0 && !slices.ContainsFunc(in.Args(), func(v ir.Value) bool {
			return m.Invariant(v) == nil && !m.isCheap(m.Resolve(v).(*ir.Instr), at, depth-1)
		})
	}
	switch {
	case home.Box != nil:
		return false
	case m.Data.IsBound(in):
		return true
	case in.Op == ir.OpLoad:
		a := m.AccessesOf(in)[0]
		return !a.Array.Written && !a.Approximate && m.Guard(home) == sym.True && home.Loop.Encloses(at.Loop) &&
			m.site(at).segment.domain.Includes(m.Domain(home))
	case m.closedForm(in, at) != nil:
		return in.Op == ir.OpPhi || in.IsSpeculatable()
	}
	return (in.Op.IsCast() || in.Op == ir.OpICmp) && operandsAre()
}

// perform does what an instruction does, with the operands as a node sees them.
func (m *maker) perform(in *ir.Instr, at *flow.Node, guard *sym.Cond) *Task {
	t := &Task{Kind: Compute, Type: in.Type(), Instr: in, Accesses: m.AccessesOf(in)}
	operands := in.Args()
	switch in.Op {
	case ir.OpLoad, ir.OpStore:
		t.Kind = Load
		t.Type = in.AccessType()
		if in.Op == ir.OpStore {
			t.Kind = Store
		}
		if a := t.Accesses[0]; !a.Approximate || a.Loose {
			operands = operands[:len(operands)-1]
		}
	case ir.OpCall:
		e := effects.Of(in)
		t.ReadsAll = e.Other.Reads()
		t.SetsErrno = e.Errno.Writes()
	}
	for _, operand := range operands {
		t.Args = append(t.Args, m.task(operand, at))
	}
	if t.Kind != Compute && t.Accesses[0].Loose {
		t.Args = append(t.Args, m.indices(t.Accesses[0], at)...)
	}
	if !in.IsSpeculatable() {
		t.Guard = m.guard(guard, at)
		t.position = 1 + m.Position(in)
		m.note(t, at, guard)
	}
	return t
}

// pattern returns a task that no instruction of the function stands behind.
func pattern(op ir.Op, t ir.Type, args ...*Task) *Task {
	in := ir.NewInstr(op, t)
	for _, arg := range args {
		in.AddArg(ir.Poison(arg.Type))
	}
	return &Task{Kind: Compute, Type: t, Instr: in, Args: args}
}

// evaluate computes a closed form. Parameters stay values of the function where they can, since
// they may be data of any size, which a parameter of the model may not.
func (m *maker) evaluate(x *scev.Value, t ir.Type) *Task {
	if x.Base != nil {
		address := pattern(ir.OpGEP, t, invariant(x.Base.Value), m.evaluate(&scev.Value{Poly: x.Poly}, ir.I64))
		address.Instr.ElemType = ir.I8
		return address
	}
	isValue := func(a *sym.Atom) bool {
		return a.Kind == sym.Param && (a.Type == t || m.isData(a) && a.Type.Bits() > t.Bits())
	}
	apart, affine := x.Poly.Split(func(a *sym.Atom) bool { return a.Kind == sym.Product || isValue(a) })
	sum := &Task{Kind: Affine, Type: t, Poly: affine}
	if affine.IsConst() {
		sum = invariant(ir.Int(t, affine.Const))
	}
	for i, term := range apart.Terms {
		var product *Task
		if term.Coef != 1 {
			product = invariant(ir.Int(t, term.Coef))
		}
		for _, a := range term.Atom.Factorize() {
			factor := &Task{Kind: Affine, Type: t, Poly: a.Poly()}
			if isValue(a) {
				factor = invariant(a.Value)
			}
			if factor.Type != t {
				factor = pattern(ir.OpTrunc, t, factor)
			}
			if product != nil {
				factor = pattern(ir.OpMul, t, product, factor)
			}
			product = factor
		}
		if i > 0 || !affine.Is(0) {
			product = pattern(ir.OpAdd, t, sum, product)
		}
		sum = product
	}
	return sum
}

// merge yields a phi at its node: by selects if all its edges lie in the segment, and otherwise
// from a variable that each predecessor sets. The value gives the type.
func (m *maker) merge(phi *ir.Instr, at *flow.Node, value ir.Value) *Task {
	edges := at.Incoming()
	if at == m.Root.Back {
		if x := m.usable(m.Merge(phi, edges)); x != nil && value.Type() != ir.I1 {
			m.code.Requirements.Meet(x.Needs, edges[len(edges)-1].Origin.Term(), at, m.Domains)
			return m.evaluate(x, value.Type())
		}
	}
	if at.IsHeader() || slices.ContainsFunc(edges, func(e *flow.Edge) bool { return m.site(e.From).segment != m.site(at).segment }) {
		carrier := m.newVariable(value)
		carrier.phi = phi
		for _, e := range edges {
			m.pending = append(m.pending, func() { m.copyInto(carrier, e.Value(phi), e.From) })
		}
		return m.read(carrier, at, true)
	}
	// The edge with the longest condition needs none.
	edges = slices.Clone(edges)
	slices.SortStableFunc(edges, func(a, b *flow.Edge) int { return len(m.Taken(b).Args) - len(m.Taken(a).Args) })
	var merged *Task
	for _, e := range edges {
		switch arg := m.task(e.Value(phi), e.From); {
		case merged == nil:
			merged = arg
		case merged != arg:
			merged = m.choose(m.Taken(e), arg, merged, at)
		}
	}
	return merged
}

func (m *maker) choose(c *sym.Cond, then, otherwise *Task, at *flow.Node) *Task {
	if c.Kind == sym.NotData {
		c, then, otherwise = m.Not(c), otherwise, then
	}
	return pattern(ir.OpSelect, then.Type, m.test(c, at), then, otherwise)
}

func (m *maker) guard(c *sym.Cond, at *flow.Node) *Task {
	if c == sym.True {
		return nil
	}
	return m.test(c, at)
}

// test computes a condition. A later operand may be arbitrary where an earlier one decides, so
// they are joined by selects, which do not pass poison on.
func (m *maker) test(c *sym.Cond, at *flow.Node) *Task {
	s := m.site(at).segment
	if t := s.tests[c]; t != nil {
		return t
	}
	var t *Task
	switch {
	case c == sym.True || c == sym.False:
		t = invariant(ir.Bool(c == sym.True))
	case c.Kind == sym.Data:
		t = m.testedValue(c.Value, at)
	case c.Kind == sym.NotData:
		t = pattern(ir.OpXor, ir.I1, m.test(m.Not(c), at), invariant(ir.Bool(true)))
	case c.Kind == sym.And:
		last := len(c.Args) - 1
		t = pattern(ir.OpSelect, ir.I1, m.test(m.And(c.Args[:last]...), at), m.test(c.Args[last], at), invariant(ir.Bool(false)))
	case c.Kind == sym.Or:
		last := len(c.Args) - 1
		t = pattern(ir.OpSelect, ir.I1, m.test(m.Or(c.Args[:last]...), at), invariant(ir.Bool(true)), m.test(c.Args[last], at))
	case c.Traits&sym.Unresolved != 0:
		t = m.boundTest(c, at)
	default:
		t = compare(predicates[c.Kind], &Task{Kind: Affine, Type: ir.I64, Poly: c.Poly}, invariant(ir.Int(ir.I64, 0)))
	}
	s.tests[c] = t
	return t
}

// testedValue yields a value that a guard tests. A guard is evaluated whichever way control went,
// so the variables that it reads must keep their values on all paths: they share no scalar.
func (m *maker) testedValue(v ir.Value, at *flow.Node) *Task {
	t := m.task(v, at)
	seen := map[*Task]bool{}
	var isolate func(t *Task)
	isolate = func(t *Task) {
		if seen[t] {
			return
		}
		seen[t] = true
		if t.variable != nil && t.variable.phi == nil {
			t.variable.isolated = true
		}
		if t.Kind == Compute && t.Instr.Block() != nil && m.site(m.NodeOf(t.Instr)).segment != m.site(at).segment {
			for _, arg := range t.Args {
				isolate(arg)
			}
		}
	}
	isolate(t)
	return t
}
