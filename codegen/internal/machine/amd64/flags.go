package amd64

import (
	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// A test is a comparison that has yet to be emitted, and the condition after it that means "true".
type test struct {
	compare machine.Instr
	cond    machine.Cond
}

func newTest(cond machine.Cond, op *machine.Opcode, args ...machine.Operand) test {
	return test{machine.Instr{Op: op, Args: args}, cond}
}

func (t test) not() test { return test{t.compare, t.cond.Not()} }

var condOf = [...]machine.Cond{
	ir.EQ: equal, ir.NE: notEqual,
	ir.UGT: above, ir.UGE: notBelow, ir.ULT: below, ir.ULE: notAbove,
	ir.SGT: greater, ir.SGE: notLess, ir.SLT: less, ir.SLE: notGreater,
}

// testIntegers tests whether x p y.
func (c *compiler) testIntegers(p ir.Pred, x, y value) test {
	if x.known != nil {
		x, y = y, x
		p = p.Swapped()
	}
	x = c.extend(x, p.IsSigned())
	y = c.extend(y, p.IsSigned())
	return newTest(condOf[p], cmpq, c.r(x), c.ri(y))
}

// testBits tests whether x has one of the given bits.
func (c *compiler) testBits(x value, bits uint32) test {
	return newTest(notEqual, testl, machine.Imm(int64(int32(bits))), c.inRegister(x).reg.View(4))
}

// testValue tests an i1 that is used in block b. One that is computed in that block need not pass through a register.
func (c *compiler) testValue(v ir.Value, b *ir.Block) test {
	if in, ok := v.(*ir.Instr); ok && in.Block() == b {
		if in.Op == ir.OpICmp {
			return c.testIntegers(in.Pred, c.computed(in.Arg(0)), c.computed(in.Arg(1)))
		}
		if in.Intrinsic() == intrinsic.ReduceOr {
			return c.testBits(c.maskBytes(c.computed(in.Arg(0))))
		}
	}
	return c.testBits(c.computed(v), 1)
}

// outcome returns the result of a test as an i1.
func (c *compiler) outcome(t test) value {
	result := c.fresh(shape{bits: 1})
	c.add(t.compare)
	c.add(machine.Instr{Op: setcc, Cond: t.cond, Args: []machine.Operand{result.reg.View(1)}})
	return result
}

// moveIf returns the scalar integer x if t holds, and otherwise y.
func (c *compiler) moveIf(t test, x, y value) value {
	source := c.r(x)
	result := c.copyOf(y)
	c.add(t.compare)
	c.add(machine.Instr{Op: cmovq, Cond: t.cond, Args: []machine.Operand{source, c.r(result)}})
	return result
}

// branch ends a block.
func branch(b *machine.Block, t test, then, otherwise *machine.Block) {
	b.Test = []machine.Instr{t.compare}
	b.Cond = t.cond
	b.Taken = then
	b.Next = otherwise
}

// when emits body so that it runs only if t holds. Values that body makes must not be used after it.
func (c *compiler) when(t test, body func()) {
	then := &machine.Block{Weight: c.block.Weight}
	after := &machine.Block{Weight: c.block.Weight}
	branch(c.block, t, then, after)
	c.enter(then)
	body()
	c.block.Next = after
	c.enter(after)
}
