package nestgen

import (
	"math/rand/v2"
	"slices"
	"strconv"
)

// A ranged is an index expression with the values that it takes at the largest sizes.
type ranged struct {
	*expr
	low, high int64
}

type generator struct {
	*rand.Rand
	p        *Program
	ranks    []int // subscripts of each array, before flattening
	counters []ranged
	loops    int
	maxDepth int
	// odd is the chance, in percent, of each unusual choice. Most programs have few,
	// so that they reach the later phases; some have many.
	odd       int
	usesGuard bool
}

// Generate returns the program of a seed. Most have inputs; see Program.Inputs.
func Generate(seed uint64) *Program {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0x6e657374))}
	g.p = &Program{seed: seed, sizeType: pick(g, I32, I64)}
	g.odd, g.usesGuard = pick(g, 0, 0, 3, 3, 8), g.chance(15)
	const restated = -1
	kind := g.IntN(22)
	if seed%8 == 7 {
		kind = restated
	}
	switch kind {
	case restated:
		g.p.body = pick(g, g.collapsed, g.collapsed, g.exchanges)()
	case 20, 21:
		g.p.body = pick(g, g.table, g.table, g.lines)()
	case 18, 19:
		g.p.body = g.usualValues()
	case 15, 16, 17:
		g.p.body = g.sideBySide()
	case 0, 1:
		g.maxDepth = 3
		g.declare(47, true)
		g.p.body = g.elimination()
	case 2, 3, 4:
		g.maxDepth = pick(g, 3, 3, 3, 3, 4)
		g.declare([...]int64{3: 39, 4: 15}[g.maxDepth], true)
		g.p.body = g.product()
	case 5, 6:
		g.maxDepth = pick(g, 2, 3)
		g.declare([...]int64{2: 75, 3: 23}[g.maxDepth], true)
		g.p.body = g.sweeps()
	case 7, 8, 9:
		g.maxDepth = 3
		g.declare(43, true)
		if g.chance(40) {
			for i := range g.p.Arrays {
				g.p.Arrays[i].Elem = U8
			}
		}
		g.p.body = g.windows()
	default:
		g.odd, g.usesGuard = pick(g, 0, 3, 8, 8, 15, 30), g.chance(40)
		g.maxDepth = pick(g, 1, 2, 2, 2, 3, 3, 3, 3, 4)
		g.declare([...]int64{0, 75, 39, 19, 9}[g.maxDepth], false)
		for range pick(g, 1, 1, 1, 2, 2, 3) {
			g.p.body = append(g.p.body, g.nest()...)
		}
	}
	for _, s := range g.p.scalars {
		if g.chance(50) { // the value is used after the loops
			g.p.Arrays = append(g.p.Arrays, Array{Name: "out_" + s.name, Elem: s.typ})
			target := &expr{op: opLoad, typ: s.typ, value: int64(len(g.p.Arrays) - 1), args: []*expr{g.index(0)}}
			g.p.body = append(g.p.body, &stmt{target: target, value: s})
		}
	}
	return g.p
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }
func (g *generator) oddly() bool             { return g.chance(g.odd) }
func (g *generator) index(v int64) *expr     { return constant(g.p.sizeType, v) }

// declare chooses the arrays and scalars. A motif needs three matrices.
func (g *generator) declare(maxSize int64, motif bool) {
	elements := []Type{F64, F64, F64, F32, F32, F32, U32, U32, U64, U8, I8, I16}
	main, style, count := pick(g, elements...), g.IntN(4), 2+g.IntN(3)
	if g.p.maxSize = maxSize; motif {
		count = max(count, 3)
	}
	for i := range count {
		a := Array{Name: string(rune('a' + i)), Elem: main}
		if i > 0 && g.oddly() {
			a.Elem = pick(g, elements...)
		}
		if g.oddly() {
			style = g.IntN(4)
		}
		rank := min(pick(g, 1, 2, 2, 2, 3), g.maxDepth+1)
		if motif && (i == 0 || g.chance(90)) {
			rank = 2
		} else if motif {
			rank = 1
		}
		switch {
		case rank == 2 && style == 0:
			a.Rows = true
		case rank == 3 || style > 1:
			a.Widths = slices.Repeat([]int{1}, rank-1)
		}
		g.p.Arrays, g.ranks = append(g.p.Arrays, a), append(g.ranks, rank)
	}
	for i := range pick(g, 0, 0, 1, 1, 2) {
		g.p.scalars = append(g.p.scalars, variable(main, "s"+strconv.Itoa(i)))
	}
}

func (g *generator) size() ranged {
	return ranged{g.p.size(pick(g, 0, 0, 1)), 1, g.p.maxSize}
}

func (g *generator) fixed(v int64) ranged { return ranged{g.index(v), v, v} }

func (g *generator) plus(x ranged, c int64) ranged {
	switch {
	case x.op == opConst:
		return g.fixed(x.value + c)
	case c > 0:
		return combine(opAdd, x, g.fixed(c))
	case c < 0:
		return combine(opSub, x, g.fixed(-c))
	}
	return x
}

// combine applies an operator; the right operand of opMul, opDiv and opRem is a positive constant.
func combine(o op, x, y ranged) ranged {
	r := ranged{expr: binary(o, x.expr, y.expr)}
	switch o {
	case opSub:
		r.low, r.high = x.low-y.high, x.high-y.low
	case opRem:
		r.low, r.high = max(min(x.low, 0), 1-y.low), y.low-1
	default:
		r.low, r.high = arithmetic(o, x.low, y.low), arithmetic(o, x.high, y.high)
	}
	return r
}

func (g *generator) counter() ranged {
	if len(g.counters) == 0 {
		return g.fixed(g.Int64N(3))
	}
	return pick(g, g.counters...)
}

// vary returns x, or something harder made from it.
func (g *generator) vary(x ranged) ranged {
	if g.chance(25) {
		x = g.plus(x, pick[int64](g, -2, -1, -1, 1, 1, 2))
	}
	if !g.oddly() {
		return x
	}
	switch g.IntN(9) {
	case 0, 1:
		return combine(opAdd, x, g.counter())
	case 2:
		return combine(opSub, x, g.counter())
	case 3:
		return combine(opSub, g.size(), x)
	case 4, 5:
		return combine(opMul, x, g.fixed(pick[int64](g, 2, 2, 3)))
	case 6:
		return combine(opDiv, x, g.fixed(pick[int64](g, 2, 3, 4)))
	case 7:
		return combine(opRem, x, g.fixed(pick[int64](g, 2, 3, 4)))
	}
	return combine(pick(g, opMin, opMax), x, pick(g, g.counter(), g.size(), g.fixed(5)))
}

func (g *generator) bounds() (low, high ranged) {
	low, high = g.fixed(pick[int64](g, 0, 0, 0, 1)), g.vary(g.size())
	switch triangular := len(g.counters) > 0 && g.chance(25); {
	case triangular && g.chance(50):
		low = g.vary(g.counter())
	case triangular:
		high = g.vary(g.counter())
	case g.chance(8):
		high = g.fixed(pick(g, 2, 3, 4, 8, g.p.maxSize))
	case g.oddly():
		low = g.vary(low)
	}
	return low, high
}

// header returns a loop without its body, and its counter as an index.
func (g *generator) header(low, high ranged) (*stmt, ranged) {
	typ := g.p.sizeType
	if g.oddly() {
		typ = pick(g, I8, I16, I32, I64, U8, U32, U32, U64)
	}
	if typ.Bytes() == 1 && g.chance(30) { // close to wrapping around
		shift := pick[int64](g, 120, 245) - g.Int64N(g.p.maxSize)
		low, high = g.plus(low, shift), g.plus(high, shift)
	}
	g.loops++
	counter := slotted(typ, "i"+strconv.Itoa(g.loops), len(sizeNames)+g.loops)
	wide := convert(g.p.sizeType, counter)
	compare := func(o op, x, y *expr) *expr {
		if g.chance(50) {
			narrow := map[*expr]*expr{x: convert(typ, x), y: convert(typ, y), wide: counter}
			x, y = narrow[x], narrow[y]
		}
		return binary(o, x, y)
	}
	s := &stmt{kind: loopStmt, target: counter, step: 1}
	if g.oddly() {
		s.step = pick[int64](g, 2, 2, 3, 4)
	}
	if g.oddly() || g.chance(4) {
		s.step, s.value = -s.step, convert(typ, g.plus(high, -1).expr)
		s.cond = pick(g, compare(opLessEq, low.expr, wide), compare(opLess, low.expr, wide))
	} else {
		s.value, s.cond = convert(typ, low.expr), compare(opLess, wide, high.expr)
		if g.oddly() {
			s.cond = compare(pick(g, opLessEq, opLessEq, opNotEq), wide, high.expr)
		}
	}
	if g.chance(g.odd / 3) {
		s.cond = binary(opAnd, s.cond, binary(opLess, wide, g.vary(g.size()).expr))
	}
	return s, ranged{wide, low.low, max(low.low, high.high)}
}

// nest returns a loop, sometimes with statements that start and finish an accumulator around it.
func (g *generator) nest() []*stmt {
	loop, counter := g.header(g.bounds())
	var sum *expr
	if len(g.p.scalars) > 0 && g.chance(40) {
		sum = pick(g, g.p.scalars...)
	}
	g.counters = append(g.counters, counter)
	if loop.body = g.block(); sum != nil {
		if g.chance(60) && len(g.counters) == g.maxDepth {
			loop.body = nil
		}
		loop.body = append(loop.body, g.guarded(g.update(sum)))
	}
	g.counters = g.counters[:len(g.counters)-1]
	switch {
	case sum == nil && g.chance(g.odd/2+2):
		return []*stmt{{kind: callStmt, body: []*stmt{loop}}}
	case sum == nil || g.chance(20):
		return []*stmt{loop}
	}
	result := g.element(g.IntN(len(g.ranks)))
	first := pick(g, constant(sum.typ, 0), g.fit(sum.typ, result), g.value(sum.typ, 1))
	return []*stmt{{target: sum, value: first}, loop, {target: result, value: g.fit(result.typ, sum)}}
}

// maxLoops keeps programs quick to optimize and to run.
const maxLoops = 7

func (g *generator) block() []*stmt {
	var list []*stmt
	for i := range pick(g, 1, 1, 1, 1, 2, 2, 3) {
		switch {
		case len(g.counters) >= g.maxDepth || g.loops >= maxLoops || !g.chance(85-25*i):
			list = append(list, g.guarded(g.assignment()))
		case g.usesGuard && g.chance(12):
			list = append(list, &stmt{kind: ifStmt, cond: g.condition(), body: g.nest()})
		default:
			list = append(list, g.nest()...)
		}
	}
	g.Shuffle(min(len(list), 2*g.IntN(2)), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func (g *generator) guarded(s *stmt) *stmt {
	if !g.usesGuard || !g.chance(35) {
		return s
	}
	guard := &stmt{kind: ifStmt, cond: g.condition(), body: []*stmt{s}}
	if s.kind == assignStmt && g.chance(30) {
		guard.orElse = []*stmt{g.guarded(pick(g, g.assignment(), g.update(s.target)))}
	}
	return guard
}

func (g *generator) condition() *expr {
	switch g.IntN(8) {
	case 0:
		return binary(pick(g, opAnd, opOr), g.condition(), g.condition())
	case 1, 2, 3:
		x := g.element(g.IntN(len(g.ranks)))
		return binary(pick(g, opLess, opLess, opLessEq, opNotEq), x, g.value(x.typ, 0))
	case 4:
		remainder := combine(opRem, g.vary(g.counter()), g.fixed(pick[int64](g, 2, 2, 3)))
		return binary(pick(g, opEq, opNotEq), remainder.expr, g.index(g.Int64N(2)))
	}
	other := pick(g, g.counter(), g.counter(), g.size(), g.fixed(g.Int64N(6)))
	return binary(pick(g, opLess, opLessEq, opEq, opNotEq), g.vary(g.counter()).expr, g.vary(other).expr)
}

func (g *generator) assignment() *stmt {
	array := pick(g, 0, g.IntN(len(g.ranks)))
	if g.p.Arrays[array].Table {
		array = 0
	}
	target := g.element(array)
	if len(g.p.scalars) > 0 && g.chance(20) {
		target = pick(g, g.p.scalars...)
	}
	if g.chance(45) {
		return g.update(target)
	}
	return &stmt{target: target, value: g.value(target.typ, 2)}
}

func (g *generator) update(target *expr) *stmt {
	operand := g.value(target.typ, 1)
	if g.chance(40) {
		operand = binary(opMul, g.value(target.typ, 0), g.value(target.typ, 0))
	}
	return &stmt{target: target, value: binary(pick(g, opAdd, opAdd, opAdd, opSub, g.operator(target.typ)), target, operand)}
}

func (g *generator) operator(t Type) op {
	if t.IsFloat() {
		return pick(g, opAdd, opAdd, opSub, opSub, opMul, opMin, opMax)
	}
	return pick(g, opAdd, opAdd, opSub, opMul, opXor, opMin, opMax)
}

// fit converts x to t, unless that could be out of range.
func (g *generator) fit(t Type, x *expr) *expr {
	if x.typ.IsFloat() && !t.IsFloat() {
		return constant(t, 1+g.Int64N(5))
	}
	return convert(t, x)
}

func (g *generator) value(t Type, depth int) *expr {
	if depth > 0 && g.chance(70) {
		e := binary(g.operator(t), g.value(t, depth-1), g.value(t, depth-1))
		if g.chance(g.odd / 2) {
			return &expr{op: opCall, typ: t, args: []*expr{e}}
		}
		return e
	}
	switch roll := g.IntN(100); {
	case roll < 8:
		return constant(t, 1+g.Int64N(5))
	case roll < 14:
		return convert(t, g.vary(g.counter()).expr)
	case roll < 28 && len(g.p.scalars) > 0:
		return g.fit(t, pick(g, g.p.scalars...))
	}
	return g.fit(t, g.element(g.IntN(len(g.ranks))))
}

// element returns an access whose subscripts are mostly distinct counters.
func (g *generator) element(array int) *expr {
	rank := g.ranks[array]
	order := g.Perm(len(g.counters))
	order = order[:min(rank, len(order))]
	if g.chance(70) {
		slices.Sort(order)
	}
	subscripts := make([]ranged, rank)
	for d := range rank {
		x := g.counter()
		if k := d - (rank - len(order)); k >= 0 {
			x = g.counters[order[k]]
		} else if g.chance(60) {
			x = g.fixed(g.Int64N(2))
		}
		subscripts[d] = g.vary(x)
	}
	return g.access(array, subscripts)
}

// access shifts the subscripts so that they are not negative, and makes the array wide enough for them.
func (g *generator) access(array int, subscripts []ranged) *expr {
	a := &g.p.Arrays[array]
	e := &expr{op: opLoad, typ: a.Elem, value: int64(array)}
	for d, x := range subscripts {
		if x.low < 0 || x.low > 100 {
			x = g.plus(x, -x.low)
		}
		switch {
		case d == 0 || a.Rows:
		case a.Widths != nil:
			a.Widths[d-1] = max(a.Widths[d-1], int(x.high)+1)
		default:
			g.p.stride = max(g.p.stride, x.high+1)
			e.args[0] = binary(opAdd, binary(opMul, e.args[0], g.p.size(2)), x.expr)
			continue
		}
		e.args = append(e.args, x.expr)
	}
	return e
}
