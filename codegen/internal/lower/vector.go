package lower

import (
	"cmp"
	"maps"
	"slices"

	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/reduction"
	"github.com/facet/facet/scop/simd"
)

// A vectorLoop is a loop around one statement, run in vectors.
type vectorLoop struct {
	*emitter
	run   *looptree.Run
	v     int
	lanes int
	// sums are the reductions along the loop. Each lane keeps a partial result of its own.
	sums []reduction.Reduction
	// inOrder says that those which round have one result instead, which takes the lanes in turn.
	inOrder bool
	varying map[*scop.Op]bool
	// given has the values that are computed ahead of the loop.
	given  map[*scop.Op]ir.Value
	sifts  bool
	narrow simd.Narrowing
}

// start returns an instance that knows the given values.
func (l *vectorLoop) start() *instance {
	n := l.instance(l.run)
	maps.Copy(n.values, l.given)
	return n
}

// vector writes a vector loop, and a scalar one for the iterations that do not fill a vector.
func (e *emitter) vector(f *looptree.For, first, last ir.Value) {
	l := e.vectorLoop(f)
	// Only in lockstep are channels bundled.
	if whole := e.newLockstep(f); whole != nil && (l == nil || whole.hasChannels()) {
		whole.emit(first, last)
		return
	}
	if l == nil {
		e.count(f.Var, first, last, 1, func() { e.nodes(f.Body) })
		return
	}
	e.when(e.compare(ir.SLE, first, last), func() {
		e.bind(f.Var, index{value: first})
		gate := simd.Gate(l.run.Stmt)
		if gate != nil && !l.varying[gate] {
			l.invariants(gate.Needs)
		}
		open := l.given[gate]
		if open != nil {
			l.given[gate] = ir.Bool(true)
		}
		e.when(open, func() { l.emit(first, last) })
	})
}

// vectorLoop returns nil for a loop that has to stay scalar.
func (e *emitter) vectorLoop(f *looptree.For) *vectorLoop {
	run, ok := f.Body[0].(*looptree.Run)
	if !ok || len(f.Body) > 1 || len(f.Private) > 0 {
		return nil
	}
	l := &vectorLoop{emitter: e, run: run, v: f.Var, inOrder: f.InOrder, given: map[*scop.Op]ir.Value{}}
	stores := slices.DeleteFunc(slices.Clone(run.Stmt.Body), func(op *scop.Op) bool { return op.Kind != scop.Store })
	reductions := reduction.Find(run.Stmt, true) // the schedule's check saw to rounding
	for _, r := range reductions {
		shared := slices.ContainsFunc(stores, func(op *scop.Op) bool { return op != r.Store && op.Access.Array == r.Store.Access.Array })
		slope, even := int64(0), true
		for _, subscript := range run.Subscripts[r.Store.Access] {
			step, constant := subscript.Slope(f.Var)
			slope, even = slope|step, even && constant
		}
		switch {
		case slope != 0:
		case shared || !even: // lanes may or may not share an element
			return nil
		default:
			l.sums = append(l.sums, r)
		}
	}
	l.varying = simd.Varying(run.Stmt, func(op *scop.Op) bool {
		return run.Varies(op, f.Var) || slices.ContainsFunc(l.sums, func(r reduction.Reduction) bool { return r.Load == op })
	})
	if l.lanes = simd.Lanes(run.Stmt, l.varying, e.Target, e.SingleVectors); l.lanes == 1 {
		return nil
	}
	if f.Lanes <= 1 && e.Target.SimpleBackEnd {
		l.narrow = simd.Narrow([]*scop.Stmt{run.Stmt}, l.varying, l.sums)
		l.lanes = l.narrow.Lanes(l.lanes, e.Target)
	}
	if f.Lanes > 1 && (f.Lanes < l.lanes || !e.Target.SimpleBackEnd && !e.SingleVectors) {
		l.lanes = f.Lanes
	}
	if len(l.sums) == 0 && l.lanes <= simd.MaxSifted && !e.b.Module().Layout.BigEndian() {
		n := l.start().inLanes(l.v, l.lanes)
		l.sifts = simd.Sifts(run.Stmt, l.varying, e.Target, func(op *scop.Op) bool { return n.spread(op) == scattered })
	}
	return l
}

// invariants writes the wanted operations that are the same in every iteration. That includes loads: if the loop
// wrote what it keeps reading, it would carry a dependence, unless it has one trip and reads after the write.
func (l *vectorLoop) invariants(wanted func(*scop.Op) bool) {
	ahead := l.instance(l.run)
	ahead.values = l.given
	written := map[*scop.Array]bool{}
	for _, op := range l.run.Stmt.Body {
		if op.Kind == scop.Store {
			written[op.Access.Array] = true
		}
		if op.Access != nil && written[op.Access.Array] {
			continue
		}
		isReady := !slices.ContainsFunc(op.Operands(), func(o *scop.Op) bool { return l.given[o] == nil })
		if !l.varying[op] && isReady && l.given[op] == nil && wanted(op) {
			ahead.operation(op)
		}
	}
}

// emit writes the iterations, of which there is at least one.
func (l *vectorLoop) emit(first, last ir.Value) {
	l.invariants(func(*scop.Op) bool { return true })
	if l.gainsFromWidth() {
		first = l.wideVectors(first, last)
	}
	l.inGroups(l.v, first, last, l.lanes, func(lastStart ir.Value) { l.vectors(first, lastStart) }, func() { l.start().emit() })
}

// vectors writes the whole vectors that start from first up to lastStart, in runs that are short enough for the target.
func (l *vectorLoop) vectors(first, lastStart ir.Value) {
	l.when(l.compare(ir.SLE, first, lastStart), func() {
		trips := int64(l.Target.MaxVectorTrips)
		if most := l.narrow.MaxTrips; most > 0 {
			trips = min(cmp.Or(trips, most), most)
		}
		reach := trips * int64(l.lanes)
		if reach == 0 {
			l.loop(first, lastStart)
			return
		}
		l.repeat(first, lastStart, func(from ir.Value) ir.Value {
			l.loop(from, l.min(lastStart, l.add(from, number(reach-1))))
			return l.b.AddNSW(from, number(reach))
		})
	})
}

// loop writes the whole vectors that start from first up to lastStart, of which there is at least one.
func (l *vectorLoop) loop(first, lastStart ir.Value) {
	l.bind(l.v, index{value: first})
	held := map[*scop.Op]ir.Value{}
	for _, r := range l.sums {
		partial := l.startSum(r)
		register := l.b.Alloca(partial.Type())
		l.b.Store(partial, register)
		held[r.Load], held[r.Store] = register, register
	}
	folded := l.foldedOps()
	repeating := l.repeatingLoads()
	if l.waitsOnChain() {
		first = l.overlap(first, lastStart)
	}
	l.count(l.v, first, lastStart, int64(l.lanes), func() {
		if l.sifts {
			l.sift(simd.Gate(l.run.Stmt))
			return
		}
		n := l.startInLanes()
		maps.Copy(n.values, repeating)
		n.held = held
		n.reordered = len(l.sums) > 0
		for _, op := range l.run.Stmt.Body {
			switch {
			case folded[op] != nil:
				if op.Kind == scop.Store {
					n.fold(*folded[op], held[op])
				}
			case slices.ContainsFunc(l.sums, func(r reduction.Reduction) bool { return slices.Contains(r.Detours, op) }):
				n.values[op] = n.values[op.Args[2]]
			case l.skirtsNaN(op):
				n.values[op] = l.extremeOfNumbers(n, op)
			case n.values[op] == nil:
				n.operation(op)
			}
		}
	})
	for _, r := range l.sums {
		l.finishSum(r, l.b.Load(cellType(held[r.Store]), held[r.Store]), interval{first, lastStart})
	}
}

func (l *vectorLoop) startInLanes() *instance {
	n := l.start().inLanes(l.v, l.lanes)
	n.narrow = l.narrow
	return n
}

// repeatingLoads reads the operands that every vector of the loop has alike, such as key[i%4].
func (l *vectorLoop) repeatingLoads() map[*scop.Op]ir.Value {
	loads := map[*scop.Op]ir.Value{}
	for _, op := range l.run.Stmt.Body {
		changes := func(p looptree.Piecewise) bool { return !p.Repeats(l.v, int64(l.lanes)) }
		if l.varying[op] && !l.sifts && simd.IsPlainRead(op) && !slices.ContainsFunc(l.run.Subscripts[op.Access], changes) {
			loads[op] = l.startInLanes().load(op, nil)
		}
	}
	return loads
}
