package optimize

import (
	"math"
	"math/bits"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/linear"
	"github.com/facet/facet/internal/tuning"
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
	shape       shape
	cycles      float64
}

// A shape is the size of a register tile.
type shape struct{ rows, vectors, lanes int }

// registerTiling returns the best register tiling of the band, or nil if it has none.
func (b *band) registerTiling() *registerTiling {
	mains := b.main()
	if len(mains) > 2 || !b.innermost() && len(b.stmts) > 1 {
		return nil
	}
	s := mains[0]
	directions := b.directions(s)
	k := -1
	var outputs []int
	for i, d := range directions[:len(b.axes)] {
		switch {
		case d == nil:
		case s.accumulates(d):
			k = i
		default:
			outputs = append(outputs, i)
		}
	}
	if k < 0 || s.streams(directions) {
		return nil
	}
	var best *registerTiling
	for _, col := range slices.Backward(outputs) {
		for _, row := range slices.Backward(append([]int{-1}, outputs...)) {
			if row == col {
				continue
			}
			for _, lanes := range slices.Compact([]int{s.lanes(directions[col], true), 1}) {
				t := &registerTiling{band: b, mains: mains, row: row, col: col, k: k}
				if t.fit(s, directions, lanes); t.shape.lanes > 0 && (best == nil || t.cycles < best.cycles*0.99) {
					best = t
				}
			}
		}
	}
	if best == nil || !best.legal() {
		return nil
	}
	return best
}

// accumulates reports whether all that s writes stays in place along d, and some of it is read too.
func (s *stmt) accumulates(d direction) (reads bool) {
	for _, w := range s.accesses {
		if w.writes() {
			if w.along(d) != still {
				return false
			}
			reads = reads || slices.ContainsFunc(s.accesses, func(r *access) bool { return !r.writes() && r.sameElement(w) })
		}
	}
	return reads
}

// streams reports whether s reads an element that it never reads again: memory then sets the pace.
func (s *stmt) streams(directions []direction) bool {
	loops := len(slices.DeleteFunc(slices.Clone(directions), func(d direction) bool { return d == nil }))
	return slices.ContainsFunc(s.accesses, func(a *access) bool { return a.rank(directions...) == loops })
}

// held reports whether a is of an element that s writes.
func (s *stmt) held(a *access) bool {
	return slices.ContainsFunc(s.accesses, func(w *access) bool { return w.writes() && w.sameElement(a) })
}

func pick(directions []direction, i int) direction {
	if i < 0 {
		return nil
	}
	return directions[i]
}

// fit chooses the shape that needs the fewest cycles for an instance of s and fits the registers.
func (t *registerTiling) fit(s *stmt, directions []direction, lanes int) {
	row, col := pick(directions, t.row), directions[t.col]
	// Loads in one trip of k: for each row, for each vector, and for each of both.
	var perRow, perVector, perBoth, misfit float64
	accumulators, shared := 0, 0
	for _, a := range s.accesses {
		load := 1.0
		if lanes > 1 && a.along(col) > contiguous && !t.packable(s, a, directions) {
			load = 2 * gatherCycles * float64(lanes)
		}
		if a.along(col) == acrossRows {
			misfit += 0.002 * float64(lanes) // packing and results gain from neighbours in memory
		}
		switch {
		case a.writes():
			accumulators++
			misfit += (load - 1) / 512
		case s.held(a):
		case a.along(col) == still && a.along(row) == still:
		case a.along(col) == still:
			perRow++
			if a.along(row) != contiguous && a.along(directions[len(directions)-1]) != contiguous {
				misfit += 0.02
			}
		case a.along(row) == still:
			perVector, shared = perVector+load, shared+1
		default:
			perBoth += load
		}
	}
	registers := t.opts.Target.Registers - s.body.temporaries
	if lanes == 1 && !s.body.floats {
		registers = min(registers, 8)
	}
	t.cycles = math.Inf(1)
	maxRows, maxVectors := 1, 8
	if row != nil {
		maxRows, maxVectors = maxRowsInFlight, max(2, t.opts.Target.Registers/8, 4/lanes)
	}
	for vectors := 1; vectors <= maxVectors; vectors *= 2 {
		for rows := min(2, maxRows); rows <= maxRows; rows++ {
			cells := float64(rows * vectors)
			live := accumulators*rows*vectors + shared*min(vectors, (rows-1)*vectors)
			if cells > 1 && (live > registers || cells*s.body.ops > maxTileOps) {
				continue
			}
			loads := (perRow*float64(rows) + perVector*float64(vectors) + perBoth*cells) / 2
			trip := max(cells*s.body.work, loads, s.body.chain) + loads/4 + 1
			if cycles := (trip/cells + misfit) / float64(lanes); cycles < t.cycles*0.995 {
				t.shape, t.cycles = shape{rows, vectors, lanes}, cycles
			}
		}
	}
}

// maxTileOps bounds the code of a register tile.
const maxTileOps = 96

// packable reports whether an operand is shared by the rows of a tile and never changes under it.
func (t *registerTiling) packable(s *stmt, a *access, directions []direction) bool {
	if t.row < 0 || !t.innermost() || a.writes() || a.Guard != nil || a.Access.Approximate || a.along(directions[t.row]) != still ||
		a.along(directions[t.col]) == still || a.along(directions[t.k]) == still || a.Type.Bits()%8 != 0 {
		return false
	}
	// A copy goes stale only if a write falls between two reads.
	var fed, overwritten bool
	for _, d := range t.graph.Deps {
		if d.From != a.Access && d.To != a.Access {
			continue
		}
		var edges []edge
		for _, system := range d.Pieces {
			edges = append(edges, edge{from: t.planner.stmts[d.From.Stmt.Name], to: t.planner.stmts[d.To.Stmt.Name], system: system})
		}
		if len(t.within(among(edges, t.stmts...), t.outer...)) > 0 {
			fed, overwritten = fed || d.To == a.Access, overwritten || d.From == a.Access
		}
	}
	return !fed || !overwritten
}

func (t *registerTiling) legal() bool {
	for _, s := range t.mains {
		if !t.canHold(s, t.row, t.col, t.k) {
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
	return !t.carries(edges, t.axes[t.col]) && (t.row < 0 || !t.carries(edges, t.axes[t.row]))
}

// image returns the iterations of the loops in which s runs.
func (b *band) image(s *stmt) iset.Set {
	var counters []iset.PwAff
	for _, a := range slices.Concat(b.outer, b.axes) {
		counters = append(counters, iset.Linear(s.space, a[s]))
	}
	return s.Domain.Apply(iset.MapFromPwAffs(s.space, "", counters...))
}

// canHold proves what tuning.RegisterTile.Hold asks for. Row or col may be -1.
func (b *band) canHold(s *stmt, row, col, k int) bool {
	directions := b.directions(s)
	first := 1 + len(b.scop.Params)
	if directions[k] == nil || linear.Dot(b.axes[k][s][first:], directions[k]) != 1 || len(s.accesses) != len(s.Accesses) {
		return false
	}
	for _, d := range append(directions[len(b.axes):], directions[k]) {
		if !s.accumulates(d) {
			return false
		}
	}
	var sides []direction
	for _, i := range []int{row, col} {
		if i >= 0 {
			sides = append(sides, directions[i])
		}
	}
	for _, w := range s.accesses {
		if !w.writes() {
			continue
		}
		if w.rank(sides...) != len(sides) || w.Type != w.Access.Array.Elem ||
			!slices.ContainsFunc(s.accesses, func(a *access) bool { return a.Guard == nil && a.sameElement(w) }) {
			return false
		}
		for _, a := range s.accesses {
			if a.Access.Array == w.Access.Array && !a.sameElement(w) && b.meetInTile(s, w, a, []int{row, col, k}, directions[k]) {
				return false
			}
		}
	}
	return true
}

// meetInTile reports whether two accesses may touch one element in one run of a register tile over
// the given axes, of which the last is k. A run is a box within the domain, so with two instances
// it also holds those that they make by trading their values of k.
func (b *band) meetInTile(s *stmt, w, a *access, tile []int, step direction) bool {
	dims := s.Domain.Dims()
	pair := iset.SetSpace(b.scop.Params, "", 2*dims)
	x, y := make([]iset.PwAff, dims), make([]iset.PwAff, dims)
	for i := range dims {
		x[i], y[i] = iset.Var(pair, i), iset.Var(pair, dims+i)
	}
	at := func(a axis, instance []iset.PwAff) iset.PwAff {
		return iset.Linear(s.space, a[s]).Pullback(pair, instance)
	}
	k := b.axes[tile[len(tile)-1]]
	gap := at(k, y).Sub(at(k, x))
	tradedX, tradedY := make([]iset.PwAff, dims), make([]iset.PwAff, dims)
	for i := range dims {
		tradedX[i], tradedY[i] = x[i].Add(gap.Scale(step[i])), y[i].Sub(gap.Scale(step[i]))
	}
	meet := w.Access.Relation.ApplyRange(a.Access.Relation.Reverse()).Wrap().WithName("")
	for _, instance := range [][]iset.PwAff{x, y, tradedX, tradedY} {
		meet = meet.Intersect(s.Domain.Pullback(pair, instance))
	}
	for _, fixed := range slices.Concat(b.outer, without(b.axes, tile...)) {
		meet = meet.Intersect(at(fixed, x).Eq(at(fixed, y)))
	}
	return !bail.Must(meet.IsEmpty(b.budget))
}

func powerOfTwo(atLeast int) int { return 1 << bits.Len(uint(max(atLeast, 1)-1)) }

// blocks returns the depth of a block of k, and the strips of columns in a block of columns.
func (t *registerTiling) blocks() (depth, strips int) {
	columns := t.shape.vectors * t.shape.lanes
	stripBytes := max(columns*t.mains[0].body.widest/8, 32)
	depth = min(powerOfTwo(t.opts.Target.L1/2/stripBytes), 256)
	strips = powerOfTwo(t.opts.Target.L2 / 2 / (depth * stripBytes))
	if t.wantsThreads() {
		strips = max(strips/2, 1)
	}
	depth = min(powerOfTwo(t.userSize(t.k, depth)), 1024)
	return depth, min(powerOfTwo(t.userSize(t.col, strips*columns)/columns), 256)
}

// operands returns the places among the accesses of s of those to pack.
func (t *registerTiling) operands(s *stmt) (places []int) {
	directions := t.directions(s)
	for _, a := range s.accesses {
		if t.packable(s, a, directions) {
			places = append(places, slices.Index(s.Accesses, a.Access))
		}
	}
	return places
}

// sharesPacks reports whether every packed operand is the same all along an axis.
func (t *registerTiling) sharesPacks(i int, operands [][]int) bool {
	for n, s := range t.mains {
		for _, a := range s.accesses {
			if slices.Contains(operands[n], slices.Index(s.Accesses, a.Access)) && (t.directions(s)[i] == nil || a.along(t.directions(s)[i]) != still) {
				return false
			}
		}
	}
	return len(operands[0]) > 0
}

// blockLoops returns the loops over cache blocks, and the point loops that go inside them.
func (t *registerTiling) blockLoops(operands [][]int, depth, columns int) (blocks, points []schedule.Loop, threads bool) {
	want := t.wantsThreads()
	for _, i := range without(indices(len(t.axes)), t.row, t.col, t.k) {
		switch {
		case want && !threads && t.coincident(i):
			blocks, threads = slices.Insert(blocks, 0, t.parallel(t.point(i))), true
		case t.sharesPacks(i, operands):
			points = append(points, t.point(i))
		default:
			blocks = append(blocks, t.point(i))
		}
	}
	cols := t.tile(t.col, columns)
	switch {
	case !want || threads || t.row < 0 && !t.coincident(t.col):
		blocks = append(blocks, cols)
	case t.coincident(t.col):
		blocks, threads = slices.Insert(blocks, 0, t.parallel(cols)), true
	default:
		rows := t.tile(t.row, max(t.userSize(t.row, 96)/t.shape.rows, 1)*t.shape.rows)
		if threads = true; t.coincident(t.row) {
			blocks = append(slices.Insert(blocks, 0, t.parallel(rows)), cols)
		} else {
			blocks = append(blocks, wavefront(rows, cols), t.parallel(cols))
		}
	}
	return append(blocks, t.tile(t.k, depth)), points, threads
}

func (t *registerTiling) plan() plan {
	depth, strips := t.blocks()
	columns := t.shape.vectors * t.shape.lanes
	pl := plan{done: tiled | registerTiled | t.reshaped(t.col)}
	if t.shape.lanes > 1 {
		pl.done |= vectorized
	}
	var operands [][]int
	for _, s := range t.mains {
		operands = append(operands, t.operands(s))
		pl.reaches = append(pl.reaches, reach{s, t.directions(s)[t.col], max(t.shape.lanes, 2)})
		if t.innermost() {
			pl.reaches = append(pl.reaches, reach{s, t.directions(s)[t.k], 4})
		}
	}
	loops, points, threads := t.blockLoops(operands, depth, strips*columns)
	along := t.point(t.k)
	along.Tuning = &tuning.Loop{}
	for n, s := range t.mains {
		tile := tuning.RegisterTile{Stmt: s.Name, Vectors: t.shape.vectors, Lanes: t.shape.lanes, Hold: true}
		if t.row >= 0 {
			tile.Rows = t.shape.rows
		}
		if len(operands[n]) > 0 {
			tile.Pack = &tuning.Packing{Accesses: operands[n], Scope: len(t.outer) + len(loops), Panels: strips, Depth: depth}
			pl.done |= packed
		}
		if s.lanes(t.directions(s)[t.col], true) >= tile.Lanes {
			along.Tuning.Tiles = append(along.Tuning.Tiles, tile)
		}
	}
	loops = append(loops, points...)
	var sides []schedule.Loop
	if t.row >= 0 {
		loops, sides = append(loops, t.tile(t.row, t.shape.rows)), append(sides, t.point(t.row))
	}
	loops = append(loops, t.tile(t.col, columns), along)

	if t.innermost() {
		pl.node = t.distribute(t.col, t.edgeLoops()).node
	} else {
		for _, a := range t.path(t.child, t.mains[0]) {
			loops = append(loops, loop(t.stmts, a, 1))
		}
		pl.node, sides = &schedule.Leaf{Stmt: t.mains[0].Name}, append(sides, t.point(t.col))
	}
	for _, s := range t.stmts {
		if slices.Contains(t.mains, s) {
			pl.cycles += t.weight(s) * t.cycles
		} else {
			pl.cycles += t.weight(s) * s.baseline
		}
	}
	if pl = pl.inside(append(loops, sides...)...); threads {
		return pl.onThreads()
	}
	return pl
}

// edgeLoops returns the innermost loops for what falls outside register tiles. They are short, so
// vectors pay only where all accesses are contiguous and the edge is a diagonal, which is long.
func (t *registerTiling) edgeLoops() []innerLoop {
	loops := t.innerLoops(t.col)
	for i, l := range loops {
		s := l.stmts[0]
		d := t.directions(s)[t.col]
		if len(t.stmts) == 1 || slices.ContainsFunc(s.accesses, func(a *access) bool { return a.along(d) > contiguous }) {
			loops[i].kind = schedule.Sequential
		}
	}
	return loops
}
