package amd64

import (
	"math/bits"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

var word = shape{bits: 64}

// extend returns a scalar integer as 64 bits.
func (c *compiler) extend(x value, signed bool) value {
	k, isConstant := x.uniform()
	switch {
	case x.bits == 64:
		return x
	case isConstant && signed:
		return splat(word, k)
	case isConstant:
		return splat(word, k&(1<<x.bits-1))
	case !signed && x.zeroFrom > 0 && x.zeroFrom <= x.bits:
		return x.with(word)
	case x.bits == 1:
		bit := c.binaryK(ir.OpAnd, c.retag(x, word), 1)
		if signed {
			return c.update(negq, bit)
		}
		return bit
	}
	source := x.mem
	if !source.IsMem() {
		source = x.reg.View(x.bytes())
	}
	if signed {
		return c.emit(word, movsx.of(x.shape), source)
	}
	return c.emit(word, movzx.of(x.shape), source)
}

func (c *compiler) scalarBinary(op ir.Op, x, y value) value {
	s := x.shape
	if op.IsCommutative() && x.known != nil {
		x, y = y, x
	}
	k, isConstant := y.uniform()
	isSmall := isConstant && k == int64(int32(k))
	switch op {
	case ir.OpAdd:
		if isSmall {
			return c.emit(s, leaq, machine.Mem(c.inRegister(x).reg, 0, 0, k))
		}
		return c.update(addq, x, c.r(y))
	case ir.OpMul:
		if isConstant && k > 0 && k&(k-1) == 0 {
			return c.update(shlq, x, machine.Imm(int64(bits.TrailingZeros64(uint64(k)))))
		}
		if isSmall {
			return c.emit(s, imul3q, machine.Imm(k), c.r(x))
		}
		return c.update(imulq, x, c.r(y))
	case ir.OpSub:
		return c.update(subq, x, c.ri(y))
	case ir.OpAnd:
		return c.update(andq, x, c.ri(y))
	case ir.OpOr:
		return c.update(orq, x, c.ri(y))
	case ir.OpXor:
		return c.update(xorq, x, c.ri(y))
	case ir.OpShl:
		return c.scalarShift(shlq, shlxq, x, y)
	case ir.OpLShr:
		return c.scalarShift(shrq, shrxq, c.extend(x, false), y).with(s)
	default:
		return c.scalarShift(sarq, sarxq, c.extend(x, true), y).with(s)
	}
}

func (c *compiler) scalarShift(byConstant, byRegister *machine.Opcode, x, count value) value {
	if k, isConstant := count.uniform(); isConstant {
		return c.update(byConstant, x, machine.Imm(k&63))
	}
	return c.emit(x.shape, byRegister, c.r(count), c.r(x))
}

func (c *compiler) scalarDivide(op ir.Op, x, y value) value {
	signed := op == ir.OpSDiv || op == ir.OpSRem
	dividend := c.inRegister(c.extend(x, signed))
	divisor := c.inRegister(c.extend(y, signed))
	if signed {
		c.wide(idivq, c.binaryK(ir.OpAShr, dividend, 63), dividend, divisor)
	} else {
		c.wide(divq, splat(word, 0), dividend, divisor)
	}
	if op == ir.OpSDiv || op == ir.OpUDiv {
		return c.copyOf(value{shape: x.shape, reg: ax})
	}
	return c.copyOf(value{shape: x.shape, reg: dx})
}

func (c *compiler) scalarMultiplyHigh(x, y value, signed bool) value {
	s := x.shape
	x = c.extend(x, signed)
	y = c.extend(y, signed)
	if s.bits < 64 {
		return c.binaryK(ir.OpLShr, c.binary(ir.OpMul, x, y), int64(s.bits)).with(s)
	}
	op := mulWide
	if signed {
		op = imulWide
	}
	c.wide(op, splat(word, 0), c.inRegister(x), c.inRegister(y))
	return c.copyOf(value{shape: s, reg: dx})
}

// wide emits a multiplication or division of DX:AX by an operand. It and lower are in registers already.
func (c *compiler) wide(op *machine.Opcode, upper, lower, operand value) {
	c.add(c.out.Copy(c.inRegister(upper).reg, dx))
	c.add(c.out.Copy(lower.reg, ax))
	c.run(op, c.r(operand))
}

// scalarBits counts or reverses the bits of x.
func (c *compiler) scalarBits(id intrinsic.ID, x value) value {
	s := x.shape
	spare := int64(64 - s.bits)
	x = c.extend(x, false)
	switch id {
	case intrinsic.CtPop:
		return c.emit(s, popcntq, c.r(x))
	case intrinsic.CtLZ:
		return c.binaryK(ir.OpAdd, c.emit(s, lzcntq, c.r(x)), -spare)
	case intrinsic.CtTZ:
		if spare > 0 { // zero must count as its own width
			x = c.binaryK(ir.OpOr, x, -1<<s.bits)
		}
		return c.emit(s, tzcntq, c.r(x))
	default:
		return c.binaryK(ir.OpLShr, c.update(bswapq, x), spare).with(s)
	}
}
