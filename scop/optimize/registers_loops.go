package optimize

import (
	"math/bits"
	"slices"

	"github.com/facet/facet/internal/tuning"
	"github.com/facet/facet/scop/schedule"
)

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
	var tuned tuning.Loop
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
			tuned.Tiles = append(tuned.Tiles, tile)
		}
	}
	along := t.point(t.k)
	along.Tuning = tuning.Seal(tuned)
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
