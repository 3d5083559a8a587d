package transform

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// SimplifyLoops gives each loop a preheader, one latch, and exit blocks that only it branches to,
// except where that would split an edge of an exception or a computed goto. It erases
// unreachable blocks.
func SimplifyLoops(f *ir.Func) bool { return apply(f, simplifyLoops) }

func simplifyLoops(f *ir.Func) {
	before := f.Edits()
	forest := loops.New(f, removeUnreachable(f))
	for _, l := range forest.All {
		if l.Preheader() == nil {
			funnel(l.Header, "preheader", func(p *ir.Block) bool { return !l.Contains(p) })
		}
		if l.Latch() == nil {
			mergeLatches(l)
		}
	}
	if f.Edits() != before {
		forest = loops.New(f, dom.New(f))
	}
	for _, l := range slices.Backward(forest.All) {
		if height(l, forest) > maxHeight {
			continue
		}
		for _, exit := range l.Exits() {
			if !isDedicated(exit, l) {
				funnel(exit, "loopexit", l.Contains)
			}
		}
	}
}

// funnel sends the chosen predecessors of b through a new block, which it returns if it can be made.
func funnel(b *ir.Block, role string, chosen func(*ir.Block) bool) *ir.Block {
	preds := slices.DeleteFunc(slices.Clone(b.Preds()), func(p *ir.Block) bool { return !chosen(p) })
	if b.IsPad() || slices.ContainsFunc(preds, func(p *ir.Block) bool { return !redirectable(p) }) {
		return nil
	}
	return b.SplitPreds(preds, role)
}

func mergeLatches(l *loops.Loop) {
	latch := funnel(l.Header, "latch", l.Contains)
	if latch == nil {
		return
	}
	latch.MoveAfter(l.Latches[len(l.Latches)-1])
	for _, old := range l.Latches {
		if id := old.Term().Metadata.Get("llvm.loop"); id != nil {
			latch.Term().Metadata = latch.Term().Metadata.With("llvm.loop", id)
			old.Term().Metadata = old.Term().Metadata.With("llvm.loop", nil)
		}
	}
}

// An exitIndex holds the dedicated exits of a loop: those that only the loop branches to. None of
// them dominates another.
type exitIndex struct {
	dom       *dom.Tree
	dedicated []*ir.Block // in the preorder of dom
}

func newExitIndex(l *loops.Loop, exits []*ir.Block, d *dom.Tree) exitIndex {
	index := exitIndex{d, slices.DeleteFunc(slices.Clone(exits), func(exit *ir.Block) bool { return !isDedicated(exit, l) })}
	slices.SortFunc(index.dedicated, index.compare)
	return index
}

func isDedicated(exit *ir.Block, l *loops.Loop) bool {
	return !slices.ContainsFunc(exit.Preds(), func(p *ir.Block) bool { return !l.Contains(p) })
}

func (x exitIndex) compare(a, b *ir.Block) int {
	first, _ := x.dom.Span(a)
	second, _ := x.dom.Span(b)
	return first - second
}

// over returns the dedicated exit that dominates b, or nil.
func (x exitIndex) over(b *ir.Block) *ir.Block {
	i, found := slices.BinarySearchFunc(x.dedicated, b, x.compare)
	if !found {
		i--
	}
	if i >= 0 && x.dom.Dominates(x.dedicated[i], b) {
		return x.dedicated[i]
	}
	return nil
}
