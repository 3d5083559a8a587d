package avx2

import (
	"github.com/facet/facet/codegen/gosrc/internal/x64"
	"github.com/facet/facet/ir"
)

// moveName returns the instruction that moves s between memory and a vector register, unless s has two bytes.
func moveName(s shape) string {
	return map[int]string{4: "VMOVSS", 8: "VMOVSD", 16: "VMOVUPS", 32: "VMOVUPS"}[s.bytes()]
}

func (c *compiler) load(from x64.Operand, s shape) value {
	switch {
	case s.isGeneral() && s.bits == 64:
		return c.emit(s, "MOVQ", from)
	case s.isGeneral():
		return c.emit(s, "MOV"+sizeLetter(s.bytes())+"QZX", from)
	case s.bytes() == 2:
		return c.emit(s, "VPBROADCASTW", from)
	}
	return c.emit(s, moveName(s), from)
}

func (c *compiler) store(x value, to x64.Operand) {
	switch {
	case x.isGeneral():
		source := x
		if x.bits == 1 {
			source = c.extend(x, false)
		}
		c.add(x64.Instr{Op: "MOV" + sizeLetter(x.bytes()), Args: []x64.Operand{c.inRegister(source).reg.View(x.bytes()), to}})
	case x.bytes() == 2:
		c.add(x64.Instr{Op: "VPEXTRW", Args: []x64.Operand{x64.Imm(0), c.r(x), to}})
	default:
		c.add(x64.Instr{Op: moveName(x.shape), Args: []x64.Operand{c.r(x), to}})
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

func (c *compiler) maskedLoad(from x64.Operand, m, rest value) value {
	s := rest.shape
	if s.bits >= 32 {
		m = c.moveMask(m, s)
		loaded := c.emit(s, "VPMASKMOV"+s.as(integer).suffix(), from, c.r(m))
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

func (c *compiler) maskedStore(x value, to x64.Operand, m value) {
	if x.bits >= 32 {
		c.add(x64.Instr{Op: "VPMASKMOV" + x.as(integer).suffix(), Args: []x64.Operand{c.r(x), c.r(c.moveMask(m, x.shape)), to}})
		return
	}
	c.eachSelectedLane(m, func() { c.store(x, to) }, func(lane int) { c.store(c.extract(x, lane), to.Offset(lane*x.bits/8)) })
}

// eachSelectedLane stands in for the masked moves of bytes and words that AVX2 lacks.
func (c *compiler) eachSelectedLane(m value, all func(), one func(lane int)) {
	selected, valid := c.maskBytes(m)
	skipped := c.binaryK(ir.OpXor, selected, -1)
	c.when(c.testBits(skipped, valid), "EQ", all)
	c.when(c.testBits(skipped, valid), "NE", func() {
		for lane := range m.lanes {
			c.when(c.testBits(selected, 1<<(lane*m.bits/8)), "NE", func() { one(lane) })
		}
	})
}
