package transform

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/loops"
)

// A cell is a fixed place in memory that holds one of the pointers which a loop exchanges: a field, a global, or the start
// of a vector.
type cell struct {
	base          ir.Value
	offset        int64
	loads, stores []*ir.Instr
	// sources has the cell from which each store takes its pointer.
	sources []*cell
}

// findCells returns the cells whose pointers a loop only moves among them, if it can keep those in variables as well.
func findCells(l *loops.Loop, forest *loops.Forest) []*cell {
	if len(l.Children) == 0 || !movesPointers(l, forest) {
		return nil
	}
	var cells []*cell
	of := map[ir.Value]*cell{}
	accesses := accessesOf(l)
	for _, in := range accesses {
		if in.Addr() == nil || in.AccessType() != ir.Ptr {
			continue
		}
		base, offset := alias.ConstOffset(in.Func().Module().Layout, in.Addr())
		if !l.Invariant(base) {
			continue
		}
		i := slices.IndexFunc(cells, func(c *cell) bool { return c.base == base && c.offset == offset })
		if i < 0 {
			i = len(cells)
			cells = append(cells, &cell{base: base, offset: offset})
		}
		c := cells[i]
		if of[in] = c; in.Op == ir.OpLoad {
			c.loads = append(c.loads, in)
		} else {
			c.stores = append(c.stores, in)
			c.sources = append(c.sources, of[in.Arg(0)])
		}
	}
	cells = slices.DeleteFunc(cells, func(c *cell) bool { return len(c.stores) == 0 })
	aa := alias.New(l.Header.Func())
	aa.IgnoreScopes = true
	for _, c := range cells {
		isForeign := func(source *cell) bool { return !slices.Contains(cells, source) }
		overwrites := func(in *ir.Instr) bool {
			return of[in] != c && !c.isPairedWith(of[in]) && slices.ContainsFunc(c.loads, func(load *ir.Instr) bool {
				return aa.ModRef(in, aa.LocationOf(load)).Writes()
			})
		}
		if len(c.loads) == 0 || slices.ContainsFunc(c.sources, isForeign) || slices.ContainsFunc(accesses, overwrites) ||
			!c.isReadable(aa) && !c.isAlwaysReached(l) {
			return nil
		}
	}
	return cells
}

// movesPointers reports whether l itself, outside its inner loops, stores a pointer that it has loaded.
func movesPointers(l *loops.Loop, forest *loops.Forest) bool {
	for _, b := range l.Blocks() {
		for in := range b.Instrs() {
			if forest.Of(b) != l {
				break
			}
			if in.Op == ir.OpStore && in.AccessType() == ir.Ptr && ir.AsInstr(in.Arg(0), ir.OpLoad) != nil {
				return true
			}
		}
	}
	return false
}

// isPairedWith reports whether two aligned cells take their pointers only from each other. It does no harm if they are
// the same cell, since nothing changes then.
func (c *cell) isPairedWith(other *cell) bool {
	isThird := func(source *cell) bool { return source != c && source != other }
	isUnaligned := func(in *ir.Instr) bool { return in.Align < in.Func().Module().Layout.SizeOf(ir.Ptr) }
	return other != nil && !slices.ContainsFunc(slices.Concat(c.sources, other.sources), isThird) &&
		!slices.ContainsFunc(slices.Concat(c.loads, c.stores, other.stores), isUnaligned)
}

func (c *cell) isReadable(aa *alias.Analysis) bool {
	load := c.loads[0]
	return aa.Readable(load.Addr(), load.Func().Module().Layout.SizeOf(ir.Ptr), max(load.Align, 1))
}

// isAlwaysReached reports whether the cell is written in each iteration that passes the test at the top, if there is one, and
// is not read before that test.
func (c *cell) isAlwaysReached(l *loops.Loop) bool {
	exiting := l.Exiting()
	if len(exiting) != 1 || c.stores[0].Block() != l.Latch() {
		return false
	}
	if exiting[0] == l.Latch() {
		return true
	}
	_, test := openingTest(l)
	return len(test) > 0 && !slices.ContainsFunc(c.loads, func(load *ir.Instr) bool { return slices.Contains(test, load) })
}

// openingTest returns the start of an iteration up to its one exit, if that has no effects.
func openingTest(l *loops.Loop) (*lookahead, []*ir.Instr) {
	ahead := &lookahead{loop: l}
	ahead.findOpening()
	return ahead, ahead.opening[:slices.Index(ahead.opening, l.Exiting()[0].Term())+1]
}

// holdInVariables has the loads of the cells read variables. The stores stay, so memory is never behind.
func holdInVariables(l *loops.Loop, cells []*cell) {
	preheader := l.Preheader()
	entry := preheader.SplitBefore(preheader.Term(), "cells")
	preheader.Term().Erase()
	b := ir.NewBuilder(preheader)
	b.CopyLoc(entry.Term())
	slots := map[*cell]*ir.Instr{}
	fill := func(c *cell) {
		first := b.Load(ir.Ptr, b.PtrAdd(c.base, ir.Int(ir.I64, c.offset)))
		first.Align, first.Name = c.loads[0].Align, c.loads[0].Name
		b.Store(first, slots[c])
	}
	var guarded []*cell // may not be there unless the loop has an iteration
	aa := alias.New(preheader.Func())
	for _, c := range cells {
		slots[c] = newSlot(c.loads[0], ir.Ptr)
		if c.isReadable(aa) || l.Exiting()[0] == l.Latch() {
			fill(c)
		} else {
			b.Store(ir.Zero(ir.Ptr), slots[c])
			guarded = append(guarded, c)
		}
	}
	if guarded != nil {
		ahead, test := openingTest(l)
		ahead.probe(b, len(test), entry)
	}
	for _, c := range guarded {
		fill(c)
	}
	b.Br(entry)
	for _, c := range cells {
		for _, store := range c.stores {
			ir.BuilderBefore(store).Store(store.Arg(0), slots[c])
		}
	}
	for _, c := range cells {
		for _, load := range c.loads {
			replace(load, ir.BuilderBefore(load).Load(ir.Ptr, slots[c]))
		}
	}
}
