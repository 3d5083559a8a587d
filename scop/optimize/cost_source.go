package optimize

import (
	"math"
	"slices"

	"github.com/facet/facet/internal/mathform"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/optimize/internal/formula"
	"github.com/facet/facet/scop/reduction"
	"github.com/facet/facet/scop/simd"
)

func sourceOf(stmts []*stmt) cost { return sum(stmts, func(s *stmt) cost { return s.source }) }

// sourceCost predicts the cycles of s as it is written, compiled without facet, given what its innermost loop carries.
func (p *planner) sourceCost(s *stmt, carried recurrence) cost {
	busy := p.sourceBusy(s, carried)
	if s.original == nil {
		return always(s.instances().Scale(busy))
	}
	// Statements in one loop share its cost, and wait side by side.
	share := 1 / float64(len(s.neighbours))
	cycles := s.instances().Times(p.withMemory(busy, s, s.units(), asWritten)).Minus(p.unrollingSaves(s, carried))
	if carried != independent && !p.llvmVectorizes(s, carried) {
		cycles = cycles.Max(p.waiting(s, p.sourceLatency(s)*share))
	}
	if !p.llvmUnrolls(s) {
		cycles = cycles.Plus(s.across(s.original).Scale(s.body.run*share), p.leftover(s, carried))
	}
	if s.gate == nil {
		return always(cycles)
	}
	return cost{cycles, s.across(s.gatedLoops()...).Scale(minTrip * share)}
}

// leftover is what it costs more to run the iterations that fill none of LLVM's vectors, of which the shortest have four lanes.
func (p *planner) leftover(s *stmt, carried recurrence) *formula.Expr {
	const fewestLanes = 4
	if !p.llvmVectorizes(s, carried) || !s.isEven(s.original) || s.rank < p.deepest || s.lanes(s.original, true) < fewestLanes {
		return formula.Zero
	}
	loss := p.sourceBusy(s, chained) - p.sourceBusy(s, carried)
	return s.across(s.original).Times(s.tripsAlong(s.original).Mod(fewestLanes)).Scale(loss)
}

// unrollingSaves is what a plain scalar sum gains in the iterations that fill LLVM's groups of eight: the loop costs nothing
// there, and the arithmetic runs beside the loads.
func (p *planner) unrollingSaves(s *stmt, carried recurrence) *formula.Expr {
	const group, mostOps = 8, 2
	isPlainSum := s.body.floats && s.body.ops <= mostOps && len(s.neighbours) == 1 && len(s.body.guards) == 0 && s.accesses.Accumulate(s.original)
	if p.opts.Target.SimpleBackEnd || carried != chained || !isPlainSum || p.llvmUnrolls(s) || !s.isEven(s.original) {
		return formula.Zero
	}
	trips := s.tripsAlong(s.original)
	loading := p.core.Access * float64(len(s.sweeps(s.original)))
	saved := s.body.trip + min(s.body.work, loading)*(1-competing)
	return s.across(s.original).Times(trips.Minus(trips.Mod(group))).Scale(saved)
}

func (s *stmt) gatedLoops() []motion.Direction { return s.units()[len(s.around)-s.gate.loops:] }

// waiting is the cycles of a recurrence along the source's innermost loops. The processor runs the end of
// each beside the start of the next, which hides short ones altogether.
func (p *planner) waiting(s *stmt, latency float64) *formula.Expr {
	loops := []motion.Direction{s.original}
	length := s.tripsAlong(s.original)
	for _, d := range slices.Backward(s.units()[:len(s.around)-1]) {
		if !s.accesses.Accumulate(s.original) || !s.accesses.Accumulate(d) {
			break
		}
		loops = append(loops, d)
		length = length.Times(s.tripsAlong(d))
	}
	// One load goes along with the operation that uses it.
	waiters := max(s.body.ops+len(s.sweeps(s.original))-1, 1)
	overlap := math.Ceil(p.core.Overlap / float64(waiters*len(s.neighbours)))
	if p.opts.Target.SimpleBackEnd {
		overlap = math.Ceil(overlap / 2)
	}
	return s.across(loops...).Times(length.Add(-overlap).AtLeast(0)).Scale(latency)
}

// sourceLatency is the time from one iteration of a recurrence to the next. Unless it is in a variable, Go passes
// the value through memory, and so does LLVM if a neighbour's store might overlap it. Integers cross at no cost.
func (p *planner) sourceLatency(s *stmt) float64 {
	inMemory := s.readsWhatItWrites(func(r, w *motion.Access) bool {
		return w.Instr != nil && (w.Along(s.original) == motion.Still || !r.SameElement(w))
	})
	if inMemory && s.body.floats && (p.opts.Target.SimpleBackEnd || len(s.neighbours) > 1) {
		return s.body.latency + p.core.Forward
	}
	return s.body.latency
}

// sourceBusy is the least that an instance keeps the core busy in the source.
func (p *planner) sourceBusy(s *stmt, carried recurrence) float64 {
	d := s.original
	// What a guard rules out is skipped, and the data may always rule it out.
	skipped := map[*scop.Op]bool{}
	branches := float64(len(s.body.guards)) * p.core.Branch
	if p.sourceTestsBounds() {
		branches += p.core.Branch + 3*p.core.Simple.Interval
	}
	trip := s.body.trip
	repeats := d // the loop over which values stay in registers
	if p.llvmUnrolls(s) {
		trip = 0
		repeats = s.unit(len(s.around) - 2)
	}
	cycles := (trip + branches) / float64(max(len(s.neighbours), 1))
	varying := s.accesses.Varying(s.Stmt, d)
	for _, op := range s.Body {
		skipped[op] = varying[op.Guard] && p.isOnData(op.Guard, map[*scop.Op]bool{}) || slices.ContainsFunc(op.Args, func(arg *scop.Op) bool { return skipped[arg] })
		if op.Kind == scop.Store && op.Guard == nil && skipped[op] {
			skipped[op] = false
			cycles += p.core.Access + s.body.address // one of the arms before it runs, and reads something
		}
		hoisted := d != nil && !varying[op] && !p.opts.Target.SimpleBackEnd
		if op.Kind == scop.Compute && !skipped[op] && !hoisted {
			cycles += timing(p.core, op).Interval
		}
	}
	for _, a := range s.accesses {
		inRegister := a.Instr == nil || (a.Along(d) == motion.Still || a.Along(repeats) == motion.Still) && !p.opts.Target.SimpleBackEnd
		if !skipped[a.Op] && !inRegister {
			cycles += p.core.Access + s.body.address
		}
	}
	if !p.llvmVectorizes(s, carried) {
		return cycles
	}
	cycles = min(cycles, s.vectorCycles(d, asWritten))
	if narrowest := s.narrowest(d); carried == reducing && narrowest < 4 {
		// It has single instructions for sums of products, and of differences, of narrow integers.
		return cycles * float64(narrowest) / 8
	}
	if s.accesses.Any(func(a *motion.Access) bool { return a.Along(d) == motion.AlongRow }) {
		return min(cycles, 2*s.body.work/float64(s.lanes(d, true))+p.core.Access) // it has shuffles for interleaved data
	}
	return cycles
}

// llvmUnrolls reports whether the back end leaves nothing of the loop around s, which has another around it.
func (p *planner) llvmUnrolls(s *stmt) bool {
	const mostTrips = 16
	if p.opts.Target.SimpleBackEnd || len(s.around) < 2 || p.hasGuessedLength(s) {
		return false
	}
	trips, fixed := s.tripsAlong(s.original).Constant()
	return fixed && trips <= mostTrips
}

// hasGuessedLength reports whether the loop around s has a constant length only in this version, and not in the source.
func (p *planner) hasGuessedLength(s *stmt) bool {
	if p.opts.General == nil || len(s.Loops) == 0 {
		return false
	}
	ours := s.Loops[len(s.Loops)-1]
	isOpen := func(l scop.SourceLoop) bool { return l.Header == ours.Header && !l.HasFixedLength }
	return ours.HasFixedLength && slices.ContainsFunc(p.opts.General.Stmts, func(other *scop.Stmt) bool { return slices.ContainsFunc(other.Loops, isOpen) })
}

// llvmVectorizes reports whether the back end may vectorize s by itself. LLVM does for an innermost loop
// along rows, unless it has calls or parts that it cannot tell apart.
func (p *planner) llvmVectorizes(s *stmt, carried recurrence) bool {
	isStrided := func(a *motion.Access) bool { return a.Along(s.original) == motion.AlongRow }
	if p.opts.General != nil && s.accesses.Any(isStrided) {
		return false // the only stride that it guesses is one
	}
	return !p.opts.Target.SimpleBackEnd && carried != chained && !s.isTentative() && !s.part && s.original != nil && !p.sourceTestsBounds() &&
		!s.goesAcrossRows(s.original) && !p.gathersUnchecked(s) &&
		!slices.ContainsFunc(s.Body, func(op *scop.Op) bool {
			return op.Kind == scop.Compute && (!simd.Widens(op.Instr) || mathform.Of(op.Instr) != nil)
		})
}

// sourceTestsBounds reports whether the model is a version in which guards of the source have become bounds of loops.
func (p *planner) sourceTestsBounds() bool {
	general := p.opts.General
	return general != nil && general.HasGuards() && !p.scop.HasGuards()
}

// gathersUnchecked reports whether s gathers from places that data gives, in a way that LLVM cannot: no processor gathers narrow
// elements, and LLVM has no check for overlap with such an operand.
func (p *planner) gathersUnchecked(s *stmt) bool {
	mayOverlap := slices.ContainsFunc(p.scop.Setup, func(step scop.Step) bool { return step.Assumption != nil && step.Assumption.Kind == scop.NoAlias })
	return s.accesses.Any(func(a *motion.Access) bool {
		return a.Access.Approximate && a.Along(s.original) == motion.AlongRow && (mayOverlap || a.Bytes() < 4)
	})
}

func (s *stmt) isTentative() bool {
	return s.body.floats && slices.ContainsFunc(reduction.Find(s.Stmt, false), func(r reduction.Reduction) bool { return r.Tentative })
}

// narrowest returns the bytes of the smallest element that a loop along d sweeps.
func (s *stmt) narrowest(d motion.Direction) int {
	bytes := math.MaxInt
	for _, a := range s.sweeps(d) {
		bytes = min(bytes, a.Bytes())
	}
	return bytes
}
