package gosrc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
)

// maxScalars bounds the variables that one value may become.
const maxScalars = 1024

func hasGoType(t ir.Type) bool {
	return slices.Contains([]ir.Type{ir.I1, ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64, ir.Ptr}, t)
}

func goType(t ir.Type) string {
	switch {
	case !hasGoType(t):
		refuse(nil, "the type %s", t)
	case t == ir.I1:
		return "bool"
	case t.IsPtr():
		return "§unsafe.Pointer"
	case t.IsFloat():
		return fmt.Sprint("float", t.Bits())
	}
	return fmt.Sprint("int", t.Bits())
}

func isComposite(t ir.Type) bool {
	return t.IsVector() || t.Kind() == ir.KindArray || t.Kind() == ir.KindStruct
}

func memberCount(t ir.Type) int {
	if t.Kind() == ir.KindStruct {
		return len(t.Fields())
	}
	return t.Len()
}

// scalarsOf lists the types of the scalars in t.
func scalarsOf(t ir.Type) []ir.Type {
	if t == ir.Void {
		return nil
	}
	if !isComposite(t) {
		return []ir.Type{t}
	}
	var scalars []ir.Type
	for i := range memberCount(t) {
		if scalars = append(scalars, scalarsOf(t.Member(i))...); max(len(scalars), i) > maxScalars {
			refuse(nil, "a value of type %s is too large", t)
		}
	}
	return scalars
}

// offsetsOf lists where the scalars of a t at the given offset lie.
func offsetsOf(layout ir.Layout, t ir.Type, at int64) []int64 {
	if !isComposite(t) {
		return []int64{at}
	}
	if t.IsVector() && t.Elem() == ir.I1 {
		refuse(nil, "%s in memory", t)
	}
	var offsets []int64
	for i := range memberCount(t) {
		offset := int64(i) * layout.SizeOf(t.Member(i))
		if t.Kind() == ir.KindStruct {
			offset = layout.FieldOffset(t, i)
		}
		offsets = append(offsets, offsetsOf(layout, t.Member(i), at+offset)...)
	}
	return offsets
}

// memoryType returns a Go type with the layout of t, in which the collector finds t's pointers.
func memoryType(layout ir.Layout, t ir.Type) string {
	switch {
	case !isComposite(t):
		return goType(t)
	case t.Kind() == ir.KindArray:
		return fmt.Sprintf("[%d]%s", t.Len(), memoryType(layout, t.Elem()))
	case t.IsVector():
		return fmt.Sprintf("[%d]%s", layout.SizeOf(t)/layout.SizeOf(t.Elem()), goType(t.Elem()))
	}
	var fields []string
	var end int64
	padTo := func(offset int64) {
		if offset > end {
			fields = append(fields, fmt.Sprintf("_ [%d]byte", offset-end))
		}
	}
	for i, field := range t.Fields() {
		if layout.SizeOf(field) == 0 { // Go would pad a struct that ends in one
			continue
		}
		offset := layout.FieldOffset(t, i)
		if align := layout.AlignOf(field); offset%align != 0 || layout.SizeOf(t)%align != 0 {
			refuse(nil, "the packed type %s", t)
		}
		padTo(offset)
		fields = append(fields, fmt.Sprintf("f%d %s", i, memoryType(layout, field)))
		end = offset + layout.SizeOf(field)
	}
	padTo(layout.SizeOf(t))
	return "struct{" + strings.Join(fields, "; ") + "}"
}
