package lower

import (
	"slices"

	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

// A stretch is a register tile at one place: its rectangle, and the values of its loop that it takes.
//
// A tile that holds its results can stand in for a smaller rectangle too. Rows and vectors that
// would lie beyond it are moved back onto its edge: they then compute the same results again, and
// as nothing is stored until the end, it does no harm to store those twice. A rectangle narrower
// than one vector needs masks instead, which are slow, so only its first and last steps use them.
type stretch struct {
	*emitter
	*looptree.Tile
	k             int // the loop's variable
	rows, columns interval
	interval
	// start is first if the tile can run, and otherwise no value of the loop.
	start ir.Value
	// narrow says whether the columns do not fill a vector. It is nil if the tile then does not run.
	narrow ir.Value
}

// A packed tile is bound by how fast instructions issue, so its loop is worth unrolling this often.
// Vectors of more than 256 bits keep the arithmetic units busy without that.
const packedUnrolling = 4

type interval struct{ first, last ir.Value }

// tiled writes a loop that runs register tiles where it can, and its plain body elsewhere.
func (e *emitter) tiled(f *looptree.For, first, last ir.Value) {
	stretches := make([]*stretch, len(f.Tiles))
	for i, t := range f.Tiles {
		stretches[i] = e.stretch(t, f.Var, interval{first, last})
	}
	e.repeat(first, last, func(k ir.Value) ir.Value {
		var from []*ir.Block
		for _, s := range stretches {
			here := e.b.Block()
			begins, run := e.b.ICmp(ir.EQ, k, s.start), e.b.NewBlock("tile")
			e.b.SetBlock(run)
			mark := e.known.mark()
			e.known.assume(e.compare(ir.SLE, s.first, s.last))
			s.emit()
			e.known.forget(mark)
			from = append(from, e.b.Block())
			other := e.b.NewBlock("edge")
			e.b.SetBlock(here)
			hint.Weights(e.b.CondBr(begins, run, other), 16, 1)
			e.b.SetBlock(other)
		}
		e.bind(f.Var, index{value: k})
		e.coldly(func() { e.nodes(f.Body) })
		plain, join := e.b.Block(), e.b.NewBlock("next")
		e.b.Br(join)
		for _, block := range from {
			e.b.SetBlock(block)
			e.b.Br(join)
		}
		e.b.SetBlock(join)
		done := e.b.Phi(ir.I64)
		done.AddIncoming(k, plain)
		for i, s := range stretches {
			done.AddIncoming(s.last, from[i])
		}
		return e.b.AddNSW(done, number(1))
	})
}

func (e *emitter) stretch(t *looptree.Tile, k int, loop interval) *stretch {
	s := &stretch{emitter: e, Tile: t, k: k}
	var runs ir.Value = ir.Bool(true)
	need := func(cond ir.Value) { runs = e.op(ir.OpAnd, cond, runs) }
	side := func(f *looptree.For, least, most int) (i interval) {
		if f == nil {
			return i
		}
		if !t.Hold {
			least = most
		}
		i.first, i.last = e.span(f.Span)
		e.bind(f.Var, index{value: i.first})
		e.bind(f.Var+looptree.FarCorner, index{value: i.last})
		spare := e.op(ir.OpAdd, e.op(ir.OpSub, i.last, i.first), number(int64(1-least)))
		need(e.compare(ir.ULE, spare, number(int64(most-least))))
		return i
	}
	s.rows = side(t.Row, 1, t.Rows)
	if s.maskable() {
		s.columns = side(t.Column, 1, t.Vectors*t.Lanes)
		s.narrow = e.compare(ir.SLT, e.op(ir.OpSub, s.columns.last, s.columns.first), number(int64(t.Lanes-1)))
	} else {
		s.columns = side(t.Column, t.Lanes, t.Vectors*t.Lanes)
	}
	need(e.all(t.Stretch.When))
	need(s.innerLoopsFit())
	first, last := e.span(t.Stretch.Span)
	s.interval = interval{e.max(loop.first, first), e.min(loop.last, last)}
	for _, other := range t.Others {
		s.avoid(other, loop)
	}
	if t.HasRowsInLanes() {
		s.fitSweep()
	}
	need(e.compare(ir.SLE, s.first, s.last))
	if t.Pack != nil {
		need(e.compare(ir.NE, e.panels[t], ir.Zero(ir.Ptr)))
	}
	s.start = e.choose(runs, s.first, number(looptree.Beyond))
	return s
}

// innerLoopsFit says whether the loops inside the tile's own have a trip, without which it would
// store what the program never touches, and few enough trips for the target.
func (s *stretch) innerLoopsFit() ir.Value {
	limit := int64(s.Target.MaxVectorTrips)
	limited := limit > 0 && s.Lanes > 1
	fit, trips := ir.Value(ir.Bool(true)), number(1)
	for _, f := range s.Inner {
		bounds := slices.Concat(f.Lower, f.Upper)
		if slices.ContainsFunc(bounds, func(b looptree.Expr) bool { return b.LastVar() >= s.k }) {
			// Bounds without divisions project exactly, so the outer loops' own ensure a trip.
			if limited || slices.ContainsFunc(bounds, func(b looptree.Expr) bool { return len(b.Floors) > 0 }) {
				return ir.Bool(false)
			}
			continue
		}
		first, last := s.bounds(f)
		fit = s.op(ir.OpAnd, s.compare(ir.SLE, first, last), fit)
		if limited {
			own := s.min(s.add(s.op(ir.OpSub, last, first), number(1)), number(limit+1))
			trips = s.min(s.op(ir.OpMul, trips, own), number(limit+1))
			fit = s.op(ir.OpAnd, s.compare(ir.SLE, trips, number(limit)), fit)
		}
	}
	return fit
}

// maskable reports whether lanes beyond the rectangle can go along idly: nothing but results and
// panels is loaded for them, and no operation on them can trap.
func (s *stretch) maskable() bool {
	if !s.Hold || s.Lanes == 1 || s.Pack == nil {
		return false
	}
	n, packed := s.instance(s.Run).inLanes(s.Column.Var, s.Lanes), packedOps(s.Tile)
	return !slices.ContainsFunc(s.Run.Stmt.Body, func(op *scop.Op) bool {
		switch op.Kind {
		case scop.Compute:
			return !op.Instr.IsSpeculatable()
		case scop.Store:
			return op.Access.Approximate || op.Guard != nil || n.spread(op) != forwards
		case scop.Load:
			held := slices.ContainsFunc(s.heldStores(), func(store *scop.Op) bool { return sameElement(s.Run, store, op) })
			return op.Access.Approximate || op.Guard != nil || !held && !slices.Contains(packed, op) && n.spread(op) != uniform
		}
		return false
	})
}

// byWidth runs one function if the rectangle is narrow, and otherwise the other.
func (s *stretch) byWidth(narrow, wide func()) {
	if s.narrow == nil {
		wide()
		return
	}
	hint.Weights(s.either(s.narrow, narrow, wide), 1, 16)
}

// mask selects the lanes of a narrow rectangle.
func (s *stretch) mask(n *instance) ir.Value {
	lane := ir.IntType(min(max(s.Target.VectorBits/s.Lanes, 8), 64))
	return s.b.ICmp(ir.SLE, n.ramp(lane, 1), n.wide(s.b.IntCast(s.op(ir.OpSub, s.columns.last, s.columns.first), lane, true)))
}

// avoid cuts the stretch to what lies before a range or, if nothing does, after it.
func (s *stretch) avoid(other looptree.Range, loop interval) {
	first, last := s.span(other.Span)
	first, last = s.max(first, loop.first), s.min(last, loop.last)
	overlaps := s.op(ir.OpAnd, s.compare(ir.SLE, s.max(first, s.first), s.min(last, s.last)), s.all(other.When))
	later := s.compare(ir.SGT, first, s.first)
	s.last = s.choose(overlaps, s.choose(later, s.op(ir.OpAdd, first, number(-1)), s.last), s.last)
	s.first = s.choose(overlaps, s.choose(later, s.first, s.op(ir.OpAdd, last, number(1))), s.first)
}

// places returns where each of count groups of size values begins along one side.
func (s *stretch) places(side *looptree.For, values interval, count, size int) []binding {
	if side == nil {
		return []binding{{}}
	}
	places := make([]binding, count)
	for i := range places {
		at := index{values.first, int64(i * size)}
		if s.Hold && i > 0 {
			at = index{value: s.min(s.whole(at), s.op(ir.OpAdd, values.last, number(int64(1-size))))}
		}
		s.bind(side.Var, at)
		places[i] = s.vars[side.Var]
	}
	return places
}

// A cell is one row of one vector of the rectangle.
type cell struct {
	row, column binding
	vector      int
	held        map[*scop.Op]ir.Value
}

// at sets the variables to a cell, and returns an instance for it.
func (s *stretch) at(c cell) *instance {
	n := s.instance(s.Run)
	if s.Row != nil {
		s.vars[s.Row.Var] = c.row
	}
	if s.Column != nil {
		s.vars[s.Column.Var] = c.column
		n.inLanes(s.Column.Var, s.Lanes)
	}
	n.held = c.held
	return n
}

func (s *stretch) emit() {
	var cells []cell
	columns := s.places(s.Column, s.columns, s.Vectors, s.Lanes)
	for _, row := range s.places(s.Row, s.rows, s.Rows, 1) {
		for vector, column := range columns {
			cells = append(cells, cell{row, column, vector, map[*scop.Op]ir.Value{}})
		}
	}
	var panel *panel
	if s.Pack != nil {
		panel = s.fill(cells[:len(columns)])
	}
	if len(s.Factors) > 0 {
		s.fillFactors(cells)
	}
	stores := s.heldStores()
	s.takeUp(cells, stores)
	latch := s.count(s.k, s.first, s.last, 1, func() {
		s.inner(s.Inner, func() {
			for i, c := range cells {
				n := s.at(c)
				n.quiet = s.Hold
				if panel != nil {
					panel.read(n, c.vector)
					s.readFactors(n, i/s.Vectors)
				}
				n.emit()
			}
		})
	})
	switch {
	case panel != nil && s.Lanes > 1 && s.Target.VectorBits <= 256:
		hint.Finished(latch, packedUnrolling)
	case s.Column == nil:
		hint.Scalar(latch)
	}
	s.putBack(cells, stores)
}

func (s *stretch) inner(loops []*looptree.For, body func()) {
	if len(loops) == 0 {
		body()
		return
	}
	first, last := s.bounds(loops[0])
	s.count(loops[0].Var, first, last, 1, func() { s.inner(loops[1:], body) })
}

// heldStores returns one store for each element that the tile holds.
func (s *stretch) heldStores() (stores []*scop.Op) {
	for _, op := range s.Run.Stmt.Body {
		if s.Hold && op.Kind == scop.Store && !slices.ContainsFunc(stores, func(o *scop.Op) bool { return sameElement(s.Run, o, op) }) {
			stores = append(stores, op)
		}
	}
	return stores
}

// eachHeld visits each register of each cell.
func (s *stretch) eachHeld(cells []cell, stores []*scop.Op, visit func(n *instance, c cell, store *scop.Op)) {
	for _, c := range cells {
		for _, store := range stores {
			visit(s.at(c), c, store)
		}
	}
}

func (s *stretch) takeUp(cells []cell, stores []*scop.Op) {
	s.eachHeld(cells, stores, func(n *instance, c cell, store *scop.Op) {
		register := s.b.Alloca(n.wideType(store.Type))
		for _, op := range s.Run.Stmt.Body {
			if sameElement(s.Run, store, op) {
				c.held[op] = register
			}
		}
	})
	s.byWidth(func() {
		mask := s.mask(s.at(cells[0]))
		s.eachHeld(cells, stores, func(n *instance, c cell, store *scop.Op) {
			var start ir.Value = ir.Zero(n.wideType(store.Type))
			if c.vector == 0 {
				start = n.maskedLoad(store, forwards, mask)
			}
			s.b.Store(start, c.held[store])
		})
	}, func() {
		s.eachHeld(cells, stores, func(n *instance, c cell, store *scop.Op) { s.b.Store(n.load(store, nil), c.held[store]) })
	})
}

// putBack stores the results. Where the statement writes only under a guard, an element that has
// not changed is left alone, for the program may never have written it.
func (s *stretch) putBack(cells []cell, stores []*scop.Op) {
	s.byWidth(func() {
		mask := s.mask(s.at(cells[0]))
		s.eachHeld(cells, stores, func(n *instance, c cell, store *scop.Op) {
			if c.vector == 0 {
				result := n.convert(s.b.Load(n.wideType(store.Type), c.held[store]), inMemory(store))
				n.describe(s.b.MaskedStore(result, n.pointer(n.locateElement(store, forwards)), mask), store)
			}
		})
	}, func() {
		s.eachHeld(cells, stores, func(n *instance, c cell, store *scop.Op) {
			result := s.b.Load(n.wideType(store.Type), c.held[store])
			var changed ir.Value
			if store.Guard != nil {
				changed = s.b.ICmp(ir.NE, s.bitsOf(result), s.bitsOf(n.load(store, nil)))
			}
			n.store(store, result, changed)
		})
	})
}

func (e *emitter) bitsOf(v ir.Value) ir.Value {
	if t := v.Type(); t.Scalar().IsFloat() {
		return e.b.Cast(ir.OpBitcast, v, t.WithScalar(ir.IntType(t.Scalar().Bits())))
	}
	return v
}
