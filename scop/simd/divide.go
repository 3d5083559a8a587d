package simd

import (
	mathbits "math/bits"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

// HasConstantDivisor reports that of a division or a remainder.
func HasConstantDivisor(op *scop.Op) bool {
	_, isConstant := op.Args[1].Value.(*ir.Const)
	return isConstant
}

// DividesInHalf reports whether a division that processors lack in vectors is made on signed integers of 32 bits. All such
// integers fit those. Wider or unsigned ones are tested, and must be sums of small numbers, such as pixels, which seldom fail.
func DividesInHalf(op *scop.Op) bool {
	if op.Kind != scop.Compute || !op.Instr.Op.IsDivision() || op.Type != ir.I32 && op.Type != ir.I64 {
		return false
	}
	if divisor, isConstant := ir.AsInt(op.Args[1].Value); isConstant {
		return op.Type == ir.I64 && divisor > 0 && divisor < 1<<31 && dividesSmallSum(op.Instr)
	}
	return !HasConstantDivisor(op) && (FitsHalf(op) || dividesSmallSum(op.Instr))
}

// FitsHalf reports whether the operands of a division need no such test.
func FitsHalf(op *scop.Op) bool {
	return op.Type == ir.I32 && (op.Instr.Op == ir.OpSDiv || op.Instr.Op == ir.OpSRem)
}

// DividesInDoubles reports whether [DividesInHalf] holds for a divisor that is no constant. A quotient of such integers is at least
// 2^-31 of its size away from any whole number that it is not, so as a double it rounds towards zero alike.
func DividesInDoubles(op *scop.Op) bool { return DividesInHalf(op) && !HasConstantDivisor(op) }

// dividesSmallSum reports whether the source divides a sum of terms of 16 bits or so.
func dividesSmallSum(division *ir.Instr) bool {
	const smallBits = 18
	return division.Block() != nil && termBits(division.Arg(0), map[ir.Value]int{}) <= smallBits
}

// termBits estimates the bits of the greatest term of a sum. Those that are being estimated count as none.
func termBits(v ir.Value, known map[ir.Value]int) (bits int) {
	const mostValues = 256
	if bits, isKnown := known[v]; isKnown {
		return bits
	}
	if c, isConstant := ir.AsInt(v); isConstant {
		return mathbits.Len64(uint64(num.Abs(c)))
	}
	in, isInstr := v.(*ir.Instr)
	if !isInstr || len(known) > mostValues {
		return v.Type().Bits()
	}
	known[v] = 0
	switch in.Op {
	case ir.OpZExt, ir.OpSExt:
		bits = termBits(in.Arg(0), known)
	case ir.OpMul:
		bits = termBits(in.Arg(0), known) + termBits(in.Arg(1), known)
	case ir.OpPhi, ir.OpAdd, ir.OpSub, ir.OpSelect:
		for _, arg := range in.Args() {
			bits = max(bits, termBits(arg, known))
		}
	default:
		bits = in.Type().Bits()
	}
	known[v] = min(bits, in.Type().Bits())
	return known[v]
}
