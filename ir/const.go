package ir

import (
	"math"
	"sync/atomic"
)

// ConstKind classifies constants.
type ConstKind uint8

// The kinds of constant.
const (
	ConstInt          ConstKind = iota // an integer of at most 64 bits, or a wider one whose value fits in an int64
	ConstFloat                         // a float or double
	ConstZero                          // a null pointer, or a vector, array or struct of zeros
	ConstUndef                         // undef
	ConstPoison                        // poison
	ConstAggregate                     // a vector or struct of Elems, or an array of other things than numbers
	ConstNumbers                       // an array of integers or of floating-point numbers, stored compactly: read it with Member
	ConstBytes                         // an array of i8, in Text
	ConstExpr                          // Op applied to Elems: a getelementptr or a cast
	ConstMetadata                      // Node, as the argument of an intrinsic
	ConstBlockAddress                  // the address of Block
	ConstOther                         // Text, a template around Elems: inline assembly, an x86_fp80, other expressions
)

// A Const is an immutable constant. Equal constants are the same pointer, unless they refer to a global or a function.
//
// A constructor that is misused, or that would nest constants more than 500 deep, returns one that [Verify] refuses.
type Const struct {
	kind     ConstKind
	op       Op
	flags    Flags
	depth    uint16
	faulty   bool // a ConstOther that stands for one that could not be made
	typ      Type
	bits     uint64 // sign-extended integer, or the bits of the value as a float64
	id       uint64 // 0 if not interned
	elems    []Value
	text     string // of a ConstNumbers, the bits of each member in eight bytes
	elemType Type
	node     *Node
	block    *Block
}

type constKey struct {
	kind      ConstKind
	typ, bits uint64
	text      string
}

var (
	consts interner[constKey, Const]
	// smallInts spares the commonest constants, -1 to 62 of I1 to I64, the interner's lock.
	smallInts [5][64]atomic.Pointer[Const]
)

func internConst(kind ConstKind, t Type, bits uint64, text string) *Const {
	return consts.get(constKey{kind, t.data().id, bits, text}, func() *Const {
		return &Const{kind: kind, typ: t, bits: bits, text: text, id: newID()}
	})
}

// Int returns v, truncated to the integer type t. For a vector type it returns v in every lane.
func Int(t Type, v int64) *Const {
	if t.IsVector() {
		return splat(t.Len(), Int(t.Elem(), v))
	}
	v = wrap(t, v)
	if row := t.data().id - I1.d.id; row < uint64(len(smallInts)) && uint64(v+1) < 64 {
		slot := &smallInts[row][v+1]
		if slot.Load() == nil {
			slot.Store(internConst(ConstInt, t, uint64(v), ""))
		}
		return slot.Load()
	}
	return internConst(ConstInt, t, uint64(v), "")
}

func wrap(t Type, v int64) int64 {
	if n := t.Bits(); n > 0 && n < 64 {
		return v << (64 - n) >> (64 - n)
	}
	return v
}

// Bool returns the i1 constant for v.
func Bool(v bool) *Const {
	if v {
		return Int(I1, 1)
	}
	return Int(I1, 0)
}

// Float returns v, rounded to t, which is F32 or F64. For a vector type it returns v in every lane.
func Float(t Type, v float64) *Const {
	if t.IsVector() {
		return splat(t.Len(), Float(t.Elem(), v))
	}
	return internConst(ConstFloat, t, roundedBits(t, v), "")
}

func roundedBits(t Type, v float64) uint64 {
	if t == F32 && !math.IsNaN(v) { // converting would quiet a signalling NaN
		v = float64(float32(v))
	}
	bits := math.Float64bits(v)
	if t == F32 && math.IsNaN(v) {
		if bits &^= 1<<29 - 1; bits<<12 == 0 {
			bits |= 1 << 51
		}
	}
	return bits
}

// Zero returns the value of type t whose bits are all zero: 0, 0.0, null or zeroinitializer.
func Zero(t Type) *Const {
	switch {
	case t.IsInt():
		return Int(t, 0)
	case t == F32 || t == F64:
		return Float(t, 0)
	}
	return internConst(ConstZero, t, 0, "")
}

// Undef returns the undefined value of type t.
func Undef(t Type) *Const { return internConst(ConstUndef, t, 0, "") }

// Poison returns the poison value of type t.
func Poison(t Type) *Const { return internConst(ConstPoison, t, 0, "") }

// Bytes returns an array of i8.
func Bytes(s string) *Const { return internConst(ConstBytes, ArrayType(len(s), I8), 0, s) }

// MetadataArg returns n as an argument for an intrinsic.
func MetadataArg(n *Node) *Const {
	return &Const{kind: ConstMetadata, typ: OtherType("metadata"), node: n}
}

// Kind returns the constant's kind.
func (c *Const) Kind() ConstKind { return c.kind }

// Type returns the constant's type.
func (c *Const) Type() Type { return c.typ }

// Uses returns nil: constants are shared between modules, and keep no use lists.
func (c *Const) Uses() []Use { return nil }

func (c *Const) useList() *uses { return nil }

// Int returns a ConstInt, sign-extended: true is -1.
func (c *Const) Int() int64 { return int64(c.bits) }

// Uint returns a ConstInt of at most 64 bits, zero-extended: true is 1.
func (c *Const) Uint() uint64 {
	if n := c.typ.Bits(); n < 64 {
		return c.bits & (1<<n - 1)
	}
	return c.bits
}

// Float returns a ConstFloat.
func (c *Const) Float() float64 { return math.Float64frombits(c.bits) }

// IsZero reports whether all the constant's bits are zero.
func (c *Const) IsZero() bool { return c.kind <= ConstZero && c.bits == 0 }

// IsUndef reports whether the constant is undef or poison.
func (c *Const) IsUndef() bool { return c.kind == ConstUndef || c.kind == ConstPoison }

// Elems returns the members of a ConstAggregate, or the operands of another constant. See also Member.
func (c *Const) Elems() []Value { return c.elems }

// Member returns member i of a constant vector, array or struct, or nil if it is not known.
func (c *Const) Member(i int) Value {
	t := c.typ.Member(i)
	if t.Kind() == KindInvalid {
		return nil
	}
	switch c.kind {
	case ConstAggregate:
		return c.elems[i]
	case ConstNumbers:
		number := c.number(i)
		return internConst(number.kind, t, number.bits, "")
	case ConstBytes:
		return Int(I8, int64(c.text[i]))
	case ConstZero:
		return Zero(t)
	case ConstUndef:
		return Undef(t)
	case ConstPoison:
		return Poison(t)
	}
	return nil
}

// Text returns the bytes of a ConstBytes or the template of a ConstOther, and otherwise "".
func (c *Const) Text() string {
	if c.kind == ConstNumbers {
		return ""
	}
	return c.text
}

// Op returns the operation of a ConstExpr, and OpInvalid for other constants.
func (c *Const) Op() Op { return c.op }

// Flags returns the flags of a ConstExpr.
func (c *Const) Flags() Flags { return c.flags }

// ElemType returns the type that a constant getelementptr steps over.
func (c *Const) ElemType() Type { return c.elemType }

// Node returns the node of a ConstMetadata.
func (c *Const) Node() *Node { return c.node }

// Block returns the block of a ConstBlockAddress.
func (c *Const) Block() *Block { return c.block }

func (c *Const) String() string { return c.typ.String() + " " + c.Ref() }

// AsInt returns the sign-extended value of v, if v is a scalar integer constant.
func AsInt(v Value) (int64, bool) {
	if c, ok := v.(*Const); ok && c.kind == ConstInt {
		return c.Int(), true
	}
	return 0, false
}

// AsFloat returns the value of v, if v is a float or double constant.
func AsFloat(v Value) (float64, bool) {
	if c, ok := v.(*Const); ok && c.kind == ConstFloat {
		return c.Float(), true
	}
	return 0, false
}

// AsInstr returns v if it is an instruction with the given opcode, and otherwise nil.
func AsInstr(v Value, op Op) *Instr {
	if in, ok := v.(*Instr); ok && in.Op == op {
		return in
	}
	return nil
}
