// Package simd says how the operations of a statement run in vectors. The cost model and the code
// generator both go by it.
package simd

import (
	"slices"

	"github.com/facet/facet/internal/mathform"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
)

func fitsLane(t ir.Type) bool {
	switch t {
	case ir.I1, ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64:
		return true
	}
	return false
}

// Widens reports whether an instruction has a vector form that gives the same bits in each lane.
func Widens(in *ir.Instr) bool {
	if in.Intrinsic().Has(intrinsic.Lanewise) || mathform.Of(in) != nil {
		return true
	}
	switch in.Op {
	case ir.OpFNeg, ir.OpFreeze, ir.OpICmp, ir.OpFCmp, ir.OpSelect:
		return true
	}
	return in.Op.IsBinary() || in.Op.IsCast()
}

// IsSqrt reports whether an instruction calls the C library's square root, which sets errno for a
// negative number and otherwise does what the instruction does.
func IsSqrt(in *ir.Instr) bool {
	if in.Op != ir.OpCall || in.CalledFunc() == nil || !in.CalledFunc().IsDecl() || in.HasAttr("nobuiltin") {
		return false
	}
	name, sig := in.CalledFunc().Name(), in.CalledFunc().Sig()
	return name == "sqrt" && sig == ir.FuncType(ir.F64, ir.F64) || name == "sqrtf" && sig == ir.FuncType(ir.F32, ir.F32)
}

// Varying returns the operations whose results differ from lane to lane, given which loads, stores
// and affine values do.
func Varying(stmt *scop.Stmt, moves func(*scop.Op) bool) map[*scop.Op]bool {
	varying := map[*scop.Op]bool{}
	for _, op := range stmt.Body {
		if (op.Access != nil || op.Kind == scop.Affine) && moves(op) || slices.ContainsFunc(op.Args, func(arg *scop.Op) bool { return varying[arg] }) {
			varying[op] = true
		}
	}
	return varying
}

// IsPlainRead reports whether an operation is an exact load, without a guard, of an array that its statement does not write.
func IsPlainRead(op *scop.Op) bool {
	return op.Kind == scop.Load && op.Guard == nil && !op.Access.Approximate &&
		!slices.ContainsFunc(op.Access.Stmt.AccessesTo(op.Access.Array), func(a *scop.Access) bool { return a.Kind != scop.Read })
}

// IsPair reports whether an operation is a call that returns a complex number.
func IsPair(op *scop.Op) bool {
	return op.Kind == scop.Compute && op.Instr.IsCall() && op.Type == ir.StructType(ir.F64, ir.F64)
}

// Fits reports whether a statement can run in vectors of some width.
func Fits(stmt *scop.Stmt, varying map[*scop.Op]bool) bool {
	accesses := 0
	indices := IndexOps(stmt)
	for _, op := range stmt.Body {
		if op.Access != nil {
			accesses++
		}
		if slices.ContainsFunc(op.Args, IsPair) && (op.Kind != scop.Compute || op.Instr.Op != ir.OpExtractValue) {
			return false
		}
		isAddress := op.Type == ir.Ptr && indices[op] && op.Kind == scop.Compute && op.Instr.Op == ir.OpGEP
		if op.Type.IsVector() || op.Kind == scop.Store && !op.Access.HasSubscripts() || varying[op] && !fitsLane(op.Type) && !IsPair(op) && !isAddress {
			return false
		}
	}
	return accesses == len(stmt.Accesses) // no call makes one
}

// Lanes returns how many instances of a statement fill the target's vectors, or 1 if it cannot run
// in vectors. With single, no value takes more than one register.
func Lanes(stmt *scop.Stmt, varying map[*scop.Op]bool, t target.Target, single bool) int {
	widest := 8
	narrowest := 64
	indices := IndexOps(stmt)
	for op := range varying {
		if indices[op] {
			continue
		}
		widest = max(widest, op.Type.Bits())
		if t.SimpleBackEnd && DividesInDoubles(op) {
			widest = 64
		}
		if op.Access != nil && op.Type != ir.I1 {
			narrowest = min(narrowest, op.Type.Bits())
		}
	}
	switch {
	case t.VectorBits == 0 || !Fits(stmt, varying):
		return 1
	case !single && (!t.SimpleBackEnd && narrowest < min(widest, 32) || t.VectorBits < 256):
		// C widens narrow integers before it computes, and LLVM narrows them again where it can.
		// Short vectors go in pairs, or the loop's own instructions would set the pace.
		return 2 * t.VectorBits / widest
	}
	return t.VectorBits / widest
}
