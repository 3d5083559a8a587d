package gossa

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/facet/facet/ir"
)

// A leaf is one of the scalars that a Go value is split into.
type leaf struct {
	typ    ir.Type // a bool is i1, and i8 in memory
	offset int64
	suffix string // for names: ".len"
	role   role
}

// role sorts memory into classes. Headers never overlap data: the collector forbids reading a pointer
// as anything else. Data of different types may overlap, since unsafe can lawfully make it so.
type role uint8

const (
	data role = iota
	pointer
	extent // a length or a capacity
)

// maxLeaves bounds the values that are split. Larger ones can only be reached in place.
const maxLeaves = 64

func (m *module) leaves(t types.Type) []leaf {
	if cached, ok := m.leafCache[t]; ok {
		return cached
	}
	word := m.sizes.Sizeof(types.Typ[types.Uintptr])
	address, length := leaf{typ: ir.Ptr, role: pointer}, leaf{m.intType, word, ".len", extent}
	var leaves []leaf
	include := func(part types.Type, offset int64, suffix string) {
		for _, l := range m.leaves(part) {
			leaves = append(leaves, leaf{l.typ, offset + l.offset, suffix + l.suffix, l.role})
		}
		if len(leaves) > maxLeaves {
			m.refuse("LargeValue", "a value of type %s is too large to copy", m.describe(t))
		}
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		u = types.Default(u).(*types.Basic)
		switch info := u.Info(); {
		case info&types.IsBoolean != 0:
			leaves = []leaf{{typ: ir.I1}}
		case info&types.IsInteger != 0:
			leaves = []leaf{{typ: ir.IntType(8 * int(m.sizes.Sizeof(u)))}}
		case info&types.IsFloat != 0:
			leaves = []leaf{{typ: floatType(m.sizes.Sizeof(u))}}
		case info&types.IsComplex != 0:
			half := m.sizes.Sizeof(u) / 2
			leaves = []leaf{{floatType(half), 0, ".re", data}, {floatType(half), half, ".im", data}}
		case info&types.IsString != 0:
			leaves = []leaf{address, length}
		default:
			leaves = []leaf{address}
		}
	case *types.Slice:
		leaves = []leaf{address, length, {m.intType, 2 * word, ".cap", extent}}
	case *types.Interface:
		leaves = []leaf{address, {ir.Ptr, word, ".data", pointer}}
	case *types.Struct:
		for i, offset := range m.offsets(t) {
			include(u.Field(i).Type(), offset, "."+u.Field(i).Name())
		}
	case *types.Array:
		size := m.sizeOf(u.Elem())
		for i := int64(0); i < u.Len() && size > 0; i++ {
			include(u.Elem(), i*size, fmt.Sprint(".", i))
		}
	case *types.Tuple:
		for v := range u.Variables() {
			include(v.Type(), 0, "")
		}
	default:
		leaves = []leaf{address}
	}
	m.leafCache[t] = leaves
	return leaves
}

func floatType(size int64) ir.Type {
	if size == 4 {
		return ir.F32
	}
	return ir.F64
}

func (l leaf) stored() ir.Type {
	if l.typ == ir.I1 {
		return ir.I8
	}
	return l.typ
}

func (m *module) offsets(t types.Type) []int64 {
	m.checkLayout(t)
	return m.sizes.Offsetsof(slices.Collect(t.Underlying().(*types.Struct).Fields()))
}

func (m *module) sizeOf(t types.Type) int64 {
	m.checkLayout(t)
	return m.sizes.Sizeof(t)
}

// checkLayout refuses a type whose layout the IR must not rely on.
func (m *module) checkLayout(t types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Array:
		m.checkLayout(u.Elem())
	case *types.Struct:
		for field := range u.Fields() {
			if field.Pkg() != nil && field.Pkg().Path() == "reflect" && field.Name() == "Data" {
				m.refuse("Unsafe", "a %s reaches a slice's pointer as an integer", m.describe(t))
			}
			if m.prog.portable && !field.Exported() && field.Pkg() != m.home {
				m.refuse("ForeignLayout", "the layout of %s depends on another package's unexported fields", m.describe(t))
			}
			m.checkLayout(field.Type())
		}
	}
}

// storage returns an IR type with the size of t, and with its shape where the two layouts agree.
func (m *module) storage(t types.Type) ir.Type {
	var fields []ir.Type
	switch u := t.Underlying().(type) {
	case *types.Array:
		return ir.ArrayType(int(u.Len()), m.storage(u.Elem()))
	case *types.Struct:
		for field := range u.Fields() {
			fields = append(fields, m.storage(field.Type()))
		}
		// Go pads a struct that ends in a field of no size.
		if missing := m.sizeOf(t) - m.ir.Layout.SizeOf(ir.StructType(fields...)); missing > 0 {
			fields = append(fields, ir.ArrayType(int(missing), ir.I8))
		}
	default:
		for _, l := range m.leaves(t) {
			fields = append(fields, l.stored())
		}
		if len(fields) == 1 {
			return fields[0]
		}
	}
	return ir.StructType(fields...)
}

func isLarge(sizes types.Sizes, t types.Type) bool { return sizes.Sizeof(t) > maxLeaves }

func (m *module) describe(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == m.home {
			return ""
		}
		return p.Name()
	})
}

func dataLayout(sizes types.Sizes, goarch string) (ir.Layout, error) {
	text := "e"
	if slices.Contains([]string{"mips", "mips64", "ppc64", "s390x"}, goarch) {
		text = "E"
	}
	bits := 8 * sizes.Sizeof(types.Typ[types.Uintptr])
	return ir.ParseLayout(fmt.Sprintf("%s-p:%d:%[2]d-i64:%[2]d-f64:%[2]d", text, bits))
}

func basicInfo(t types.Type) types.BasicInfo {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return basic.Info()
	}
	return 0
}

func isSigned(t types.Type) bool { return basicInfo(t)&types.IsUnsigned == 0 }

func elemOf(t types.Type) types.Type {
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return container.Elem()
	}
	return types.Typ[types.Byte] // of a string
}
