package simd

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
)

// Neighbours returns the loads of a statement that a gather fetches together with op, in the order of memory, or nil.
// They lie side by side and fill an integer, as in[at] and in[at + 1] do, or the channels of a pixel at a place from data.
func Neighbours(op *scop.Op, lanes int, t target.Target) []*scop.Op {
	stmt := op.Access.Stmt
	array := op.Access.Array
	isWritten := len(array.InPlace) > 0 || slices.ContainsFunc(stmt.AccessesTo(array), func(a *scop.Access) bool { return a.Kind != scop.Read })
	if op.Kind != scop.Load || len(op.Access.Loose) == 0 || op.Type != array.Elem || op.Type.Bits() < 8 || isWritten {
		return nil
	}
	at := map[int64]*scop.Op{0: op}
	for _, other := range stmt.Body {
		if other.Kind != scop.Load || other.Guard != op.Guard || other.Type != op.Type {
			continue
		}
		if offset, ok := distance(op, other); ok && at[offset] == nil {
			at[offset] = other
		}
	}
	first := int64(0)
	for at[first-1] != nil {
		first--
	}
	// Each group is as long as it can be, from the first of the run on.
	most := min(64, t.WidestVector()/lanes) / op.Type.Bits()
	for most > 1 {
		var group []*scop.Op
		for i := range int64(most) {
			group = append(group, at[first+i])
		}
		switch {
		case slices.Contains(group, nil):
			most /= 2
		case slices.Contains(group, op):
			return group
		default:
			first += int64(most)
		}
	}
	return nil
}

// ConvertsCoordinate reports whether an operation converts between a float and a 64-bit integer that come from counters alone.
// Such a value nearly always fits 32 bits, for which all processors have a vector form.
func ConvertsCoordinate(op *scop.Op) bool {
	in := op.Instr
	isWide := in.Op == ir.OpSIToFP && op.Args[0].Type == ir.I64 || in.Op == ir.OpFPToSI && op.Type == ir.I64
	return isWide && isCoordinate(op.Args[0], maxCoordinateDepth)
}

// maxCoordinateDepth bounds the operations from a counter to a coordinate.
const maxCoordinateDepth = 8

func isCoordinate(op *scop.Op, depth int) bool {
	if op.Kind != scop.Compute {
		return op.Kind == scop.Affine || op.Kind == scop.Invariant
	}
	// Products and shifts of integers make hashes, which are large.
	switch in := op.Instr; {
	case op.Type.IsFloat(), in.Op == ir.OpFPToSI, in.Op == ir.OpAdd, in.Op == ir.OpSub, in.Op == ir.OpSelect, in.Op == ir.OpICmp, in.Op == ir.OpFCmp,
		in.Op == ir.OpSExt, in.Intrinsic() == intrinsic.SMin, in.Intrinsic() == intrinsic.SMax:
		return depth > 0 && !slices.ContainsFunc(op.Args, func(arg *scop.Op) bool { return !isCoordinate(arg, depth-1) })
	}
	return false
}
