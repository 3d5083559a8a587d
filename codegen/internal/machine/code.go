// Package machine holds machine code over virtual registers, and allocates the registers. It knows no instruction set
// and nothing of the IR: a folder below it describes a [Set] and selects its instructions.
package machine

import "slices"

// A Func is a function that gets its arguments and leaves its results in memory. Blocks[0] is its entry, and blocks are
// laid out in order.
type Func struct {
	Blocks []*Block
	// Frame is how many bytes the function's own slots take.
	Frame int

	set  *Set
	regs []regInfo // by Reg

	setMemory, unusedSets regSet
}

// A Block is straight-line code. It goes to Taken if the flags satisfy Cond, and otherwise to Next.
// Without a Next it returns.
type Block struct {
	Instrs []Instr
	// Test sets the flags for Cond. It is kept apart so that Instrs can grow after the branch is chosen, and joins them
	// in [Func.Allocate].
	Test        []Instr
	Cond        Cond
	Taken, Next *Block
	// Weight is how often the block is thought to run, compared with the others. Blocks of weight zero are laid out last.
	Weight float64
	// Preheader, if the block is in a loop that holds no other, is the block that always runs right before that loop.
	Preheader *Block

	index int
}

// An Instr is an instruction. One that reads the flags directly follows the comparison that sets them.
type Instr struct {
	Op   *Opcode
	Args []Operand // one for each of Op.Roles
	Cond Cond      // if Op reads the flags

	isCopy  bool // from the register in Args[0] to that in Args[1]
	isSpill bool // likewise, but one of the two is the memory of a spilled or cached value
}

type regInfo struct {
	bytes int
	home  *Operand // memory that always holds the value, if any
	class Class
	local bool // it holds a spilled value for the length of one loop
	short bool // spilling it gains nothing: it is a machine register, or was made by spilling
}

// NewFunc returns a function without blocks.
func NewFunc(set *Set) *Func {
	f := &Func{set: set, regs: make([]regInfo, set.lastRegister()+1)}
	for class, file := range set.Files {
		for _, r := range file.Registers {
			f.regs[r] = regInfo{class: Class(class), bytes: file.Bytes, short: true}
		}
	}
	return f
}

// NewReg returns a virtual register for so many bytes.
func (f *Func) NewReg(class Class, bytes int) Reg {
	f.regs = append(f.regs, regInfo{class: class, bytes: bytes})
	return Reg(len(f.regs) - 1)
}

// NewSlot returns memory in the frame.
func (f *Func) NewSlot(bytes int) Operand {
	switch { // vectors are reached in fewer steps if they are aligned
	case bytes%64 == 0:
		f.Frame = RoundUp(f.Frame, 64)
	case bytes%16 == 0:
		f.Frame = RoundUp(f.Frame, 16)
	}
	slot := Operand{Kind: InFrame, Value: int64(f.Frame)}
	f.Frame += bytes
	return slot
}

// Cache loads memory that never changes into a new register at the end of b. If registers run short, the register's
// users read that memory instead.
func (f *Func) Cache(b *Block, home Operand, class Class, bytes int) Reg {
	r := f.NewReg(class, bytes)
	f.regs[r].home = &home
	b.Instrs = append(b.Instrs, f.move(r, home, f.whole(r)))
	return r
}

// Copy returns an instruction that copies a register. The allocator tries to make it needless.
func (f *Func) Copy(from, to Reg) Instr {
	bytes := min(f.regs[from].bytes, f.regs[to].bytes)
	in := f.move(to, from.View(bytes), to.View(bytes))
	in.isCopy = true
	return in
}

// UsedArguments lists, in order, the arguments that the code reads or writes.
func (f *Func) UsedArguments() []int {
	var used []int
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			for _, arg := range in.Args {
				if arg.Kind == InArgument {
					used = append(used, int(arg.Value))
				}
			}
		}
	}
	slices.Sort(used)
	return slices.Compact(used)
}

// Changed lists, in order, the registers that the code writes.
func (f *Func) Changed() []Reg {
	changed := f.newSet()
	for _, b := range f.Blocks {
		for i := range b.Instrs {
			b.Instrs[i].eachDef(changed.add)
		}
	}
	return slices.Collect(changed.all())
}

func (f *Func) whole(r Reg) Operand { return r.View(f.regs[r].bytes) }

// move returns a move between two places that can hold r.
func (f *Func) move(r Reg, from, to Operand) Instr {
	file := &f.set.Files[f.regs[r].class]
	op := file.Copy
	switch {
	case from.IsMem():
		op = file.Load
	case to.IsMem():
		op = file.Store
	}
	return Instr{Op: op, Args: []Operand{from, to}, isSpill: from.IsMem() || to.IsMem()}
}

func (b *Block) successors() []*Block {
	switch {
	case b.Taken != nil:
		return []*Block{b.Taken, b.Next}
	case b.Next != nil:
		return []*Block{b.Next}
	}
	return nil
}

// eachDef visits the registers that in changes.
func (in *Instr) eachDef(visit func(Reg)) {
	for i := range in.Args {
		if arg := &in.Args[i]; arg.Kind == InRegister && in.Op.Roles[i]&Write != 0 {
			visit(arg.Base)
		}
	}
	for _, r := range in.Op.Implicit {
		visit(r)
	}
}

// eachUse visits the registers that in reads, those of its addresses too.
func (in *Instr) eachUse(visit func(Reg)) {
	for i := range in.Args {
		arg := &in.Args[i]
		if arg.Base != 0 && (arg.Kind != InRegister || in.Op.Roles[i]&Read != 0) {
			visit(arg.Base)
		}
		if arg.Index != 0 {
			visit(arg.Index)
		}
	}
	for _, r := range in.Op.Implicit {
		visit(r)
	}
}

func (in *Instr) rename(to func(Reg) Reg) {
	for i := range in.Args {
		arg := &in.Args[i]
		if arg.Base != 0 {
			arg.Base = to(arg.Base)
		}
		if arg.Index != 0 {
			arg.Index = to(arg.Index)
		}
	}
}

func (f *Func) deleteInstrs(dead func(Instr) bool) {
	for _, b := range f.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, dead)
	}
}
