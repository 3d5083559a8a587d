package lower

import (
	"slices"

	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/codegen/internal/rtcall"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/simd"
)

// A tile's buffer is a direct-mapped cache. It begins with a tag for each panel: the first and last
// column, and the first and last value of the tile's loop, that the panel holds. The panels follow,
// each with one line for each value of the loop; a line has all the vectors of all packed operands.
//
// One more tag and panel, the last, hold the tile's factors for one strip of rows.
const (
	tagFirstColumn = iota
	tagLastColumn
	tagFirst
	tagLast
	tagBytes = 64
)

// A panel is the part of a buffer that serves one stretch.
type panel struct {
	*stretch
	// origin is the offset at which the line for zero would lie.
	origin ir.Value
}

// packedOps returns the loads that a tile packs.
func packedOps(t *looptree.Tile) []*scop.Op {
	return slices.DeleteFunc(slices.Clone(t.Run.Stmt.Body), func(op *scop.Op) bool {
		return !slices.Contains(t.Pack.Accesses, slices.Index(t.Run.Stmt.Accesses, op.Access))
	})
}

func (e *emitter) lineBytes(t *looptree.Tile) (bytes int64) {
	for _, op := range packedOps(t) {
		bytes += int64(t.Vectors*t.Lanes) * e.sizeOf(op.Type)
	}
	return (bytes + 7) &^ 7
}

func tagsEnd(t *looptree.Tile) int64 { return int64(t.Pack.Panels+1) * tagBytes }

func (e *emitter) panelsEnd(t *looptree.Tile) int64 {
	return tagsEnd(t) + int64(t.Pack.Panels*t.Pack.Depth)*e.lineBytes(t)
}

// withPanels gives the tiles in nodes their buffers while emit runs. A tile whose buffer could not
// be had never runs.
func (e *emitter) withPanels(nodes []looptree.Node, emit func()) {
	tiles := slices.DeleteFunc(tilesIn(nodes), func(t *looptree.Tile) bool { return t.Pack == nil })
	for _, t := range tiles {
		bytes := e.panelsEnd(t) + int64(t.Rows*len(t.Factors))*factorRowBytes(t)
		e.panels[t] = rtcall.Alloc(e.b, number(bytes))
	}
	emit()
	for _, t := range tiles {
		rtcall.Free(e.b, e.panels[t])
	}
}

func (e *emitter) tagField(t *looptree.Tile, slot ir.Value, field int64) ir.Value {
	return e.b.PtrAdd(e.panels[t], e.add(e.op(ir.OpMul, slot, number(tagBytes)), number(8*field)))
}

// clearPanels empties the buffers whose scope is the loop f.
func (e *emitter) clearPanels(f *looptree.For) {
	for _, t := range tilesIn(f.Body) {
		if t.Pack != nil && t.Var-t.Pack.Loops == f.Var {
			e.clearTags(t, 0, t.Pack.Panels-1)
		}
		if len(t.Factors) > 0 && t.Var-1 == f.Var {
			e.clearTags(t, t.Pack.Panels, t.Pack.Panels)
		}
	}
}

func (e *emitter) clearTags(t *looptree.Tile, first, last int) {
	e.when(e.compare(ir.NE, e.panels[t], ir.Zero(ir.Ptr)), func() {
		e.repeat(number(int64(first)), number(int64(last)), func(slot ir.Value) ir.Value {
			for field := range int64(tagLast + 1) {
				e.b.Store(number(looptree.Beyond), e.tagField(t, slot, field))
			}
			return e.b.AddNSW(slot, number(1))
		})
	})
}

// fill makes sure that the stretch's panel holds its operands, given the cells of its first row.
func (s *stretch) fill(row []cell) *panel {
	panels, depth, line := int64(s.Pack.Panels), int64(s.Pack.Depth), s.lineBytes(s.Tile)
	slot := s.op(ir.OpAnd, s.whole(s.vars[s.k-1].index), number(panels-1))
	lines := s.op(ir.OpSub, s.op(ir.OpMul, slot, number(depth)), s.op(ir.OpAnd, s.first, number(-depth)))
	p := &panel{s, s.add(s.op(ir.OpMul, lines, number(line)), number(tagsEnd(s.Tile)))}

	s.refill(slot, s.columns, func(missing ir.Value) {
		byElement := func() { p.copyElements(row[0], missing) }
		if slices.ContainsFunc(packedOps(s.Tile), func(op *scop.Op) bool { return s.at(row[0]).spread(op) == scattered }) {
			byElement()
		} else {
			s.byWidth(byElement, func() { p.copyVectors(row, missing) })
		}
	})
	return p
}

// refill has write add the lines that the panel in a slot lacks, if it is to serve the stretch for some columns or rows.
func (s *stretch) refill(slot ir.Value, side interval, write func(missing ir.Value)) {
	var tag [tagLast + 1]ir.Value
	for field := range tag {
		tag[field] = s.b.Load(ir.I64, s.tagField(s.Tile, slot, int64(field)))
	}
	next := s.op(ir.OpAdd, tag[tagLast], number(1))
	continues := s.op(ir.OpAnd,
		s.op(ir.OpAnd, s.compare(ir.EQ, tag[tagFirstColumn], side.first), s.compare(ir.EQ, tag[tagLastColumn], side.last)),
		s.op(ir.OpAnd, s.compare(ir.SLE, tag[tagFirst], s.first), s.compare(ir.SLE, s.first, next)))
	missing := s.choose(continues, next, s.first)
	skipped, _ := s.branch(s.compare(ir.SLE, missing, s.last), func() {
		for field, v := range []ir.Value{side.first, side.last, s.choose(continues, tag[tagFirst], s.first), s.last} {
			s.b.Store(v, s.tagField(s.Tile, slot, int64(field)))
		}
		write(missing)
	})
	hint.Weights(skipped.Term(), 1, 16)
}

func (p *panel) copyVectors(row []cell, from ir.Value) {
	p.count(p.k, from, p.last, 1, func() {
		for _, c := range row {
			n := p.at(c)
			p.each(c.vector, func(op *scop.Op, at address) { unaligned(p.b.Store(n.wide(n.load(op, nil)), p.pointer(at))) })
		}
	})
}

// copyElements fills the panel one column at a time. Idle lanes get copies of the last.
func (p *panel) copyElements(c cell, from ir.Value) {
	lanes := int64(p.Lanes)
	p.repeat(number(0), number(int64(p.Vectors)*lanes-1), func(place ir.Value) ir.Value {
		lane := p.op(ir.OpAnd, place, number(lanes-1))
		start := p.min(p.add(p.columns.first, p.op(ir.OpSub, place, lane)), p.add(p.columns.last, number(1-lanes)))
		p.bind(p.Column.Var, index{value: p.min(p.add(p.max(start, p.columns.first), lane), p.columns.last)})
		c.column = p.vars[p.Column.Var]
		p.count(p.k, from, p.last, 1, func() {
			n := p.at(c).inLanes(0, 1)
			p.each(0, func(op *scop.Op, at address) {
				at.offset = p.addScaled(at.offset, p.sizeOf(op.Type), place)
				unaligned(p.b.Store(n.load(op, nil), p.pointer(at)))
			})
		})
		return p.b.AddNSW(place, number(1))
	})
}

// unaligned drops an access's promise of alignment: operands of any sizes share a line.
func unaligned(in *ir.Instr) *ir.Instr {
	in.Align = 1
	return in
}

// each visits the place of one vector of each operand in the line for the loop's present value.
func (p *panel) each(vector int, visit func(op *scop.Op, at address)) {
	line := p.add(p.origin, p.op(ir.OpMul, p.whole(p.vars[p.k].index), number(p.lineBytes(p.Tile))))
	var offset int64
	for _, op := range packedOps(p.Tile) {
		size := int64(p.Lanes) * p.sizeOf(op.Type)
		visit(op, address{p.panels[p.Tile], p.add(line, number(offset+int64(vector)*size))})
		offset += int64(p.Vectors) * size
	}
}

// read gives an instance the values of its packed operands.
func (p *panel) read(n *instance, vector int) {
	p.each(vector, func(op *scop.Op, at address) {
		t := n.wideType(op.Type)
		n.values[op] = p.known.get(recipe{op: ir.OpLoad, x: at.base, y: at.offset, result: t}, func() ir.Value {
			return unaligned(p.b.Load(t, p.pointer(at)))
		})
	})
}

// factorRowBytes is the room for one factor of one row. The odd line keeps rows from sharing a set of the cache.
func factorRowBytes(t *looptree.Tile) int64 { return 8*int64(t.Pack.Depth) + tagBytes }

// eachFactor visits the place of each factor of a row, for the loop's present value.
func (s *stretch) eachFactor(row int, visit func(op *scop.Op, at address)) {
	for i, op := range s.Factors {
		step := s.op(ir.OpSub, s.whole(s.vars[s.k].index), s.op(ir.OpAnd, s.first, number(-int64(s.Pack.Depth))))
		start := s.panelsEnd(s.Tile) + int64(row*len(s.Factors)+i)*factorRowBytes(s.Tile)
		visit(op, address{s.panels[s.Tile], s.add(s.addScaled(nil, s.sizeOf(op.Type), step), number(start))})
	}
}

// fillFactors makes sure that the factors of the stretch's rows have been computed.
func (s *stretch) fillFactors(cells []cell) {
	compute := func(lanes int) {
		for row := range s.Rows {
			n := s.at(cells[row*s.Vectors]).inLanes(s.k, lanes)
			s.eachFactor(row, func(factor *scop.Op, at address) {
				unaligned(s.b.Store(n.valueOf(factor), s.pointer(at)))
			})
		}
	}
	s.refill(number(int64(s.Pack.Panels)), s.rows, func(missing ir.Value) {
		lanes := s.factorLanes()
		if lanes == 1 {
			s.count(s.k, missing, s.last, 1, func() { compute(1) })
			return
		}
		s.inGroups(s.k, missing, s.last, lanes, func(lastStart ir.Value) {
			s.count(s.k, missing, lastStart, int64(lanes), func() { compute(lanes) })
		}, func() { compute(1) })
	})
}

// factorLanes returns how many steps' factors are computed at once: the tile's lanes, if all is of its type and lies in order.
func (s *stretch) factorLanes() int {
	n := s.instance(s.Run).inLanes(s.k, s.Lanes)
	isUneven := func(op *scop.Op) bool {
		isNeeded := slices.ContainsFunc(s.Factors, func(factor *scop.Op) bool { return factor.Needs(op) })
		return isNeeded && op.Kind != scop.Invariant &&
			(op.Type != s.heldStores()[0].Type || op.Kind == scop.Load && n.spread(op) == scattered || op.Kind == scop.Compute && !simd.Widens(op.Instr))
	}
	if slices.ContainsFunc(s.Run.Stmt.Body, isUneven) {
		return 1
	}
	return s.Lanes
}

// readFactors gives an instance those of its row. Clean-up removes what only they needed.
func (s *stretch) readFactors(n *instance, row int) {
	s.eachFactor(row, func(op *scop.Op, at address) {
		n.values[op] = s.known.get(recipe{op: ir.OpLoad, x: at.base, y: at.offset, result: op.Type}, func() ir.Value {
			return unaligned(s.b.Load(op.Type, s.pointer(at)))
		})
	})
}

// tilesIn lists the tiles in nodes that run on the thread that runs nodes.
func tilesIn(nodes []looptree.Node) (tiles []*looptree.Tile) {
	for _, n := range nodes {
		switch n := n.(type) {
		case *looptree.If:
			tiles = append(tiles, tilesIn(n.Body)...)
		case *looptree.For:
			if !spreads(n) {
				tiles = slices.Concat(tiles, n.Tiles, tilesIn(n.Body))
			}
		}
	}
	return tiles
}
