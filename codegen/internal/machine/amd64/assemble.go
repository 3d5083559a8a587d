package amd64

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/facet/facet/codegen/internal/machine"
)

// An assembler writes an image.
type assembler struct {
	code  []byte
	err   error
	links []link
	machine.Labels

	ofCallers usage
	routines  []machine.Label
	pause     machine.Label
	leave     machine.Label // returns to the host
}

// A link is four bytes that must hold the distance from the end of their instruction to a label.
type link struct {
	at, end int
	to      machine.Label
}

// The instructions that selection never makes.
var (
	ret        = []byte{0xc3}
	vzeroupper = []byte{0xc5, 0xf8, 0x77}
	callAX     = []byte{0xff, 0xd0}
	callNear   = []byte{0xe8}
	jumpNear   = []byte{0xe9}
	nops       = []string{"\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00", "\x66\x0f\x1f\x44\x00\x00",
		"\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00"}
)

// Assemble turns whole functions into bytes. A call names its callee by the index in routines.
//
// The host calls the image's start or resume with the address of a [machine.Context] in BP, where it stays. No other
// register survives that call, but the stack pointer. A routine saves every register that it changes and that a caller
// may be using, so that a call costs its caller no spill, and one that is rarely made costs nothing. From the stack pointer up, a frame holds:
//
//	outgoing words | slots | saved registers | return address | arguments | results
func Assemble(routines []machine.Routine) (*machine.Image, error) {
	a := &assembler{}
	var ofAll usage
	for _, r := range routines {
		ofAll.add(r.Code)
		if makesCalls(r.Code) {
			a.ofCallers.add(r.Code)
		}
	}
	a.pause = a.NewLabel()
	a.leave = a.NewLabel()
	a.routines = a.NewLabels(len(routines))
	image := &machine.Image{}
	image.Start, image.Resume = a.doors(ofAll.views(machine.Span(ax, len(ofAll)-1)))
	for i, r := range routines {
		a.align(machine.StackAlignment)
		image.Entries = append(image.Entries, len(a.code))
		a.routine(i, r)
	}
	widest := max(32, int(slices.Max(ofAll[:])))
	a.align(widest)
	a.code = append(a.code, a.PlaceConstants(len(a.code), widest)...)
	for _, l := range a.links {
		binary.LittleEndian.PutUint32(a.code[l.at:], uint32(a.Offset(l.to)-l.end))
	}
	image.Bytes = a.code
	return image, a.err
}

func inContext(offset uintptr) machine.Operand { return machine.Mem(bp, 0, 0, int64(offset)) }

var (
	threadStack = inContext(unsafe.Offsetof(machine.Context{}.Stack))
	hostStack   = inContext(unsafe.Offsetof(machine.Context{}.HostStack))
	stackLimit  = inContext(unsafe.Offsetof(machine.Context{}.Limit))
	entry       = inContext(unsafe.Offsetof(machine.Context{}.Entry))
	request     = inContext(unsafe.Offsetof(machine.Context{}.Request))
	stack       = sp.View(8)
)

func onStack(offset int) machine.Operand { return machine.Mem(sp, 0, 0, int64(offset)) }

// doors writes the code that passes between the host's stack and the thread's. A pause saves all.
func (a *assembler) doors(all []machine.Operand) (start, resume int) {
	switchStacks := func(old, new machine.Operand) {
		a.run(movStore.ofBits(64), stack, old)
		a.run(movq, new, stack)
	}
	start = len(a.code)
	switchStacks(hostStack, threadStack)
	a.run(movq, entry, ax.View(8))
	a.code = append(a.code, callAX...)
	a.end(machine.Returned)

	frame := machine.Imm(int64(frameFor(savedBytes(all))))
	a.place(a.pause)
	a.run(subq, frame, stack)
	a.save(all, 0)
	a.place(a.leave)
	switchStacks(threadStack, hostStack)
	a.code = append(a.code, vzeroupper...) // Go's own instructions are slow while the upper halves are in use
	a.code = append(a.code, ret...)

	resume = len(a.code)
	switchStacks(hostStack, threadStack)
	a.restore(all, 0)
	a.run(addq, frame, stack)
	a.code = append(a.code, ret...)
	return start, resume
}

// end returns to the host for good.
func (a *assembler) end(why int64) {
	a.run(movq, machine.Imm(why), request)
	a.near(jumpNear, a.leave)
}

// frameFor returns the size of a frame that holds so many bytes, and with the return address keeps the stack aligned.
func frameFor(bytes int) int {
	return machine.RoundUp(bytes+machine.WordBytes, machine.StackAlignment) - machine.WordBytes
}

func (a *assembler) routine(number int, r machine.Routine) {
	changed := a.ofCallers.views(r.Code.Changed())
	f := r.Frame(call, savedBytes(changed), machine.WordBytes)
	blocks := a.NewLabels(len(r.Code.Blocks))
	overflow := a.NewLabel()

	a.place(a.routines[number])
	a.run(subq, machine.Imm(int64(f.Size)), stack)
	a.run(icmp.ofBits(64), stack, stackLimit)
	a.jumpIf(less, overflow)
	a.save(changed, f.Saved)
	startsLoop := r.Code.LoopStarts()
	for i, b := range r.Code.Blocks {
		if startsLoop[i] {
			a.align(32)
		}
		a.place(blocks[i])
		for _, in := range b.Instrs {
			a.instr(f.Resolve(in, sp))
		}
		jumps := b.Jumps()
		if jumps.Taken != nil {
			a.jumpIf(jumps.Cond, blocks[jumps.Taken.Index()])
		}
		if jumps.Always != nil {
			a.near(jumpNear, blocks[jumps.Always.Index()])
		}
		if b.Next == nil {
			a.restore(changed, f.Saved)
			a.run(addq, machine.Imm(int64(f.Size)), stack)
			a.code = append(a.code, ret...)
		}
	}
	a.place(overflow)
	a.end(machine.Overflow(int64(number)))
}

func (a *assembler) instr(in machine.Instr) {
	switch in.Op {
	case context:
		a.run(movq, bp.View(8), in.Args[0])
	case outgoing:
		a.run(movq, stack, in.Args[0])
	case call:
		a.near(callNear, a.routines[in.Args[0].Value])
	case Pause:
		a.near(callNear, a.pause)
	default:
		a.add(in)
	}
}

func (a *assembler) run(op *machine.Opcode, args ...machine.Operand) {
	a.add(machine.Instr{Op: op, Args: args})
}

func (a *assembler) add(in machine.Instr) {
	code, distanceAt, err := encode(a.code, in)
	a.code = code
	a.err = cmp.Or(a.err, err)
	if distanceAt == 0 {
		return
	}
	data := in.Args[slices.IndexFunc(in.Args, machine.Operand.IsMem)].Data
	a.links = append(a.links, link{distanceAt, len(a.code), a.Constant(data)})
}

func (a *assembler) place(l machine.Label) { a.Place(l, len(a.code)) }

// near writes a jump or a call that reaches anywhere.
func (a *assembler) near(opcode []byte, to machine.Label) {
	a.code = append(append(a.code, opcode...), 0, 0, 0, 0)
	a.links = append(a.links, link{len(a.code) - 4, len(a.code), to})
}

// jumpIf takes the short form where it can tell that this reaches, as at the end of a small loop.
func (a *assembler) jumpIf(cond machine.Cond, to machine.Label) {
	if distance := a.Offset(to) - (len(a.code) + 2); a.Offset(to) != machine.Unplaced && distance >= -128 {
		a.code = append(a.code, 0x70+byte(cond), byte(distance))
		return
	}
	a.near([]byte{0x0f, 0x80 + byte(cond)}, to)
}

func (a *assembler) align(to int) {
	for gap := machine.RoundUp(len(a.code), to) - len(a.code); gap > 0; gap -= len(nops) {
		a.code = append(a.code, nops[min(gap, len(nops))-1]...)
	}
}
