package ir

import (
	"iter"
	"slices"

	"github.com/facet/facet/ir/intrinsic"
)

// A Func is a function. As a value it is its address.
type Func struct {
	Symbol
	Params      []*Param
	Attrs       Attrs
	ResultAttrs Attrs
	CallConv    string // "fastcc"…; empty for C's

	sig         Type
	intrinsic   intrinsic.ID
	first, last *Block
	blocks      []*Block // caches the list; nil when out of date
	nextValue   int
	nextBlock   int
	edits       uint64
	misuse      error // the first of a Builder
}

// Sig returns the function's FuncType.
func (f *Func) Sig() Type { return f.sig }

// IsDecl reports whether the function has no body.
func (f *Func) IsDecl() bool { return f.first == nil }

// Intrinsic returns the LLVM intrinsic that the function is, or intrinsic.None.
func (f *Func) Intrinsic() intrinsic.ID { return f.intrinsic }

// Entry returns the first block, or nil.
func (f *Func) Entry() *Block { return f.first }

// Blocks returns the blocks in order. Adding, moving or erasing one leaves the slice as it is.
func (f *Func) Blocks() []*Block {
	if f.blocks == nil {
		for b := f.first; b != nil; b = b.next {
			f.blocks = append(f.blocks, b)
		}
	}
	return f.blocks[:len(f.blocks):len(f.blocks)]
}

// Instrs visits every instruction in block order. The loop may erase or move the current one.
func (f *Func) Instrs() iter.Seq[*Instr] {
	return func(yield func(*Instr) bool) {
		for _, b := range f.Blocks() {
			for in := range b.Instrs() {
				if !yield(in) {
					return
				}
			}
		}
	}
}

// NumValues returns a bound on the IDs of parameters and instructions, for sizing tables.
func (f *Func) NumValues() int { return f.nextValue }

// NumBlocks returns a bound on the IDs of blocks, for sizing tables.
func (f *Func) NumBlocks() int { return f.nextBlock }

// Edits returns a number that grows whenever the function's instructions, operands or edges change, so that a pass can
// tell whether it changed anything. Assigning to a field, such as Instr.Flags, is not counted.
func (f *Func) Edits() uint64 { return f.edits }

// NewBlock adds an empty block at the end. Names need not be unique: printing makes them so.
func (f *Func) NewBlock(name string) *Block {
	b := &Block{Name: name}
	f.link(b, f.last)
	return b
}

// link puts b after prev, or first if prev is nil.
func (f *Func) link(b, prev *Block) {
	if b.fn != f {
		b.fn, b.id = f, f.nextBlock
		f.nextBlock++
		for in := b.first; in != nil; in = in.next {
			f.number(in)
		}
	}
	if prev == f.last && f.blocks != nil {
		f.blocks = append(f.blocks, b)
	} else {
		f.blocks = nil
	}
	b.prev = prev
	if prev == nil {
		b.next, f.first = f.first, b
	} else {
		b.next, prev.next = prev.next, b
	}
	if b.next == nil {
		f.last = b
	} else {
		b.next.prev = b
	}
	f.edits++
}

func (f *Func) unlink(b *Block) {
	if b.prev == nil {
		f.first = b.next
	} else {
		b.prev.next = b.next
	}
	if b.next == nil {
		f.last = b.prev
	} else {
		b.next.prev = b.prev
	}
	b.prev, b.next, f.blocks = nil, nil, nil
	f.edits++
}

func (f *Func) number(in *Instr) {
	in.id = int32(f.nextValue)
	f.nextValue++
}

// DropBody erases every block, which makes f a declaration.
func (f *Func) DropBody() {
	for _, b := range f.Blocks() {
		for in := b.first; in != nil; in = in.next {
			in.dropArgs()
			in.block = nil
		}
		b.fn, b.first, b.last, b.preds = nil, nil, nil, nil
	}
	f.first, f.last, f.blocks, f.misuse = nil, nil, nil, nil
	f.edits++
}

// SwapBody exchanges the bodies of two functions of one type. Each keeps its own parameters and metadata.
func (f *Func) SwapBody(g *Func) {
	for i, p := range f.Params {
		q, held := g.Params[i], &Param{}
		p.ReplaceAllUsesWith(held)
		q.ReplaceAllUsesWith(p)
		held.ReplaceAllUsesWith(q)
	}
	f.first, f.last, f.blocks, g.first, g.last, g.blocks = g.first, g.last, g.blocks, f.first, f.last, f.blocks
	f.misuse, g.misuse = g.misuse, f.misuse
	f.nextValue, f.nextBlock, g.nextValue, g.nextBlock = g.nextValue, g.nextBlock, f.nextValue, f.nextBlock
	for _, pair := range [...][2]*Func{{f, g}, {g, f}} {
		owner, former := pair[0], pair[1]
		owner.edits++
		var params CloneMap
		for i, p := range former.Params {
			params.Set(p, owner.Params[i])
		}
		for _, b := range owner.Blocks() {
			b.fn = owner
		}
		for in := range owner.Instrs() {
			in.SetDebugRecords(params.records(in.DebugRecords()))
		}
	}
}

// Snapshot returns an exact copy of f that is in no module, for SwapBody to put back. The copy's instructions are uses
// of the globals and functions that they name, until DropBody. It returns nil if a block's address is taken.
func (f *Func) Snapshot() *Func {
	if slices.ContainsFunc(f.Blocks(), (*Block).AddressTaken) {
		return nil
	}
	c := (&Module{}).NewFunc(f.name, f.sig)
	c.module, c.Metadata = nil, f.Metadata
	var m CloneMap
	for i, p := range f.Params {
		m.Set(p, c.Params[i])
	}
	CloneBlocks(c, f.Blocks(), &m)
	return c
}

// AddParam appends a parameter, and so changes the function's type. It is for outlining, before there are calls to f.
// It renumbers the instructions.
func (f *Func) AddParam(name string, t Type) *Param {
	p := &Param{Name: name, typ: t, fn: f, index: len(f.Params)}
	f.Params = append(f.Params, p)
	f.sig = internType(typeData{kind: KindFunc, flag: f.sig.Variadic(), elem: f.sig.Result(), fields: append(slices.Clip(f.sig.Params()), t)})
	f.Renumber()
	return p
}

// Renumber makes the IDs dense and increasing in block order. Tables indexed by the old IDs become useless.
func (f *Func) Renumber() {
	f.nextValue, f.nextBlock = len(f.Params), 0
	for b := f.first; b != nil; b = b.next {
		b.id = f.nextBlock
		f.nextBlock++
		for in := b.first; in != nil; in = in.next {
			f.number(in)
		}
	}
}
