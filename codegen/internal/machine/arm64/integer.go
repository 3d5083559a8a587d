package arm64

import (
	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

func (c *compiler) Binary(op ir.Op, x, y value) value {
	x = c.Settled(x)
	y = c.Settled(y)
	switch {
	case op >= ir.OpFAdd:
		return c.floatBinary(op, x, y)
	case op.IsDivision():
		return c.Divide(op, x, y, c.scalarDivide)
	case x.IsGeneral():
		return c.scalarBinary(op, x, y)
	case x.IsMask():
		x, y = c.SameWidth(x, y)
		op = selection.MaskOp(op)
	}
	switch op {
	case ir.OpAdd:
		return c.op(vadd.of(x.Shape), x, y)
	case ir.OpSub:
		return c.op(vsub.of(x.Shape), x, y)
	case ir.OpMul:
		return c.multiply(x, y)
	case ir.OpAnd:
		return c.op(vand, x, y)
	case ir.OpOr:
		return c.op(vorr, x, y)
	case ir.OpXor:
		return c.op(veor, x, y)
	default:
		return c.shift(op, x, y)
	}
}

// byLane returns the factors of a product so that the second is in a first lane, if one of them is known to repeat that.
// Narrower lanes could only come from some of the registers.
func (c *compiler) byLane(x, y value) (vector, scalar value, ok bool) {
	for range 2 {
		if scalar, ok := c.scalars[y.Reg]; ok && scalar.Bits == y.Bits && y.Bits >= 32 {
			return x, scalar, true
		}
		x, y = y, x
	}
	return x, y, false
}

func (c *compiler) multiply(x, y value) value {
	if x.Known != nil {
		x, y = y, x
	}
	if log, ok := y.Log2(); ok {
		return c.opK(shl.of(x.Shape), x, log)
	}
	if x.Bits == 64 {
		// With h and l for the halves, x*y is xl*yl + (xh*yl + xl*yh)<<32.
		cross := c.op(uaddlp.ofBits(32), c.op(vmul.ofBits(32), x, c.op(rev64.ofBits(32), y)))
		return c.onto(c.opK(shl.ofBits(64), cross, 32), umlal, c.op(xtn.ofBits(32), x), c.op(xtn.ofBits(32), y))
	}
	if vector, scalar, ok := c.byLane(x, y); ok {
		return c.op(mulLane, vector, scalar)
	}
	return c.op(vmul.of(x.Shape), x, y)
}

func (c *compiler) MultiplyHigh(x value, k int64, signed bool) value {
	factor := selection.Splat(x.Shape, k)
	ofWords, lower, upper := umulh, umull, umull2
	if signed {
		ofWords, lower, upper = smulh, smull, smull2
	}
	if x.IsGeneral() {
		return c.op(ofWords, x, factor)
	}
	return c.op(uzp2.of(x.Shape), c.op(lower.of(x.Shape), x, factor), c.op(upper.of(x.Shape), x, factor))
}

var shifts = map[ir.Op]struct{ byConstant, byLanes bySize }{ir.OpShl: {shl, ushl}, ir.OpLShr: {ushr, ushl}, ir.OpAShr: {sshr, sshl}}

func (c *compiler) shift(op ir.Op, x, count value) value {
	ops := shifts[op]
	k, isUniform := count.Uniform()
	k &= int64(x.Bits - 1)
	switch {
	case isUniform && k == 0:
		return c.InRegister(x)
	case isUniform:
		return c.opK(ops.byConstant.of(x.Shape), x, k)
	case op != ir.OpShl: // lanes only shift left, but their counts may be negative
		count = c.op(vneg.of(x.Shape), count)
	}
	return c.op(ops.byLanes.of(x.Shape), x, count)
}

func (c *compiler) Compare(p ir.Pred, x, y value) value {
	x = c.Settled(x)
	y = c.Settled(y)
	switch {
	case x.IsFloat():
		return c.floatCompare(p, x, y)
	case x.IsGeneral():
		return c.Outcome(c.TestIntegers(p, x, y))
	}
	x, y = c.SameWidth(x, y) // as signed or unsigned numbers, masks are in the same order as i1
	switch ops, isDirect := comparisons[p]; {
	case isDirect:
		return c.op(ops.of(x.Shape), x, y).With(x.As(selection.Mask))
	case p == ir.NE && is(y, 0):
		return c.op(cmtst.of(x.Shape), x, x).With(x.As(selection.Mask))
	case p == ir.NE:
		return c.op(vnot, c.Compare(ir.EQ, x, y))
	}
	return c.Compare(p.Swapped(), y, x)
}

var comparisons = map[ir.Pred]bySize{
	ir.EQ: cmeq, ir.SGT: cmgt, ir.SGE: cmge, ir.UGT: cmhi, ir.UGE: cmhs, ir.FOEQ: fcmeq, ir.FOGT: fcmgt, ir.FOGE: fcmge,
}

func (c *compiler) Choose(cond, x, y value) value {
	if x.IsMask() {
		x, y = c.SameWidth(x, y)
	}
	if cond.IsVector() {
		cond = c.Resize(cond, x.Bits, true)
	} else {
		cond = c.Broadcast(c.Extend(cond, true), x.Regrouped(64))
	}
	return c.onto(cond, bsl, x, y).With(x.Shape)
}

var integerIntrinsics = map[intrinsic.ID]bySize{
	intrinsic.SMin: smin, intrinsic.SMax: smax, intrinsic.UMin: umin, intrinsic.UMax: umax,
	intrinsic.UAddSat: uqadd, intrinsic.USubSat: uqsub, intrinsic.Abs: vabs, intrinsic.CtLZ: vclz,
}

func (c *compiler) Apply(id intrinsic.ID, args ...value) value {
	x := args[0]
	if ops, ok := floatIntrinsics[id]; ok {
		return c.op(ops.of(x.Shape), args...)
	}
	if op := integerIntrinsics[id].of(x.Shape); op != nil && x.IsVector() && !x.IsMask() {
		return c.op(op, args[:len(op.Roles)-1]...) // without a flag that allows poison
	}
	switch id {
	case intrinsic.CtPop, intrinsic.CtLZ, intrinsic.CtTZ, intrinsic.BSwap:
		return c.bits(id, x)
	case intrinsic.FShl, intrinsic.FShr:
		if k, isUniform := args[2].Uniform(); isUniform && (x.IsVector() || x.Bits >= 32) {
			return c.funnelShift(id, x, args[1], k&int64(x.Bits-1))
		}
	}
	return c.Emulate(id, args...)
}

// bits counts or reverses the bits of x.
func (c *compiler) bits(id intrinsic.ID, x value) value {
	switch {
	case x.IsVector() && id == intrinsic.CtPop:
		x = c.op(cnt, x)
		for bits := 8; bits < x.Bits; bits *= 2 {
			x = c.op(uaddlp.ofBits(bits), x)
		}
		return x
	case x.IsVector() && id == intrinsic.BSwap:
		return c.permute(x, x, bytesOf(vectorBytes, func(i int) int { return i ^ (x.Bits/8 - 1) })).With(x.Shape)
	case x.IsVector() && id == intrinsic.CtTZ && x.Bits < 64:
		return c.op(vclz.of(x.Shape), c.op(vrbit, c.bits(intrinsic.BSwap, x)))
	}
	return c.EachLane(x.Shape, func(v []value) value { return c.scalarBits(id, v[0]) }, x)
}

func (c *compiler) funnelShift(id intrinsic.ID, upper, lower value, count int64) value {
	right := count
	if id == intrinsic.FShl {
		right = int64(upper.Bits) - count
	}
	switch {
	case right == 0:
		return lower
	case count == 0:
		return upper
	case upper.IsGeneral():
		return c.Emit(upper.Shape, extr.of(upper.Shape), c.R(upper), c.R(lower), machine.Imm(right))
	}
	return c.Update(sri.of(upper.Shape), c.opK(shl.of(upper.Shape), upper, int64(upper.Bits)-right), c.R(lower), machine.Imm(right))
}
