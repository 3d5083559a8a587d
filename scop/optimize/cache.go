package optimize

import (
	"math"
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/schedule"
)

const (
	maxTileSize = 1 << 20
	// A row of a tile is about a page long, which is what hardware prefetchers need.
	tileRowBytes = 4096
	// A tile spans this many steps of a loop that reuses its data.
	reuseSteps = 32
	// A tile that exists only for a wavefront has this many rows, so that threads seldom have to meet.
	waveRows = 96
	// The side of a tile that is read along both of its dimensions.
	transposeSide = 32
)

// A tiling is the loops that go around the point loops of an innermost band.
type tiling struct {
	loops []schedule.Loop
	// hoisted is the axis whose point loop is among loops, or -1.
	hoisted int
	saved   float64 // cycles
	done    transformations
}

// userSize returns the tile size that the options give for an axis, or else the default.
func (b *band) userSize(i, otherwise int) int {
	if sizes := b.opts.TileSizes; len(sizes) > 0 {
		return sizes[min(i, len(sizes)-1)]
	}
	return otherwise
}

// cacheTiling tiles the band if data is used again across its outer loops, and finds a loop for
// threads. Order lists the axes, innermost last; rows of the one before it run together.
func (b *band) cacheTiling(order []int, rows int) tiling {
	t := tiling{hoisted: -1}
	v := order[len(order)-1]
	sizes, saved := b.tileSizes(order)
	coincident := -1
	if b.wantsThreads() {
		if i := slices.IndexFunc(order, b.coincident); i >= 0 {
			coincident = order[i]
		}
	}
	waves := b.wantsThreads() && coincident < 0 && len(order) > 1 && (len(b.outer) == 0 || saved > 0 || b.opts.ForceParallel)
	jammedRows := rows > 1 && coincident == order[len(order)-2]
	switch {
	case len(order) > 1 && (saved > 0 || waves || len(b.opts.TileSizes) > 0):
	case coincident == v || jammedRows:
		size := b.userSize(coincident, sizes[coincident]) * rows
		t.loops, t.done = []schedule.Loop{b.parallel(b.tile(coincident, size))}, threaded
		return t
	case coincident >= 0:
		return tiling{loops: []schedule.Loop{b.parallel(b.point(coincident))}, hoisted: coincident, done: threaded}
	default:
		return t
	}

	t.saved, t.done = saved, tiled
	if waves && saved == 0 {
		sizes[order[0]] = waveRows
	}
	for place, i := range order {
		size := b.userSize(i, sizes[i])
		if place == len(order)-2 {
			size = (size + rows - 1) / rows * rows
		}
		if i == coincident {
			t.loops, t.done = slices.Insert(t.loops, 0, b.parallel(b.tile(i, size))), t.done|threaded
		} else {
			t.loops = append(t.loops, b.tile(i, size))
		}
	}
	if waves {
		// Tiles with one sum of coordinates are independent. Summing more than three only makes for intricate bounds.
		wide := min(1, len(order)-2)
		t.loops = append([]schedule.Loop{wavefront(t.loops[:min(len(order), 3)]...), b.parallel(t.loops[wide])}, without(t.loops, wide)...)
		t.done |= threaded
	}
	return t
}

// tileSizes returns a size for each axis, and the cycles that tiles of these sizes save.
func (b *band) tileSizes(order []int) (sizes []int, saved float64) {
	v := order[len(order)-1]
	reused, transposed, elem := true, 0.0, 1
	bytes := map[*scop.Array]int{}
	for _, s := range b.main() {
		directions := b.directions(s)
		for _, a := range s.accesses {
			if a.along(directions[v]) == still {
				continue
			}
			elem, bytes[a.Access.Array] = max(elem, a.bytes), a.bytes
			reused = reused && a.rank(directions...) < len(order) && !a.Access.Approximate
			if a.along(directions[v]) == acrossRows && slices.ContainsFunc(directions, func(d direction) bool { return a.along(d) == contiguous }) {
				transposed += b.weight(s) * missCycles * 3 / 4
			}
		}
		saved += b.weight(s) * s.streamCycles(directions[v])
	}
	sizes = make([]int, len(order))
	if transposed > 0 {
		for i := range sizes {
			sizes[i] = transposeSide
		}
		return sizes, transposed
	}
	if !reused || len(bytes) == 0 {
		saved = 0
	}
	// One step of the outermost loop should leave its tile in half of the L2 cache.
	point := 0
	for _, size := range bytes {
		point += size
	}
	sizes[order[0]], sizes[v] = reuseSteps, tileRowBytes/elem
	if middle := len(order) - 2; middle > 0 {
		rows := float64(b.opts.Target.L2) / 2 / float64(sizes[v]*max(point, 2*elem))
		for _, i := range order[1 : 1+middle] {
			sizes[i] = max(int(math.Round(math.Pow(rows, 1/float64(middle)))), 8)
		}
	}
	return sizes, saved
}
