package lower

import (
	"slices"

	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/codegen/internal/rtcall"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/schedule"
)

// maxTasks bounds the parts of a parallel loop: enough to balance a triangle over many threads, and
// few enough that handing them out costs nothing.
const maxTasks = 128

// spreads reports whether a loop's body goes to a function that threads run.
func spreads(f *looptree.For) bool {
	return f.Kind == schedule.Parallel && !f.Once() && f.Step == 1 && len(f.Tiles) == 0
}

// parallel outlines a loop into a function that runs one chunk of it. With too little work, one chunk
// is the whole loop, and is run on the spot.
func (e *emitter) parallel(f *looptree.For, first, last ir.Value) {
	e.when(e.compare(ir.SLE, first, last), func() {
		span := e.op(ir.OpSub, last, first)
		worthwhile := e.compare(ir.SGT, span, number(0))
		if f.MinThreadWork > 0 {
			enough := e.b.FCmp(ir.FOGE, e.loopWork(f, first, last), ir.Float(ir.F64, float64(f.MinThreadWork)))
			worthwhile = e.op(ir.OpAnd, worthwhile, enough)
		}
		chunk := e.add(e.choose(worthwhile, e.op(ir.OpUDiv, span, number(maxTasks)), span), number(1))
		body, context := e.outline(func(task ir.Value) {
			from := e.add(first, e.op(ir.OpMul, task, chunk))
			to := e.min(last, e.add(e.add(from, chunk), number(-1)))
			e.withPanels(f.Body, func() { e.count(f.Var, from, to, 1, func() { e.nodes(f.Body) }) })
		})
		e.either(worthwhile, func() {
			rtcall.ParallelFor(e.b, body, context, e.add(e.op(ir.OpUDiv, span, chunk), number(1)))
		}, func() { e.b.Call(body, context, number(0)) })
	})
}

// outline writes emit's code into a new function of a context and a task number, and returns that
// with a context that holds the values that it takes from here.
func (e *emitter) outline(emit func(task ir.Value)) (body *ir.Func, context ir.Value) {
	body = e.NewFunc("parallel", ir.FuncType(ir.Void, ir.Ptr, ir.I64))
	outer, known := e.b, e.known
	entry, start := body.NewBlock("entry"), body.NewBlock("start")
	e.b, e.known = ir.NewBuilder(start), memo{}
	e.b.Pos = outer.Pos
	emit(body.Params[1])
	e.b.Ret(nil)
	e.b, e.known = outer, known

	var captured []ir.Value
	var types []ir.Type
	var uses []ir.Use
	for in := range body.Instrs() {
		for i, arg := range in.Args() {
			if owner := ownerOf(arg); owner != nil && owner != body {
				if uses = append(uses, ir.Use{User: in, Index: i}); !slices.Contains(captured, arg) {
					captured, types = append(captured, arg), append(types, arg.Type())
				}
			}
		}
	}
	layout, inner := ir.StructType(types...), ir.NewBuilder(entry)
	context = outer.Alloca(layout)
	copies := map[ir.Value]ir.Value{}
	for i, v := range captured {
		outer.Store(v, outer.FieldAddr(layout, context, i))
		copies[v] = inner.Load(v.Type(), inner.FieldAddr(layout, body.Params[0], i))
	}
	inner.Br(start)
	for _, use := range uses {
		use.User.SetArg(use.Index, copies[use.User.Arg(use.Index)])
	}
	return body, context
}

func ownerOf(v ir.Value) *ir.Func {
	switch v := v.(type) {
	case *ir.Instr:
		return v.Func()
	case *ir.Param:
		return v.Func()
	}
	return nil
}

// loopWork estimates the operations that a loop runs, as its trips times the work of its middle one.
func (e *emitter) loopWork(f *looptree.For, first, last ir.Value) ir.Value {
	trips := e.max(e.add(e.op(ir.OpSub, last, first), number(1)), number(1))
	e.bind(f.Var, index{value: e.op(ir.OpAShr, e.add(first, last), number(1))})
	return e.b.FMul(e.b.Cast(ir.OpSIToFP, trips, ir.F64), e.work(f.Body))
}

// work estimates the operations in nodes from the deepest of them, as if all conditions held.
func (e *emitter) work(nodes []looptree.Node) ir.Value {
	switch n := slices.MaxFunc(nodes, func(a, b looptree.Node) int { return depth(a) - depth(b) }).(type) {
	case *looptree.For:
		first, last := e.bounds(n)
		return e.loopWork(n, first, last)
	case *looptree.If:
		return e.work(n.Body)
	case *looptree.Run:
		return ir.Float(ir.F64, float64(len(nodes)*len(n.Stmt.Body)))
	}
	return nil
}

// depth returns the greatest number of loops with several trips around a statement in n.
func depth(n looptree.Node) (loops int) {
	var body []looptree.Node
	switch n := n.(type) {
	case *looptree.For:
		if body = n.Body; !n.Once() {
			loops = 1
		}
	case *looptree.If:
		body = n.Body
	}
	deepest := 0
	for _, inner := range body {
		deepest = max(deepest, depth(inner))
	}
	return loops + deepest
}
