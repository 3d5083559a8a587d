package check

import (
	"math"

	"github.com/facet/facet/ir"
)

// A sorter writes a natural merge sort. Rows are mostly allocated in order, so that it takes a pass or two.
type sorter struct {
	b     *ir.Builder
	table ir.Array
	words ir.Value
}

func (s sorter) next(i ir.Value) ir.Value { return s.b.Add(i, number(entryWords)) }

// sort merges neighbouring runs from one half of the table into the other, until one is left. It returns where.
func (s sorter) sort() ir.Value {
	b := s.b
	half := b.Var(number(0))
	again := b.Var(ir.Bool(true))
	b.While(again.Get, func() {
		from := half.Get()
		limit := b.Add(from, s.words)
		to := b.Sub(s.words, from)
		at := b.Var(from)
		out := b.Var(to)
		again.Set(ir.Bool(false))
		b.While(func() ir.Value { return b.ICmp(ir.SLT, at.Get(), limit) }, func() {
			start := at.Get()
			middle := s.runEnd(start, limit)
			end := s.runEnd(middle, limit)
			s.merge(start, middle, end, out)
			again.Set(b.ICmp(ir.NE, start, from))
			at.Set(end)
		})
		half.Set(to)
	})
	return half.Get()
}

func (s sorter) runEnd(start, limit ir.Value) ir.Value {
	b := s.b
	end := b.Var(start)
	previous := b.Var(number(math.MinInt64))
	rising := b.Var(ir.Bool(true))
	b.While(func() ir.Value { return b.And(rising.Get(), b.ICmp(ir.SLT, end.Get(), limit)) }, func() {
		key := s.table.Get(end.Get())
		rising.Set(b.ICmp(ir.SGE, key, previous.Get()))
		end.Set(b.Select(rising.Get(), s.next(end.Get()), end.Get()))
		previous.Set(key)
	})
	return end.Get()
}

func (s sorter) merge(start, middle, end ir.Value, out ir.Var) {
	b := s.b
	left := b.Var(start)
	right := b.Var(middle)
	b.ForStep(start, end, entryWords, func(ir.Value) {
		l, r := left.Get(), right.Get()
		leftOpen := b.ICmp(ir.SLT, l, middle)
		rightOpen := b.ICmp(ir.SLT, r, end)
		leftLess := b.ICmp(ir.SLE, s.table.Get(b.Select(leftOpen, l, r)), s.table.Get(b.Select(rightOpen, r, l)))
		takeLeft := b.And(leftOpen, leftLess)
		taken := b.Select(takeLeft, l, r)
		for word := range int64(entryWords) {
			s.table.Set(s.table.Get(b.Add(taken, number(word))), b.Add(out.Get(), number(word)))
		}
		out.Set(s.next(out.Get()))
		left.Set(b.Select(takeLeft, s.next(l), l))
		right.Set(b.Select(takeLeft, r, s.next(r)))
	})
	endedColdLoop(b)
}
