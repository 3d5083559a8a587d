package amd64

import (
	"math/bits"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/ir"
)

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
// For a byte and d = 7, log is 3 and the reciprocal is 37. So 200 gives t = 200*37>>8 = 28, and (28 + (200-28)>>1) >> 2 = 28.
func (c *compiler) quotient(x value, d uint64, signed bool) value {
	n := int64(x.bits)
	log := int64(bits.Len64(d - 1))
	switch powerOfTwo := d&(d-1) == 0; {
	case d == 1:
		return x
	case powerOfTwo && signed:
		bias := c.binaryK(ir.OpLShr, c.binaryK(ir.OpAShr, x, n-1), n-log)
		return c.binaryK(ir.OpAShr, c.binary(ir.OpAdd, x, bias), log)
	case powerOfTwo:
		return c.binaryK(ir.OpLShr, x, log)
	case !signed && x.isGeneral() && n < 64: // a reciprocal of twice the width is exact enough by itself
		wide := c.extend(x, false)
		if n == 32 {
			return c.multiplyHigh(wide, reciprocal(1, 64, d), false).with(x.shape)
		}
		return c.binaryK(ir.OpLShr, c.binaryK(ir.OpMul, wide, reciprocal(1, 32, d)), 32).with(x.shape)
	case signed:
		t := c.binary(ir.OpAdd, x, c.multiplyHigh(x, reciprocal(1<<(log-1), n, d), true))
		return c.binary(ir.OpSub, c.binaryK(ir.OpAShr, t, log-1), c.binaryK(ir.OpAShr, x, n-1))
	}
	t := c.multiplyHigh(x, reciprocal(1<<log-d, n, d), false)
	return c.binaryK(ir.OpLShr, c.binary(ir.OpAdd, t, c.binaryK(ir.OpLShr, c.binary(ir.OpSub, x, t), 1)), log-1)
}

// reciprocal returns a<<n/d + 1, for a below d.
func reciprocal(a uint64, n int64, d uint64) int64 {
	q, _ := bits.Div64(a>>(64-n), a<<n, d)
	return int64(q + 1)
}

// multiplyHigh returns the upper halves of the products of scalars, or of 16-bit or 32-bit lanes.
func (c *compiler) multiplyHigh(x value, k int64, signed bool) value {
	factor := splat(x.shape, k)
	switch {
	case x.isGeneral():
		return c.scalarMultiplyHigh(x, factor, signed)
	case x.bits == 16 && signed:
		return c.op2(vpmulhw, x, factor)
	case x.bits == 16:
		return c.op2(vpmulhuw, x, factor)
	}
	// These multiply the even lanes, and give 64 bits for each.
	op := vpmuludq
	if signed {
		op = vpmuldq
	}
	pairs := c.retag(x, x.regrouped(64))
	even := c.binaryK(ir.OpLShr, c.op2(op, pairs, factor), 32)
	odd := c.op2(op, c.binaryK(ir.OpLShr, pairs, 32), factor)
	return c.emit(x.shape, vpblendd, machine.Imm(0xaa), c.r(odd), c.r(even))
}
