package ir

import (
	"slices"
	"strconv"

	"github.com/facet/facet/ir/intrinsic"
)

// typeSuffix spells t as the names of overloaded intrinsics do.
func typeSuffix(t Type) string {
	switch {
	case t.IsVector():
		return "v" + strconv.Itoa(t.Len()) + typeSuffix(t.Elem())
	case t.IsPtr():
		return "p" + strconv.Itoa(t.AddrSpace())
	case t.String() == "bfloat":
		return "bf16"
	case t.String() == "ppc_fp128":
		return "ppcf128"
	case t.IsFloat():
		return "f" + strconv.Itoa(t.Bits())
	}
	return t.String()
}

// overloadedName returns llvm.BASE, with a suffix for each overloaded type.
func overloadedName(base string, overloads []Type) string {
	name := "llvm." + base
	for _, t := range overloads {
		name += "." + typeSuffix(t)
	}
	return name
}

// intrinsicEffects returns what a modelled intrinsic may do to memory.
func intrinsicEffects(id intrinsic.ID) (e Effects) {
	if id.Has(intrinsic.Reads) {
		e.Args |= Reads
	}
	if id.Has(intrinsic.Writes) {
		e.Args |= Writes
	}
	if id.Has(intrinsic.Anchored) {
		e.Inaccessible = ReadsWrites
	}
	return e
}

// mayHaveType reports whether the function type sig has one of the intrinsic's forms.
func mayHaveType(id intrinsic.ID, sig Type) bool {
	fits := func(letter byte, t Type) bool {
		switch scalar := t.Scalar(); {
		case letter == '?' || t.Kind() == KindOther:
			return true
		case letter == 'p':
			return scalar.IsPtr()
		case letter == 'f':
			return scalar.IsFloat() && t == sig.Result()
		default:
			return scalar.IsInt() && (letter == 'n' || t == sig.Result())
		}
	}
	for _, form := range id.Forms() {
		if fits(form[0], sig.Result()) && slices.EqualFunc([]byte(form[2:]), sig.Params(), fits) {
			return true
		}
	}
	return false
}

// WinsBy returns the comparison by which the first operand of an integer minimum or maximum is the result. It reports
// false for other intrinsics.
func WinsBy(id intrinsic.ID) (Pred, bool) {
	switch id {
	case intrinsic.SMin:
		return SLE, true
	case intrinsic.SMax:
		return SGE, true
	case intrinsic.UMin:
		return ULE, true
	case intrinsic.UMax:
		return UGE, true
	}
	return 0, false
}

// ExtremeBy returns the intrinsic that does "x pred y ? x : y", or intrinsic.None.
func ExtremeBy(pred Pred) intrinsic.ID {
	switch pred {
	case SLT, SLE:
		return intrinsic.SMin
	case SGT, SGE:
		return intrinsic.SMax
	case ULT, ULE:
		return intrinsic.UMin
	case UGT, UGE:
		return intrinsic.UMax
	}
	return intrinsic.None
}

// CheckedOp returns the arithmetic of an intrinsic that also tells whether it overflowed. It reports false for others.
func CheckedOp(id intrinsic.ID) (op Op, signed, ok bool) {
	switch id {
	case intrinsic.SAddOverflow, intrinsic.UAddOverflow:
		return OpAdd, id == intrinsic.SAddOverflow, true
	case intrinsic.SSubOverflow, intrinsic.USubOverflow:
		return OpSub, id == intrinsic.SSubOverflow, true
	case intrinsic.SMulOverflow, intrinsic.UMulOverflow:
		return OpMul, id == intrinsic.SMulOverflow, true
	}
	return 0, false, false
}

// A Step is how a reduction joins two lanes: by a binary Op, or by OpCall of an intrinsic.
type Step struct {
	Op        Op
	Intrinsic intrinsic.ID
}

var steps = map[intrinsic.ID]Step{
	intrinsic.ReduceAdd:      {Op: OpAdd},
	intrinsic.ReduceMul:      {Op: OpMul},
	intrinsic.ReduceAnd:      {Op: OpAnd},
	intrinsic.ReduceOr:       {Op: OpOr},
	intrinsic.ReduceXor:      {Op: OpXor},
	intrinsic.ReduceFAdd:     {Op: OpFAdd},
	intrinsic.ReduceFMul:     {Op: OpFMul},
	intrinsic.ReduceSMin:     {OpCall, intrinsic.SMin},
	intrinsic.ReduceSMax:     {OpCall, intrinsic.SMax},
	intrinsic.ReduceUMin:     {OpCall, intrinsic.UMin},
	intrinsic.ReduceUMax:     {OpCall, intrinsic.UMax},
	intrinsic.ReduceFMin:     {OpCall, intrinsic.MinNum},
	intrinsic.ReduceFMax:     {OpCall, intrinsic.MaxNum},
	intrinsic.ReduceFMinimum: {OpCall, intrinsic.Minimum},
	intrinsic.ReduceFMaximum: {OpCall, intrinsic.Maximum},
}

// StepOf returns the step of a reduction. It reports false for other intrinsics.
func StepOf(reduction intrinsic.ID) (Step, bool) {
	step, ok := steps[reduction]
	return step, ok
}

// Reduction returns the reduction that has this step, or intrinsic.None.
func (s Step) Reduction() intrinsic.ID {
	for id, step := range steps {
		if step == s {
			return id
		}
	}
	return intrinsic.None
}
