package lower

import (
	"slices"

	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/simd"
)

// upToEnd writes a loop that goes no further than data says, if all its statements have one [scop.Stmt.End]. They then need not
// test that. Varying has the operations that differ from lane to lane.
func (e *emitter) upToEnd(f *looptree.For, first, last ir.Value, varying map[*scop.Op]bool, loop func(last ir.Value)) {
	leader := endingRun(f)
	if leader == nil || varying[leader.Stmt.End()] {
		loop(last)
		return
	}
	// The bounds may be read only if the statement has an instance.
	e.when(e.compare(ir.SLE, first, last), func() {
		e.bind(f.Var, index{value: first})
		end := leader.Stmt.End()
		n := e.instance(leader)
		for _, op := range leader.Stmt.Body {
			if op != end && end.Needs(op) {
				n.operation(op)
			}
		}
		counter := n.values[end.Args[0]]
		more := e.b.Sub(e.max(n.values[end.Args[1]], e.add(counter, number(-1))), counter) // the bound may be any negative number
		runs := looptree.Runs(f.Body)
		for _, run := range runs {
			e.passed[run.Stmt.End()] = true
		}
		loop(e.min(last, e.add(first, more)))
		for _, run := range runs {
			delete(e.passed, run.Stmt.End())
		}
	})
}

// endingRun returns a run in each iteration of a loop whose End holds for the whole body, or nil.
func endingRun(f *looptree.For) *looptree.Run {
	i := slices.IndexFunc(f.Body, func(n looptree.Node) bool {
		_, isRun := n.(*looptree.Run)
		return isRun
	})
	if i < 0 {
		return nil
	}
	leader := f.Body[i].(*looptree.Run)
	end := leader.Stmt.End()
	if end == nil {
		return nil
	}
	slope, even := leader.Values[end.Args[0]].Slope(f.Var)
	moving := simd.Varying(leader.Stmt, func(op *scop.Op) bool { return leader.Varies(op, f.Var) })
	differs := func(run *looptree.Run) bool {
		return run.Stmt.End() == nil || !slices.Equal(run.Stmt.Loops, leader.Stmt.Loops) ||
			!slices.EqualFunc(run.Instance, leader.Instance, looptree.Expr.Equal)
	}
	if slope != 1 || !even || moving[end.Args[1]] || slices.ContainsFunc(looptree.Runs(f.Body), differs) {
		return nil
	}
	return leader
}
