package scev

import (
	"github.com/facet/facet/internal/interval"
)

// typeRange returns the values of an integer of the given width and reading.
func typeRange(reading atomKind, bits int) interval.Interval {
	if reading == asUnsigned {
		return interval.Unsigned(bits)
	}
	return interval.Signed(bits)
}

// fits reports whether every value of r is a word that lies in outer.
func fits(r, outer interval.Interval) bool { return r.IsBounded() && r.Within(outer) }

// binaryRange bounds an atom of two operands.
func binaryRange(kind atomKind, x, y interval.Interval) interval.Interval {
	positive := y.Low() > 0
	switch {
	case kind == minOf:
		return x.Lesser(y)
	case kind == maxOf:
		return x.Greater(y)
	case kind == floorMod && y.HasMax && y.Max > 0:
		return interval.Of(0, y.Max-1)
	case kind == floorMod:
		return interval.AtLeast(0)
	case kind == truncRem && positive && y.HasMax:
		return interval.Of(1-y.Max, y.Max-1)
	case kind == floorDiv || kind == truncDiv && positive:
		// A larger divisor only brings the quotient nearer to zero.
		return x.FloorDiv(max(y.Low(), 1)).Hull(interval.Point(0))
	}
	return interval.Interval{}
}
