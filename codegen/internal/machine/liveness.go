package machine

import (
	"iter"
	"math/bits"
	"slices"
)

type regSet []uint64

func (f *Func) newSet() regSet { return make(regSet, (len(f.regs)+63)/64) }

func (s regSet) has(r Reg) bool { return s[r/64]>>(r%64)&1 != 0 }
func (s regSet) add(r Reg)      { s[r/64] |= 1 << (r % 64) }
func (s regSet) remove(r Reg)   { s[r/64] &^= 1 << (r % 64) }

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

// walkBack visits the instructions of each block from last to first, with the registers that are live after each.
func (f *Func) walkBack(visit func(b *Block, in *Instr, live regSet)) {
	liveIn := make([]regSet, len(f.Blocks))
	for i, b := range f.Blocks {
		b.index = i
		liveIn[i] = f.newSet()
	}
	live := f.newSet()
	scan := func(b *Block, visit func(*Block, *Instr, regSet)) {
		clear(live)
		for _, next := range b.successors() {
			for i, word := range liveIn[next.index] {
				live[i] |= word
			}
		}
		for i := len(b.Instrs) - 1; i >= 0; i-- {
			in := &b.Instrs[i]
			visit(b, in, live)
			in.eachDef(live.remove)
			in.eachUse(live.add)
		}
	}
	// What is live into a block only grows, so this ends. Each round carries it over one more back edge.
	for changed := true; changed; {
		changed = false
		for i, b := range slices.Backward(f.Blocks) {
			scan(b, func(*Block, *Instr, regSet) {})
			if !slices.Equal(live, liveIn[i]) {
				copy(liveIn[i], live)
				changed = true
			}
		}
	}
	for _, b := range f.Blocks {
		scan(b, visit)
	}
}
