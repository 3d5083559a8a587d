package lower

import (
	"math"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/simd"
)

// divideInHalf writes a division for which [simd.DividesInHalf] holds.
func (n *instance) divideInHalf(op *scop.Op, args []ir.Value, guard ir.Value) ir.Value {
	x, y := n.wide(args[0]), n.wide(args[1])
	if guard != nil && !simd.HasConstantDivisor(op) {
		y = n.b.Select(guard, y, n.wide(ir.Int(op.Type, 1)))
	}
	var isLarge ir.Value
	safe := y
	if !simd.FitsHalf(op) {
		isLarge = n.b.ICmp(ir.UGT, n.b.Or(n.magnitude(op, x), y), n.wide(ir.Int(op.Type, math.MaxInt32)))
	}
	if isLarge != nil && !simd.HasConstantDivisor(op) {
		safe = n.b.Select(isLarge, n.wide(ir.Int(op.Type, 1)), y) // half of it may be zero, and the program may trap on that
	}
	half := n.wideType(ir.I32)
	dividend, divisor := n.b.IntCast(x, half, true), n.b.IntCast(safe, half, true)
	var result ir.Value
	if simd.HasConstantDivisor(op) {
		result = n.b.Binary(ir.OpSDiv, 0, dividend, divisor)
	} else {
		doubles := n.wideType(ir.F64)
		result = n.b.Cast(ir.OpFPToSI, n.b.FDiv(n.b.Cast(ir.OpSIToFP, dividend, doubles), n.b.Cast(ir.OpSIToFP, divisor, doubles)), half)
	}
	if op.Instr.Op == ir.OpSRem || op.Instr.Op == ir.OpURem {
		result = n.b.Sub(dividend, n.b.Mul(result, divisor))
	}
	if isLarge == nil {
		return result
	}
	return n.unlessLarge(isLarge, n.b.IntCast(result, x.Type(), true), func() ir.Value { return n.like(op, x.Type(), []ir.Value{x, y}) })
}

// magnitude flips the bits of a negative dividend, so that one test serves for both signs.
func (n *instance) magnitude(op *scop.Op, x ir.Value) ir.Value {
	if op.Instr.Op == ir.OpUDiv || op.Instr.Op == ir.OpURem {
		return x
	}
	return n.b.Xor(x, n.b.IntCast(n.b.ICmp(ir.SLT, x, ir.Zero(x.Type())), x.Type(), true))
}
