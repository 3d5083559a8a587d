package machine

import "slices"

// A spiller is step 4 of [Func.Allocate].
type spiller struct {
	*Func
	slots []Operand // by Reg: where it lives from now on, if it is spilled
}

// spill moves registers to memory. Instructions read the memory directly where they can.
func (f *Func) spill(victims []Reg) {
	s := spiller{f, make([]Operand, len(f.regs))}
	for _, r := range victims {
		switch {
		case s.isSpilled(r):
		case f.regs[r].home != nil:
			s.slots[r] = *f.regs[r].home
		default:
			s.slots[r] = f.NewSlot(f.regs[r].bytes)
		}
	}
	f.deleteInstrs(s.loadsFromHome)
	s.loadBeforeLoops()
	for _, b := range f.Blocks {
		if !slices.ContainsFunc(b.Instrs, s.namesSpilled) {
			continue
		}
		out := make([]Instr, 0, len(b.Instrs))
		for _, in := range b.Instrs {
			out = s.appendRewritten(out, in)
		}
		b.Instrs = out
	}
}

func (s spiller) isSpilled(r Reg) bool { return int(r) < len(s.slots) && s.slots[r].IsMem() }

func (s spiller) namesSpilled(in Instr) bool {
	return slices.ContainsFunc(in.Args, func(arg Operand) bool { return s.isSpilled(arg.Base) || s.isSpilled(arg.Index) })
}

// loadsFromHome reports whether in fills a register that is now left in its home.
func (s spiller) loadsFromHome(in Instr) (found bool) {
	in.eachDef(func(r Reg) { found = found || s.isSpilled(r) && s.regs[r].home != nil })
	return found
}

// A regInLoop names its loop by the preheader.
type regInLoop struct {
	reg       Reg
	preheader *Block
}

// changesOfLoops returns, by preheader, the registers that each innermost loop writes.
func (f *Func) changesOfLoops() map[*Block]regSet {
	changes := map[*Block]regSet{}
	for _, b := range f.Blocks {
		if b.Preheader == nil {
			continue
		}
		if changes[b.Preheader] == nil {
			changes[b.Preheader] = f.newSet()
		}
		for i := range b.Instrs {
			b.Instrs[i].eachDef(changes[b.Preheader].add)
		}
	}
	return changes
}

// loadsAhead reports whether r, if it were spilled, would be loaded for b before the loop that b is in.
func (f *Func) loadsAhead(r Reg, b *Block, changes map[*Block]regSet) bool {
	return b.Preheader != nil && !f.regs[r].local && !changes[b.Preheader].has(r)
}

func (s spiller) loadBeforeLoops() {
	changes := s.changesOfLoops()
	locals := map[regInLoop]Reg{}
	for _, b := range s.Blocks {
		local := func(r Reg) Reg {
			if !s.isSpilled(r) || !s.loadsAhead(r, b, changes) {
				return r
			}
			key := regInLoop{r, b.Preheader}
			if locals[key] == 0 {
				locals[key] = s.Cache(b.Preheader, s.slots[r], s.regs[r].class, s.regs[r].bytes)
				s.regs[locals[key]].local = true
			}
			return locals[key]
		}
		for i := range b.Instrs {
			b.Instrs[i].rename(local)
		}
	}
}

// appendRewritten appends in, with the loads and stores that it needs.
func (s spiller) appendRewritten(out []Instr, in Instr) []Instr {
	if in.isCopy {
		from := in.Args[0]
		to := in.Args[1]
		switch {
		case s.isSpilled(from.Base) && !s.isSpilled(to.Base):
			return append(out, s.move(to.Base, s.slots[from.Base], to))
		case s.isSpilled(to.Base) && !s.isSpilled(from.Base):
			return append(out, s.move(to.Base, from, s.slots[to.Base]))
		}
	} else {
		s.readFromMemory(&in)
	}

	var standIns map[Reg]Reg
	standIn := func(r Reg) Reg {
		if !s.isSpilled(r) {
			return r
		}
		if standIns == nil {
			standIns = map[Reg]Reg{}
		}
		if standIns[r] == 0 {
			standIns[r] = s.NewReg(s.regs[r].class, s.regs[r].bytes)
			s.regs[standIns[r]].short = true
		}
		return standIns[r]
	}
	in.eachUse(func(r Reg) {
		if s.isSpilled(r) && standIns[r] == 0 {
			out = append(out, s.move(r, s.slots[r], s.whole(standIn(r))))
		}
	})
	out = append(out, in)
	in.eachDef(func(r Reg) {
		if s.isSpilled(r) {
			out = append(out, s.move(r, s.whole(standIn(r)), s.slots[r]))
		}
	})
	in.rename(standIn) // the instruction in out has the same Args
	return out
}

// readFromMemory puts the slot of one spilled register in its place, if the opcode allows that.
func (s spiller) readFromMemory(in *Instr) {
	if slices.ContainsFunc(in.Args, Operand.IsMem) {
		return
	}
	canRead := func(place int, arg Operand) bool {
		if in.Op.Roles[place] != Read|Memory || !s.isSpilled(arg.Reg()) {
			return false
		}
		// go vet objects to reading a part of an argument.
		return s.slots[arg.Base].Kind != InArgument || int(arg.Width) == s.regs[arg.Base].bytes
	}
	if in.Op.Has(Commutes) && !canRead(0, in.Args[0]) && canRead(0, in.Args[1]) {
		in.Args[0], in.Args[1] = in.Args[1], in.Args[0]
	}
	for i, arg := range in.Args {
		if canRead(i, arg) {
			in.Args[i] = s.slots[arg.Base]
			return
		}
	}
}
