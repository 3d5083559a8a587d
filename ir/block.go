package ir

import (
	"iter"
	"slices"
	"strconv"
)

// A Block is a basic block: phis, other instructions, and one terminator.
//
// A block's predecessors follow the terminators that name it, with one entry for each edge. Phis name their incoming
// blocks, with one entry for each edge too, and change only where a method says so.
type Block struct {
	Name string // digits for a block that LLVM text left unnamed

	fn           *Func
	id           int
	prev, next   *Block
	first, last  *Instr
	preds        []*Block
	pending      []*DebugRecord // records that wait for an instruction to follow them
	ordered      bool           // the instructions' order fields increase
	addressTaken bool
}

// Func returns the block's function, or nil once the block is erased.
func (b *Block) Func() *Func { return b.fn }

// ID returns a number below Func.NumBlocks that no other block of the function has.
func (b *Block) ID() int { return b.id }

// String returns the block's name, or one made from its ID.
func (b *Block) String() string {
	if b.Name == "" {
		return "bb" + strconv.Itoa(b.id)
	}
	return b.Name
}

// AddressTaken reports whether a blockaddress constant names the block. Such a block must not be erased or merged.
func (b *Block) AddressTaken() bool { return b.addressTaken }

// First returns the first instruction, or nil.
func (b *Block) First() *Instr { return b.first }

// Last returns the last instruction, or nil.
func (b *Block) Last() *Instr { return b.last }

// FirstNonPhi returns the first instruction that is not a phi, or nil.
func (b *Block) FirstNonPhi() *Instr {
	in := b.first
	for in != nil && in.Op == OpPhi {
		in = in.next
	}
	return in
}

// IsPad reports whether the block begins with a landing pad or another exception pad. The edges into it cannot be split
// or redirected, and nothing but phis may come before the pad.
func (b *Block) IsPad() bool {
	in := b.FirstNonPhi()
	if in == nil || in.Op != OpOther {
		return false
	}
	switch in.Mnemonic() {
	case "landingpad", "catchpad", "cleanuppad", "catchswitch":
		return true
	}
	return false
}

// Term returns the terminator, or nil if there is none yet.
func (b *Block) Term() *Instr {
	if b.last != nil && b.last.IsTerminator() {
		return b.last
	}
	return nil
}

// Preds returns the source of each edge into the block.
func (b *Block) Preds() []*Block { return b.preds }

// Succs returns the target of each edge out of the block.
func (b *Block) Succs() []*Block {
	if b.last == nil {
		return nil
	}
	return b.last.Succs()
}

// Instrs visits the instructions in order. The loop may erase or move the current one, but not the next.
func (b *Block) Instrs() iter.Seq[*Instr] {
	return func(yield func(*Instr) bool) {
		for in := b.first; in != nil; {
			next := in.next
			if !yield(in) {
				return
			}
			in = next
		}
	}
}

// Phis visits the phis in order. The loop may erase the current one.
func (b *Block) Phis() iter.Seq[*Instr] {
	return func(yield func(*Instr) bool) {
		for in := range b.Instrs() {
			if in.Op != OpPhi || !yield(in) {
				return
			}
		}
	}
}

// Append puts in at the end of the block, taking it from where it was.
func (b *Block) Append(in *Instr) { b.insert(in, nil) }

// Prepend puts in at the very start of the block, taking it from where it was.
func (b *Block) Prepend(in *Instr) { b.insert(in, b.first) }

func (b *Block) insert(in, before *Instr) {
	if in == before {
		return
	}
	if in.Func() != b.fn {
		b.fn.number(in)
	}
	in.detach()
	in.block, in.next = b, before
	if before == nil {
		in.prev, b.last = b.last, in
	} else {
		in.prev, before.prev = before.prev, in
	}
	if in.prev == nil {
		b.first, in.order = in, 0
	} else {
		in.prev.next, in.order = in, in.prev.order+1
	}
	b.ordered = b.ordered && before == nil
	for _, s := range in.Succs() {
		s.preds = append(s.preds, b)
	}
	if b.pending != nil && before == nil && in.Op != OpPhi {
		in.SetDebugRecords(append(b.pending, in.DebugRecords()...))
		b.pending = nil
	}
	b.fn.edits++
}

func (b *Block) removePred(pred *Block) {
	for i, p := range slices.Backward(b.preds) {
		if p == pred {
			b.preds = slices.Delete(b.preds, i, i+1)
			return
		}
	}
}

// MoveAfter puts the block after prev, which may be in another function.
func (b *Block) MoveAfter(prev *Block) {
	if b != prev {
		b.fn.unlink(b)
		prev.fn.link(b, prev)
	}
}

// MoveBefore puts the block before next, which may be in another function.
func (b *Block) MoveBefore(next *Block) {
	if b != next {
		b.fn.unlink(b)
		next.fn.link(b, next.prev)
	}
}

// Erase removes the block, its instructions and its entries in its successors' phis. Remaining uses of its values
// become poison. Any edge into it must come from a block that is also going to be erased.
func (b *Block) Erase() {
	for _, s := range b.Succs() {
		s.RemovePhiEdge(b)
	}
	for b.last != nil {
		b.last.SetDebugRecords(nil)
		b.last.Erase()
	}
	b.fn.unlink(b)
	b.fn = nil
}

// RemovePhiEdge removes one entry for pred from each of the block's phis.
func (b *Block) RemovePhiEdge(pred *Block) {
	for phi := range b.Phis() {
		if i := slices.Index(phi.blocks, pred); i >= 0 {
			phi.RemoveIncoming(i)
		}
	}
}

// ReplacePhiPred makes the block's phis name to wherever they named from.
func (b *Block) ReplacePhiPred(from, to *Block) {
	for phi := range b.Phis() {
		for i, p := range phi.blocks {
			if p == from {
				phi.SetIncomingBlock(i, to)
			}
		}
	}
}

// ReplaceSucc turns every edge from b to from into an edge to to. It changes no phi.
func (b *Block) ReplaceSucc(from, to *Block) {
	for i, s := range b.Succs() {
		if s == from {
			b.last.SetSucc(i, to)
		}
	}
}

// SplitBefore moves at, which is not a phi, and all that follows it to a new block, and ends b with a branch there.
// The successors' phis are updated.
func (b *Block) SplitBefore(at *Instr, name string) *Block {
	tail := &Block{Name: name}
	b.fn.link(tail, b)
	br := NewInstr(OpBr, Void)
	br.AddSucc(tail)
	br.CopyLoc(at)
	tail.takeFrom(b, at)
	b.Append(br)
	return tail
}

// Absorb merges into b the block succ, whose only predecessor it is and which is its only successor.
func (b *Block) Absorb(succ *Block) {
	for phi := range succ.Phis() {
		phi.ReplaceAllUsesWith(phi.Arg(0))
		phi.Erase()
	}
	b.last.Erase()
	b.takeFrom(succ, succ.first)
	succ.Erase()
}

// takeFrom moves the instructions of from, starting at first, to the end of b, with their debug records and edges.
func (b *Block) takeFrom(from *Block, first *Instr) {
	for in := first; in != nil; {
		next, records := in.next, in.DebugRecords()
		in.SetDebugRecords(nil)
		b.Append(in)
		if records != nil {
			in.SetDebugRecords(append(slices.Clip(in.DebugRecords()), records...))
		}
		in = next
	}
	for _, s := range b.Succs() {
		s.ReplacePhiPred(from, b)
	}
}

// SplitEdge puts a new block on the edge to successor i, and updates that successor's phis.
func (b *Block) SplitEdge(i int, name string) *Block {
	to := b.Succs()[i]
	mid := &Block{Name: name}
	b.fn.link(mid, b)
	br := NewInstr(OpBr, Void)
	br.AddSucc(to)
	br.CopyLoc(b.last)
	mid.Append(br)
	b.last.SetSucc(i, mid)
	for phi := range to.Phis() {
		phi.blocks[slices.Index(phi.blocks, b)] = mid
	}
	return mid
}

// SplitPreds sends every edge from preds to b through one new block, which gets phis where their values differ.
func (b *Block) SplitPreds(preds []*Block, name string) *Block {
	mid := &Block{Name: name}
	b.fn.link(mid, b.prev)
	moved := make(map[*Block]bool, len(preds))
	for _, p := range slices.Clone(preds) {
		moved[p] = true
		p.ReplaceSucc(b, mid)
	}
	for phi := range b.Phis() {
		merge := NewInstr(OpPhi, phi.typ)
		merge.Name = phi.Name
		for i := len(phi.args) - 1; i >= 0; i-- {
			if moved[phi.blocks[i]] {
				merge.AddIncoming(phi.Incoming(i))
				phi.RemoveIncoming(i)
			}
		}
		if len(merge.args) > 0 && !slices.ContainsFunc(merge.args, func(v Value) bool { return v != merge.args[0] }) {
			phi.AddIncoming(merge.args[0], mid)
			merge.Erase()
		} else {
			mid.Append(merge)
			phi.AddIncoming(merge, mid)
		}
	}
	br := NewInstr(OpBr, Void)
	br.AddSucc(b)
	if in := b.FirstNonPhi(); in != nil {
		br.CopyLoc(in)
	}
	mid.Append(br)
	return mid
}
