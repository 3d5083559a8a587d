package inliner

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
)

// LLVM replaces pow(x, 2) by x*x, and sinf(0.5) by a number of its own, whose last bits may differ from the
// library's. Inlining must not hand it a constant that the plain build would have kept from it.

// surelyInlined is the size up to which LLVM inlines a function without loops by itself.
const surelyInlined = 40

// A paramSet has a bit for each parameter. Those past the 63rd share the last.
type paramSet uint64

func paramBit(i int) paramSet { return 1 << min(i, 63) }

// foldableParams returns the parameters of f that alone decide an operand of an inexact function.
func foldableParams(f *ir.Func) (set paramSet) {
	for in := range f.Instrs() {
		if !isInexact(in) {
			continue
		}
		for _, operand := range in.CallArgs() {
			if params, fixed := sources(operand, maxSourceDepth); fixed {
				set |= params
			}
		}
	}
	return set
}

// mayBeConstantAt reports whether a call passes one of the parameters something that is a constant, or
// may turn out to be one once its own function has been inlined.
func (set paramSet) mayBeConstantAt(call *ir.Instr) bool {
	for i, arg := range call.CallArgs() {
		if set&paramBit(i) == 0 {
			continue
		}
		if _, fixed := sources(arg, maxSourceDepth); fixed {
			return true
		}
	}
	return false
}

// isInexact reports whether in calls a mathematical function whose rounding no standard fixes.
func isInexact(in *ir.Instr) bool {
	name, isLibm := effects.Libm(in)
	if !isLibm {
		name = in.Intrinsic().String()
	}
	switch name {
	case "pow", "exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "cbrt", "erf",
		"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh":
		return true
	}
	return false
}

// maxSourceDepth bounds the arithmetic that is looked through.
const maxSourceDepth = 8

// sources reports whether v is arithmetic on parameters and constants alone, and on which parameters.
func sources(v ir.Value, depth int) (set paramSet, fixed bool) {
	switch v := v.(type) {
	case *ir.Param:
		return paramBit(v.Index()), true
	case *ir.Instr:
		if depth == 0 || v.Op == ir.OpPhi || v.MayRead() {
			return 0, false
		}
		for _, arg := range v.Args() {
			params, fixed := sources(arg, depth-1)
			if !fixed {
				return 0, false
			}
			set |= params
		}
	}
	return set, true
}
