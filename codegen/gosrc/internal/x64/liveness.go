package x64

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
		b.index, liveIn[i] = i, f.newSet()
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

// removeDeadCode drops the instructions whose results reach no store, comparison or division.
func (f *Func) removeDeadCode() {
	defs := make([][]*Instr, len(f.regs))
	needed := f.newSet()
	var work []Reg
	need := func(r Reg) {
		if !needed.has(r) {
			needed.add(r)
			work = append(work, r)
		}
	}
	for _, b := range f.Blocks {
		for i := range b.Instrs {
			if in := &b.Instrs[i]; in.dest() == 0 {
				in.eachUse(need)
			} else {
				defs[in.dest()] = append(defs[in.dest()], in)
			}
		}
	}
	for len(work) > 0 {
		r := work[len(work)-1]
		work = work[:len(work)-1]
		for _, in := range defs[r] {
			in.eachUse(need)
		}
	}
	f.deleteInstrs(func(in Instr) bool { return in.dest() != 0 && !needed.has(in.dest()) })
}

// removeDeadComparisons drops the comparisons whose flags nothing reads, and reports whether there were any.
// Whatever reads flags directly follows the instruction that set them.
func (f *Func) removeDeadComparisons() bool {
	found := false
	for _, b := range f.Blocks {
		kept := b.Instrs[:0]
		for i, in := range b.Instrs {
			read := b.Taken != nil
			if i+1 < len(b.Instrs) {
				read = b.Instrs[i+1].readsFlags()
			}
			if in.Role == Compares && !read {
				found = true
				continue
			}
			kept = append(kept, in)
		}
		b.Instrs = kept
	}
	return found
}

func (in *Instr) readsFlags() bool { return in.Op[:3] == "SET" || in.Op[:3] == "CMO" }

func (f *Func) deleteInstrs(dead func(Instr) bool) {
	for _, b := range f.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, dead)
	}
}
