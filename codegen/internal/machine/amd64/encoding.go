package amd64

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/facet/facet/codegen/internal/machine"
)

// An encoding is one way to turn an instruction into bytes. The table writes it much as the processor's manual does:
//
//	mvr 66 0F38 47 W      the layout, a prefix, the opcode map, the opcode, and flags
//	bm 83 /5 W            /5 fills the reg field
//
// Only the opcode must be there. The flags are W, L for a length of 32 bytes that no register shows, and V for a VEX prefix
// where the name does not start with V. Commas part several encodings, of which the first that fits the operands is used.
//
// An instruction gets the EVEX prefix of AVX-512 in the place of VEX if it names a register of 64 bytes, or one from 16 on.
// These flags are about that:
//
//	X  it has no such form      Q   W is set there       =4  its memory has 4 bytes
//	Z  it has no other          ZZ  its mask zeroes      :2  its memory is half as long as its longest register
//
// EVEX counts a displacement of one byte in sizes of the memory, which without a flag is as long as the longest register.
//
// The layout has a letter for each operand, which says where it goes:
//
//	r  the reg field            i  a byte             w  two bytes
//	m  the r/m field            b  a signed byte      d  four bytes, signed
//	v  the vvvv field of VEX    s  a register in the upper half of a byte
//	o  the opcode               g  the r/m field, if it is a general register      q  eight bytes
//	k  the mask field of EVEX
type encoding struct {
	layout          string
	prefix          byte
	opcodeMap       byte // 0 for none, and then as VEX numbers them
	opcode, digit   byte
	wide, long, vex bool

	onlyVEX, onlyEVEX, wideInEVEX, zeroes bool
	memoryBytes, memoryDivisor            int
}

var (
	prefixes = []byte{0, 0x66, 0xf3, 0xf2} // as VEX numbers them
	escapes  = []string{"", "0F", "0F38", "0F3A"}
)

func parseEncodings(text, layout string, vex bool) []encoding {
	if text == "" {
		return nil
	}
	var all []encoding
	for one := range strings.SplitSeq(text, ",") {
		e := encoding{layout: layout, vex: vex, memoryDivisor: 1}
		for field := range strings.FieldsSeq(one) {
			e.set(field)
		}
		all = append(all, e)
	}
	return all
}

func (e *encoding) set(field string) {
	switch {
	case field == "W":
		e.wide = true
	case field == "L":
		e.long = true
	case field == "V":
		e.vex = true
	case field == "X":
		e.onlyVEX = true
	case field == "Z" || field == "ZZ":
		e.onlyEVEX = true
		e.zeroes = field == "ZZ"
	case field == "Q":
		e.wideInEVEX = true
	case field[0] == '=':
		e.memoryBytes, _ = strconv.Atoi(field[1:])
	case field[0] == ':':
		e.memoryDivisor, _ = strconv.Atoi(field[1:])
	case field[0] == '/':
		e.digit = field[1] - '0'
	case field[0] >= 'a':
		e.layout = field
	case e.opcodeMap == 0 && slices.Contains(escapes, field):
		e.opcodeMap = byte(slices.Index(escapes, field))
		e.prefix = max(e.prefix, e.opcode)
		e.opcode = 0
	default:
		// The last byte is the opcode, so one before it was a prefix.
		number, _ := strconv.ParseUint(field, 16, 8)
		e.prefix = max(e.prefix, e.opcode)
		e.opcode = byte(number)
	}
}

// needsEVEX reports whether VEX cannot name an operand.
func needsEVEX(arg machine.Operand) bool { return arg.Width == 64 || number(arg.Reg()) >= 16 }

func (e *encoding) fits(args []machine.Operand) bool {
	if e.onlyVEX && slices.ContainsFunc(args, needsEVEX) {
		return false
	}
	return slices.EqualFunc([]byte(e.layout), args, func(place byte, arg machine.Operand) bool {
		switch isConstant := arg.Kind == machine.Immediate; place {
		case 'i':
			return isConstant && arg.Value >= -128 && arg.Value <= 255
		case 'b':
			return isConstant && arg.Value == int64(int8(arg.Value))
		case 'w':
			return isConstant && arg.Value == int64(int16(arg.Value))
		case 'd':
			return isConstant && arg.Value == int64(int32(arg.Value))
		case 'q':
			return isConstant
		case 'm':
			return !isConstant
		case 'g':
			return arg.Reg() != 0 && arg.Reg() < y0
		}
		return arg.Reg() != 0
	})
}

// fields are the operands of an instruction, in the places that an encoding gives them.
type fields struct {
	encoding
	reg, vvvv, mask byte
	rm              machine.Operand
	constant        []byte
	length          int // of the vectors, in bytes
	needsREX, evex  bool
}

func number(r machine.Reg) byte {
	n, _ := Number(r)
	return byte(max(n, 0))
}

func (e *encoding) place(in machine.Instr) fields {
	f := fields{encoding: *e, reg: e.digit, length: 16 << bit(e.long), evex: e.onlyEVEX}
	if in.Op.Has(machine.ReadsFlags) {
		f.opcode += byte(in.Cond)
	}
	for i, arg := range in.Args {
		f.length = max(f.length, int(arg.Width))
		f.evex = f.evex || needsEVEX(arg)
		// Without the prefix, the low bytes of these would be taken for AH to BH.
		f.needsREX = f.needsREX || arg.Reg() >= sp && arg.Reg() <= di
		switch place := e.layout[i]; place {
		case 'r':
			f.reg = number(arg.Base)
		case 'v':
			f.vvvv = number(arg.Base)
		case 'k':
			f.mask = number(arg.Base)
		case 'm', 'g', 'o':
			f.rm = arg
		case 's':
			f.constant = []byte{number(arg.Base) << 4}
		default:
			size := 1 << max(strings.IndexByte("bwdq", place), 0)
			f.constant = binary.LittleEndian.AppendUint64(nil, uint64(arg.Value))[:size]
		}
	}
	return f
}

// encode appends the bytes of in, whose operands in memory are [machine.InMemory] or [machine.InData]. For the latter it
// also returns where the four bytes are that must hold the distance from the end of the instruction.
func encode(code []byte, in machine.Instr) (_ []byte, distanceAt int, err error) {
	choices := encodings[in.Op]
	choice := slices.IndexFunc(choices, func(e encoding) bool { return e.fits(in.Args) })
	if choice < 0 {
		return code, 0, fmt.Errorf("%s has no encoding for the operands %v", in.Op.Name, in.Args)
	}
	f := choices[choice].place(in)
	code = f.appendPrefixes(code)
	if strings.Contains(f.layout, "o") {
		code = append(code, f.opcode+number(f.rm.Base)&7)
	} else {
		code = f.appendModRM(append(code, f.opcode))
	}
	if f.rm.Kind == machine.InData {
		distanceAt = len(code) - 4
	}
	return append(code, f.constant...), distanceAt, nil
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func (f *fields) appendPrefixes(code []byte) []byte {
	if f.evex {
		return f.appendEVEX(code)
	}
	// The fourth bits of the registers, which their fields have no room for.
	high := f.reg>>3<<2 | number(f.rm.Index)>>3<<1 | number(f.rm.Base)>>3
	if f.vex {
		last := ^f.vvvv&15<<3 | bit(f.length == 32)<<2 | byte(slices.Index(prefixes, f.prefix))
		if f.opcodeMap == 1 && high&3 == 0 && !f.wide {
			return append(code, 0xc5, ^high&4<<5|last)
		}
		return append(code, 0xc4, ^high<<5|f.opcodeMap, bit(f.wide)<<7|last)
	}
	if f.prefix != 0 {
		code = append(code, f.prefix)
	}
	if rex := bit(f.wide)<<3 | high; rex != 0 || f.needsREX {
		code = append(code, 0x40|rex)
	}
	if f.opcodeMap != 0 { // the later maps are used only with VEX
		code = append(code, 0x0f)
	}
	return code
}

// appendEVEX writes the upper bits of registers inverted, as VEX does.
func (f *fields) appendEVEX(code []byte) []byte {
	base := number(f.rm.Base)
	// An index's fourth bit has the same place as the fifth bit of a register in the r/m field.
	high := f.reg>>3&1<<3 | (number(f.rm.Index)>>3|base>>4)<<2 | base>>3&1<<1 | f.reg>>4
	return append(code, 0x62,
		^high<<4|f.opcodeMap,
		bit(f.wide || f.wideInEVEX)<<7|^f.vvvv&15<<3|1<<2|byte(slices.Index(prefixes, f.prefix)),
		bit(f.zeroes)<<7|byte(f.length/32)<<5|^f.vvvv>>4&1<<3|f.mask)
}

// displacementUnit returns what a displacement of one byte is multiplied by.
func (f *fields) displacementUnit() int64 {
	if !f.evex {
		return 1
	}
	return int64(cmp.Or(f.memoryBytes, f.length/f.memoryDivisor))
}

func (f *fields) appendModRM(code []byte) []byte {
	// These two numbers do not name a register in an address, but ask for a SIB byte and for a bare displacement.
	const withSIB, noBase = 4, 5
	reg := f.reg & 7 << 3
	base := number(f.rm.Base) & 7
	switch f.rm.Kind {
	case machine.InRegister:
		return append(code, 0xc0|reg|base)
	case machine.InData:
		return append(code, reg|noBase, 0, 0, 0, 0)
	}
	var mode byte
	displacement := binary.LittleEndian.AppendUint32(make([]byte, 0, 4), uint32(f.rm.Value))
	switch unit := f.displacementUnit(); {
	case f.rm.Value == 0 && base != noBase:
		displacement = nil
	case f.rm.Value == int64(int8(f.rm.Value/unit))*unit:
		mode = 0x40
		displacement = append(displacement[:0], byte(f.rm.Value/unit))
	default:
		mode = 0x80
	}
	switch {
	case f.rm.Index != 0:
		scale := byte(sizeIndex(8 * int(f.rm.Scale)))
		code = append(code, mode|reg|withSIB, scale<<6|number(f.rm.Index)&7<<3|base)
	case base == withSIB:
		code = append(code, mode|reg|withSIB, withSIB<<3|base)
	default:
		code = append(code, mode|reg|base)
	}
	return append(code, displacement...)
}
