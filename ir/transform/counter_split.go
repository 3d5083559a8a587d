package transform

import (
	"slices"

	"github.com/facet/facet/internal/pragma"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/intrinsic"
)

// A nestWriter gives each digit of a counter a loop of its own. It writes
//
//	if (the sizes are usual) for each box of digits { for (y…) for (x…) body } else the original loop
//
// A box is a stretch of indices in which each digit has a range of its own. With w = 10, the indices from 7 to 42 are the boxes
// 0 × 7…9, 1…3 × 0…9 and 4 × 0…2. A loop from zero to a multiple of the places is a single box, and needs no loop around that.
type nestWriter struct {
	*counter
	b       *ir.Builder
	word    ir.Type   // of the new counters
	unusual *ir.Block // where control goes if the new loops do not apply
	usual   ir.Value  // the tests that are still to be made

	first, end ir.Value   // of the index
	radices    []ir.Value // of all digits but the last
	// carried has a variable for each other phi of the header, and results for each phi of an exit from the latch.
	carried, results map[*ir.Instr]ir.Var
	start            *ir.Instr
	body             *ir.Block // the header of the innermost new loop
}

// Below these, starting the new loops takes longer than the divisions that they spare.
const (
	minSplitTrips = 32
	minRadix      = 4
)

// A span is the values of one digit in a box.
type span struct{ first, count ir.Value }

func (c *counter) split(r *Restatement) {
	l := c.loop
	preheader := l.Preheader()
	entry := l.Header.Func().NewBlock("split")
	entry.MoveAfter(preheader)
	s := &nestWriter{counter: c, b: ir.NewBuilder(entry), word: c.phi.Type(), usual: ir.Bool(true)}
	s.b.CopyLoc(l.Header.Term())
	s.b.Pos = l.Pos()
	s.unusual = s.b.NewBlock("unusual")
	s.declareVariables()
	s.findSizes()
	rows := s.plainRows()
	r.Divides = rows == nil
	switch {
	case rows != nil:
		s.oneBox(ir.Int(s.word, 0), rows)
	case s.assume && len(s.radices) == 1 && len(l.Children) == 0:
		s.threeBoxes()
	case s.assume:
		s.assumedBox()
	default:
		r.Scaffold = []*ir.Block{s.boxes()}
	}
	r.Header, r.start = s.body, s.start
	pragma.NoteDivisions(s.body, s.digits.divisions)
	s.finish()
	preheader.ReplaceSucc(l.Header, entry)
	s.b.SetBlock(s.unusual)
	if s.assume {
		l.Header.RemovePhiEdge(preheader)
		s.b.CallIntrinsic(intrinsic.Trap, ir.Void, nil)
		s.b.Unreachable()
		return
	}
	s.b.Br(l.Header)
	l.Header.ReplacePhiPred(preheader, s.unusual)
	r.Spare = headersOf(l)
}

func headersOf(l *loops.Loop) []*ir.Block {
	headers := []*ir.Block{l.Header}
	for _, inner := range l.Children {
		headers = append(headers, headersOf(inner)...)
	}
	return headers
}

func (s *nestWriter) declareVariables() {
	s.carried = map[*ir.Instr]ir.Var{}
	s.results = map[*ir.Instr]ir.Var{}
	for phi := range s.loop.Header.Phis() {
		if phi != s.phi {
			s.carried[phi] = s.b.Var(phi.IncomingFor(s.loop.Preheader())).Named(phi.Name)
		}
	}
	if s.exiting == s.loop.Latch() {
		for phi := range s.exit.Phis() {
			s.results[phi] = s.b.Var(ir.Zero(phi.Type())).Named(phi.Name)
		}
	}
}

// expect adds a test that the new loops need.
func (s *nestWriter) expect(pred ir.Pred, x, y ir.Value) {
	s.usual = s.b.And(s.usual, s.b.ICmp(pred, x, y))
}

// expectBetween also returns the value as a word.
func (s *nestWriter) expectBetween(v ir.Value, least, most int64) ir.Value {
	wide := s.b.IntCast(v, ir.I64, true)
	s.expect(ir.SGE, wide, ir.Int(ir.I64, least))
	s.expect(ir.SLE, wide, ir.Int(ir.I64, most))
	return s.b.IntCast(v, s.word, true)
}

func (s *nestWriter) testExpectations() {
	if !s.assume {
		s.usual = s.b.Freeze(s.usual) // a divisor that the loop never uses may be undefined
	}
	demand(s.b, s.usual, s.unusual)
	s.usual = ir.Bool(true)
}

// findSizes computes the range of the index and the radices. They must be so small that no cast changes them.
func (s *nestWriter) findSizes() {
	b := s.b
	most := int64(1) << 40
	if min(s.digits.narrowest, s.bound.Type().Bits()) < 64 {
		most = maxPlace - 2
	}
	bound := s.expectBetween(s.compute(b, s.bound, s.unusual), 0, most)
	start := s.phi.IncomingFor(s.loop.Preheader())
	s.first = s.expectBetween(b.Add(start, ir.Int(s.word, s.lead(s.index))), 0, most)
	s.end = b.Add(bound, ir.Int(s.word, s.overshoot()))
	if s.mindsSize && !s.assume {
		// This comes first and alone, so that a short loop pays for nothing else.
		demand(b, b.Freeze(b.ICmp(ir.SGE, b.Sub(s.end, s.first), ir.Int(s.word, minSplitTrips))), s.unusual)
	}
	// A test for one trip would often repeat the loop's own, and be folded away.
	s.start = demand(b, b.ICmp(ir.SLT, b.Add(s.first, ir.Int(s.word, 1)), s.end), s.unusual)
	var place ir.Value = ir.Int(ir.I64, 1)
	for k := range len(s.digits.places) - 1 {
		radix := s.digits.radix(k)
		place = b.Mul(place, ir.Int(ir.I64, radix.constant))
		var value ir.Value = ir.Int(s.word, radix.constant)
		s.expectBetween(place, 1, maxPlace)
		for _, factor := range radix.factors {
			factor = s.compute(b, factor, s.unusual)
			value = b.Mul(value, s.expectBetween(factor, 1, maxPlace))
			place = b.Mul(place, b.IntCast(factor, ir.I64, true))
			s.expectBetween(place, 1, maxPlace)
		}
		if s.mindsSize && k == 0 && len(radix.factors) > 0 {
			s.expect(ir.SGE, value, ir.Int(s.word, s.leastRadix()))
		}
		s.radices = append(s.radices, value)
	}
	s.testExpectations()
}

func (s *nestWriter) leastRadix() int64 {
	if s.assume {
		return 2 // the original runs, not the new loops, wherever a kernel is not predicted to gain
	}
	return minRadix
}

// plainRows returns the number of values of the last digit, if the loop plainly goes from zero to a multiple of its place.
func (s *nestWriter) plainRows() ir.Value {
	b := s.b
	rows, divides := factorize(s.bound).over(s.digits.places[len(s.radices)])
	if !divides || s.first != ir.Value(ir.Int(s.word, 0)) || s.overshoot() != 0 || rows.constant > maxPlace {
		return nil
	}
	var count ir.Value = ir.Int(s.word, rows.constant)
	for _, factor := range rows.factors {
		count = b.Mul(count, b.IntCast(s.compute(b, factor, s.unusual), s.word, true))
	}
	// The bound is the same product, unless that has wrapped.
	total := b.IntCast(s.expectBetween(count, 1, maxPlace), ir.I64, true)
	for _, radix := range s.radices {
		total = b.Mul(total, b.IntCast(radix, ir.I64, true))
	}
	s.expect(ir.EQ, total, b.IntCast(s.end, ir.I64, true))
	s.testExpectations()
	return count
}

// oneBox emits the loops over some values of the last digit, and all of the others.
func (s *nestWriter) oneBox(first, count ir.Value) {
	var box []span
	for _, radix := range s.radices {
		box = append(box, span{ir.Int(s.word, 0), radix})
	}
	s.nest(append(box, span{first, count}), nil)
}

// threeBoxes emits the loops over the rest of the first row, the whole rows, and the start of the last.
func (s *nestWriter) threeBoxes() {
	b, width := s.b, s.radices[0]
	zero := ir.Int(s.word, 0)
	dropScopes(s.loop)
	start := s.first
	if start != ir.Value(zero) {
		column := s.remainder(start, width)
		count := b.SMin(s.remainder(b.Sub(width, column), width), b.Sub(s.end, start))
		s.nest([]span{{column, count}}, []ir.Value{s.quotient(start, width)})
		start = b.Add(start, count)
	}
	left := b.Sub(s.end, start)
	top, rows, rest := s.quotient(start, width), s.quotient(left, width), s.remainder(left, width)
	s.oneBox(top, rows)
	whole := s.body
	s.nest([]span{{zero, rest}}, []ir.Value{b.AddNSW(top, rows)})
	s.body = whole
}

// assumedBox expects the index to start and end at multiples of the last place.
func (s *nestWriter) assumedBox() {
	b := s.b
	var place ir.Value = ir.Int(s.word, 1)
	for _, radix := range s.radices {
		place = b.Mul(place, radix)
	}
	s.expect(ir.EQ, s.remainder(s.first, place), ir.Int(s.word, 0))
	s.expect(ir.EQ, s.remainder(s.end, place), ir.Int(s.word, 0))
	s.testExpectations()
	s.oneBox(s.quotient(s.first, place), s.quotient(b.Sub(s.end, s.first), place))
}

func (s *nestWriter) quotient(x, y ir.Value) ir.Value {
	if x == ir.Value(ir.Int(s.word, 0)) {
		return x
	}
	return s.b.SDiv(x, y)
}

func (s *nestWriter) remainder(x, y ir.Value) ir.Value {
	if x == ir.Value(ir.Int(s.word, 0)) {
		return x
	}
	return s.b.SRem(x, y)
}

// boxes emits the loop that takes the largest box at each index, and returns its header.
func (s *nestWriter) boxes() (header *ir.Block) {
	b := s.b
	zero, single := ir.Int(s.word, 0), ir.Int(s.word, 1)
	at := b.Var(s.first)
	b.While(func() ir.Value {
		header = b.Block()
		return b.ICmp(ir.SLT, at.Get(), s.end)
	}, func() {
		// Both count in units of the digit's place. A digit can vary only if all below it run their whole way.
		index, left := at.Get(), b.Sub(s.end, at.Get())
		var varies, size ir.Value = ir.Bool(true), single
		var box []span
		for k, radix := range s.radices {
			digit := b.URem(index, radix)
			if k == 0 && s.first == ir.Value(zero) {
				digit = zero // only the last box has a part of a row
			}
			count := b.Select(varies, b.SMin(b.Sub(radix, digit), left), single)
			box = append(box, span{digit, count})
			size = b.Mul(size, count)
			varies = b.And(varies, b.ICmp(ir.EQ, count, radix))
			index, left = b.UDiv(index, radix), b.UDiv(left, radix)
		}
		count := b.Select(varies, left, single)
		at.Set(b.Add(at.Get(), b.Mul(size, count)))
		s.nest(append(box, span{index, count}), nil)
	})
	return header
}

// nest emits a loop for each span, the last outermost. Values has the digits of the loops around it.
func (s *nestWriter) nest(box []span, values []ir.Value) {
	if len(box) == 0 {
		s.copyBody(values)
		return
	}
	outer := box[len(box)-1]
	s.emitLoop(ir.Int(s.word, 0), outer.count, func(step ir.Value) {
		s.nest(box[:len(box)-1], slices.Concat([]ir.Value{s.b.AddNSW(outer.first, step)}, values))
	})
}

// emitLoop adds a loop that has the place and the properties of the original.
func (s *nestWriter) emitLoop(from, to ir.Value, body func(ir.Value)) {
	var counter *ir.Instr
	s.b.For(from, to, func(step ir.Value) {
		counter = step.(*ir.Instr)
		s.body = counter.Block()
		body(step)
	})
	back := counter.IncomingBlocks()[1].Term()
	back.Metadata = back.Metadata.With("llvm.loop", s.loop.Latch().Term().Metadata.Get("llvm.loop"))
}

// join computes a field from the digits.
func (s *nestWriter) join(f field, digits []ir.Value, t ir.Type) ir.Value {
	low, high := s.digits.position(f.low), s.digits.position(f.high)
	if low == high {
		return ir.Int(t, 0)
	}
	value := digits[high-1]
	for k := high - 2; k >= low; k-- {
		value = s.b.AddNSW(s.b.MulNSW(value, s.radices[k]), digits[k])
	}
	return s.b.IntCast(value, t, true)
}

// copyBody emits one iteration of the loop.
func (s *nestWriter) copyBody(digits []ir.Value) {
	b, l := s.b, s.loop
	var copies ir.CloneMap
	copyLoop(l, &copies)
	copyOf := func(in *ir.Instr) *ir.Instr { return copies.Value(in).(*ir.Instr) }
	header, latch := copies.Block(l.Header), copies.Block(l.Latch())
	index := s.join(field{low: one}, digits, s.word)
	fields := map[*ir.Instr]ir.Value{s.phi: b.SubNSW(index, ir.Int(s.word, s.lead(s.index))), s.index: index}
	for _, in := range s.digits.order {
		fields[in] = s.join(s.digits.fields[in], digits, in.Type())
	}
	for phi := range l.Header.Phis() {
		if phi != s.phi {
			fields[phi] = s.carried[phi].Get()
		}
	}
	b.Br(header)

	done := b.NewBlock("split.next")
	done.MoveAfter(latch)
	jumpTo(copies.Block(s.exiting), copies.Block(s.stay()))
	latch.ReplaceSucc(header, done)
	latch.Term().Metadata = latch.Term().Metadata.With("llvm.loop", nil)
	b.SetBlock(done)
	for phi := range l.Header.Phis() {
		if phi != s.phi {
			s.carried[phi].Set(copies.Value(phi.IncomingFor(l.Latch())))
		}
	}
	for phi := range s.exit.Phis() {
		if s.exiting == l.Latch() {
			s.results[phi].Set(copies.Value(phi.IncomingFor(s.exiting)))
		}
	}
	for _, block := range l.Blocks() {
		for in := range block.Instrs() {
			if fields[in] != nil {
				replace(copyOf(in), fields[in])
			}
		}
	}
	for _, load := range s.assumed {
		s.confirm(copyOf(load), s.copies.Value(load))
	}
}

// stay returns where the exit's test leads while the loop goes on.
func (s *nestWriter) stay() *ir.Block {
	succs := s.exiting.Succs()
	return succs[1-slices.Index(succs, s.exit)]
}

// confirm tests that a load still gives what it gave ahead of the loop.
func (s *nestWriter) confirm(load *ir.Instr, ahead ir.Value) {
	load.ReplaceAllUsesWith(ahead)
	before := load.Block()
	rest := before.SplitBefore(load.Next(), "usual")
	before.Term().Erase()
	b := ir.NewBuilder(before)
	b.CopyLoc(load)
	b.CondBr(b.ICmp(ir.EQ, load, ahead), rest, s.unusual)
}

// finish leaves the new loops. Unless the test comes last, the original loop makes it once more, with all that comes before it.
func (s *nestWriter) finish() {
	b, l := s.b, s.loop
	last := b.Sub(s.end, ir.Int(s.word, s.lead(s.index))) // the phi after the last whole iteration
	if s.exiting == l.Latch() {
		for phi := range s.exit.Phis() {
			result := s.results[phi].Get()
			if phi.IncomingFor(s.exiting) == ir.Value(s.next) {
				result = last
			}
			phi.AddIncoming(result, b.Block())
		}
		b.Br(s.exit)
		return
	}
	for phi := range l.Header.Phis() {
		if phi == s.phi {
			phi.AddIncoming(last, b.Block())
		} else {
			phi.AddIncoming(s.carried[phi].Get(), b.Block())
		}
	}
	b.Br(l.Header)
	if stay := s.stay(); s.assume {
		stay.RemovePhiEdge(s.exiting)
		s.exiting.ReplaceSucc(stay, s.unusual)
	}
}
