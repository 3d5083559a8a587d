package machine

import (
	"iter"
	"math/bits"
	"slices"
)

type regSet []uint64

func (f *Func) newSet() regSet { return make(regSet, (len(f.regs)+63)/64) }

func (s regSet) has(r Reg) bool { return s[r>>6]>>(r&63)&1 != 0 }
func (s regSet) add(r Reg)      { s[r>>6] |= 1 << (r & 63) }
func (s regSet) remove(r Reg)   { s[r>>6] &^= 1 << (r & 63) }

func (s regSet) all() iter.Seq[Reg] {
	return func(yield func(Reg) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(Reg(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

func (s regSet) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// recycleSets makes room for the sets of one graph. Those of the last one are then invalid.
func (f *Func) recycleSets() {
	words := (len(f.regs) + len(f.set.Files) + 2*len(f.Blocks)) * len(f.newSet())
	if words > len(f.setMemory) {
		f.setMemory = make(regSet, words+words/4) // spilling adds registers
	}
	f.unusedSets = f.setMemory[:words]
	clear(f.unusedSets)
}

// newSets returns empty sets from that room.
func (f *Func) newSets(count int) []regSet {
	size := (len(f.regs) + 63) / 64
	memory := f.unusedSets[:count*size]
	f.unusedSets = f.unusedSets[count*size:]
	return slices.AppendSeq(make([]regSet, 0, count), slices.Chunk(memory, size))
}

// walkBack visits the instructions of each block from last to first, with the registers that are live after each.
func (f *Func) walkBack(visit func(b *Block, in *Instr, live regSet)) {
	// A block needs what it reads before it writes it, and what its successors need unless it writes that.
	liveIn := f.newSets(len(f.Blocks))
	written := f.newSets(len(f.Blocks))
	for i, b := range f.Blocks {
		b.index = i
		for j := len(b.Instrs) - 1; j >= 0; j-- {
			b.Instrs[j].eachDef(func(r Reg) {
				written[i].add(r)
				liveIn[i].remove(r)
			})
			b.Instrs[j].eachUse(liveIn[i].add)
		}
	}
	live := f.newSet()
	findLiveOut := func(b *Block) {
		clear(live)
		for _, next := range [...]*Block{b.Taken, b.Next} {
			if next == nil {
				continue
			}
			for i, word := range liveIn[next.index] {
				live[i] |= word
			}
		}
	}
	// What is live into a block only grows, so this ends. Each round carries it over one more back edge.
	for changed := true; changed; {
		changed = false
		for i, b := range slices.Backward(f.Blocks) {
			findLiveOut(b)
			for j, word := range live {
				if added := word &^ written[i][j] &^ liveIn[i][j]; added != 0 {
					liveIn[i][j] |= added
					changed = true
				}
			}
		}
	}
	for _, b := range f.Blocks {
		findLiveOut(b)
		for i := len(b.Instrs) - 1; i >= 0; i-- {
			in := &b.Instrs[i]
			visit(b, in, live)
			in.eachDef(live.remove)
			in.eachUse(live.add)
		}
	}
}
