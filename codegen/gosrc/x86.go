package gosrc

import (
	"fmt"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/amd64"
)

// This file spells amd64 machine code as Go's assembler does.

func (a *assembly) instr(in machine.Instr) {
	switch in.Op {
	case amd64.Thread:
		a.line("MOVQ", "(TLS)", a.operand(in.Args[0]))
	case amd64.MustPause:
		// This is the test with which every Go function begins. The runtime stops a goroutine by making it fail.
		const stackGuard = 16
		a.line("CMPQ", "SP", memory(machine.Mem(in.Args[0].Base, 0, 0, stackGuard)))
	case amd64.Pause:
		a.pauses = true
		a.line("CALL", "pause<>(SB)")
	default:
		a.plainInstr(in)
	}
}

func (a *assembly) plainInstr(in machine.Instr) {
	name := in.Op.Name
	if in.Op.Has(machine.ReadsFlags) {
		name += amd64.CondName(in.Cond)
	}
	operands := make([]string, len(in.Args))
	for i, arg := range in.Args {
		operands[i] = a.operand(arg)
	}
	a.converts = a.converts || in.Op.Has(amd64.Truncates)
	a.line(name, operands...)
}

// leave writes the end of a block.
func (a *assembly) leave(b *machine.Block) {
	jumps := b.Jumps()
	if jumps.Taken != nil {
		a.line("J"+amd64.CondName(jumps.Cond), label(jumps.Taken))
	}
	if jumps.Always != nil {
		a.line("JMP", label(jumps.Always))
	}
	if b.Next == nil {
		a.line("VZEROUPPER") // Go's own instructions are slow while the upper halves are in use
		a.line("RET")
	}
}

// pauseFunctions writes the function that saves all registers, and the one whose stack check then stops the goroutine.
func (a *assembly) pauseFunctions() {
	var moves [][3]string // opcode, register, slot
	frame := 0
	for i := range 16 {
		moves = append(moves, [3]string{"VMOVUPS", fmt.Sprint("Y", i), fmt.Sprintf("%d(SP)", frame)})
		frame += 32
	}
	for _, name := range generalNames {
		if name != "SP" && name != "BP" {
			moves = append(moves, [3]string{"MOVQ", name, fmt.Sprintf("%d(SP)", frame)})
			frame += wordBytes
		}
	}
	a.begin("pause<>", fmt.Sprintf("NOSPLIT, $%d-0", frame))
	for _, m := range moves {
		a.line(m[0], m[1], m[2])
	}
	a.line("VZEROUPPER")
	a.line("CALL", "checkStack<>(SB)")
	for _, m := range moves {
		a.line(m[0], m[2], m[1])
	}
	a.line("RET")
	a.begin("checkStack<>", fmt.Sprintf("$%d-0", minFrame))
	a.line("RET")
}

var generalNames = [...]string{"AX", "CX", "DX", "BX", "SP", "BP", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"}

// register names r. The width of a general register is in the opcode.
func register(r machine.Reg, width uint8) string {
	switch number, isVector := amd64.Number(r); {
	case !isVector:
		return generalNames[number]
	case width == 32:
		return fmt.Sprint("Y", number)
	default:
		return fmt.Sprint("X", number)
	}
}

func memory(o machine.Operand) string {
	text := "(" + register(o.Base, wordBytes) + ")"
	if o.Value != 0 {
		text = fmt.Sprint(o.Value, text)
	}
	if o.Index != 0 {
		text += fmt.Sprintf("(%s*%d)", register(o.Index, wordBytes), o.Scale)
	}
	return text
}
