package scop

import (
	"slices"

	"github.com/facet/facet/ir"
)

// End returns the test that ends the statement's innermost loop, if that has its trips from data, and otherwise nil.
//
// The domain has as many iterations as the loop ever has. The test is Args[0] <= Args[1], of the loop's dimension and a value
// that stays the same along it. Where it fails the statement has no effect.
func (stmt *Stmt) End() *Op {
	i := slices.IndexFunc(stmt.Body, func(op *Op) bool { return op.Ends })
	if i < 0 {
		return nil
	}
	end := stmt.Body[i]
	isUnguarded := func(op *Op) bool {
		return op.hasEffect() && (op.Guard == nil || !slices.Contains(op.Guard.Conjuncts(), end))
	}
	if slices.ContainsFunc(stmt.Body, isUnguarded) {
		return nil
	}
	return end
}

// Conjuncts returns the conditions that must all hold for a guard to.
func (op *Op) Conjuncts() []*Op {
	if op.Kind != Compute {
		return []*Op{op}
	}
	isAnd := op.Instr.Op == ir.OpAnd || op.Instr.Op == ir.OpSelect && op.Args[2].Value == ir.Value(ir.Bool(false))
	if !isAnd {
		return []*Op{op}
	}
	return append(op.Args[0].Conjuncts(), op.Args[1].Conjuncts()...)
}
