package amd64

import (
	"slices"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/ir"
)

// splatOf returns the scalar that in puts in every lane, or nil.
func splatOf(in *ir.Instr) ir.Value {
	if in.Op != ir.OpShuffleVector || slices.Max(in.Mask()) > 0 {
		return nil
	}
	if insert := ir.AsInstr(in.Arg(0), ir.OpInsertElement); insert != nil {
		if lane, ok := ir.AsInt(insert.Arg(2)); ok && lane == 0 {
			return insert.Arg(1)
		}
	}
	return nil
}

func (c *compiler) broadcast(x value, to shape) value {
	if to.isMask() {
		x = c.extend(x, true)
	}
	if k, ok := x.uniform(); ok {
		return splat(to, k)
	}
	source := c.exact(x)
	if x.isGeneral() && !source.IsMem() {
		source = c.r(c.emit(shape{float, 64, 0}, vmovq, source))
	}
	switch {
	case to.kind != float:
		return c.emit(to, vpbroadcast.of(to), source)
	case to.bits == 64 && to.width() == 16:
		return c.emit(to, vmovddup, source)
	}
	return c.emit(to, vbroadcast.of(to), source)
}

func (s shape) half() shape { return shape{s.kind, s.bits, 128 / s.bits} }

func (c *compiler) upperHalf(x value) value {
	return c.emit(x.half(), vextracti128, machine.Imm(1), c.r(x))
}

func (c *compiler) extract(x value, lane int) value {
	if perHalf := 128 / x.bits; lane >= perHalf {
		x = c.upperHalf(x)
		lane -= perHalf
	}
	source := c.inRegister(x).reg.View(16)
	switch {
	case x.kind == float && lane == 0:
		return value{shape: x.lane(), reg: source.Reg()}
	case x.kind == float:
		return c.emit(x.lane(), vpermil.of(x.shape), machine.Imm(int64(lane)), source)
	}
	return c.emitLow(x.lane(), max(x.bits/8, 4), vpextr.of(x.shape), machine.Imm(int64(lane)), source)
}

// insertChain compiles an insertelement together with those that lead only to it.
func (c *compiler) insertChain(in *ir.Instr) value {
	lanes := make([]func() value, in.Type().Len())
	for {
		if lane, _ := ir.AsInt(in.Arg(2)); lanes[lane] == nil {
			x := in.Arg(1)
			lanes[lane] = func() value { return c.use(x) }
		}
		previous := ir.AsInstr(in.Arg(0), ir.OpInsertElement)
		if _, done := c.values[in.Arg(0)]; done || previous == nil || len(previous.Uses()) > 1 {
			return c.insert(c.computed(in.Arg(0)), lanes)
		}
		in = previous
	}
}

// insert replaces the lanes of x for which there is a function. These are called one by one, to keep few values live.
func (c *compiler) insert(x value, lanes []func() value) value {
	if x.width() == 32 {
		n := x.lanes / 2
		lower := x.with(x.half())
		upper := lower
		if x.known == nil {
			upper = c.upperHalf(x)
		} else if len(x.known) > 1 {
			upper.known = x.known[n:]
		}
		lower = c.insert(lower, lanes[:n])
		upper = c.insert(upper, lanes[n:])
		return c.emit(x.shape, vinserti128, machine.Imm(1), c.r(upper), c.inRegister(lower).reg.View(32))
	}
	all := !slices.ContainsFunc(lanes, func(f func() value) bool { return f == nil })
	for i, lane := range lanes {
		switch {
		case lane == nil:
		case i == 0 && all && x.kind == float:
			x = c.retag(lane(), x.shape)
		default:
			x = c.insertLane(x, lane(), int64(i))
		}
	}
	return x
}

// insertLane replaces one lane of a vector of at most 16 bytes.
func (c *compiler) insertLane(x, element value, lane int64) value {
	if x.isMask() {
		element = c.inRegister(c.extend(element, true))
	}
	source := c.exact(element)
	switch {
	case x.kind != float:
		if !source.IsMem() {
			source = source.Reg().View(max(x.bits/8, 4))
		}
		return c.emit(x.shape, vpinsr.of(x.shape), machine.Imm(lane), source, c.r(x))
	case x.bits == 32:
		return c.emit(x.shape, vinsertps, machine.Imm(lane<<4), source, c.r(x))
	case source.IsMem() && lane == 0:
		return c.emit(x.shape, vmovlpd, source, c.r(x))
	case source.IsMem():
		return c.emit(x.shape, vmovhpd, source, c.r(x))
	case lane == 0:
		return c.emit(x.shape, vblendpd, machine.Imm(1), source, c.r(x))
	}
	return c.emit(x.shape, vunpcklpd, source, c.r(x))
}

// eachLane does what AVX2 lacks with scalar instructions. It also takes scalars.
func (c *compiler) eachLane(to shape, f func(lanes []value) value, args ...value) value {
	if !to.isVector() {
		return f(args)
	}
	for i := range args {
		args[i] = c.settled(args[i])
	}
	results := make([]func() value, to.lanes)
	for lane := range results {
		results[lane] = func() value {
			scalars := make([]value, len(args))
			for i, arg := range args {
				scalars[i] = c.extract(arg, lane)
			}
			return f(scalars)
		}
	}
	return c.insert(splat(to, 0), results)
}

// unpadded returns the mask that v is, before any lanes that are false were added at its end.
func unpadded(v ir.Value) ir.Value {
	shuffle := ir.AsInstr(v, ir.OpShuffleVector)
	if shuffle == nil || shuffle.Arg(1) != ir.Value(ir.Zero(shuffle.Arg(0).Type())) {
		return v
	}
	lanes := shuffle.Arg(0).Type().Len()
	for i, lane := range shuffle.Mask() {
		if lane != min(i, lanes) || v.Type().Len() < lanes {
			return v
		}
	}
	return shuffle.Arg(0)
}

// maskBits returns an i32 with a bit for each lane of m, and zeros above them.
func (c *compiler) maskBits(m value) value {
	if m.bits == 16 {
		m = c.resize(m, 8, true)
	}
	bits := c.emitLow(shape{bits: 32}, 4, vmovmsk.of(m.shape), c.r(m))
	if m.bytes() < m.width() {
		return c.binaryK(ir.OpAnd, bits, 1<<m.lanes-1).withZerosFrom(m.lanes)
	}
	return bits.withZerosFrom(m.lanes)
}

// extractAt returns the lane of x that index names. The vector passes through memory.
func (c *compiler) extractAt(x, index value) value {
	slot := c.out.NewSlot(x.width())
	c.run(vmovupsStore, c.r(x), slot)
	lane := c.binaryK(ir.OpAnd, c.extend(index, false), int64(x.lanes-1))
	base := c.emit(word, leaq, slot)
	return c.load(machine.Mem(base.reg, lane.reg, x.bits/8, 0), x.lane())
}

// maskBytes returns a bit for each byte of a mask's register, and which of those bits belong to the mask.
func (c *compiler) maskBytes(m value) (bits value, valid uint32) {
	return c.emitLow(shape{bits: 32}, 4, vmovmsk.ofBits(8), c.r(m)), 1<<m.bytes() - 1
}

func (c *compiler) reduce(step ir.Step, args []value) value {
	combine := func(x, y value) value {
		if step.Op == ir.OpCall {
			return c.apply(step.Intrinsic, x, y)
		}
		return c.binary(step.Op, x, y)
	}
	x := args[len(args)-1]
	switch {
	case len(args) == 2: // floats are added and multiplied in order
		total := args[0]
		for lane := range x.lanes {
			total = combine(total, c.extract(x, lane))
		}
		return total
	case x.isMask() && (step.Op == ir.OpOr || step.Op == ir.OpAnd):
		return c.outcome(c.testLanes(step.Op, x))
	}
	for x = c.inRegister(x); x.lanes > 1; {
		upper := make([]int, x.lanes/2)
		for i := range upper {
			upper[i] = len(upper) + i
		}
		rest := c.shuffle(x, x, upper)
		x = combine(x.with(rest.shape), rest)
	}
	return c.extract(x, 0)
}
