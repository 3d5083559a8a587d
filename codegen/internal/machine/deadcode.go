package machine

// removeDeadCode drops the instructions whose results reach no effect and no branch.
func (f *Func) removeDeadCode() {
	f.removeUnneededResults()
	for f.removeUnreadComparisons() {
		f.removeUnneededResults()
	}
}

func (f *Func) removeUnneededResults() {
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
			in := &b.Instrs[i]
			in.eachDef(func(r Reg) { defs[r] = append(defs[r], in) })
			if in.Op.Has(HasEffect | Compares) {
				in.eachUse(need)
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
	f.deleteInstrs(func(in Instr) bool {
		isNeeded := in.Op.Has(HasEffect | Compares)
		in.eachDef(func(r Reg) { isNeeded = isNeeded || needed.has(r) })
		return !isNeeded
	})
}

// removeUnreadComparisons drops the comparisons whose flags nothing reads, and reports whether there were any.
func (f *Func) removeUnreadComparisons() bool {
	found := false
	for _, b := range f.Blocks {
		kept := b.Instrs[:0]
		for i, in := range b.Instrs {
			isRead := b.Taken != nil
			if i+1 < len(b.Instrs) {
				isRead = b.Instrs[i+1].Op.Has(ReadsFlags)
			}
			if in.Op.Has(Compares) && !isRead {
				found = true
				continue
			}
			kept = append(kept, in)
		}
		b.Instrs = kept
	}
	return found
}
