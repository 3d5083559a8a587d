package fusion

import (
	"go/token"
	"maps"
	"slices"

	"github.com/facet/facet/ir/gossa"
)

func doubt(why string) gossa.Verdict {
	return gossa.Verdict{Doubt: why + "; round each product, as in float64(x*y), or use math.FMA"}
}

func mayFuse(s gossa.Sum) bool { return s.Operands[0].MayBeProduct || s.Operands[1].MayBeProduct }

// Verdict says how a sum is rounded wherever the program runs it. inlined tells that its function has copies in callers
// that the listing cannot show, or that it is reached by a call from the loop.
func (l *Listing) Verdict(fset *token.FileSet, s gossa.Sum, inlined bool) gossa.Verdict {
	ways := slices.Collect(maps.Keys(l.ways[sum{l.marks.find(fset, s.Pos), s.Bits}]))
	switch {
	case len(ways) == 0 && mayFuse(s):
		return doubt("the compiler's listing does not show whether it fuses this sum with a product")
	case len(ways) > 1:
		return doubt("the compiler fuses this sum in different ways in different places")
	case len(ways) == 0 || !ways[0].fused:
		return gossa.Verdict{}
	case ways[0].negated:
		return doubt("the compiler fuses this sum in a way that changes the sign of zero")
	case s.Operands[0].Invariant && s.Operands[1].Invariant && (inlined || l.isInlined(LineOf(fset.Position(s.Pos)))):
		return doubt("the compiler fuses this sum, except where inlining makes it a constant")
	}
	products := [2]Line{l.marks.find(fset, s.Operands[0].Product), l.marks.find(fset, s.Operands[1].Product)}
	for i, product := range products {
		if product != "" && l.isFusedHalf(product, products[1-i], s.Operands[1-i], ways[0].addend) {
			return gossa.Verdict{Fused: true, Operand: i}
		}
	}
	if products == [2]Line{} {
		return doubt("the compiler fuses this sum with a product from outside the loop, another function or memory")
	}
	return doubt("the compiler's listing does not show which product it fuses with this sum")
}

// isFusedHalf reports whether a product is certainly the fused operand, and not the addend.
func (l *Listing) isFusedHalf(product, otherProduct Line, other gossa.Operand, addend Line) bool {
	if otherProduct != "" {
		return addend == otherProduct && addend != product
	}
	return addend == "" && (!other.MayBeProduct || !l.rounded[product])
}

// Unfused is the verdict for code that only compilers that never fuse will build. It notes whether that matters.
type Unfused struct{ Matters bool }

// Verdict is a [gossa.Fuser].
func (u *Unfused) Verdict(s gossa.Sum) gossa.Verdict {
	u.Matters = u.Matters || mayFuse(s)
	return gossa.Verdict{}
}

// OnARM64 is a [gossa.Fuser] for code whose compiler cannot be asked. Every release fuses a product there, under any
// flags, if it stands in a sum whose other operand cannot be a product, and is no constant.
func OnARM64(s gossa.Sum) gossa.Verdict {
	if !mayFuse(s) {
		return gossa.Verdict{}
	}
	for i, operand := range s.Operands {
		if operand.Direct && !operand.Invariant && !s.Operands[1-i].MayBeProduct {
			return gossa.Verdict{Fused: true, Operand: i, ByRule: true}
		}
	}
	return doubt("how this sum is fused depends on the compiler")
}
