package amd64

import (
	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
)

func (c *compiler) Load(from machine.Operand, s shape) value {
	switch {
	case s.IsGeneral():
		return c.Emit(s, movzx.of(s), from).WithZerosFrom(8 * s.Bytes())
	case s.Bytes() < 16:
		return c.Emit(s, vmovLow.ofBits(8*s.Bytes()), from)
	}
	return c.Emit(s, vmovups, from)
}

func (c *compiler) Store(x value, to machine.Operand) {
	switch {
	case x.IsGeneral():
		source := x
		if x.Bits == 1 {
			source = c.Extend(x, false)
		}
		c.Run(movStore.of(x.Shape), c.InRegister(source).Reg.View(x.Bytes()), to)
	case x.Bytes() == 2:
		c.Run(vpextrwStore, machine.Imm(0), c.R(x), to)
	case x.Bytes() < 16:
		c.Run(vmovLowStore.ofBits(8*x.Bytes()), c.R(x), to)
	default:
		c.Run(vmovupsStore, c.R(x), to)
	}
}

// moveMask returns m for a masked move of s, which looks at every lane of the register.
func (c *compiler) moveMask(m value, s shape) value {
	m = c.Resize(m, s.Bits, true)
	if s.Bytes() == s.Width() {
		return m
	}
	return c.Binary(ir.OpAnd, m, value{Shape: m.Shape, Known: []int64{-1, -1, 0, 0}})
}

func (c *compiler) MaskedLoad(from machine.Operand, m, rest value) value {
	if c.hasAVX512 {
		return c.loadUnderOpmask(from, m, rest)
	}
	s := rest.Shape
	if s.Bits >= 32 {
		m = c.moveMask(m, s)
		loaded := c.Emit(s, vpmaskmov.of(s), from, c.R(m))
		if k, ok := rest.Uniform(); ok && k == 0 {
			return loaded
		}
		return c.Choose(m, loaded, rest)
	}
	result := c.CopyOf(rest)
	set := func(v value) { c.Add(c.Out.Copy(v.Reg, result.Reg)) }
	m = c.InRegister(c.Resize(m, s.Bits, true))
	if s.Bytes() >= 16 {
		var whole value
		whole, m = c.wholeDwords(m)
		set(c.MaskedLoad(from, whole, c.Retag(rest, s.Regrouped(32))))
	}
	lanes := c.MaskBits(m)
	c.When(c.TestBits(lanes, allBits), func() {
		slot := c.Out.NewSlot(s.Width())
		c.Run(vmovupsStore, c.R(result), slot)
		c.copyLanes(lanes, s.Lane(), from, slot)
		set(c.Emit(s, vmovups, slot))
	})
	return result
}

func (c *compiler) MaskedStore(x value, to machine.Operand, m value) {
	if c.hasAVX512 {
		c.Run(vmovdquStore.of(x.Shape), c.opmaskOf(m), c.R(x), to)
		return
	}
	if x.Bits >= 32 {
		c.Run(vpmaskmovStore.of(x.Shape), c.R(x), c.R(c.moveMask(m, x.Shape)), to)
		return
	}
	m = c.InRegister(c.Resize(m, x.Bits, true))
	if x.Bytes() >= 16 {
		var whole value
		whole, m = c.wholeDwords(m)
		c.When(c.TestLanes(ir.OpOr, whole), func() { c.MaskedStore(c.Retag(x, x.Regrouped(32)), to, whole) })
	}
	lanes := c.MaskBits(m)
	c.When(c.TestBits(lanes, allBits), func() {
		slot := c.Out.NewSlot(x.Width())
		c.Run(vmovupsStore, c.R(x), slot)
		c.copyLanes(lanes, x.Lane(), slot, to)
	})
}

const allBits = 1<<32 - 1

// wholeDwords parts a mask of bytes or words, for which AVX2 has no masked moves, into a mask of the groups of 32 bits
// that it selects whole, and a mask of the other selected lanes. A run of lanes leaves few of those.
func (c *compiler) wholeDwords(m value) (whole, rest value) {
	dwords := m.Regrouped(32)
	whole = c.Compare(ir.EQ, m.With(dwords), selection.Splat(dwords, -1))
	return whole, c.op2(vpandn, whole, m).With(m.Shape)
}

// copyLanes copies one element for each set bit of lanes, of which there is at least one.
func (c *compiler) copyLanes(lanes value, element shape, from, to machine.Operand) {
	source := c.Emit(word, leaq, from)
	target := c.Emit(word, leaq, to)
	left := c.CopyOf(lanes.With(word))
	loop := c.NewBlock()
	after := c.NewBlock()
	c.Block.Next = loop
	c.Enter(loop)
	lane := c.Emit(word, tzcntq, c.R(left))
	at := func(base value) machine.Operand { return machine.Mem(base.Reg, lane.Reg, element.Bytes(), 0) }
	c.Store(c.Load(at(source), element), at(target))
	c.Run(andq, c.R(c.BinaryK(ir.OpAdd, left, -1)), c.R(left))
	selection.Branch(loop, c.TestBits(left, allBits), loop, after)
	c.Enter(after)
}
