package amd64

import (
	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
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
	if x.bits == 1 {
		x = c.extend(x, p.IsSigned())
		y = c.extend(y, p.IsSigned())
	}
	return newTest(condOf[p], icmp.of(x.shape), c.r(x), c.ri(y))
}

// testFloats tests whether x p y, for scalars. It reports false for a predicate that no one condition expresses.
// A NaN sets the flags as if its operand were both below and equal.
func (c *compiler) testFloats(p ir.Pred, x, y ir.Value) (test, bool) {
	switch p {
	case ir.FOLT, ir.FOLE, ir.FUGT, ir.FUGE:
		return c.testFloats(p.Swapped(), y, x)
	}
	cond, ok := floatCondOf[p]
	if !ok {
		return test{}, false
	}
	return newTest(cond, vucomi.ofBits(x.Type().Bits()), c.r(c.computed(y)), c.r(c.computed(x))), true
}

var floatCondOf = map[ir.Pred]machine.Cond{
	ir.FOGT: above, ir.FOGE: notBelow, ir.FULE: notAbove, ir.FULT: below, ir.FONE: notEqual, ir.FUEQ: equal,
}

// testBits tests whether x has one of the given bits.
func (c *compiler) testBits(x value, bits uint32) test {
	return newTest(notEqual, testl, machine.Imm(int64(int32(bits))), c.inRegister(x).reg.View(4))
}

// testLanes tests whether any lane of a mask is set if op is "or", and otherwise whether all are.
func (c *compiler) testLanes(op ir.Op, m value) test {
	bits, valid := c.maskBytes(m)
	if op == ir.OpOr {
		return c.testBits(bits, valid)
	}
	return c.testBits(c.binaryK(ir.OpXor, bits, -1), valid).not()
}

// testValue tests an i1 that is used in block b. One that is computed in that block need not pass through a register.
func (c *compiler) testValue(v ir.Value, b *ir.Block) test {
	if in, ok := v.(*ir.Instr); ok && in.Block() == b {
		if in.Op == ir.OpICmp {
			return c.testIntegers(in.Pred, c.computed(in.Arg(0)), c.computed(in.Arg(1)))
		}
		if in.Op == ir.OpFCmp {
			if t, ok := c.testFloats(in.Pred, in.Arg(0), in.Arg(1)); ok {
				return t
			}
		}
		if selection.PrimitiveOf(in) == selection.MustPause {
			return newTest(notAbove, MustPause, c.thread.View(8))
		}
		if step, ok := ir.StepOf(in.Intrinsic()); ok && (step.Op == ir.OpOr || step.Op == ir.OpAnd) {
			return c.testLanes(step.Op, c.computed(in.Arg(0)))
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

// branchFor does the same for any scalar, by a branch.
func (c *compiler) branchFor(t test, x, y value) value {
	x = c.inRegister(x)
	result := c.copyOf(y)
	c.when(t, func() { c.add(c.out.Copy(x.reg, result.reg)) })
	return result
}

// newBlock returns a block for more of the current IR block's code.
func (c *compiler) newBlock() *machine.Block {
	return &machine.Block{Weight: c.block.Weight, Preheader: c.block.Preheader}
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
	then := c.newBlock()
	after := c.newBlock()
	branch(c.block, t, then, after)
	c.enter(then)
	body()
	c.block.Next = after
	c.enter(after)
}
