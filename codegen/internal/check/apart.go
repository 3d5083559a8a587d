package check

import (
	"math"

	"github.com/facet/facet/codegen/internal/rtcall"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

// An entry in the table of spans is two words: the first address, and twice the length plus one if it is written.
const (
	entryWords = 2
	maxEntries = 1 << 17 // two tables of them take 4 MiB
	maxLength  = 1 << 60
)

// apartInPairs requires that no written span overlaps another, by comparing each with all the others.
// The written ones must be single stretches.
func (w *Writer) apartInPairs(spans []scop.Span) {
	for i, span := range spans {
		w.over(span.Over, func() {
			for j, written := range spans {
				if !written.Written || i == j || span.Written && j < i {
					continue
				}
				w.Require(areApart(span, written))
			}
		})
	}
}

func areApart(span, written scop.Span) *scop.Expr {
	gap := apply(scop.ExprDistance, span.Base, written.Base)
	before := apply(scop.ExprLE, apply(scop.ExprAdd, gap, span.Hi), written.Lo)
	after := apply(scop.ExprLE, written.Hi, apply(scop.ExprAdd, gap, span.Lo))
	empty := apply(scop.ExprOr, apply(scop.ExprLE, span.Hi, span.Lo), apply(scop.ExprLE, written.Hi, written.Lo))
	return apply(scop.ExprOr, apply(scop.ExprOr, before, after), empty)
}

// apartBySorting requires the same of any spans. It lists them in scratch memory, and has a helper sort them.
func (w *Writer) apartBySorting(spans []scop.Span, newFunc func(string, ir.Type) *ir.Func) {
	b := w.b
	count := w.countSpans(spans)
	scratch := rtcall.Alloc(b, b.Mul(b.Add(count, number(1)), number(2*entryWords*8)))
	w.RequireValue(b.ICmp(ir.NE, scratch, ir.Zero(ir.Ptr)))
	w.Flush()

	fail := w.fail
	w.fail = b.NewBlock("release")
	release := ir.NewBuilder(w.fail)
	rtcall.Free(release, scratch)
	release.Br(fail)

	table := b.Array(ir.I64, scratch)
	used := b.Var(number(0))
	for _, span := range spans {
		w.over(span.Over, func() {
			lo := w.Eval(span.Lo)
			length := w.max(w.arithmetic(ir.OpSub, w.Eval(span.Hi), lo), number(0))
			start := w.arithmetic(ir.OpAdd, w.address(w.Eval(span.Base)), lo)
			w.RequireValue(w.lessEqual(length, number(maxLength)))
			tagged := b.Shl(length, number(1))
			if span.Written {
				tagged = b.Or(tagged, number(1))
			}
			at := used.Get()
			table.Set(start, at)
			table.Set(tagged, b.Add(at, number(1)))
			used.Set(b.Select(b.ICmp(ir.SGT, length, number(0)), b.Add(at, number(entryWords)), at))
		})
	}
	w.Flush()
	w.fail = fail
	helper := newFunc("apart", ir.FuncType(ir.I1, ir.Ptr, ir.I64))
	writeApart(helper)
	w.RequireValue(b.Call(helper, scratch, used.Get()))
	rtcall.Free(b, scratch)
}

func (w *Writer) countSpans(spans []scop.Span) ir.Value {
	b := w.b
	count := b.Var(number(0))
	for _, span := range spans {
		outer := max(len(span.Over)-1, 0)
		w.over(span.Over[:outer], func() {
			more := number(1)
			for _, r := range span.Over[outer:] {
				more = w.max(w.arithmetic(ir.OpAdd, w.arithmetic(ir.OpSub, w.Eval(r.Hi), w.Eval(r.Lo)), more), number(0))
			}
			total := b.Add(count.Get(), w.min(more, number(maxEntries)))
			w.RequireValue(b.ICmp(ir.SLT, total, number(maxEntries)))
			count.Set(total)
		})
	}
	w.Flush()
	return count.Get()
}

// writeApart defines f(table, words). The table has room for as many words again.
func writeApart(f *ir.Func) {
	b := ir.NewBuilder(f.NewBlock("entry"))
	s := sorter{b: b, table: b.Array(ir.I64, b.Param(0)), words: b.Param(1)}
	from := s.sort()
	anyEnd := b.Var(number(math.MinInt64))
	writtenEnd := b.Var(number(math.MinInt64))
	b.ForStep(from, b.Add(from, s.words), entryWords, func(i ir.Value) {
		start := s.table.Get(i)
		tagged := s.table.Get(b.Add(i, number(1)))
		written := b.ICmp(ir.NE, b.And(tagged, number(1)), number(0))
		end := b.Add(start, b.LShr(tagged, number(1)))
		overlaps := b.ICmp(ir.SLT, start, b.Select(written, anyEnd.Get(), writtenEnd.Get()))
		b.If(b.Or(overlaps, b.ICmp(ir.SLT, end, start)), func() { b.Ret(ir.Bool(false)) })
		anyEnd.Set(b.SMax(anyEnd.Get(), end))
		writtenEnd.Set(b.Select(written, end, writtenEnd.Get()))
	})
	b.Ret(ir.Bool(true))
}
