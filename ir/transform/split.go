package transform

import (
	"math/bits"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/intrinsic"
)

const (
	maxPieces = 64 // of a variable that is split
	maxCopied = 16 // of one memcpy or memset, beyond which the block operation is faster
)

// A piece is a scalar member of a variable, or some of its padding, where a union may keep data.
type piece struct {
	offset, size int64
	typ          ir.Type
	slot         *ir.Instr
}

// A touch is a load, store, memcpy or memset that covers whole pieces of a variable.
type touch struct {
	use    ir.Use
	pieces []piece
}

type splitter struct {
	layout    ir.Layout
	pieces    []piece
	end       int64 // of the last piece
	touches   []touch
	lifetimes []*ir.Instr
	addresses []*ir.Instr // derived from the variable, each after its base
}

// split replaces a variable by a promotable one for each of its scalars, if it can.
func split(slot *ir.Instr) []*ir.Instr {
	s := &splitter{layout: slot.Func().Module().Layout}
	if slot.Type() != ir.Ptr || !s.flatten(slot.ElemType, 0, 0) || !s.pad(s.layout.SizeOf(slot.ElemType)) || !s.collect(slot) {
		return nil
	}
	slots := make([]*ir.Instr, len(s.pieces))
	for i := range s.pieces {
		slots[i] = newSlot(slot, s.pieces[i].typ)
		s.pieces[i].slot = slots[i]
	}
	for _, t := range s.touches {
		s.rewrite(t)
	}
	for _, marker := range s.lifetimes {
		if marker.Intrinsic() == intrinsic.LifetimeStart {
			for _, p := range s.pieces {
				ir.BuilderBefore(marker).Store(ir.Undef(p.typ), p.slot)
			}
		}
		marker.Erase()
	}
	for _, address := range slices.Backward(s.addresses) {
		address.Erase()
	}
	return slots
}

// flatten appends the pieces of a t at offset.
func (s *splitter) flatten(t ir.Type, offset int64, depth int) bool {
	if t.Kind() == ir.KindStruct || t.Kind() == ir.KindArray {
		count := max(t.Len(), len(t.Fields()))
		if count > maxPieces || depth > 8 {
			return false
		}
		for i := range count {
			if s.layout.SizeOf(t.Member(i)) > 0 && !s.flatten(t.Member(i), offset+s.memberOffset(t, i), depth+1) {
				return false
			}
		}
		return true
	}
	size := s.layout.StoreSize(t)
	if !s.pad(offset) || size == 0 || !t.IsPtr() && int64(t.Bits()) != 8*size {
		return false
	}
	s.pieces, s.end = append(s.pieces, piece{offset: offset, size: size, typ: t}), offset+size
	return len(s.pieces) <= maxPieces
}

func (s *splitter) memberOffset(t ir.Type, i int) int64 {
	if t.Kind() == ir.KindStruct {
		return s.layout.FieldOffset(t, i)
	}
	return int64(i) * s.layout.SizeOf(t.Elem())
}

// pad fills the gap up to offset with aligned integers.
func (s *splitter) pad(offset int64) bool {
	for s.end < offset && len(s.pieces) <= maxPieces {
		size := int64(1) << min(bits.TrailingZeros64(uint64(s.end)), bits.Len64(uint64(offset-s.end))-1, 3)
		s.pieces = append(s.pieces, piece{offset: s.end, size: size, typ: ir.IntType(8 * int(size))})
		s.end += size
	}
	return s.end == offset
}

// collect finds every use of the variable, and reports whether all can be rewritten.
func (s *splitter) collect(slot *ir.Instr) bool {
	s.addresses = append(s.addresses, slot)
	accessed := false
	for i := 0; i < len(s.addresses); i++ {
		base, offset := alias.ConstOffset(s.layout, s.addresses[i])
		if base != ir.Value(slot) {
			return false
		}
		for _, use := range s.addresses[i].Uses() {
			var pieces []piece
			switch user := use.User; {
			case user.Op == ir.OpGEP && use.Index == 0:
				s.addresses = append(s.addresses, user)
				continue
			case effects.Lifetime(user) == ir.Value(slot):
				s.lifetimes = append(s.lifetimes, user)
				continue
			case user.Addr() != nil && use.Index == len(user.Args())-1:
				accessed = true
				pieces = s.covered(offset, s.layout.StoreSize(user.AccessType()))
				if pieces != nil && !s.assembles(user.AccessType(), pieces) {
					return false
				}
			default:
				pieces = s.transferred(use, offset, slot)
			}
			if pieces == nil {
				return false
			}
			s.touches = append(s.touches, touch{use, pieces})
		}
	}
	// A variable that is only copied waits until the other side of a copy has been split.
	return accessed
}

// covered returns the pieces that make up exactly the given bytes, or nil.
func (s *splitter) covered(offset, size int64) []piece {
	first := slices.IndexFunc(s.pieces, func(p piece) bool { return p.offset == offset })
	last := slices.IndexFunc(s.pieces, func(p piece) bool { return p.offset+p.size == offset+size })
	if first < 0 || last < first {
		return nil
	}
	return s.pieces[first : last+1]
}

func (s *splitter) transferred(use ir.Use, offset int64, slot *ir.Instr) []piece {
	t, ok := effects.AsTransfer(use.User)
	if !ok || t.Volatile || t.Src != nil && alias.Object(use.User.Arg(1-use.Index)) == ir.Value(slot) {
		return nil
	}
	size, _ := ir.AsInt(t.Len)
	if pieces := s.covered(offset, size); len(pieces) <= maxCopied && (t.Src != nil || isInt(t.Byte, 0)) {
		return pieces
	}
	return nil
}

// sameBits reports whether a bitcast converts between two types. Pointers stay pointers.
func sameBits(x, y ir.Type) bool { return x == y || x.Bits() > 0 && x.Bits() == y.Bits() }

// assembles reports whether a t can be put together from the pieces, as calling conventions do
// with small structs.
func (s *splitter) assembles(t ir.Type, pieces []piece) bool {
	switch {
	case len(pieces) == 1 && sameBits(t, pieces[0].typ):
		return true
	case t.IsInt():
		return t.Bits()%8 == 0 && t.Bits() <= 64 && !s.layout.BigEndian() &&
			!slices.ContainsFunc(pieces, func(p piece) bool { return p.typ.IsPtr() })
	case max(t.Len(), len(t.Fields())) != len(pieces):
		return false
	}
	for i, p := range pieces {
		if !sameBits(t.Member(i), p.typ) || s.memberOffset(t, i) != p.offset-pieces[0].offset {
			return false
		}
	}
	return true
}

func (s *splitter) rewrite(t touch) {
	in := t.use.User
	b := ir.BuilderBefore(in)
	values := make([]ir.Value, len(t.pieces))
	// other returns where the other side of a copy keeps the piece.
	other := func(p piece) ir.Value {
		return b.GEP(ir.InBounds, ir.I8, in.Arg(1-t.use.Index), ir.Int(ir.I64, p.offset-t.pieces[0].offset))
	}
	reads := in.Op == ir.OpLoad || in.Op == ir.OpCall && t.use.Index == 1
	for i, p := range t.pieces {
		switch {
		case reads:
			values[i] = b.Load(p.typ, p.slot)
		case in.Op == ir.OpStore:
			b.Store(extractPiece(b, in.Arg(0), t.pieces, i), p.slot)
		case in.Intrinsic() == intrinsic.MemSet:
			b.Store(ir.Zero(p.typ), p.slot)
		default:
			load := b.Load(p.typ, other(p))
			load.Align = copyAlign(in, 1, p.offset-t.pieces[0].offset)
			b.Store(load, p.slot)
		}
	}
	if in.Op == ir.OpLoad {
		in.ReplaceAllUsesWith(assemble(b, in.Type(), t.pieces, values))
	} else if reads {
		for i, p := range t.pieces {
			b.Store(values[i], other(p)).Align = copyAlign(in, 0, p.offset-t.pieces[0].offset)
		}
	}
	in.Erase()
}

// copyAlign returns the alignment of the address offset bytes past an argument of a memcpy.
func copyAlign(call *ir.Instr, arg int, offset int64) int64 {
	var align int64 = 1
	if attrs := call.Call().ArgAttrs; arg < len(attrs) {
		text, _ := attrs[arg].Get("align")
		align = max(ir.Field{Text: text}.Int(), 1)
	}
	return (align | offset) & -(align | offset)
}

func extractPiece(b *ir.Builder, whole ir.Value, pieces []piece, i int) ir.Value {
	part, p := whole, pieces[i]
	switch t := whole.Type(); {
	case len(pieces) == 1 && sameBits(t, p.typ):
	case t.IsInt():
		part = b.Cast(ir.OpTrunc, b.LShr(whole, ir.Int(t, 8*(p.offset-pieces[0].offset))), ir.IntType(p.typ.Bits()))
	case t.IsVector():
		part = b.ExtractElement(whole, ir.Int(ir.I64, int64(i)))
	default:
		part = b.ExtractValue(whole, i)
	}
	return b.Cast(ir.OpBitcast, part, p.typ)
}

func assemble(b *ir.Builder, t ir.Type, pieces []piece, values []ir.Value) ir.Value {
	if len(pieces) == 1 && sameBits(t, pieces[0].typ) {
		return b.Cast(ir.OpBitcast, values[0], t)
	}
	var whole ir.Value = ir.Poison(t)
	if t.IsInt() {
		whole = ir.Zero(t)
	}
	for i, p := range pieces {
		switch {
		case t.IsInt():
			part := b.Cast(ir.OpZExt, b.Cast(ir.OpBitcast, values[i], ir.IntType(p.typ.Bits())), t)
			whole = b.Or(whole, b.Shl(part, ir.Int(t, 8*(p.offset-pieces[0].offset))))
		case t.IsVector():
			whole = b.InsertElement(whole, b.Cast(ir.OpBitcast, values[i], t.Elem()), ir.Int(ir.I64, int64(i)))
		default:
			whole = b.InsertValue(whole, b.Cast(ir.OpBitcast, values[i], t.Member(i)), i)
		}
	}
	return whole
}
