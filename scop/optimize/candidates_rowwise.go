package optimize

import (
	"math"
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/schedule"
)

// A rowwise candidate runs a band that has only statements inside, with one axis innermost: its rows.
type rowwise struct {
	*band
	// order lists the axes, innermost last.
	order []int
	// loops are those into which the innermost axis is distributed.
	loops []innerLoop
	jam
	tiling
}

// An innerLoop is an innermost loop around some statements.
type innerLoop struct {
	stmts   []*stmt
	carried recurrence
	vector  bool
	// canFold says that only sums chain the iterations, so that all else could run in vectors.
	canFold bool
}

// A jam interleaves some iterations of the loop around the innermost, so that a recurrence along the
// innermost no longer stalls.
type jam struct {
	inFlight int // 1 if there is no jam
	// staggered says that the rows depend on each other, so each runs one step behind the one before it.
	staggered bool
	// held says that what each row accumulates stays in a register.
	held bool
	// lanes, if above 1, is the rows in each vector.
	lanes int
}

// A tiling says which loops go around the point loops of a band.
type tiling struct {
	// sizes has, for each axis, the size of its tiles or zero.
	sizes []int
	// threads is the axis whose outermost loop is spread over threads, or -1.
	threads int
	// waves says that threads take the tiles of a wavefront instead.
	waves bool
}

func (r *rowwise) innerAxis() int { return r.order[len(r.order)-1] }

// rowAxis returns the axis next to the innermost.
func (r *rowwise) rowAxis() int { return r.order[len(r.order)-2] }

// rowwiseCandidates tries each axis innermost, the source's choice first.
func (b *band) rowwiseCandidates() []candidate {
	var list []candidate
	for _, v := range slices.Backward(indices(len(b.axes))) {
		moves := slices.ContainsFunc(b.main(), func(s *stmt) bool { return b.direction(s, v) != nil })
		if !moves && (v > 0 || len(list) > 0) {
			continue
		}
		plain := rowwise{band: b, order: append(without(indices(len(b.axes)), v), v), loops: b.innerLoops(v)}
		for _, j := range plain.jams() {
			plain.jam = j
			if j.inFlight > 1 {
				plain.band = b.countingFromZero(plain.rowAxis())
			}
			for _, t := range plain.tilings() {
				r := plain
				r.tiling = t
				list = append(list, &r)
			}
		}
		if slices.ContainsFunc(plain.loops, func(l innerLoop) bool { return l.canFold }) {
			list = append(list, plain.folding())
		}
	}
	return list
}

// countingFromZero returns the band with an axis shifted to start at zero, if it plainly can be. Its first tile is then a whole one.
func (b *band) countingFromZero(i int) *band {
	s := b.main()[0]
	if s.piece == nil {
		return b
	}
	first := s.piece.first
	start := slices.IndexFunc(s.piece.rows, func(row []int64) bool { return slices.Equal(row[first:], b.axes[i][s][first:]) })
	if start < 0 {
		return b
	}
	shifted := *b
	shifted.axes = slices.Clone(b.axes)
	shifted.axes[i] = axis{}
	for other, row := range b.axes[i] {
		row = slices.Clone(row)
		for column := range first {
			row[column] += s.piece.rows[start][column] - b.axes[i][s][column]
		}
		shifted.axes[i][other] = row
	}
	return &shifted
}

func (s *stmt) goesAcrossRows(d motion.Direction) bool {
	return s.accesses.Any(func(a *motion.Access) bool { return a.Along(d) == motion.AcrossRows })
}

// innerLoops distributes axis v, placed innermost, as far as the dependences allow. Gathering takes much code, so only the
// statements that run most often get it.
func (b *band) innerLoops(v int) []innerLoop {
	edges := b.within(b.site.edges, without(b.axes, v)...)
	if !isSlanted(b.direction(b.main()[0], v)) { // diagonals do better with rows in lanes
		edges = withoutReadsAhead(edges)
	}
	var loops []innerLoop
	for _, group := range b.components(b.stmts, edges) {
		l := innerLoop{stmts: group, carried: b.recurrence(among(edges, group...), b.axes[v])}
		if s := group[0]; len(group) == 1 && l.carried != chained {
			d := b.direction(s, v)
			scalar := s.loopCycles(d, 1)
			if l.carried == reducing {
				scalar = max(scalar, s.body.latency)
			}
			l.vector = s.vectorCycles(d, planned) < scalar && (s.rank == b.deepest || !s.goesAcrossRows(d))
		} else if len(group) == 1 && b.direction(s, v) != nil && s.loopLanes(b.direction(s, v)) > 1 {
			others := slices.DeleteFunc(among(edges, s), func(e edge) bool { return e.folds })
			l.canFold = !b.carries(others, b.axes[v])
		}
		loops = append(loops, l)
	}
	return loops
}

// folding returns the candidate in which the terms of sums are computed in vectors, and then added one by one.
func (r rowwise) folding() *rowwise {
	r.loops = slices.Clone(r.loops)
	for i, l := range r.loops {
		r.loops[i].vector = l.vector || l.canFold
	}
	r.jam = jam{inFlight: 1}
	r.tiling = r.tilings()[0]
	return &r
}

// Rows in flight are limited by the registers that hold their addresses.
const maxRowsInFlight = 6

func (r *rowwise) jams() []jam {
	list := []jam{{inFlight: 1}}
	s := r.main()[0]
	waits := slices.ContainsFunc(r.loops, func(l innerLoop) bool { return slices.Contains(l.stmts, s) && !l.vector && l.carried != independent })
	if len(r.axes) < 2 || !waits || r.direction(s, r.rowAxis()) == nil {
		return list
	}
	x := r.innerAxis()
	y := r.rowAxis()
	if busy := s.scalarCycles(r.direction(s, x)); len(r.stmts) == 1 && s.body.latency > busy && len(s.body.guards) == 0 {
		staggered := r.carries(r.within(r.site.edges, without(r.axes, x, y)...), r.axes[y])
		// Twice the rows that would just fill the wait leave the processor some choice.
		j := jam{inFlight: min(2*int(math.Ceil(s.body.latency/busy)), maxRowsInFlight), staggered: staggered, lanes: 1}
		j.held = !j.staggered && r.canHold(s, []axis{r.axes[x]}, y)
		list = append(list, j)
	}
	if r.direction(s, x) == nil || s.rank < r.deepest || s.accesses.Accumulate(r.direction(s, x)) || !r.mainsKeepPace() {
		return list
	}
	// Rows that are skewed already may need no more delay.
	for _, isStaggered := range []bool{false, true} {
		if j, ok := r.sweptJam(isStaggered); ok {
			return append(list, j)
		}
	}
	return list
}

// canHold reports whether s may run in a register tile along the first of some loops, with the given axes as its sides.
func (b *band) canHold(s *stmt, along []axis, sides ...int) bool {
	var around []schedule.Loop
	for _, a := range slices.Concat(b.outer, without(b.axes, sides...)) {
		if !slices.ContainsFunc(along, func(inner axis) bool { return slices.Equal(inner[s], a[s]) }) {
			around = append(around, loop([]*stmt{s}, a, 1))
		}
	}
	depth := len(around)
	for _, a := range along {
		around = append(around, loop([]*stmt{s}, a, 1))
	}
	for _, side := range sides {
		around = append(around, b.point(side))
	}
	tile := schedule.RegisterTile{Stmt: s.Name, Rows: len(sides) - 1, Vectors: 1, Lanes: 1, Hold: true}
	return allowed(b.graph.CheckRegisterTile(b.budget, around, depth, tile))
}

const (
	// A tile spans this many steps of a loop that reuses its data.
	reuseSteps = 32
	// A tile that exists only for a wavefront has this many rows, so that threads seldom have to meet.
	waveRows = 96
	// The side of a tile that is read along both of its dimensions.
	transposeSide = 32
)

// tilings lists the ways to cut the band into tiles and to share it among threads.
func (r *rowwise) tilings() []tiling {
	plain := tiling{sizes: make([]int, len(r.axes)), threads: -1}
	if r.wantsThreads() {
		if i := slices.IndexFunc(r.order, r.coincident); i >= 0 {
			plain.threads = r.order[i]
		}
	}
	sizes, reuses := r.tileSizes()
	if axis := plain.threads; axis == r.innerAxis() || r.inFlight > 1 && axis == r.rowAxis() {
		plain.sizes[axis] = r.userSize(axis, sizes[axis]) * r.inFlight // threads must not take single iterations
	}
	if len(r.axes) == 1 {
		return []tiling{plain}
	}
	tiled := tiling{sizes: sizes, threads: plain.threads}
	tiled.waves = r.wantsThreads() && plain.threads < 0 && r.goesForwards() && (len(r.outer) == 0 || reuses || r.opts.ForceParallel)
	if tiled.waves && !reuses {
		sizes[r.order[0]] = waveRows
	}
	for i := range sizes {
		sizes[i] = r.userSize(i, sizes[i])
	}
	if x := r.innerAxis(); r.held && sizes[x] > 0 {
		sizes[x] = max(sizes[x], minDepth)
	}
	y := r.rowAxis()
	sizes[y] = (sizes[y] + r.inFlight - 1) / r.inFlight * r.inFlight
	switch {
	case len(r.opts.TileSizes) > 0, tiled.waves && r.opts.ForceParallel:
		return []tiling{tiled}
	case reuses || tiled.waves:
		return []tiling{plain, tiled}
	}
	return []tiling{plain}
}

// tileSizes returns a size for each axis, and whether tiles would let the caches serve some data again.
func (r *rowwise) tileSizes() (sizes []int, reuses bool) {
	v := r.innerAxis()
	allReused := true
	transposed := false
	widest := 1
	bytes := map[*scop.Array]int{}
	for _, s := range r.main() {
		steps := r.directions(s)
		for _, a := range s.accesses {
			if a.Along(steps[v]) == motion.Still {
				continue
			}
			widest = max(widest, a.Bytes())
			bytes[a.Array()] = a.Bytes()
			allReused = allReused && a.Rank(steps...) < len(r.axes) && !a.Access.Approximate
			transposed = transposed || a.Along(steps[v]) == motion.AcrossRows && contiguousStep(a, steps) >= 0
		}
	}
	if transposed {
		return slices.Repeat([]int{transposeSide}, len(r.axes)), true
	}
	sizes = make([]int, len(r.axes))
	sizes[r.order[0]] = reuseSteps
	sizes[v] = pageBytes / widest // hardware prefetchers need rows of about a page
	// One step of the outermost loop should leave its tile in half of the L2 cache.
	if middle := len(r.axes) - 2; middle > 0 {
		point := 0
		for _, size := range bytes {
			point += size
		}
		rows := float64(r.opts.Target.L2) / 2 / float64(sizes[v]*max(point, 2*widest))
		for _, i := range r.order[1 : 1+middle] {
			sizes[i] = max(int(math.Round(math.Pow(rows, 1/float64(middle)))), 8)
		}
	}
	return sizes, allReused && len(bytes) > 0
}

// contiguousStep returns the place of the last step that takes a to a neighbouring element, or -1.
func contiguousStep(a *motion.Access, steps []motion.Direction) int {
	for i, d := range slices.Backward(steps) {
		if a.Along(d) == motion.Contiguous {
			return i
		}
	}
	return -1
}
