package transform

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// removeUnreachable erases the blocks that the entry cannot reach, and returns the dominator tree.
func removeUnreachable(f *ir.Func) *dom.Tree {
	d := dom.New(f)
	for _, b := range f.Blocks() {
		switch {
		case d.Reachable(b):
		case !b.AddressTaken():
			b.Erase()
		case b.First().Op != ir.OpUnreachable:
			for _, s := range b.Succs() {
				s.RemovePhiEdge(b)
			}
			for b.Last() != nil {
				b.Last().Erase()
			}
			ir.NewBuilder(b).Unreachable()
		}
	}
	return d
}

// SimplifyCFG folds branches whose outcome is known, also where that depends on the predecessor,
// turns short conditionals into selects, and removes empty and unreachable blocks. It keeps the
// preheaders, latches and exit blocks of loops, and does not rotate them.
func SimplifyCFG(f *ir.Func) bool { return apply(f, simplifyCFG) }

func simplifyCFG(f *ir.Func) {
	for range maxRounds {
		before := f.Edits()
		foldBranches(f)
		d := removeUnreachable(f)
		forest := loops.New(f, d)
		if !threadJumps(f, d, forest) {
			// Going backwards, inner conditionals become selects before those around them.
			for _, b := range slices.Backward(d.Order()) {
				if b.Func() != nil {
					makeSelects(b, forest)
				}
			}
			for _, b := range d.Order() {
				if b.Func() != nil {
					absorbSuccessors(b)
					bypass(b, forest)
				}
			}
		}
		if f.Edits() == before {
			return
		}
	}
	removeUnreachable(f)
}

// taken returns where a conditional branch or switch goes if its operand is v, or nil.
func taken(branch *ir.Instr, v ir.Value) *ir.Block {
	c, ok := ir.AsInt(v)
	switch {
	case !ok:
		return nil
	case branch.Op == ir.OpCondBr && c == 0:
		return branch.Succs()[1]
	case branch.Op == ir.OpCondBr:
		return branch.Succs()[0]
	}
	return branch.Succs()[1+slices.Index(branch.Args()[1:], v)]
}

func isConditional(in *ir.Instr) bool { return in.Op == ir.OpCondBr || in.Op == ir.OpSwitch }

// foldBranches turns the branches that can go only one way into jumps.
func foldBranches(f *ir.Func) {
	var forest *loops.Forest // seldom needed
	for _, b := range f.Blocks() {
		branch := b.Term()
		if !isConditional(branch) {
			continue
		}
		target := taken(branch, branch.Arg(0))
		if target == nil && !slices.ContainsFunc(b.Succs(), func(s *ir.Block) bool { return s != b.Succs()[0] }) {
			target = b.Succs()[0]
		}
		if target == nil {
			continue
		}
		if forest == nil && branch.Metadata.Get("llvm.loop") != nil {
			forest = loops.New(f, dom.New(f))
		}
		id := loopID(branch, target, forest)
		jump := jumpTo(b, target)
		jump.Metadata = jump.Metadata.With("llvm.loop", id)
	}
}

// loopID returns the loop metadata of branch if it describes the edge to target. On an edge out of
// the loop, its promises would pass to the loop around.
func loopID(branch *ir.Instr, target *ir.Block, forest *loops.Forest) *ir.Node {
	if id := branch.Metadata.Get("llvm.loop"); id != nil && forest.IsHeader(target) && forest.Of(target) == forest.Of(branch.Block()) {
		return id
	}
	return nil
}

// jumpTo drops all the edges out of b but one to target.
func jumpTo(b, target *ir.Block) *ir.Instr {
	old := b.Term()
	kept := slices.Index(old.Succs(), target)
	for i, s := range old.Succs() {
		if i != kept {
			s.RemovePhiEdge(b)
		}
	}
	old.Erase()
	return emitJump(b, target, old)
}

// emitJump ends b with a jump that stands for the branch like.
func emitJump(b, target *ir.Block, like *ir.Instr) *ir.Instr {
	jump := ir.NewBuilder(b).Br(target)
	jump.CopyLoc(like)
	return jump
}

func absorbSuccessors(b *ir.Block) {
	for b.Term().Op == ir.OpBr {
		s := b.Succs()[0]
		if s == b || len(s.Preds()) != 1 || s.AddressTaken() || slices.ContainsFunc(s.Succs(), isCrowded) {
			return
		}
		b.Absorb(s)
	}
}

// redirectable reports whether the edges out of b can be given other targets.
func redirectable(b *ir.Block) bool { return b.Term().Op != ir.OpOther && b.Term().Op != ir.OpCallBr }

// bypass erases b if it holds nothing but a jump and no loop needs it.
func bypass(b *ir.Block, forest *loops.Forest) {
	if b.First().Op != ir.OpBr || b.AddressTaken() || len(b.Preds()) == 0 || forest.IsHeader(b) {
		return
	}
	target := b.Succs()[0]
	if target == b || forest.IsHeader(target) || isCrowded(b) || isCrowded(target) {
		return
	}
	for _, p := range b.Preds() {
		// A phi cannot tell apart two edges from one block.
		if !redirectable(p) || isCrowded(p) || forest.Of(p) != forest.Of(b) ||
			target.First().Op == ir.OpPhi && slices.Contains(p.Succs(), target) {
			return
		}
	}
	for phi := range target.Phis() {
		v := phi.IncomingFor(b)
		for _, p := range b.Preds() {
			phi.AddIncoming(v, p)
		}
	}
	for len(b.Preds()) > 0 {
		b.Preds()[len(b.Preds())-1].ReplaceSucc(b, target)
	}
	b.Erase()
}
