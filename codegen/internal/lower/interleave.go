package lower

import (
	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/simd"
)

// periodsOf says by how many elements each access of some runs advances along its row with v.
func periodsOf(runs []*looptree.Run, v int, varying map[*scop.Op]bool) func(*scop.Op) int64 {
	periods := map[*scop.Op]int64{}
	for _, run := range runs {
		for _, op := range run.Stmt.Body {
			if op.Access != nil {
				periods[op], _ = indexing{run, v, func(op *scop.Op) bool { return varying[op] }}.period(op)
			}
		}
	}
	return func(op *scop.Op) int64 { return periods[op] }
}

// pixels returns the address of the first lane's first channel.
func (n *instance) pixels(op *scop.Op, c simd.Channel) ir.Value {
	return n.pointer(n.elementOf(op, -int64(c.Index)*n.sizeOf(op.Type)))
}

// pixelType returns the type in which all channels of all lanes are accessed.
func (n *instance) pixelType(op *scop.Op, c simd.Channel) ir.Type {
	if c.AsInteger {
		return n.wideType(ir.IntType(len(c.Channels) * op.Type.Bits()))
	}
	return ir.VectorType(len(c.Channels)*n.lanes, op.Type)
}

// ofPixels describes an access to whole pixels, which are no better aligned than their channels.
func (n *instance) ofPixels(in *ir.Instr, op *scop.Op) *ir.Instr {
	in.Align = min(in.Align, n.b.Module().Layout.AlignOf(op.Type))
	return n.describe(in, op)
}

func (n *instance) loadChannel(op *scop.Op, c simd.Channel, guard ir.Value) ir.Value {
	if c.InBlocks {
		return n.loadFromBlock(op, c)
	}
	if c.InTwo {
		return n.loadFromTwo(op, c)
	}
	t := n.pixelType(op, c)
	var pixels ir.Value
	if n.varies(guard) {
		// Clean-up merges plain loads, but not these.
		if n.waiting[c.Last] == nil {
			n.waiting[c.Last] = n.valueWhen(n.anyLane(guard), func() ir.Value {
				return n.ofPixels(n.b.MaskedLoad(n.pixels(op, c), guard, ir.Zero(t)), op)
			})
		}
		pixels = n.waiting[c.Last]
	} else {
		pixels = n.valueWhen(guard, func() ir.Value { return n.ofPixels(n.b.Load(t, n.pixels(op, c)), op) })
	}
	if !c.AsInteger {
		picks := make([]int, n.lanes)
		for lane := range picks {
			picks[lane] = lane*len(c.Channels) + c.Index
		}
		return n.b.Shuffle(pixels, ir.Poison(t), picks)
	}
	shifted := n.shift(ir.OpLShr, pixels, c.Index*op.Type.Bits())
	return n.b.Cast(ir.OpBitcast, n.b.IntCast(shifted, n.wideType(ir.IntType(op.Type.Bits())), false), n.wideType(op.Type))
}

func (n *instance) shift(op ir.Op, pixels ir.Value, bits int) ir.Value {
	return n.b.Binary(op, 0, pixels, n.wide(ir.Int(pixels.Type().Scalar(), int64(bits))))
}

// half returns the address of the first or the second vector of a bundle that is accessed in two, and its first element.
func (n *instance) half(op *scop.Op, c simd.Channel, which int) (ir.Value, int) {
	first := which * n.lanes
	return n.pointer(n.elementOf(op, int64(first-c.Index)*n.sizeOf(op.Type))), first
}

func (n *instance) loadFromTwo(op *scop.Op, c simd.Channel) ir.Value {
	var halves [2]ir.Value
	for i := range halves {
		address, _ := n.half(op, c, i)
		halves[i] = n.ofPixels(n.b.Load(ir.VectorType(2*n.lanes, op.Type), address), op)
	}
	picks := make([]int, n.lanes)
	for lane := range picks {
		if picks[lane] = lane*len(c.Channels) + c.Index; picks[lane] >= 2*n.lanes {
			picks[lane] += n.lanes
		}
	}
	return n.b.Shuffle(halves[0], halves[1], picks)
}

func (n *instance) storeInTwo(op *scop.Op, c simd.Channel) {
	value := func(channel int) ir.Value { return n.waiting[c.Channels[channel]] }
	x := n.concatenate([]ir.Value{value(0), value(1)})
	y := n.concatenate([]ir.Value{value(2), value(2)})
	for i := range 2 {
		address, first := n.half(op, c, i)
		picks := make([]int, 2*n.lanes)
		for j := range picks {
			picks[j] = (first+j)%len(c.Channels)*n.lanes + (first+j)/len(c.Channels)
		}
		n.ofPixels(n.b.Store(n.b.Shuffle(x, y, picks), address), op)
	}
}

// loadFromBlock transposes the part of the pixels that has a channel. Clean-up merges what its neighbours have in common.
func (n *instance) loadFromBlock(op *scop.Op, c simd.Channel) ir.Value {
	column := c.Index % simd.RowElements(op)
	return n.transpose(op, n.lanes, func(lane int, row ir.Type) ir.Value {
		shift := int64(lane*len(c.Channels)-column) * n.sizeOf(op.Type)
		return n.ofPixels(n.b.Load(row, n.pointer(n.elementOf(op, shift))), op)
	})[column]
}

// storeChannel keeps a value until the bundle's last store, which writes all.
func (n *instance) storeChannel(op *scop.Op, c simd.Channel, v, guard ir.Value) {
	n.waiting[op] = n.wide(v)
	if op != c.Last {
		return
	}
	if c.InTwo {
		n.storeInTwo(op, c)
		return
	}
	var pixels ir.Value
	if c.AsInteger {
		pixels = n.joinAsIntegers(c.Channels, n.pixelType(op, c))
	} else {
		pixels = n.joinByShuffles(c.Channels)
	}
	store := func() { n.ofPixels(n.b.Store(pixels, n.pixels(op, c)), op) }
	if !n.varies(guard) {
		n.when(guard, store)
		return
	}
	n.when(n.anyLane(guard), func() {
		n.either(n.allLanes(guard), store, func() { n.ofPixels(n.b.MaskedStore(pixels, n.pixels(op, c), guard), op) })
	})
}

func (n *instance) joinAsIntegers(channels []*scop.Op, t ir.Type) (pixels ir.Value) {
	for i, op := range channels {
		// One channel that is poison must not spoil the others.
		frozen := n.b.Insert(ir.NewInstr(ir.OpFreeze, n.wideType(op.Type), n.waiting[op]))
		bits := n.b.IntCast(n.bitsOf(frozen), t, false)
		placed := n.shift(ir.OpShl, bits, i*op.Type.Bits())
		pixels = optional(pixels, placed, func() ir.Value { return n.b.Binary(ir.OpOr, 0, pixels, placed) })
	}
	return pixels
}

// joinByShuffles puts the channels one behind another, and then interleaves them, which is the form that LLVM knows.
func (n *instance) joinByShuffles(channels []*scop.Op) ir.Value {
	var parts []ir.Value
	for _, op := range channels {
		parts = append(parts, n.waiting[op])
	}
	all := n.concatenate(parts)
	picks := make([]int, len(channels)*n.lanes)
	for i := range picks {
		picks[i] = i%len(channels)*n.lanes + i/len(channels)
	}
	return n.b.Shuffle(all, ir.Poison(all.Type()), picks)
}
