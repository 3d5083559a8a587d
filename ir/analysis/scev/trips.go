package scev

import (
	"math"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// BackedgeCount returns how often l branches back to its header before it leaves, or nil.
func (a *Analysis) BackedgeCount(l *loops.Loop) *Expr {
	count, known := a.counts[l]
	if known {
		return count
	}
	for i, b := range l.Exiting() {
		if i == 0 {
			count = a.ExitCount(l, b)
		} else {
			count = a.binary(Min, count, a.ExitCount(l, b))
		}
	}
	a.counts[l] = count
	return count
}

// ConstTrips returns how often the header of l runs, if that is constant.
func (a *Analysis) ConstTrips(l *loops.Loop) (int64, bool) {
	count, ok := a.BackedgeCount(l).IsConst()
	return count + 1, ok && count < math.MaxInt64
}

// MaxTrips returns a bound on how often the header of l runs.
func (a *Analysis) MaxTrips(l *loops.Loop) (int64, bool) {
	least := int64(math.MaxInt64)
	for _, b := range l.Exiting() {
		if count := a.ExitCount(l, b); count != nil {
			least = min(least, count.bounds.hi)
		}
	}
	return least + 1, least < math.MaxInt64
}

// AtScope returns e as it is seen from scope, which is nil outside all loops: the counters of
// loops that have ended are replaced by their last values, where those are known.
func (a *Analysis) AtScope(e *Expr, scope *loops.Loop) *Expr {
	// A count may in turn mention loops that have ended.
	for range maxChain {
		next := a.substitute(e, func(l *loops.Loop) *Expr {
			if l.ContainsLoop(scope) {
				return nil
			}
			return a.BackedgeCount(l)
		})
		if next == nil || next == e {
			break
		}
		e = next
	}
	return e
}

// ExitCount returns the iteration in which l leaves from the block exiting, unless it has left
// elsewhere before. It returns nil if that is not known, or if some iterations skip the block.
func (a *Analysis) ExitCount(l *loops.Loop, exiting *ir.Block) *Expr {
	branch := exiting.Term()
	if branch.Op != ir.OpCondBr || a.loops.Of(exiting) != l || l.Contains(branch.Succs()[0]) == l.Contains(branch.Succs()[1]) ||
		slices.ContainsFunc(l.Latches, func(b *ir.Block) bool { return !a.dom.Dominates(exiting, b) }) {
		return nil
	}
	cmp := ir.AsInstr(branch.Arg(0), ir.OpICmp)
	if cmp == nil || a.bits(cmp.Arg(0)) > 64 {
		return nil
	}
	stays := cmp.Pred
	if !l.Contains(branch.Succs()[0]) {
		stays = stays.Inverse()
	}
	rel, x, y := a.compare(stays, cmp.Arg(0), cmp.Arg(1))
	if count := a.solve(l, rel, x, y); count != nil {
		return count
	}
	if rel == Ne {
		if count := a.solveModular(l, cmp.Arg(0), cmp.Arg(1)); count != nil {
			return count
		}
	}
	return a.simulate(l, rel, x, y)
}

// solve returns the first iteration in which x rel y fails, if the gap changes by a constant.
func (a *Analysis) solve(l *loops.Loop, rel Relation, x, y *Expr) *Expr {
	gap := a.Sub(y, x)
	if rel == Gt || rel == Ge {
		gap = a.Scale(gap, -1)
	}
	start, step, _ := a.Recurrence(gap, l)
	s, ok := step.IsConst()
	if !ok || s == 0 || s == math.MinInt64 {
		return nil
	}
	switch {
	case rel == Ne:
		// The sides cannot wrap, so if nothing else ends the loop they must meet.
		if s > 0 {
			start, s = a.Scale(start, -1), -s
		}
		if len(l.Exiting()) > 1 || !alwaysContinues(l) {
			return nil
		}
		return a.binary(Max, a.divide(FloorDiv, start, -s), a.Const(0))
	case rel == Eq || s > 0:
		return nil
	case rel == Lt || rel == Gt:
		start = a.Add(start, a.Const(-1))
	}
	// The loop goes on while start + s·i >= 0.
	return a.binary(Max, a.divide(FloorDiv, a.Add(start, a.Const(-s)), -s), a.Const(0))
}

func alwaysContinues(l *loops.Loop) bool {
	for _, b := range l.Blocks() {
		for in := range b.Instrs() {
			if !in.AlwaysContinues() {
				return false
			}
		}
	}
	return true
}

// solveModular returns the first iteration in which p equals q, if their gap changes by one.
func (a *Analysis) solveModular(l *loops.Loop, p, q ir.Value) *Expr {
	start, step, _ := a.Recurrence(a.Sub(a.Modular(q), a.Modular(p)), l)
	if s, _ := step.IsConst(); s == 1 || s == -1 {
		return a.wrap(Unsigned, a.bits(p), a.Scale(start, -s))
	}
	return nil
}

// maxSimulated bounds the iterations that are tried one by one.
const maxSimulated = 32

// simulate finds the short counts that wrapping hides from solve.
func (a *Analysis) simulate(l *loops.Loop, rel Relation, x, y *Expr) *Expr {
	gap := a.Sub(x, y)
	if gap == nil {
		return nil
	}
	for i := range int64(maxSimulated) {
		c, ok := a.substitute(gap, func(other *loops.Loop) *Expr {
			if other != l {
				return nil
			}
			return a.Const(i)
		}).IsConst()
		if !ok {
			break
		}
		if stays := [...]bool{Eq: c == 0, Ne: c != 0, Lt: c < 0, Le: c <= 0, Gt: c > 0, Ge: c >= 0}; !stays[rel] {
			return a.Const(i)
		}
	}
	return nil
}
