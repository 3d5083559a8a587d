// Package avx2 compiles leaf IR functions with vector code to amd64 machine code that needs AVX2, FMA and BMI2.
package avx2

import (
	"fmt"
	"slices"

	"github.com/facet/facet/codegen/gosrc/internal/x64"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// A Kernel is a compiled function.
type Kernel struct {
	*x64.Func
	// Reads lists the IR parameters that the code needs. Only these are parameters of the machine code.
	Reads []int
}

type compiler struct {
	out      *x64.Func
	forest   *loops.Forest
	prologue *x64.Block // loads parameters and constants
	block    *x64.Block // receives new instructions
	heads    map[*ir.Block]*x64.Block
	tails    map[*ir.Block]*x64.Block

	values    map[ir.Value]value
	waiting   []*ir.Instr // of the current block, put off until they are needed
	constants map[string]x64.Reg
	addressing
}

// Compile translates f, which it may rearrange. Supports must hold for its instructions. Its parameters are scalars,
// and it returns nothing, or a struct of scalars that is built by insertvalue right before each return.
// The only error is that f is too large.
func Compile(f *ir.Func) (*Kernel, error) {
	c := &compiler{
		out: x64.NewFunc(f.Name()), forest: hoistInvariants(f), prologue: &x64.Block{},
		heads: map[*ir.Block]*x64.Block{}, tails: map[*ir.Block]*x64.Block{},
		values: map[ir.Value]value{}, constants: map[string]x64.Reg{}, addressing: newAddressing(),
	}
	c.enter(c.prologue)
	for _, p := range f.Params {
		c.out.Params = append(c.out.Params, slot("a", p.Index(), p.Type()))
		c.values[p] = c.load(x64.Argument(c.out.Params[p.Index()].Name), shapeOf(p.Type()))
	}
	for i, t := range f.Sig().Result().Fields() {
		c.out.Results = append(c.out.Results, slot("r", i, t))
	}
	for _, b := range c.forest.Order() {
		c.heads[b] = &x64.Block{Depth: c.forest.Depth(b)}
		for phi := range b.Phis() {
			c.values[phi] = c.fresh(shapeOf(phi.Type()))
		}
	}
	c.prologue.Next = c.heads[f.Entry()]
	for _, b := range c.forest.Order() {
		c.compileBlock(b)
	}
	c.advanceRecurrences()

	params := slices.Clone(c.out.Params)
	if err := c.out.Finish(); err != nil {
		return nil, err
	}
	k := &Kernel{Func: c.out}
	for _, p := range c.out.Params {
		k.Reads = append(k.Reads, slices.Index(params, p))
	}
	return k, nil
}

func slot(prefix string, i int, t ir.Type) x64.Slot {
	s := x64.Slot{Name: fmt.Sprint(prefix, i), Type: fmt.Sprint("int", t.Bits())}
	switch {
	case t.IsPtr():
		s.Type = "pointer"
	case t.IsFloat():
		s.Type = fmt.Sprint("float", t.Bits())
	case t == ir.I1:
		s.Type = "bool"
	}
	return s
}

// hoistInvariants gives every loop a preheader, and moves there what the loop computes in the same way each time.
func hoistInvariants(f *ir.Func) *loops.Forest {
	for _, l := range loops.New(f, dom.New(f)).All {
		if l.Preheader() == nil {
			outside := slices.DeleteFunc(slices.Clone(l.Header.Preds()), func(b *ir.Block) bool { return slices.Contains(l.Latches, b) })
			l.Header.SplitPreds(outside, "preheader")
		}
	}
	forest := loops.New(f, dom.New(f))
	for _, b := range forest.Order() {
		for in := range b.Instrs() {
			if in.Op == ir.OpPhi || in.Op == ir.OpGEP || in.IsTerminator() || !in.IsSpeculatable() {
				continue
			}
			for l := forest.Of(b); l != nil && !slices.ContainsFunc(in.Args(), func(v ir.Value) bool { return !l.Invariant(v) }); l = l.Parent {
				in.InsertBefore(l.Preheader().Term())
			}
		}
	}
	return forest
}

// enter lays out b next and makes it the current block.
func (c *compiler) enter(b *x64.Block) {
	c.out.Blocks = append(c.out.Blocks, b)
	c.block = b
}

func (c *compiler) compileBlock(b *ir.Block) {
	c.enter(c.heads[b])
	for in := range b.Instrs() {
		switch {
		case in.Op == ir.OpPhi || in.Op == ir.OpInsertValue || in.IsTerminator():
		case canWait(in):
			c.waiting = append(c.waiting, in)
		default:
			if in.MayWrite() {
				c.finishLoads()
			}
			c.values[in] = c.instr(in)
		}
	}
	c.finishLoads()
	for _, in := range c.waiting {
		c.computed(in)
	}
	c.waiting = c.waiting[:0]
	c.terminate(b)
}

// canWait reports whether in is best compiled at its first use: there a load may become a memory operand, lanes are
// put together all at once, and a counter's next value does not overlap its last.
func canWait(in *ir.Instr) bool {
	switch in.Op {
	case ir.OpLoad, ir.OpInsertElement, ir.OpGEP:
		return true
	case ir.OpAdd:
		return in.Type() == ir.I64
	}
	return splatOf(in) != nil
}

// finishLoads does the loads that are waiting, since memory is about to change.
func (c *compiler) finishLoads() {
	for _, in := range c.waiting {
		if x := splatOf(in); x != nil && c.waitingLoad(x) != nil {
			c.computed(in)
		}
	}
	for _, in := range c.waiting {
		if in.Op == ir.OpLoad {
			c.computed(in)
		}
	}
}

func (c *compiler) waitingLoad(v ir.Value) *ir.Instr {
	if _, done := c.values[v]; done {
		return nil
	}
	return ir.AsInstr(v, ir.OpLoad)
}

// computed returns v as a constant or in a register.
func (c *compiler) computed(v ir.Value) value {
	if k, ok := v.(*ir.Const); ok {
		return constantValue(k)
	}
	if _, done := c.values[v]; !done {
		c.values[v] = c.instr(v.(*ir.Instr))
	}
	return c.values[v]
}

// use returns v for the instruction being compiled. If that is the only user of a load, v is still in memory.
func (c *compiler) use(v ir.Value) value {
	if load := c.waitingLoad(v); load != nil && len(load.Uses()) == 1 {
		return c.inMemory(load)
	}
	return c.computed(v)
}

func (c *compiler) inMemory(load *ir.Instr) value {
	return value{shape: shapeOf(load.Type()), mem: c.address(load.Addr(), load.Block())}
}

func (c *compiler) terminate(b *ir.Block) {
	term, tail := b.Term(), c.block
	c.tails[b] = tail
	switch term.Op {
	case ir.OpRet:
		if len(term.Args()) == 0 {
			return
		}
		for in := ir.AsInstr(term.Arg(0), ir.OpInsertValue); in != nil; in = ir.AsInstr(in.Arg(0), ir.OpInsertValue) {
			c.store(c.computed(in.Arg(1)), x64.Argument(c.out.Results[in.Indices()[0]].Name))
		}
	case ir.OpBr:
		tail.Next = c.edge(b, b.Succs()[0])
	default:
		test, cond := c.condition(term.Arg(0), b)
		tail.Test, tail.Cond = []x64.Instr{test}, cond
		tail.Taken, tail.Next = c.edge(b, b.Succs()[0]), c.edge(b, b.Succs()[1])
	}
}

// edge returns a block that sets the phis of to. All values pass through new registers, so that phis may swap.
func (c *compiler) edge(from, to *ir.Block) *x64.Block {
	c.enter(&x64.Block{Next: c.heads[to], Depth: min(c.forest.Depth(from), c.forest.Depth(to))})
	var assign []x64.Instr
	for phi := range to.Phis() {
		x, target := c.computed(phi.IncomingFor(from)), c.values[phi]
		if x.isMask() {
			x = c.resize(x, target.bits, true)
		}
		assign = append(assign, c.out.Copy(c.copyOf(x).reg, target.reg))
	}
	c.block.Instrs = append(c.block.Instrs, assign...)
	if l := c.forest.Of(to); l != nil && l.Header == to && l.Contains(from) {
		c.backEdges[l] = append(c.backEdges[l], c.endOfTrip(l, from))
	}
	return c.block
}

// endOfTrip returns the block in which to prepare the next trip of l, for the current back edge. If possible it is the
// latch itself, so that the edge stays empty and costs no jump.
func (c *compiler) endOfTrip(l *loops.Loop, latch *ir.Block) *x64.Block {
	if succs := latch.Succs(); len(succs) == 1 || !l.Contains(succs[0]) || !l.Contains(succs[1]) {
		if c.forest.Of(latch) == l {
			return c.tails[latch]
		}
	}
	return c.block
}

// when emits body so that it runs only if test gives cond. Values that body makes must not be used after it.
func (c *compiler) when(test x64.Instr, cond x64.Cond, body func()) {
	then, after := &x64.Block{Depth: c.block.Depth}, &x64.Block{Depth: c.block.Depth}
	c.block.Test, c.block.Cond, c.block.Taken, c.block.Next = []x64.Instr{test}, cond, then, after
	c.enter(then)
	body()
	c.block.Next = after
	c.enter(after)
}
