package amd64

import (
	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/ir"
)

func (c *compiler) load(from machine.Operand, s shape) value {
	switch {
	case s.isGeneral():
		return c.emit(s, movzx.of(s), from).withZerosFrom(8 * s.bytes())
	case s.bytes() < 16:
		return c.emit(s, vmovLow.ofBits(8*s.bytes()), from)
	}
	return c.emit(s, vmovups, from)
}

func (c *compiler) store(x value, to machine.Operand) {
	switch {
	case x.isGeneral():
		source := x
		if x.bits == 1 {
			source = c.extend(x, false)
		}
		c.run(movStore.of(x.shape), c.inRegister(source).reg.View(x.bytes()), to)
	case x.bytes() == 2:
		c.run(vpextrwStore, machine.Imm(0), c.r(x), to)
	case x.bytes() < 16:
		c.run(vmovLowStore.ofBits(8*x.bytes()), c.r(x), to)
	default:
		c.run(vmovupsStore, c.r(x), to)
	}
}

// moveMask returns m for a masked move of s, which looks at every lane of the register.
func (c *compiler) moveMask(m value, s shape) value {
	m = c.resize(m, s.bits, true)
	if s.bytes() == s.width() {
		return m
	}
	return c.binary(ir.OpAnd, m, value{shape: m.shape, known: []int64{-1, -1, 0, 0}})
}

func (c *compiler) maskedLoad(from machine.Operand, m, rest value) value {
	s := rest.shape
	if s.bits >= 32 {
		m = c.moveMask(m, s)
		loaded := c.emit(s, vpmaskmov.of(s), from, c.r(m))
		if k, ok := rest.uniform(); ok && k == 0 {
			return loaded
		}
		return c.choose(m, loaded, rest)
	}
	result := c.copyOf(rest)
	set := func(v value) { c.add(c.out.Copy(v.reg, result.reg)) }
	m = c.inRegister(c.resize(m, s.bits, true))
	if s.bytes() >= 16 {
		var whole value
		whole, m = c.wholeDwords(m)
		set(c.maskedLoad(from, whole, c.retag(rest, s.regrouped(32))))
	}
	lanes := c.maskBits(m)
	c.when(c.testBits(lanes, allBits), func() {
		slot := c.out.NewSlot(s.width())
		c.run(vmovupsStore, c.r(result), slot)
		c.copyLanes(lanes, s.lane(), from, slot)
		set(c.emit(s, vmovups, slot))
	})
	return result
}

func (c *compiler) maskedStore(x value, to machine.Operand, m value) {
	if x.bits >= 32 {
		c.run(vpmaskmovStore.of(x.shape), c.r(x), c.r(c.moveMask(m, x.shape)), to)
		return
	}
	m = c.inRegister(c.resize(m, x.bits, true))
	if x.bytes() >= 16 {
		var whole value
		whole, m = c.wholeDwords(m)
		c.when(c.testLanes(ir.OpOr, whole), func() { c.maskedStore(c.retag(x, x.regrouped(32)), to, whole) })
	}
	lanes := c.maskBits(m)
	c.when(c.testBits(lanes, allBits), func() {
		slot := c.out.NewSlot(x.width())
		c.run(vmovupsStore, c.r(x), slot)
		c.copyLanes(lanes, x.lane(), slot, to)
	})
}

const allBits = 1<<32 - 1

// wholeDwords parts a mask of bytes or words, for which AVX2 has no masked moves, into a mask of the groups of 32 bits
// that it selects whole, and a mask of the other selected lanes. A run of lanes leaves few of those.
func (c *compiler) wholeDwords(m value) (whole, rest value) {
	dwords := m.regrouped(32)
	whole = c.compare(ir.EQ, m.with(dwords), splat(dwords, -1))
	return whole, c.op2(vpandn, whole, m).with(m.shape)
}

// copyLanes copies one element for each set bit of lanes, of which there is at least one.
func (c *compiler) copyLanes(lanes value, element shape, from, to machine.Operand) {
	source := c.emit(word, leaq, from)
	target := c.emit(word, leaq, to)
	left := c.copyOf(lanes.with(word))
	loop := c.newBlock()
	after := c.newBlock()
	c.block.Next = loop
	c.enter(loop)
	lane := c.emit(word, tzcntq, c.r(left))
	at := func(base value) machine.Operand { return machine.Mem(base.reg, lane.reg, element.bytes(), 0) }
	c.store(c.load(at(source), element), at(target))
	c.run(andq, c.r(c.binaryK(ir.OpAdd, left, -1)), c.r(left))
	branch(loop, c.testBits(left, allBits), loop, after)
	c.enter(after)
}
