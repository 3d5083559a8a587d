package machine_test

import (
	"maps"

	"github.com/facet/facet/codegen/internal/machine"
)

// The toy is a made-up machine with four plain registers and two fancy ones. Its destinations come first, which no
// real set here has, and one instruction writes two registers.
const (
	plain machine.Class = iota
	fancy

	accumulator machine.Reg  = 3
	isLess      machine.Cond = 6
)

const (
	read    = machine.Read
	readMem = machine.Read | machine.Memory
	write   = machine.Write
)

func opcode(name string, traits machine.Trait, roles ...machine.Role) *machine.Opcode {
	return &machine.Opcode{Name: name, Roles: roles, Traits: traits}
}

var (
	move    = opcode("move", 0, read, write)
	load    = opcode("load", 0, machine.Memory, write)
	store   = opcode("store", machine.HasEffect, read, machine.Memory)
	sub     = opcode("sub", 0, write, read, read)
	bump    = opcode("bump", 0, read|write, readMem)
	mix     = opcode("mix", machine.Commutes, readMem, read, write)
	split   = opcode("split", 0, write, write, read)
	compare = opcode("compare", machine.Compares, read, readMem)
	pick    = opcode("pick", machine.ReadsFlags, read|write, read)
	say     = opcode("say", machine.HasEffect, read)
	triple  = &machine.Opcode{Name: "triple", Implicit: []machine.Reg{accumulator}}

	toy = &machine.Set{Files: []machine.File{
		plain: {Registers: []machine.Reg{5, 1, 2, accumulator}, Bytes: 8, Copy: move, Load: load, Store: store},
		fancy: {Registers: []machine.Reg{6, 7}, Bytes: 8, Copy: move, Load: load, Store: store},
	}}
)

// A run is the state of the toy.
type run struct {
	places map[machine.Operand]int64
	less   bool
	said   []int64
	counts map[*machine.Opcode]int
}

// execute runs f, before or after allocation. Argument i is 100 + i.
func execute(f *machine.Func) *run {
	r := &run{places: map[machine.Operand]int64{}, counts: map[*machine.Opcode]int{}}
	for b := f.Blocks[0]; b != nil; {
		for _, in := range b.Instrs {
			r.step(in)
		}
		for _, in := range b.Test {
			r.step(in)
		}
		if b.Taken != nil && r.holds(b.Cond) {
			b = b.Taken
		} else {
			b = b.Next
		}
	}
	return r
}

func (r *run) holds(c machine.Cond) bool { return r.less == (c == isLess) }

func (r *run) get(o machine.Operand) int64 {
	switch o.Kind {
	case machine.Immediate:
		return o.Value
	case machine.InArgument:
		return 100 + o.Value
	case machine.InMemory: // holds its own address
		return r.get(o.Base.View(8)) + 2*r.get(o.Index.View(8))
	}
	return r.places[o]
}

func (r *run) step(in machine.Instr) {
	r.counts[in.Op]++
	a := in.Args
	switch in.Op {
	case move, load, store:
		r.places[a[1]] = r.get(a[0])
	case sub:
		r.places[a[0]] = r.get(a[1]) - r.get(a[2])
	case bump:
		r.places[a[0]] += r.get(a[1])
	case mix:
		r.places[a[2]] = r.get(a[0])*r.get(a[1]) + 1
	case split:
		x := r.get(a[2])
		maps.Copy(r.places, map[machine.Operand]int64{a[0]: x >> 3, a[1]: x & 7})
	case compare:
		r.less = r.get(a[0]) < r.get(a[1])
	case pick:
		if r.holds(in.Cond) {
			r.places[a[0]] = r.get(a[1])
		}
	case say:
		r.said = append(r.said, r.get(a[0]))
	case triple:
		r.places[accumulator.View(8)] *= 3
	}
}

// A writer writes code for the toy.
type writer struct {
	*machine.Func
	block *machine.Block
	loops int
}

func newWriter() *writer {
	w := &writer{Func: machine.NewFunc(toy), block: &machine.Block{Weight: 1}}
	w.Blocks = append(w.Blocks, w.block)
	return w
}

func (w *writer) add(in machine.Instr) { w.block.Instrs = append(w.block.Instrs, in) }

func (w *writer) emit(op *machine.Opcode, args ...machine.Operand) {
	w.add(machine.Instr{Op: op, Args: args})
}

func (w *writer) fresh(class machine.Class) machine.Operand { return w.NewReg(class, 8).View(8) }

func (w *writer) number(class machine.Class, k int64) machine.Operand {
	r := w.fresh(class)
	w.emit(move, machine.Imm(k), r)
	return r
}

// follow starts a block to which the current one leads.
func (w *writer) follow(weight float64) *machine.Block {
	w.block.Next = &machine.Block{Weight: weight}
	w.block = w.block.Next
	w.Blocks = append(w.Blocks, w.block)
	return w.block
}

// branchIfLess ends the current block, and starts the one for x >= y.
func (w *writer) branchIfLess(x, y machine.Operand, to *machine.Block, weight float64) {
	w.block.Test = []machine.Instr{{Op: compare, Args: []machine.Operand{x, y}}}
	w.block.Cond = isLess
	w.block.Taken = to
	w.follow(weight)
}

func (w *writer) repeat(trips int64, body func()) {
	outside := w.block.Weight
	counter := w.number(plain, 0)
	preheader := w.block
	first := len(w.Blocks)
	header := w.follow(16 * outside)
	loops := w.loops
	body()
	w.emit(bump, counter, machine.Imm(1))
	if w.loops == loops {
		for _, b := range w.Blocks[first:] {
			b.Preheader = preheader
		}
	}
	w.loops++
	w.branchIfLess(counter, machine.Imm(trips), header, outside)
}
