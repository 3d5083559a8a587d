package fusion

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A machine says how an architecture's instructions read in a listing. The result is always the last operand.
type machine struct {
	register string // the letter of those that hold floats
	addend   int    // among the operands of a fused instruction
	// negatesResult begins the instructions that compute -(x*y ± z), whose zero has the other sign than Go's.
	negatesResult string
}

var machines = map[string]machine{
	"amd64":   {register: "X", addend: 2},
	"arm64":   {register: "F", addend: 1},
	"loong64": {register: "F", addend: 0, negatesResult: "FNM"},
	"ppc64":   {register: "F", addend: 1},
	"ppc64le": {register: "F", addend: 1},
	"riscv64": {register: "F", addend: 2},
	"s390x":   {register: "F", addend: 2},
}

func (m machine) isRegister(operand string) bool {
	return strings.TrimRight(operand, "0123456789") == m.register
}

// Possible reports whether the compiler may fuse anything for a value of GOARCH and of GOAMD64.
func Possible(goarch, goamd64 string) bool {
	_, known := machines[goarch]
	return known && (goarch != "amd64" || goamd64 >= "v3")
}

// An instruction is a line of a listing, such as
//
//	0x0030 00048 (/home/m/a.go:5)	FMADDD	F1, F0, F2, F0
//
// After a line directive, the place in the file itself follows in square brackets.
type instruction struct {
	pc       int
	line     Line
	op       string
	operands []string
}

var lineThenBracket = regexp.MustCompile(`:\d+\[`)

func parseInstruction(text string) (in instruction, ok bool) {
	columns := strings.Split(strings.TrimSpace(text), "\t")
	place := strings.SplitN(columns[0], " ", 3)
	if len(columns) < 2 || len(place) < 3 || !strings.HasPrefix(place[0], "0x") {
		return in, false
	}
	position := strings.Trim(place[2], "()")
	if end := lineThenBracket.FindStringIndex(position); end != nil {
		position = position[:end[1]-1]
	}
	in.line = Line(position[strings.LastIndexAny(position, `/\`)+1:])
	in.op = columns[1]
	in.operands = strings.Split(strings.Join(columns[2:], ""), ", ")
	pc, err := strconv.Atoi(place[1])
	in.pc = pc
	return in, err == nil
}

func (in instruction) result() string { return in.operands[len(in.operands)-1] }

func (in instruction) has(parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(in.op, part) })
}

func (in instruction) bits() int {
	if strings.HasSuffix(in.op, "S") || strings.HasSuffix(in.op, "F") {
		return 32
	}
	return 64
}

// target returns where the instruction may jump to. riscv64 gives a distance, and the others the place itself.
func (in instruction) target() (pc int, ok bool) {
	distance, isRelative := strings.CutPrefix(in.result(), "$")
	pc, err := strconv.Atoi(distance)
	if isRelative {
		return in.pc + pc, err == nil && (in.op[0] == 'B' || in.op == "JAL")
	}
	return pc, err == nil
}

// callee returns the symbol or register that a call goes to, or else "".
func (in instruction) callee() string {
	if in.op == "CALL" || strings.HasPrefix(in.op, "JAL") && in.operands[0] != "X0" {
		return strings.TrimSuffix(in.result(), "(SB)")
	}
	return ""
}

func (in instruction) fallsThrough() bool {
	if callee := in.callee(); callee != "" {
		return !strings.HasPrefix(callee, "runtime.panic") && callee != "runtime.gopanic"
	}
	return in.op != "JMP" && in.op != "RET" && !strings.HasPrefix(in.op, "JAL")
}

// A function is the code of one symbol.
type function struct {
	unit, name string // the first is the go command's heading, which names a package
	code       []instruction
	jumps      map[int][]int // the indices of the instructions that jump to each pc
}

func newFunction(unit, name string) *function {
	return &function{unit: unit, name: name, jumps: map[int][]int{}}
}

func (f *function) add(in instruction) {
	if pc, ok := in.target(); ok {
		f.jumps[pc] = append(f.jumps[pc], len(f.code))
	}
	f.code = append(f.code, in)
}

func (f *function) predecessors(i int) (before []int) {
	if i == 0 || f.code[i-1].pc != f.code[i].pc {
		before = append(before, f.jumps[f.code[i].pc]...)
	}
	if i > 0 && f.code[i-1].fallsThrough() {
		before = append(before, i-1)
	}
	return before
}

// A holder is a register or a slot on the stack, just before an instruction.
type holder struct {
	name  string
	index int
}

// source returns the one instruction that computes what a holder holds, through any copies and spills. It returns nil
// if there are several, or if the value is loaded or passed in.
func (f *function) source(start holder) (found *instruction) {
	seen := map[holder]bool{}
	for work := []holder{start}; len(work) > 0; {
		h := work[len(work)-1]
		work = work[:len(work)-1]
		if seen[h] {
			continue
		}
		seen[h] = true
		if h.index == 0 {
			return nil
		}
		for _, i := range f.predecessors(h.index) {
			switch in := &f.code[i]; {
			case in.callee() != "" && !strings.HasSuffix(h.name, "(SP)"):
				return nil
			case in.result() != h.name || in.has("CMP", "COMIS"):
				work = append(work, holder{h.name, i})
			case in.has("MOV") && isHolder(in.operands[0]):
				work = append(work, holder{in.operands[0], i})
			case in.has("MOV") || found != nil && found != in:
				return nil
			default:
				found = in
			}
		}
	}
	return found
}

func isHolder(operand string) bool {
	return !strings.ContainsAny(operand, "$(") || strings.HasSuffix(operand, "(SP)")
}
