package scev

import (
	"slices"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// maxChain bounds the instructions between a header's phi and its next value.
const maxChain = 16

// A chain is the path by which a header's phi is advanced.
type chain struct {
	loop        *loops.Loop
	start, next ir.Value
	links       []link
}

// A link is an instruction of a chain, which continues at the given operand.
type link struct {
	in      *ir.Instr
	operand int
}

// chainOf returns nil if phi is not advanced by additions alone.
func (a *Analysis) chainOf(phi *ir.Instr) *chain {
	c, known := a.chains[phi]
	if known {
		return c
	}
	a.chains[phi] = nil
	c = &chain{loop: a.loops.Of(phi.Block())}
	for i, v := range phi.Args() {
		end := &c.start
		if c.loop.Contains(phi.IncomingBlocks()[i]) {
			end = &c.next
		}
		if *end != nil && *end != v {
			return nil
		}
		*end = v
	}
	if steps := 4 * maxChain; c.trace(c.next, phi, &steps) {
		a.chains[phi] = c
	}
	return a.chains[phi]
}

func (c *chain) trace(v ir.Value, phi *ir.Instr, steps *int) bool {
	if v == ir.Value(phi) {
		return true
	}
	*steps--
	if c.loop.Invariant(v) || len(c.links) == maxChain || *steps < 0 || v.Type().Bits() < phi.Type().Bits() || v.Type().Bits() > 64 {
		return false
	}
	in, operands := v.(*ir.Instr), 0
	switch in.Op {
	case ir.OpAdd:
		operands = 2
	case ir.OpSub, ir.OpGEP, ir.OpTrunc, ir.OpSExt, ir.OpZExt:
		operands = 1
	}
	for i := range operands {
		if c.links = append(c.links, link{in, i}); c.trace(in.Arg(i), phi, steps) {
			return true
		}
		c.links = c.links[:len(c.links)-1]
	}
	return false
}

// operands returns the start and the steps.
func (c *chain) operands() []ir.Value {
	if c == nil {
		return nil
	}
	values := []ir.Value{c.start}
	for _, l := range c.links {
		values = slices.Concat(values, l.in.Args()[:l.operand], l.in.Args()[l.operand+1:])
	}
	return values
}

func (a *Analysis) phi(phi *ir.Instr) form {
	if !a.loops.IsHeader(phi.Block()) {
		if slices.ContainsFunc(phi.Args(), func(v ir.Value) bool { return v != phi.Arg(0) }) {
			return form{}
		}
		return a.form(phi.Arg(0))
	}
	c := a.chainOf(phi)
	if c == nil {
		return form{}
	}
	step := a.step(c)
	step.modular = a.unwrap(step.modular, a.bits(phi))
	advance := func(start, step *Expr) *Expr {
		if step.VariesIn(c.loop) {
			return nil
		}
		return a.add(start, a.mul(step, a.counter(c.loop)))
	}
	start := a.form(c.start)
	f := form{modular: advance(start.modular, step.modular), base: start.base}
	if start.base != nil {
		f.signed = advance(start.signed, step.signed)
		return f
	}
	if flags := a.guardedChain(phi, c); flags.Has(ir.NSW) {
		step.signed = step.modular
	} else if flags.Has(ir.NUW) {
		step.unsigned = step.modular
	}
	f.signed = advance(a.read(asSigned, c.start), step.signed)
	f.unsigned = advance(a.read(asUnsigned, c.start), step.unsigned)
	return f
}

// step returns what one pass through the chain adds. A reading is nil if it may wrap.
func (a *Analysis) step(c *chain) form {
	sum := form{modular: a.constant(0), signed: a.constant(0), unsigned: a.constant(0)}
	for _, l := range c.links {
		add, combine := form{modular: a.constant(0)}, a.add
		switch in := l.in; in.Op {
		case ir.OpGEP:
			if add = a.offset(in.Args(), in.ElemType); in.Flags&(ir.InBounds|ir.NUSW) == 0 {
				add.signed = nil
			}
		case ir.OpAdd, ir.OpSub:
			v := in.Arg(1 - l.operand)
			add.modular = a.modular(v)
			if in.Flags.Has(ir.NSW) {
				add.signed = a.read(asSigned, v)
			}
			if in.Flags.Has(ir.NUW) {
				add.unsigned = a.read(asUnsigned, v)
			}
			if in.Op == ir.OpSub {
				combine = a.sub
			}
		}
		sum = form{modular: combine(sum.modular, add.modular), signed: combine(sum.signed, add.signed),
			unsigned: combine(sum.unsigned, add.unsigned)}
	}
	return sum
}

// unitStep returns the instruction and the direction of a chain that just adds 1 or -1.
func (c *chain) unitStep() (*ir.Instr, int64) {
	if c == nil || len(c.links) != 1 || c.links[0].operand != 0 || !c.next.Type().IsInt() || c.next.Type() == ir.I1 {
		return nil, 0
	}
	in := c.links[0].in
	step, _ := ir.AsInt(in.Arg(len(in.Args()) - 1))
	if in.Op == ir.OpSub {
		step = -step
	}
	if step != 1 && step != -1 {
		return nil, 0
	}
	return in, step
}

// guardedChain returns NSW or NUW if a test of the loop keeps a unit step from wrapping in that
// reading: a value that is less than some other can be incremented.
func (a *Analysis) guardedChain(phi *ir.Instr, c *chain) ir.Flags {
	next, step := c.unitStep()
	if next == nil || c.loop.Latch() == nil {
		return 0
	}
	if flags := a.strictlyBounded(phi, step, c.loop.Latch(), c.loop.Header); flags != 0 {
		return flags
	}
	// If the test is on the next value, it covers every step but the first.
	flags, reading := a.strictlyBounded(next, step, c.loop.Latch(), c.loop.Header), asSigned
	if flags == ir.NUW {
		reading = asUnsigned
	}
	if !fits(a.read(reading, c.start).bounds.Add(interval.Point(step)), typeRange(reading, a.bits(phi))) {
		return 0
	}
	return flags
}

// guardedFlags returns the flags that the tests of a loop imply for the increment of its counter.
func (a *Analysis) guardedFlags(in *ir.Instr) ir.Flags {
	phi := ir.AsInstr(in.Arg(0), ir.OpPhi)
	if phi == nil || !a.loops.IsHeader(phi.Block()) {
		return 0
	}
	c := a.chainOf(phi)
	next, step := c.unitStep()
	if next != in {
		return 0
	}
	var flags ir.Flags
	if above := a.dom.Idom(in.Block()); len(in.Block().Preds()) == 1 {
		flags = a.strictlyBounded(phi, step, above, in.Block())
	} else if in.Block() != phi.Block() {
		flags = a.strictlyBounded(phi, step, in.Block(), nil)
	}
	if flags == 0 && c.loop.Latch() != nil && a.strictlyBounded(phi, step, c.loop.Latch(), c.loop.Header) == 0 {
		flags = a.guardedChain(phi, c)
	}
	if flags == ir.NUW && (step < 0) != (in.Op == ir.OpSub) {
		return 0 // adding -1 does wrap as an unsigned operation
	}
	return flags
}

// strictlyBounded returns NSW or NUW if, whenever control passes from a block to the given
// successor, or just reaches the block if that is nil, v was found to be strictly before some
// other value in the direction of step.
func (a *Analysis) strictlyBounded(v *ir.Instr, step int64, from, to *ir.Block) ir.Flags {
	for _, use := range v.Uses() {
		cmp := use.User
		if cmp.Op != ir.OpICmp {
			continue
		}
		for _, test := range cmp.Uses() {
			for i, s := range test.User.Succs() {
				if test.User.Op != ir.OpCondBr || s == test.User.Succs()[1-i] ||
					(test.User.Block() != from || s != to) && (len(s.Preds()) != 1 || !a.dom.Dominates(s, from)) {
					continue
				}
				pred := cmp.Pred
				if i == 1 {
					pred = pred.Inverse()
				}
				if (use.Index == 1) != (step < 0) {
					pred = pred.Swapped()
				}
				switch pred {
				case ir.SLT:
					return ir.NSW
				case ir.ULT:
					return ir.NUW
				}
			}
		}
	}
	return 0
}
