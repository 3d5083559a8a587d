package alias

import (
	"slices"

	"github.com/facet/facet/ir"
)

// maxDepth bounds the chains of address arithmetic that are followed.
const maxDepth = 12

// An address is base + offset + Σ scale·index, with each index sign-extended.
type address struct {
	base    ir.Value
	offset  int64
	indices [6]scaled
	count   int
}

type scaled struct {
	index ir.Value
	scale int64
}

// ConstOffset splits p into a pointer and a constant number of bytes past it.
func ConstOffset(layout ir.Layout, p ir.Value) (base ir.Value, offset int64) {
	sum := decompose(layout, p, 0)
	return sum.base, sum.offset
}

// decompose strips address arithmetic from p for as long as it needs at most room indices.
func decompose(layout ir.Layout, p ir.Value, room int) address {
	sum := address{base: p}
	for range maxDepth {
		var args []ir.Value
		var elem ir.Type
		switch v := sum.base.(type) {
		case *ir.Instr:
			if v.Op == ir.OpGEP {
				args, elem = v.Args(), v.ElemType
			}
		case *ir.Const:
			if v.Op() == ir.OpGEP {
				args, elem = v.Elems(), v.ElemType()
			}
		}
		if next := sum; args == nil || !sum.base.Type().IsPtr() || !next.step(layout, elem, args, room) {
			break
		} else {
			sum = next
		}
	}
	return sum
}

func (s *address) step(layout ir.Layout, t ir.Type, args []ir.Value, room int) bool {
	s.base = args[0]
	for i, index := range args[1:] {
		c, constant := ir.AsInt(index)
		if i > 0 && t.Kind() == ir.KindStruct {
			s.offset += layout.FieldOffset(t, int(c))
			t = t.Member(int(c))
			continue
		}
		if i > 0 {
			t = t.Elem()
		}
		scale := layout.SizeOf(t)
		if scale == 0 && (!constant || c != 0) || !constant && s.count == room {
			return false
		}
		if !constant {
			index, c = splitIndex(index)
			s.indices[s.count] = scaled{index, scale}
			s.count++
		}
		s.offset += c * scale
	}
	return true
}

// splitIndex writes index as a sign-extended value plus a constant.
func splitIndex(index ir.Value) (ir.Value, int64) {
	var sum int64
	for range maxDepth {
		in, ok := index.(*ir.Instr)
		if ok && in.Op == ir.OpSExt {
			index = in.Arg(0)
			continue
		}
		if !ok || in.Op != ir.OpAdd || in.Type() != ir.I64 && !in.Flags.Has(ir.NSW) {
			break
		}
		c, ok := ir.AsInt(in.Arg(1))
		if !ok {
			break
		}
		index, sum = in.Arg(0), sum+c
	}
	return index, sum
}

// distance returns q - p if it is constant.
func (a *Analysis) distance(p, q ir.Value) (int64, bool) {
	if p == q {
		return 0, true
	}
	room := len(address{}.indices)
	x, y := decompose(a.layout, p, room), decompose(a.layout, q, room)
	gap := y.offset - x.offset
	// Offsets wrap at the width of a pointer, which may be 32 bits.
	return gap, x.base == y.base && slices.Equal(x.indices[:x.count], y.indices[:y.count]) && gap == int64(int32(gap))
}
