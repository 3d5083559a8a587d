package lower

import (
	"math"
	"slices"

	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/simd"
)

func (n *instance) gather(op *scop.Op, guard ir.Value) ir.Value {
	return n.byLane(guard, func(int) ir.Value { return n.read(op, inMemory(op), uniform) })
}

// gatherInLoop is gather in less code, for a load that seldom needs it and whose subscripts follow from the lane's number.
func (n *instance) gatherInLoop(op *scop.Op, guard ir.Value) ir.Value {
	if guard != nil || op.Type == ir.I1 {
		return n.gather(op, guard)
	}
	single := n.instance(n.run)
	for known, v := range n.values {
		if !n.varies(v) {
			single.values[known] = v
		}
	}
	t := n.wideType(op.Type)
	cell := n.b.Alloca(t)
	n.b.Store(ir.Zero(t), cell)
	down := make([]int, n.lanes)
	for i := range down {
		down[i] = (i + 1) % n.lanes
	}
	start := n.vars[n.across]
	n.repeat(number(0), number(int64(n.lanes-1)), func(lane ir.Value) ir.Value {
		n.bind(n.across, index{n.add(start.value, lane), start.offset})
		element := single.valueOf(op)
		// Each element comes in at the first lane, and all move down by one.
		filled := n.b.InsertElement(n.b.Load(t, cell), element, number(0))
		n.b.Store(n.b.Shuffle(filled, ir.Poison(t), down), cell)
		return n.b.AddNSW(lane, number(1))
	})
	n.vars[n.across] = start
	return n.b.Load(t, cell)
}

// gatherWithNeighbours takes an operand out of the integers in which each lane loads it with its [simd.Neighbours].
func (n *instance) gatherWithNeighbours(op *scop.Op, guard ir.Value) ir.Value {
	group := simd.Neighbours(op, n.lanes, n.Target)
	if group == nil || n.b.Module().Layout.BigEndian() {
		return n.gather(op, guard)
	}
	bits := op.Type.Bits()
	word := ir.IntType(len(group) * bits)
	if n.gathered[group[0]] == nil {
		if n.gathered == nil {
			n.gathered = map[*scop.Op]ir.Value{}
		}
		// Only op is sure to have its subscripts computed.
		back := -int64(slices.Index(group, op)) * n.sizeOf(op.Type)
		n.gathered[group[0]] = n.byLane(guard, func(int) ir.Value {
			load := n.b.Load(word, n.pointer(n.elementOf(op, back)))
			load.Align = 1
			return n.describe(load, op)
		})
	}
	own := n.b.IntCast(n.shift(ir.OpLShr, n.gathered[group[0]], slices.Index(group, op)*bits), n.wideType(ir.IntType(bits)), false)
	if op.Type.IsInt() {
		return own
	}
	return n.b.Cast(ir.OpBitcast, own, n.wideType(op.Type))
}

// convertsThroughHalf reports whether a conversion is better made through 32 bits than left to the back end.
func (n *instance) convertsThroughHalf(op *scop.Op) bool {
	hasOwnWay := n.Target.Core.WideMultiply || n.Target.SimpleBackEnd && op.Type != ir.F32
	return !hasOwnWay && simd.ConvertsCoordinate(op)
}

// convertThroughHalf converts between floats and 64-bit integers as if those had 32 bits, unless some lane has not.
func (n *instance) convertThroughHalf(op *scop.Op, x ir.Value) ir.Value {
	half := n.wideType(ir.I32)
	whole := n.wideType(op.Type)
	var quick, isLarge ir.Value
	if op.Instr.Op == ir.OpSIToFP {
		small := n.b.IntCast(x, half, true)
		quick = n.b.Cast(ir.OpSIToFP, small, whole)
		isLarge = n.b.ICmp(ir.NE, n.b.IntCast(small, x.Type(), true), x)
	} else {
		quick = n.b.IntCast(n.b.Cast(ir.OpFPToSI, x, half), whole, true)
		isLarge = n.b.FCmp(ir.FUGE, n.b.Apply(intrinsic.FAbs, x), n.wide(ir.Float(x.Type().Scalar(), -math.MinInt32)))
	}
	return n.unlessLarge(isLarge, quick, func() ir.Value { return n.like(op, whole, []ir.Value{x}) })
}

// unlessLarge returns quick, unless some lane is too large for that.
func (n *instance) unlessLarge(isLarge, quick ir.Value, exact func() ir.Value) ir.Value {
	if !n.Target.SimpleBackEnd {
		isLarge = n.b.Freeze(isLarge) // a lane that the program does not use may be poison
	}
	var slow ir.Value
	skipped, ran := n.branch(n.anyLane(isLarge), func() { slow = exact() })
	hint.Weights(skipped.Term(), 1, rarely)
	result := n.b.Phi(quick.Type())
	result.AddIncoming(quick, skipped)
	result.AddIncoming(slow, ran)
	return result
}
