package optimize

import (
	"maps"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/optimize/internal/formula"
	"github.com/facet/facet/scop/schedule"
)

// The model of caches goes by working sets. An access comes back to an element after one iteration of the
// innermost loop that takes it to no new ones. What the statement touches in that iteration decides which cache
// still has the element. In "for i, j: y[i] += a[i][j] * x[j]", x comes back with i, after a row of a and all
// of x. Nothing brings a back but the next call, so its working set is the whole of both.

const (
	lineBytes = 64
	pageBytes = 4096
	// writtenBack is the price of a stream that is written, in those that are only read.
	writtenBack = 1.5
)

// A view says whose accesses are priced. The source's are taken to be no dearer than is sure.
type view uint8

const (
	asWritten view = iota
	planned
	// inTiles is planned, in tiles that keep what is used again in the caches.
	inTiles
)

// sweeps returns one access for each array and way in which a loop along d moves through it.
func (s *stmt) sweeps(d motion.Direction) (sweeps motion.Accesses) {
	for _, a := range s.accesses {
		if a.Along(d) != motion.Still && !sweeps.Any(a.MovesLike) {
			sweeps = append(sweeps, a)
		}
	}
	return sweeps
}

// span returns how many values a subscript takes while the given loops run.
func (s *stmt) span(slopes [][]int64, steps []motion.Direction) *formula.Expr {
	span := formula.Zero
	for _, d := range steps {
		var stride int64
		for _, row := range slopes {
			stride = max(stride, num.Abs(d.Step(row)))
		}
		if stride > 0 {
			span = span.Plus(s.tripsAlong(d).Scale(float64(stride)))
		}
	}
	if span == formula.Zero {
		return formula.One
	}
	return span
}

// footprint returns the bytes that an access covers while the given loops run.
func (s *stmt) footprint(a *motion.Access, steps []motion.Direction) *formula.Expr {
	bytes := formula.Const(float64(a.Bytes()))
	for _, slopes := range a.Slopes {
		bytes = bytes.Times(s.span(slopes, steps))
	}
	return bytes
}

// reuseLoop returns the place of the innermost loop that takes a to no new elements, or -1.
func reuseLoop(a *motion.Access, steps []motion.Direction) int {
	for i, d := range slices.Backward(steps) {
		if d != nil && a.Rank(steps[i:]...) == a.Rank(steps[i+1:]...) {
			return i
		}
	}
	return -1
}

// byteCycles is the price of a byte in a stream with the given working set.
func (p *planner) byteCycles(workingSet *formula.Expr) *formula.Expr {
	core := p.core
	return workingSet.Exceeds(float64(p.opts.Target.L1)).Scale(core.L2Byte).Plus(
		workingSet.Exceeds(float64(p.opts.Target.L2)).Scale(core.L3Byte-core.L2Byte),
		workingSet.Exceeds(float64(core.L3)).Scale(core.MemoryByte-core.L3Byte))
}

// withMemory returns the cycles of an instance that keeps the core so busy, inside loops with the given steps.
// Streams arrive while the core works. So may the source's single lines, but a plan is charged for waiting.
func (p *planner) withMemory(busy float64, s *stmt, steps []motion.Direction, v view) *formula.Expr {
	if len(steps) == 0 {
		return formula.Const(busy)
	}
	innermost := steps[len(steps)-1]
	sweeps := s.sweeps(innermost)
	const stepsPerSweep = 50 // for its formulas, a few of which are kept
	bail.Out(p.budget.Spend(stepsPerSweep * len(sweeps)))
	prices := map[int]*formula.Expr{} // of a byte, by the loop that comes back to it
	perByte := func(reuse int) *formula.Expr {
		if prices[reuse] == nil {
			workingSet := formula.Zero
			for _, a := range sweeps {
				workingSet = workingSet.Plus(s.footprint(a, steps[reuse+1:]))
			}
			prices[reuse] = p.byteCycles(workingSet)
		}
		return prices[reuse]
	}
	streams := formula.Zero
	misses := formula.Zero
	for _, a := range sweeps {
		share := 1.0
		if a.Writes() || s.accesses.Write(a) {
			share = writtenBack
		}
		if v == asWritten {
			if a.Array().Kind == scop.Temp || a.Instr == nil || s.rank < p.deepest {
				continue // a register in the source, or too seldom to matter
			}
			share /= float64(s.sharers(a, a.Along(innermost)))
		}
		streams = streams.Plus(p.streamCycles(s, a, steps, v, perByte).Scale(share))
		if a.Along(innermost) == motion.AcrossRows {
			misses = misses.Plus(p.missCycles(s, a, sweeps, steps, v).Scale(share))
		}
	}
	if v == asWritten {
		return streams.Max(misses).AtLeast(busy)
	}
	return streams.AtLeast(busy).Plus(misses)
}

// streamCycles prices the bytes that one of a statement's sweeps takes in an instance.
func (p *planner) streamCycles(s *stmt, a *motion.Access, steps []motion.Direction, v view, price func(reuse int) *formula.Expr) *formula.Expr {
	if s.rank < p.deepest {
		return formula.Const(p.core.L3Byte * float64(a.Bytes()))
	}
	reuse := reuseLoop(a, steps)
	perByte := price(reuse)
	switch {
	case v == inTiles && reuse >= 0:
		perByte = perByte.AtMost(p.core.L2Byte).Max(perByte.Over(s.tripsAlong(steps[reuse]).AtMost(reuseSteps / 4)))
	case v == inTiles && a.Along(steps[len(steps)-1]) == motion.AcrossRows:
		perByte = perByte.Scale(2) // prefetchers miss the short rows of a tile
	}
	return perByte.Scale(float64(a.Bytes()))
}

// missCycles prices an access that touches another line in each instance. The line is needed again for the neighbouring
// element, so what counts is how many are touched until then.
func (p *planner) missCycles(s *stmt, a *motion.Access, sweeps motion.Accesses, steps []motion.Direction, v view) *formula.Expr {
	neighbour := contiguousStep(a, steps)
	switch {
	case v == inTiles && neighbour >= 0:
		return formula.Zero
	case s.rank < p.deepest:
		return formula.Const(p.core.FarLine)
	}
	// Short rows share lines and pages. Their length is at least what is accessed of them.
	rowBytes := formula.Const(lineBytes)
	if last := len(a.Slopes) - 1; last >= 0 {
		rowBytes = s.span(a.Slopes[last], steps).Scale(float64(a.Bytes()))
	}
	pitch := formula.Const(lineBytes)
	if v == asWritten {
		pitch = rowBytes.AtMost(lineBytes)
	}
	across := 0
	for _, other := range sweeps {
		if other.Along(steps[len(steps)-1]) == motion.AcrossRows {
			across++
		}
	}
	rows := formula.Const(float64(across))
	for _, d := range steps[max(neighbour, reuseLoop(a, steps))+1:] {
		rows = rows.Times(s.tripsAlong(d))
	}
	pages := rows.Times(rowBytes.AtMost(pageBytes)).Exceeds(float64(p.core.L3))
	return p.lineCycles(rows.Times(pitch).Scale(crowding(a))).Times(pitch).Scale(1.0 / lineBytes).Plus(pages.Scale(p.core.PageMiss))
}

// crowding is how many times faster than usual the lines of a column fill a cache. Rows whose length is a multiple of
// 1,024 bytes, say, start in only a sixteenth of its sets.
func crowding(a *motion.Access) float64 {
	strides := a.Array().Strides
	if len(strides) < 2 || strides[len(strides)-2].Op != scop.ExprConst {
		return 1
	}
	return float64(max(num.GCD(strides[len(strides)-2].Int, pageBytes)/lineBytes, 1))
}

// lineCycles is the price of a line that no prefetcher foresees, in the given working set.
func (p *planner) lineCycles(workingSet *formula.Expr) *formula.Expr {
	return workingSet.Exceeds(float64(p.opts.Target.L1)).Scale(p.core.L2Line).Plus(
		workingSet.Exceeds(float64(p.opts.Target.L2)).Scale(p.core.FarLine - p.core.L2Line))
}

// sharers counts the statements of the source that find in the cache what an access of s brings there.
// A row stays there from one innermost loop to the next.
func (s *stmt) sharers(a *motion.Access, moves motion.Kind) int {
	near := s.neighbours
	if moves != motion.AcrossRows && len(s.around) > 1 && !s.part {
		near = slices.Collect(maps.Keys(s.around[len(s.around)-2]))
	}
	count := 0
	for _, other := range near {
		if len(other.around) == len(s.around) && len(other.AccessesTo(a.Array())) > 0 {
			count++
		}
	}
	return count
}

// scratchBytes returns the size of a scratch array under a tree.
func (p *planner) scratchBytes(temp *scop.Array, tree *schedule.Tree) *formula.Expr {
	users, _ := p.scop.Users(temp)
	s := p.stmts[users[0].Name]
	bytes := formula.Const(float64(max(temp.Elem.Bits()/8, 1)))
	if temp.OwnDims > 0 {
		bytes = p.copyBytes(temp)
	}
	for dim, window := range p.scop.Windows(temp, tree)[:temp.Counters()] {
		counter := temp.Loops - temp.Counters() + dim
		length := s.trips[counter]
		if !s.isEven(s.unit(counter)) && counter > 0 {
			length = length.Plus(s.trips[counter-1]) // the box around a band
		}
		if window.Size > 0 {
			length = length.AtMost(float64(window.Size))
		}
		bytes = bytes.Times(length)
	}
	return bytes
}

// copyBytes is the size of one iteration's copy of a workspace.
func (p *planner) copyBytes(temp *scop.Array) *formula.Expr {
	bytes := formula.Zero
	for _, s := range p.users[temp] {
		for _, a := range s.accesses {
			if a.Array() == temp {
				bytes = bytes.Max(s.footprint(a, s.units()[temp.Loops:]))
			}
		}
	}
	return bytes
}
