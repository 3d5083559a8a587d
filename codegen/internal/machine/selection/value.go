package selection

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/ir"
)

// A Kind is what the lanes of a value hold.
type Kind uint8

const (
	// Integer stands for pointers too.
	Integer Kind = iota
	// Float is single or double precision.
	Float
	// Mask is a vector of i1, whose lanes are all ones or all zeros and have whatever width was handy.
	Mask
)

// The classes of registers.
const (
	General machine.Class = iota
	Vector
)

// A Shape says how a value lies in a register. It takes the low end, and the bits above it are junk.
// Scalar integers are in general registers and all else is in vector registers.
type Shape struct {
	Kind  Kind
	Bits  int // of one lane
	Lanes int // 0 for a scalar
}

// Word is the shape of an i64 or a pointer.
var Word = Shape{Bits: 64}

// ShapeOf returns the shape of a type. A mask gets the widest lanes that fit a register, of at most 256 bits unless it needs more.
func (s *Selector) ShapeOf(t ir.Type) Shape {
	shape := Shape{Bits: t.Scalar().Bits(), Lanes: t.Len()}
	switch {
	case t.IsPtr():
		shape.Bits = 64
	case t.Scalar().IsFloat():
		shape.Kind = Float
	case t.IsVector() && shape.Bits == 1:
		shape.Kind = Mask
		shape.Bits = max(8, min(64, min(s.vectorBits, commonBits)/shape.Lanes))
	}
	return shape
}

// IsVector reports whether s has lanes.
func (s Shape) IsVector() bool { return s.Lanes > 0 }

// IsMask reports whether s is that of a vector of i1.
func (s Shape) IsMask() bool { return s.Kind == Mask }

// IsFloat reports whether s is that of a float, or of a vector of them.
func (s Shape) IsFloat() bool { return s.Kind == Float }

// IsGeneral reports whether s lies in a general register.
func (s Shape) IsGeneral() bool { return s.Lanes == 0 && s.Kind == Integer }

// Bytes returns the size of the value.
func (s Shape) Bytes() int { return (max(s.Lanes, 1)*s.Bits + 7) / 8 }

// Width returns the size of the register.
func (s Shape) Width() int {
	if s.IsGeneral() {
		return 8
	}
	return max(s.Bytes(), 16)
}

// SignBit returns the top bit of a lane, sign-extended.
func (s Shape) SignBit() int64 { return -1 << (s.Bits - 1) }

// As returns the shape of the same lanes with another meaning.
func (s Shape) As(k Kind) Shape { return Shape{k, s.Bits, s.Lanes} }

// WithBits returns the shape of as many lanes of another width.
func (s Shape) WithBits(bits int) Shape { return Shape{s.Kind, bits, s.Lanes} }

// WithLanes returns the shape of another number of such lanes.
func (s Shape) WithLanes(lanes int) Shape { return Shape{s.Kind, s.Bits, lanes} }

// Regrouped returns the shape of the same register, cut into integer lanes of another width.
func (s Shape) Regrouped(bits int) Shape { return Shape{Integer, bits, s.Width() * 8 / bits} }

// Lane returns the shape of one lane.
func (s Shape) Lane() Shape {
	if s.IsMask() {
		return Shape{Bits: 1}
	}
	return s.WithLanes(0)
}

func (s Shape) class() machine.Class {
	if s.IsGeneral() {
		return General
	}
	return Vector
}

// A Value is in a register, in memory or a constant.
type Value struct {
	Shape
	Reg   machine.Reg
	Mem   machine.Operand
	Known []int64 // the lanes of a constant, sign-extended; they repeat, so one entry stands for all
	// ZeroFrom, unless it is zero, is the bit from which on a general register is known to hold zeros.
	ZeroFrom int
}

// With returns v with another shape.
func (v Value) With(s Shape) Value {
	v.Shape = s
	return v
}

// WithZerosFrom returns v with its ZeroFrom set.
func (v Value) WithZerosFrom(bit int) Value {
	v.ZeroFrom = bit
	return v
}

// Uniform returns the constant that is in every lane, if there is one.
func (v Value) Uniform() (int64, bool) {
	if len(v.Known) != 1 {
		return 0, false
	}
	return v.Known[0], true
}

// Splat returns the constant with the low bits of k in every lane.
func Splat(s Shape, k int64) Value {
	return Value{Shape: s, Known: []int64{k << (64 - s.Bits) >> (64 - s.Bits)}}
}

// FloatSplat returns the constant with x in every lane.
func FloatSplat(s Shape, x float64) Value {
	if s.Bits == 32 {
		return Splat(s, int64(math.Float32bits(float32(x))))
	}
	return Splat(s, int64(math.Float64bits(x)))
}

// Tabulate returns the constant whose lanes a function gives.
func Tabulate(s Shape, lane func(i int) int) Value {
	v := Value{Shape: s, Known: make([]int64, s.Lanes)}
	for i := range v.Known {
		v.Known[i] = int64(lane(i))
	}
	return v
}

func (s *Selector) constant(k *ir.Const) Value {
	shape := s.ShapeOf(k.Type())
	switch {
	case k.Kind() == ir.ConstInt:
		return Splat(shape, k.Int())
	case k.Kind() == ir.ConstFloat:
		return FloatSplat(shape, k.Float())
	case k.IsZero() || k.IsUndef():
		return Splat(shape, 0)
	}
	v := Value{Shape: shape}
	for _, lane := range k.Elems() {
		v.Known = append(v.Known, s.constant(lane.(*ir.Const)).Known[0])
	}
	if slices.Min(v.Known) == slices.Max(v.Known) {
		v.Known = v.Known[:1]
	}
	return v
}

// Fresh returns a new register, which nothing has written.
func (s *Selector) Fresh(shape Shape) Value {
	return Value{Shape: shape, Reg: s.Out.NewReg(shape.class(), shape.Width())}
}

// InRegister returns v in a register, which must not be written.
func (s *Selector) InRegister(v Value) Value {
	switch {
	case v.Reg != 0:
		return v
	case v.Mem.IsMem():
		return s.set.Load(v.Mem, v.Shape)
	case v.IsGeneral():
		return s.set.Immediate(v.Known[0]).With(v.Shape)
	}
	return s.Pooled(v)
}

// Pooled returns a constant in a register that is loaded once, from read-only memory, as the function begins.
func (s *Selector) Pooled(v Value) Value {
	var data []byte
	for i := 0; len(data) < v.Width(); i++ {
		end := len(data) + v.Bits/8
		data = binary.LittleEndian.AppendUint64(data, uint64(v.Known[i%len(v.Known)]))[:end]
	}
	if s.constants[string(data)] == 0 {
		s.constants[string(data)] = s.Out.Cache(s.Prologue, machine.Data(data), v.class(), len(data))
	}
	return Value{Shape: v.Shape, Reg: s.constants[string(data)]}
}

// Retag returns the bits of v as another shape.
func (s *Selector) Retag(v Value, shape Shape) Value { return s.InRegister(v).With(shape) }

// CopyOf returns v in a new register, which may be written.
func (s *Selector) CopyOf(v Value) Value {
	result := s.Fresh(v.Shape)
	s.Assign(result, v)
	return result
}

// Assign writes the register of target.
func (s *Selector) Assign(target, v Value) { s.Add(s.Out.Copy(s.InRegister(v).Reg, target.Reg)) }

// Settled returns v anywhere but in memory, for a sequence that reads it more than once.
func (s *Selector) Settled(v Value) Value {
	if v.Mem.IsMem() {
		return s.InRegister(v)
	}
	return v
}

// R returns v as a register operand.
func (s *Selector) R(v Value) machine.Operand { return s.InRegister(v).Reg.View(v.Width()) }

// Add appends an instruction to the current block.
func (s *Selector) Add(in machine.Instr) { s.Block.Instrs = append(s.Block.Instrs, in) }

// Run adds an instruction with all of its operands given.
func (s *Selector) Run(op *machine.Opcode, args ...machine.Operand) {
	s.Add(machine.Instr{Op: op, Args: args})
}

// Emit adds an instruction whose last operand is a new register.
func (s *Selector) Emit(shape Shape, op *machine.Opcode, args ...machine.Operand) Value {
	result := s.Fresh(shape)
	s.Run(op, append(args, s.R(result))...)
	return result
}

// Update adds an instruction whose last operand is a copy of x, which it changes.
func (s *Selector) Update(op *machine.Opcode, x Value, args ...machine.Operand) Value {
	result := s.CopyOf(x)
	s.Run(op, append(args, s.R(result))...)
	return result
}
