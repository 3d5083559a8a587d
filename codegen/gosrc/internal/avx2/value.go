package avx2

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/facet/facet/codegen/gosrc/internal/x64"
	"github.com/facet/facet/ir"
)

type kind uint8

const (
	integer kind = iota // also pointers
	float
	mask // a vector of i1, whose lanes are all ones or all zeros and have whatever width was handy
)

// A shape says how a value lies in a register. It takes the low end, and the bits above it are junk.
// Scalar integers are in general registers and all else is in vector registers.
type shape struct {
	kind  kind
	bits  int // of one lane
	lanes int // 0 for a scalar
}

func shapeOf(t ir.Type) shape {
	s := shape{bits: t.Scalar().Bits(), lanes: t.Len()}
	switch {
	case t.IsPtr():
		s.bits = 64
	case t.Scalar().IsFloat():
		s.kind = float
	case t.IsVector() && s.bits == 1:
		s.kind, s.bits = mask, min(64, 256/s.lanes)
	}
	return s
}

func (s shape) isVector() bool  { return s.lanes > 0 }
func (s shape) isMask() bool    { return s.kind == mask }
func (s shape) isGeneral() bool { return s.lanes == 0 && s.kind == integer }
func (s shape) bytes() int      { return (max(s.lanes, 1)*s.bits + 7) / 8 }
func (s shape) as(k kind) shape { return shape{k, s.bits, s.lanes} }
func (s shape) signBit() int64  { return -1 << (s.bits - 1) }

// withBits returns the shape of as many lanes of another width.
func (s shape) withBits(bits int) shape { return shape{s.kind, bits, s.lanes} }

// regrouped returns the shape of the same register, cut into integer lanes of another width.
func (s shape) regrouped(bits int) shape { return shape{integer, bits, s.width() * 8 / bits} }

func (s shape) lane() shape {
	if s.isMask() {
		return shape{bits: 1}
	}
	return shape{s.kind, s.bits, 0}
}

// width returns the size of the register.
func (s shape) width() int {
	if s.isGeneral() {
		return 8
	}
	return max(s.bytes(), 16)
}

// suffix returns the letters by which vector instructions name the shape.
func (s shape) suffix() string {
	if s.kind != float {
		return map[int]string{8: "B", 16: "W", 32: "D", 64: "Q"}[s.bits]
	}
	if s.isVector() {
		return s.packed()
	}
	return "S" + s.packed()[1:]
}

func (s shape) packed() string {
	if s.bits == 32 {
		return "PS"
	}
	return "PD"
}

// A value is in a register, in memory or a constant.
type value struct {
	shape
	reg   x64.Reg
	mem   x64.Operand
	known []int64 // the lanes of a constant, sign-extended; one entry stands for all
}

func (v value) with(s shape) value {
	v.shape = s
	return v
}

// uniform returns the constant that is in every lane, if there is one.
func (v value) uniform() (int64, bool) {
	if len(v.known) != 1 {
		return 0, false
	}
	return v.known[0], true
}

func splat(s shape, k int64) value {
	return value{shape: s, known: []int64{k << (64 - s.bits) >> (64 - s.bits)}}
}

func floatSplat(s shape, x float64) value {
	if s.bits == 32 {
		return splat(s, int64(math.Float32bits(float32(x))))
	}
	return splat(s, int64(math.Float64bits(x)))
}

func constantValue(k *ir.Const) value {
	s := shapeOf(k.Type())
	switch {
	case k.Kind() == ir.ConstInt:
		return splat(s, k.Int())
	case k.Kind() == ir.ConstFloat:
		return floatSplat(s, k.Float())
	case k.IsZero() || k.IsUndef():
		return splat(s, 0)
	}
	v := value{shape: s}
	for _, lane := range k.Elems() {
		v.known = append(v.known, constantValue(lane.(*ir.Const)).known[0])
	}
	if slices.Min(v.known) == slices.Max(v.known) {
		v.known = v.known[:1]
	}
	return v
}

func (c *compiler) fresh(s shape) value { return value{shape: s, reg: c.out.NewReg(s.width())} }

// inRegister returns v in a register, which must not be written.
func (c *compiler) inRegister(v value) value {
	switch {
	case v.reg != 0:
		return v
	case v.mem.IsMem():
		return c.load(v.mem, v.shape)
	case v.isGeneral():
		return c.emit(v.shape, "MOVQ", x64.Imm(v.known[0]))
	}
	var data []byte
	for i := 0; len(data) < v.width(); i++ {
		end := len(data) + v.bits/8
		data = binary.LittleEndian.AppendUint64(data, uint64(v.known[i%len(v.known)]))[:end]
	}
	if c.constants[string(data)] == 0 {
		c.constants[string(data)] = c.out.Constant(c.prologue, data)
	}
	return value{shape: v.shape, reg: c.constants[string(data)]}
}

// retag returns the bits of v as another shape.
func (c *compiler) retag(v value, s shape) value { return c.inRegister(v).with(s) }

// copyOf returns v in a new register, which may be written.
func (c *compiler) copyOf(v value) value {
	result := c.fresh(v.shape)
	c.add(c.out.Copy(c.inRegister(v).reg, result.reg))
	return result
}

// settled returns v anywhere but in memory, for a sequence that reads it more than once.
func (c *compiler) settled(v value) value {
	if v.mem.IsMem() {
		return c.inRegister(v)
	}
	return v
}

// r returns v as a register operand.
func (c *compiler) r(v value) x64.Operand { return c.inRegister(v).reg.View(v.width()) }

// rm returns v as an operand of which an instruction reads a whole register's worth.
func (c *compiler) rm(v value) x64.Operand {
	if v.mem.IsMem() && v.bytes() == v.width() {
		return v.mem
	}
	return c.r(v)
}

// exact returns v as an operand of which an instruction reads just v's bytes.
func (c *compiler) exact(v value) x64.Operand {
	if v.mem.IsMem() {
		return v.mem
	}
	return c.r(v)
}

// ri returns a scalar integer as a register or an immediate.
func (c *compiler) ri(v value) x64.Operand {
	if k, ok := v.uniform(); ok && k == int64(int32(k)) {
		return x64.Imm(k)
	}
	return c.r(v)
}

func (c *compiler) add(in x64.Instr) { c.block.Instrs = append(c.block.Instrs, in) }

// emit adds an instruction that writes a new register. Its operands stay registers even if they are spilled.
func (c *compiler) emit(s shape, op string, args ...x64.Operand) value {
	return c.emitInstr(s, x64.Instr{Op: op, Args: args})
}

// emitM is like emit, for an instruction whose operand at the given position may be memory.
func (c *compiler) emitM(s shape, memory int, op string, args ...x64.Operand) value {
	return c.emitInstr(s, x64.Instr{Op: op, Args: args, Memory: 1 << memory})
}

func (c *compiler) emitInstr(s shape, in x64.Instr) value {
	result := c.fresh(s)
	in.Args = append(in.Args, c.r(result))
	c.add(in)
	return result
}

// op2 emits the three-operand vector instruction x op y.
func (c *compiler) op2(op string, x, y value) value {
	return c.emitM(x.shape, 0, op, c.rm(y), c.r(x))
}

// commuting is op2 for operands that may change places.
func (c *compiler) commuting(op string, x, y value) value {
	s := x.shape
	if x.mem.IsMem() && !y.mem.IsMem() {
		x, y = y, x
	}
	return c.emitInstr(s, x64.Instr{Op: op, Args: []x64.Operand{c.rm(y), c.r(x)}, Memory: 1, Commutes: true})
}

// update emits a two-operand scalar instruction on a copy of x.
func (c *compiler) update(op string, x value, args ...x64.Operand) value {
	result := c.copyOf(x)
	c.add(x64.Instr{Op: op, Args: append(args, result.reg.Q()), Role: x64.Updates, Memory: uint8(len(args))})
	return result
}
