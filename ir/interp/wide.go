package interp

import (
	"math/big"

	"github.com/facet/facet/ir"
)

// isWide reports whether t is a scalar integer of several words. Those are rare, and go through math/big.
func isWide(t ir.Type) bool { return t.IsInt() && t.Bits() > 64 }

func (c *compiler) bigReader(v ir.Value, signed bool) func(frame []uint64) *big.Int {
	from, n, bits := c.slot(v), wordCount(v.Type()), width(v.Type())
	return func(r []uint64) *big.Int {
		x := new(big.Int)
		for i := n - 1; i >= 0; i-- {
			x.Or(x.Lsh(x, 64), new(big.Int).SetUint64(r[from+i]))
		}
		if signed && x.Bit(bits-1) == 1 {
			x.Sub(x, new(big.Int).Lsh(big.NewInt(1), uint(bits)))
		}
		return x
	}
}

// writeBig stores the low bits of x, which it destroys.
func writeBig(words []uint64, x *big.Int, bits int) {
	for i := 0; bits > 0; i, bits = i+1, bits-64 {
		words[i] = new(big.Int).And(x, new(big.Int).SetUint64(lowBits(bits))).Uint64()
		x.Rsh(x, 64)
	}
}

func (c *compiler) wideBinary(to int, op ir.Op, left, right ir.Value) step {
	signed, bits := op == ir.OpSDiv || op == ir.OpSRem || op == ir.OpAShr, width(left.Type())
	readX, readY := c.bigReader(left, signed), c.bigReader(right, signed)
	return func(r []uint64) {
		x, y := readX(r), readY(r)
		if op.IsDivision() && y.Sign() == 0 {
			fail(ErrTrap, "division by zero")
		}
		if signed && op != ir.OpAShr && y.IsInt64() && y.Int64() == -1 && x.BitLen() == bits {
			fail(ErrTrap, "division of the least integer by -1")
		}
		switch count := uint(min(y.Uint64(), uint64(bits))); op {
		case ir.OpAdd:
			x.Add(x, y)
		case ir.OpSub:
			x.Sub(x, y)
		case ir.OpMul:
			x.Mul(x, y)
		case ir.OpUDiv, ir.OpSDiv:
			x.Quo(x, y)
		case ir.OpURem, ir.OpSRem:
			x.Rem(x, y)
		case ir.OpShl:
			x.Lsh(x, count)
		case ir.OpLShr, ir.OpAShr:
			x.Rsh(x, count)
		case ir.OpAnd:
			x.And(x, y)
		case ir.OpOr:
			x.Or(x, y)
		default:
			x.Xor(x, y)
		}
		writeBig(r[to:], x, bits)
	}
}

func (c *compiler) wideCompare(to int, p ir.Pred, left, right ir.Value) step {
	x, y := c.bigReader(left, p.IsSigned()), c.bigReader(right, p.IsSigned())
	return func(r []uint64) { r[to] = bit(holds(p, x(r).Cmp(y(r)))) }
}

func (c *compiler) wideCast(to int, op ir.Op, v ir.Value, t ir.Type) step {
	if t.IsFloat() || v.Type().IsFloat() {
		fail(ErrUnsupported, "conversion of %s to %s", v.Type(), t)
	}
	x := c.bigReader(v, op == ir.OpSExt)
	return func(r []uint64) { writeBig(r[to:], x(r), width(t)) }
}

// checked compiles "sadd", "umul" and the like. finish gets the exact result, and the bounds of the type.
func (c *compiler) checked(arithmetic ir.Op, signed bool, args []ir.Value, finish func(frame []uint64, exact, least, most *big.Int)) step {
	bits := width(args[0].Type())
	least, most := new(big.Int), new(big.Int).Lsh(big.NewInt(1), uint(bits))
	if signed {
		least.Neg(most.Rsh(most, 1))
	}
	most.Sub(most, big.NewInt(1))
	op := map[ir.Op]func(z, x, y *big.Int) *big.Int{ir.OpAdd: (*big.Int).Add, ir.OpSub: (*big.Int).Sub, ir.OpMul: (*big.Int).Mul}[arithmetic]
	x, y := c.bigReader(args[0], signed), c.bigReader(args[1], signed)
	return func(r []uint64) { finish(r, op(new(big.Int), x(r), y(r)), least, most) }
}
