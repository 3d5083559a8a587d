package optimize

import (
	"math"
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/optimize/internal/formula"
	"github.com/facet/facet/scop/simd"
)

// sweptRows is the rows that run in lanes. More would crowd the cache, and lengthen the ragged ends.
const sweptRows = 8

// maxSweptOps bounds the body of a sweep, which is written once for each step of a block.
const maxSweptOps = 120

// mainsKeepPace reports whether the main statements are few, and differ along each loop by no more than a constant delay.
func (r *rowwise) mainsKeepPace() bool {
	mains := r.main()
	first := mains[0]
	ops := 0
	for _, s := range mains {
		ops += len(s.Body)
		if slices.ContainsFunc(slices.Concat(r.outer, r.axes), func(a axis) bool { return !slices.Equal(a[s][1:], a[first][1:]) }) {
			return false
		}
	}
	return len(mains) == 1 || ops <= maxSweptOps
}

// sweptJam returns the jam with rows in lanes, if they can run so.
func (r *rowwise) sweptJam(staggered bool) (j jam, ok bool) {
	j = jam{staggered: staggered, inFlight: sweptRows, lanes: sweptRows}
	for _, s := range r.main() {
		j.lanes = min(j.lanes, s.lanes(r.stepAcross(j), true))
	}
	_, ok = r.sweep(j).Lags()
	return j, ok && j.lanes > 1
}

// stepAcross returns the step from one row in flight to the next, at the same step along them.
func (r *rowwise) stepAcross(j jam) motion.Direction {
	s := r.main()[0]
	across := slices.Clone(r.direction(s, r.rowAxis()))
	for dim, step := range r.direction(s, r.innerAxis()) {
		if j.staggered {
			across[dim] -= step
		}
	}
	return across
}

// sweep describes the main statements with their rows in lanes, in the iterators of the first.
func (r *rowwise) sweep(j jam) simd.Sweep {
	mains := r.main()
	first := mains[0]
	fixed := make([]int64, len(r.scop.Params))
	subscripts := map[*scop.Op][][]int64{}
	sweep := simd.Sweep{
		Subscripts: func(op *scop.Op) [][]int64 { return subscripts[op] }, Rows: j.inFlight,
		Along: slices.Concat(fixed, r.direction(first, r.innerAxis())), Across: slices.Concat(fixed, r.stepAcross(j)),
	}
	for _, s := range r.under(r.child) {
		if !slices.Contains(mains, s) {
			continue
		}
		sweep.Body = append(sweep.Body, s.Body...)
		for _, a := range s.accesses {
			for _, row := range a.Rows {
				subscripts[a.Op] = append(subscripts[a.Op], r.beside(first, s, row))
			}
		}
	}
	return sweep
}

// beside moves a subscript of s, which may be nil, to the instance that runs together with that of first.
func (r *rowwise) beside(first, s *stmt, row []int64) []int64 {
	if row == nil {
		return nil
	}
	moved := slices.Clone(row)
	steps := r.allSteps(s)
	for i, a := range slices.Concat(r.outer, r.axes) {
		moved[0] += (a[first][0] - a[s][0]) * steps[i].Step(row[1+len(r.scop.Params):])
	}
	return moved
}

// sharedLoopLoss is how much longer statements take in one loop, where their values pass through memory, than in loops of their own.
const sharedLoopLoss = 1.4

// sweepCycles prices rows in lanes. The corners of each group, and the rows that fill none, run one row after another.
func (r *rowwise) sweepCycles() *formula.Expr {
	const plainSteps = 4 // to start from, and after the last block
	mains := r.main()
	s := mains[0]
	along, across := r.direction(s, r.innerAxis()), r.direction(s, r.rowAxis())
	rows := float64(r.inFlight)
	// Each row starts so many steps after the one above, and a slanted bound may take as many again.
	delay := num.Abs(r.stepAcross(r.jam)[loopOf(along)]) + int64(s.slantsAlong(along, across))
	blocks := s.pieces(along, r.sizes[r.innerAxis()])
	groups := s.across(along, across).Times(s.tripsAlong(across).FloorDiv(int64(r.inFlight)))
	steps := groups.Times(s.tripsAlong(along).Minus(blocks.Scale(plainSteps)).Add(-float64(delay) * (rows - 1)).AtLeast(0))
	cycles := steps.Times(r.instanceCycles(s, r.sweepStep()/rows)).Scale(rows).Plus(groups.Times(blocks).Scale(s.body.jamRun + s.body.tileRun))

	var alone, latency float64
	for _, other := range r.stmts {
		if slices.Contains(mains, other) {
			alone += max(other.loopCycles(along, len(mains)), other.busy)
			latency = max(latency, r.sourceLatency(other))
		} else {
			cycles = cycles.Plus(other.instances().Scale(other.scalarCycles(nil) + other.body.newRun))
		}
	}
	if len(mains) > 1 {
		alone *= sharedLoopLoss
	}
	edges := s.instances().Minus(steps.Scale(rows)).Scale(scalarLoss * max(alone, latency))
	return cycles.Plus(edges, s.across(along).Times(blocks).Scale(2*(s.body.edgeRun+s.body.newRun)*float64(len(mains))))
}

// sweepStep is the cycles of one step of all rows.
func (r *rowwise) sweepStep() float64 {
	const laneShift = 4 // cycles until a result has moved to the next lane
	sweep := r.sweep(r.jam)
	lags, _ := sweep.Lags()
	var latency, perLane float64
	for _, s := range r.main() {
		own := s.body.latency
		if !s.body.floats && s.body.widest == 64 && !r.core.WideMultiply {
			own *= wideMinimumSteps
		}
		latency = max(latency, own)
		perLane += r.sweptLane(s, sweep, lags)
	}
	for _, lag := range lags {
		if lag.Rows != 0 {
			latency += laneShift
			break
		}
	}
	busy := perLane*float64(r.inFlight) + r.main()[0].body.newTrip
	return max(busy, latency)
}

// sweptLane is how long one row's instance of s keeps the core busy.
func (r *rowwise) sweptLane(s *stmt, sweep simd.Sweep, lags map[*scop.Op]simd.Lag) (cycles float64) {
	across := r.stepAcross(r.jam)
	varying := s.accesses.Varying(s.Stmt, across)
	lanes := float64(r.lanes)
	for _, op := range s.Body {
		if op.Kind == scop.Compute && varying[op] {
			cycles += s.laneWork(op, lanes)
		}
	}
	for _, a := range s.accesses {
		lag, isKept := lags[a.Op]
		switch {
		case isKept && lag.Rows != 0:
			cycles += r.core.Lane/lanes + r.core.Access/float64(r.inFlight)
			if a.Guard != nil {
				cycles += r.core.Lane / float64(r.inFlight)
			}
		case isKept, a.Along(r.direction(s, r.innerAxis())) == motion.Still && !a.Writes():
		case sweep.Walk(a.Op, r.lanes) != 0:
			side := float64(simd.RowElements(a.Op))
			cycles += (r.core.Lane+s.body.address)/side + math.Log2(side)*r.core.Lane/lanes
		default:
			// Subscripts from data are worked out by the scalar units, which a sweep leaves idle.
			cycles += s.laneAccess(a, a.Along(across), varying[a.Guard], lanes) + s.indexCyclesOf(a, varying)/3 + r.core.Lane/lanes
		}
	}
	return cycles
}
