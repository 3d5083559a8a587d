package lower

import (
	"slices"

	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/simd"
)

// A sweep is a register tile with a row in each lane. Recent results stay in registers, as [simd.Lag] explains. What the
// lanes read and write along their rows is moved a block of steps at a time, and transposed.
type sweep struct {
	*stretch
	// results has, for each store, its vectors in each step so far, the latest last.
	results map[*scop.Op][][]ir.Value
	// blocks has, for each load that walks and each vector, its values in the steps of the present block.
	blocks map[*scop.Op][][]ir.Value
}

// depth is the number of steps whose results are kept: of a store, or with nil of any.
func (s *stretch) depth(store *scop.Op) (steps int) {
	for _, lag := range s.Lags {
		if store == nil || lag.Store == store {
			steps = max(steps, lag.Steps)
		}
	}
	return steps
}

// walk is [simd.Sweep.Walk] for the accesses that go to memory.
func (s *stretch) walk(op *scop.Op) int {
	if _, isKept := s.Lags[op]; isKept {
		return 0
	}
	return s.Sweep.Walk(op, s.Lanes)
}

// blockSteps is the number of steps in one trip of the loop.
func (s *stretch) blockSteps() int {
	steps := 1
	for _, op := range s.Run.Stmt.Body {
		if s.walk(op) != 0 {
			steps = max(steps, simd.RowElements(op))
		}
	}
	return steps
}

// fitSweep leaves to the plain loop the first steps, whose results the sweep starts from, and those that fill no block.
func (s *stretch) fitSweep() {
	s.first = s.add(s.first, number(int64(s.depth(nil))))
	trips := s.max(s.add(s.op(ir.OpSub, s.last, s.first), number(1)), number(0))
	s.last = s.add(s.add(s.first, s.op(ir.OpAnd, trips, number(int64(-s.blockSteps())))), number(-1))
}

// sweepBetweenEdges writes the tile's whole loop. One copy of the plain code serves for both edges, or for all if there is no stretch.
func (s *stretch) sweepBetweenEdges() {
	runs := s.compare(ir.NE, s.start, number(looptree.Beyond))
	s.repeat(number(0), s.b.IntCast(runs, ir.I64, false), func(edge ir.Value) ir.Value {
		isBefore := s.compare(ir.EQ, edge, number(0))
		s.limits[s.k+1] = interval{
			first: s.choose(isBefore, number(-looptree.Beyond), s.add(s.last, number(1))),
			last:  s.choose(isBefore, s.add(s.start, number(-1)), number(looptree.Beyond)),
		}
		s.coldly(func() { s.nodes(s.ByRows) })
		delete(s.limits, s.k+1)
		s.when(s.op(ir.OpAnd, isBefore, runs), func() {
			s.known.assume(s.compare(ir.SLE, s.first, s.last))
			s.sweep()
		})
		return s.b.AddNSW(edge, number(1))
	})
}

func (s *stretch) sweep() {
	w := &sweep{stretch: s, results: map[*scop.Op][][]ir.Value{}, blocks: map[*scop.Op][][]ir.Value{}}
	stores := slices.DeleteFunc(slices.Clone(s.Run.Stmt.Body), func(op *scop.Op) bool { return op.Kind != scop.Store })
	kept := map[*scop.Op][][]ir.Value{}
	for _, store := range stores {
		kept[store] = w.takeUp(store)
	}
	latch := s.count(s.k, s.first, s.last, int64(s.blockSteps()), func() {
		for _, store := range stores {
			w.reload(store, kept[store])
		}
		start := s.vars[s.k]
		for step := range s.blockSteps() {
			s.vars[s.k] = start.plus(int64(step))
			w.step(stores, step)
		}
		for _, store := range stores {
			w.keep(store, kept[store])
		}
	})
	if s.Target.MaxVectorTrips > 0 {
		hint.Unbounded(latch)
	}
}

// takeUp returns cells for the vectors of a store in the last steps, filled with what the plain loop has left in memory.
func (w *sweep) takeUp(store *scop.Op) [][]ir.Value {
	kept := make([][]ir.Value, w.depth(store))
	for i := range kept {
		w.bind(w.k, index{w.first, int64(i - len(kept))})
		kept[i] = w.eachVector(func(n *instance, _ int) ir.Value {
			cell := w.b.Alloca(n.wideType(store.Type))
			w.b.Store(n.gather(store, nil), cell)
			return cell
		})
	}
	return kept
}

func (w *sweep) reload(store *scop.Op, kept [][]ir.Value) {
	for _, cells := range kept {
		w.results[store] = append(w.results[store], w.eachVector(func(_ *instance, vector int) ir.Value {
			return w.b.Load(cellType(cells[vector]), cells[vector])
		}))
	}
}

func (w *sweep) keep(store *scop.Op, kept [][]ir.Value) {
	latest := w.results[store][len(w.results[store])-len(kept):]
	for i, cells := range kept {
		for vector, cell := range cells {
			w.b.Store(latest[i][vector], cell)
		}
	}
}

// eachVector collects what do makes of an instance for each vector of rows.
func (w *sweep) eachVector(do func(n *instance, vector int) ir.Value) (all []ir.Value) {
	for vector := range w.Rows / w.Lanes {
		w.bind(w.Row.Var, index{w.rows.first, int64(vector * w.Lanes)})
		all = append(all, do(w.instance(w.Run).inLanes(w.Row.Var, w.Lanes), vector))
	}
	return all
}

// step writes one step of a block.
func (w *sweep) step(stores []*scop.Op, step int) {
	for _, store := range stores {
		w.results[store] = append(w.results[store], make([]ir.Value, w.Rows/w.Lanes))
	}
	w.eachVector(func(n *instance, vector int) ir.Value {
		w.body(n, vector, step)
		return nil
	})
	for _, store := range stores {
		w.flush(store, step)
	}
}

// body writes the operations for one vector of rows. A store that walks is left for flush.
func (w *sweep) body(n *instance, vector, step int) {
	for _, op := range w.Run.Stmt.Body {
		if op.Kind == scop.Store {
			w.results[op][len(w.results[op])-1][vector] = n.wide(n.values[op.Args[0]])
		}
		lag, isKept := w.Lags[op]
		switch {
		case isKept:
			n.values[op] = w.recall(n, op, lag, vector)
		case w.walk(op) == 0:
			n.operation(op)
		case op.Kind == scop.Load:
			column := step % simd.RowElements(op)
			if column == 0 {
				w.blocks[op] = append(w.blocks[op][:vector], w.loadBlock(n, op))
			}
			n.values[op] = w.blocks[op][vector][column]
		}
	}
}

// recall returns what a load with a lag reads. The lanes that look past the tile's rows take it from memory.
func (w *sweep) recall(n *instance, op *scop.Op, lag simd.Lag, vector int) ir.Value {
	results := w.results[lag.Store]
	then := results[len(results)-1-lag.Steps]
	if lag.Rows == 0 {
		return then[vector]
	}
	// Each lane is picked from a vector of results, or from a load that fills a vector.
	sources := make([]ir.Value, w.Lanes)
	places := make([]int, w.Lanes)
	for lane := range sources {
		if row := vector*w.Lanes + lane - lag.Rows; row >= 0 && row < w.Rows {
			sources[lane] = then[row/w.Lanes]
			places[lane] = row % w.Lanes
			continue
		}
		n.inLane(lane, func() { sources[lane] = n.wide(w.readAlone(n, op, lag.Store)) })
		places[lane] = lane
	}
	return w.pickLanes(sources, places)
}

// readAlone makes a load for the present lane. A branch on its guard would be mispredicted, so where that fails it reads the
// element that the lane is about to store.
func (w *sweep) readAlone(n *instance, op, store *scop.Op) ir.Value {
	at := n.elementOf(op, 0)
	if guard := n.lane(n.values[op.Guard], n.present); guard != nil {
		own := n.elementOf(store, 0)
		at = address{w.b.Select(guard, at.base, own.base), w.b.Select(guard, at.offset, own.offset)}
	}
	return n.convert(n.describe(w.b.Load(inMemory(op), n.pointer(at)), op), op.Type)
}

// pickLanes returns the vector whose lane i is lane places[i] of sources[i]. It changes both lists.
func (e *emitter) pickLanes(sources []ir.Value, places []int) ir.Value {
	for {
		first := sources[0]
		isOther := func(v ir.Value) bool { return v != first }
		second := sources[max(slices.IndexFunc(sources, isOther), 0)]
		picks := slices.Clone(places)
		for i, source := range sources {
			if source == second {
				picks[i] += len(sources)
			}
		}
		merged := e.b.Shuffle(first, second, picks)
		for i, source := range sources {
			if source == first || source == second {
				sources[i] = merged
				places[i] = i
			}
		}
		if first = merged; !slices.ContainsFunc(sources, isOther) {
			return merged
		}
	}
}

// rowOf returns the address of a lane's part of a block, given how many of its steps come before the present one.
func (w *sweep) rowOf(n *instance, op *scop.Op, lane, before int) (address ir.Value) {
	lowest := -before
	if w.walk(op) < 0 {
		lowest = before + 1 - simd.RowElements(op)
	}
	n.inLane(lane, func() { address = n.pointer(n.elementOf(op, int64(lowest)*n.sizeOf(op.Type))) })
	return address
}

func (w *sweep) loadBlock(n *instance, op *scop.Op) []ir.Value {
	columns := w.transpose(op, w.Lanes, func(lane int, row ir.Type) ir.Value {
		return n.ofPixels(w.b.Load(row, w.rowOf(n, op, lane, 0)), op)
	})
	if w.walk(op) < 0 {
		slices.Reverse(columns)
	}
	return columns
}

// flush stores the results of the last steps, if they fill a block.
func (w *sweep) flush(store *scop.Op, step int) {
	if w.walk(store) == 0 || (step+1)%simd.RowElements(store) != 0 {
		return
	}
	side := simd.RowElements(store)
	w.eachVector(func(n *instance, vector int) ir.Value {
		var columns []ir.Value
		for _, vectors := range w.results[store][len(w.results[store])-side:] {
			columns = append(columns, vectors[vector])
		}
		if w.walk(store) < 0 {
			slices.Reverse(columns)
		}
		rows := w.turn(columns)
		for lane := range w.Lanes {
			picks := make([]int, side)
			for i := range picks {
				picks[i] = lane/side*side + i
			}
			row := rows[lane%side]
			n.ofPixels(w.b.Store(w.b.Shuffle(row, ir.Poison(row.Type()), picks), w.rowOf(n, store, lane, side-1)), store)
		}
		return nil
	})
}
