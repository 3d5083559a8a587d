package amd64

import (
	"math/bits"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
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
		return c.op2(vpadd.of(x.shape), x, y)
	case ir.OpSub:
		return c.op2(vpsub.of(x.shape), x, y)
	case ir.OpMul:
		return c.multiply(x, y)
	case ir.OpAnd:
		return c.bitwise(vpand, vand, x, y)
	case ir.OpOr:
		return c.bitwise(vpor, vor, x, y)
	case ir.OpXor:
		return c.bitwise(vpxor, vxor, x, y)
	default:
		return c.shift(op, x, y)
	}
}

// bitwise keeps floats in the units that work on floats, since passing between units takes time.
func (c *compiler) bitwise(onIntegers *machine.Opcode, onFloats bySize, x, y value) value {
	if x.kind == float {
		return c.op2(onFloats.of(x.shape), x, y)
	}
	return c.op2(onIntegers, x, y)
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
		// With h and l for the halves, x*y is xl*yl + (xh*yl + xl*yh)<<32.
		x = c.settled(x)
		y = c.settled(y)
		cross := c.op2(vpmuludq, c.binaryK(ir.OpLShr, x, 32), y)
		if k, ok := y.uniform(); !ok || k>>32 != 0 {
			cross = c.binary(ir.OpAdd, cross, c.op2(vpmuludq, x, c.binaryK(ir.OpLShr, y, 32)))
		}
		return c.binary(ir.OpAdd, c.op2(vpmuludq, x, y), c.binaryK(ir.OpShl, cross, 32))
	}
	return c.op2(vpmull.of(x.shape), x, y)
}

// viaWiderLanes does op on lanes of twice the width: once for the even lanes, once for the odd.
func (c *compiler) viaWiderLanes(op ir.Op, x, y value) value {
	n := int64(x.bits)
	wide := x.regrouped(2 * x.bits)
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

var shifts = map[ir.Op]struct{ byConstant, byLanes bySize }{
	ir.OpShl: {vpsll, vpsllv}, ir.OpLShr: {vpsrl, vpsrlv}, ir.OpAShr: {vpsra, vpsrav},
}

func (c *compiler) shift(op ir.Op, x, count value) value {
	ops := shifts[op]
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
		return c.op2(ops.byLanes.of(x.shape), x, count)
	case x.bits == 8: // shift words, and clear what came over from the other byte
		keep := int64(0xff >> k)
		if op == ir.OpShl {
			keep <<= k
		}
		return c.binaryK(ir.OpAnd, c.emit(x.shape, ops.byConstant.ofBits(16), machine.Imm(k), c.r(x)), keep)
	}
	return c.emit(x.shape, ops.byConstant.of(x.shape), machine.Imm(k), c.r(x))
}

func (c *compiler) vectorCompare(p ir.Pred, x, y value) value {
	x, y = c.sameWidth(x, y)
	if x.isMask() { // as signed or unsigned numbers, masks are in the same order as i1
		x = x.with(x.as(integer))
		y = y.with(y.as(integer))
	}
	if p.IsUnsigned() { // with the top bits flipped, the signed order is the same
		flip := func(v value) value {
			if k, ok := v.uniform(); ok {
				return splat(v.shape, k^v.signBit())
			}
			return c.binaryK(ir.OpXor, v, v.signBit())
		}
		x = flip(x)
		y = flip(y)
		p += ir.SGT - ir.UGT
	}
	switch p {
	case ir.EQ:
		return c.op2(vpcmpeq.of(x.shape), x, y).with(x.as(mask))
	case ir.SGT:
		return c.op2(vpcmpgt.of(x.shape), x, y).with(x.as(mask))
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
	return c.emit(x.shape, vblendv.of(x.shape), c.r(selector), c.rm(x), c.r(y))
}

var extremes = map[intrinsic.ID]struct {
	wins ir.Pred
	ops  bySize
}{
	intrinsic.SMin: {ir.SLT, vpmins}, intrinsic.SMax: {ir.SGT, vpmaxs},
	intrinsic.UMin: {ir.ULT, vpminu}, intrinsic.UMax: {ir.UGT, vpmaxu},
}

// extreme does a minimum or maximum of integers.
func (c *compiler) extreme(id intrinsic.ID, x, y value) value {
	e := extremes[id]
	switch {
	case x.isGeneral():
		return c.moveIf(c.testIntegers(e.wins, x, y), x, y)
	case x.bits == 64 || x.isMask():
		return c.choose(c.compare(e.wins, x, y), x, y)
	}
	return c.op2(e.ops.of(x.shape), x, y)
}

func (c *compiler) integerIntrinsic(id intrinsic.ID, args []value) value {
	x := args[0]
	switch last := int64(x.bits - 1); id {
	case intrinsic.Abs:
		if x.isVector() && x.bits < 64 {
			return c.emit(x.shape, vpabs.of(x.shape), c.r(x))
		}
		return c.extreme(intrinsic.SMax, x, c.binary(ir.OpSub, splat(x.shape, 0), x))
	case intrinsic.UAddSat:
		return c.binary(ir.OpAdd, x, c.extreme(intrinsic.UMin, args[1], c.binaryK(ir.OpXor, x, -1)))
	case intrinsic.USubSat:
		return c.binary(ir.OpSub, x, c.extreme(intrinsic.UMin, x, args[1]))
	case intrinsic.FShl, intrinsic.FShr:
		// The second shift is split in two, so that neither part reaches the width.
		count := c.binaryK(ir.OpAnd, args[2], last)
		rest := c.binaryK(ir.OpXor, count, last)
		if k, ok := args[2].uniform(); ok {
			count = splat(x.shape, k&last)
			rest = splat(x.shape, ^k&last)
		}
		if id == intrinsic.FShl {
			return c.binary(ir.OpOr, c.binary(ir.OpShl, x, count), c.binary(ir.OpLShr, c.binaryK(ir.OpLShr, args[1], 1), rest))
		}
		return c.binary(ir.OpOr, c.binary(ir.OpShl, c.binaryK(ir.OpShl, x, 1), rest), c.binary(ir.OpLShr, args[1], count))
	}
	return c.eachLane(x.shape, func(v []value) value { return c.scalarBits(id, v[0]) }, x)
}
