package avx2

import (
	"math/bits"

	"github.com/facet/facet/codegen/gosrc/internal/x64"
	"github.com/facet/facet/ir"
)

// vectorBinary does integer arithmetic other than division. The bitwise operations also take floats.
func (c *compiler) vectorBinary(op ir.Op, x, y value) value {
	if x.isMask() {
		x, y = c.sameWidth(x, y)
		switch op {
		case ir.OpAdd, ir.OpSub:
			op = ir.OpXor
		case ir.OpMul:
			op = ir.OpAnd
		default:
		}
	}
	switch op {
	case ir.OpAdd:
		return c.commuting("VPADD"+x.suffix(), x, y)
	case ir.OpSub:
		return c.op2("VPSUB"+x.suffix(), x, y)
	case ir.OpMul:
		return c.multiply(x, y)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		name := map[ir.Op]string{ir.OpAnd: "AND", ir.OpOr: "OR", ir.OpXor: "XOR"}[op]
		if x.kind == float {
			return c.commuting("V"+name+x.packed(), x, y)
		}
		return c.commuting("VP"+name, x, y)
	default:
		return c.shift(op, x, y)
	}
}

// sameWidth gives two masks lanes of one width. Other values are returned as they are.
func (c *compiler) sameWidth(x, y value) (value, value) {
	if x.known != nil {
		return c.resize(x, y.bits, true), y
	}
	return x, c.resize(y, x.bits, true)
}

func (c *compiler) multiply(x, y value) value {
	if x.known != nil {
		x, y = y, x
	}
	if k, ok := y.uniform(); ok && k > 0 && k&(k-1) == 0 {
		return c.binaryK(ir.OpShl, x, int64(bits.TrailingZeros64(uint64(k))))
	}
	switch x.bits {
	case 8:
		return c.viaWiderLanes(ir.OpMul, x, y)
	case 64:
		x, y = c.settled(x), c.settled(y)
		cross := c.commuting("VPMULUDQ", c.binaryK(ir.OpLShr, x, 32), y)
		if k, ok := y.uniform(); !ok || k>>32 != 0 {
			cross = c.binary(ir.OpAdd, cross, c.commuting("VPMULUDQ", x, c.binaryK(ir.OpLShr, y, 32)))
		}
		return c.binary(ir.OpAdd, c.commuting("VPMULUDQ", x, y), c.binaryK(ir.OpShl, cross, 32))
	}
	return c.commuting("VPMULL"+x.suffix(), x, y)
}

// viaWiderLanes does op on lanes of twice the width: once for the even lanes, once for the odd.
func (c *compiler) viaWiderLanes(op ir.Op, x, y value) value {
	n, wide := int64(x.bits), x.regrouped(2*x.bits)
	down := ir.OpLShr
	if op == ir.OpAShr || op == ir.OpSDiv {
		down = ir.OpAShr
	}
	halves := func(v value) (even, odd value) {
		if k, ok := v.uniform(); ok {
			if down == ir.OpLShr {
				k &= 1<<n - 1
			}
			return splat(wide, k), splat(wide, k)
		}
		v = c.retag(v, wide)
		switch odd = c.binaryK(down, v, n); {
		case op == ir.OpMul: // the low bits of a product do not depend on the high bits of its factors
			return v, odd
		case down == ir.OpLShr:
			return c.binaryK(ir.OpAnd, v, 1<<n-1), odd
		}
		return c.binaryK(down, c.binaryK(ir.OpShl, v, n), n), odd
	}
	evenX, oddX := halves(x)
	evenY, oddY := halves(y)
	even := c.binaryK(ir.OpAnd, c.binary(op, evenX, evenY), 1<<n-1)
	return c.binary(ir.OpOr, even, c.binaryK(ir.OpShl, c.binary(op, oddX, oddY), n)).with(x.shape)
}

func (c *compiler) shift(op ir.Op, x, count value) value {
	name := map[ir.Op]string{ir.OpShl: "VPSLL", ir.OpLShr: "VPSRL", ir.OpAShr: "VPSRA"}[op]
	k, uniform := count.uniform()
	k &= int64(x.bits - 1)
	switch {
	case !uniform && x.bits < 32:
		return c.viaWiderLanes(op, x, count)
	case op == ir.OpAShr && (x.bits == 8 || x.bits == 64):
		// Shift in zeros, then spread the bit that was the sign: (v ^ sign) - sign.
		count = c.settled(count)
		sign := splat(x.shape, 1<<(int64(x.bits)-1-k))
		if !uniform {
			sign = c.shift(ir.OpLShr, splat(x.shape, x.signBit()), count)
		}
		return c.binary(ir.OpSub, c.binary(ir.OpXor, c.shift(ir.OpLShr, x, count), sign), sign)
	case !uniform:
		return c.op2(name+"V"+x.suffix(), x, count)
	case x.bits == 8:
		keep := int64(0xff >> k)
		if op == ir.OpShl {
			keep <<= k
		}
		return c.binaryK(ir.OpAnd, c.emit(x.shape, name+"W", x64.Imm(k), c.r(x)), keep)
	}
	return c.emit(x.shape, name+x.suffix(), x64.Imm(k), c.r(x))
}

// divide does any division or remainder, on scalars too. Like the Go compiler it never uses the dividing instruction,
// whose time depends on the data, for a constant.
func (c *compiler) divide(op ir.Op, x, y value) value {
	signed := op == ir.OpSDiv || op == ir.OpSRem
	k, uniform := y.uniform()
	size := uint64(k) & (1<<x.bits - 1)
	if signed {
		size = uint64(max(k, -k))
	}
	powerOfTwo := size&(size-1) == 0
	switch {
	case !uniform || size == 0:
		return c.eachLane(x.shape, func(v []value) value { return c.scalarDivide(op, v[0], v[1]) }, x, y)
	case !powerOfTwo && x.isVector() && x.bits == 64:
		return c.eachLane(x.shape, func(v []value) value { return c.divide(op, v[0], splat(word, k)) }, x)
	case op == ir.OpURem:
		return c.binary(ir.OpSub, x, c.binary(ir.OpMul, c.divide(ir.OpUDiv, x, y), y))
	case op == ir.OpSRem:
		return c.binary(ir.OpSub, x, c.binary(ir.OpMul, c.divide(ir.OpSDiv, x, y), y))
	case !powerOfTwo && x.isVector() && x.bits == 8:
		return c.viaWiderLanes(op, x, y)
	}
	q := c.quotient(x, size, signed)
	if signed && k < 0 {
		return c.binary(ir.OpSub, splat(x.shape, 0), q)
	}
	return q
}

// quotient divides by a positive constant with shifts and a multiplication, by the method of Granlund and Montgomery.
func (c *compiler) quotient(x value, d uint64, signed bool) value {
	n, log := int64(x.bits), int64(bits.Len64(d-1))
	switch powerOfTwo := d&(d-1) == 0; {
	case d == 1:
		return x
	case powerOfTwo && signed:
		bias := c.binaryK(ir.OpLShr, c.binaryK(ir.OpAShr, x, n-1), n-log)
		return c.binaryK(ir.OpAShr, c.binary(ir.OpAdd, x, bias), log)
	case powerOfTwo:
		return c.binaryK(ir.OpLShr, x, log)
	case signed:
		t := c.binary(ir.OpAdd, x, c.multiplyHigh(x, reciprocal(1<<(log-1), n, d), ""))
		return c.binary(ir.OpSub, c.binaryK(ir.OpAShr, t, log-1), c.binaryK(ir.OpAShr, x, n-1))
	}
	t := c.multiplyHigh(x, reciprocal(1<<log-d, n, d), "U")
	return c.binaryK(ir.OpLShr, c.binary(ir.OpAdd, t, c.binaryK(ir.OpLShr, c.binary(ir.OpSub, x, t), 1)), log-1)
}

// reciprocal returns a<<n/d + 1, for a below d.
func reciprocal(a uint64, n int64, d uint64) int64 {
	q, _ := bits.Div64(a>>(64-n), a<<n, d)
	return int64(q + 1)
}

// multiplyHigh returns the upper halves of the products of scalars, or of 16-bit or 32-bit lanes. unsigned is "U" or empty.
func (c *compiler) multiplyHigh(x value, k int64, unsigned string) value {
	factor := splat(x.shape, k)
	if x.isGeneral() {
		return c.scalarMultiplyHigh(x, factor, unsigned == "")
	}
	if x.bits == 16 {
		return c.op2("VPMULH"+unsigned+"W", x, factor)
	}
	pairs, op := c.retag(x, x.regrouped(64)), "VPMUL"+unsigned+"DQ"
	even := c.binaryK(ir.OpLShr, c.op2(op, pairs, factor), 32)
	odd := c.op2(op, c.binaryK(ir.OpLShr, pairs, 32), factor)
	return c.emitM(x.shape, 1, "VPBLENDD", x64.Imm(0xaa), c.r(odd), c.r(even))
}

func (c *compiler) vectorCompare(p ir.Pred, x, y value) value {
	x, y = c.sameWidth(x, y)
	if x.isMask() { // as signed or unsigned numbers, masks are in the same order as i1
		x, y = x.with(x.as(integer)), y.with(y.as(integer))
	}
	if p.IsUnsigned() {
		flip := func(v value) value {
			if k, ok := v.uniform(); ok {
				return splat(v.shape, k^v.signBit())
			}
			return c.binaryK(ir.OpXor, v, v.signBit())
		}
		x, y, p = flip(x), flip(y), p+ir.SGT-ir.UGT
	}
	switch p {
	case ir.EQ:
		return c.commuting("VPCMPEQ"+x.suffix(), x, y).with(x.as(mask))
	case ir.SGT:
		return c.op2("VPCMPGT"+x.suffix(), x, y).with(x.as(mask))
	case ir.SLT:
		return c.vectorCompare(ir.SGT, y, x)
	default:
		return c.binaryK(ir.OpXor, c.vectorCompare(p.Inverse(), x, y), -1)
	}
}

// choose selects between values in vector registers.
func (c *compiler) choose(cond, x, y value) value {
	if x.isMask() {
		x, y = c.sameWidth(x, y)
	}
	var selector value
	if cond.isVector() {
		selector = c.resize(cond, x.bits, true)
	} else {
		selector = c.broadcast(c.extend(cond, true), x.regrouped(64))
	}
	op := "VPBLENDVB"
	if x.bits >= 32 {
		op = "VBLENDV" + x.packed()
	}
	return c.emitM(x.shape, 1, op, c.r(selector), c.rm(x), c.r(y))
}

// extreme does smin, smax, umin and umax.
func (c *compiler) extreme(name string, x, y value) value {
	p := map[string]ir.Pred{"smin": ir.SLT, "smax": ir.SGT, "umin": ir.ULT, "umax": ir.UGT}[name]
	switch {
	case x.isGeneral():
		test, cond := c.scalarCompare(p, x, y)
		return c.moveIf(test, cond, x, y)
	case x.bits == 64 || x.isMask():
		return c.choose(c.compare(p, x, y), x, y)
	}
	return c.commuting(map[ir.Pred]string{ir.SLT: "VPMINS", ir.SGT: "VPMAXS", ir.ULT: "VPMINU", ir.UGT: "VPMAXU"}[p]+x.suffix(), x, y)
}

func (c *compiler) integerIntrinsic(name string, args []value) value {
	x := args[0]
	switch last := int64(x.bits - 1); name {
	case "abs":
		if x.isVector() && x.bits < 64 {
			return c.emitM(x.shape, 0, "VPABS"+x.suffix(), c.r(x))
		}
		return c.extreme("smax", x, c.binary(ir.OpSub, splat(x.shape, 0), x))
	case "uadd.sat":
		return c.binary(ir.OpAdd, x, c.extreme("umin", args[1], c.binaryK(ir.OpXor, x, -1)))
	case "usub.sat":
		return c.binary(ir.OpSub, x, c.extreme("umin", x, args[1]))
	case "fshl", "fshr":
		// The second shift is split in two, so that neither part reaches the width.
		count := c.binaryK(ir.OpAnd, args[2], last)
		rest := c.binaryK(ir.OpXor, count, last)
		if k, ok := args[2].uniform(); ok {
			count, rest = splat(x.shape, k&last), splat(x.shape, ^k&last)
		}
		if name == "fshl" {
			return c.binary(ir.OpOr, c.binary(ir.OpShl, x, count), c.binary(ir.OpLShr, c.binaryK(ir.OpLShr, args[1], 1), rest))
		}
		return c.binary(ir.OpOr, c.binary(ir.OpShl, c.binaryK(ir.OpShl, x, 1), rest), c.binary(ir.OpLShr, args[1], count))
	}
	return c.eachLane(x.shape, func(v []value) value { return c.scalarBits(name, v[0]) }, x)
}
