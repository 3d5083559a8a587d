package interp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/facet/facet/ir"
)

type valueKind uint8

const (
	intValue valueKind = iota // also a pointer that is only an address
	floatValue
	sliceValue
	tableValue
	listValue
)

// A Value is an argument or a result. The zero Value is the integer 0, or a null pointer.
type Value struct {
	kind    valueKind
	bits    uint64 // a sign-extended integer, a float64, or the offset into data or the table
	data    []byte
	members []Value
}

// Integer is the set of Go's integer types.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Number is the set of types whose slices a program can work on.
type Number interface{ Integer | ~float32 | ~float64 }

// Int returns an integer, which is truncated to the width that it is passed as.
func Int[T Integer](v T) Value { return Value{bits: uint64(v)} }

// Bool returns an i1.
func Bool(v bool) Value { return Int(bit(v)) }

// Float returns a float or a double.
func Float(v float64) Value { return Value{kind: floatValue, bits: math.Float64bits(v)} }

// Slice returns a pointer to the elements of s, which the program reads and writes in place, up to len(s).
// Slices that overlap and are passed in one call overlap for the program too.
func Slice[T Number](s []T) Value {
	var element T
	data := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(element)))
	return Value{kind: sliceValue, data: data}
}

// Rows returns a pointer to a table of pointers to the rows: a C program's T**.
func Rows[T Number](rows [][]T) Value {
	pointers := make([]Value, len(rows))
	for i, row := range rows {
		pointers[i] = Slice(row)
	}
	return Table(pointers...)
}

// Table returns a pointer to new memory that holds each pointer, integer or double in eight bytes.
// A Go slice header is Table(Slice(s), Int(len(s)), Int(cap(s))).
func Table(words ...Value) Value { return Value{kind: tableValue, members: words} }

// List returns a vector, array or struct.
func List(members ...Value) Value { return Value{kind: listValue, members: members} }

// Offset returns the pointer that lies some bytes past v.
func (v Value) Offset(bytes int) Value {
	v.bits += uint64(bytes)
	return v
}

// Int returns an integer, sign-extended, except that a true i1 is 1.
func (v Value) Int() int64 { return int64(v.bits) }

// Bool returns an i1.
func (v Value) Bool() bool { return v.bits != 0 }

// Float returns a float or a double.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Members returns the members of a vector, array or struct.
func (v Value) Members() []Value { return v.members }

// While a program runs, a value is a row of words: one for each scalar in it, holding that scalar's bits,
// zero-extended. A number of more than 64 bits takes several, the lowest first.
func wordCount(t ir.Type) int {
	switch t.Kind() {
	case ir.KindVoid:
		return 0
	case ir.KindInt, ir.KindFloat:
		return (t.Bits() + 63) / 64
	case ir.KindVector, ir.KindArray:
		return t.Len() * wordCount(t.Elem())
	case ir.KindStruct:
		return memberStart(t, len(t.Fields()))
	default:
		return 1
	}
}

func memberCount(t ir.Type) int {
	if t.Kind() == ir.KindStruct {
		return len(t.Fields())
	}
	return t.Len()
}

// memberStart returns the first word of member i.
func memberStart(t ir.Type, i int) int {
	if t.Kind() != ir.KindStruct {
		return i * wordCount(t.Elem())
	}
	start := 0
	for _, field := range t.Fields()[:i] {
		start += wordCount(field)
	}
	return start
}

func isComposite(t ir.Type) bool {
	return t.IsVector() || t.Kind() == ir.KindArray || t.Kind() == ir.KindStruct
}

func unflatten(t ir.Type, words []uint64) Value {
	switch {
	case t == ir.Void:
		return Value{}
	case isComposite(t):
		members := make([]Value, memberCount(t))
		for i := range members {
			members[i] = unflatten(t.Member(i), words[memberStart(t, i):])
		}
		return List(members...)
	case t.IsFloat():
		return Float(toFloat(t, words[0]))
	case t == ir.I1:
		return Int(words[0])
	default:
		return Int(signExtend(words[0], width(t)))
	}
}

// flatten converts values to the given types, and makes the slices in them objects of the machine.
func (m *Machine) flatten(values []Value, types []ir.Type) []uint64 {
	spans := mergeSpans(collectSlices(nil, values))
	var words []uint64
	for i, v := range values {
		words = m.appendWords(words, v, types[i], spans)
	}
	return words
}

var errMismatch = errors.New("wrong kind of value")

func (m *Machine) appendWords(words []uint64, v Value, t ir.Type, spans [][]byte) []uint64 {
	switch {
	case t == ir.Void:
		return words
	case v.kind == listValue && isComposite(t) && len(v.members) == memberCount(t):
		for i, member := range v.members {
			words = m.appendWords(words, member, t.Member(i), spans)
		}
		return words
	case v.kind == intValue && (t.IsInt() || t.IsPtr()):
		words = append(words, v.bits&lowBits(width(t)))
		for rest := width(t) - 64; rest > 0; rest -= 64 {
			words = append(words, uint64(v.Int()>>63)&lowBits(rest))
		}
		return words
	case v.kind == floatValue && t.IsFloat():
		return append(words, fromFloat(t, v.Float()))
	case v.kind == sliceValue && t.IsPtr():
		return append(words, m.share(v.data, spans)+v.bits)
	case v.kind == tableValue && t.IsPtr():
		table := m.allocate(8*int64(len(v.members)), staticObject)
		for i, member := range v.members {
			as := ir.Ptr
			if member.kind == floatValue {
				as = ir.F64
			}
			m.storeWord(table+8*uint64(i), 8, m.appendWords(nil, member, as, spans)[0])
		}
		return append(words, table+v.bits)
	}
	panic(fault{fmt.Errorf("%w for %s", errMismatch, t)})
}

func collectSlices(found [][]byte, values []Value) [][]byte {
	for _, v := range values {
		if len(v.data) > 0 {
			found = append(found, v.data)
		}
		found = collectSlices(found, v.members)
	}
	return found
}

// hostAddress is stable, because a Value's data escapes to the heap.
func hostAddress(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

// mergeSpans returns the unions of the slices that overlap, in order of address.
func mergeSpans(all [][]byte) [][]byte {
	slices.SortFunc(all, func(a, b []byte) int { return cmp.Compare(hostAddress(a), hostAddress(b)) })
	var spans [][]byte
	for _, data := range all {
		if n := len(spans) - 1; n >= 0 {
			if start := hostAddress(data) - hostAddress(spans[n]); start < uintptr(len(spans[n])) {
				spans[n] = unsafe.Slice(&spans[n][0], max(len(spans[n]), int(start)+len(data)))
				continue
			}
		}
		spans = append(spans, data)
	}
	return spans
}

// share returns the program's address of data, which lies in one of spans.
func (m *Machine) share(data []byte, spans [][]byte) uint64 {
	if len(data) == 0 {
		return m.allocate(0, staticObject)
	}
	i, exact := slices.BinarySearchFunc(spans, hostAddress(data), func(span []byte, at uintptr) int {
		return cmp.Compare(hostAddress(span), at)
	})
	if !exact {
		i--
	}
	key := hostSpan{&spans[i][0], len(spans[i])}
	if m.shared[key] == 0 {
		m.shared[key] = m.add(object{data: spans[i], kind: staticObject})
	}
	return m.shared[key] + uint64(hostAddress(data)-hostAddress(spans[i]))
}
