package optimize

import (
	"math"
	"slices"

	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/optimize/internal/formula"
	"github.com/facet/facet/scop/simd"
)

func (r *rowwise) cost() cost {
	var total cost
	if r.lanes > 1 {
		total = always(r.sweepCycles())
	} else if r.inFlight > 1 {
		total = always(r.jamCycles())
	} else {
		total = sum(r.loops, func(l innerLoop) cost {
			return sum(l.stmts, func(s *stmt) cost { return r.loopCost(l, s) })
		})
	}
	switch {
	case r.waves:
		// There are about as many waves as tiles along the sides.
		waves := formula.Zero
		s := r.main()[0]
		for i, size := range r.sizes {
			waves = waves.Plus(s.pieces(r.direction(s, i), size))
		}
		return r.onThreads(total, waves)
	case r.threads >= 0:
		return r.onThreads(total, formula.One)
	}
	return total
}

// instanceCycles returns the time of an instance of s that keeps the core so busy.
func (r *rowwise) instanceCycles(s *stmt, busy float64) *formula.Expr {
	steps := slices.Clone(r.allSteps(s)[:len(r.outer)])
	for _, i := range r.order {
		steps = append(steps, r.direction(s, i))
	}
	if len(r.axes) > 1 && !slices.Contains(r.sizes, 0) {
		return r.withMemory(busy, s, steps, inTiles)
	}
	return r.withMemory(busy, s, steps, planned)
}

// diagonalWait is the time between two vector loops along the diagonals of a table, in forwarded stores.
const diagonalWait = 5

// loopCost prices one statement of an innermost loop.
func (r *rowwise) loopCost(l innerLoop, s *stmt) cost {
	d := r.direction(s, r.innerAxis())
	scalar := s.loopCycles(d, len(l.stmts))
	if l.vector {
		scalar = s.scalarCycles(d)
	}
	if d == nil {
		return always(s.instances().Scale(scalar + s.body.newRun))
	}
	diagonals := s.diagonals(d)
	runs := s.across(d).Times(s.pieces(d, r.sizes[r.innerAxis()])).Plus(diagonals)
	if l.carried != independent {
		latency := s.body.latency
		if !s.accesses.Accumulate(d) && s.body.floats && r.opts.Target.SimpleBackEnd {
			latency += r.core.Forward
		}
		scalar = max(scalar, latency/float64(len(l.stmts)))
	}
	if !l.vector {
		busy := r.instanceCycles(s, scalar)
		return always(s.instances().Times(busy).Plus(runs.Scale(s.body.newRun / float64(len(l.stmts)))))
	}
	vector := s.vectorCycles(d, planned)
	// Registers hold the addresses of one access's lanes, but not those of several.
	gathered := slices.DeleteFunc(slices.Clone(s.accesses), func(a *motion.Access) bool { return a.Along(d) != motion.AcrossRows })
	vector += s.body.rowAddress * float64(max(len(gathered)-1, 0))
	if l.canFold {
		vector = s.foldingCycles(d, vector)
	}
	lanes := s.loopLanes(d)
	// What does not fill a vector runs in a scalar loop.
	rest := s.chord(d).AtMost(float64(lanes / 2))
	if s.isEven(d) && !r.isSkewed(s) {
		rest = s.chord(d).Mod(int64(lanes))
	}
	run := s.body.vectorRun + s.body.rowAddress*float64(len(s.accesses))
	if l.carried == reducing {
		run += r.core.Float.Latency * math.Log2(float64(lanes)) // the lanes are folded in halves
	}
	open := s.instances().Times(r.instanceCycles(s, vector)).Plus(
		runs.Scale(run), s.across(d).Times(s.pieces(d, 0), rest).Scale(scalar-vector))
	if diagonals != formula.Zero {
		// Their lengths keep changing, so that loops are mispredicted, and each waits for the stores of the last.
		open = open.Plus(runs.Scale(diagonalWait*r.core.Forward), diagonals.Scale(float64(lanes/2)*(scalar-vector)))
	}
	if gate := simd.Gate(s.Stmt); s.gate != nil && gate != nil && !s.accesses.Varying(s.Stmt, d)[gate] {
		// An iteration of the loop around a vector loop whose gate is shut.
		return cost{open, runs.Scale(max(minTrip, 2.5*s.body.newTrip-s.body.trip))}
	}
	return always(open)
}

// isSkewed reports whether the rows of s start at other places in each tile.
func (r *rowwise) isSkewed(s *stmt) bool {
	v := r.innerAxis()
	slopes := r.axes[v][s][1+len(r.scop.Params):]
	return r.sizes[v] > 0 && isSlanted(slopes)
}

// jamStep returns the cycles of one step of all rows in flight.
func (r *rowwise) jamStep(latency float64) float64 {
	s := r.stmts[0]
	along := r.direction(s, r.innerAxis())
	across := r.direction(s, r.rowAxis())
	rows := float64(r.inFlight)
	// The rows share the loop, and the operands that are the same for all.
	busy := s.body.work + s.body.trip/rows
	for _, a := range s.accesses {
		switch {
		case a.Along(along) == motion.Still && r.held:
		case a.Along(across) == motion.Still:
			busy += r.core.Access / rows
		default:
			busy += r.core.Access + s.body.address
			if slices.ContainsFunc(a.Rows, func(row []int64) bool { return row == nil }) {
				busy += 2 * r.core.Intricate.Interval
			}
		}
	}
	return max(busy*rows, latency)
}

func (r *rowwise) jamCycles() *formula.Expr {
	s := r.main()[0]
	along := r.direction(s, r.innerAxis())
	across := r.direction(s, r.rowAxis())
	rows := float64(r.inFlight)
	latency := s.body.latency
	if !r.held && s.body.floats {
		latency += r.core.Forward
	}
	trip := r.instanceCycles(s, r.jamStep(latency)/rows).Scale(rows)
	groups := s.across(along, across).Times(s.pieces(across, r.inFlight))
	length := s.tripsAlong(along)
	cycles := groups.Times(length.Times(trip).Plus(s.pieces(along, r.sizes[r.innerAxis()]).Scale(s.body.jamRun)))

	// Steps at which not all rows are there run as they are written.
	ragged := s.slantsAlong(along, across)
	if r.staggered {
		ragged += 2
	}
	edgeSteps := groups.Times(length.AtMost(float64(ragged * (r.inFlight - 1))))
	if !r.held {
		lastGroup := s.tripsAlong(across).Mod(int64(r.inFlight)).AtMost(1)
		edgeSteps = edgeSteps.Plus(s.across(across).Times(lastGroup))
	}
	return cycles.Plus(edgeSteps.Scale(s.body.edgeRun + latency + rows*s.scalarCycles(across)/2))
}
