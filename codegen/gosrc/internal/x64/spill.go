package x64

import "slices"

// spill moves registers to memory. Instructions read the memory directly where they can.
func (f *Func) spill(victims []Reg) {
	slots := map[Reg]Operand{}
	for _, r := range victims {
		if _, done := slots[r]; done {
			continue
		}
		if slots[r] = f.regs[r].home; !slots[r].IsMem() {
			slots[r] = f.NewFrameSlot(f.regs[r].bytes)
		}
	}
	for _, b := range f.Blocks {
		var out []Instr
		for _, in := range b.Instrs {
			if slots[in.dest()].kind != inData {
				out = f.appendSpilled(out, in, slots)
			}
		}
		b.Instrs = out
	}
}

// appendSpilled appends in, with the loads and the store that it needs. These leave the flags alone.
func (f *Func) appendSpilled(out []Instr, in Instr, slots map[Reg]Operand) []Instr {
	spilled := func(r Reg) bool { return slots[r].IsMem() }
	if in.Role == copies {
		from, to := in.Args[0], in.Args[1]
		switch {
		case spilled(from.reg) && !spilled(to.reg):
			return append(out, f.transfer(to.reg, slots[from.reg], to))
		case spilled(to.reg) && !spilled(from.reg):
			return append(out, f.transfer(to.reg, from, slots[to.reg]))
		}
	}
	if !slices.ContainsFunc(in.Args, Operand.IsMem) {
		if in.Commutes && !spilled(in.Args[0].Reg()) && spilled(in.Args[1].Reg()) {
			in.Args[0], in.Args[1] = in.Args[1], in.Args[0]
		}
		for i, arg := range in.Args {
			if in.Memory>>i&1 != 0 && spilled(arg.Reg()) {
				in.Args[i] = slots[arg.reg]
				break
			}
		}
	}

	var temps map[Reg]Reg
	temp := func(r Reg) Reg {
		if !spilled(r) {
			return r
		}
		if temps == nil {
			temps = map[Reg]Reg{}
		}
		if temps[r] == 0 {
			temps[r] = f.NewReg(f.regs[r].bytes)
			f.regs[temps[r]].short = true
		}
		return temps[r]
	}
	in.eachUse(func(r Reg) {
		if spilled(r) && temps[r] == 0 {
			out = append(out, f.transfer(r, slots[r], f.whole(temp(r))))
		}
	})
	dest := in.dest()
	in.rename(temp)
	out = append(out, in)
	if spilled(dest) {
		out = append(out, f.transfer(dest, f.whole(temp(dest)), slots[dest]))
	}
	return out
}
