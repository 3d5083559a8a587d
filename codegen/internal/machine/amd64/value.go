package amd64

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/facet/facet/codegen/internal/machine"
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
		s.kind = mask
		s.bits = min(64, 256/s.lanes)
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

func (s shape) class() machine.Class {
	if s.isGeneral() {
		return general
	}
	return vector
}

// A value is in a register, in memory or a constant.
type value struct {
	shape
	reg   machine.Reg
	mem   machine.Operand
	known []int64 // the lanes of a constant, sign-extended; one entry stands for all
	// zeroFrom, unless it is zero, is the bit from which on a general register is known to hold zeros.
	zeroFrom int
}

func (v value) with(s shape) value {
	v.shape = s
	return v
}

func (v value) withZerosFrom(bit int) value {
	v.zeroFrom = bit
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

func (c *compiler) fresh(s shape) value {
	return value{shape: s, reg: c.out.NewReg(s.class(), s.width())}
}

// inRegister returns v in a register, which must not be written.
func (c *compiler) inRegister(v value) value {
	switch {
	case v.reg != 0:
		return v
	case v.mem.IsMem():
		return c.load(v.mem, v.shape)
	case v.isGeneral():
		return c.emit(v.shape, movq, machine.Imm(v.known[0]))
	}
	var data []byte
	for i := 0; len(data) < v.width(); i++ {
		end := len(data) + v.bits/8
		data = binary.LittleEndian.AppendUint64(data, uint64(v.known[i%len(v.known)]))[:end]
	}
	if c.constants[string(data)] == 0 {
		c.constants[string(data)] = c.out.Cache(c.prologue, machine.Data(data), vector, len(data))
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
func (c *compiler) r(v value) machine.Operand { return c.inRegister(v).reg.View(v.width()) }

// rm returns v as an operand of which an instruction reads a whole register's worth.
func (c *compiler) rm(v value) machine.Operand {
	if v.mem.IsMem() && v.bytes() == v.width() {
		return v.mem
	}
	return c.r(v)
}

// exact returns v as an operand of which an instruction reads just v's bytes.
func (c *compiler) exact(v value) machine.Operand {
	if v.mem.IsMem() {
		return v.mem
	}
	return c.r(v)
}

// ri returns a scalar integer as a register or an immediate.
func (c *compiler) ri(v value) machine.Operand {
	if k, ok := v.uniform(); ok && k == int64(int32(k)) {
		return machine.Imm(k)
	}
	return c.r(v)
}

func (c *compiler) add(in machine.Instr) { c.block.Instrs = append(c.block.Instrs, in) }

// run adds an instruction with all of its operands given.
func (c *compiler) run(op *machine.Opcode, args ...machine.Operand) {
	c.add(machine.Instr{Op: op, Args: args})
}

// emit adds an instruction whose last operand is a new register.
func (c *compiler) emit(s shape, op *machine.Opcode, args ...machine.Operand) value {
	return c.emitLow(s, s.width(), op, args...)
}

// emitLow is emit for an instruction that names only the low bytes of the new register.
func (c *compiler) emitLow(s shape, bytes int, op *machine.Opcode, args ...machine.Operand) value {
	result := c.fresh(s)
	c.run(op, append(args, result.reg.View(bytes))...)
	return result
}

// op2 emits the three-operand vector instruction x op y.
func (c *compiler) op2(op *machine.Opcode, x, y value) value {
	s := x.shape
	x, y = memoryLast(op, x, y)
	return c.emit(s, op, c.rm(y), c.r(x))
}

// memoryLast exchanges the operands of op if that is allowed, and lets it read one from memory.
func memoryLast(op *machine.Opcode, x, y value) (value, value) {
	if op.Has(machine.Commutes) && x.mem.IsMem() && !y.mem.IsMem() {
		return y, x
	}
	return x, y
}

// update emits an instruction whose last operand is a copy of x, which it changes.
func (c *compiler) update(op *machine.Opcode, x value, args ...machine.Operand) value {
	result := c.copyOf(x)
	c.run(op, append(args, c.r(result))...)
	return result
}
