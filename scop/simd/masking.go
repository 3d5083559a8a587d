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

// A Masking is how a vector loop heeds guards that differ from lane to lane.
type Masking uint8

const (
	// Masks computes every lane, and loads and stores under masks.
	Masks Masking = iota
	// SiftsSome computes the gate in lanes. If all pass it, they run as a vector; otherwise those that do run one by one.
	SiftsSome
	// SiftsAll runs the lanes that pass the gate one by one, however many they are.
	SiftsAll
)

// MaxSifted is the most lanes that are sifted at once. Their outcomes are the bits of an integer.
const MaxSifted = 32

// MaskingOf chooses the way that is least likely to lose to the source, whichever instances the data select.
// Masks are for work that costs no more in a vector than in a single lane.
func MaskingOf(stmt *scop.Stmt, varying map[*scop.Op]bool, t target.Target, isScattered func(*scop.Op) bool) Masking {
	gate := Gate(stmt)
	if !varying[gate] {
		return Masks
	}
	// A masked store may take so many cycles for each of its lanes.
	const cyclesPerLane = 2
	masking := Masks
	for _, op := range stmt.Body {
		switch {
		case !varying[op] || gate.Needs(op):
		case op.Kind == scop.Compute && GoesByLane(op, t.Core), op.Access != nil && isScattered(op):
			return SiftsAll
		case op.Kind == scop.Store && t.Core.MaskedStore > cyclesPerLane*float64(t.VectorBits/op.Type.Bits()):
			masking = SiftsSome
		case op.Access != nil && op.Guard != nil && !t.Core.HasMasks(op.Type.Bits()):
			masking = SiftsSome
		}
	}
	return masking
}

// GoesByLane reports whether the processor must take a vector apart for an operation.
func GoesByLane(op *scop.Op, core target.Core) bool {
	switch op.Instr.Op {
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		_, byConstant := op.Args[1].Value.(*ir.Const)
		return op.Type == ir.I64 || !byConstant
	case ir.OpSIToFP, ir.OpUIToFP, ir.OpFPToSI, ir.OpFPToUI:
		return !core.WideMultiply && (op.Type == ir.I64 || op.Args[0].Type == ir.I64)
	case ir.OpFRem:
		return true
	}
	return op.Instr.IsCall() && !Widens(op.Instr) && !IsSqrt(op.Instr)
}
