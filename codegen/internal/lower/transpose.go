package lower

import (
	"slices"

	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/simd"
)

// transposedLoads returns the loads of an innermost loop that can be made in blocks.
func (l *lockstep) transposedLoads(f *looptree.For) map[*scop.Op]simd.Channel {
	runs := looptree.Runs(f.Body)
	var ops []*scop.Op
	isGathered := map[*scop.Op]bool{}
	for i, n := range f.Body {
		run, isRun := n.(*looptree.Run)
		if !isRun || f.Step != 1 || !canFollow(runs[:i], run) {
			return nil
		}
		for _, op := range run.Stmt.Body {
			ops = append(ops, op)
			isGathered[op] = l.gathers(runOp{run, op}) && l.cacheOf(runOp{run, op}) == nil
		}
	}
	period := periodsOf(runs, f.Var, nil)
	return simd.Transposed(ops, func(op *scop.Op) int64 {
		if !isGathered[op] {
			return 0
		}
		return period(op)
	}, l.lanes)
}

// inBlocks writes as many steps of an innermost loop as fill blocks of its transposed loads, and returns the first that is left.
func (l *lockstep) inBlocks(f *looptree.For, steps interval, members []member) ir.Value {
	channels := l.transposedLoads(f)
	size := 0
	for _, c := range channels {
		size = max(size, c.Steps())
	}
	if size == 0 {
		return steps.first
	}
	l.unbounded(l.count(f.Var, steps.first, l.add(steps.last, number(int64(1-size))), int64(size), func() {
		start := l.vars[f.Var]
		blocks := make([]map[*simd.Bundle][]ir.Value, len(members))
		for step := range size {
			l.vars[f.Var] = start.plus(int64(step))
			for i, m := range members {
				if step == 0 {
					blocks[i] = map[*simd.Bundle][]ir.Value{}
				}
				l.giveColumns(f, channels, step, m, blocks[i])
			}
			l.nodes(f.Body, members)
		}
	}))
	for _, m := range members {
		clear(m.given)
	}
	trips := l.max(l.add(l.op(ir.OpSub, steps.last, steps.first), number(1)), number(0))
	return l.add(steps.first, l.op(ir.OpAnd, trips, number(int64(-size))))
}

// giveColumns hands a member the values of the transposed loads at one step, and loads the blocks that begin there.
func (l *lockstep) giveColumns(f *looptree.For, channels map[*scop.Op]simd.Channel, step int, m member, blocks map[*simd.Bundle][]ir.Value) {
	loaded := map[*simd.Bundle]bool{}
	for _, run := range looptree.Runs(f.Body) {
		for _, op := range run.Stmt.Body {
			c, isTransposed := channels[op]
			if !isTransposed {
				continue
			}
			if step%c.Steps() == 0 && !loaded[c.Bundle] {
				loaded[c.Bundle] = true
				blocks[c.Bundle] = l.loadBlock(runOp{run, op}, c, m)
			}
			m.given[op] = blocks[c.Bundle][step%c.Steps()*len(c.Channels)+c.Index]
		}
	}
}

// loadBlock returns a vector for each of the next elements of the lanes' rows.
func (l *lockstep) loadBlock(at runOp, c simd.Channel, m member) []ir.Value {
	n := l.instance(at.run)
	return l.transpose(at.op, l.lanes, func(lane int, row ir.Type) ir.Value {
		l.vars[l.v] = m.start.plus(int64(lane))
		return n.describe(l.b.Load(row, n.pixels(at.op, c)), at.op)
	})
}

// transpose loads a short row of an access's elements for each lane, and returns a vector for each column.
func (e *emitter) transpose(op *scop.Op, lanes int, load func(lane int, row ir.Type) ir.Value) []ir.Value {
	side := simd.RowElements(op)
	// Row r shares a register with the rows r + side, r + 2·side and so on, so that no shuffle below leaves its 16 bytes.
	rows := make([]ir.Value, side)
	for r := range rows {
		var parts []ir.Value
		for lane := r; lane < lanes; lane += side {
			parts = append(parts, load(lane, ir.VectorType(side, op.Type)))
		}
		rows[r] = e.concatenate(parts)
	}
	return e.turn(rows)
}

// turn transposes the square that two or four vectors have in each of their groups of as many elements.
func (e *emitter) turn(rows []ir.Value) []ir.Value {
	side := len(rows)
	if side == 2 {
		return []ir.Value{e.zip(rows[0], rows[1], side, 1, 0), e.zip(rows[0], rows[1], side, 1, 1)}
	}
	var columns []ir.Value
	for half := range 2 {
		upper := e.zip(rows[0], rows[1], side, 1, half)
		lower := e.zip(rows[2], rows[3], side, 1, half)
		columns = append(columns, e.zip(upper, lower, side, 2, 0), e.zip(upper, lower, side, 2, 1))
	}
	return columns
}

// zip takes runs of so many elements from x and y in turn, out of one half of each group of side elements.
func (e *emitter) zip(x, y ir.Value, side, run, half int) ir.Value {
	picks := make([]int, x.Type().Len())
	for i := range picks {
		place := i % side
		source := place / run % 2
		picks[i] = source*len(picks) + i - place + half*side/2 + place/(2*run)*run + place%run
	}
	return e.b.Shuffle(x, y, picks)
}

// concatenate joins vectors of one type end to end. If their number is no power of two, the last is repeated.
func (e *emitter) concatenate(parts []ir.Value) ir.Value {
	for len(parts) > 1 {
		var pairs []ir.Value
		for pair := range slices.Chunk(parts, 2) {
			both := make([]int, 2*pair[0].Type().Len())
			for i := range both {
				both[i] = i
			}
			pairs = append(pairs, e.b.Shuffle(pair[0], pair[len(pair)-1], both))
		}
		parts = pairs
	}
	return parts[0]
}
