package check

import (
	"math"
	"math/bits"

	"github.com/facet/facet/ir"
)

// An interval holds the values from lo to hi inclusive.
type interval struct{ lo, hi int64 }

var everything = interval{math.MinInt64, math.MaxInt64}

func (w *Writer) rangeOf(v ir.Value) interval {
	if n, ok := ir.AsInt(v); ok {
		return interval{n, n}
	}
	if r, ok := w.ranges[v]; ok {
		return r
	}
	return everything
}

func (w *Writer) narrow(v ir.Value, to interval) {
	r := w.rangeOf(v)
	if r = (interval{max(r.lo, to.lo), min(r.hi, to.hi)}); r.lo <= r.hi {
		w.ranges[v] = r
	}
}

func (w *Writer) bounded(v ir.Value, r interval) ir.Value {
	w.narrow(v, r)
	return v
}

// saturate applies an addition, subtraction or multiplication, and reports whether the result is exact.
func saturate(op ir.Op, x, y int64) (result int64, exact bool) {
	negative := x < 0
	switch op {
	case ir.OpAdd:
		result = x + y
		exact = (result > x) == (y > 0)
	case ir.OpSub:
		result = x - y
		exact = (result < x) == (y > 0)
	default:
		result, negative = x*y, (x < 0) != (y < 0)
		exact = x == 0 || result/x == y && (x != -1 || y != math.MinInt64)
	}
	switch {
	case exact:
		return result, true
	case negative:
		return math.MinInt64, false
	}
	return math.MaxInt64, false
}

// arithmetic tests for overflow only where the operands' ranges allow it.
func (w *Writer) arithmetic(op ir.Op, x, y ir.Value) ir.Value {
	a, b := w.rangeOf(x), w.rangeOf(y)
	r, safe := interval{math.MaxInt64, math.MinInt64}, true
	for _, corner := range [...][2]int64{{a.lo, b.lo}, {a.lo, b.hi}, {a.hi, b.lo}, {a.hi, b.hi}} {
		v, exact := saturate(op, corner[0], corner[1])
		r, safe = interval{min(r.lo, v), max(r.hi, v)}, safe && exact
	}
	if safe || w.fail == nil {
		return w.bounded(w.b.Binary(op, 0, x, y), r)
	}
	pair := w.b.CallIntrinsic("s"+op.String()+".with.overflow", ir.StructType(ir.I64, ir.I1), []ir.Type{ir.I64}, x, y)
	w.unless(w.b.ExtractValue(pair, 1))
	return w.bounded(w.b.ExtractValue(pair, 0), r)
}

func (w *Writer) floorDiv(x, y ir.Value) ir.Value {
	a := w.rangeOf(x)
	d, constant := ir.AsInt(y)
	r := interval{min(a.lo, 0), max(a.hi, 0)}
	if constant && d > 0 {
		r = interval{a.lo/d + min(a.lo%d, 0)>>63, a.hi/d + min(a.hi%d, 0)>>63}
		if d&(d-1) == 0 {
			return w.bounded(w.b.AShr(x, number(int64(bits.TrailingZeros64(uint64(d))))), r)
		}
	}
	y = w.b.SMax(y, number(1)) // after an overflow the divisor may be anything
	return w.bounded(w.b.Add(w.b.SDiv(x, y), w.b.AShr(w.b.SRem(x, y), number(63))), r)
}

func (w *Writer) lessEqual(x, y ir.Value) ir.Value {
	switch a, b := w.rangeOf(x), w.rangeOf(y); {
	case a.hi <= b.lo:
		return ir.Bool(true)
	case a.lo > b.hi:
		return ir.Bool(false)
	}
	return w.b.ICmp(ir.SLE, x, y)
}

func (w *Writer) min(x, y ir.Value) ir.Value {
	a, b := w.rangeOf(x), w.rangeOf(y)
	switch {
	case a.hi <= b.lo:
		return x
	case b.hi <= a.lo:
		return y
	}
	return w.bounded(w.b.SMin(x, y), interval{min(a.lo, b.lo), min(a.hi, b.hi)})
}

func (w *Writer) max(x, y ir.Value) ir.Value {
	a, b := w.rangeOf(x), w.rangeOf(y)
	switch {
	case a.hi <= b.lo:
		return y
	case b.hi <= a.lo:
		return x
	}
	return w.bounded(w.b.SMax(x, y), interval{max(a.lo, b.lo), max(a.hi, b.hi)})
}
