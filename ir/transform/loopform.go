package transform

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// SimplifyLoops gives each loop a preheader, one latch, and exit blocks that only it branches to,
// except where that would split an edge of an exception or a computed goto.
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
		for _, exit := range l.Exits() {
			if slices.ContainsFunc(exit.Preds(), func(p *ir.Block) bool { return !l.Contains(p) }) {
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

// LCSSA makes every value that is used after its loop pass through a phi in an exit block. It
// keeps the control-flow graph.
func LCSSA(f *ir.Func) bool { return apply(f, closeLoops) }

func closeLoops(f *ir.Func) {
	d := dom.New(f)
	forest := loops.New(f, d)
	closeLoop := func(l *loops.Loop) (slots []*ir.Instr) {
		exits := l.Exits()
		for _, b := range l.Blocks() {
			for in := range b.Instrs() {
				if slot := closeValue(in, l, exits, d); slot != nil {
					slots = append(slots, slot)
				}
			}
		}
		return slots
	}
	// The exit of one loop may lie in another, which the new phi must then leave in the same way.
	for range len(forest.All) {
		before := f.Edits()
		if innermostFirst(f, d, forest, closeLoop); f.Edits() == before {
			return
		}
	}
}

// innermostFirst visits the loops by decreasing depth. The variables that the visits of one depth
// return are promoted together, before the next depth sees the phis that this makes.
func innermostFirst(f *ir.Func, d *dom.Tree, forest *loops.Forest, visit func(*loops.Loop) []*ir.Instr) {
	byDepth := slices.Clone(forest.All)
	slices.SortStableFunc(byDepth, func(x, y *loops.Loop) int { return y.Depth - x.Depth })
	var slots []*ir.Instr
	for i, l := range byDepth {
		slots = append(slots, visit(l)...)
		if i+1 == len(byDepth) || byDepth[i+1].Depth != l.Depth {
			promote(f, d, slots)
			slots = nil
		}
	}
}

// closeValue passes in to the uses after l through phis and a new variable, which it returns.
func closeValue(in *ir.Instr, l *loops.Loop, exits []*ir.Block, d *dom.Tree) *ir.Instr {
	inside := func(use ir.Use) bool { return l.Contains(use.Block()) || !d.Reachable(use.Block()) }
	if in.Type().Kind() == ir.KindOther || !slices.ContainsFunc(in.Uses(), func(use ir.Use) bool { return !inside(use) }) {
		return nil
	}
	slot := newSlot(in, in.Type())
	for _, exit := range exits {
		// The result of an invoke does not exist where it unwinds to.
		if !d.Dominates(in.Block(), exit) || in.IsTerminator() && !d.Dominates(in.Succs()[0], exit) {
			continue
		}
		b := ir.BuilderBefore(firstOrdinary(exit))
		phi := b.Phi(in.Type())
		phi.Name = in.Name
		for _, p := range exit.Preds() {
			phi.AddIncoming(in, p)
		}
		b.Store(phi, slot)
	}
	reload(slices.DeleteFunc(slices.Clone(in.Uses()), inside), slot)
	return slot
}
