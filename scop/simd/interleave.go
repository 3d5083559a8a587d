package simd

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
)

// A Bundle is loads, or stores, of the channels of one pixel, which a vector loop makes as one access.
//
// In "for x: out[x] = p[4x] + p[4x + 2]" the loads have the period 4 and the channels 0 and 2. Eight lanes load
// 32 bytes at once, and take every fourth.
type Bundle struct {
	// Channels has an operation for each element of a period, or nil for a gap. Only loads without a guard leave gaps.
	// These reach into the iteration after the last lane, which must therefore be there.
	Channels []*scop.Op
	// Last is the store at which all of them happen.
	Last *scop.Op
	// AsInteger says that each lane's channels are taken as one integer. Otherwise vectors are shuffled.
	AsInteger bool
	// InBlocks says that RowBytes of each pixel are loaded at a time and transposed, which needs no long shuffle.
	InBlocks bool
	// InTwo says that pixels of three channels are accessed as two vectors that overlap: 24 bytes as the first 16 and the last 16.
	InTwo bool
}

// A Channel is an operation's place in a bundle.
type Channel struct {
	*Bundle
	Index int
}

// HasGaps reports whether some element of the period is not accessed.
func (b *Bundle) HasGaps() bool { return slices.Contains(b.Channels, nil) }

// maxPeriod bounds the elements of a pixel.
const maxPeriod = 8

// Interleaved finds the bundles among operations that run one after another, for the same values of the iterators. Period
// says by how many elements an access advances along its row from lane to lane, or else zero.
func Interleaved(ops []*scop.Op, period func(*scop.Op) int64, lanes int, t target.Target) map[*scop.Op]Channel {
	channels := map[*scop.Op]Channel{}
	for _, op := range ops {
		a := op.Access
		if _, taken := channels[op]; taken || a == nil || !a.HasSubscripts() || a.Array.Kind != scop.Memory || op.Type != a.Array.Elem || op.Type == ir.I1 {
			continue
		}
		size := period(op)
		if size < 2 || size > maxPeriod {
			continue
		}
		pixel := int(size) * op.Type.Bits()
		b := &Bundle{Channels: make([]*scop.Op, size), AsInteger: pixel&(pixel-1) == 0 && pixel <= 64 && pixel*lanes <= t.WidestVector()}
		b.InTwo = t.SimpleBackEnd && size == 3 && 2*lanes*op.Type.Bits() <= t.WidestVector()
		b.InBlocks = t.SimpleBackEnd && !b.AsInteger && op.Kind == scop.Load && fitsBlocks(op, lanes) && int(size)%RowElements(op) == 0
		// Only LLVM has shuffles of any length, and only integers can be masked as a whole.
		if !b.AsInteger && (t.SimpleBackEnd && !b.InBlocks && !b.InTwo || op.Guard != nil) {
			continue
		}
		found := b.gather(op, ops, channels)
		if b.HasGaps() && (op.Kind == scop.Store || op.Guard != nil) || op.Kind == scop.Store && !b.canWait(ops) ||
			op.Kind == scop.Load && op.Guard != nil && !b.canLead(ops, op) {
			continue
		}
		for member, index := range found {
			channels[member] = Channel{b, index}
		}
	}
	return channels
}

// gather fills the channels with the operations that are like op and lie in one period with it, and returns their places.
func (b *Bundle) gather(op *scop.Op, ops []*scop.Op, taken map[*scop.Op]Channel) map[*scop.Op]int {
	size := int64(len(b.Channels))
	offsets := map[*scop.Op]int64{}
	var least int64
	for _, other := range ops {
		if _, isTaken := taken[other]; isTaken || other.Kind != op.Kind || other.Guard != op.Guard || other.Type != op.Type {
			continue
		}
		if offset, ok := distance(op, other); ok {
			offsets[other] = offset
			least = min(least, offset)
		}
	}
	start := least + -least/size*size
	places := map[*scop.Op]int{}
	for _, other := range ops {
		if offset, ok := offsets[other]; ok && offset >= start && offset < start+size {
			places[other] = int(offset - start)
			b.Channels[offset-start] = other
			b.Last = other
		}
	}
	return places
}

// distance returns by how many elements one access lies behind another in the same row, if that is constant.
func distance(from, to *scop.Op) (int64, bool) {
	a := from.Access
	b := to.Access
	if a.Array != b.Array || !a.HasSubscripts() || !b.HasSubscripts() || !slices.Equal(a.Loose, b.Loose) || !slices.Equal(from.Indices(), to.Indices()) {
		return 0, false
	}
	var elements int64
	for dim, subscript := range a.Subscripts {
		gap, constant := b.Subscripts[dim].WithName(a.Stmt.Name).Sub(subscript).AsConstant()
		if !constant || elements != 0 {
			return 0, false
		}
		elements = gap
	}
	return elements, true
}

// canWait reports whether each store can be put off until the last: nothing in between may touch its element.
func (b *Bundle) canWait(ops []*scop.Op) bool {
	var waiting []*scop.Op
	for _, op := range ops[:slices.Index(ops, b.Last)+1] {
		if op.Access != nil && slices.ContainsFunc(waiting, func(store *scop.Op) bool { return mayMeet(store, op) }) {
			return false
		}
		if slices.Contains(b.Channels, op) {
			waiting = append(waiting, op)
		}
	}
	return !slices.ContainsFunc(ops, func(op *scop.Op) bool {
		return op.Kind == scop.Store && !slices.Contains(b.Channels, op) && slices.ContainsFunc(b.Channels, func(store *scop.Op) bool { return mayMeet(store, op) })
	})
}

// canLead reports whether all loads can be made with the first: nothing that is stored meanwhile is loaded afterwards.
func (b *Bundle) canLead(ops []*scop.Op, first *scop.Op) bool {
	for i, store := range ops {
		isLoaded := func(op *scop.Op) bool { return op.Kind == scop.Load && op.Guard == first.Guard && mayMeet(store, op) }
		if store.Kind == scop.Store && store.Access.Array == first.Access.Array && slices.ContainsFunc(ops[i:slices.Index(ops, b.Last)+1], isLoaded) {
			return false
		}
		if store == b.Last {
			break
		}
	}
	return true
}

func mayMeet(store, other *scop.Op) bool {
	elements, known := distance(store, other)
	return store.Access.Array == other.Access.Array && (!known || elements == 0 || other.Type != store.Type)
}
