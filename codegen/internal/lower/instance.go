package lower

import (
	"cmp"
	"slices"

	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/internal/mathform"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/simd"
)

// An instance writes a statement's body once: for the present values of the variables, or for
// several values of one of them, in the lanes of vectors. A value that is the same in all lanes
// stays a scalar.
type instance struct {
	*emitter
	run    *looptree.Run
	across int // the variable that goes up by one from lane to lane
	lanes  int
	// present is the lane for which single values are being written.
	present int
	// team counts the lanes of all vectors that run together, and those before this one's.
	team struct{ lanes, before int }
	// straight is set while a subscript from data is known to keep its course.
	straight *straightIndex
	values   map[*scop.Op]ir.Value

	// held gives the alloca that stands for the element of a load or store.
	held map[*scop.Op]ir.Value
	// cells does so for all accesses to a private array.
	cells map[*scop.Array]ir.Value
	// channels has the accesses that are bundled, and waiting what they hand to one another.
	channels map[*scop.Op]simd.Channel
	waiting  map[*scop.Op]ir.Value
	// gathered has what each group of neighbours has loaded, by the first of them.
	gathered map[*scop.Op]ir.Value
	// parts has the two vectors that stand for the results of a call.
	parts  map[*scop.Op][]ir.Value
	narrow simd.Narrowing
	// quiet promises that memory does not change, so that loads can be shared.
	quiet bool
	// reordered means that sums are taken in another order, in which they might wrap.
	reordered bool
}

func (e *emitter) instance(run *looptree.Run) *instance {
	return &instance{emitter: e, run: run, lanes: 1, cells: e.cells, values: make(map[*scop.Op]ir.Value, len(run.Stmt.Body))}
}

func (n *instance) inLanes(v, lanes int) *instance {
	n.across, n.lanes = v, lanes
	return n
}

// emit writes the operations that have no value yet.
func (n *instance) emit() {
	for _, op := range n.run.Stmt.Body {
		if n.values[op] == nil {
			n.operation(op)
		}
	}
}

// valueOf writes an operation and all that it needs, but for what the instance has already.
func (n *instance) valueOf(wanted *scop.Op) ir.Value {
	for _, op := range n.run.Stmt.Body {
		if n.values[op] == nil && wanted.Needs(op) {
			n.operation(op)
		}
	}
	return n.values[wanted]
}

func (n *instance) operation(op *scop.Op) {
	guard, cell := n.values[op.Guard], n.held[op]
	if guard == ir.Value(ir.Bool(true)) {
		guard = nil
	}
	if op.Access != nil && cell == nil {
		cell = n.cells[op.Access.Array]
	}
	channel, isBundled := n.channels[op]
	switch {
	case n.passed[op]:
		n.values[op] = ir.Bool(true)
	case n.isLeftForLanes(op):
	case op.Kind == scop.Invariant:
		n.values[op] = n.Value(op.Value)
	case op.Kind == scop.Affine:
		n.values[op] = n.affine(op)
	case op.Kind == scop.Compute && n.narrow.Ops[op]:
		n.values[op] = n.computeNarrowly(op)
	case op.Kind == scop.Compute:
		n.values[op] = n.compute(op, guard)
	case op.Kind == scop.Load && cell != nil:
		n.values[op] = n.b.Load(cellType(cell), cell)
	case op.Kind == scop.Load && isBundled:
		beyond := 0
		if channel.HasGaps() {
			beyond = 1
		}
		n.values[op] = n.ifOnCourse(op, beyond, guard, func() ir.Value { return n.loadChannel(op, channel, guard) })
	case op.Kind == scop.Load:
		n.values[op] = n.load(op, guard)
	case cell != nil:
		n.hold(cell, n.values[op.Args[0]], guard)
	case isBundled:
		n.storeChannel(op, channel, n.values[op.Args[0]], guard)
	default:
		n.store(op, n.values[op.Args[0]], guard)
	}
}

func cellType(cell ir.Value) ir.Type { return ir.AsInstr(cell, ir.OpAlloca).ElemType }

func (n *instance) hold(cell, v, guard ir.Value) {
	if cellType(cell).IsVector() {
		v = n.wide(v)
	}
	if guard != nil {
		v = n.b.Select(guard, v, n.b.Load(v.Type(), cell))
	}
	n.b.Store(v, cell)
}

func (n *instance) varies(v ir.Value) bool { return n.lanes > 1 && v != nil && v.Type().IsVector() }

func (n *instance) wideType(t ir.Type) ir.Type {
	if n.lanes == 1 {
		return t
	}
	return ir.VectorType(n.lanes, t)
}

// wide returns v with a value for each lane.
func (n *instance) wide(v ir.Value) ir.Value {
	if n.lanes == 1 || n.varies(v) {
		return v
	}
	return n.known.get(recipe{op: ir.OpShuffleVector, x: v, result: n.wideType(v.Type())}, func() ir.Value { return n.b.Splat(n.lanes, v) })
}

func (n *instance) lane(v ir.Value, lane int) ir.Value {
	if !n.varies(v) {
		return v
	}
	return n.b.ExtractElement(v, number(int64(lane)))
}

// anyLane reports whether a guard, which may be nil, holds in some lane.
func (n *instance) anyLane(guard ir.Value) ir.Value {
	if !n.varies(guard) {
		return guard
	}
	return n.known.get(recipe{op: ir.OpOr, x: guard}, func() ir.Value { return n.b.Reduce(intrinsic.ReduceOr, guard) })
}

func (n *instance) allLanes(guard ir.Value) ir.Value { return n.b.Reduce(intrinsic.ReduceAnd, guard) }

// byLane does something for each lane in turn, where the guard holds, and gathers any results.
func (n *instance) byLane(guard ir.Value, do func(lane int) ir.Value) (vector ir.Value) {
	for lane := range n.lanes {
		n.inLane(lane, func() {
			if v := n.valueWhen(n.lane(guard, lane), func() ir.Value { return do(lane) }); v != nil {
				vector = n.b.InsertElement(cmp.Or(vector, ir.Value(ir.Zero(n.wideType(v.Type())))), v, number(int64(lane)))
			}
		})
	}
	return vector
}

func (n *instance) affine(op *scop.Op) ir.Value {
	f := n.run.Values[op]
	scalar := func(int) ir.Value { return n.b.IntCast(n.piecewise(f), op.Type, true) }
	slope, even := f.Slope(n.across)
	switch {
	case n.lanes == 1 || even && slope == 0:
		return scalar(0)
	case !even:
		return n.byLane(nil, scalar)
	}
	return n.b.Add(n.wide(scalar(0)), n.ramp(op.Type, slope))
}

// ramp returns the vector that starts at zero and grows by slope from lane to lane.
func (n *instance) ramp(t ir.Type, slope int64) ir.Value {
	steps := make([]ir.Value, n.lanes)
	for lane := range steps {
		steps[lane] = ir.Int(t, slope*int64(lane))
	}
	return ir.Aggregate(n.wideType(t), steps...)
}

// like inserts a copy of an operation's instruction.
func (n *instance) like(op *scop.Op, t ir.Type, args []ir.Value) *ir.Instr {
	in := op.Instr.CloneWith(t, args...)
	in.Metadata, in.Loc = nil, nil
	if n.reordered {
		in.Flags &^= ir.NSW | ir.NUW | ir.Disjoint
	}
	return n.locate(n.b.Insert(in), op)
}

func (n *instance) locate(in *ir.Instr, op *scop.Op) *ir.Instr {
	if op.Instr != nil {
		in.CopyLoc(op.Instr)
	}
	return in
}

func (n *instance) compute(op *scop.Op, guard ir.Value) ir.Value {
	args := make([]ir.Value, len(op.Args))
	for i, arg := range op.Args {
		args[i] = n.values[arg]
	}
	switch in := op.Instr; {
	case len(op.Args) > 0 && n.parts[op.Args[0]] != nil:
		return n.parts[op.Args[0]][in.Indices()[0]]
	case simd.IsPair(op) && slices.ContainsFunc(args, n.varies):
		return n.pairs(op, args, guard)
	case n.lanes > 1 && mathform.Of(in) != nil:
		return mathform.Of(in).Emit(n.b, args[0])
	case !slices.ContainsFunc(args, n.varies):
		return n.valueWhen(n.anyLane(guard), func() ir.Value { return n.like(op, op.Type, args) })
	case n.convertsThroughHalf(op):
		return n.convertThroughHalf(op, args[0])
	case simd.DividesInHalf(op):
		return n.divideInHalf(op, args, guard)
	case simd.IsSqrt(in):
		return n.sqrt(op, args, guard)
	case !simd.Widens(in) || guard != nil && !in.IsSpeculatable():
		return n.byLane(guard, func(lane int) ir.Value { return n.likeInLane(op, args, lane) })
	case in.IsCall():
		args = args[:len(args)-1]
		for i, arg := range args {
			if arg.Type().Scalar() == op.Type {
				args[i] = n.wide(arg)
			}
		}
		call := n.b.Apply(in.Intrinsic(), args...)
		call.Flags = in.Flags
		return n.locate(call, op)
	}
	for i, arg := range args {
		args[i] = n.wide(arg)
	}
	return n.like(op, n.wideType(op.Type), args)
}

// pairs makes a call with two results in each lane where the guard holds, and notes a vector for each result.
func (n *instance) pairs(op *scop.Op, args []ir.Value, guard ir.Value) ir.Value {
	halves := make([]ir.Value, 2)
	skipped, ran := n.branch(cmp.Or(n.anyLane(guard), ir.Value(ir.Bool(true))), func() {
		for lane := range n.lanes {
			pair := n.valueWhen(n.lane(guard, lane), func() ir.Value { return n.likeInLane(op, args, lane) })
			for i, half := range halves {
				part := n.b.ExtractValue(pair, i)
				halves[i] = n.b.InsertElement(cmp.Or(half, ir.Value(ir.Zero(n.wideType(part.Type())))), part, number(int64(lane)))
			}
		}
	})
	if guard != nil {
		hint.Weights(skipped.Term(), 1, rarely)
	}
	for i, half := range halves {
		phi := n.b.Phi(half.Type())
		phi.AddIncoming(ir.Zero(half.Type()), skipped)
		phi.AddIncoming(half, ran)
		halves[i] = phi
	}
	if n.parts == nil {
		n.parts = map[*scop.Op][]ir.Value{}
	}
	n.parts[op] = halves
	return ir.Poison(op.Type)
}

func (n *instance) likeInLane(op *scop.Op, args []ir.Value, lane int) ir.Value {
	own := make([]ir.Value, len(args))
	for i, arg := range args {
		own[i] = n.lane(arg, lane)
	}
	return n.like(op, op.Type, own)
}

// sqrt takes roots in a vector. If a lane is negative it calls the library instead, which sets errno
// and chooses the NaN.
func (n *instance) sqrt(op *scop.Op, args []ir.Value, guard ir.Value) ir.Value {
	zero := ir.Zero(args[0].Type())
	if guard != nil {
		args[0] = n.b.Select(guard, args[0], zero)
	}
	fast := n.locate(n.b.Apply(intrinsic.Sqrt, args[0]), op)
	var slow ir.Value
	skipped, ran := n.branch(n.anyLane(n.b.FCmp(ir.FOLT, args[0], zero)), func() {
		slow = n.byLane(nil, func(lane int) ir.Value { return n.likeInLane(op, args, lane) })
	})
	hint.Weights(skipped.Term(), 1, rarely)
	roots := n.b.Phi(fast.Type())
	roots.AddIncoming(fast, skipped)
	roots.AddIncoming(slow, ran)
	return roots
}

// rarely is how many times a branch goes the usual way for each time that it does not.
const rarely = 1000
