package amd64

import (
	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
)

var condOf = [...]machine.Cond{
	ir.EQ: equal, ir.NE: notEqual,
	ir.UGT: above, ir.UGE: notBelow, ir.ULT: below, ir.ULE: notAbove,
	ir.SGT: greater, ir.SGE: notLess, ir.SLT: less, ir.SLE: notGreater,
}

func (c *compiler) TestIntegers(p ir.Pred, x, y value) test {
	if x.Known != nil {
		x, y = y, x
		p = p.Swapped()
	}
	if x.Bits == 1 {
		x = c.Extend(x, p.IsSigned())
		y = c.Extend(y, p.IsSigned())
	}
	left := c.InRegister(x).Reg.View(x.Bytes())
	right := c.ri(y)
	if right.Reg() != 0 {
		right = right.Reg().View(x.Bytes())
	}
	return selection.NewTest(condOf[p], icmp.of(x.Shape), left, right)
}

// TestFloats goes by this: a NaN sets the flags as if its operand were both below and equal.
func (c *compiler) TestFloats(p ir.Pred, x, y value) (test, bool) {
	switch p {
	case ir.FOLT, ir.FOLE, ir.FUGT, ir.FUGE:
		return c.TestFloats(p.Swapped(), y, x)
	}
	cond, ok := floatCondOf[p]
	if !ok {
		return test{}, false
	}
	return selection.NewTest(cond, vucomi.of(x.Shape), c.R(y), c.R(x)), true
}

var floatCondOf = map[ir.Pred]machine.Cond{
	ir.FOGT: above, ir.FOGE: notBelow, ir.FULE: notAbove, ir.FULT: below, ir.FONE: notEqual, ir.FUEQ: equal,
}

func (c *compiler) TestBits(x value, bits uint32) test {
	return selection.NewTest(notEqual, testl, machine.Imm(int64(int32(bits))), c.InRegister(x).Reg.View(4))
}

func (c *compiler) TestLanes(op ir.Op, m value) test {
	if c.prefersOpmask(m) {
		if op == ir.OpOr {
			return c.TestIntegers(ir.NE, c.MaskBits(m), selection.Splat(word, 0))
		}
		return c.TestIntegers(ir.EQ, c.MaskBits(m), selection.Splat(word, 1<<m.Lanes-1))
	}
	bits, valid := c.maskBytes(m)
	if op == ir.OpOr {
		return c.TestBits(bits, valid)
	}
	return c.TestBits(c.BinaryK(ir.OpXor, bits, -1), valid).Not()
}

func (c *compiler) TestPause() test { return selection.NewTest(notAbove, MustPause, c.thread.View(8)) }

func (c *compiler) Outcome(t test) value {
	result := c.Fresh(shape{Bits: 1})
	c.After(t, setcc, result.Reg.View(1))
	return result
}

func (c *compiler) MoveIf(t test, x, y value) value {
	source := c.R(x)
	result := c.CopyOf(y)
	c.After(t, cmovq, source, c.R(result))
	return result
}
