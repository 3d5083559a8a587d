package lower

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/reduction"
	"github.com/facet/facet/scop/simd"
)

const (
	// busyRatio is the operations for each access from which on arithmetic sets the pace. Below that, wide vectors only
	// straddle more cache lines.
	busyRatio = 1.5
	// leastWideTrips repay a second loop.
	leastWideTrips = 4
)

// gainsFromWidth reports whether the loop is faster in the target's wide registers. One that waits on a chain takes
// several vectors at once anyway, which the back end joins.
func (l *vectorLoop) gainsFromWidth() bool {
	if l.Target.WideBits <= l.Target.VectorBits || l.cold || l.sifts || l.inOrder || l.waitsOnChain() {
		return false
	}
	n := l.startInLanes()
	indices := simd.IndexOps(l.run.Stmt)
	work := 0.0
	for _, op := range l.run.Stmt.Body {
		switch {
		case !l.varying[op] || indices[op]:
		case slices.ContainsFunc(l.sums, func(r reduction.Reduction) bool { return r.Load == op || r.Store == op }):
			work++ // each trip waits for the last
		case op.Access != nil && n.spread(op) != forwards:
			return false
		case op.Access != nil:
			work -= busyRatio
		case op.Kind != scop.Compute:
		case simd.GoesByLane(op, l.Target.Core), op.Instr.Op == ir.OpFDiv, op.Instr.Intrinsic() == intrinsic.Sqrt:
			return false // these take as long for each lane at any width
		default:
			work++
		}
	}
	return work >= 0
}

// wideVectors writes the iterations that fill vectors of twice the lanes, if there are enough, and returns the first that is left.
func (l *vectorLoop) wideVectors(first, last ir.Value) ir.Value {
	wide := *l
	wide.lanes *= 2
	lanes := int64(wide.lanes)
	trips := l.add(l.op(ir.OpSub, last, first), number(1))
	covered := l.choose(l.compare(ir.SLE, number(leastWideTrips*lanes), trips), l.op(ir.OpAnd, trips, number(-lanes)), number(0))
	wide.vectors(first, l.add(first, l.add(covered, number(-lanes))))
	return l.add(first, covered)
}
