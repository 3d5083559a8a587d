package scev

import (
	"math"

	"github.com/facet/facet/internal/linear"
)

// An interval bounds an expression. An open end is unbounded, and holds the extreme int64.
type interval struct {
	lo, hi         int64
	openLo, openHi bool
}

var (
	everything = interval{math.MinInt64, math.MaxInt64, true, true}
	naturals   = interval{0, math.MaxInt64, false, true}
)

func point(c int64) interval { return interval{lo: c, hi: c} }

// typeRange returns the values of an integer of the given width and reading.
func typeRange(reading atomKind, bits int) interval {
	switch {
	case reading == asUnsigned && bits >= 64:
		return naturals
	case reading == asUnsigned:
		return interval{hi: math.MaxInt64 >> (63 - bits)}
	case bits > 64:
		return everything
	}
	return interval{lo: math.MinInt64 >> (64 - bits), hi: math.MaxInt64 >> (64 - bits)}
}

// within reports whether every value of r is known to lie in outer.
func (r interval) within(outer interval) bool {
	return !r.openLo && !r.openHi && outer.lo <= r.lo && r.hi <= outer.hi
}

func (r interval) plus(s interval) interval {
	sum := everything
	if lo, ok := add(r.lo, s.lo); ok && !r.openLo && !s.openLo {
		sum.lo, sum.openLo = lo, false
	}
	if hi, ok := add(r.hi, s.hi); ok && !r.openHi && !s.openHi {
		sum.hi, sum.openHi = hi, false
	}
	return sum
}

func (r interval) times(s interval) interval {
	type end struct {
		value int64
		open  bool
	}
	product := interval{lo: math.MaxInt64, hi: math.MinInt64}
	for _, x := range [2]end{{r.lo, r.openLo}, {r.hi, r.openHi}} {
		for _, y := range [2]end{{s.lo, s.openLo}, {s.hi, s.openHi}} {
			corner, ok := mul(x.value, y.value)
			if !ok || corner != 0 && (x.open || y.open) {
				if (x.value < 0) != (y.value < 0) {
					corner, product.openLo = math.MinInt64, true
				} else {
					corner, product.openHi = math.MaxInt64, true
				}
			}
			product.lo, product.hi = min(product.lo, corner), max(product.hi, corner)
		}
	}
	return product
}

// binaryRange bounds an atom of two operands.
func binaryRange(kind atomKind, x, y interval) interval {
	positive := y.lo > 0
	switch {
	case kind == minOf:
		return interval{min(x.lo, y.lo), min(x.hi, y.hi), x.openLo || y.openLo, x.openHi && y.openHi}
	case kind == maxOf:
		return interval{max(x.lo, y.lo), max(x.hi, y.hi), x.openLo && y.openLo, x.openHi || y.openHi}
	case kind == floorMod && !y.openHi && y.hi > 0:
		return interval{hi: y.hi - 1}
	case kind == floorMod:
		return naturals
	case kind == truncRem && positive && !y.openHi:
		return interval{lo: 1 - y.hi, hi: y.hi - 1}
	case kind == floorDiv || kind == truncDiv && positive:
		least := max(y.lo, 1)
		if !x.openLo {
			x.lo = min(linear.FloorDiv(x.lo, least), 0)
		}
		if !x.openHi {
			x.hi = max(x.hi/least, 0)
		}
		return x
	}
	return everything
}

func add(x, y int64) (int64, bool) {
	sum := x + y
	return sum, (sum > x) == (y > 0)
}

func mul(x, y int64) (int64, bool) {
	if x == 0 || y == 0 {
		return 0, true
	}
	product := x * y
	return product, product/y == x && (y != -1 || x != math.MinInt64)
}
