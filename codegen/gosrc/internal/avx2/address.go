package avx2

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/facet/facet/codegen/gosrc/internal/x64"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// An address is taken apart into a sum of terms, as seen from the innermost loop around the access:
//
//	a + 8*(i*n + k + 1)   in the loop over k, is   [a + 8*(i*n)]  +  8*k  +  8
//	b + 8*(k*n + j)                           is   [b + 8*j]  +  {8*k*n}
//
// What the loop does not change, in square brackets, is added up once before it. Multiples of its counters that an
// addressing mode cannot express, in braces, become recurrences: registers that advance once a trip. The constant is
// the displacement. Accesses with equal parts share their registers. All of this arithmetic wraps, as the IR's does.
type sum struct {
	terms    []term
	constant int64
}

// A term is scale * x * factor. The factor may be nil, and otherwise does not change in the loop.
type term struct {
	scale     int64
	x, factor ir.Value
}

const maxTerms = 12

type addressing struct {
	sums        map[inLoop]sum
	parts       map[partKey]x64.Reg
	recurrences []recurrence
	backEdges   map[*loops.Loop][]*x64.Block
}

type inLoop struct {
	v ir.Value
	l *loops.Loop
}

type partKey struct {
	block   *ir.Block
	terms   string
	running bool
}

type recurrence struct {
	loop *loops.Loop
	reg  x64.Reg
	step x64.Operand
}

func newAddressing() addressing {
	return addressing{sums: map[inLoop]sum{}, parts: map[partKey]x64.Reg{}, backEdges: map[*loops.Loop][]*x64.Block{}}
}

// valueID numbers a part of a term: an instruction, a parameter or nil.
func valueID(v ir.Value) int {
	if v == nil {
		return -1
	}
	return v.(interface{ ID() int }).ID()
}

// plus returns s + scale*other.
func (s sum) plus(scale int64, other sum) sum {
	terms := slices.Clone(s.terms)
	for _, t := range other.terms {
		t.scale *= scale
		if i := slices.IndexFunc(terms, func(u term) bool { return u.x == t.x && u.factor == t.factor }); i >= 0 {
			terms[i].scale += t.scale
		} else {
			terms = append(terms, t)
		}
	}
	terms = slices.DeleteFunc(terms, func(t term) bool { return t.scale == 0 })
	slices.SortFunc(terms, func(a, b term) int {
		return cmp.Or(cmp.Compare(valueID(a.x), valueID(b.x)), cmp.Compare(valueID(a.factor), valueID(b.factor)))
	})
	return sum{terms, s.constant + scale*other.constant}
}

// times returns s * factor. No term of s has a factor yet, and factor may be nil.
func (s sum) times(factor ir.Value) sum {
	if factor == nil {
		return s
	}
	terms := []term{{scale: s.constant, x: factor}}
	for _, t := range s.terms {
		terms = append(terms, term{t.scale, t.x, factor})
	}
	return sum{}.plus(1, sum{terms: terms})
}

func (s sum) hasFactor() bool {
	return slices.ContainsFunc(s.terms, func(t term) bool { return t.factor != nil })
}

func atom(v ir.Value) sum {
	if k, ok := v.(*ir.Const); ok {
		return sum{constant: constantValue(k).known[0]}
	}
	return sum{terms: []term{{scale: 1, x: v}}}
}

// expand returns a pointer or i64 as a sum. The loop may be nil.
func (c *compiler) expand(v ir.Value, l *loops.Loop) sum {
	in, ok := v.(*ir.Instr)
	if !ok {
		return atom(v)
	}
	if s, ok := c.sums[inLoop{v, l}]; ok {
		return s
	}
	s := atom(v)
	switch {
	case in.Op == ir.OpGEP || in.Op == ir.OpAdd || in.Op == ir.OpOr && in.Flags.Has(ir.Disjoint):
		s = c.expand(in.Arg(0), l).plus(1, c.expand(in.Arg(1), l))
	case in.Op == ir.OpSub:
		s = c.expand(in.Arg(0), l).plus(-1, c.expand(in.Arg(1), l))
	case in.Op == ir.OpShl:
		if k, ok := ir.AsInt(in.Arg(1)); ok {
			s = sum{}.plus(1<<(k&63), c.expand(in.Arg(0), l))
		}
	case in.Op == ir.OpMul:
		for i := range 2 {
			x, y := in.Arg(i), in.Arg(1-i)
			if k, ok := ir.AsInt(y); ok {
				s = sum{}.plus(k, c.expand(x, l))
				break
			}
			if l != nil && l.Invariant(y) && !l.Invariant(x) && !c.expand(x, l).hasFactor() {
				s = c.expand(x, l).times(y)
			}
		}
	}
	if len(s.terms) > maxTerms {
		s = atom(v)
	}
	c.sums[inLoop{v, l}] = s
	return s
}

// stepOf returns how much t grows in each trip of l, if that is always the same.
func (c *compiler) stepOf(t term, l *loops.Loop) (sum, bool) {
	phi := ir.AsInstr(t.x, ir.OpPhi)
	if phi == nil || phi.Block() != l.Header || l.Latch() == nil {
		return sum{}, false
	}
	step := c.expand(phi.IncomingFor(l.Latch()), l).plus(-1, atom(phi))
	if t.factor != nil && step.hasFactor() || slices.ContainsFunc(step.terms, func(t term) bool { return !l.Invariant(t.x) }) {
		return sum{}, false
	}
	return sum{}.plus(t.scale, step.times(t.factor)), true
}

func isIndexScale(t term) bool {
	return t.factor == nil && (t.scale == 1 || t.scale == 2 || t.scale == 4 || t.scale == 8)
}

// address returns the memory operand for an access in block b.
func (c *compiler) address(pointer ir.Value, b *ir.Block) x64.Operand {
	l := c.forest.Of(b)
	s := c.expand(pointer, l)
	if s.constant < -1<<30 || s.constant > 1<<30 {
		return x64.Mem(c.inRegister(c.computed(pointer)).reg, 0, 0, 0)
	}
	var fixed, running, rest []term
	for _, t := range s.terms {
		switch {
		case l == nil:
			rest = append(rest, t)
		case l.Invariant(t.x):
			fixed = append(fixed, t)
		default:
			if _, ok := c.stepOf(t, l); ok {
				running = append(running, t)
			} else {
				rest = append(rest, t)
			}
		}
	}

	var parts []x64.Reg
	var index x64.Reg
	scale := 1
	if len(fixed) > 0 {
		parts = append(parts, c.before(l, fixed))
	}
	if len(running) == 1 && isIndexScale(running[0]) {
		index, scale = c.values[running[0].x].reg, int(running[0].scale)
	} else if len(running) > 0 {
		index = c.recurrence(l, running)
	}
	if i := slices.IndexFunc(rest, func(t term) bool { return t.scale > 1 && isIndexScale(t) }); i >= 0 && index == 0 && len(s.terms) > 1 {
		index, scale = c.inRegister(c.computed(rest[i].x)).reg, int(rest[i].scale)
		rest = slices.Delete(rest, i, i+1)
	}
	if len(rest) > 0 || len(parts) == 0 {
		parts = append(parts, c.part(b, rest))
	}
	switch {
	case len(parts) == 2 && index == 0:
		index = parts[1]
	case len(parts) == 2:
		parts[0] = c.emit(word, "LEAQ", x64.Mem(parts[0], parts[1], 1, 0)).reg
	}
	return x64.Mem(parts[0], index, scale, s.constant)
}

func keyOf(b *ir.Block, terms []term, running bool) partKey {
	var text []byte
	for _, t := range terms {
		text = fmt.Appendln(text, t.scale, valueID(t.x), valueID(t.factor))
	}
	return partKey{b, string(text), running}
}

// part adds up terms in the current block, which belongs to b.
func (c *compiler) part(b *ir.Block, terms []term) x64.Reg {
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
func (c *compiler) before(l *loops.Loop, terms []term) x64.Reg {
	key := keyOf(l.Preheader(), terms, false)
	if c.parts[key] != 0 {
		return c.parts[key]
	}
	start := splat(word, 0)
	if outer := l.Parent; outer != nil {
		changes := func(t term) bool { return !outer.Invariant(t.x) || t.factor != nil && !outer.Invariant(t.factor) }
		if fixed := slices.DeleteFunc(slices.Clone(terms), changes); len(fixed) > 0 {
			start = value{shape: word, reg: c.before(outer, fixed)}
			terms = slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return !changes(t) })
		}
	}
	c.inPreheader(l, func() { c.parts[key] = c.inRegister(c.total(start, terms)).reg })
	return c.parts[key]
}

func (c *compiler) recurrence(l *loops.Loop, terms []term) x64.Reg {
	key := keyOf(l.Header, terms, true)
	if c.parts[key] != 0 {
		return c.parts[key]
	}
	var first, step sum
	for _, t := range terms {
		growth, _ := c.stepOf(t, l)
		step = step.plus(1, growth)
		first = first.plus(t.scale, atom(t.x.(*ir.Instr).IncomingFor(l.Preheader())).times(t.factor))
	}
	c.inPreheader(l, func() {
		c.parts[key] = c.copyOf(c.total(splat(word, first.constant), first.terms)).reg
		c.recurrences = append(c.recurrences, recurrence{l, c.parts[key], c.ri(c.total(splat(word, step.constant), step.terms))})
	})
	return c.parts[key]
}

func (c *compiler) advanceRecurrences() {
	for _, r := range c.recurrences {
		for _, c.block = range c.backEdges[r.loop] {
			c.add(x64.Instr{Op: "ADDQ", Args: []x64.Operand{r.step, r.reg.Q()}, Role: x64.Updates, Memory: 1})
		}
	}
}

func (c *compiler) total(result value, terms []term) value {
	// Unscaled terms go first, so that the others can be scaled as they are added.
	terms = slices.Clone(terms)
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(uint64(a.scale), uint64(b.scale)) })
	for _, t := range terms {
		x := c.computed(t.x)
		if t.factor != nil {
			x, t.factor = c.binary(ir.OpMul, x, c.computed(t.factor)), nil
		}
		k, isConstant := result.uniform()
		if t.scale != 1 && (isConstant || !isIndexScale(t)) {
			x, t.scale = c.binaryK(ir.OpMul, x, t.scale), 1
		}
		switch {
		case isConstant && k == 0:
			result = x
		case isConstant:
			result = c.binary(ir.OpAdd, x, result)
		default:
			result = c.emit(word, "LEAQ", x64.Mem(result.reg, c.inRegister(x).reg, int(t.scale), 0))
		}
	}
	return result
}
