package mathform

import (
	"math"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// square is Go's Pow(x, 2). That squares the fraction and then applies the exponent, so it rounds a subnormal result twice.
func square(builder *ir.Builder, x ir.Value) ir.Value {
	b := newDoubles(builder, x)
	isTiny := b.FCmp(ir.FOLT, b.Apply(intrinsic.FAbs, x), b.number(0x1p-500))
	scaled := b.FMul(x, b.Select(isTiny, b.number(0x1p300), b.number(1)))
	y := b.FMul(b.FMul(scaled, scaled), b.Select(isTiny, b.number(0x1p-600), b.number(1)))
	return b.Select(b.FCmp(ir.FUNO, x, x), b.fromBits(b.integer(int64(math.Float64bits(math.NaN())))), y)
}
