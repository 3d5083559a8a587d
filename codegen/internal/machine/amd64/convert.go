package amd64

import (
	"math"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
)

func (c *compiler) Convert(op ir.Op, x value, to shape) value {
	switch op {
	case ir.OpBitcast:
		if x.IsGeneral() != to.IsGeneral() {
			return c.Emit(to, vmovq, c.R(x))
		}
		return c.Retag(x, to)
	case ir.OpFPExt, ir.OpFPTrunc:
		return c.convertFloat(x, to)
	case ir.OpFPToSI, ir.OpFPToUI:
		return c.toInteger(c.Settled(x), to, op == ir.OpFPToSI)
	case ir.OpSIToFP, ir.OpUIToFP:
		return c.toFloat(x, to, op == ir.OpSIToFP)
	default:
		return c.convertInteger(x, to, op == ir.OpSExt)
	}
}

func (c *compiler) convertInteger(x value, to shape, signed bool) value {
	switch {
	case x.IsGeneral() && to.Bits > x.Bits:
		return c.Retag(c.Extend(x, signed), to)
	case x.IsGeneral():
		return c.Retag(x, to)
	case to.IsMask():
		return c.Compare(ir.EQ, c.BinaryK(ir.OpAnd, x, 1), selection.Splat(x.Shape, 1))
	case x.IsMask() && !signed:
		return c.BinaryK(ir.OpAnd, c.convertInteger(x, to, true), 1)
	}
	return c.Resize(x, to.Bits, signed || x.IsMask()).With(to)
}

func (c *compiler) Resize(x value, bits int, signed bool) value {
	to := x.WithBits(bits)
	switch {
	case bits == x.Bits:
		return x
	case x.IsMask() && x.Known != nil:
		return x.With(to)
	case x.IsMask() && (c.prefersOpmask(x) || isZMM(to)):
		return c.fromOpmask(c.opmaskOf(x), to)
	case bits < x.Bits && isZMM(x.Shape):
		return c.Emit(to, vpmov[sizeIndex(bits)].of(x.Shape), c.R(x))
	case bits > x.Bits:
		ops := vpmovzx
		if signed {
			ops = vpmovsx
		}
		source := x.Mem
		if !source.IsMem() || to.Bytes() < 16 { // the instruction would read enough for 16
			source = c.R(x)
		}
		return c.Emit(to, ops[sizeIndex(x.Bits)].of(to), source)
	}
	picks := make([]int, to.Bytes())
	for i := range picks {
		picks[i] = i/(bits/8)*(x.Bits/8) + i%(bits/8)
	}
	if x.Width() == 16 || bits == 32 {
		return c.permute(c.InRegister(x), value{}, picks).With(to)
	}
	// Gather within each half, then join the two.
	chunk := len(picks) / 2
	halves := c.op2(vpshufb, x, byteControl(32, func(i int) int { return picks[i%chunk] }))
	if chunk == 8 {
		return c.Emit(x.Shape, vpermq, machine.Imm(0b1000), c.R(halves)).With(to)
	}
	return c.op2(vpunpckl.ofBits(8*chunk), halves.With(to), c.upperHalf(halves))
}

func (c *compiler) convertFloat(x value, to shape) value {
	switch source := c.R(x); {
	case !x.IsVector():
		return c.Emit(to, vcvts.of(x.Shape), source, source)
	case to.Bits == 64:
		return c.Emit(to, vcvtps2pd, source)
	case x.Width() == 16:
		return c.Emit(to, vcvtpd2psx, source)
	case isZMM(x.Shape):
		return c.Emit(to, vcvtpd2psz, source)
	default:
		return c.Emit(to, vcvtpd2psy, source)
	}
}

// toInteger follows the Go compiler, also out of range: through int32 where that holds the result, else through int64.
func (c *compiler) toInteger(x value, to shape, signed bool) value {
	viaInt32 := to.IsMask() || to.Bits < 32 || to.Bits == 32 && signed
	switch {
	case x.IsVector() && viaInt32:
		ops := [...]bySize{vcvtt2dq, vcvtt2dqy, vcvtt2dqz}[x.Width()/32]
		return c.convertInteger(c.Emit(shape{Bits: 32, Lanes: x.Lanes}, ops.of(x.Shape), c.R(x)), to, true)
	case x.IsVector() && c.hasAVX512:
		return c.throughQuadwords(x, to, signed)
	case x.IsVector() && (signed || to.Bits == 32):
		return c.toWideIntegers(x, to, signed)
	case x.IsVector():
		return c.EachLane(to, func(v []value) value { return c.toInteger(v[0], to.Lane(), signed) }, x)
	case viaInt32:
		return c.emitLow(to, 4, vcvtt2si.of(x.Shape), c.R(x))
	case signed || to.Bits < 64:
		return c.Emit(to, vcvtt2siq.of(x.Shape), c.R(x))
	}
	limit := selection.FloatSplat(x.Shape, 1<<63)
	small := c.toInteger(x, to, true)
	large := c.BinaryK(ir.OpOr, c.toInteger(c.Binary(ir.OpFSub, x, limit), to, true), math.MinInt64)
	return c.MoveIf(c.TestBits(c.Compare(ir.FOLT, x, limit), 1), small, large)
}

// throughQuadwords is toInteger for the vectors that go through int64, with AVX-512.
func (c *compiler) throughQuadwords(x value, to shape, signed bool) value {
	x = c.InRegister(x)
	quadwords := to.WithBits(64)
	if quadwords.Bytes() > 64 {
		lower := c.throughQuadwords(x.With(half(x.Shape)), half(to), signed)
		return c.join(lower, c.throughQuadwords(c.upperHalf(x), half(to), signed))
	}
	small := c.Emit(quadwords, vcvtt2qq.of(x.Shape), c.R(x))
	if signed || to.Bits < 64 {
		return c.Resize(small, to.Bits, true)
	}
	limit := selection.FloatSplat(x.Shape, 1<<63)
	large := c.BinaryK(ir.OpOr, c.throughQuadwords(c.Binary(ir.OpFSub, x, limit), to, true), math.MinInt64)
	return c.Choose(c.Compare(ir.FOLT, x, limit), small, large)
}

// toWideIntegers converts as through int64, for which AVX2 has no vector instruction. The one for int32 does unless it gives its
// least value, which stands for all that is out of range.
func (c *compiler) toWideIntegers(x value, to shape, signed bool) value {
	x = c.InRegister(x)
	small := c.toInteger(x, shape{Bits: 32, Lanes: x.Lanes}, true)
	result := c.CopyOf(c.convertInteger(small, to, true))
	c.When(c.TestLanes(ir.OpOr, c.Compare(ir.EQ, small, selection.Splat(small.Shape, math.MinInt32))), func() {
		c.Assign(result, c.EachLane(to, func(v []value) value { return c.toInteger(v[0], to.Lane(), signed) }, x))
	})
	return result
}

func (c *compiler) toFloat(x value, to shape, signed bool) value {
	switch {
	case !x.IsVector():
		return c.scalarToFloat(c.Settled(x), to, signed)
	case x.IsMask() || x.Bits < 32 || x.Bits == 32 && signed:
		x = c.convertInteger(x, shape{Bits: 32, Lanes: x.Lanes}, signed)
		return c.Emit(to, vcvtdq2.of(to), c.R(x))
	case c.hasAVX512 && x.Bits == 32:
		return c.Emit(to, vcvtudq2.of(to), c.R(x))
	case c.hasAVX512 && signed:
		return c.Emit(to, vcvtqq2.of(to), c.R(x))
	case c.hasAVX512:
		return c.Emit(to, vcvtuqq2.of(to), c.R(x))
	case x.Bits == 32: // both halves and the product are exact, so only the sum rounds
		x = c.Settled(x)
		upper := c.Binary(ir.OpFMul, c.toFloat(c.BinaryK(ir.OpLShr, x, 16), to, true), selection.FloatSplat(to, 1<<16))
		return c.Binary(ir.OpFAdd, upper, c.toFloat(c.BinaryK(ir.OpAnd, x, 0xffff), to, true))
	case to.Bits == 32:
		return c.EachLane(to, func(v []value) value { return c.scalarToFloat(v[0], to.Lane(), signed) }, x)
	}
	// Each half becomes the fraction of a double with a fixed exponent. Taking away the offsets is exact.
	x = c.Settled(x)
	upperOffset := float64(1 << 84)
	if signed {
		upperOffset += 1 << 63
	}
	lower := c.Emit(to, vpblendd, machine.Imm(0xaa), c.R(selection.FloatSplat(to, 1<<52)), c.R(x))
	upper := c.Binary(ir.OpXor, c.BinaryK(ir.OpLShr, x, 32), selection.FloatSplat(to, upperOffset)).With(to)
	return c.Binary(ir.OpFAdd, c.Binary(ir.OpFSub, upper, selection.FloatSplat(to, upperOffset+1<<52)), lower)
}

func (c *compiler) scalarToFloat(x value, to shape, signed bool) value {
	if signed || x.Bits < 64 {
		return c.Emit(to, vcvtsi2.of(to), c.R(c.Extend(x, signed)), c.R(selection.Splat(to, 0)))
	}
	// Halving keeps the lowest bit, so that it still decides a tie.
	half := c.scalarToFloat(c.Binary(ir.OpOr, c.BinaryK(ir.OpLShr, x, 1), c.BinaryK(ir.OpAnd, x, 1)), to, true)
	return c.Choose(c.Compare(ir.SLT, x, selection.Splat(word, 0)), c.Binary(ir.OpFAdd, half, half), c.scalarToFloat(x, to, true))
}
