package amd64

import (
	"cmp"
	"slices"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// addressing builds memory operands from the parts of a [selection.Address]. Accesses with equal parts share their registers.
type addressing struct {
	expander    selection.Expander
	parts       map[partKey]machine.Reg
	sums        map[addition]value
	recurrences []recurrence
	backEdges   map[*loops.Loop][]*machine.Block
}

type partKey struct {
	block   *ir.Block
	terms   string
	running bool
}

// An addition is a term that was added to a register, or to zero, in some block.
type addition struct {
	block *machine.Block
	to    machine.Reg
	term  term
}

// A recurrence is a register that advances once a trip, for running terms that no addressing mode expresses.
type recurrence struct {
	loop *loops.Loop
	reg  machine.Reg
	step machine.Operand
}

func newAddressing() addressing {
	return addressing{parts: map[partKey]machine.Reg{}, sums: map[addition]value{}, backEdges: map[*loops.Loop][]*machine.Block{}}
}

type term = selection.Term

func isIndexScale(t term) bool {
	return t.Factor == nil && (t.Scale == 1 || t.Scale == 2 || t.Scale == 4 || t.Scale == 8)
}

// address returns the memory operand for an access in block b.
func (c *compiler) address(pointer ir.Value, b *ir.Block) machine.Operand {
	l := c.forest.Repeating(b)
	a := c.expander.Address(pointer, l)
	if a.Constant != int64(int32(a.Constant)) {
		return machine.Mem(c.inRegister(c.computed(pointer)).reg, 0, 0, 0)
	}
	var parts []machine.Reg // to be added without a scale
	if len(a.Fixed) > 0 {
		parts = append(parts, c.before(l, a.Fixed))
	}
	var index machine.Reg
	scale := int64(1)
	scaled := slices.IndexFunc(a.Rest, func(t term) bool { return t.Scale > 1 && isIndexScale(t) })
	if scaled < 0 && len(a.Rest) > 1 {
		scaled = slices.IndexFunc(a.Rest, isIndexScale)
	}
	switch {
	case len(a.Running) == 1 && isIndexScale(a.Running[0]):
		index = c.values[a.Running[0].X].reg
		scale = a.Running[0].Scale
	case len(a.Running) > 0:
		index = c.recurrence(l, a.Running)
	case scaled >= 0 && len(a.Fixed)+len(a.Rest) > 1:
		index = c.inRegister(c.computed(a.Rest[scaled].X)).reg
		scale = a.Rest[scaled].Scale
		a.Rest = slices.Delete(a.Rest, scaled, scaled+1)
	}
	if len(a.Rest) > 0 || len(parts) == 0 {
		parts = append(parts, c.part(b, a.Rest))
	}
	switch {
	case len(parts) == 2 && index == 0:
		index = parts[1]
	case len(parts) == 2:
		parts[0] = c.emit(word, leaq, machine.Mem(parts[0], parts[1], 1, 0)).reg
	}
	return machine.Mem(parts[0], index, int(scale), a.Constant)
}

func keyOf(b *ir.Block, terms []term, running bool) partKey {
	return partKey{b, selection.Key(terms), running}
}

// part adds up terms in the current block, which belongs to b.
func (c *compiler) part(b *ir.Block, terms []term) machine.Reg {
	key := keyOf(b, terms, false)
	if c.parts[key] == 0 {
		c.parts[key] = c.inRegister(c.total(splat(word, 0), terms)).reg
	}
	return c.parts[key]
}

// inPreheader makes emit put its instructions at the end of l's preheader.
func (c *compiler) inPreheader(l *loops.Loop, emit func()) {
	current := c.block
	c.block = c.tails[l.Preheader()]
	emit()
	c.block = current
}

// before adds up terms before l starts. Those that the loop around l does not change either are added before that one.
func (c *compiler) before(l *loops.Loop, terms []term) machine.Reg {
	key := keyOf(l.Preheader(), terms, false)
	if c.parts[key] != 0 {
		return c.parts[key]
	}
	start := splat(word, 0)
	if outer := c.forest.Repeating(l.Preheader()); outer != nil {
		changes := func(t term) bool { return !outer.Invariant(t.X) || t.Factor != nil && !outer.Invariant(t.Factor) }
		if fixed := slices.DeleteFunc(slices.Clone(terms), changes); len(fixed) > 0 {
			start = value{shape: word, reg: c.before(outer, fixed)}
			terms = slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return !changes(t) })
		}
	}
	c.inPreheader(l, func() { c.parts[key] = c.inRegister(c.total(start, terms)).reg })
	return c.parts[key]
}

func (c *compiler) recurrence(l *loops.Loop, terms []term) machine.Reg {
	key := keyOf(l.Header, terms, true)
	if c.parts[key] != 0 {
		return c.parts[key]
	}
	first, step := c.expander.Recurrence(terms, l)
	c.inPreheader(l, func() {
		c.parts[key] = c.copyOf(c.total(splat(word, first.Constant), first.Terms)).reg
		growth := c.total(splat(word, step.Constant), step.Terms)
		c.recurrences = append(c.recurrences, recurrence{l, c.parts[key], c.ri(growth)})
	})
	return c.parts[key]
}

func (c *compiler) advanceRecurrences() {
	for _, r := range c.recurrences {
		for _, c.block = range c.backEdges[r.loop] {
			c.run(addq, r.step, r.reg.View(8))
		}
	}
}

// total adds terms to a constant or a register.
func (c *compiler) total(result value, terms []term) value {
	// Unscaled terms go first, so that the others can be scaled as they are added.
	terms = slices.Clone(terms)
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(uint64(a.Scale), uint64(b.Scale)) })
	for _, t := range terms {
		if k, isConstant := result.uniform(); isConstant && k != 0 {
			result = c.binary(ir.OpAdd, c.plus(0, t), result)
		} else {
			result = c.plus(result.reg, t)
		}
	}
	return result
}

// plus returns a term added to a register, or by itself. Sums that begin alike share their beginnings.
func (c *compiler) plus(to machine.Reg, t term) value {
	key := addition{c.block, to, t}
	if sum, known := c.sums[key]; known {
		return sum
	}
	var sum value
	switch {
	case to != 0 && isIndexScale(t):
		sum = c.emit(word, leaq, machine.Mem(to, c.inRegister(c.computed(t.X)).reg, int(t.Scale), 0))
	case to != 0:
		sum = c.emit(word, leaq, machine.Mem(to, c.plus(0, t).reg, 1, 0))
	case t.Scale != 1:
		sum = c.binaryK(ir.OpMul, c.plus(0, term{Scale: 1, X: t.X, Factor: t.Factor}), t.Scale)
	case t.Factor != nil:
		sum = c.binary(ir.OpMul, c.computed(t.X), c.computed(t.Factor))
	default:
		sum = c.inRegister(c.computed(t.X))
	}
	c.sums[key] = sum
	return sum
}
