// Package selection holds the work on IR that the selectors of all instruction sets share.
package selection

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// AddPreheaders gives every loop a preheader, and returns the loops.
func AddPreheaders(f *ir.Func) *loops.Forest {
	forest := loops.New(f, dom.New(f))
	if !slices.ContainsFunc(forest.All, func(l *loops.Loop) bool { return l.Preheader() == nil }) {
		return forest
	}
	for _, l := range forest.All {
		if l.Preheader() == nil {
			isLatch := func(b *ir.Block) bool { return slices.Contains(l.Latches, b) }
			l.Header.SplitPreds(slices.DeleteFunc(slices.Clone(l.Header.Preds()), isLatch), "preheader")
		}
	}
	return loops.New(f, dom.New(f))
}

// Loops are those of a function that is ready for selection.
type Loops struct {
	*loops.Forest
	tree *dom.Tree
}

// Prepare gives every loop a preheader, and moves there what the loop computes in the same way each time.
// Addresses stay with their accesses.
func Prepare(f *ir.Func) Loops {
	all := Loops{AddPreheaders(f), dom.New(f)}
	for _, b := range all.Order() {
		for in := range b.Instrs() {
			if in.Op == ir.OpPhi || in.Op == ir.OpGEP || in.IsTerminator() || !in.IsSpeculatable() {
				continue
			}
			for l := all.Repeating(b); l != nil && allInvariant(l, in.Args()); l = all.Repeating(l.Preheader()) {
				in.InsertBefore(l.Preheader().Term())
			}
		}
	}
	return all
}

// Repeating returns the loop around b if work is worth moving from b to before it, and otherwise nil. It is if the loop
// is an innermost one or runs b in every trip, unless it repeats only after a pause.
func (all Loops) Repeating(b *ir.Block) *loops.Loop {
	l := all.Of(b)
	if l == nil || len(l.Children) == 0 {
		return l
	}
	if slices.ContainsFunc(l.Latches, func(latch *ir.Block) bool { return isPause(latch) || !all.tree.Dominates(b, latch) }) {
		return nil
	}
	return l
}

// isPause reports whether b begins or ends with a pause.
func isPause(b *ir.Block) bool {
	last := b.Term().Prev()
	return last != nil && (PrimitiveOf(b.First()) == Pause || PrimitiveOf(last) == Pause)
}

func allInvariant(l *loops.Loop, values []ir.Value) bool {
	return !slices.ContainsFunc(values, func(v ir.Value) bool { return !l.Invariant(v) })
}

// Weights returns, by block ID, how much each block should count when registers are handed out. It is zero for a pause.
//
// Depth would mislead: the loops at the edge of a tile lie deeper than the tile's own. So all innermost loops count
// alike, and another loop counts the less, the more levels of loops it holds.
func (all Loops) Weights(f *ir.Func) []float64 {
	const innermost, perLevel = 1 << 16, 8
	ofLoop := slices.Repeat([]float64{innermost}, len(all.All))
	for _, l := range slices.Backward(all.All) {
		if l.Parent != nil {
			ofLoop[l.Parent.Index] = min(ofLoop[l.Parent.Index], ofLoop[l.Index]/perLevel)
		}
	}
	outside := slices.Min(append(ofLoop, innermost)) / perLevel
	weights := make([]float64, f.NumBlocks())
	for _, b := range all.Order() {
		switch l := all.Of(b); {
		case isPause(b):
		case l == nil:
			weights[b.ID()] = outside
		default:
			weights[b.ID()] = ofLoop[l.Index]
		}
	}
	return weights
}
