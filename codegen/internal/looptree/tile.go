package looptree

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/schedule"
	"github.com/facet/facet/scop/simd"
)

// tiles finds where the planned register tiles can run in the next loop around the pieces, whose statements run in the given order.
func (g *generator) tiles(plans []schedule.RegisterTile, pieces []*piece, order []string, in scope) []*Tile {
	var tiles []*Tile
	add := func(plan schedule.RegisterTile, whole *piece, members []*piece) {
		t := g.tile(plan, whole, in)
		if t == nil {
			return
		}
		for _, other := range pieces {
			if !slices.Contains(members, other) {
				when, _ := g.guard([]*piece{other}, in)
				t.Others = append(t.Others, Range{when, span(endingAt(other.rows, in.next), in.next)})
			}
		}
		tiles = append(tiles, t)
	}
	if members := sweptTogether(plans, pieces, order); members != nil {
		add(plans[0], join(members), members)
		return tiles
	}
	for _, plan := range plans {
		for _, p := range pieces {
			if p.run.Stmt.Name == plan.Stmt {
				add(plan, p, []*piece{p})
			}
		}
	}
	return tiles
}

// tile sorts the rows of a piece by what they bound. A convex piece holds a whole rectangle if each
// row holds at the corner that is worst for it. It returns nil if the piece has no such rectangles.
func (g *generator) tile(plan schedule.RegisterTile, p *piece, in scope) *Tile {
	k, end := in.next, len(g.params)+p.depth
	if slices.ContainsFunc(p.floors, func(c Cond) bool { return c.Expr.LastVar() >= k }) {
		return nil
	}
	t := &Tile{RegisterTile: plan, Var: k, Run: p.run}
	sides := end // the first variable of the rectangle
	if plan.Vectors > 0 {
		sides--
		t.Column = &For{Var: sides, Step: 1}
	}
	if plan.Rows > 0 {
		sides--
		t.Row = &For{Var: sides, Step: 1}
	}
	for v := k + 1; v < sides; v++ {
		t.Inner = append(t.Inner, &For{Var: v, Step: 1})
	}
	if plan.Hold && !canHold(p.run, k, sides, t.Column) || plan.HasRowsInLanes() && !t.findLags(end) {
		return nil
	}
	headers := slices.DeleteFunc(append(slices.Clone(t.Inner), t.Row, t.Column), func(f *For) bool { return f == nil })
	t.Stretch.When, _ = g.guard([]*piece{p}, in)
	for _, row := range p.rows.HalfSpaces() {
		last := row.Last() - 1
		switch {
		case last < k:
		case last > k && last < sides, last >= sides && !row.HasAny(1+k, 1+last):
			headers[last-k-1].bound(last, Cond{Expr: fromRow(row)})
		case row.HasAny(2+k, 1+sides):
			return nil
		case row.Has(1 + k):
			t.Stretch.bound(k, worstCorner(row, sides, end))
		default:
			t.Stretch.When = append(t.Stretch.When, worstCorner(row, sides, end))
		}
	}
	if slices.ContainsFunc(headers, func(f *For) bool { return len(f.Lower) == 0 || len(f.Upper) == 0 }) {
		return nil
	}
	if plan.Pack != nil && t.Row != nil {
		t.Factors = g.factors(t)
	}
	return t
}

func writtenBy(stmts []*scop.Stmt) map[*scop.Array]bool {
	written := map[*scop.Array]bool{}
	for _, stmt := range stmts {
		for _, a := range stmt.Accesses {
			written[a.Array] = written[a.Array] || a.Kind != scop.Read || len(a.Array.InPlace) > 0
		}
	}
	return written
}

// factors returns the last of the operations that differ only from row to row and from step to step.
func (g *generator) factors(t *Tile) (factors []*scop.Op) {
	run := t.Run
	varying := func(v int) map[*scop.Op]bool {
		return simd.Varying(run.Stmt, func(op *scop.Op) bool { return run.Varies(op, v) })
	}
	byStrip, byColumn, byRow, byStep := varying(t.Var-1), varying(t.Column.Var), varying(t.Row.Var), varying(t.Var)
	kept := map[*scop.Op]bool{} // could be computed ahead
	for _, op := range run.Stmt.Body {
		kept[op] = op.Guard == nil && !byStrip[op] && !byColumn[op] && !slices.ContainsFunc(op.Args, func(arg *scop.Op) bool { return !kept[arg] }) &&
			(op.Access == nil || !g.written[op.Access.Array]) && (op.Kind != scop.Compute || op.Instr.IsSpeculatable())
		for _, arg := range op.Args {
			isFactor := kept[arg] && arg.Kind == scop.Compute && arg.Type.IsFloat() && arg.Type.Bits() <= 64 && byRow[arg] && byStep[arg]
			if !kept[op] && isFactor && arg.Instr.Op != ir.OpFNeg && !slices.Contains(factors, arg) {
				factors = append(factors, arg)
			}
		}
	}
	return factors
}

// canHold reports whether each write moves with the column, if there is one, and with no variable from first up to
// end. The optimizer has proved that of the statement, but in a flat piece one counter can stand for another.
func canHold(r *Run, first, end int, column *For) bool {
	for _, a := range r.Stmt.Accesses {
		if a.Kind == scop.Read {
			continue
		}
		if column != nil && !r.Moves(a, column.Var) {
			return false
		}
		for v := first; v < end; v++ {
			if r.Moves(a, v) {
				return false
			}
		}
	}
	return true
}

// findLags reports whether the tile's rows can run in lanes. The subscripts have so many variables.
func (t *Tile) findLags(vars int) bool {
	subscripts := func(op *scop.Op) (rows [][]int64) {
		for _, subscript := range t.Run.Subscripts[op.Access] {
			var row []int64
			if len(subscript) == 1 && len(subscript[0].Expr.Floors) == 0 {
				row = subscript[0].Expr.row.Resized(1 + vars).Clamped()
			}
			rows = append(rows, row)
		}
		return rows
	}
	t.Sweep = simd.Sweep{
		Body: t.Run.Stmt.Body, Subscripts: subscripts, Rows: t.Rows,
		Along: num.Unit(vars, t.Var).Clamped(), Across: num.Unit(vars, t.Row.Var).Clamped(),
	}
	var ok bool
	t.Lags, ok = t.Sweep.Lags()
	return ok && simd.Fits(t.Run.Stmt, simd.Varying(t.Run.Stmt, func(op *scop.Op) bool { return t.Run.Varies(op, t.Row.Var) }))
}

func worstCorner(row num.Vec, sides, end int) Cond {
	moved := row.Slice(0, 1+end).Resized(1 + end + FarCorner)
	for v := sides; v < end; v++ {
		if row.Sign(1+v) < 0 {
			moved.Set(1+v, num.Int{})
			moved.Set(1+v+FarCorner, row.At(1+v))
		}
	}
	return Cond{Expr: fromRow(moved)}
}
