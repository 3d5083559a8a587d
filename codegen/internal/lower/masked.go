package lower

import (
	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
	"github.com/facet/facet/scop"
)

func (n *instance) maskedLoad(op *scop.Op, s spread, mask ir.Value) ir.Value {
	load := n.b.MaskedLoad(n.pointer(n.locateElement(op, s)), n.inOrder(mask, s), ir.Zero(n.wideType(inMemory(op))))
	return n.inOrder(n.convert(n.describe(load, op), op.Type), s)
}

// maskedStore writes the lanes of a contiguous access that mask selects. The processor's masked stores are slow or
// missing, so a vector in which no lane or every lane is selected does without.
func (n *instance) maskedStore(op *scop.Op, s spread, v, mask ir.Value) {
	n.when(n.anyLane(mask), func() {
		v = n.inOrder(n.wide(v), s)
		mask = n.inOrder(mask, s)
		first := n.pointer(n.locateElement(op, s))
		n.either(n.allLanes(mask),
			func() { n.describe(n.b.Store(v, first), op) },
			func() { n.describe(n.b.MaskedStore(v, first, mask), op) })
	})
}

// sift writes one vector's worth of instances, of which only the gate is computed in lanes. Those that pass it
// then run one by one, or as a vector if all do.
func (l *vectorLoop) sift(gate *scop.Op) {
	together := l.startInLanes()
	passed := l.b.IntCast(l.b.Cast(ir.OpBitcast, together.wide(together.valueOf(gate)), ir.IntType(l.lanes)), ir.I64, false)
	pass := func(n *instance) {
		n.values[gate] = ir.Bool(true)
		n.emit()
	}
	first := l.vars[l.v]
	passLane := func(lane ir.Value) {
		l.bind(l.v, index{l.b.AddNSW(first.value, lane), first.offset})
		pass(l.start())
		l.vars[l.v] = first
	}
	oneByOne := func() {
		const mostUnrolled = 4
		if l.lanes <= mostUnrolled {
			for lane := range int64(l.lanes) {
				l.when(l.isSet(passed, number(lane)), func() { passLane(number(lane)) })
			}
			return
		}
		// Finding a bit takes longer than a test that the processor predicts, so it pays only where most are clear.
		few := l.b.ICmp(ir.SLE, l.b.Apply(intrinsic.CtPop, passed), number(int64(l.lanes/3)))
		l.either(few, func() { l.findBits(passed, passLane) }, func() { l.testBits(passed, l.lanes, passLane) })
	}
	l.when(l.b.ICmp(ir.NE, passed, number(0)), func() {
		l.either(l.b.ICmp(ir.EQ, passed, number(1<<l.lanes-1)), func() { pass(together) }, oneByOne)
	})
}

func (e *emitter) isSet(bits, place ir.Value) ir.Value {
	return e.b.ICmp(ir.NE, e.b.And(bits, e.b.Binary(ir.OpShl, 0, number(1), place)), number(0))
}

// testBits runs body with the place of each set bit among the lowest count.
func (e *emitter) testBits(bits ir.Value, count int, body func(place ir.Value)) {
	const unrolling = 8 // as LLVM does with the source's loop
	latch := e.repeat(number(0), number(int64(count-1)), func(place ir.Value) ir.Value {
		e.when(e.isSet(bits, place), func() { body(place) })
		return e.b.AddNSW(place, number(1))
	})
	hint.Finished(latch, int64(min(count, unrolling)))
}

// findBits does the same by going from one set bit to the next. There must be one at least.
func (e *emitter) findBits(bits ir.Value, body func(place ir.Value)) {
	b := e.b
	before := b.Block()
	head := b.NewBlock("lane")
	b.Br(head)
	b.SetBlock(head)
	left := b.Phi(ir.I64)
	left.AddIncoming(bits, before)
	mark := e.known.mark()
	body(b.Apply(intrinsic.CtTZ, left, ir.Bool(true)))
	e.known.forget(mark)
	rest := b.And(left, b.Sub(left, number(1)))
	left.AddIncoming(rest, b.Block())
	done := b.NewBlock("done")
	hint.Finished(b.CondBr(b.ICmp(ir.NE, rest, number(0)), head, done), 1)
	b.SetBlock(done)
}
