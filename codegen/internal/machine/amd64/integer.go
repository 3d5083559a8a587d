package amd64

import (
	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// vectorBinary does integer arithmetic other than division. The bitwise operations also take floats.
func (c *compiler) vectorBinary(op ir.Op, x, y value) value {
	if x.IsMask() {
		op = selection.MaskOp(op)
		if c.prefersOpmask(x) || c.prefersOpmask(y) {
			return c.opmaskLogic(op, x, y)
		}
		x, y = c.SameWidth(x, y)
	}
	switch op {
	case ir.OpAdd:
		return c.op2(vpadd.of(x.Shape), x, y)
	case ir.OpSub:
		return c.op2(vpsub.of(x.Shape), x, y)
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
	if x.IsFloat() {
		return c.op2(onFloats.of(x.Shape), x, y)
	}
	return c.op2(onIntegers, x, y)
}

func (c *compiler) multiply(x, y value) value {
	if x.Known != nil {
		x, y = y, x
	}
	if log, ok := y.Log2(); ok {
		return c.BinaryK(ir.OpShl, x, log)
	}
	switch {
	case x.Bits == 8:
		return c.viaWiderLanes(ir.OpMul, x, y)
	case !c.has(vpmull.of(x.Shape)):
		// With h and l for the halves, x*y is xl*yl + (xh*yl + xl*yh)<<32.
		x = c.Settled(x)
		y = c.Settled(y)
		cross := c.op2(vpmuludq, c.BinaryK(ir.OpLShr, x, 32), y)
		if k, ok := y.Uniform(); !ok || k>>32 != 0 {
			cross = c.Binary(ir.OpAdd, cross, c.op2(vpmuludq, x, c.BinaryK(ir.OpLShr, y, 32)))
		}
		return c.Binary(ir.OpAdd, c.op2(vpmuludq, x, y), c.BinaryK(ir.OpShl, cross, 32))
	}
	return c.op2(vpmull.of(x.Shape), x, y)
}

// viaWiderLanes does op on lanes of twice the width: once for the even lanes, once for the odd.
func (c *compiler) viaWiderLanes(op ir.Op, x, y value) value {
	n := int64(x.Bits)
	wide := x.Regrouped(2 * x.Bits)
	down := ir.OpLShr
	if op == ir.OpAShr || op == ir.OpSDiv {
		down = ir.OpAShr
	}
	halves := func(v value) (even, odd value) {
		if k, ok := v.Uniform(); ok {
			if down == ir.OpLShr {
				k &= 1<<n - 1
			}
			return selection.Splat(wide, k), selection.Splat(wide, k)
		}
		v = c.Retag(v, wide)
		switch odd = c.BinaryK(down, v, n); {
		case op == ir.OpMul: // the low bits of a product do not depend on the high bits of its factors
			return v, odd
		case down == ir.OpLShr:
			return c.BinaryK(ir.OpAnd, v, 1<<n-1), odd
		}
		return c.BinaryK(down, c.BinaryK(ir.OpShl, v, n), n), odd
	}
	evenX, oddX := halves(x)
	evenY, oddY := halves(y)
	even := c.BinaryK(ir.OpAnd, c.Binary(op, evenX, evenY), 1<<n-1)
	return c.Binary(ir.OpOr, even, c.BinaryK(ir.OpShl, c.Binary(op, oddX, oddY), n)).With(x.Shape)
}

var shifts = map[ir.Op]struct{ byConstant, byLanes bySize }{
	ir.OpShl: {vpsll, vpsllv}, ir.OpLShr: {vpsrl, vpsrlv}, ir.OpAShr: {vpsra, vpsrav},
}

func (c *compiler) shift(op ir.Op, x, count value) value {
	ops := shifts[op]
	k, uniform := count.Uniform()
	k &= int64(x.Bits - 1)
	switch {
	case !uniform && x.Bits < 32 && !c.has(ops.byLanes.of(x.Shape)):
		return c.viaWiderLanes(op, x, count)
	case op == ir.OpAShr && !c.has(vpsra.of(x.Shape)):
		// Shift in zeros, then spread the bit that was the sign: (v ^ sign) - sign.
		count = c.Settled(count)
		sign := selection.Splat(x.Shape, 1<<(int64(x.Bits)-1-k))
		if !uniform {
			sign = c.shift(ir.OpLShr, selection.Splat(x.Shape, x.SignBit()), count)
		}
		return c.Binary(ir.OpSub, c.Binary(ir.OpXor, c.shift(ir.OpLShr, x, count), sign), sign)
	case !uniform:
		return c.op2(ops.byLanes.of(x.Shape), x, count)
	case x.Bits == 8: // shift words, and clear what came over from the other byte
		keep := int64(0xff >> k)
		if op == ir.OpShl {
			keep <<= k
		}
		return c.BinaryK(ir.OpAnd, c.Emit(x.Shape, ops.byConstant.ofBits(16), machine.Imm(k), c.R(x)), keep)
	}
	return c.Emit(x.Shape, ops.byConstant.of(x.Shape), machine.Imm(k), c.R(x))
}

func (c *compiler) vectorCompare(p ir.Pred, x, y value) value {
	x, y = c.SameWidth(x, y)
	if x.IsMask() { // as signed or unsigned numbers, masks are in the same order as i1
		x = x.With(x.As(selection.Integer))
		y = y.With(y.As(selection.Integer))
	}
	if isZMM(x.Shape) {
		return c.compareToOpmask(p, x, y)
	}
	if p.IsUnsigned() { // with the top bits flipped, the signed order is the same
		flip := func(v value) value {
			if k, ok := v.Uniform(); ok {
				return selection.Splat(v.Shape, k^v.SignBit())
			}
			return c.BinaryK(ir.OpXor, v, v.SignBit())
		}
		x = flip(x)
		y = flip(y)
		p += ir.SGT - ir.UGT
	}
	switch p {
	case ir.EQ:
		return c.op2(vpcmpeq.of(x.Shape), x, y).With(x.As(selection.Mask))
	case ir.SGT:
		return c.op2(vpcmpgt.of(x.Shape), x, y).With(x.As(selection.Mask))
	case ir.SLT:
		return c.vectorCompare(ir.SGT, y, x)
	default:
		return c.BinaryK(ir.OpXor, c.vectorCompare(p.Inverse(), x, y), -1)
	}
}

func (c *compiler) Choose(cond, x, y value) value {
	if x.IsMask() {
		x, y = c.SameWidth(x, y)
	}
	if isZMM(x.Shape) || x.IsVector() && c.prefersOpmask(cond) {
		return c.chooseByOpmask(cond, x, y)
	}
	if cond.IsVector() && len(cond.Known) == x.Lanes && x.Bits >= 32 {
		var dwords int64
		for i := range x.Bytes() / 4 {
			dwords |= cond.Known[i*32/x.Bits] & 1 << i
		}
		return c.Emit(x.Shape, vpblendd, machine.Imm(dwords), c.rm(x), c.R(y))
	}
	var selector value
	if cond.IsVector() {
		selector = c.Resize(cond, x.Bits, true)
	} else {
		selector = c.Broadcast(c.Extend(cond, true), x.Regrouped(64))
	}
	return c.Emit(x.Shape, vblendv.of(x.Shape), c.R(selector), c.rm(x), c.R(y))
}

var extremes = map[intrinsic.ID]bySize{intrinsic.SMin: vpmins, intrinsic.SMax: vpmaxs, intrinsic.UMin: vpminu, intrinsic.UMax: vpmaxu}

// extreme does a minimum or maximum of integers.
func (c *compiler) extreme(id intrinsic.ID, x, y value) value {
	if x.IsGeneral() || x.IsMask() || !c.has(extremes[id].of(x.Shape)) {
		return c.Emulate(id, x, y)
	}
	return c.op2(extremes[id].of(x.Shape), x, y)
}
