package lower

import (
	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/ir"
)

// count runs body with a variable going from first up to last, and returns the loop's back edge.
func (e *emitter) count(v int, first, last ir.Value, step int64, body func()) *ir.Instr {
	return e.repeat(first, last, func(counter ir.Value) ir.Value {
		e.bind(v, index{value: counter})
		body()
		return e.b.AddNSW(counter, number(step))
	})
}

// repeat runs body, which returns the next value of the counter, while that does not exceed last.
func (e *emitter) repeat(first, last ir.Value, body func(counter ir.Value) ir.Value) *ir.Instr {
	b := e.b
	enter := e.known.settle(e.compare(ir.SLE, first, last))
	before := b.Block()
	head := b.NewBlock("loop")
	b.SetBlock(head)
	counter := b.Phi(ir.I64)
	counter.AddIncoming(first, before)
	mark := e.known.mark()
	next := body(counter)
	e.known.forget(mark)
	counter.AddIncoming(next, b.Block())
	exit := b.NewBlock("done")
	latch := b.CondBr(b.ICmp(ir.SLE, next, last), head, exit)
	hint.Finished(latch, 1)
	b.SetBlock(before)
	b.CondBr(enter, head, exit)
	b.SetBlock(exit)
	return latch
}

// branch runs body if cond holds. It returns the blocks from which control comes to where the
// builder then stands, without and with the body.
func (e *emitter) branch(cond ir.Value, body func()) (skipped, ran *ir.Block) {
	b := e.b
	skipped = b.Block()
	then := b.NewBlock("then")
	b.SetBlock(then)
	mark := e.known.mark()
	e.known.assume(cond)
	body()
	e.known.forget(mark)
	ran = b.Block()
	join := b.NewBlock("join")
	b.Br(join)
	b.SetBlock(skipped)
	b.CondBr(cond, then, join)
	b.SetBlock(join)
	return skipped, ran
}

// either runs one of two bodies, and returns the branch between them.
func (e *emitter) either(cond ir.Value, then, otherwise func()) *ir.Instr {
	before, ran := e.branch(cond, then)
	mark := e.known.mark()
	otherwise()
	e.known.forget(mark)
	join := e.b.NewBlock("join")
	e.b.Br(join)
	ran.Term().SetSucc(0, join)
	e.b.SetBlock(join)
	return before.Term()
}

// when runs body if cond holds or is nil.
func (e *emitter) when(cond ir.Value, body func()) {
	if cond == nil || cond == ir.Value(ir.Bool(true)) {
		body()
	} else {
		e.branch(cond, body)
	}
}

// valueWhen is like when for a body with a result, which may be nil. Without the body, that is zero.
func (e *emitter) valueWhen(cond ir.Value, body func() ir.Value) ir.Value {
	if cond == nil {
		return body()
	}
	var result ir.Value
	skipped, ran := e.branch(cond, func() { result = body() })
	if result == nil || result.Type() == ir.Void {
		return nil
	}
	phi := e.b.Phi(result.Type())
	phi.AddIncoming(ir.Zero(result.Type()), skipped)
	phi.AddIncoming(result, ran)
	return phi
}
