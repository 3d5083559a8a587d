package check

import (
	"cmp"
	"math"
	"slices"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

// scanned is what a scan finds besides the least value. Clean-up removes what nothing asks for.
type scanned struct{ greatest, sum, count ir.Value }

func (w *Writer) mean(s scanned) ir.Value {
	count := w.b.SMax(s.count, number(1))
	rounded := w.b.Add(s.sum, w.b.Binary(ir.OpLShr, 0, count, number(1)))
	return w.bounded(w.b.Binary(ir.OpSDiv, 0, rounded, count), interval.Signed(64))
}

// scan writes the loops of a scan, and returns the least value that they find.
func (w *Writer) scan(e *scop.Expr) ir.Value {
	var ranges []scop.Range
	for ends := range slices.Chunk(e.Args[1:], 2) {
		ranges = append(ranges, scop.Range{Lo: ends[0], Hi: ends[1]})
	}
	low := w.b.Alloca(ir.I64)
	high := w.b.Alloca(ir.I64)
	w.b.Store(number(math.MaxInt64), low)
	w.b.Store(number(math.MinInt64), high)
	sum := w.b.Alloca(ir.I64)
	count := w.b.Alloca(ir.I64)
	w.b.Store(number(0), sum)
	w.b.Store(number(0), count)
	w.over(ranges, func() {
		value := w.Eval(e.Args[0])
		w.b.Store(w.b.Add(w.b.Load(ir.I64, sum), w.b.SMax(value, number(0))), sum)
		w.b.Store(w.b.Add(w.b.Load(ir.I64, count), number(1)), count)
		w.b.Store(w.b.SMin(w.b.Load(ir.I64, low), value), low)
		w.b.Store(w.b.SMax(w.b.Load(ir.I64, high), value), high)
	})
	first := w.b.Load(ir.I64, low)
	last := w.b.Load(ir.I64, high)
	isEmpty := w.b.ICmp(ir.SGT, first, last)
	all := interval.Signed(cmp.Or(e.Args[0].Type, ir.I64).Bits())
	least := w.bounded(w.b.Select(isEmpty, number(0), first), all)
	w.scans[least] = scanned{w.bounded(w.b.Select(isEmpty, number(0), last), all), w.b.Load(ir.I64, sum), w.b.Load(ir.I64, count)}
	return least
}

// apply does what an instruction does. A conversion out of range gives the processor's result, as it does in the loops.
func (w *Writer) apply(e *scop.Expr) ir.Value {
	pattern := e.Value.(*ir.Instr)
	args := make([]ir.Value, len(e.Args))
	for i, arg := range e.Args {
		if arg.Op == scop.ExprValue && arg.Value.Type() == pattern.Arg(i).Type() {
			args[i] = w.Value(arg.Value)
		} else if args[i] = w.Eval(arg); args[i].Type().IsInt() {
			args[i] = w.b.IntCast(args[i], pattern.Arg(i).Type(), true)
		}
	}
	return w.repeat(pattern, args)
}

// scanAhead makes the scans that an assumption needs, which must not be inside loops of its own.
func (w *Writer) scanAhead(a *scop.Assumption) {
	parts := []*scop.Expr{a.Holds}
	for _, span := range a.Apart {
		parts = append(parts, span.Lo, span.Hi)
	}
	for _, e := range slices.DeleteFunc(parts, func(e *scop.Expr) bool { return e == nil }) {
		anyPart(e, func(part *scop.Expr) bool {
			if part.Op == scop.ExprScan {
				w.Eval(part)
			}
			return false
		})
	}
}
