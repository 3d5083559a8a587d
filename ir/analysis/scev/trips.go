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
			count = a.binary(minOf, count, a.ExitCount(l, b))
		}
	}
	a.counts[l] = count
	return count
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
	if rel == ne {
		if count := a.solveModular(l, cmp.Arg(0), cmp.Arg(1)); count != nil {
			return count
		}
	}
	return a.simulate(l, rel, x, y)
}

// A relation compares two integers.
type relation uint8

const (
	eq relation = iota
	ne
	lt
	le
	gt
	ge
)

// compare restates a comparison of integers or pointers as x rel y over the mathematical integers.
func (a *Analysis) compare(pred ir.Pred, p, q ir.Value) (rel relation, x, y *Expr) {
	rel = [...]relation{ir.EQ: eq, ir.NE: ne, ir.ULT: lt, ir.SLT: lt, ir.ULE: le, ir.SLE: le,
		ir.UGT: gt, ir.SGT: gt, ir.UGE: ge, ir.SGE: ge}[pred]
	if p.Type().IsPtr() && !pred.IsSigned() {
		if from, to := a.Pointer(p), a.Pointer(q); from.Base == to.Base && a.form(p).signed != nil && a.form(q).signed != nil {
			return rel, a.form(p).signed, a.form(q).signed
		}
	}
	x, y = a.Signed(p), a.Signed(q)
	if pred.IsSigned() {
		return rel, x, y
	}
	if ux, uy := a.Unsigned(p), a.Unsigned(q); pred.IsUnsigned() || ux.wraps+uy.wraps < x.wraps+y.wraps {
		return rel, ux, uy
	}
	return rel, x, y
}

// solve returns the first iteration in which x rel y fails, if the gap changes by a constant.
func (a *Analysis) solve(l *loops.Loop, rel relation, x, y *Expr) *Expr {
	gap := a.sub(y, x)
	if rel == gt || rel == ge {
		gap = a.scale(gap, -1)
	}
	start, step, _ := a.Recurrence(gap, l)
	s, ok := step.IsConst()
	if !ok || s == 0 || s == math.MinInt64 {
		return nil
	}
	switch {
	case rel == ne:
		// The sides cannot wrap, so if nothing else ends the loop they must meet.
		if s > 0 {
			start, s = a.scale(start, -1), -s
		}
		if len(l.Exiting()) > 1 || !alwaysContinues(l) {
			return nil
		}
		return a.binary(maxOf, a.divide(floorDiv, start, -s), a.constant(0))
	case rel == eq || s > 0:
		return nil
	case rel == lt || rel == gt:
		start = a.add(start, a.constant(-1))
	}
	// The loop goes on while start + s·i >= 0.
	return a.binary(maxOf, a.divide(floorDiv, a.add(start, a.constant(-s)), -s), a.constant(0))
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
	start, step, _ := a.Recurrence(a.sub(a.modular(q), a.modular(p)), l)
	if s, _ := step.IsConst(); s == 1 || s == -1 {
		return a.wrap(asUnsigned, a.bits(p), a.scale(start, -s))
	}
	return nil
}

// maxSimulated bounds the iterations that are tried one by one.
const maxSimulated = 32

// simulate finds the short counts that wrapping hides from solve.
func (a *Analysis) simulate(l *loops.Loop, rel relation, x, y *Expr) *Expr {
	gap := a.sub(x, y)
	if gap == nil {
		return nil
	}
	for i := range int64(maxSimulated) {
		c, ok := a.substitute(gap, func(other *loops.Loop) *Expr {
			if other != l {
				return nil
			}
			return a.constant(i)
		}).IsConst()
		if !ok {
			break
		}
		if stays := [...]bool{eq: c == 0, ne: c != 0, lt: c < 0, le: c <= 0, gt: c > 0, ge: c >= 0}; !stays[rel] {
			return a.constant(i)
		}
	}
	return nil
}
