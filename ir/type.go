package ir

import (
	"encoding/binary"
	"slices"
	"strconv"
	"sync/atomic"
)

// Kind classifies types.
type Kind uint8

// The kinds of type.
const (
	KindInvalid Kind = iota // the zero Type, or one past the limits
	KindVoid
	KindInt
	KindFloat // also half, bfloat, x86_fp80, fp128 and ppc_fp128: compare with F32 and F64
	KindPtr
	KindVector
	KindArray
	KindStruct
	KindFunc
	KindOther // label, metadata, token, scalable vectors, opaque structs and target types
)

// A Type is the type of a value. Equal types are ==.
//
// A type may be nested 500 deep and have 2^24 parts. Past that, a constructor returns a type of KindInvalid, which
// [Verify] refuses.
type Type struct{ d *typeData }

type typeData struct {
	kind   Kind
	flag   bool // packed, or variadic
	n      int  // bits, length or address space
	id     uint64
	elem   Type // element, or result
	fields []Type
	text   string                  // set for named structs and types without parts
	extent *atomic.Pointer[extent] // of a struct, under the layout that last asked

	depth, parts int  // with named parts spelled out
	unsized      bool // it is, or holds, something that cannot be in memory
}

// The common types.
var (
	Void = Type{&typeData{kind: KindVoid, id: 1, text: "void"}}
	I1   = Type{&typeData{kind: KindInt, id: 2, n: 1, text: "i1"}}
	I8   = Type{&typeData{kind: KindInt, id: 3, n: 8, text: "i8"}}
	I16  = Type{&typeData{kind: KindInt, id: 4, n: 16, text: "i16"}}
	I32  = Type{&typeData{kind: KindInt, id: 5, n: 32, text: "i32"}}
	I64  = Type{&typeData{kind: KindInt, id: 6, n: 64, text: "i64"}}
	F32  = Type{&typeData{kind: KindFloat, id: 7, n: 32, text: "float"}}
	F64  = Type{&typeData{kind: KindFloat, id: 8, n: 64, text: "double"}}
	Ptr  = Type{&typeData{kind: KindPtr, id: 9, text: "ptr"}}
)

const firstInternedID = 16

// Nothing past these limits can be constructed, so code that walks a type or a constant may recurse.
const (
	maxNesting   = 500
	maxTypeParts = 1 << 24
)

var pastLimits = Type{&typeData{id: 10, text: "<past the limits of 500 levels and 2^24 parts>", depth: maxNesting}}

type typeKey struct {
	kind         Kind
	flag         bool
	n            int
	elem         uint64
	fields, text string
}

var (
	types   interner[typeKey, typeData]
	lastID  atomic.Uint64
	invalid = typeData{text: "<no type>"}
)

func newID() uint64 { return firstInternedID + lastID.Add(1) }

func internType(d typeData) Type {
	var ids []byte
	if d.elem.d != nil {
		d.include(d.elem)
	}
	for _, f := range d.fields {
		d.include(f)
		ids = binary.AppendUvarint(ids, f.data().id)
	}
	if d.depth > maxNesting || d.parts > maxTypeParts {
		return pastLimits
	}
	return Type{types.get(typeKey{d.kind, d.flag, d.n, d.elem.data().id, string(ids), d.text}, func() *typeData {
		fresh := d
		fresh.id, fresh.fields = newID(), slices.Clone(d.fields)
		if d.kind == KindStruct {
			fresh.extent = new(atomic.Pointer[extent])
		}
		return &fresh
	})}
}

func (d *typeData) include(part Type) {
	d.depth = max(d.depth, part.data().depth+1)
	d.parts = min(d.parts+part.data().parts+1, maxTypeParts+1)
	d.unsized = d.unsized || !isSized(part)
}

func (t Type) data() *typeData {
	if t.d == nil {
		return &invalid
	}
	return t.d
}

// IntType returns the integer type of the given width.
func IntType(bits int) Type {
	switch bits {
	case 1:
		return I1
	case 8:
		return I8
	case 16:
		return I16
	case 32:
		return I32
	case 64:
		return I64
	}
	return internType(typeData{kind: KindInt, n: bits, text: "i" + strconv.Itoa(bits)})
}

// PtrType returns the pointer type of an address space. PtrType(0) is Ptr.
func PtrType(space int) Type {
	if space == 0 {
		return Ptr
	}
	return internType(typeData{kind: KindPtr, n: space, text: "ptr addrspace(" + strconv.Itoa(space) + ")"})
}

// VectorType returns the type <n x elem>.
func VectorType(n int, elem Type) Type {
	return internType(typeData{kind: KindVector, n: n, elem: elem, unsized: n < 1 || !isSized(elem)})
}

// ArrayType returns the type [n x elem].
func ArrayType(n int, elem Type) Type {
	return internType(typeData{kind: KindArray, n: n, elem: elem, unsized: n < 0 || !isSized(elem)})
}

// StructType returns the unnamed struct type with the given fields.
func StructType(fields ...Type) Type { return NamedStructType("", false, fields...) }

// NamedStructType returns the struct type %name, or an unnamed one if name is empty. A packed struct has no padding.
// A named type must be listed in Module.Types.
func NamedStructType(name string, packed bool, fields ...Type) Type {
	if name != "" {
		name = "%" + quoteName(name)
	}
	return internType(typeData{kind: KindStruct, flag: packed, fields: fields, text: name})
}

// FuncType returns the type of a function.
func FuncType(result Type, params ...Type) Type {
	return internType(typeData{kind: KindFunc, elem: result, fields: params})
}

// VariadicFuncType returns the type of a function that takes any arguments after params.
func VariadicFuncType(result Type, params ...Type) Type {
	return internType(typeData{kind: KindFunc, flag: true, elem: result, fields: params})
}

// Kind returns the type's kind.
func (t Type) Kind() Kind { return t.data().kind }

// IsInt reports whether t is a scalar integer type.
func (t Type) IsInt() bool { return t.Kind() == KindInt }

// IsFloat reports whether t is a scalar floating-point type.
func (t Type) IsFloat() bool { return t.Kind() == KindFloat }

// IsPtr reports whether t is a pointer type.
func (t Type) IsPtr() bool { return t.Kind() == KindPtr }

// IsVector reports whether t is a vector type of fixed length.
func (t Type) IsVector() bool { return t.Kind() == KindVector }

// Bits returns the width of an integer or floating-point type, or of a whole vector of them, and otherwise 0.
func (t Type) Bits() int {
	switch t.Kind() {
	case KindInt, KindFloat:
		return t.d.n
	case KindVector:
		return t.d.n * t.d.elem.Bits()
	}
	return 0
}

// Len returns the length of a vector or array type, and otherwise 0.
func (t Type) Len() int {
	if k := t.Kind(); k == KindVector || k == KindArray {
		return t.d.n
	}
	return 0
}

// AddrSpace returns the address space of a pointer type.
func (t Type) AddrSpace() int {
	if t.IsPtr() {
		return t.d.n
	}
	return 0
}

// Elem returns the element type of a vector or array type.
func (t Type) Elem() Type { return t.data().elem }

// Scalar returns the element type of a vector type, and any other type itself.
func (t Type) Scalar() Type {
	if t.IsVector() {
		return t.d.elem
	}
	return t
}

// WithScalar returns scalar, or a vector of it as long as t if t is a vector type.
func (t Type) WithScalar(scalar Type) Type {
	if t.IsVector() {
		return VectorType(t.d.n, scalar)
	}
	return scalar
}

// Fields returns the fields of a struct type.
func (t Type) Fields() []Type { return t.data().fields }

// Member returns the type of field or element i of a struct, array or vector type, or the zero Type if there is none.
func (t Type) Member(i int) Type {
	switch {
	case i < 0:
	case t.Kind() == KindStruct && i < len(t.d.fields):
		return t.d.fields[i]
	case i < t.Len():
		return t.d.elem
	}
	return Type{}
}

// Packed reports whether t is a struct type without padding.
func (t Type) Packed() bool { return t.Kind() == KindStruct && t.d.flag }

// Result returns the result type of a function type.
func (t Type) Result() Type { return t.data().elem }

// Params returns the parameter types of a function type.
func (t Type) Params() []Type { return t.data().fields }

// Variadic reports whether t is the type of a variadic function.
func (t Type) Variadic() bool { return t.Kind() == KindFunc && t.d.flag }

// String returns the type in LLVM's notation.
func (t Type) String() string {
	d := t.data()
	if d.text != "" {
		return d.text
	}
	return string(t.appendBody(nil))
}

func (t Type) appendTo(buf []byte) []byte {
	if d := t.data(); d.text != "" {
		return append(buf, d.text...)
	}
	return t.appendBody(buf)
}

// appendBody spells out a composite type, even a named one.
func (t Type) appendBody(buf []byte) []byte {
	d := t.data()
	switch d.kind {
	case KindVector:
		buf = strconv.AppendInt(append(buf, '<'), int64(d.n), 10)
		return append(d.elem.appendTo(append(buf, " x "...)), '>')
	case KindArray:
		buf = strconv.AppendInt(append(buf, '['), int64(d.n), 10)
		return append(d.elem.appendTo(append(buf, " x "...)), ']')
	case KindFunc:
		buf = appendTypes(append(d.elem.appendTo(buf), " ("...), d.fields)
		if d.flag && len(d.fields) > 0 {
			buf = append(buf, ", "...)
		}
		if d.flag {
			buf = append(buf, "..."...)
		}
		return append(buf, ')')
	case KindStruct:
		if d.flag {
			buf = append(buf, '<')
		}
		if len(d.fields) == 0 {
			buf = append(buf, "{}"...)
		} else {
			buf = append(appendTypes(append(buf, "{ "...), d.fields), " }"...)
		}
		if d.flag {
			buf = append(buf, '>')
		}
		return buf
	}
	return append(buf, "opaque"...)
}

func appendTypes(buf []byte, list []Type) []byte {
	for i, t := range list {
		if i > 0 {
			buf = append(buf, ", "...)
		}
		buf = t.appendTo(buf)
	}
	return buf
}
