package lower

import (
	"slices"

	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/simd"
)

// A sweep is a register tile with a row in each lane. Recent results stay in registers, as [simd.Lag] explains. What the
// lanes read and write along their rows is moved a block of steps at a time, and transposed.
type sweep struct {
	*stretch
	store *scop.Op
	// results has the vectors of each step so far, the latest last.
	results [][]ir.Value
	// blocks has, for each load that walks and each vector, its values in the steps of the present block.
	blocks map[*scop.Op][][]ir.Value
}

// depth is the number of steps whose results are kept.
func (s *stretch) depth() (steps int) {
	for _, lag := range s.Lags {
		steps = max(steps, lag.Steps)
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
	s.first = s.add(s.first, number(int64(s.depth())))
	trips := s.max(s.add(s.op(ir.OpSub, s.last, s.first), number(1)), number(0))
	s.last = s.add(s.add(s.first, s.op(ir.OpAnd, trips, number(int64(-s.blockSteps())))), number(-1))
}

func (s *stretch) sweep() {
	w := &sweep{stretch: s, store: s.Sweep.Store(), blocks: map[*scop.Op][][]ir.Value{}}
	kept := make([][]ir.Value, s.depth())
	for i := range kept {
		s.bind(s.k, index{s.first, int64(i - len(kept))})
		kept[i] = w.eachVector(func(n *instance, _ int) ir.Value {
			cell := s.b.Alloca(n.wideType(w.store.Type))
			s.b.Store(n.gather(w.store, nil), cell)
			return cell
		})
	}
	latch := s.count(s.k, s.first, s.last, int64(s.blockSteps()), func() {
		for _, cells := range kept {
			w.results = append(w.results, w.eachVector(func(_ *instance, vector int) ir.Value {
				return s.b.Load(cellType(cells[vector]), cells[vector])
			}))
		}
		start := s.vars[s.k]
		for step := range s.blockSteps() {
			s.vars[s.k] = start.plus(int64(step))
			w.results = append(w.results, w.eachVector(func(n *instance, vector int) ir.Value { return w.step(n, vector, step) }))
			w.flush(step)
		}
		for i, cells := range kept {
			for vector, cell := range cells {
				s.b.Store(w.results[len(w.results)-len(kept)+i][vector], cell)
			}
		}
	})
	if s.Target.MaxVectorTrips > 0 {
		hint.Unbounded(latch)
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

// step writes one instance of a block, and returns its result. A store that walks is left for flush.
func (w *sweep) step(n *instance, vector, step int) ir.Value {
	for _, op := range w.Run.Stmt.Body {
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
	return n.wide(n.values[w.store.Args[0]])
}

// recall returns what a load with a lag reads. The lanes that look past the tile's rows take it from memory.
func (w *sweep) recall(n *instance, op *scop.Op, lag simd.Lag, vector int) ir.Value {
	then := w.results[len(w.results)-lag.Steps]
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
		n.inLane(lane, func() { sources[lane] = n.wide(w.readAlone(n, op)) })
		places[lane] = lane
	}
	return w.pickLanes(sources, places)
}

// readAlone makes a load for the present lane. A branch on its guard would be mispredicted, so where that fails it reads the
// element that the lane is about to store.
func (w *sweep) readAlone(n *instance, op *scop.Op) ir.Value {
	at := n.elementOf(op, 0)
	if guard := n.lane(n.values[op.Guard], n.present); guard != nil {
		own := n.elementOf(w.store, 0)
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
func (w *sweep) flush(step int) {
	if w.walk(w.store) == 0 || (step+1)%simd.RowElements(w.store) != 0 {
		return
	}
	side := simd.RowElements(w.store)
	w.eachVector(func(n *instance, vector int) ir.Value {
		var columns []ir.Value
		for _, vectors := range w.results[len(w.results)-side:] {
			columns = append(columns, vectors[vector])
		}
		if w.walk(w.store) < 0 {
			slices.Reverse(columns)
		}
		rows := w.turn(columns)
		for lane := range w.Lanes {
			picks := make([]int, side)
			for i := range picks {
				picks[i] = lane/side*side + i
			}
			row := rows[lane%side]
			n.ofPixels(w.b.Store(w.b.Shuffle(row, ir.Poison(row.Type()), picks), w.rowOf(n, w.store, lane, side-1)), w.store)
		}
		return nil
	})
}
