package amd64

import (
	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/ir"
)

func (c *compiler) load(from machine.Operand, s shape) value {
	switch {
	case s.isGeneral():
		return c.emit(s, movzx.of(s), from).withZerosFrom(s.bits)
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
	c.eachSelectedLane(m, func() { set(c.load(from, s)) }, func(lane int) {
		lanes := make([]func() value, s.lanes)
		lanes[lane] = func() value { return value{shape: s.lane(), mem: from.Offset(lane * s.bits / 8)} }
		set(c.insert(result, lanes))
	})
	return result
}

func (c *compiler) maskedStore(x value, to machine.Operand, m value) {
	if x.bits >= 32 {
		c.run(vpmaskmovStore.of(x.shape), c.r(x), c.r(c.moveMask(m, x.shape)), to)
		return
	}
	c.eachSelectedLane(m, func() { c.store(x, to) }, func(lane int) { c.store(c.extract(x, lane), to.Offset(lane*x.bits/8)) })
}

// eachSelectedLane stands in for the masked moves of bytes and words that AVX2 lacks.
func (c *compiler) eachSelectedLane(m value, all func(), one func(lane int)) {
	selected, valid := c.maskBytes(m)
	skipped := c.binaryK(ir.OpXor, selected, -1)
	c.when(c.testBits(skipped, valid).not(), all)
	c.when(c.testBits(skipped, valid), func() {
		for lane := range m.lanes {
			c.when(c.testBits(selected, 1<<(lane*m.bits/8)), func() { one(lane) })
		}
	})
}
