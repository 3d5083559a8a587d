package avx2

import (
	"github.com/facet/facet/codegen/gosrc/internal/x64"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

var word = shape{bits: 64}

// sizeLetter returns the suffix of scalar instructions on the given number of bytes.
func sizeLetter(bytes int) string { return map[int]string{1: "B", 2: "W", 4: "L", 8: "Q"}[bytes] }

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
	case x.bits == 1:
		bit := c.binaryK(ir.OpAnd, c.retag(x, word), 1)
		if signed {
			return c.update("NEGQ", bit)
		}
		return bit
	}
	source, op := x.mem, "MOV"+sizeLetter(x.bytes())+"QZX"
	if !source.IsMem() {
		source = x.reg.View(x.bytes())
	}
	if signed {
		op = op[:5] + "SX"
	}
	return c.emitM(word, 0, op, source)
}

func (c *compiler) scalarBinary(op ir.Op, x, y value) value {
	s := x.shape
	if op.IsCommutative() && x.known != nil {
		x, y = y, x
	}
	k, isConstant := y.uniform()
	small := isConstant && k == int64(int32(k))
	switch op {
	case ir.OpAdd:
		if small {
			return c.emit(s, "LEAQ", x64.Mem(c.inRegister(x).reg, 0, 0, k))
		}
		return c.update("ADDQ", x, c.r(y))
	case ir.OpMul:
		if small {
			return c.emitM(s, 1, "IMUL3Q", x64.Imm(k), c.r(x))
		}
		return c.update("IMULQ", x, c.r(y))
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		name := map[ir.Op]string{ir.OpShl: "SHL", ir.OpLShr: "SHR", ir.OpAShr: "SAR"}[op]
		if op != ir.OpShl {
			x = c.extend(x, op == ir.OpAShr)
		}
		if isConstant {
			return c.update(name+"Q", x, x64.Imm(k&63)).with(s)
		}
		return c.emitM(s, 1, name+"XQ", c.r(y), c.r(x))
	default:
		return c.update(map[ir.Op]string{ir.OpSub: "SUBQ", ir.OpAnd: "ANDQ", ir.OpOr: "ORQ", ir.OpXor: "XORQ"}[op], x, c.ri(y))
	}
}

func (c *compiler) scalarDivide(op ir.Op, x, y value) value {
	signed := op == ir.OpSDiv || op == ir.OpSRem
	dividend, divisor := c.inRegister(c.extend(x, signed)), c.inRegister(c.extend(y, signed))
	name, upper := "DIVQ", splat(word, 0)
	if signed {
		name, upper = "IDIVQ", c.binaryK(ir.OpAShr, dividend, 63)
	}
	c.wide(name, upper, dividend, divisor)
	if op == ir.OpSDiv || op == ir.OpUDiv {
		return c.copyOf(value{shape: x.shape, reg: x64.AX})
	}
	return c.copyOf(value{shape: x.shape, reg: x64.DX})
}

func (c *compiler) scalarMultiplyHigh(x, y value, signed bool) value {
	s := x.shape
	x, y = c.extend(x, signed), c.extend(y, signed)
	if s.bits < 64 {
		return c.binaryK(ir.OpLShr, c.binary(ir.OpMul, x, y), int64(s.bits)).with(s)
	}
	name := "MULQ"
	if signed {
		name = "IMULQ"
	}
	c.wide(name, splat(word, 0), c.inRegister(x), c.inRegister(y))
	return c.copyOf(value{shape: s, reg: x64.DX})
}

// wide emits a multiplication or division of DX:AX by an operand. It and ax are in registers already.
func (c *compiler) wide(op string, dx, ax, operand value) {
	c.add(c.out.Copy(c.inRegister(dx).reg, x64.DX))
	c.add(c.out.Copy(ax.reg, x64.AX))
	c.add(x64.Instr{Op: op, Args: []x64.Operand{operand.reg.Q()}, Wide: true, Memory: 1})
}

// scalarCompare returns, without emitting it, an instruction that sets the flags so that cond means x p y.
func (c *compiler) scalarCompare(p ir.Pred, x, y value) (test x64.Instr, cond x64.Cond) {
	if x.known != nil {
		x, y, p = y, x, p.Swapped()
	}
	x, y = c.extend(x, p.IsSigned()), c.extend(y, p.IsSigned())
	return x64.Instr{Op: "CMPQ", Args: []x64.Operand{c.r(x), c.ri(y)}, Role: x64.Compares, Memory: 3}, map[ir.Pred]x64.Cond{
		ir.EQ: "EQ", ir.NE: "NE", ir.UGT: "HI", ir.UGE: "CC", ir.ULT: "CS", ir.ULE: "LS",
		ir.SGT: "GT", ir.SGE: "GE", ir.SLT: "LT", ir.SLE: "LE",
	}[p]
}

// testBits returns an instruction after which NE means that x has one of the given bits.
func (c *compiler) testBits(x value, bits uint32) x64.Instr {
	return x64.Instr{Op: "TESTL", Args: []x64.Operand{x64.Imm(int64(int32(bits))), c.inRegister(x).reg.L()}, Role: x64.Compares, Memory: 2}
}

// condition is like scalarCompare, for an i1 that is used in block b.
func (c *compiler) condition(v ir.Value, b *ir.Block) (test x64.Instr, cond x64.Cond) {
	if in, ok := v.(*ir.Instr); ok && in.Block() == b {
		if in.Op == ir.OpICmp {
			return c.scalarCompare(in.Pred, c.computed(in.Arg(0)), c.computed(in.Arg(1)))
		}
		if in.Intrinsic() == intrinsic.ReduceOr {
			return c.testBits(c.maskBytes(c.computed(in.Arg(0)))), "NE"
		}
	}
	return c.testBits(c.computed(v), 1), "NE"
}

func (c *compiler) flagValue(test x64.Instr, cond x64.Cond) value {
	result := c.fresh(shape{bits: 1})
	c.add(test)
	c.add(x64.Instr{Op: "SET" + string(cond), Args: []x64.Operand{result.reg.View(1)}})
	return result
}

// moveIf returns the scalar integer x if test gives cond, and otherwise y.
func (c *compiler) moveIf(test x64.Instr, cond x64.Cond, x, y value) value {
	source, result := c.r(x), c.copyOf(y)
	c.add(test)
	c.add(x64.Instr{Op: "CMOVQ" + string(cond), Args: []x64.Operand{source, result.reg.Q()}, Role: x64.Updates, Memory: 1})
	return result
}

func (c *compiler) scalarBits(name string, x value) value {
	spare, s := int64(64-x.bits), x.shape
	x = c.extend(x, false)
	switch name {
	case "ctpop":
		return c.emitM(s, 0, "POPCNTQ", c.r(x))
	case "ctlz":
		return c.binaryK(ir.OpAdd, c.emitM(s, 0, "LZCNTQ", c.r(x)), -spare)
	case "cttz":
		return c.emitM(s, 0, "TZCNTQ", c.r(c.binaryK(ir.OpOr, x, -1<<s.bits)))
	default:
		return c.binaryK(ir.OpLShr, c.update("BSWAPQ", x), spare).with(s)
	}
}
