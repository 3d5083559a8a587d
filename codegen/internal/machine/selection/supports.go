package selection

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// Supports reports whether every [Selector] can translate in. Vectors may have up to 256 bits; see [SplitVectors].
func Supports(in *ir.Instr) bool { return SupportsUpTo(commonBits, in) }

// commonBits is the size of the widest vectors that every set takes.
const commonBits = 256

// SupportsUpTo is [Supports] for a set that takes vectors of so many bits.
func SupportsUpTo(bits int, in *ir.Instr) bool {
	args := in.Args()
	if in.Op == ir.OpCall || in.Op == ir.OpShuffleVector {
		args = args[:len(args)-1] // without the callee or the lanes to pick
	}
	if in.Type() != ir.Void && !fits(in.Type(), bits) || slices.ContainsFunc(args, func(v ir.Value) bool { return !isOperand(v, bits) }) {
		return false
	}
	isMask := func(t ir.Type) bool { return t.IsVector() && t.Elem() == ir.I1 }
	switch in.Op {
	case ir.OpFRem, ir.OpIntToPtr, ir.OpPtrToInt, ir.OpAddrSpaceCast:
		return false
	case ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem, ir.OpShl, ir.OpLShr, ir.OpAShr:
		return in.Type().Scalar() != ir.I1
	case ir.OpBitcast:
		return !isMask(in.Type()) && (!isMask(args[0].Type()) || in.Type().IsInt())
	case ir.OpLoad:
		return !isMask(in.Type())
	case ir.OpStore: // a pointer would need the collector's write barrier
		return !isMask(args[0].Type()) && !args[0].Type().IsPtr()
	case ir.OpExtractElement, ir.OpInsertElement:
		lane, ok := ir.AsInt(args[len(args)-1])
		if !ok {
			return in.Op == ir.OpExtractElement
		}
		return uint64(lane) < uint64(args[0].Type().Len())
	case ir.OpGEP:
		return in.ElemType == ir.I8 && len(args) == 2 && args[1].Type() == ir.I64
	case ir.OpCall:
		return supportsIntrinsic(in.Intrinsic(), in.Type(), args)
	case ir.OpFNeg, ir.OpFreeze, ir.OpICmp, ir.OpFCmp, ir.OpSelect, ir.OpShuffleVector, ir.OpPhi, ir.OpBr, ir.OpCondBr:
		return true
	}
	return in.Op.IsBinary() || in.Op.IsCast()
}

func isOperand(v ir.Value, bits int) bool {
	k, isConst := v.(*ir.Const)
	return fits(v.Type(), bits) && (!isConst || hasKnownBits(k))
}

// hasKnownBits is false for a constant that holds an address.
func hasKnownBits(k *ir.Const) bool {
	if k.Kind() != ir.ConstAggregate {
		return k.Kind() == ir.ConstInt || k.Kind() == ir.ConstFloat || k.IsZero() || k.IsUndef()
	}
	return !slices.ContainsFunc(k.Elems(), func(v ir.Value) bool {
		lane, isConst := v.(*ir.Const)
		return !isConst || !hasKnownBits(lane)
	})
}

func fits(t ir.Type, bits int) bool {
	if n := t.Len(); t.IsVector() && (n < 2 || n > bits/8 || n&(n-1) != 0 || t.Elem().IsPtr() || t.Bits() > bits) {
		return false
	}
	return slices.Contains([]ir.Type{ir.I1, ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64, ir.Ptr}, t.Scalar())
}

func supportsIntrinsic(id intrinsic.ID, t ir.Type, args []ir.Value) bool {
	switch id {
	case intrinsic.SMin, intrinsic.SMax, intrinsic.UMin, intrinsic.UMax,
		intrinsic.Minimum, intrinsic.Maximum, intrinsic.MinNum, intrinsic.MaxNum:
		return true
	case intrinsic.MaskedStore:
		return args[0].Type().Scalar() != ir.I1
	case intrinsic.MaskedLoad, intrinsic.Abs, intrinsic.CtPop, intrinsic.CtLZ, intrinsic.CtTZ, intrinsic.BSwap,
		intrinsic.FShl, intrinsic.FShr, intrinsic.UAddSat, intrinsic.USubSat,
		intrinsic.FMulAdd, intrinsic.FMA, intrinsic.Sqrt, intrinsic.FAbs, intrinsic.CopySign, intrinsic.Round,
		intrinsic.RInt, intrinsic.NearbyInt, intrinsic.RoundEven, intrinsic.Floor, intrinsic.Ceil, intrinsic.Trunc:
		return t.Scalar() != ir.I1
	}
	_, reduces := ir.StepOf(id)
	return reduces
}
