package check

import (
	"slices"

	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

// Hoist computes a value ahead of the region, under the condition in which the region would.
func (w *Writer) Hoist(h *scop.Hoist) {
	if !isHarmless(h) {
		w.Flush()
	}
	var when ir.Value = ir.Bool(true)
	if h.When != nil {
		when = w.Eval(h.When)
		w.Flush()
	}
	if when == ir.Value(ir.Bool(true)) {
		w.hoisted[h.Instr] = w.compute(h)
		return
	}
	skipped := w.b.Block()
	var (
		v        ir.Value
		computed *ir.Block
	)
	w.b.If(when, func() {
		w.nested(func() { v = w.compute(h) })
		computed = w.b.Block()
	})
	phi := w.b.Phi(v.Type())
	phi.AddIncoming(ir.Zero(v.Type()), skipped)
	phi.AddIncoming(v, computed)
	w.hoisted[h.Instr] = phi
}

// isHarmless reports whether a hoist needs no branch and no earlier step for its safety.
func isHarmless(h *scop.Hoist) bool {
	if h.Value == nil {
		return h.When == nil && h.Instr.IsSpeculatable()
	}
	return h.When == nil && !Loads(h.Value)
}

// CanComeFirst reports whether hoist i of setup is safe ahead of all steps but the hoists that give its operands. That
// includes the load of a field which the region always reads, if no assumption comes before it.
func CanComeFirst(setup []scop.Step, i int) bool {
	h := setup[i].Hoist
	if isHarmless(h) {
		return true
	}
	e := h.Value
	return h.When == nil && e != nil && e.Op == scop.ExprLoad && e.Args[0].Op == scop.ExprValue && e.Args[1].Op == scop.ExprConst &&
		!slices.ContainsFunc(setup[:i], func(step scop.Step) bool { return step.Assumption != nil })
}

// Loads reports whether evaluating e reads memory.
func Loads(e *scop.Expr) bool {
	return anyPart(e, func(part *scop.Expr) bool { return part.Op == scop.ExprLoad || part.Op == scop.ExprScan })
}

// anyPart reports whether test holds for e or a part of it. It tests each part once.
func anyPart(e *scop.Expr, test func(*scop.Expr) bool) bool {
	seen := map[*scop.Expr]bool{}
	var visit func(*scop.Expr) bool
	visit = func(e *scop.Expr) bool {
		if seen[e] {
			return false
		}
		seen[e] = true
		for _, arg := range e.Args {
			if visit(arg) {
				return true
			}
		}
		return test(e)
	}
	return visit(e)
}

func (w *Writer) compute(h *scop.Hoist) ir.Value {
	t := h.Instr.Type()
	switch {
	case h.Value == nil:
		args := make([]ir.Value, len(h.Args))
		for i, v := range h.Args {
			args[i] = w.Value(v)
		}
		return w.repeat(h.Instr, args)
	case h.Value.Op == scop.ExprLoad && h.Value.Type == t:
		return w.load(h.Value)
	case t.IsInt():
		v := w.Eval(h.Value)
		return w.b.IntCast(v, t, v.Type() != ir.I1)
	}
	return w.Eval(h.Value)
}

// repeat does what an instruction does, without the promises that held only where it stood.
func (w *Writer) repeat(pattern *ir.Instr, args []ir.Value) ir.Value {
	in := pattern.CloneWith(pattern.Type(), args...)
	in.Flags = in.Flags & ir.FastMath
	in.Metadata = nil
	in.Loc = w.b.Loc
	if in.IsCall() {
		in.Call().ResultAttrs = nil
		in.Call().ArgAttrs = nil
		in.Call().Tail = ""
	}
	return w.b.Insert(in)
}

// Assume requires that an assumption holds. NewFunc adds a function, if a helper is needed.
func (w *Writer) Assume(a *scop.Assumption, newFunc func(suffix string, sig ir.Type) *ir.Func) {
	w.scanAhead(a)
	if a.Holds != nil {
		w.over(a.Over, func() { w.Require(a.Holds) })
	}
	if a.NeedsSorting() {
		w.apartBySorting(a.Apart, newFunc)
	} else {
		w.apartInPairs(a.Apart)
	}
}

// over emits body inside a nest of loops.
func (w *Writer) over(ranges []scop.Range, body func()) {
	if len(ranges) == 0 {
		body()
		return
	}
	lo, hi := w.Eval(ranges[0].Lo), w.Eval(ranges[0].Hi)
	end := w.arithmetic(ir.OpAdd, hi, number(1))
	w.Flush()
	w.b.For(lo, end, func(index ir.Value) {
		w.indices = append(w.indices, index)
		w.nested(func() {
			w.narrow(index, interval.Between(w.rangeOf(lo), w.rangeOf(hi)))
			w.over(ranges[1:], body)
		})
		w.indices = w.indices[:len(w.indices)-1]
	})
	endedColdLoop(w.b)
}

// endedColdLoop marks the loop that b has just left.
func endedColdLoop(b *ir.Builder) {
	if preds := b.Block().Preds()[0].Preds(); len(preds) == 2 {
		hint.Cold(preds[1].Term())
	}
}

// Needs lists the steps of setup whose hoists e depends on, in order.
func Needs(setup []scop.Step, e *scop.Expr) []int {
	wanted := map[ir.Value]bool{}
	collect := func(e *scop.Expr) {
		if e != nil {
			anyPart(e, func(part *scop.Expr) bool {
				wanted[part.Value] = true
				return false
			})
		}
	}
	collect(e)
	var steps []int
	for i, step := range slices.Backward(setup) {
		if h := step.Hoist; h != nil && wanted[h.Instr] {
			steps = append(steps, i)
			collect(h.Value)
			collect(h.When)
			for _, v := range h.Args {
				wanted[v] = true
			}
		}
	}
	slices.Reverse(steps)
	return steps
}

// Guess evaluates the size test, which may wrap around, without a branch. The hoists that it needs must be able to come
// first, or be done already. Nothing of it is remembered, since its results are not exact.
func (w *Writer) Guess(setup []scop.Step, test *scop.Expr) ir.Value {
	loose := NewWriter(w.b, w.Value, nil, w.freeze)
	for _, i := range Needs(setup, test) {
		if h := setup[i].Hoist; w.hoisted[h.Instr] == nil {
			loose.Hoist(h)
		}
	}
	return loose.Eval(test)
}
