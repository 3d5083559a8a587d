package simd

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
)

// VaryingTogether is [Varying] for the statements in one vector loop, which pass values in private scalars. Such a scalar
// varies if anything that is stored in it does. Whatever runs under a guard that varies counts as varying too.
func VaryingTogether(stmts []*scop.Stmt, isPrivate func(*scop.Array) bool, moves func(*scop.Op) bool) map[*scop.Op]bool {
	varying := map[*scop.Op]bool{}
	scalars := map[*scop.Array]bool{}
	for known := -1; known < len(varying); {
		known = len(varying)
		for _, stmt := range stmts {
			for _, op := range stmt.Body {
				varies := slices.ContainsFunc(op.Operands(), func(operand *scop.Op) bool { return varying[operand] })
				switch a := op.Access; {
				case a != nil && isPrivate(a.Array):
					varies = varies || scalars[a.Array]
					scalars[a.Array] = varies
				case a != nil || op.Kind == scop.Affine:
					varies = varies || moves(op)
				}
				if varies {
					varying[op] = true
				}
			}
		}
	}
	return varying
}

// LanesTogether returns how many instances of each statement fill one register, or 1 if some cannot run in vectors.
// Period is as for [Interleaved].
func LanesTogether(stmts []*scop.Stmt, varying map[*scop.Op]bool, narrow Narrowing, period func(*scop.Op) int64, t target.Target) int {
	if len(stmts) == 0 || slices.ContainsFunc(stmts, func(stmt *scop.Stmt) bool { return !Fits(stmt, varying) }) {
		return 1
	}
	// Go's assembly cannot call a function, so no vector can be kept across a call.
	isCall := func(op *scop.Op) bool { return op.Kind == scop.Compute && !Widens(op.Instr) }
	if t.SimpleBackEnd && slices.ContainsFunc(stmts, func(stmt *scop.Stmt) bool { return slices.ContainsFunc(stmt.Body, isCall) }) {
		return 1
	}
	inVectors := maps.Clone(varying)
	for _, stmt := range stmts {
		for op := range IndexOps(stmt) {
			delete(inVectors, op)
		}
	}
	lanes := narrow.Lanes(Lanes(stmts[0], inVectors, t, true), t)
	for op := range varying {
		// Where whole pixels are the only alternative to single lanes, they must fit.
		if bits := int(period(op)) * op.Type.Bits(); t.SimpleBackEnd && bits > op.Type.Bits() && bits <= 32 && bits&(bits-1) == 0 {
			lanes = min(lanes, max(t.VectorBits/bits, 1))
		} else if t.SimpleBackEnd && period(op) == 3 && op.Type.Bits() <= 16 {
			lanes = min(lanes, max(t.VectorBits/(2*op.Type.Bits()), 1))
		}
	}
	return lanes
}

// MaxPanelBytes bounds the panel of one packed operand of a vector loop.
const MaxPanelBytes = 4 << 20

// CanRepeat reports whether an iteration with these accesses may run twice: it reads no array that it writes.
func CanRepeat(accesses []*scop.Access, isPrivate func(*scop.Array) bool) bool {
	return !slices.ContainsFunc(accesses, func(write *scop.Access) bool {
		isRead := func(a *scop.Access) bool { return a.Array == write.Array && a.Kind == scop.Read }
		return write.Kind != scop.Read && !isPrivate(write.Array) && (len(write.Array.InPlace) > 0 || slices.ContainsFunc(accesses, isRead))
	})
}

// A Form is one case of a piecewise subscript: its step from lane to lane, and how many parameters it has.
type Form struct {
	Step   int64
	Params int
}

// FormOf returns the form with the given coefficients of the parameters.
func FormOf(params []int64, step int64) Form {
	form := Form{Step: step}
	for _, coefficient := range params {
		if coefficient != 0 {
			form.Params++
		}
	}
	return form
}

// MainForm returns the index of the case that lanes follow away from the border, or -1. It is the only one that moves, as in a
// clamp. Of several it is the plainest that goes forwards: x, rather than the x - n of a wrap or the -x of a mirror.
func MainForm(forms []Form) int {
	if len(forms) == 0 {
		return -1
	}
	rank := func(f Form) int {
		switch {
		case f.Step == 0:
			return math.MaxInt
		case f.Step < 0:
			return math.MaxInt - 1
		}
		return f.Params
	}
	best := slices.MinFunc(forms, func(a, b Form) int { return cmp.Compare(rank(a), rank(b)) })
	first := slices.Index(forms, best)
	if best.Step == 0 || slices.ContainsFunc(forms[first+1:], func(f Form) bool { return rank(f) == rank(best) }) {
		return -1
	}
	return first
}
