package avx2

import (
	"math"

	"github.com/facet/facet/codegen/gosrc/internal/x64"
	"github.com/facet/facet/ir"
)

// arithmeticOperand returns x for an instruction that, on a scalar, reads only that scalar.
func (c *compiler) arithmeticOperand(x value) x64.Operand {
	if x.isVector() {
		return c.rm(x)
	}
	return c.exact(x)
}

func (c *compiler) floatBinary(op ir.Op, x, y value) value {
	name := map[ir.Op]string{ir.OpFAdd: "VADD", ir.OpFSub: "VSUB", ir.OpFMul: "VMUL", ir.OpFDiv: "VDIV"}[op] + x.suffix()
	if op.IsCommutative() && x.mem.IsMem() && !y.mem.IsMem() {
		x, y = y, x
	}
	return c.emitInstr(x.shape, x64.Instr{
		Op: name, Args: []x64.Operand{c.arithmeticOperand(y), c.r(x)}, Memory: 1, Commutes: op.IsCommutative(),
	})
}

func (c *compiler) fusedMultiplyAdd(x, y, z value) value {
	if x.mem.IsMem() {
		x, y = y, x
	}
	args := []x64.Operand{c.arithmeticOperand(y), c.r(x)}
	result := c.copyOf(z)
	c.add(x64.Instr{Op: "VFMADD231" + z.suffix(), Args: append(args, c.r(result)), Role: x64.Updates, Memory: 1, Commutes: true})
	return result
}

func (c *compiler) negate(x value) value { return c.binaryK(ir.OpXor, x, x.signBit()) }

func (c *compiler) floatMask(p ir.Pred, x, y value) value {
	code := [...]int64{0x0b, 0x00, 0x1e, 0x1d, 0x11, 0x12, 0x0c, 0x07, 0x03, 0x08, 0x16, 0x15, 0x19, 0x1a, 0x04, 0x0f}[p-ir.FFalse]
	return c.emitM(x.shape, 1, "VCMP"+x.suffix(), x64.Imm(code), c.arithmeticOperand(y), c.r(x))
}

func (c *compiler) floatCompare(p ir.Pred, x, y value) value {
	result := c.floatMask(p, x, y)
	if x.isVector() {
		return result.with(x.as(mask))
	}
	return c.emit(shape{bits: 1}, "VMOVQ", c.r(result))
}

// minimum is the sequence that the Go compiler uses for min, and so gives its bits, those of a NaN included.
// VMIN returns its second operand unless the first is less.
func (c *compiler) minimum(x, y value) value {
	t := c.op2("VMIN"+x.suffix(), x, y)
	return c.binary(ir.OpOr, c.op2("VMIN"+x.suffix(), t, x), t)
}

// preferNumber does minnum and maxnum.
func (c *compiler) preferNumber(op string, x, y value) value {
	return c.emitM(x.shape, 1, "VBLENDV"+x.packed(), c.r(c.floatMask(ir.FUNO, x, x)), c.r(y), c.r(c.op2(op+x.suffix(), y, x)))
}

func (c *compiler) floatIntrinsic(name string, args []value) value {
	x := args[0]
	sources := []x64.Operand{c.r(x)}
	if !x.isVector() {
		sources = append(sources, sources[0])
	}
	switch name {
	case "sqrt":
		return c.emitM(x.shape, 0, "VSQRT"+x.suffix(), sources...)
	case "fabs":
		return c.binaryK(ir.OpAnd, x, ^x.signBit())
	case "copysign":
		return c.binary(ir.OpOr, c.binaryK(ir.OpAnd, x, ^x.signBit()), c.binaryK(ir.OpAnd, args[1], x.signBit()))
	case "round":
		// Adding exactly a half would carry the number just below a half up to one.
		almostHalf := math.Nextafter(0.5, 0)
		if x.bits == 32 {
			almostHalf = float64(math.Nextafter32(0.5, 0))
		}
		nudge := c.binary(ir.OpOr, c.binaryK(ir.OpAnd, x, x.signBit()), floatSplat(x.shape, almostHalf))
		return c.floatIntrinsic("trunc", []value{c.binary(ir.OpFAdd, x, nudge)})
	}
	mode := map[string]int64{"floor": 1, "ceil": 2, "trunc": 3}[name] // the others round to even
	return c.emitM(x.shape, 1, "VROUND"+x.suffix(), append([]x64.Operand{x64.Imm(mode)}, sources...)...)
}
