package optimize

import (
	"slices"

	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// loop makes a schedule loop over floor(a/size), for the given statements.
func loop(stmts []*stmt, a axis, size int) schedule.Loop {
	at := make(map[string]iset.PwAff, len(stmts))
	for _, s := range stmts {
		at[s.Name] = iset.Linear(s.space, a[s])
		if size > 1 {
			at[s.Name] = at[s.Name].FloorDiv(int64(size))
		}
	}
	return schedule.Loop{At: at}
}

func (b *band) point(i int) schedule.Loop { return loop(b.stmts, b.axes[i], 1) }

func (b *band) tile(i, size int) schedule.Loop { return loop(b.stmts, b.axes[i], size) }

// wavefront makes a loop over the sum of the loops.
func wavefront(loops ...schedule.Loop) schedule.Loop {
	at := map[string]iset.PwAff{}
	for name, sum := range loops[0].At {
		for _, l := range loops[1:] {
			sum = sum.Add(l.At[name])
		}
		at[name] = sum
	}
	return schedule.Loop{At: at}
}

// Waking threads costs some microseconds, or this many simple operations.
const minThreadWork = 400_000

// parallel marks a loop to be spread over threads.
func (p *planner) parallel(l schedule.Loop) schedule.Loop {
	l.Kind = schedule.Parallel
	if !p.opts.ForceParallel {
		l.MinWork = minThreadWork
	}
	return l
}

// inside puts loops around a node.
func inside(loops []schedule.Loop, n schedule.Node) schedule.Node {
	if len(loops) == 0 {
		return n
	}
	return &schedule.Band{Loops: loops, Child: n}
}

func (parts inTurn) build() schedule.Node {
	nodes := make([]schedule.Node, len(parts))
	for i, part := range parts {
		nodes[i] = part.build()
	}
	return schedule.InTurn(nodes...)
}

func (s single) build() schedule.Node { return &schedule.Leaf{Stmt: s.stmt.Name} }

func (n nested) build() schedule.Node {
	var loops []schedule.Loop
	if n.threads >= 0 {
		loops = append(loops, n.parallel(n.point(n.threads)))
	}
	for _, i := range without(indices(len(n.axes)), n.threads) {
		loops = append(loops, n.point(i))
	}
	return inside(loops, n.inner.build())
}

func (r *rowwise) build() schedule.Node {
	points := r.order[:len(r.order)-1]
	var body schedule.Node
	if r.inFlight > 1 {
		points = points[:len(points)-1]
		body = r.buildJam()
	} else {
		body = r.distribute(r.innerAxis(), r.loops)
	}
	loops := r.tileLoops()
	for _, i := range points {
		if i != r.threads || r.sizes[i] > 0 {
			loops = append(loops, r.point(i))
		}
	}
	return inside(loops, body)
}

// tileLoops returns the loops over tiles, with the loop for threads first, be it over tiles or not.
func (r *rowwise) tileLoops() []schedule.Loop {
	var loops []schedule.Loop
	for _, i := range r.order {
		switch {
		case i == r.threads:
			loops = slices.Insert(loops, 0, r.parallel(r.tile(i, r.sizes[i])))
		case r.sizes[i] > 0:
			loops = append(loops, r.tile(i, r.sizes[i]))
		}
	}
	if !r.waves {
		return loops
	}
	// Tiles with one sum of coordinates are independent. Summing more than three only makes for intricate bounds.
	wide := min(1, len(loops)-2)
	return append([]schedule.Loop{wavefront(loops[:min(len(loops), 3)]...), r.parallel(loops[wide])}, without(loops, wide)...)
}

// distribute builds the innermost loops along axis v.
func (b *band) distribute(v int, loops []innerLoop) schedule.Node {
	nodes := make([]schedule.Node, len(loops))
	for i, l := range loops {
		header := loop(l.stmts, b.axes[v], 1)
		if l.vector {
			header.Kind = schedule.Vector
			header.InOrder = l.canFold
			header.Lanes = l.stmts[0].laneLimit(b.direction(l.stmts[0], v))
		}
		nodes[i] = inside([]schedule.Loop{header}, only(b.child, l.stmts))
	}
	return schedule.InTurn(nodes...)
}

func (r *rowwise) buildJam() schedule.Node {
	along := r.point(r.innerAxis())
	across := r.point(r.rowAxis())
	if r.staggered {
		along = wavefront(along, across)
	}
	for _, s := range r.main() {
		along.Registers = append(along.Registers, schedule.RegisterTile{Stmt: s.Name, Rows: r.inFlight, Lanes: r.lanes, Hold: r.held})
	}
	return inside([]schedule.Loop{r.tile(r.rowAxis(), r.inFlight), along, across}, r.child)
}

func (t *registerTiling) build() schedule.Node {
	blocks, loops := t.blockLoops()
	var sides []schedule.Loop
	if t.row >= 0 {
		loops = append(loops, t.tile(t.row, t.rows))
		sides = append(sides, t.point(t.row))
	}
	loops = append(loops, t.tile(t.col, t.columns()))
	along := t.point(t.k)
	for _, s := range t.mains {
		if s.lanes(t.direction(s, t.col), true) >= t.lanes {
			along.Registers = append(along.Registers, t.tileFor(s, len(loops)))
		}
	}
	loops = slices.Concat(blocks, loops, []schedule.Loop{along})
	if t.innermost() {
		return inside(append(loops, sides...), t.distribute(t.col, t.edgeLoops()))
	}
	for _, a := range t.path(t.child, t.mains[0]) {
		loops = append(loops, loop(t.stmts, a, 1))
	}
	return inside(append(append(loops, sides...), t.point(t.col)), &schedule.Leaf{Stmt: t.mains[0].Name})
}

// tileFor returns the tile of a main statement, whose panels last for so many loops.
func (t *registerTiling) tileFor(s *stmt, keptOver int) schedule.RegisterTile {
	tile := schedule.RegisterTile{Stmt: s.Name, Vectors: t.vectors, Lanes: t.lanes, Hold: true}
	if t.row >= 0 {
		tile.Rows = t.rows
	}
	if len(t.packed[s]) > 0 {
		tile.Pack = &schedule.Packing{Loops: keptOver, Panels: t.strips, Depth: t.depth}
		for _, a := range t.packed[s] {
			tile.Pack.Accesses = append(tile.Pack.Accesses, slices.Index(s.Accesses, a.Access))
		}
	}
	return tile
}

// threadRows is the rows that a thread takes at a time, where it cannot take columns.
const threadRows = 96

// blockLoops returns the loops over cache blocks, and the point loops that go inside them.
func (t *registerTiling) blockLoops() (blocks, points []schedule.Loop) {
	needsThreads := t.wantsThreads()
	for _, i := range t.others() {
		switch {
		case needsThreads && t.coincident(i):
			blocks = slices.Insert(blocks, 0, t.parallel(t.point(i)))
			needsThreads = false
		case t.sharesPanels(i):
			points = append(points, t.point(i))
		default:
			blocks = append(blocks, t.point(i))
		}
	}
	columns := t.tile(t.col, t.strips*t.columns())
	switch {
	case needsThreads && t.coincident(t.col):
		blocks = slices.Insert(blocks, 0, t.parallel(columns))
	case needsThreads && t.row >= 0 && (t.coincident(t.row) || t.goesForwards()):
		rows := t.tile(t.row, max(t.userSize(t.row, threadRows)/t.rows, 1)*t.rows)
		if t.coincident(t.row) {
			blocks = append(slices.Insert(blocks, 0, t.parallel(rows)), columns)
		} else {
			blocks = append(blocks, wavefront(rows, columns), t.parallel(columns))
		}
	default:
		blocks = append(blocks, columns)
	}
	return append(blocks, t.tile(t.k, t.depth)), points
}

// edgeLoops returns the innermost loops for what falls outside register tiles. They are short, so
// vectors pay only where all accesses are contiguous and the edge is a diagonal, which is long.
func (t *registerTiling) edgeLoops() []innerLoop {
	loops := t.innerLoops(t.col)
	for i, l := range loops {
		s := l.stmts[0]
		uneven := s.accesses.Any(func(a *motion.Access) bool { return a.Along(t.direction(s, t.col)) > motion.Contiguous })
		loops[i].vector = l.vector && len(t.stmts) > 1 && !uneven
	}
	return loops
}
