package ir

import "strings"

// Text is LLVM syntax that facet does not model, around operands that it does. It is printed as it stands.
type Text struct {
	Template string // each OperandMark stands for the next of Values
	Values   []Value
}

// The bytes that stand for an operand, without its type, and for a successor, without the word label, in a template.
const (
	OperandMark   = "\x00"
	SuccessorMark = "\x01"
)

// Template returns the text of an OpOther, with marks for its operands and successors.
func (in *Instr) Template() string {
	if in.rare == nil {
		return ""
	}
	return in.rare.template
}

// SetTemplate sets the text of an OpOther. This is how to emit an instruction that has no opcode: see the example.
func (in *Instr) SetTemplate(template string) { in.more().template = template }

// Mnemonic returns the instruction's name in LLVM text, also for an OpOther: "atomicrmw", or "load" for a volatile one.
func (in *Instr) Mnemonic() string {
	if in.Op != OpOther {
		return in.Op.String()
	}
	word, _, _ := strings.Cut(in.Template(), " ")
	return word
}

// OtherConst returns a constant that facet knows only by its LLVM spelling.
func OtherConst(t Type, text Text) *Const {
	if len(text.Values) == 0 {
		return internConst(ConstOther, t, 0, text.Template)
	}
	return newComposite(&Const{kind: ConstOther, typ: t, text: text.Template}, text.Values)
}

// OtherType returns a type that facet knows only by its LLVM spelling, such as "half" or "token".
func OtherType(text string) Type {
	d := typeData{kind: KindFloat, text: text}
	switch text {
	case "half", "bfloat":
		d.n = 16
	case "x86_fp80":
		d.n = 80
	case "fp128", "ppc_fp128":
		d.n = 128
	default:
		d.kind = KindOther
		d.unsized = !strings.HasPrefix(text, "<") && !strings.HasPrefix(text, "target") && !strings.HasPrefix(text, "x86_")
	}
	return internType(d)
}
