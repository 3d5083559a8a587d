package amd64

import (
	"slices"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
)

func (c *compiler) Broadcast(x value, to shape) value {
	if to.IsMask() {
		x = c.Extend(x, true)
	}
	if k, ok := x.Uniform(); ok {
		return selection.Splat(to, k)
	}
	source := c.exact(x)
	if x.IsGeneral() && !source.IsMem() {
		source = c.R(c.Emit(shape{Kind: selection.Float, Bits: 64}, vmovq, source))
	}
	switch {
	case !to.IsFloat():
		return c.Emit(to, vpbroadcast.of(to), source)
	case to.Bits == 64 && to.Width() == 16:
		return c.Emit(to, vmovddup, source)
	}
	return c.Emit(to, vbroadcast.of(to), source)
}

func half(s shape) shape { return s.WithLanes(s.Lanes / 2) }

// block returns one of the groups of 16 bytes that x consists of.
func (c *compiler) block(x value, number int) value {
	return c.Emit(x.WithLanes(128/x.Bits), vextracti128, machine.Imm(int64(number)), c.R(x))
}

func (c *compiler) upperHalf(x value) value {
	if isZMM(x.Shape) {
		return c.Emit(half(x.Shape), vextracti64x4, machine.Imm(1), c.R(x))
	}
	return c.block(x, 1)
}

// join makes one vector of two that each fill a register.
func (c *compiler) join(lower, upper value) value {
	whole := lower.WithLanes(2 * lower.Lanes)
	op := vinserti128
	if isZMM(whole) {
		op = vinserti64x4
	}
	return c.Emit(whole, op, machine.Imm(1), c.rm(upper), c.InRegister(lower).Reg.View(whole.Width()))
}

func (c *compiler) Extract(x value, lane int) value {
	if perBlock := 128 / x.Bits; lane >= perBlock {
		x = c.block(x, lane/perBlock)
		lane %= perBlock
	}
	source := c.InRegister(x).Reg.View(16)
	switch {
	case x.IsFloat() && lane == 0:
		return value{Shape: x.Lane(), Reg: source.Reg()}
	case x.IsFloat():
		return c.Emit(x.Lane(), vpermil.of(x.Shape), machine.Imm(int64(lane)), source)
	}
	return c.emitLow(x.Lane(), max(x.Bits/8, 4), vpextr.of(x.Shape), machine.Imm(int64(lane)), source)
}

func (c *compiler) Insert(x value, lanes []func() value) value {
	if x.Width() > 16 {
		n := x.Lanes / 2
		lower := x.With(half(x.Shape))
		upper := lower
		if x.Known == nil {
			upper = c.upperHalf(x)
		} else if len(x.Known) > 1 {
			upper.Known = x.Known[n:]
		}
		lower = c.Insert(lower, lanes[:n])
		upper = c.Insert(upper, lanes[n:])
		return c.join(lower, upper)
	}
	all := !slices.ContainsFunc(lanes, func(f func() value) bool { return f == nil })
	for i, lane := range lanes {
		switch {
		case lane == nil:
		case i == 0 && all && x.IsFloat():
			x = c.Retag(lane(), x.Shape)
		default:
			x = c.insertLane(x, lane(), int64(i))
		}
	}
	return x
}

// insertLane replaces one lane of a vector of at most 16 bytes.
func (c *compiler) insertLane(x, element value, lane int64) value {
	if x.IsMask() {
		element = c.InRegister(c.Extend(element, true))
	}
	source := c.exact(element)
	switch {
	case !x.IsFloat():
		if !source.IsMem() {
			source = source.Reg().View(max(x.Bits/8, 4))
		}
		return c.Emit(x.Shape, vpinsr.of(x.Shape), machine.Imm(lane), source, c.R(x))
	case x.Bits == 32:
		return c.Emit(x.Shape, vinsertps, machine.Imm(lane<<4), source, c.R(x))
	case source.IsMem() && lane == 0:
		return c.Emit(x.Shape, vmovlpd, source, c.R(x))
	case source.IsMem():
		return c.Emit(x.Shape, vmovhpd, source, c.R(x))
	case lane == 0:
		return c.Emit(x.Shape, vblendpd, machine.Imm(1), source, c.R(x))
	}
	return c.Emit(x.Shape, vunpcklpd, source, c.R(x))
}

func (c *compiler) MaskBits(m value) value {
	if c.prefersOpmask(m) {
		return c.Emit(word, kmovqGeneral, c.opmaskOf(m)).WithZerosFrom(m.Lanes)
	}
	if m.Bits == 16 {
		m = c.Resize(m, 8, true)
	}
	bits := c.emitLow(shape{Bits: 32}, 4, vmovmsk.of(m.Shape), c.R(m))
	if m.Bytes() < m.Width() {
		return c.BinaryK(ir.OpAnd, bits, 1<<m.Lanes-1).WithZerosFrom(m.Lanes)
	}
	return bits.WithZerosFrom(m.Lanes)
}

// ExtractAt passes the vector through memory.
func (c *compiler) ExtractAt(x, index value) value {
	slot := c.Out.NewSlot(x.Width())
	c.Run(vmovupsStore, c.R(x), slot)
	lane := c.BinaryK(ir.OpAnd, c.Extend(index, false), int64(x.Lanes-1))
	base := c.Emit(word, leaq, slot)
	return c.Load(machine.Mem(base.Reg, lane.Reg, x.Bits/8, 0), x.Lane())
}

// maskBytes returns a bit for each byte of a mask's register, and which of those bits belong to the mask.
func (c *compiler) maskBytes(m value) (bits value, valid uint32) {
	return c.emitLow(shape{Bits: 32}, 4, vmovmsk.ofBits(8), c.R(m)), 1<<m.Bytes() - 1
}
