package optimize

import (
	"math"
	"slices"

	"github.com/facet/facet/internal/tuning"
	"github.com/facet/facet/scop/schedule"
)

// An innerLoop is one of the loops into which a band's innermost axis is distributed.
type innerLoop struct {
	stmts  []*stmt
	kind   schedule.LoopKind
	cycles float64
	// waits is the part of cycles spent waiting for the previous iteration.
	waits float64
}

// innerLoops distributes axis v, placed innermost, as far as the dependences allow.
func (b *band) innerLoops(v int) []innerLoop {
	others := without(b.axes, v)
	edges := b.within(b.site.edges, others...)
	var loops []innerLoop
	for _, group := range b.components(b.stmts, edges) {
		recurs, blocked := b.recurrence(among(edges, group...), b.axes[v])
		l := innerLoop{stmts: group}
		for _, s := range group {
			d := b.direction(s, b.axes[v], slices.Concat(b.outer, others))
			busy, cycles := s.scalarCycles(d), s.scalarCycles(d)
			if recurs && d != nil {
				cycles = max(cycles, s.body.latency/float64(len(group)))
			}
			if wide := s.vectorCycles(d); len(group) == 1 && !blocked && wide < cycles {
				l.kind, busy, cycles = schedule.Vector, wide, wide
			}
			l.cycles += b.weight(s) * (cycles + s.memoryCycles(d))
			l.waits += b.weight(s) * (cycles - busy)
		}
		loops = append(loops, l)
	}
	return loops
}

// Rows in flight are limited by the registers that hold their addresses.
const maxRowsInFlight = 6

// The processor overlaps shorter rows than this by itself.
const minJammedTrips = 96

// rowsInFlight returns how many iterations of an outer loop to interleave so that a recurrence along
// the innermost one no longer stalls, or 1.
func (b *band) rowsInFlight(loops []innerLoop) int {
	l := loops[0]
	if len(b.stmts) > 1 || len(b.axes) < 2 || l.waits < l.cycles/3 || b.stmts[0].body.guards > 0 {
		return 1
	}
	return min(int(math.Ceil(b.weight(b.stmts[0])*b.stmts[0].body.latency/(l.cycles-l.waits)))*2, maxRowsInFlight)
}

func (b *band) innerCycles(loops []innerLoop) (cycles float64) {
	hidden := 1 - 1/float64(b.rowsInFlight(loops))
	for _, l := range loops {
		cycles += l.cycles - hidden*l.waits
	}
	return cycles
}

// bestInner returns the axis that is cheapest to run innermost; of equals, the last.
func (b *band) bestInner() int {
	best, least := len(b.axes)-1, math.Inf(1)
	for v := best; v >= 0 && len(b.axes) > 1; v-- {
		if !slices.ContainsFunc(b.main(), func(s *stmt) bool { return b.directions(s)[v] != nil }) {
			continue
		}
		if cycles := b.innerCycles(b.innerLoops(v)); cycles < least*0.99 {
			best, least = v, cycles
		}
	}
	return best
}

// planInnermost plans a band with only statements inside.
func (b *band) planInnermost() plan {
	v := b.bestInner()
	inner := b.innerLoops(v)
	order := append(without(indices(len(b.axes)), v), v)
	rows := b.rowsInFlight(inner)
	tiles := b.cacheTiling(order, rows)

	var pl plan
	points := order[:len(order)-1]
	if rows > 1 {
		pl, points = b.jam(points[len(points)-1], v, rows), points[:len(points)-1]
	} else {
		pl = b.distribute(v, inner)
	}
	for _, s := range b.main() {
		if d := b.directions(s); rows > 1 {
			pl.reaches = append(pl.reaches, reach{s, d[order[len(order)-2]], rows}, reach{s, d[v], minJammedTrips})
		} else if b.reshaped(v)&interchanged != 0 {
			pl.reaches = append(pl.reaches, reach{s, d[v], 4})
		} else if tiles.saved > 0 && b.easy(s) && inner[0].kind == schedule.Vector && !s.accumulates(s.original) {
			// Caches are all that there is to gain, so the data must be too large for them.
			side := math.Pow(float64(b.opts.Target.L2/(4*max(s.body.widest/8, 1))), 1/float64(len(order)-1))
			pl.reaches = append(pl.reaches, reach{s, d[v], int(side)})
		}
	}
	pl.cycles = b.innerCycles(inner) - tiles.saved
	pl.done |= b.reshaped(v) | tiles.done
	loops := tiles.loops
	for _, i := range points {
		if i != tiles.hoisted {
			loops = append(loops, b.point(i))
		}
	}
	if pl = pl.inside(loops...); tiles.done&threaded != 0 {
		return pl.onThreads()
	}
	return pl
}

func indices(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// distribute builds the innermost loops along axis v.
func (b *band) distribute(v int, inner []innerLoop) plan {
	plans := make([]plan, len(inner))
	for i, l := range inner {
		header := loop(l.stmts, b.axes[v], 1)
		if header.Kind = l.kind; l.kind == schedule.Vector {
			plans[i].done = vectorized
		}
		plans[i].node = &schedule.Band{Loops: []schedule.Loop{header}, Child: only(b.child, l.stmts)}
	}
	return inTurn(plans)
}

// jam interleaves some rows of axis y in the loop along x. If rows depend on each other, each runs
// one step behind the one before it.
func (b *band) jam(y, x, rows int) plan {
	s := b.stmts[0]
	along, across := b.point(x), b.point(y)
	tile := tuning.RegisterTile{Stmt: s.Name, Rows: rows, Lanes: 1}
	done := jammed
	if b.carries(b.within(b.site.edges, without(b.axes, x, y)...), b.axes[y]) {
		along, done = wavefront(along, across), done|skewed
	} else {
		tile.Hold = b.canHold(s, y, -1, x)
	}
	along.Tuning = tuning.Seal(tuning.Loop{Tiles: []tuning.RegisterTile{tile}})
	return plan{node: b.child, done: done}.inside(b.tile(y, rows), along, across)
}
