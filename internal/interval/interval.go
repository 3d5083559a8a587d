// Package interval is arithmetic on ranges of integers.
package interval

import (
	"math"

	"github.com/facet/facet/internal/num"
)

// An Interval is the integers from Min to Max. It may be open at either end, and the zero Interval
// holds every integer.
//
// The result of an operation holds every value that the operation takes on members of its
// operands, over the mathematical integers. An end that does not fit a word is left open, so
// [0, 2^62] + [1, 2^62] is [1, ∞), and a bounded result proves that nothing overflows.
type Interval struct {
	Min, Max       int64 // zero at an open end
	HasMin, HasMax bool
}

// Of returns the integers from least to greatest.
func Of(least, greatest int64) Interval { return Interval{least, greatest, true, true} }

// Point returns the interval that holds only x.
func Point(x int64) Interval { return Of(x, x) }

// AtLeast returns the integers from least on.
func AtLeast(least int64) Interval { return Interval{Min: least, HasMin: true} }

// AtMost returns the integers up to greatest.
func AtMost(greatest int64) Interval { return Interval{Max: greatest, HasMax: true} }

// Signed returns the values of a signed integer of the given width.
func Signed(bits int) Interval {
	if bits > 64 {
		return Interval{}
	}
	return Of(math.MinInt64>>(64-bits), math.MaxInt64>>(64-bits))
}

// Unsigned returns the values of an unsigned integer of the given width.
func Unsigned(bits int) Interval {
	if bits > 63 {
		return AtLeast(0)
	}
	return Of(0, math.MaxInt64>>(63-bits))
}

// Low returns Min, or the least int64 if v is open below.
func (v Interval) Low() int64 {
	if !v.HasMin {
		return math.MinInt64
	}
	return v.Min
}

// High returns Max, or the greatest int64 if v is open above.
func (v Interval) High() int64 {
	if !v.HasMax {
		return math.MaxInt64
	}
	return v.Max
}

// IsBounded reports whether v has both ends.
func (v Interval) IsBounded() bool { return v.HasMin && v.HasMax }

// IsEmpty reports whether v holds no integer.
func (v Interval) IsEmpty() bool { return v.Low() > v.High() }

// Within reports whether all of v lies in outer.
func (v Interval) Within(outer Interval) bool {
	return (!outer.HasMin || v.HasMin && v.Min >= outer.Min) && (!outer.HasMax || v.HasMax && v.Max <= outer.Max)
}

// Between returns the interval from the lower end of below to the upper end of above.
func Between(below, above Interval) Interval {
	return Interval{below.Min, above.Max, below.HasMin, above.HasMax}
}

// ends returns the interval with the given ends, of which only those count that it has.
func ends(least int64, hasMin bool, greatest int64, hasMax bool) Interval {
	if !hasMin {
		least = 0
	}
	if !hasMax {
		greatest = 0
	}
	return Interval{least, greatest, hasMin, hasMax}
}

// Lesser bounds min(x, y) for x in v and y in w.
func (v Interval) Lesser(w Interval) Interval {
	return ends(min(v.Min, w.Min), v.HasMin && w.HasMin, min(v.High(), w.High()), v.HasMax || w.HasMax)
}

// Greater bounds max(x, y) for x in v and y in w.
func (v Interval) Greater(w Interval) Interval {
	return ends(max(v.Low(), w.Low()), v.HasMin || w.HasMin, max(v.Max, w.Max), v.HasMax && w.HasMax)
}

// Meet returns the integers that are in both v and w.
func (v Interval) Meet(w Interval) Interval { return Between(v.Greater(w), v.Lesser(w)) }

// Hull returns the least interval that holds both v and w.
func (v Interval) Hull(w Interval) Interval { return Between(v.Lesser(w), v.Greater(w)) }

// Add bounds x + y.
func (v Interval) Add(w Interval) Interval {
	least, leastFits := num.Add(v.Min, w.Min)
	greatest, greatestFits := num.Add(v.Max, w.Max)
	return ends(least, leastFits && v.HasMin && w.HasMin, greatest, greatestFits && v.HasMax && w.HasMax)
}

// Sub bounds x - y.
func (v Interval) Sub(w Interval) Interval { return v.Add(w.Scale(-1)) }

// Mul bounds x · y, which is least and greatest where both factors are at an end.
func (v Interval) Mul(w Interval) Interval {
	return v.timesEnd(w.Low(), w.HasMin).Hull(v.timesEnd(w.High(), w.HasMax))
}

// Scale bounds factor · x.
func (v Interval) Scale(factor int64) Interval {
	if factor == 1 {
		return v
	}
	return v.timesEnd(factor, true)
}

func (v Interval) timesEnd(y int64, isClosed bool) Interval {
	return corner(v.Low(), v.HasMin, y, isClosed).Hull(corner(v.High(), v.HasMax, y, isClosed))
}

// corner bounds the product of two ends, each of which is either closed or beyond all words.
func corner(x int64, xIsClosed bool, y int64, yIsClosed bool) Interval {
	product, fits := num.Mul(x, y)
	switch {
	case x == 0 || y == 0 || fits && xIsClosed && yIsClosed:
		return Point(product)
	case (x < 0) != (y < 0):
		return AtMost(math.MinInt64)
	}
	return AtLeast(math.MaxInt64)
}

// FloorDiv bounds x / d rounded down, for a positive d.
func (v Interval) FloorDiv(d int64) Interval {
	return Interval{num.FloorDiv(v.Min, d), num.FloorDiv(v.Max, d), v.HasMin, v.HasMax}
}
