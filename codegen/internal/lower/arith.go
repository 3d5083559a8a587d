package lower

import (
	"cmp"
	"math/bits"

	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
)

// An index is an i64 value, which may be nil, plus a constant. Keeping the constant apart lets
// neighbouring accesses share an address register.
type index struct {
	value  ir.Value
	offset int64
}

// A binding is the value of a variable. One with a later time changes more often.
type binding struct {
	index
	time int
}

func (b binding) plus(offset int64) binding {
	b.offset += offset
	return b
}

func (e *emitter) bind(v int, at index) {
	for len(e.vars) <= v {
		e.vars = append(e.vars, binding{})
	}
	e.bound++
	e.vars[v] = binding{at, e.bound}
}

// A memo holds the pure instructions that dominate the place being written.
type memo struct {
	values map[recipe]ir.Value
	order  []recipe
}

type recipe struct {
	op      ir.Op
	pred    ir.Pred
	x, y, z ir.Value
	result  ir.Type
}

func (m *memo) get(r recipe, emit func() ir.Value) ir.Value {
	if v, ok := m.values[r]; ok {
		return v
	}
	v := emit()
	if m.values == nil {
		m.values = map[recipe]ir.Value{}
	}
	m.values[r], m.order = v, append(m.order, r)
	return v
}

func (m *memo) mark() int { return len(m.order) }

func (m *memo) forget(mark int) {
	for _, r := range m.order[mark:] {
		delete(m.values, r)
	}
	m.order = m.order[:mark]
}

// assume notes that a condition holds at the place being written.
func (m *memo) assume(cond ir.Value) {
	m.get(recipe{op: ir.OpBr, x: cond}, func() ir.Value { return ir.Bool(true) })
}

// settle returns true in place of a condition that is known to hold.
func (m *memo) settle(cond ir.Value) ir.Value {
	return cmp.Or(m.values[recipe{op: ir.OpBr, x: cond}], cond)
}

func number(v int64) ir.Value { return ir.Int(ir.I64, v) }

func (e *emitter) op(op ir.Op, x, y ir.Value) ir.Value {
	return e.known.get(recipe{op: op, x: x, y: y}, func() ir.Value { return e.b.Binary(op, 0, x, y) })
}

func (e *emitter) compare(pred ir.Pred, x, y ir.Value) ir.Value {
	return e.known.get(recipe{op: ir.OpICmp, pred: pred, x: x, y: y}, func() ir.Value { return e.b.ICmp(pred, x, y) })
}

func (e *emitter) choose(cond, x, y ir.Value) ir.Value {
	return e.known.get(recipe{op: ir.OpSelect, x: cond, y: x, z: y}, func() ir.Value { return e.b.Select(cond, x, y) })
}

// optional applies f to two values, unless one is nil and so the other is the result.
func optional(x, y ir.Value, f func() ir.Value) ir.Value {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	return f()
}

func (e *emitter) add(x, y ir.Value) ir.Value {
	return optional(x, y, func() ir.Value { return e.op(ir.OpAdd, x, y) })
}

func (e *emitter) min(x, y ir.Value) ir.Value {
	return optional(x, y, func() ir.Value {
		return e.known.get(recipe{op: ir.OpCall, pred: ir.SLT, x: x, y: y}, func() ir.Value { return e.b.SMin(x, y) })
	})
}

func (e *emitter) max(x, y ir.Value) ir.Value {
	return optional(x, y, func() ir.Value {
		return e.known.get(recipe{op: ir.OpCall, pred: ir.SGT, x: x, y: y}, func() ir.Value { return e.b.SMax(x, y) })
	})
}

func (e *emitter) floorDiv(x ir.Value, den int64) ir.Value {
	if den&(den-1) == 0 {
		return e.op(ir.OpAShr, x, number(int64(bits.TrailingZeros64(uint64(den)))))
	}
	// Below zero, floor(x/d) is ^(^x / d).
	sign := e.op(ir.OpAShr, x, number(63))
	return e.op(ir.OpXor, e.op(ir.OpUDiv, e.op(ir.OpXor, x, sign), number(den)), sign)
}

func (e *emitter) addScaled(sum ir.Value, coef int64, x ir.Value) ir.Value {
	switch {
	case x == nil || coef == 0:
		return sum
	case coef == -1 && sum != nil:
		return e.op(ir.OpSub, sum, x)
	}
	return e.add(sum, e.op(ir.OpMul, x, number(coef)))
}

func (e *emitter) index(x looptree.Expr) index {
	sum := index{offset: x.Const()}
	for v, coef := range x.Coefs() {
		if coef != 0 {
			sum.value, sum.offset = e.addScaled(sum.value, coef, e.vars[v].value), sum.offset+coef*e.vars[v].offset
		}
	}
	for _, f := range x.Floors {
		sum.value = e.addScaled(sum.value, f.Coef.Clamped(), e.floorDiv(e.value(f.Num), f.Den.Clamped()))
	}
	return sum
}

func (e *emitter) whole(i index) ir.Value { return e.add(i.value, number(i.offset)) }

func (e *emitter) value(x looptree.Expr) ir.Value { return e.whole(e.index(x)) }

func (e *emitter) all(conds []looptree.Cond) ir.Value {
	var all ir.Value = ir.Bool(true)
	for _, c := range conds {
		left, right := c.Expr.Sides()
		pred := ir.SGE
		if c.Equal {
			pred = ir.EQ
		}
		all = e.op(ir.OpAnd, e.compare(pred, e.value(left), e.value(right)), all)
	}
	return all
}

// span returns the ends of a span; nil where it has no bound.
func (e *emitter) span(s looptree.Span) (first, last ir.Value) {
	for _, x := range s.Lower {
		first = e.max(first, e.value(x))
	}
	for _, x := range s.Upper {
		last = e.min(last, e.value(x))
	}
	return first, last
}

func (e *emitter) piecewise(p looptree.Piecewise) ir.Value {
	v := e.value(p[len(p)-1].Expr)
	for i := len(p) - 2; i >= 0; i-- {
		v = e.choose(e.all(p[i].When), e.value(p[i].Expr), v)
	}
	return v
}
