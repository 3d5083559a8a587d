package x64

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/gotypes"
	avo "github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// minFrame is the smallest frame for which the assembler keeps a leaf's stack check, where the scheduler can stop it.
const minFrame = 128

// threadJumps makes branches skip empty blocks, and drops those.
func (f *Func) threadJumps() {
	skip := func(b *Block) *Block {
		for steps := 0; b != nil && len(b.Instrs) == 0 && b.Taken == nil && b.Next != nil && steps < len(f.Blocks); steps++ {
			b = b.Next
		}
		return b
	}
	for _, b := range f.Blocks {
		b.Taken, b.Next = skip(b.Taken), skip(b.Next)
	}
	reached := map[*Block]bool{}
	var reach func(*Block)
	reach = func(b *Block) {
		if !reached[b] {
			reached[b] = true
			for _, next := range b.successors() {
				reach(next)
			}
		}
	}
	reach(f.Blocks[0])
	f.Blocks = slices.DeleteFunc(f.Blocks, func(b *Block) bool { return !reached[b] })
	for i, b := range f.Blocks {
		b.index = i
	}
}

// Signature returns the function's Go parameters and results. pointer is how to spell a Slot of type "pointer".
func (f *Func) Signature(pointer string) string {
	list := func(slots []Slot) string {
		words := make([]string, len(slots))
		for i, s := range slots {
			words[i] = s.Name + " " + strings.Replace(s.Type, "pointer", pointer, 1)
		}
		return "(" + strings.Join(words, ", ") + ")"
	}
	if len(f.Results) == 0 {
		return list(f.Params)
	}
	return list(f.Params) + " " + list(f.Results)
}

// Print returns the assembly of finished functions, from its #include on.
func Print(funcs []*Func) ([]byte, error) {
	p := filePrinter{file: avo.NewFile(), data: map[string]operand.Mem{}}
	p.file.Includes = []string{"textflag.h"}
	for _, f := range funcs {
		if err := p.function(f); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	text, err := printer.NewGoAsm(printer.Config{}).Print(p.file)
	if err != nil {
		return nil, err
	}
	return text[bytes.Index(text, []byte("#include")):], nil
}

type filePrinter struct {
	file      *avo.File
	data      map[string]operand.Mem
	arguments map[string]operand.Mem // of the current function
}

func (p *filePrinter) function(f *Func) error {
	signature, err := gotypes.ParseSignature("func" + f.Signature("*byte"))
	if err != nil {
		return err
	}
	p.arguments = map[string]operand.Mem{}
	for i, s := range slices.Concat(f.Params, f.Results) {
		tuple := signature.Params()
		if i >= len(f.Params) {
			tuple = signature.Results()
		}
		place, err := tuple.Lookup(s.Name).Resolve()
		if err != nil {
			return err
		}
		p.arguments[s.Name] = place.Addr
	}

	out := avo.NewFunction(f.Name)
	out.SetSignature(signature)
	out.AllocLocal(int(max(f.frame+16, minFrame))) // the last slot may be read through a wider view
	emit := func(op string, args ...operand.Op) { out.AddInstruction(&avo.Instruction{Opcode: op, Operands: args}) }
	label := func(b *Block) string { return fmt.Sprintf("block%d", b.index) }
	jumpedTo, loops := f.jumpTargets()
	for i, b := range f.Blocks {
		if loops[i] {
			emit("PCALIGN", operand.U8(32))
		}
		if jumpedTo[i] {
			out.AddLabel(avo.Label(label(b)))
		}
		for _, in := range b.Instrs {
			args := make([]operand.Op, len(in.Args))
			for k, arg := range in.Args {
				args[k] = p.operand(arg)
			}
			emit(in.Op, args...)
		}
		cond, taken, next := b.branches()
		if taken != nil {
			emit("J"+string(cond), operand.LabelRef(label(taken)))
		}
		if next != nil {
			emit("JMP", operand.LabelRef(label(next)))
		}
		if b.Next == nil {
			emit("VZEROUPPER")
			emit("RET")
		}
	}
	p.file.AddSection(out)
	return nil
}

// branches returns the targets of the conditional and of the plain jump that end b; each is nil where none is needed.
func (b *Block) branches() (cond Cond, taken, next *Block) {
	cond, taken, next = b.Cond, b.Taken, b.Next
	if taken != nil && (taken.index == b.index+1 || next.index <= b.index) {
		cond, taken, next = cond.Not(), next, taken
	}
	if next != nil && next.index == b.index+1 {
		next = nil
	}
	return cond, taken, next
}

// jumpTargets says of each block whether a jump leads to it, and whether a backward one does.
func (f *Func) jumpTargets() (jumpedTo, loops []bool) {
	jumpedTo, loops = make([]bool, len(f.Blocks)), make([]bool, len(f.Blocks))
	for _, b := range f.Blocks {
		_, taken, next := b.branches()
		for _, target := range []*Block{taken, next} {
			if target != nil {
				jumpedTo[target.index] = true
				loops[target.index] = loops[target.index] || target.index <= b.index
			}
		}
	}
	return jumpedTo, loops
}

func (p *filePrinter) operand(o Operand) operand.Op {
	switch o.kind {
	case inRegister:
		return physical(o.reg, o.width)
	case immediate:
		return operand.I64(o.value)
	case inFrame:
		return operand.NewStackAddr(int(o.value))
	case inArguments:
		return p.arguments[o.symbol]
	case inData:
		return p.constant(o.symbol).Offset(int(o.value))
	default:
		mem := operand.Mem{Base: physical(o.reg, 8), Disp: int(o.value)}
		if o.index != 0 {
			mem = mem.Idx(physical(o.index, 8), o.scale)
		}
		return mem
	}
}

// physical returns the machine register that an allocated Reg stands for.
func physical(r Reg, width uint8) reg.Physical {
	specs := [...]reg.Spec{1: reg.S8L, 2: reg.S16, 4: reg.S32, 8: reg.S64, 16: reg.S128, 32: reg.S256}
	kind := reg.KindGP
	if width > 8 {
		kind = reg.KindVector
	}
	return reg.LookupPhysical(kind, reg.Index(r-1), specs[width])
}

func (p *filePrinter) constant(data string) operand.Mem {
	if mem, ok := p.data[data]; ok {
		return mem
	}
	global := avo.NewStaticGlobal(fmt.Sprintf("constant%d", len(p.data)))
	global.Attributes = attr.RODATA | attr.NOPTR
	for word := range slices.Chunk([]byte(data), 8) {
		global.Append(operand.U64(binary.LittleEndian.Uint64(word)))
	}
	p.file.AddSection(global)
	p.data[data] = global.Base()
	return global.Base()
}
