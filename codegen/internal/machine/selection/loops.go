// Package selection holds the work on IR that the selectors of all instruction sets share.
package selection

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// HoistInvariants gives every loop a preheader, and moves there what the loop computes in the same way each time.
// Addresses stay with their accesses.
func HoistInvariants(f *ir.Func) *loops.Forest {
	for _, l := range loops.New(f, dom.New(f)).All {
		if l.Preheader() == nil {
			isLatch := func(b *ir.Block) bool { return slices.Contains(l.Latches, b) }
			l.Header.SplitPreds(slices.DeleteFunc(slices.Clone(l.Header.Preds()), isLatch), "preheader")
		}
	}
	forest := loops.New(f, dom.New(f))
	for _, b := range forest.Order() {
		for in := range b.Instrs() {
			if in.Op == ir.OpPhi || in.Op == ir.OpGEP || in.IsTerminator() || !in.IsSpeculatable() {
				continue
			}
			for l := forest.Of(b); l != nil && allInvariant(l, in.Args()); l = l.Parent {
				in.InsertBefore(l.Preheader().Term())
			}
		}
	}
	return forest
}

func allInvariant(l *loops.Loop, values []ir.Value) bool {
	return !slices.ContainsFunc(values, func(v ir.Value) bool { return !l.Invariant(v) })
}
