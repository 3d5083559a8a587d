// Package x64 holds amd64 machine code over virtual registers, allocates the registers and prints it through avo.
// It knows nothing of the IR. avo's own allocator is not used, because it neither spills nor coalesces.
package x64

// A Reg is a virtual register. The zero Reg is no register.
type Reg int32

// AX and DX stand for those machine registers, which multiplication and division name implicitly.
const (
	AX Reg = 1 + iota
	DX
	firstVirtual
)

type operandKind uint8

const (
	inRegister operandKind = iota + 1
	immediate
	inMemory
	inFrame
	inArguments
	inData
)

// An Operand is a register seen at some width, a constant or a place in memory.
type Operand struct {
	kind   operandKind
	width  uint8 // of a register, in bytes
	scale  uint8
	reg    Reg // the register, or the base of an address
	index  Reg
	value  int64  // the constant, or the displacement
	symbol string // an argument's name, or the bytes of read-only data
}

// View returns the low bytes of r: 1, 2, 4 or 8 of a general register, 16 or 32 of a vector register.
func (r Reg) View(bytes int) Operand { return Operand{kind: inRegister, reg: r, width: uint8(bytes)} }

// Q returns all of a general register.
func (r Reg) Q() Operand { return r.View(8) }

// L returns the low half of a general register.
func (r Reg) L() Operand { return r.View(4) }

// X returns the low half of a vector register.
func (r Reg) X() Operand { return r.View(16) }

// Y returns all of a vector register.
func (r Reg) Y() Operand { return r.View(32) }

// Imm returns a constant.
func Imm(value int64) Operand { return Operand{kind: immediate, value: value} }

// Mem returns the memory at base + index*scale + disp. The index may be zero.
func Mem(base, index Reg, scale int, disp int64) Operand {
	return Operand{kind: inMemory, reg: base, index: index, scale: uint8(scale), value: disp}
}

// Data returns read-only memory that holds the given bytes.
func Data(bytes []byte) Operand { return Operand{kind: inData, symbol: string(bytes)} }

// Offset returns the memory that lies some bytes after o.
func (o Operand) Offset(bytes int) Operand {
	o.value += int64(bytes)
	return o
}

// Reg returns the register that o is, or zero.
func (o Operand) Reg() Reg {
	if o.kind != inRegister {
		return 0
	}
	return o.reg
}

// IsMem reports whether o is in memory.
func (o Operand) IsMem() bool { return o.kind >= inMemory }

// A Role says what an instruction does with its last operand.
type Role uint8

// The roles. An instruction that writes or updates a register is dropped if nothing needs the result.
const (
	Writes   Role = iota
	Updates       // reads it, then writes it
	Compares      // only reads it, and sets the flags
	copies
)

// An Instr is an instruction, with its operands in the Go assembler's order: the destination is last.
type Instr struct {
	Op   string
	Args []Operand
	Role Role
	// Memory has bit i set if Args[i] may be memory instead of a register.
	Memory uint8
	// Commutes says that the first two operands may change places.
	Commutes bool
	// Wide marks a multiplication or division, which reads and writes AX and DX and only reads its operand.
	Wide bool
}

// A Block is straight-line code. It goes to Taken if the flags satisfy Cond, and otherwise to Next.
// Without a Next it returns.
type Block struct {
	Instrs []Instr
	// Test sets the flags for Cond. It is kept apart so that Instrs can grow after the branch is chosen.
	Test        []Instr
	Cond        Cond
	Taken, Next *Block
	Depth       int // in loops

	index int
}

// A Cond is a condition on the flags, spelled as the suffix of SETcc and CMOVcc.
type Cond string

// Not returns the opposite condition.
func (c Cond) Not() Cond {
	for _, pair := range [...][2]Cond{{"EQ", "NE"}, {"LT", "GE"}, {"GT", "LE"}, {"CS", "CC"}, {"HI", "LS"}} {
		switch c {
		case pair[0]:
			return pair[1]
		case pair[1]:
			return pair[0]
		}
	}
	panic("x64: no opposite of condition " + c)
}

// A Slot is a parameter or result, with its Go type or "pointer".
type Slot struct{ Name, Type string }

// A Func is a leaf function. Blocks[0] is its entry, and blocks are laid out in order.
type Func struct {
	Name            string
	Params, Results []Slot
	Blocks          []*Block

	regs  []regInfo
	frame int64
}

type regInfo struct {
	bytes int     // 8 for a general register; 16 or 32 for a vector register
	home  Operand // memory that always holds the value, if any
	short bool    // made by spilling, so spilling it again gains nothing
}

func (r regInfo) isVector() bool { return r.bytes > 8 }

// NewFunc returns a function without blocks.
func NewFunc(name string) *Func {
	return &Func{Name: name, regs: []regInfo{0: {}, AX: {bytes: 8, short: true}, DX: {bytes: 8, short: true}}}
}

// NewReg returns a general register for 8 bytes, or a vector register for 16 or 32.
func (f *Func) NewReg(bytes int) Reg {
	f.regs = append(f.regs, regInfo{bytes: bytes})
	return Reg(len(f.regs) - 1)
}

// Constant loads 16 or 32 bytes into a new register at the end of b. If registers run short, users read the data instead.
func (f *Func) Constant(b *Block, bytes []byte) Reg {
	r := f.NewReg(len(bytes))
	f.regs[r].home = Data(bytes)
	b.Instrs = append(b.Instrs, f.transfer(r, f.regs[r].home, f.whole(r)))
	return r
}

// Copy returns an instruction that copies a register. The allocator tries to make it needless.
func (f *Func) Copy(from, to Reg) Instr {
	bytes := min(f.regs[from].bytes, f.regs[to].bytes)
	in := f.transfer(to, from.View(bytes), to.View(bytes))
	in.Role = copies
	return in
}

// Argument returns the place of the parameter or result with the given name.
func Argument(name string) Operand { return Operand{kind: inArguments, symbol: name} }

func (f *Func) whole(r Reg) Operand { return r.View(f.regs[r].bytes) }

// transfer returns a move between places that can hold r.
func (f *Func) transfer(r Reg, from, to Operand) Instr {
	op := "MOVQ"
	if f.regs[r].isVector() {
		op = "VMOVUPS"
	}
	return Instr{Op: op, Args: []Operand{from, to}}
}

// NewFrameSlot returns memory in the frame.
func (f *Func) NewFrameSlot(bytes int) Operand {
	slot := Operand{kind: inFrame, value: f.frame}
	f.frame += int64(bytes)
	return slot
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

// dest returns the register that in changes, or zero.
func (in *Instr) dest() Reg {
	if in.Role == Compares || in.Wide || len(in.Args) == 0 {
		return 0
	}
	return in.Args[len(in.Args)-1].Reg()
}

func (in *Instr) eachDef(visit func(Reg)) {
	if in.Wide {
		visit(AX)
		visit(DX)
	} else if r := in.dest(); r != 0 {
		visit(r)
	}
}

func (in *Instr) eachUse(visit func(Reg)) {
	args := in.Args
	if in.dest() != 0 && in.Role != Updates {
		args = args[:len(args)-1]
	}
	for _, arg := range args {
		if arg.reg != 0 {
			visit(arg.reg)
		}
		if arg.index != 0 {
			visit(arg.index)
		}
	}
	if in.Wide {
		visit(AX)
		visit(DX)
	}
}

func (in *Instr) rename(to func(Reg) Reg) {
	for i := range in.Args {
		arg := &in.Args[i]
		if arg.reg != 0 {
			arg.reg = to(arg.reg)
		}
		if arg.index != 0 {
			arg.index = to(arg.index)
		}
	}
}
