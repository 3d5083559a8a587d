package simd

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
)

// Gate returns the guard without which a statement has no effect, or nil. If it is the same in all iterations of
// a vector loop, it is tested once, before the loop.
func Gate(stmt *scop.Stmt) (gate *scop.Op) {
	for _, op := range stmt.Body {
		if op.Kind == scop.Store || op.Kind == scop.Compute && !op.Instr.IsSpeculatable() {
			if op.Guard == nil || gate != nil && op.Guard != gate {
				return nil
			}
			gate = op.Guard
		}
	}
	return gate
}

// MaxSifted is the most lanes that are sifted at once. Their outcomes are the bits of an integer.
const MaxSifted = 32

// Sifts reports whether a vector loop does without masks, since they are slow or missing. It computes the gate in
// lanes; if all pass, they run as a vector, and otherwise those that do run one by one.
//
// Work that goes by lane anyway is not sifted: where the data select most instances, nothing would repay the sifting.
func Sifts(stmt *scop.Stmt, varying map[*scop.Op]bool, t target.Target, isScattered func(*scop.Op) bool) bool {
	gate := Gate(stmt)
	if !varying[gate] {
		return false
	}
	const cyclesPerLane = 2 // that a masked store may take
	sifts := false
	for _, op := range stmt.Body {
		switch {
		case !varying[op] || gate.Needs(op):
		case op.Kind == scop.Compute && GoesByLane(op, t.Core), op.Access != nil && isScattered(op):
			return false
		case op.Kind == scop.Store && t.Core.MaskedStore > cyclesPerLane*float64(t.VectorBits/op.Type.Bits()):
			sifts = true
		case op.Access != nil && op.Guard != nil && !t.Core.HasMasks(op.Type.Bits()):
			sifts = true
		}
	}
	return sifts
}

// GoesByLane reports whether the processor must take a vector apart for an operation.
func GoesByLane(op *scop.Op, core target.Core) bool {
	switch op.Instr.Op {
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		return !DividesInHalf(op) && (op.Type == ir.I64 || !HasConstantDivisor(op))
	case ir.OpSIToFP, ir.OpUIToFP, ir.OpFPToSI, ir.OpFPToUI:
		return !core.WideMultiply && (op.Type == ir.I64 || op.Args[0].Type == ir.I64) && !ConvertsCoordinate(op)
	case ir.OpFRem:
		return true
	}
	return op.Instr.IsCall() && !Widens(op.Instr) && !IsSqrt(op.Instr)
}
