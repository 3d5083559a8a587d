package avx2

import (
	"slices"

	"github.com/facet/facet/codegen/gosrc/internal/x64"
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
		source = c.r(c.emit(shape{float, 64, 0}, "VMOVQ", source))
	}
	op := "VPBROADCAST" + to.as(integer).suffix()
	if to.kind == float {
		op = "VBROADCAST" + x.suffix()
		if to.bits == 64 && to.width() == 16 {
			op = "VMOVDDUP"
		}
	}
	return c.emitM(to, 0, op, source)
}

func (s shape) half() shape { return shape{s.kind, s.bits, 128 / s.bits} }

func (c *compiler) upperHalf(x value) value {
	return c.emit(x.half(), "VEXTRACTI128", x64.Imm(1), c.r(x))
}

func (c *compiler) extract(x value, lane int) value {
	if perHalf := 128 / x.bits; lane >= perHalf {
		x, lane = c.upperHalf(x), lane-perHalf
	}
	source := c.inRegister(x).reg.X()
	switch {
	case x.kind == float && lane == 0:
		return value{shape: x.lane(), reg: source.Reg()}
	case x.kind == float:
		return c.emitM(x.lane(), 1, "VPERMIL"+x.packed(), x64.Imm(int64(lane)), source)
	}
	result := c.fresh(x.lane())
	c.add(x64.Instr{Op: "VPEXTR" + x.suffix(), Args: []x64.Operand{x64.Imm(int64(lane)), source, result.reg.View(max(x.bits/8, 4))}})
	return result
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
		lower, upper := x.with(x.half()), x.with(x.half())
		if x.known == nil {
			upper = c.upperHalf(x)
		} else if len(x.known) > 1 {
			upper.known = x.known[n:]
		}
		lower, upper = c.insert(lower, lanes[:n]), c.insert(upper, lanes[n:])
		return c.emitM(x.shape, 1, "VINSERTI128", x64.Imm(1), c.r(upper), c.inRegister(lower).reg.Y())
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
		return c.emitM(x.shape, 1, "VPINSR"+x.suffix(), x64.Imm(lane), source, c.r(x))
	case x.bits == 32:
		return c.emitM(x.shape, 1, "VINSERTPS", x64.Imm(lane<<4), source, c.r(x))
	case source.IsMem():
		return c.emit(x.shape, [...]string{"VMOVLPD", "VMOVHPD"}[lane], source, c.r(x))
	case lane == 0:
		return c.emitM(x.shape, 1, "VBLENDPD", x64.Imm(1), source, c.r(x))
	}
	return c.emitM(x.shape, 0, "VUNPCKLPD", source, c.r(x))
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

func (c *compiler) shuffle(x, y value, lanes []int) value {
	if x.isMask() {
		bits := min(x.bits, 256/len(lanes))
		x, y = c.resize(x, bits, true), c.resize(y, bits, true)
	}
	size := x.bits / 8
	picks := make([]int, len(lanes)*size)
	for i := range picks {
		lane := max(lanes[i/size], 0)
		picks[i] = lane/x.lanes*32 + lane%x.lanes*size + i%size
	}
	return c.permute(x, y, picks).with(shape{x.kind, x.bits, len(lanes)})
}

// permute returns a register whose byte i is byte picks[i] of x, or byte picks[i]-32 of y. The caller gives it a shape.
func (c *compiler) permute(x, y value, picks []int) value {
	// runs reports whether picks moves aligned groups of n bytes.
	runs := func(n int) bool {
		for i, pick := range picks {
			if pick%n != i%n || pick/n != picks[i/n*n]/n {
				return false
			}
		}
		return true
	}
	bytes := shape{integer, 8, max(x.width(), len(picks))}
	switch {
	case runs(32) && picks[0] == 0:
		return c.inRegister(x)
	case runs(16) && picks[0] == 16 && len(picks) <= 16:
		return c.upperHalf(x)
	case runs(4) && len(picks) >= 4 && bytes.lanes == 32:
		return c.permuteDwords(x, y, picks)
	}
	// VPSHUFB stays within halves, and gives zero where its control is negative. So each source is used as it is and
	// with its halves exchanged, and the results are joined.
	var result value
	for source, v := range []value{x, y} {
		for crossed := range 2 {
			control := byteControl(bytes.lanes, func(i int) int {
				if i >= len(picks) || picks[i]/32 != source || (picks[i]%32/16)^(i/16) != crossed {
					return -1
				}
				return picks[i] % 16
			})
			if slices.Max(control.known) < 0 {
				continue
			}
			part := c.retag(v, bytes)
			if crossed == 1 {
				part = c.emitM(bytes, 1, "VPERMQ", x64.Imm(0b01_00_11_10), c.r(part))
			}
			if part = c.op2("VPSHUFB", part, control); result.reg != 0 {
				part = c.binary(ir.OpOr, result, part)
			}
			result = part
		}
	}
	return result
}

func (c *compiler) permuteDwords(x, y value, picks []int) value {
	dwords := shape{integer, 32, 8}
	control := value{shape: dwords, known: make([]int64, 8)}
	var fromY int64
	for i := range len(picks) / 4 {
		control.known[i] = int64(picks[4*i] % 32 / 4)
		fromY |= int64(picks[4*i]/32) << i
	}
	result := c.op2("VPERMD", control, c.retag(x, dwords))
	if fromY == 0 {
		return result
	}
	return c.emitM(dwords, 1, "VPBLENDD", x64.Imm(fromY), c.r(c.op2("VPERMD", control, c.retag(y, dwords))), c.r(result))
}

func byteControl(n int, at func(i int) int) value {
	control := value{shape: shape{integer, 8, n}, known: make([]int64, n)}
	for i := range n {
		control.known[i] = int64(at(i))
	}
	return control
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
	op := "VPMOVMSKB"
	if m.bits > 8 {
		op = "VMOVMSK" + m.packed()
	}
	bits := c.fresh(shape{bits: 32})
	c.add(x64.Instr{Op: op, Args: []x64.Operand{c.r(m), bits.reg.L()}})
	if m.bytes() < m.width() {
		return c.binaryK(ir.OpAnd, bits, 1<<m.lanes-1)
	}
	return bits
}

// extractAt returns the lane of x that index names. The vector passes through memory.
func (c *compiler) extractAt(x, index value) value {
	slot := c.out.NewFrameSlot(x.width())
	c.add(x64.Instr{Op: "VMOVUPS", Args: []x64.Operand{c.r(x), slot}})
	lane := c.binaryK(ir.OpAnd, c.extend(index, false), int64(x.lanes-1))
	base := c.emit(word, "LEAQ", slot)
	return c.load(x64.Mem(base.reg, lane.reg, x.bits/8, 0), x.lane())
}

// maskBytes returns a bit for each byte of a mask's register, and which of those bits belong to the mask.
func (c *compiler) maskBytes(m value) (bits value, valid uint32) {
	bits = c.fresh(shape{bits: 32})
	c.add(x64.Instr{Op: "VPMOVMSKB", Args: []x64.Operand{c.r(m), bits.reg.L()}})
	return bits, 1<<m.bytes() - 1
}

func (c *compiler) reduce(name string, args []value) value {
	combine, _ := combiner(name)
	x := args[len(args)-1]
	switch {
	case len(args) == 2: // floats are added and multiplied in order
		total := args[0]
		for lane := range x.lanes {
			total = combine(c, total, c.extract(x, lane))
		}
		return total
	case x.isMask() && name == "or":
		return c.flagValue(c.testBits(c.maskBytes(x)), "NE")
	}
	for x = c.inRegister(x); x.lanes > 1; {
		upper := make([]int, x.lanes/2)
		for i := range upper {
			upper[i] = len(upper) + i
		}
		rest := c.shuffle(x, x, upper)
		x = combine(c, x.with(rest.shape), rest)
	}
	return c.extract(x, 0)
}
