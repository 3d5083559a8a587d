package amd64

import (
	"math"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// arithmeticOperand returns x for an instruction that, on a scalar, reads only that scalar.
func (c *compiler) arithmeticOperand(x value) machine.Operand {
	if x.IsVector() {
		return c.rm(x)
	}
	return c.exact(x)
}

var floatOps = map[ir.Op]byFloat{ir.OpFAdd: vadd, ir.OpFSub: vsub, ir.OpFMul: vmul, ir.OpFDiv: vdiv}

// floatBinary emits x op y.
func (c *compiler) floatBinary(ops byFloat, x, y value) value {
	op := ops.of(x.Shape)
	x, y = memoryLast(op, x, y)
	return c.Emit(x.Shape, op, c.arithmeticOperand(y), c.R(x))
}

func (c *compiler) FusedMultiplyAdd(x, y, z value) value {
	if x.Mem.IsMem() {
		x, y = y, x
	}
	return c.Update(vfmadd231.of(z.Shape), z, c.arithmeticOperand(y), c.R(x))
}

func (c *compiler) Negate(x value) value { return c.BinaryK(ir.OpXor, x, x.SignBit()) }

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
	return c.Emit(x.Shape, vcmp.of(x.Shape), machine.Imm(compareCodes[p]), c.arithmeticOperand(y), c.R(x))
}

func (c *compiler) floatCompare(p ir.Pred, x, y value) value {
	if isZMM(x.Shape) {
		return c.compareToOpmask(p, x, y)
	}
	result := c.floatMask(p, x, y)
	if x.IsVector() {
		return result.With(x.As(selection.Mask))
	}
	return c.Emit(shape{Bits: 1}, vmovq, c.R(result))
}

// minimum gives the bits of Go's min, those of a NaN included: the bitwise or of both operands if neither is less.
// VMIN returns its second operand unless the first is less.
func (c *compiler) minimum(x, y value) value {
	return c.Binary(ir.OpOr, c.floatBinary(vmin, y, x), c.floatBinary(vmin, x, y))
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
		return c.floatBinary(vmin, c.Computed(x), c.Computed(y)), true
	case ir.FOGT:
		return c.floatBinary(vmax, c.Computed(x), c.Computed(y)), true
	}
	return value{}, false
}

// preferNumber does minnum and maxnum.
func (c *compiler) preferNumber(ops byFloat, x, y value) value {
	if x.IsVector() {
		return c.Choose(c.floatCompare(ir.FUNO, x, x), y, c.floatBinary(ops, y, x))
	}
	isNaN := c.floatMask(ir.FUNO, x, x)
	return c.Emit(x.Shape, vblendv.of(x.Shape), c.R(isNaN), c.R(y), c.R(c.floatBinary(ops, y, x)))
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
		return c.BinaryK(ir.OpAnd, x, ^x.SignBit())
	case intrinsic.Round:
		// Adding exactly a half would carry the number just below a half up to one.
		almostHalf := math.Nextafter(0.5, 0)
		if x.Bits == 32 {
			almostHalf = float64(math.Nextafter32(0.5, 0))
		}
		nudge := c.Binary(ir.OpOr, c.BinaryK(ir.OpAnd, x, x.SignBit()), selection.FloatSplat(x.Shape, almostHalf))
		return c.floatIntrinsic(intrinsic.Trunc, []value{c.Binary(ir.OpFAdd, x, nudge)})
	}
	return c.floatUnary(byFloat{vrounds, vroundp}, x, machine.Imm(roundingModes[id]))
}

// floatUnary emits an instruction with one source, after any constant that it takes.
func (c *compiler) floatUnary(ops byFloat, x value, args ...machine.Operand) value {
	args = append(args, c.R(x))
	if !x.IsVector() {
		args = append(args, c.R(x)) // gives the upper lanes, and so spares waiting for another register
	}
	return c.Emit(x.Shape, ops.of(x.Shape), args...)
}
