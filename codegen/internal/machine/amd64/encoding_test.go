package amd64

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/internal/testkit"
)

// A sample is an instruction with operands of some sorts: a register of so many bytes, or one of these.
type sample struct {
	op    *machine.Opcode
	sorts []int
}

const (
	inMemory = -iota
	oneByte
	twoBytes
	fourBytes
	eightBytes
)

// inOpmask is the sort of a mask register.
const inOpmask = 3

func sortsFor(op *machine.Opcode, i int) (sorts []int) {
	role := op.Roles[i]
	if role&mem != 0 {
		sorts = append(sorts, inMemory)
	}
	isVector := op.Name[0] == 'V' || op.Name[0] == 'K'
	switch {
	case role&update == 0:
	case encodings[op][0].layout[i] == 'k', op == kmovq, op == kmovqStore, op == kmovqGeneral && i == 0:
		sorts = append(sorts, inOpmask)
	case op == kmovqGeneral:
		sorts = append(sorts, 8)
	case isVector && (op.Has(needsAVX512) || op.Name[0] == 'K'):
		sorts = append(sorts, inOpmask, 16, 32, 64)
	case strings.HasPrefix(op.Name, "VPBROADCAST"): // from a general register it is another instruction
		sorts = append(sorts, 16, 32, 64)
	case isVector && op.Has(machine.NamesNear):
		sorts = append(sorts, 4, 8, 16, 32)
	case isVector:
		sorts = append(sorts, 4, 8, 16, 32, 64)
	default:
		sorts = append(sorts, 1, 2, 4, 8)
	}
	switch {
	case role&update == read && !isVector:
		sorts = append(sorts, oneByte, twoBytes, fourBytes, eightBytes)
	case role == read && i == 0:
		sorts = append(sorts, oneByte)
	}
	return sorts
}

// samplesOf returns all that the roles of op allow, whether or not the processor has such an instruction.
func samplesOf(op *machine.Opcode) []sample {
	samples := []sample{{op: op}}
	for i := range op.Roles {
		var longer []sample
		for _, s := range samples {
			for _, sort := range sortsFor(op, i) {
				longer = append(longer, sample{op, append(slices.Clone(s.sorts), sort)})
			}
		}
		samples = longer
	}
	return samples
}

// instr may name the vector registers from 16 on, if isFar is set.
func (s sample) instr(random *rand.Rand, isFar bool) machine.Instr {
	in := machine.Instr{Op: s.op, Cond: machine.Cond(random.IntN(16))}
	for _, sort := range s.sorts {
		r := machine.Reg(random.IntN(16))
		var arg machine.Operand
		switch {
		case sort == inOpmask:
			arg = (k0 + 1 + r%7).View(8)
		case sort >= 16 && isFar:
			arg = (y0 + r + 16*machine.Reg(random.IntN(2))).View(sort)
		case sort >= 16:
			arg = (y0 + r).View(sort)
		case sort > 0:
			arg = (ax + r).View(sort)
		case sort < inMemory:
			arg = machine.Imm((65 + random.Int64N(60)) << (8<<(-sort-1) - 8) * (1 - 2*random.Int64N(2)))
		case random.IntN(8) == 0:
			arg = machine.Data(nil)
		default:
			index := ax + machine.Reg(random.IntN(16))
			if index == sp || random.IntN(3) == 0 {
				index = 0
			}
			arg = machine.Mem(ax+r, index, 1<<random.IntN(4), []int64{0, 127, -128, 128, 192, 8128, 8192, -1 << 31}[random.IntN(8)])
		}
		in.Args = append(in.Args, arg)
	}
	return in
}

func registerText(r machine.Reg, width uint8) string {
	n, _ := Number(r)
	switch {
	case r >= k0:
		return fmt.Sprint("%k", n)
	case width >= 16:
		return fmt.Sprintf("%%%cmm%d", 'x'+width/32, n)
	case n >= 8:
		return fmt.Sprint("%r", n, map[uint8]string{1: "b", 2: "w", 4: "d"}[width])
	}
	name := []string{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}[n]
	if width == 1 {
		return "%" + strings.TrimSuffix(name, "x") + "l"
	}
	return "%" + map[uint8]string{4: "e", 8: "r"}[width] + name
}

// text spells in as LLVM does.
func text(in machine.Instr) string {
	name := cmp.Or(map[string]string{
		"MOVBQZX": "movzbq", "MOVWQZX": "movzwq", "MOVLQZX": "movl", "MOVBQSX": "movsbq", "MOVWQSX": "movswq", "MOVLQSX": "movslq",
		"IMUL3Q": "imulq", "CMOVQ": "cmov", "VCVTTSS2SI": "vcvttss2sil", "VCVTTSD2SI": "vcvttsd2sil",
	}[in.Op.Name], strings.ToLower(in.Op.Name))
	isEVEX := in.Op.Has(needsAVX512) || slices.ContainsFunc(in.Args, needsEVEX)
	if isEVEX {
		name = strings.NewReplacer("vround", "vrndscale", "i128", "i32x4").Replace(name)
		if slices.Contains([]*machine.Opcode{vpand, vpandn, vpor, vpxor}, in.Op) {
			name += "d"
		}
	}
	if in.Op.Has(machine.ReadsFlags) {
		name += strings.Fields("o no b ae e ne be a s ns p np l ge le g")[in.Cond]
	}
	if in.Op == cmovq {
		name += "q"
	}
	var operands []string
	for _, arg := range in.Args {
		switch {
		case arg.Kind == machine.InRegister:
			operands = append(operands, registerText(arg.Base, arg.Width))
		case arg.Kind == machine.Immediate:
			operands = append(operands, fmt.Sprint("$", arg.Value))
		case arg.Kind == machine.InData:
			operands = append(operands, "0(%rip)")
		case arg.Index == 0:
			operands = append(operands, fmt.Sprintf("%d(%s)", arg.Value, registerText(arg.Base, 8)))
		default:
			operands = append(operands, fmt.Sprintf("%d(%s,%s,%d)", arg.Value, registerText(arg.Base, 8), registerText(arg.Index, 8), arg.Scale))
		}
	}
	if strings.HasPrefix(name, "cmp") {
		slices.Reverse(operands)
	}
	if e := encodings[in.Op][0]; e.layout[0] == 'k' {
		operands[len(operands)-1] += " {" + operands[0] + "}" + strings.Repeat(" {z}", int(bit(e.zeroes)))
		operands = operands[1:]
	}
	if isEVEX {
		name = "{evex} " + name
	} else if name[0] == 'v' {
		name = "{vex3} " + name // or LLVM may use AVX-512, or exchange operands to save a byte
	}
	return name + " " + strings.Join(operands, ", ")
}

// assembleByLLVM returns the bytes of each instruction as a list of numbers, or "" where there is no such instruction.
func assembleByLLVM(t *testing.T, mc string, instrs []machine.Instr) []string {
	var source, output, complaints bytes.Buffer
	for _, in := range instrs {
		fmt.Fprintln(&source, text(in))
	}
	cmd := exec.Command(mc, "-triple=x86_64", "-show-encoding")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = &source, &output, &complaints
	_ = cmd.Run() // it fails if it refuses any line
	refused := map[int]bool{}
	for _, match := range regexp.MustCompile(`(?m)^<stdin>:(\d+):\d+: error`).FindAllStringSubmatch(complaints.String(), -1) {
		line, _ := strconv.Atoi(match[1])
		refused[line-1] = true
	}
	accepted := regexp.MustCompile(`encoding: \[(.*)\]`).FindAllStringSubmatch(output.String(), -1)
	require.Len(t, accepted, len(instrs)-len(refused))
	results := make([]string, len(instrs))
	for i := range instrs {
		if !refused[i] {
			results[i] = accepted[0][1]
			accepted = accepted[1:]
		}
	}
	return results
}

// Where there are several encodings, assemblers may choose differently. So the bytes of both are taken apart again.
func TestEveryEncodingAgreesWithLLVM(t *testing.T) {
	mc := testkit.LLVMTool(t, "llvm-mc")
	random := rand.New(rand.NewPCG(1, 2))
	choiceFor := func(in machine.Instr) int {
		return slices.IndexFunc(encodings[in.Op], func(e encoding) bool { return e.fits(in.Args) })
	}
	ops := slices.SortedFunc(maps.Keys(encodings), func(x, y *machine.Opcode) int {
		return cmp.Or(cmp.Compare(x.Name, y.Name), slices.Compare(x.Roles, y.Roles), len(encodings[x])-len(encodings[y]))
	})
	var samples []sample
	var instrs []machine.Instr
	for _, op := range ops {
		if slices.Contains([]*machine.Opcode{Thread, MustPause, Pause, context, outgoing, call}, op) {
			continue
		}
		require.NotEmpty(t, encodings[op], "%s has no encoding", op.Name)
		for _, s := range samplesOf(op) {
			if in := s.instr(random, false); choiceFor(in) >= 0 {
				samples = append(samples, s)
				instrs = append(instrs, in)
			}
		}
	}
	exists := assembleByLLVM(t, mc, instrs)
	instrs = nil
	for i, s := range samples {
		for n := 0; n < 30 && exists[i] != ""; n++ {
			instrs = append(instrs, s.instr(random, n >= 10 && !s.op.Has(machine.NamesNear)))
		}
	}

	var ours, theirs strings.Builder
	tried := map[*encoding]bool{}
	triedEVEX := map[*encoding]bool{}
	for i, numbers := range assembleByLLVM(t, mc, instrs) {
		require.NotEmpty(t, numbers, "there is no %s", text(instrs[i]))
		code, _, err := encode(nil, instrs[i])
		require.NoError(t, err)
		fmt.Fprintf(&ours, "[% #x]\n", code)
		fmt.Fprintf(&theirs, "[%s]\n", numbers)
		e := &encodings[instrs[i].Op][choiceFor(instrs[i])]
		tried[e] = true
		triedEVEX[e] = triedEVEX[e] || code[0] == 0x62
	}
	disassemble := func(numbers string) []string {
		return strings.Split(strings.TrimSpace(testkit.Run(t, numbers, mc, "-triple=x86_64", "-disassemble")), "\n")
	}
	got, want := disassemble(ours.String()), disassemble(theirs.String())
	for i := range min(len(got), len(want)) {
		require.Equal(t, want[i], got[i])
	}
	require.Len(t, got, len(want))
	for _, op := range ops {
		for i := range encodings[op] {
			e := &encodings[op][i]
			assert.True(t, tried[e], "encoding %d of %s was never compared", i, op.Name)
			assert.True(t, triedEVEX[e] || op.Name[0] != 'V' || e.onlyVEX, "nor was that with EVEX of %s", op.Name)
		}
	}
}
