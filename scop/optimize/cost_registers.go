package optimize

import (
	"math"
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/optimize/internal/formula"
)

const (
	// Loads and arithmetic overlap, but for the share of the loads that competes for issue slots.
	competing = 0.25
	// A tile leaves the processor less room to load ahead than a plain loop does, so a miss weighs this much more.
	unforeseen = 1.5
)

// tileLoads counts what one trip of a register tile loads, in loads that hit the cache.
type tileLoads struct {
	// perRow, perVector and perCell are for each row, each vector of columns, and each pair of those.
	perRow, perVector, perCell float64
	// accumulators counts the elements that an instance keeps, and shared the operands that all rows use.
	accumulators, shared int
}

func (t *registerTiling) loadsOf(s *stmt, lanes int) (loads tileLoads) {
	row := t.direction(s, t.row)
	col := t.direction(s, t.col)
	varying := s.accesses.Varying(s.Stmt, col)
	for _, a := range s.accesses {
		count := 1.0
		if lanes > 1 && !slices.Contains(t.packed[s], a) {
			each := s.laneAccess(a, a.Along(col), varying[a.Guard], float64(lanes)) + s.indexCyclesOf(a, varying)
			count = max(count, each*float64(lanes)/t.core.VectorAccess)
		}
		switch {
		case a.Writes():
			loads.accumulators++
		case s.accesses.Write(a):
		case a.Along(col) == motion.Still && a.Along(row) == motion.Still:
		case a.Along(col) == motion.Still:
			loads.perRow++
		case a.Along(row) == motion.Still:
			loads.perVector += count
			loads.shared++
		default:
			loads.perCell += count
		}
	}
	return loads
}

// tripCycles is one step of a register tile along k.
func (t *registerTiling) tripCycles(s *stmt, loads tileLoads, sh shape) float64 {
	cells := float64(sh.rows * sh.vectors)
	work := s.body.work
	if sh.lanes > 1 {
		work = 0
		for _, op := range s.Body {
			if op.Kind == scop.Compute {
				work += s.laneWork(op, float64(sh.lanes)) * float64(sh.lanes)
			}
		}
	}
	broadcast := min(t.core.VectorAccess, 2*t.core.Access)
	load := t.core.VectorAccess
	if sh.lanes == 1 {
		load = min(load, 1.5*t.core.Access)
	}
	loading := loads.perRow*float64(sh.rows)*broadcast + (loads.perVector*float64(sh.vectors)+loads.perCell*cells)*load
	return max(cells*work, loading, s.body.latency) + competing*loading + minTrip
}

func (t *registerTiling) cost() cost {
	total := sum(t.stmts, func(s *stmt) cost {
		if slices.Contains(t.mains, s) {
			return always(t.mainCycles(s))
		}
		return always(s.instances().Scale(s.scalarCycles(t.direction(s, t.col)) + s.body.edgeRun))
	})
	if t.wantsThreads() && (t.row >= 0 || t.coincident(t.col)) {
		return t.onThreads(total, formula.One)
	}
	return total
}

func (t *registerTiling) mainCycles(s *stmt) *formula.Expr {
	row := t.direction(s, t.row)
	col := t.direction(s, t.col)
	k := t.direction(s, t.k)
	strips := s.pieces(col, t.columns())
	if !s.isEven(col) && s.slantsAlong(row, col) == 0 {
		strips = strips.Add(0.5) // a bound that moves with an outer loop cuts the first strip too
	}
	rowStrips := s.pieces(row, t.rows)
	blocks := s.pieces(k, t.depth)
	inner := t.directions(s)[len(t.axes):]
	// calls counts the runs of the band's three axes, and steps the iterations of a tile in each.
	calls := s.across(append([]motion.Direction{row, col, k}, inner...)...)
	steps := s.tripsAlong(k)
	innerRuns := formula.Zero
	for _, d := range inner {
		innerRuns = steps
		steps = steps.Times(s.tripsAlong(d))
	}
	trip := t.tripCycles(s, t.loadsOf(s, t.lanes), t.shape)
	tile := steps.Times(t.unpackedCycles(s).Add(trip)).Plus(innerRuns.Scale(s.body.newRun), blocks.Scale(t.entryCycles(s)))
	edge := s.loopCycles(col, 1) + t.core.Access*float64(len(s.accesses))
	strip := tile.Times(strips).Plus(t.narrowCycles(s, steps, blocks, edge))
	cycles := strip.Times(rowStrips).Plus(t.slantInstances(s, steps).Scale(edge + s.body.edgeRun/float64(t.columns())))
	return cycles.Times(calls).Plus(t.packCycles(s), t.firstTouchCycles(s))
}

// unpackedCycles is the wait, in each step of a tile, for the operands that come straight from another row of memory.
func (t *registerTiling) unpackedCycles(s *stmt) *formula.Expr {
	steps := t.directions(s)
	innermost := steps[t.k]
	if !t.innermost() {
		innermost = steps[len(steps)-1]
	}
	cycles := formula.Zero
	for _, a := range s.sweeps(innermost) {
		if a.Along(innermost) != motion.AcrossRows || a.Along(steps[t.col]) == motion.Still || slices.Contains(t.packed[s], a) {
			continue
		}
		lines := math.Ceil(float64(t.columns()*a.Bytes()) / lineBytes)
		if a.Along(steps[t.col]) == motion.AcrossRows {
			lines = float64(t.columns())
		}
		if a.Along(t.direction(s, t.row)) != motion.Still {
			lines *= float64(t.rows)
		}
		cycles = cycles.Plus(t.lineCycles(s.footprint(a, steps)).Scale(lines * unforeseen))
	}
	return cycles
}

// entryCycles is finding a tile's stretch, loading its results and storing them again.
func (t *registerTiling) entryCycles(s *stmt) float64 {
	col := t.direction(s, t.col)
	perCell := 0.0
	for _, a := range s.accesses {
		if !a.Writes() {
			continue
		}
		perCell += 2*t.core.VectorAccess + t.core.Multiply.Interval
		if a.Along(col) != motion.Contiguous {
			// Each lane is in a row of its own, whose address is worked out and whose line is fetched.
			perCell += 2 * (t.core.Lane + s.body.rowAddress + t.core.FarLine) * float64(t.lanes)
		}
		if a.Guard != nil {
			perCell += t.core.MaskedStore
		}
	}
	return s.body.tileRun + perCell*float64(t.rows*t.vectors)
}

// narrowCycles prices, for one strip of rows, a last strip of columns that does not fill a vector.
func (t *registerTiling) narrowCycles(s *stmt, steps, blocks *formula.Expr, edge float64) *formula.Expr {
	if t.lanes == 1 {
		return formula.Zero
	}
	col := t.direction(s, t.col)
	rest := s.tripsAlong(col).Mod(int64(t.columns()))
	isNarrow := rest.AtMost(1).Minus(rest.Exceeds(float64(t.lanes - 1)))
	if !s.isEven(col) {
		rest = s.tripsAlong(col).AtMost(float64(t.lanes / 2))
		isNarrow = formula.Const(1 / float64(t.vectors))
	}
	rows := float64(t.rows)
	if t.isMaskable(s) {
		return isNarrow.Times(blocks).Scale(rows * t.core.MaskedStore)
	}
	step := rest.Scale(edge).Add(s.body.edgeRun).Scale(rows).Add(s.body.edgeRun)
	return isNarrow.Times(steps, step)
}

// isMaskable reports whether idle lanes can go along: all that differs among them is packed, or a plain result.
func (t *registerTiling) isMaskable(s *stmt) bool {
	col := t.direction(s, t.col)
	return len(t.packed[s]) > 0 && !s.accesses.Any(func(a *motion.Access) bool {
		if s.accesses.Write(a) {
			return a.Guard != nil || a.Along(col) != motion.Contiguous
		}
		return a.Guard != nil || a.Along(col) != motion.Still && !slices.Contains(t.packed[s], a)
	})
}

// slantInstances counts the instances of one run of the band that lie in rectangles which a slanted bound cuts.
func (t *registerTiling) slantInstances(s *stmt, steps *formula.Expr) *formula.Expr {
	row := t.direction(s, t.row)
	col := t.direction(s, t.col)
	k := t.direction(s, t.k)
	rows := s.tripsAlong(row)
	columns := s.tripsAlong(col)
	// A diagonal cuts off about half a rectangle's width in each row.
	width := float64(s.slantsAlong(row, col)*(t.rows+t.columns())) / 2
	count := formula.Zero
	if width > 0 {
		count = rows.Times(columns.AtMost(width), steps)
	}
	for _, d := range t.directions(s)[len(t.axes):] {
		// Where an inner loop's bounds move with the rectangle, no tile runs at all.
		if s.slantsAlong(row, d)+s.slantsAlong(col, d) > 0 {
			return rows.Times(columns, steps).Scale(1 + s.body.edgeRun/float64(t.columns()))
		}
	}
	depth := float64(s.slantsAlong(row, k)*t.rows+s.slantsAlong(col, k)*t.columns()) / 2
	if depth > 0 {
		count = count.Plus(rows.Times(columns, steps.Over(s.tripsAlong(k)), s.tripsAlong(k).AtMost(depth)))
	}
	return count
}

// packCycles is filling the panels, each once, and emptying their cache for each block.
func (t *registerTiling) packCycles(s *stmt) *formula.Expr {
	if len(t.packed[s]) == 0 {
		return formula.Zero
	}
	col := t.direction(s, t.col)
	k := t.direction(s, t.k)
	kept := []motion.Direction{t.direction(s, t.row), col, k}
	for _, axis := range t.others() {
		if t.sharesPanels(axis) {
			kept = append(kept, t.direction(s, axis))
		}
	}
	byElement := float64(t.columns()*len(t.packed[s])) * (minTrip + t.core.Access + s.body.trip + s.body.address)
	line := byElement
	if !t.packed[s].Any(func(a *motion.Access) bool { return a.Along(col) != motion.Contiguous }) {
		line = minTrip + t.core.L2Line + float64(t.vectors*len(t.packed[s]))*2*t.core.VectorAccess
	}
	lines := s.pieces(col, t.columns()).Scale(line).Add(byElement - line) // a narrow strip goes by elements
	clearing := s.pieces(col, t.strips*t.columns()).Times(s.pieces(k, t.depth)).Scale(float64(4 * t.strips))
	return s.across(kept...).Times(lines.Times(s.tripsAlong(k)).Plus(clearing)).Add(s.body.allocation)
}

// firstTouchCycles is bringing each array into the cache once.
func (t *registerTiling) firstTouchCycles(s *stmt) *formula.Expr {
	bytes := formula.Zero
	for _, a := range s.accesses {
		if !a.Writes() && a.Array().Kind != scop.Temp {
			bytes = bytes.Plus(s.footprint(a, s.units()))
		}
	}
	return bytes.Times(t.byteCycles(bytes))
}
