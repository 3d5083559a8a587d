package amd64

import (
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
)

func (c *compiler) divide(op ir.Op, x, y value) value {
	k, uniform := y.Uniform()
	size := k & 0xff
	if op == ir.OpSDiv {
		size = max(k, -k)
	}
	// No instruction multiplies bytes.
	if uniform && size&(size-1) != 0 && x.IsVector() && x.Bits == 8 && (op == ir.OpSDiv || op == ir.OpUDiv) {
		return c.viaWiderLanes(op, x, y)
	}
	return c.Divide(op, x, y, c.scalarDivide)
}

// MultiplyHigh takes words, and 16-bit or 32-bit lanes.
func (c *compiler) MultiplyHigh(x value, k int64, signed bool) value {
	factor := selection.Splat(x.Shape, k)
	switch {
	case x.IsGeneral():
		return c.scalarMultiplyHigh(x, factor, signed)
	case x.Bits == 16 && signed:
		return c.op2(vpmulhw, x, factor)
	case x.Bits == 16:
		return c.op2(vpmulhuw, x, factor)
	}
	// These multiply the even lanes, and give 64 bits for each.
	op := vpmuludq
	if signed {
		op = vpmuldq
	}
	pairs := c.Retag(x, x.Regrouped(64))
	even := c.BinaryK(ir.OpLShr, c.op2(op, pairs, factor), 32)
	odd := c.op2(op, c.BinaryK(ir.OpLShr, pairs, 32), factor)
	isOdd := selection.Tabulate(x.As(selection.Mask), func(i int) int { return -(i % 2) })
	return c.Choose(isOdd, odd.With(x.Shape), even.With(x.Shape))
}
