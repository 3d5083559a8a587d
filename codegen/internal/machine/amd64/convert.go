package amd64

import (
	"math"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/ir"
)

func (c *compiler) convert(op ir.Op, x value, to shape) value {
	switch op {
	case ir.OpBitcast:
		if x.isGeneral() != to.isGeneral() {
			return c.emit(to, vmovq, c.r(x))
		}
		return c.retag(x, to)
	case ir.OpFPExt, ir.OpFPTrunc:
		return c.convertFloat(x, to)
	case ir.OpFPToSI, ir.OpFPToUI:
		return c.toInteger(c.settled(x), to, op == ir.OpFPToSI)
	case ir.OpSIToFP, ir.OpUIToFP:
		return c.toFloat(x, to, op == ir.OpSIToFP)
	default:
		return c.convertInteger(x, to, op == ir.OpSExt)
	}
}

func (c *compiler) convertInteger(x value, to shape, signed bool) value {
	switch {
	case x.isGeneral() && to.bits > x.bits:
		return c.retag(c.extend(x, signed), to)
	case x.isGeneral():
		return c.retag(x, to)
	case to.isMask():
		return c.compare(ir.EQ, c.binaryK(ir.OpAnd, x, 1), splat(x.shape, 1))
	case x.isMask() && !signed:
		return c.binaryK(ir.OpAnd, c.convertInteger(x, to, true), 1)
	}
	return c.resize(x, to.bits, signed || x.isMask()).with(to)
}

// resize extends or truncates the lanes of a vector of integers or a mask.
func (c *compiler) resize(x value, bits int, signed bool) value {
	to := x.withBits(bits)
	switch {
	case bits == x.bits:
		return x
	case x.isMask() && x.known != nil:
		return x.with(to)
	case bits > x.bits:
		ops := vpmovzx
		if signed {
			ops = vpmovsx
		}
		source := x.mem
		if !source.IsMem() || to.bytes() < 16 { // the instruction would read enough for 16
			source = c.inRegister(x).reg.View(16)
		}
		return c.emit(to, ops[sizeIndex(x.bits)].of(to), source)
	}
	picks := make([]int, to.bytes())
	for i := range picks {
		picks[i] = i/(bits/8)*(x.bits/8) + i%(bits/8)
	}
	if x.width() == 16 || bits == 32 {
		return c.permute(c.inRegister(x), value{}, picks).with(to)
	}
	// Gather within each half, then join the two.
	chunk := len(picks) / 2
	halves := c.op2(vpshufb, x, byteControl(32, func(i int) int { return picks[i%chunk] }))
	if chunk == 8 {
		return c.emit(x.shape, vpermq, machine.Imm(0b1000), c.r(halves)).with(to)
	}
	return c.op2(vpunpckl.ofBits(8*chunk), halves.with(to), c.upperHalf(halves))
}

func (c *compiler) convertFloat(x value, to shape) value {
	switch source := c.r(x); {
	case !x.isVector():
		return c.emit(to, vcvts.of(x.shape), source, source)
	case to.bits == 64:
		return c.emit(to, vcvtps2pd, source)
	case x.width() == 16:
		return c.emit(to, vcvtpd2psx, source)
	default:
		return c.emit(to, vcvtpd2psy, source)
	}
}

// toInteger follows the Go compiler, also out of range: through int32 where that holds the result, else through int64.
func (c *compiler) toInteger(x value, to shape, signed bool) value {
	viaInt32 := to.isMask() || to.bits < 32 || to.bits == 32 && signed
	switch {
	case x.isVector() && viaInt32:
		ops := vcvtt2dq
		if x.width() == 32 {
			ops = vcvtt2dqy
		}
		return c.convertInteger(c.emit(shape{integer, 32, x.lanes}, ops.of(x.shape), c.r(x)), to, true)
	case x.isVector():
		return c.eachLane(to, func(v []value) value { return c.toInteger(v[0], to.lane(), signed) }, x)
	case viaInt32:
		return c.emitLow(to, 4, vcvtt2si.of(x.shape), c.r(x))
	case signed || to.bits < 64:
		return c.emit(to, vcvtt2siq.of(x.shape), c.r(x))
	}
	limit := floatSplat(x.shape, 1<<63)
	small := c.toInteger(x, to, true)
	large := c.binaryK(ir.OpOr, c.toInteger(c.binary(ir.OpFSub, x, limit), to, true), math.MinInt64)
	return c.moveIf(c.testBits(c.compare(ir.FOLT, x, limit), 1), small, large)
}

func (c *compiler) toFloat(x value, to shape, signed bool) value {
	switch {
	case !x.isVector():
		return c.scalarToFloat(c.settled(x), to, signed)
	case x.isMask() || x.bits < 32 || x.bits == 32 && signed:
		x = c.convertInteger(x, shape{integer, 32, x.lanes}, signed)
		return c.emit(to, vcvtdq2.of(to), c.r(x))
	case x.bits == 32: // both halves and the product are exact, so only the sum rounds
		x = c.settled(x)
		upper := c.binary(ir.OpFMul, c.toFloat(c.binaryK(ir.OpLShr, x, 16), to, true), floatSplat(to, 1<<16))
		return c.binary(ir.OpFAdd, upper, c.toFloat(c.binaryK(ir.OpAnd, x, 0xffff), to, true))
	case to.bits == 32:
		return c.eachLane(to, func(v []value) value { return c.scalarToFloat(v[0], to.lane(), signed) }, x)
	}
	// Each half becomes the fraction of a double with a fixed exponent. Taking away the offsets is exact.
	x = c.settled(x)
	upperOffset := float64(1 << 84)
	if signed {
		upperOffset += 1 << 63
	}
	lower := c.emit(to, vpblendd, machine.Imm(0xaa), c.r(floatSplat(to, 1<<52)), c.r(x))
	upper := c.binary(ir.OpXor, c.binaryK(ir.OpLShr, x, 32), floatSplat(to, upperOffset)).with(to)
	return c.binary(ir.OpFAdd, c.binary(ir.OpFSub, upper, floatSplat(to, upperOffset+1<<52)), lower)
}

func (c *compiler) scalarToFloat(x value, to shape, signed bool) value {
	if signed || x.bits < 64 {
		return c.emit(to, vcvtsi2.of(to), c.r(c.extend(x, signed)), c.r(splat(to, 0)))
	}
	// Halving keeps the lowest bit, so that it still decides a tie.
	half := c.scalarToFloat(c.binary(ir.OpOr, c.binaryK(ir.OpLShr, x, 1), c.binaryK(ir.OpAnd, x, 1)), to, true)
	return c.choose(c.compare(ir.SLT, x, splat(word, 0)), c.binary(ir.OpFAdd, half, half), c.scalarToFloat(x, to, true))
}
