package lower

import (
	"slices"

	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

// A spread says where the lanes of an access lie in memory.
type spread uint8

const (
	uniform spread = iota
	forwards
	backwards
	scattered
)

func (n *instance) spread(op *scop.Op) spread {
	if n.lanes == 1 {
		return uniform
	}
	period, moves := n.indexing().period(op)
	strides := n.Arrays[op.Access.Array].Strides
	if !moves {
		return uniform
	}
	switch stride, _ := ir.AsInt(strides[len(strides)-1]); {
	case stride == n.sizeOf(op.Type) && period == 1:
		return forwards
	case stride == n.sizeOf(op.Type) && period == -1:
		return backwards
	}
	return scattered
}

func (e *emitter) sizeOf(t ir.Type) int64 { return e.b.Module().Layout.SizeOf(t) }

// locateElement returns the lowest address that an access touches.
func (n *instance) locateElement(op *scop.Op, s spread) address {
	if !op.Access.HasSubscripts() {
		return address{n.inPresentLane(op.Args[len(op.Args)-1]), number(0)}
	}
	var shift int64
	if s == backwards {
		shift = int64(1-n.lanes) * n.sizeOf(op.Type)
	}
	return n.elementOf(op, shift)
}

// inMemory returns the type in which an access's values are stored. A vector of i1 would be packed
// into bits, so expanded conditions are kept as bytes.
func inMemory(op *scop.Op) ir.Type {
	if op.Type == ir.I1 && op.Access.Array.Kind != scop.Scalar {
		return ir.I8
	}
	return op.Type
}

// inOrder turns the lanes of a value, which may be nil, from or into the order of memory.
func (n *instance) inOrder(v ir.Value, s spread) ir.Value {
	if s != backwards || !n.varies(v) {
		return v
	}
	lanes := make([]int, n.lanes)
	for i := range lanes {
		lanes[i] = n.lanes - 1 - i
	}
	return n.b.Shuffle(v, ir.Poison(v.Type()), lanes)
}

// describe gives a new load or store what is known of the access that it makes.
func (n *instance) describe(in *ir.Instr, op *scop.Op) *ir.Instr {
	if op.Instr != nil && op.Instr.Align != 0 && !in.IsCall() {
		in.Align = min(in.Align, op.Instr.Align)
	}
	if n.Annotate != nil {
		n.Annotate(in, op.Access)
	}
	return n.locate(in, op)
}

func (n *instance) convert(v ir.Value, to ir.Type) ir.Value {
	if v.Type().Scalar() == to || v.Type() == to {
		return v
	}
	return n.b.IntCast(v, v.Type().WithScalar(to), false)
}

// read loads a value of type t, which is the operation's or a vector of it.
func (n *instance) read(op *scop.Op, t ir.Type, s spread) ir.Value {
	at := n.locateElement(op, s)
	emit := func() ir.Value { return n.convert(n.describe(n.b.Load(t, n.pointer(at)), op), op.Type) }
	if n.quiet {
		return n.known.get(recipe{op: ir.OpLoad, x: at.base, y: at.offset, result: t}, emit)
	}
	return emit()
}

func (n *instance) load(op *scop.Op, guard ir.Value) ir.Value {
	s, t := n.spread(op), inMemory(op)
	if n.touchedAnyway(op) {
		guard = nil
	}
	switch s {
	case uniform:
		return n.valueWhen(n.anyLane(guard), func() ir.Value { return n.read(op, t, s) })
	case scattered:
		return n.gatherWithNeighbours(op, guard)
	}
	return n.ifOnCourse(op, 0, guard, func() ir.Value {
		if n.varies(guard) {
			return n.valueWhen(n.anyLane(guard), func() ir.Value { return n.maskedLoad(op, s, guard) })
		}
		return n.valueWhen(guard, func() ir.Value { return n.inOrder(n.read(op, n.wideType(t), s), s) })
	})
}

// touchedAnyway reports whether the statement touches an operation's element under no guard.
func (n *instance) touchedAnyway(op *scop.Op) bool {
	return slices.ContainsFunc(n.run.Stmt.Body, func(other *scop.Op) bool { return other.Guard == nil && sameElement(n.run, op, other) })
}

func sameElement(run *looptree.Run, a, b *scop.Op) bool {
	return a.Access != nil && b.Access != nil && a.Access.Array == b.Access.Array && a.Type == b.Type &&
		!a.Access.Approximate && !b.Access.Approximate &&
		slices.EqualFunc(run.Subscripts[a.Access], run.Subscripts[b.Access], looptree.Piecewise.Equal)
}

func (n *instance) store(op *scop.Op, v, guard ir.Value) {
	s := n.spread(op)
	v = n.convert(v, inMemory(op))
	write := func(v ir.Value, s spread) ir.Value {
		n.describe(n.b.Store(v, n.pointer(n.locateElement(op, s))), op)
		return nil
	}
	switch {
	case s == uniform && !n.varies(v):
		n.when(n.anyLane(guard), func() { write(v, s) })
	case s == uniform || s == scattered:
		n.byLane(guard, func(lane int) ir.Value { return write(n.lane(v, lane), uniform) })
	case !n.varies(guard):
		n.when(guard, func() { write(n.inOrder(n.wide(v), s), s) })
	default:
		n.maskedStore(op, s, v, guard)
	}
}
