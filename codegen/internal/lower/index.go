package lower

import (
	"slices"

	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/simd"
)

// An indexing says how the subscripts of a run that come from data differ among the lanes of a vector.
type indexing struct {
	run *looptree.Run
	v   int
	// varies reports that of an operation.
	varies func(*scop.Op) bool
}

// course returns how the data in the last subscript of an access moves. It fails if that has no course, or if the data in
// another subscript moves at all.
func (x indexing) course(op *scop.Op) (c simd.Course, ok bool) {
	for i, index := range op.Indices() {
		switch {
		case !x.varies(index):
		case op.Kind == scop.Store || op.Access.Loose[i] < op.Access.Array.Dims-1:
			return c, false
		default:
			c, ok = simd.CourseOf(index, x.varies, func(affine *scop.Op) (int64, bool) { return x.run.Values[affine].Slope(x.v) })
			return c, ok && c.Slope != 0
		}
	}
	return c, true
}

// period returns by how many elements an access advances along its row from lane to lane, or zero if it does not do so
// evenly, and whether it moves at all.
func (x indexing) period(op *scop.Op) (elements int64, moves bool) {
	if simd.IsLookup(op) {
		return 0, x.varies(op.Args[0])
	}
	subscripts := x.run.Subscripts[op.Access]
	moving := slices.IndexFunc(subscripts, func(p looptree.Piecewise) bool { return p.Uses(x.v) })
	course, ok := x.course(op)
	last := len(subscripts) - 1
	switch {
	case ok && moving < 0 && course.Slope == 0:
		return 0, false
	case !ok || moving >= 0 && moving < last || last < op.Access.Array.Indirect:
		return 0, true
	}
	if slope, even := subscripts[last].Slope(x.v); even {
		return slope + course.Slope, true
	}
	return 0, true
}

func (n *instance) indexing() indexing { return indexing{n.run, n.across, n.differs} }

// differs reports whether an operation that is done, or that is left for single lanes, has more than one value.
func (n *instance) differs(op *scop.Op) bool {
	switch {
	case n.lanes == 1:
		return false
	case n.values[op] != nil:
		return n.varies(n.values[op])
	case op.Kind == scop.Affine:
		return n.run.Values[op].Uses(n.across)
	}
	return slices.ContainsFunc(op.Args, n.differs)
}

// isLeftForLanes reports whether an operation is computed only when a lane's subscript is needed.
func (n *instance) isLeftForLanes(op *scop.Op) bool {
	if n.lanes == 1 || op.Kind != scop.Affine && op.Kind != scop.Compute {
		return false
	}
	if _, known := n.indexOps[n.run.Stmt]; !known {
		n.indexOps[n.run.Stmt] = simd.IndexOps(n.run.Stmt)
	}
	return n.indexOps[n.run.Stmt][op] && n.differs(op)
}

// inPresentLane returns the value of an operation in one lane, which the variables are set to.
func (n *instance) inPresentLane(op *scop.Op) ir.Value {
	switch {
	case n.values[op] != nil:
		return n.lane(n.values[op], n.present)
	case op.Kind == scop.Affine:
		return n.b.IntCast(n.piecewise(n.run.Values[op]), op.Type, true)
	}
	args := make([]ir.Value, len(op.Args))
	for i, arg := range op.Args {
		args[i] = n.inPresentLane(arg)
	}
	return n.like(op, op.Type, args)
}

// inLane does something with the variables set to a lane, which may lie past the last.
func (n *instance) inLane(lane int, do func()) {
	start := n.vars[n.across]
	n.vars[n.across] = start.plus(int64(lane))
	n.present = lane
	do()
	n.present = 0
	n.vars[n.across] = start
}

// elementOf locates what an access touches in the present lane, plus so many bytes.
func (n *instance) elementOf(op *scop.Op, shift int64) address {
	strides := n.Arrays[op.Access.Array].Strides
	var inTable, bytes ir.Value
	for i, index := range op.Indices() {
		dim := op.Access.Loose[i]
		if dim < op.Access.Array.Indirect { // data picks only from the first table
			inTable = n.op(ir.OpMul, n.inPresentLane(index), strides[dim])
			continue
		}
		if n.straight == nil || dim < len(strides)-1 {
			bytes = n.add(bytes, n.op(ir.OpMul, n.inPresentLane(index), strides[dim]))
			continue
		}
		bytes = n.add(bytes, n.op(ir.OpMul, n.straight.first, strides[dim]))
		shift += n.straight.slope * int64(n.team.before) * n.sizeOf(op.Access.Array.Elem)
	}
	return n.address(inTable, op.Access.Array, n.run.Subscripts[op.Access], bytes, shift)
}

// ifOnCourse returns what together loads if the subscript from data keeps its slope through the whole team and so many lanes
// more, and otherwise tries one vector, and last loads lane by lane.
// All members write the same test, of which clean-up keeps one.
func (n *instance) ifOnCourse(op *scop.Op, beyond int, guard ir.Value, together func() ir.Value) ir.Value {
	c, _ := n.indexing().course(op)
	if !c.Bends {
		return together()
	}
	reach := max(n.team.lanes, n.lanes) + beyond - 1
	ends := func(op *scop.Op) (first, last ir.Value) {
		n.inLane(-n.team.before, func() { first = n.inPresentLane(op) })
		n.inLane(reach-n.team.before, func() { last = n.inPresentLane(op) })
		return first, last
	}
	first, last := ends(op.Args[len(op.Args)-1])
	isStraight := n.b.ICmp(ir.EQ, n.b.Sub(last, first), number(c.Slope*int64(reach)))
	for _, turn := range c.Turns {
		first, last := ends(turn)
		isStraight = n.b.And(isStraight, n.b.ICmp(ir.EQ, first, last))
	}
	result := n.b.Alloca(n.wideType(op.Type))
	straight := func() {
		n.straight = &straightIndex{first, c.Slope}
		n.b.Store(n.wide(together()), result)
		n.straight = nil
	}
	if guard != nil {
		isStraight = n.b.Freeze(isStraight)
	}
	bent := func() {
		if n.team.lanes <= n.lanes {
			n.b.Store(n.gatherInLoop(op, guard), result)
			return
		}
		// Most vectors of such a team are still on course.
		team := n.team
		n.team.lanes, n.team.before = n.lanes, 0
		n.b.Store(n.ifOnCourse(op, beyond, guard, together), result)
		n.team = team
	}
	hint.Weights(n.either(isStraight, straight, bent), rarely, 1)
	return n.b.Load(cellType(result), result)
}

// A straightIndex has a value in a team's first lane, and grows evenly from there.
type straightIndex struct {
	first ir.Value
	slope int64
}
