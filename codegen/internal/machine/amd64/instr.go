package amd64

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

func (c *compiler) Fold(in *ir.Instr) (value, bool) {
	switch in.Op {
	case ir.OpSelect:
		return c.foldExtreme(in)
	case ir.OpZExt, ir.OpUIToFP:
		return c.foldChannel(in)
	case ir.OpShuffleVector:
		return c.foldHalves(in)
	}
	return value{}, false
}

// foldChannel widens one byte of each 32-bit lane where it lies, without packing those bytes first.
func (c *compiler) foldChannel(in *ir.Instr) (value, bool) {
	narrowed := ir.AsInstr(in.Arg(0), ir.OpTrunc)
	if narrowed == nil || !in.Type().IsVector() || narrowed.Type().Scalar() != ir.I8 || narrowed.Arg(0).Type().Scalar() != ir.I32 ||
		in.Type().Scalar().Bits() < 32 || narrowed.Block() != in.Block() {
		return value{}, false
	}
	pixels := narrowed.Arg(0)
	channel := 0
	if shift := ir.AsInstr(pixels, ir.OpLShr); shift != nil && shift.Block() == in.Block() {
		if bits, isConstant := c.Computed(shift.Arg(1)).Uniform(); isConstant && bits%8 == 0 && 0 <= bits && bits < 32 {
			pixels = shift.Arg(0)
			channel = int(bits / 8)
		}
	}
	x := c.InRegister(c.Computed(pixels))
	widened := c.op2(vpshufb, x, byteControl(x.Width(), func(i int) int {
		if i%4 != 0 {
			return -1
		}
		return i%16 + channel
	}))
	if in.Op == ir.OpZExt {
		return c.convertInteger(widened, c.ShapeOf(in.Type()), false), true
	}
	return c.toFloat(widened, c.ShapeOf(in.Type()), true), true
}

// foldHalves joins two vectors of 16 or 32 bytes, of which the second may stay in memory.
func (c *compiler) foldHalves(in *ir.Instr) (value, bool) {
	half := c.ShapeOf(in.Arg(0).Type())
	if half.IsMask() || half.Bytes() < 16 || len(in.Mask()) != 2*half.Lanes || !picksAre(in.Mask(), func(i int) int { return i }) {
		return value{}, false
	}
	lower := c.InRegister(c.Computed(in.Arg(0)))
	return c.join(lower, c.Use(in.Arg(1))), true
}

func (c *compiler) foldExtreme(in *ir.Instr) (value, bool) {
	compare := ir.AsInstr(in.Arg(0), ir.OpFCmp)
	if compare == nil || compare.Arg(0).Type() != in.Type() {
		return value{}, false
	}
	return c.selectExtreme(compare, in.Arg(1), in.Arg(2))
}

func (c *compiler) Apply(id intrinsic.ID, x ...value) value {
	switch id {
	case intrinsic.SMin, intrinsic.SMax, intrinsic.UMin, intrinsic.UMax:
		return c.extreme(id, x[0], x[1])
	case intrinsic.Abs:
		if x[0].IsVector() && c.has(vpabs.of(x[0].Shape)) {
			return c.Emit(x[0].Shape, vpabs.of(x[0].Shape), c.R(x[0]))
		}
		return c.Emulate(id, x...)
	case intrinsic.UAddSat, intrinsic.USubSat, intrinsic.FShl, intrinsic.FShr, intrinsic.CopySign:
		return c.Emulate(id, x...)
	case intrinsic.Minimum:
		return c.minimum(x[0], x[1])
	case intrinsic.Maximum:
		return c.Negate(c.minimum(c.Negate(x[0]), c.Negate(x[1])))
	case intrinsic.MinNum:
		return c.preferNumber(vmin, x[0], x[1])
	case intrinsic.MaxNum:
		return c.preferNumber(vmax, x[0], x[1])
	}
	if x[0].IsFloat() {
		return c.floatIntrinsic(id, x)
	}
	return c.EachLane(x[0].Shape, func(v []value) value { return c.scalarBits(id, v[0]) }, x[0])
}

func (c *compiler) Binary(op ir.Op, x, y value) value {
	switch {
	case op >= ir.OpFAdd:
		return c.floatBinary(floatOps[op], x, y)
	case op.IsDivision():
		return c.divide(op, c.Settled(x), c.Settled(y))
	case x.IsGeneral():
		return c.scalarBinary(op, x, y)
	}
	return c.vectorBinary(op, x, y)
}

func (c *compiler) Compare(p ir.Pred, x, y value) value {
	switch {
	case x.IsFloat():
		return c.floatCompare(p, x, y)
	case x.IsVector():
		return c.vectorCompare(p, x, y)
	}
	return c.Outcome(c.TestIntegers(p, x, y))
}
