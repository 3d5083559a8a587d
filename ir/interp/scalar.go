package interp

import (
	"cmp"
	"math"

	"github.com/facet/facet/ir"
)

func width(t ir.Type) int {
	if t.IsPtr() {
		return 64
	}
	return t.Bits()
}

func lowBits(n int) uint64 { return 1<<n - 1 }

func signExtend(x uint64, bits int) int64 {
	shift := max(64-bits, 0)
	return int64(x) << shift >> shift
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func toFloat(t ir.Type, x uint64) float64 {
	if t == ir.F32 {
		return float64(math.Float32frombits(uint32(x)))
	}
	if t != ir.F64 {
		fail(ErrUnsupported, "arithmetic on %s", t)
	}
	return math.Float64frombits(x)
}

func fromFloat(t ir.Type, x float64) uint64 {
	if t == ir.F32 {
		return uint64(math.Float32bits(float32(x)))
	}
	if t != ir.F64 {
		fail(ErrUnsupported, "arithmetic on %s", t)
	}
	return math.Float64bits(x)
}

// onFloats lifts f to words. For the basic operations, rounding a double result to float is the same as rounding once.
func onFloats(t ir.Type, f func(x, y float64) float64) func(x, y uint64) uint64 {
	return func(x, y uint64) uint64 { return fromFloat(t, f(toFloat(t, x), toFloat(t, y))) }
}

func binaryOp(op ir.Op, t ir.Type) func(x, y uint64) uint64 {
	n := width(t)
	mask := lowBits(n)
	switch op {
	case ir.OpAdd:
		return func(x, y uint64) uint64 { return (x + y) & mask }
	case ir.OpSub:
		return func(x, y uint64) uint64 { return (x - y) & mask }
	case ir.OpMul:
		return func(x, y uint64) uint64 { return x * y & mask }
	case ir.OpUDiv, ir.OpURem, ir.OpSDiv, ir.OpSRem:
		return func(x, y uint64) uint64 { return divide(op, x, y, n) & mask }
	case ir.OpShl:
		return func(x, y uint64) uint64 { return x << y & mask }
	case ir.OpLShr:
		return func(x, y uint64) uint64 { return x >> y }
	case ir.OpAShr:
		return func(x, y uint64) uint64 { return uint64(signExtend(x, n)>>y) & mask }
	case ir.OpAnd:
		return func(x, y uint64) uint64 { return x & y }
	case ir.OpOr:
		return func(x, y uint64) uint64 { return x | y }
	case ir.OpXor:
		return func(x, y uint64) uint64 { return x ^ y }
	case ir.OpFAdd:
		return onFloats(t, func(x, y float64) float64 { return x + y })
	case ir.OpFSub:
		return onFloats(t, func(x, y float64) float64 { return x - y })
	case ir.OpFMul:
		return onFloats(t, func(x, y float64) float64 { return x * y })
	case ir.OpFDiv:
		return onFloats(t, func(x, y float64) float64 { return x / y })
	default:
		return onFloats(t, math.Mod)
	}
}

func divide(op ir.Op, x, y uint64, bits int) uint64 {
	switch {
	case y == 0:
		fail(ErrTrap, "division by zero")
	case op == ir.OpUDiv:
		return x / y
	case op == ir.OpURem:
		return x % y
	case x == 1<<(bits-1) && y == lowBits(bits):
		fail(ErrTrap, "division of the least integer by -1")
	case op == ir.OpSDiv:
		return uint64(signExtend(x, bits) / signExtend(y, bits))
	}
	return uint64(signExtend(x, bits) % signExtend(y, bits))
}

// holds reports whether an integer predicate accepts operands that compare as order says.
func holds(p ir.Pred, order int) bool {
	switch p {
	case ir.EQ:
		return order == 0
	case ir.NE:
		return order != 0
	case ir.UGT, ir.SGT:
		return order > 0
	case ir.UGE, ir.SGE:
		return order >= 0
	case ir.ULT, ir.SLT:
		return order < 0
	default:
		return order <= 0
	}
}

func comparison(p ir.Pred, t ir.Type) func(x, y uint64) uint64 {
	switch n := width(t); {
	case p >= ir.FFalse:
		accepted := uint64(p - ir.FFalse) // its bits are equal, greater, less and unordered
		return func(x, y uint64) uint64 {
			switch x, y := toFloat(t, x), toFloat(t, y); {
			case x == y:
				return accepted & 1
			case x > y:
				return accepted >> 1 & 1
			case x < y:
				return accepted >> 2 & 1
			}
			return accepted >> 3
		}
	case p.IsSigned():
		return func(x, y uint64) uint64 { return bit(holds(p, cmp.Compare(signExtend(x, n), signExtend(y, n)))) }
	}
	return func(x, y uint64) uint64 { return bit(holds(p, cmp.Compare(x, y))) }
}

func conversion(op ir.Op, from, to ir.Type) func(x uint64) uint64 {
	n, mask := width(from), lowBits(width(to))
	switch op {
	case ir.OpSExt:
		return func(x uint64) uint64 { return uint64(signExtend(x, n)) & mask }
	case ir.OpFPTrunc, ir.OpFPExt:
		return func(x uint64) uint64 { return fromFloat(to, toFloat(from, x)) }
	case ir.OpFPToSI, ir.OpFPToUI:
		return func(x uint64) uint64 { return truncate(toFloat(from, x), width(to), op == ir.OpFPToSI) & mask }
	case ir.OpSIToFP:
		return func(x uint64) uint64 { return nearest(to, signExtend(x, n)) }
	case ir.OpUIToFP:
		return func(x uint64) uint64 { return nearest(to, x) }
	default:
		return func(x uint64) uint64 { return x & mask }
	}
}

// truncate converts as Go does on this machine, so that both agree also out of range.
func truncate(x float64, bits int, signed bool) uint64 {
	switch {
	case bits < 32 || bits == 32 && signed:
		return uint64(int32(x))
	case bits < 64 || signed:
		return uint64(int64(x))
	}
	return uint64(x)
}

func nearest[T int64 | uint64](t ir.Type, x T) uint64 {
	if t == ir.F32 { // going through float64 would round twice
		return uint64(math.Float32bits(float32(x)))
	}
	return fromFloat(t, float64(x))
}

// fusedMultiplyAdd rounds x*y + z once, to t.
func fusedMultiplyAdd(t ir.Type, x, y, z float64) uint64 {
	sum := math.FMA(x, y, z)
	if t == ir.F32 && !math.IsInf(sum, 0) && math.Float64bits(sum)&1 == 0 {
		// The product of floats is exact. Moving an inexact sum to its odd neighbour makes the second rounding harmless.
		product := float64(x * y)
		part := sum - product
		if lost := (product - (sum - part)) + (z - part); lost != 0 {
			sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
		}
	}
	return fromFloat(t, sum)
}
