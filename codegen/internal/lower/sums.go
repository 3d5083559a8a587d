package lower

import (
	"math"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/reduction"
)

// startSum returns the partial results with which the lanes begin.
func (l *vectorLoop) startSum(r reduction.Reduction) ir.Value {
	if l.folds(r) {
		return l.instance(l.run).load(r.Load, nil)
	}
	if l.narrow.Ops[r.Load] {
		return ir.Zero(ir.VectorType(l.lanes, l.narrow.Type))
	}
	n := l.instance(l.run).inLanes(l.v, l.lanes)
	start := n.load(r.Load, nil)
	if neutral := neutralOf(r.Op, start.Type()); neutral != nil {
		return l.b.InsertElement(n.wide(neutral), start, number(0))
	}
	return n.wide(start)
}

// finishSum stores the result of the vectors that started in a range.
func (l *vectorLoop) finishSum(r reduction.Reduction, partial ir.Value, starts interval) {
	n := l.instance(l.run)
	if l.folds(r) {
		n.store(r.Store, partial, nil)
		return
	}
	if l.narrow.Ops[r.Load] {
		n.store(r.Store, l.b.Add(n.load(r.Load, nil), l.widenedSum(partial, r.Store.Type)), nil)
		return
	}
	if !r.Tentative {
		n.store(r.Store, l.combine(r.Op, partial), nil)
		return
	}
	result := l.extremeLane(r.Op, partial)
	var isNumber ir.Value = l.b.Reduce(intrinsic.ReduceAnd, l.b.FCmp(ir.FORD, partial, partial))
	if slices.ContainsFunc(r.Steps, l.skirtsNaN) {
		isNumber = l.b.And(isNumber, l.b.FCmp(ir.FONE, result, winningInfinity(r.Op, result.Type())))
	}
	l.either(l.b.And(isNumber, l.b.FCmp(ir.FONE, result, ir.Zero(result.Type()))), func() { n.store(r.Store, result, nil) }, func() {
		lastStart := l.op(ir.OpSub, starts.last, l.op(ir.OpAnd, l.op(ir.OpSub, starts.last, starts.first), number(int64(l.lanes-1))))
		l.count(l.v, starts.first, l.add(lastStart, number(int64(l.lanes-1))), 1, func() { l.start().emit() })
	})
}

// skirtsNaN reports whether op is a step of a tentative reduction that would take several instructions to pass a NaN on.
func (l *vectorLoop) skirtsNaN(op *scop.Op) bool {
	if op.Kind != scop.Compute || l.Target.Core.ExtremesKeepNaN {
		return false
	}
	id := op.Instr.Intrinsic()
	return (id == intrinsic.Maximum || id == intrinsic.Minimum) &&
		slices.ContainsFunc(l.sums, func(r reduction.Reduction) bool { return r.Tentative && slices.Contains(r.Steps, op) })
}

// extremeOfNumbers does such a step by one comparison with the running value. A NaN counts as the infinity that wins, and
// so that result too is worked out again.
func (l *vectorLoop) extremeOfNumbers(n *instance, op *scop.Op) ir.Value {
	r := l.sums[slices.IndexFunc(l.sums, func(r reduction.Reduction) bool { return slices.Contains(r.Steps, op) })]
	running, fresh := op.Args[0], op.Args[1]
	if !slices.Contains(r.Steps, running) {
		running, fresh = fresh, running
	}
	wins := ir.FOGT
	if r.Op == intrinsic.ReduceFMinimum {
		wins = ir.FOLT
	}
	best, x := n.wide(n.values[running]), n.wide(n.values[fresh])
	infinity := n.wide(winningInfinity(r.Op, op.Type))
	x = l.b.Select(l.b.FCmp(wins.Swapped(), x, infinity), x, infinity)
	return l.b.Select(l.b.FCmp(wins, x, best), x, best)
}

func winningInfinity(op intrinsic.ID, t ir.Type) ir.Value {
	if op == intrinsic.ReduceFMinimum {
		return ir.Float(t, math.Inf(-1))
	}
	return ir.Float(t, math.Inf(1))
}

func (l *vectorLoop) folds(r reduction.Reduction) bool { return l.inOrder && r.Rounds() }

// foldedOps maps the steps of each sum that keeps its order to that sum.
func (l *vectorLoop) foldedOps() map[*scop.Op]*reduction.Reduction {
	sums := map[*scop.Op]*reduction.Reduction{}
	for _, r := range l.sums {
		if l.folds(r) {
			for _, op := range r.Steps {
				sums[op] = &r
			}
		}
	}
	return sums
}

// fold updates the sum in a register with each lane in turn.
func (n *instance) fold(r reduction.Reduction, register ir.Value) {
	var sum ir.Value = n.b.Load(r.Load.Type, register)
	for lane := range n.lanes {
		own := map[*scop.Op]ir.Value{r.Load: sum}
		for _, op := range r.Steps[1 : len(r.Steps)-1] {
			args := make([]ir.Value, len(op.Args))
			for i, arg := range op.Args {
				if args[i] = own[arg]; args[i] == nil {
					args[i] = n.lane(n.values[arg], lane)
				}
			}
			own[op] = n.like(op, op.Type, args)
		}
		sum = own[r.Store.Args[0]]
	}
	n.b.Store(sum, register)
}

// neutralOf returns the value that an operator ignores, or nil if it may as well see one twice.
func neutralOf(op intrinsic.ID, t ir.Type) ir.Value {
	switch op {
	case intrinsic.ReduceFAdd:
		return ir.Float(t, math.Copysign(0, -1))
	case intrinsic.ReduceFMul:
		return ir.Float(t, 1)
	case intrinsic.ReduceMul:
		return ir.Int(t, 1)
	case intrinsic.ReduceAdd, intrinsic.ReduceXor:
		return ir.Zero(t)
	}
	return nil
}

// extremeLane returns the greatest or least of some numbers. Older releases of LLVM lack the intrinsics for that.
func (e *emitter) extremeLane(op intrinsic.ID, lanes ir.Value) ir.Value {
	wins := ir.FOGT
	if op == intrinsic.ReduceFMinimum {
		wins = ir.FOLT
	}
	count := lanes.Type().Len()
	for distance := count / 2; distance > 0; distance /= 2 {
		picks := make([]int, count)
		for i := range picks {
			picks[i] = i ^ distance
		}
		other := e.b.Shuffle(lanes, ir.Poison(lanes.Type()), picks)
		lanes = e.b.Select(e.b.FCmp(wins, other, lanes), other, lanes)
	}
	return e.b.ExtractElement(lanes, number(0))
}

// combine folds the lanes of a vector into one value.
func (e *emitter) combine(op intrinsic.ID, partial ir.Value) ir.Value {
	if op == intrinsic.ReduceFAdd || op == intrinsic.ReduceFMul {
		return e.b.Reduce(op, neutralOf(op, partial.Type().Scalar()), partial)
	}
	return e.b.Reduce(op, partial)
}
