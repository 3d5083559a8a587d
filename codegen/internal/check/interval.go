package check

import (
	"math/bits"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// rangeOf returns an interval with both ends that holds the i64 v.
func (w *Writer) rangeOf(v ir.Value) interval.Interval {
	if n, ok := ir.AsInt(v); ok {
		return interval.Point(n)
	}
	if r, ok := w.ranges[v]; ok {
		return r
	}
	return interval.Signed(64)
}

func (w *Writer) narrow(v ir.Value, to interval.Interval) {
	if r := w.rangeOf(v).Meet(to); !r.IsEmpty() {
		w.ranges[v] = r
	}
}

func (w *Writer) bounded(v ir.Value, r interval.Interval) ir.Value {
	w.narrow(v, r)
	return v
}

// arithmetic adds, subtracts or multiplies. It tests for overflow only where the operands' ranges allow it.
func (w *Writer) arithmetic(op ir.Op, x, y ir.Value) ir.Value {
	var r interval.Interval
	switch op {
	case ir.OpAdd:
		r = w.rangeOf(x).Add(w.rangeOf(y))
	case ir.OpSub:
		r = w.rangeOf(x).Sub(w.rangeOf(y))
	default:
		r = w.rangeOf(x).Mul(w.rangeOf(y))
	}
	if r.IsBounded() || w.fail == nil {
		return w.bounded(w.b.Binary(op, 0, x, y), r)
	}
	checked := map[ir.Op]intrinsic.ID{ir.OpAdd: intrinsic.SAddOverflow, ir.OpSub: intrinsic.SSubOverflow, ir.OpMul: intrinsic.SMulOverflow}[op]
	pair := w.b.CallIntrinsic(checked, ir.StructType(ir.I64, ir.I1), []ir.Type{ir.I64}, x, y)
	w.unless(w.b.ExtractValue(pair, 1))
	return w.bounded(w.b.ExtractValue(pair, 0), r)
}

func (w *Writer) floorDiv(x, y ir.Value) ir.Value {
	r := w.rangeOf(x).Hull(interval.Point(0))
	if d, constant := ir.AsInt(y); constant && d > 0 {
		r = w.rangeOf(x).FloorDiv(d)
		if d&(d-1) == 0 {
			return w.bounded(w.b.AShr(x, number(int64(bits.TrailingZeros64(uint64(d))))), r)
		}
	}
	y = w.b.SMax(y, number(1)) // after an overflow the divisor may be anything
	return w.bounded(w.b.Add(w.b.SDiv(x, y), w.b.AShr(w.b.SRem(x, y), number(63))), r)
}

// isAtMost reports whether the ranges show that x <= y.
func (w *Writer) isAtMost(x, y ir.Value) bool { return w.rangeOf(x).Max <= w.rangeOf(y).Min }

func (w *Writer) lessEqual(x, y ir.Value) ir.Value {
	switch {
	case w.isAtMost(x, y):
		return ir.Bool(true)
	case w.rangeOf(x).Min > w.rangeOf(y).Max:
		return ir.Bool(false)
	}
	return w.b.ICmp(ir.SLE, x, y)
}

func (w *Writer) min(x, y ir.Value) ir.Value {
	switch {
	case w.isAtMost(x, y):
		return x
	case w.isAtMost(y, x):
		return y
	}
	return w.bounded(w.b.SMin(x, y), w.rangeOf(x).Lesser(w.rangeOf(y)))
}

func (w *Writer) max(x, y ir.Value) ir.Value {
	switch {
	case w.isAtMost(x, y):
		return y
	case w.isAtMost(y, x):
		return x
	}
	return w.bounded(w.b.SMax(x, y), w.rangeOf(x).Greater(w.rangeOf(y)))
}
