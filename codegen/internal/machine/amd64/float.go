package amd64

import (
	"math"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// arithmeticOperand returns x for an instruction that, on a scalar, reads only that scalar.
func (c *compiler) arithmeticOperand(x value) machine.Operand {
	if x.isVector() {
		return c.rm(x)
	}
	return c.exact(x)
}

var floatOps = map[ir.Op]byFloat{ir.OpFAdd: vadd, ir.OpFSub: vsub, ir.OpFMul: vmul, ir.OpFDiv: vdiv}

// floatBinary emits x op y.
func (c *compiler) floatBinary(ops byFloat, x, y value) value {
	op := ops.of(x.shape)
	x, y = memoryLast(op, x, y)
	return c.emit(x.shape, op, c.arithmeticOperand(y), c.r(x))
}

func (c *compiler) fusedMultiplyAdd(x, y, z value) value {
	if x.mem.IsMem() {
		x, y = y, x
	}
	return c.update(vfmadd231.of(z.shape), z, c.arithmeticOperand(y), c.r(x))
}

func (c *compiler) negate(x value) value { return c.binaryK(ir.OpXor, x, x.signBit()) }

// compareCodes has the immediate of VCMP for each predicate. None of them signals on a quiet NaN.
var compareCodes = [...]int64{
	ir.FFalse: 0x0b, ir.FOEQ: 0x00, ir.FOGT: 0x1e, ir.FOGE: 0x1d, ir.FOLT: 0x11, ir.FOLE: 0x12, ir.FONE: 0x0c, ir.FORD: 0x07,
	ir.FUNO: 0x03, ir.FUEQ: 0x08, ir.FUGT: 0x16, ir.FUGE: 0x15, ir.FULT: 0x19, ir.FULE: 0x1a, ir.FUNE: 0x04, ir.FTrue: 0x0f,
}

// floatMask returns all ones where x p y, and zeros elsewhere.
func (c *compiler) floatMask(p ir.Pred, x, y value) value {
	if p < ir.FFalse {
		panic("amd64: floats compared by " + p.String())
	}
	return c.emit(x.shape, vcmp.of(x.shape), machine.Imm(compareCodes[p]), c.arithmeticOperand(y), c.r(x))
}

func (c *compiler) floatCompare(p ir.Pred, x, y value) value {
	result := c.floatMask(p, x, y)
	if x.isVector() {
		return result.with(x.as(mask))
	}
	return c.emit(shape{bits: 1}, vmovq, c.r(result))
}

// minimum is the sequence that the Go compiler uses for min, and so gives its bits, those of a NaN included.
// VMIN returns its second operand unless the first is less.
func (c *compiler) minimum(x, y value) value {
	t := c.floatBinary(vmin, x, y)
	return c.binary(ir.OpOr, c.floatBinary(vmin, t, x), t)
}

// selectExtreme does "compare ? x : y" in one instruction, if compare is x < y or x > y. It reports whether it was.
func (c *compiler) selectExtreme(compare *ir.Instr, x, y ir.Value) (value, bool) {
	p := compare.Pred
	switch {
	case compare.Arg(0) == y && compare.Arg(1) == x:
		p = p.Swapped()
	case compare.Arg(0) != x || compare.Arg(1) != y:
		return value{}, false
	}
	switch p {
	case ir.FOLT:
		return c.floatBinary(vmin, c.computed(x), c.computed(y)), true
	case ir.FOGT:
		return c.floatBinary(vmax, c.computed(x), c.computed(y)), true
	}
	return value{}, false
}

// preferNumber does minnum and maxnum.
func (c *compiler) preferNumber(ops byFloat, x, y value) value {
	isNaN := c.floatMask(ir.FUNO, x, x)
	return c.emit(x.shape, vblendv.of(x.shape), c.r(isNaN), c.r(y), c.r(c.floatBinary(ops, y, x)))
}

// roundingModes has the immediate of VROUND for each intrinsic that it does.
var roundingModes = map[intrinsic.ID]int64{
	intrinsic.RInt: 0, intrinsic.NearbyInt: 0, intrinsic.RoundEven: 0, intrinsic.Floor: 1, intrinsic.Ceil: 2, intrinsic.Trunc: 3,
}

func (c *compiler) floatIntrinsic(id intrinsic.ID, args []value) value {
	x := args[0]
	switch id {
	case intrinsic.Sqrt:
		return c.floatUnary(byFloat{vsqrts, vsqrtp}, x)
	case intrinsic.FAbs:
		return c.binaryK(ir.OpAnd, x, ^x.signBit())
	case intrinsic.CopySign:
		return c.binary(ir.OpOr, c.binaryK(ir.OpAnd, x, ^x.signBit()), c.binaryK(ir.OpAnd, args[1], x.signBit()))
	case intrinsic.Round:
		// Adding exactly a half would carry the number just below a half up to one.
		almostHalf := math.Nextafter(0.5, 0)
		if x.bits == 32 {
			almostHalf = float64(math.Nextafter32(0.5, 0))
		}
		nudge := c.binary(ir.OpOr, c.binaryK(ir.OpAnd, x, x.signBit()), floatSplat(x.shape, almostHalf))
		return c.floatIntrinsic(intrinsic.Trunc, []value{c.binary(ir.OpFAdd, x, nudge)})
	}
	return c.floatUnary(byFloat{vrounds, vroundp}, x, machine.Imm(roundingModes[id]))
}

// floatUnary emits an instruction with one source, after any constant that it takes.
func (c *compiler) floatUnary(ops byFloat, x value, args ...machine.Operand) value {
	args = append(args, c.r(x))
	if !x.isVector() {
		args = append(args, c.r(x)) // gives the upper lanes, and so spares waiting for another register
	}
	return c.emit(x.shape, ops.of(x.shape), args...)
}
