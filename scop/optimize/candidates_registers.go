package optimize

import (
	"math"
	"math/bits"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A registerTiling runs a band whose main statements update one element many times in a row.
//
// Such a statement writes the same element all along some axis k, and different ones along the
// others. A rectangle of elements, rows by columns, is held in registers while k runs, with the
// columns in the lanes of vectors. Each element still sees its updates in their order. An operand
// that is the same in every row is loaded once for all of them, and is packed if k runs alone; one
// that is the same in every column is broadcast. For caches the loops are ordered
//
//	block of columns, block of k, rows, columns, k
//
// so that the packed block stays in L2 and one strip of rows in L1 (after Goto and van de Geijn,
// "Anatomy of High-Performance Matrix Multiplication").
type registerTiling struct {
	*band
	mains       []*stmt
	row, col, k int // axes; row may be -1
	shape
	// packed lists the operands of each main statement that are copied into panels.
	packed map[*stmt]motion.Accesses
	// A block is depth steps of k by so many strips of columns.
	depth, strips int
}

// A shape is the size of a register tile.
type shape struct{ rows, vectors, lanes int }

func (s shape) columns() int { return s.vectors * s.lanes }

// registerCandidates returns the cheapest legal register tiling of the band, if it has one.
func (b *band) registerCandidates() []candidate {
	mains := b.main()
	if len(mains) > 2 || !b.innermost() && len(b.stmts) > 1 {
		return nil
	}
	s := mains[0]
	k := -1
	var outputs []int
	for i := range b.axes {
		switch d := b.direction(s, i); {
		case d == nil:
		case s.accesses.Accumulate(d):
			k = i
		default:
			outputs = append(outputs, i)
		}
	}
	if k < 0 || s.streams(b.directions(s)) {
		return nil
	}
	var list, scattering []candidate
	for _, col := range slices.Backward(outputs) {
		for _, row := range slices.Backward(append([]int{-1}, outputs...)) {
			if row == col {
				continue
			}
			for _, lanes := range s.tileLanes(b.direction(s, col)) {
				t := &registerTiling{band: b, mains: mains, row: row, col: col, k: k}
				t.choosePacked()
				t.chooseShape(lanes)
				t.chooseBlocks()
				switch {
				case t.lanes > 1 && t.scattersResults():
					scattering = append(scattering, t)
				case t.lanes > 0:
					list = append(list, t)
				}
			}
		}
	}
	// Moving results lane by lane takes several times the code, which only a clear gain is worth.
	if len(scattering) > 0 {
		if best := cheapest(scattering); len(list) == 0 || minGain*best.cost().score() < cheapest(list).cost().score() {
			list = []candidate{best.(priced).candidate}
		}
	}
	// The proofs cost more than the prices, so only the best gets them.
	if len(list) == 0 {
		return nil
	}
	if best := cheapest(list); best.(priced).candidate.(*registerTiling).legal() {
		return []candidate{best}
	}
	return nil
}

func (t *registerTiling) scattersResults() bool {
	s := t.mains[0]
	return s.accesses.Any(func(a *motion.Access) bool { return a.Writes() && a.Along(t.direction(s, t.col)) != motion.Contiguous })
}

// tileLanes lists the lanes that a tile's vectors may have along d. Half of a very wide one loses less at a slanted edge,
// and under a guard.
func (s *stmt) tileLanes(d motion.Direction) []int {
	full := s.lanes(d, true)
	if s.body.target.VectorBits > 256 && full > 1 && (!s.isEven(d) || len(s.body.guards) > 0) {
		return []int{full, full / 2, 1}
	}
	return slices.Compact([]int{full, 1})
}

// streams reports whether s reads an element that it never reads again: memory then sets the pace.
func (s *stmt) streams(steps []motion.Direction) bool {
	loops := len(slices.DeleteFunc(slices.Clone(steps), func(d motion.Direction) bool { return d == nil }))
	return s.accesses.Any(func(a *motion.Access) bool { return a.Rank(steps...) == loops })
}

// choosePacked packs the operands that the rows of a tile share, and that never change under it.
func (t *registerTiling) choosePacked() {
	t.packed = map[*stmt]motion.Accesses{}
	if t.opts.NoScratch || t.row < 0 || !t.innermost() {
		return
	}
	for _, s := range t.mains {
		for _, a := range s.accesses {
			moves := func(axis int) bool { return a.Along(t.direction(s, axis)) != motion.Still }
			plain := !a.Writes() && a.Guard == nil && !a.Access.Approximate && a.Type.Bits()%8 == 0
			if plain && !moves(t.row) && moves(t.col) && moves(t.k) && !t.changes(a) {
				t.packed[s] = append(t.packed[s], a)
			}
		}
	}
}

// changes reports whether an element that a reads may be written between two reads in one run of the band.
func (b *band) changes(a *motion.Access) bool {
	var loops []schedule.Loop
	for _, outer := range append(slices.Clip(b.outer), b.axes[0]) {
		loops = append(loops, loop(b.stmts, outer, 1))
	}
	return bail.Must(b.graph.Changes(b.budget, a.Access, loops))
}

const (
	// maxTileOps bounds the code of a register tile.
	maxTileOps = 96
	// maxPanelBits bounds a line of a panel. A wider tile is no faster, and mostly idles on narrow matrices.
	maxPanelBits = 1024
	// Scalar integers share their registers with addresses, which leaves them this many.
	integerRegisters = 8
)

// chooseShape takes the shape that fits the registers and needs the fewest cycles for an instance.
func (t *registerTiling) chooseShape(lanes int) {
	s := t.mains[0]
	registers := t.opts.Target.Registers - s.body.temporaries
	if lanes == 1 && !s.body.floats {
		registers = min(registers, integerRegisters)
	}
	minRows, maxRows := 1, 1
	maxVectors := 8
	if t.direction(s, t.row) != nil {
		minRows, maxRows = 2, maxRowsInFlight
		maxVectors = max(2, t.opts.Target.Registers/8, 4/lanes)
	}
	if len(t.packed[s]) > 0 {
		maxVectors = min(maxVectors, max(maxPanelBits/(lanes*s.body.widest), 2))
	}
	loads := t.loadsOf(s, lanes)
	least := math.Inf(1)
	// A single column would be rows in flight, which is another candidate.
	for vectors := max(2/lanes, 1); vectors <= maxVectors; vectors *= 2 {
		for rows := minRows; rows <= maxRows; rows++ {
			cells := rows * vectors
			live := loads.accumulators*cells + loads.shared*min(vectors, (rows-1)*vectors)
			if live > registers || cells*s.body.ops > maxTileOps {
				continue
			}
			const margin = 0.995 // of shapes that are as fast, the smaller wastes less at the edges
			next := shape{rows, vectors, lanes}
			if cycles := t.tripCycles(s, loads, next) / float64(cells); cycles < margin*least {
				t.shape = next
				least = cycles
			}
		}
	}
}

func powerOfTwo(atLeast int) int { return 1 << bits.Len(uint(max(atLeast, 1)-1)) }

// Limits on a block, which keep its panels small whatever sizes the user asks for.
const (
	minDepth   = 2 // a block of one step would leave the tile nothing to run along
	usualDepth = 256
	maxDepth   = 1024
	maxStrips  = 256
)

// chooseBlocks fills half of L1 with one panel, and half of L2 with a block of them.
func (t *registerTiling) chooseBlocks() {
	if t.lanes == 0 {
		return
	}
	lineBytes := max(t.columns()*t.mains[0].body.widest/8, 32)
	depth := min(powerOfTwo(t.opts.Target.L1/2/lineBytes), usualDepth)
	strips := powerOfTwo(t.opts.Target.L2 / 2 / (depth * lineBytes))
	if t.wantsThreads() {
		strips = max(strips/2, 1)
	}
	t.depth = min(powerOfTwo(max(t.userSize(t.k, depth), minDepth)), maxDepth)
	t.strips = min(powerOfTwo(t.userSize(t.col, strips*t.columns())/t.columns()), maxStrips)
}

// sides returns the axes that span the rectangle.
func (t *registerTiling) sides() []int {
	if t.row < 0 {
		return []int{t.col}
	}
	return []int{t.row, t.col}
}

// others returns the axes that are neither k nor a side.
func (t *registerTiling) others() []int { return without(indices(len(t.axes)), t.row, t.col, t.k) }

// sharesPanels reports whether there are packed operands, and each is the same all along an axis.
func (t *registerTiling) sharesPanels(axis int) bool {
	for s, operands := range t.packed {
		d := t.direction(s, axis)
		if d == nil || operands.Any(func(a *motion.Access) bool { return a.Along(d) != motion.Still }) {
			return false
		}
	}
	return len(t.packed) > 0
}

func (t *registerTiling) legal() bool {
	for _, s := range t.mains {
		if !t.canHold(s, append([]axis{t.axes[t.k]}, t.path(t.child, s)...), t.sides()...) {
			return false
		}
	}
	if len(t.mains) > 1 && !bail.Must(t.image(t.mains[0]).IsDisjoint(t.budget, t.image(t.mains[1]))) {
		return false // each would always be in the other's way
	}
	if t.innermost() {
		return true
	}
	// The rectangle's loops sink below the inner ones, so they must carry nothing.
	edges := t.within(t.site.edges, without(t.axes, t.row, t.col)...)
	return !slices.ContainsFunc(t.sides(), func(side int) bool { return t.carries(edges, t.axes[side]) })
}

// image returns the iterations of the loops in which s runs.
func (b *band) image(s *stmt) iset.Set {
	var counters []iset.PwAff
	for _, a := range slices.Concat(b.outer, b.axes) {
		counters = append(counters, iset.Linear(s.space, a[s]))
	}
	return s.Domain.Apply(iset.MapFromPwAffs(s.space, "", counters...))
}
