package optimize

import (
	"slices"
	"strings"

	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/reduction"
	"github.com/facet/facet/scop/schedule"
	"github.com/facet/facet/scop/simd"
)

// The serial part of a statement is what keeps all of it out of vectors: calls that must be made one by one, and values that
// each iteration hands to the next. With a cut before and after that part, the rest can have vector loops of its own.
//
//	for j { s = 0.5*s + a(x[j]); y[j] = b(s) }
//
// becomes for j { t[j] = a(x[j]) }; for j { s = 0.5*s + t[j]; u[j] = s }; for j { y[j] = b(u[j]) }.

// isolateSerialParts cuts the statements that have enough work around such a part.
func isolateSerialParts(s *scop.Scop, opts Options) *scop.Scop {
	// Threads could not share the scratch memory between the parts.
	if opts.Target.VectorBits == 0 || opts.NoScratch || opts.Parallel || opts.ForceParallel {
		return s
	}
	for _, stmt := range s.Stmts {
		if stmt.Domain.Dims() == 0 || stmt.End() != nil {
			continue
		}
		if isolated := isolate(s, stmt, opts.Target); isolated != nil {
			s = isolated
		}
	}
	return s
}

// isCutPart reports whether a statement is a part of one that was cut.
func isCutPart(s *scop.Scop, stmt *scop.Stmt) bool {
	return slices.ContainsFunc(s.Schedule.Cuts, func(c schedule.Cut) bool { return strings.HasPrefix(stmt.Name, c.Stmt+"_") })
}

// isolate returns the model with one statement cut around its serial part, or nil if that would not pay.
func isolate(s *scop.Scop, stmt *scop.Stmt, t target.Target) *scop.Scop {
	roots, wait := serialOps(s, stmt, t)
	if len(roots) == 0 || slices.ContainsFunc(stmt.Accesses, leavesRow) || readsOtherResults(stmt, roots) {
		return nil
	}
	var before, after []*scop.Op
	for _, op := range stmt.Body {
		switch {
		case !slices.ContainsFunc(roots, func(root *scop.Op) bool { return root.Needs(op) }):
			after = append(after, op)
		case !slices.ContainsFunc(roots, op.Needs):
			before = append(before, op)
		}
	}
	// A loop of its own must repay itself, and the way of its results through memory.
	const leastWork = 4
	saved := func(ops []*scop.Op) float64 {
		if work := vectorWork(stmt, ops, t.Core); work > leastWork {
			return work
		}
		return 0
	}
	if saved(before)+saved(after) <= wait {
		return nil
	}
	cut := func(ops []*scop.Op, next string) {
		c := schedule.Cut{Stmt: stmt.Name}
		for i, op := range stmt.Body {
			if slices.Contains(ops, op) {
				c.Ops = append(c.Ops, i)
			}
		}
		if s, _ = s.Cut(c); s != nil {
			stmt = s.Stmt(stmt.Name + next)
		}
	}
	cutsBefore := saved(before) > 0
	if saved(after) > 0 {
		cut(roots, "_head")
	}
	if s != nil && cutsBefore {
		// The head has copies of the operations.
		roots, _ = serialOps(s, stmt, t)
		cut(slices.DeleteFunc(slices.Clone(stmt.Body), func(op *scop.Op) bool {
			return op.Kind != scop.Compute || slices.ContainsFunc(roots, op.Needs) ||
				!slices.ContainsFunc(roots, func(root *scop.Op) bool { return root.Needs(op) })
		}), "_tail")
	}
	return s
}

// serialOps returns the calls of a statement that keep it out of vectors, and the loads and stores of its recurrences along the
// innermost loop. The work around them must take longer than wait to be worth vectors.
func serialOps(s *scop.Scop, stmt *scop.Stmt, t target.Target) (ops []*scop.Op, wait float64) {
	// LLVM makes a call for each lane, unless errno orders the calls.
	barsVectors := t.SimpleBackEnd || slices.ContainsFunc(stmt.Accesses, func(a *scop.Access) bool { return a.Array.Kind == scop.Errno })
	onlySums := true
	for _, op := range stmt.Body {
		switch {
		case op.Kind == scop.Compute && op.Instr.IsCall() && !simd.Widens(op.Instr) && !simd.IsPair(op) && barsVectors:
			ops = append(ops, op)
			wait += t.Core.Call.Interval / 3
			onlySums = false
		case op.Kind == scop.Store:
			for _, load := range stmt.Body {
				if load.Kind == scop.Load && isCarried(s, load.Access, op.Access) && op.Needs(load) {
					ops = append(ops, load, op)
					wait = max(wait, 2*t.Core.Float.Latency)
					onlySums = onlySums && slices.ContainsFunc(reduction.Find(stmt, true), func(r reduction.Reduction) bool { return r.Store == op })
				}
			}
		}
	}
	if onlySums { // a vector loop can take those in order
		return nil, 0
	}
	return ops, wait
}

// isCarried reports whether a read may see what an earlier iteration of the innermost loop has written.
func isCarried(s *scop.Scop, read, write *scop.Access) bool {
	if read.Array != write.Array || read.Approximate || write.Approximate {
		return false
	}
	if !slices.ContainsFunc(write.Subscripts, movesInnermost(write)) {
		return read.IsObviouslyAt(write)
	}
	for dim, written := range write.Subscripts {
		gap, isLinear := written.Sub(read.Subscripts[dim]).Linear(s.Params)
		if !isLinear || slices.ContainsFunc(gap[1:], func(c int64) bool { return c != 0 }) || gap[0] != 0 && dim < len(write.Subscripts)-1 {
			return false
		}
		if row, isLinear := written.Linear(s.Params); isLinear && gap[0]*row[len(row)-1] > 0 {
			return true
		}
	}
	return false
}

// readsOtherResults reports whether a statement reads elements that its other instances may write. Its parts would then stay in
// one cycle, or lose the plans that run several rows of it together. Only the recurrence of a single loop is exempt.
func readsOtherResults(stmt *scop.Stmt, serial []*scop.Op) bool {
	return slices.ContainsFunc(stmt.Accesses, func(read *scop.Access) bool {
		isOther := func(write *scop.Access) bool { return write.Kind != scop.Read && !read.IsObviouslyAt(write) }
		isExempt := stmt.Domain.Dims() == 1 && slices.Contains(serial, read.Op())
		return read.Kind == scop.Read && !isExempt && slices.ContainsFunc(stmt.AccessesTo(read.Array), isOther)
	})
}

// leavesRow reports whether the innermost loop takes an access from row to row, so that another loop is likely to suit vectors better.
func leavesRow(a *scop.Access) bool {
	return a.Op() != nil && (!a.HasSubscripts() || slices.ContainsFunc(a.Subscripts, movesInnermost(a)) && !movesAlongRow(a))
}

// vectorWork is the time of those among some operations that change along the innermost loop, and have a vector form.
func vectorWork(stmt *scop.Stmt, ops []*scop.Op, core target.Core) float64 {
	innermost := stmt.Domain.Dims() - 1
	varying := simd.Varying(stmt, func(op *scop.Op) bool {
		if op.Kind == scop.Affine {
			return op.Affine.InvolvesDim(innermost)
		}
		return op.Access.Array.Kind == scop.Scalar || slices.ContainsFunc(op.Access.Subscripts, movesInnermost(op.Access))
	})
	return busyCycles(core, slices.DeleteFunc(slices.Clone(ops), func(op *scop.Op) bool {
		return !varying[op] || op.Kind == scop.Compute && simd.GoesByLane(op, core)
	}))
}
