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
		for _, b := range f.Blocks() {
			foldBranch(b)
		}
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

func foldBranch(b *ir.Block) {
	branch := b.Term()
	if !isConditional(branch) {
		return
	}
	if target := taken(branch, branch.Arg(0)); target != nil {
		jumpTo(b, target)
	} else if !slices.ContainsFunc(b.Succs(), func(s *ir.Block) bool { return s != b.Succs()[0] }) {
		jumpTo(b, b.Succs()[0])
	}
}

// jumpTo drops all the edges out of b but one to target.
func jumpTo(b, target *ir.Block) {
	old := b.Term()
	kept := slices.Index(old.Succs(), target)
	for i, s := range old.Succs() {
		if i != kept {
			s.RemovePhiEdge(b)
		}
	}
	old.Erase()
	emitJump(b, target, old)
}

// emitJump ends b with a jump that stands for the branch like.
func emitJump(b, target *ir.Block, like *ir.Instr) {
	jump := ir.NewBuilder(b).Br(target)
	jump.CopyLoc(like)
	jump.Metadata = jump.Metadata.With("llvm.loop", like.Metadata.Get("llvm.loop"))
}

func absorbSuccessors(b *ir.Block) {
	for b.Term().Op == ir.OpBr {
		s := b.Succs()[0]
		if s == b || len(s.Preds()) != 1 || s.AddressTaken() {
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
	if target == b || forest.IsHeader(target) {
		return
	}
	for _, p := range b.Preds() {
		// A phi cannot tell apart two edges from one block.
		if !redirectable(p) || forest.Of(p) != forest.Of(b) || target.First().Op == ir.OpPhi && slices.Contains(p.Succs(), target) {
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

// maxSpeculated bounds the instructions of one arm that run whichever way the branch went, and the
// selects that replace it.
const maxSpeculated = 4

// makeSelects removes the branch that ends head, if its arms are cheap and meet at once.
func makeSelects(head *ir.Block, forest *loops.Forest) {
	branch := head.Term()
	if branch.Op != ir.OpCondBr || isPredicted(branch) {
		return
	}
	var from, join [2]*ir.Block
	for i, arm := range branch.Succs() {
		from[i], join[i] = head, arm
		if len(arm.Preds()) == 1 && arm != head {
			if absorbSuccessors(arm); isCheapArm(arm) {
				from[i], join[i] = arm, arm.Succs()[0]
			}
		}
	}
	if join[0] != join[1] || from[0] == from[1] || forest.IsHeader(join[0]) {
		return
	}
	selects := 0
	for phi := range join[0].Phis() {
		if phi.IncomingFor(from[0]) != phi.IncomingFor(from[1]) {
			if selects++; selects > maxSpeculated || phi.Type().Kind() > ir.KindVector {
				return
			}
		}
	}
	for _, arm := range from {
		for arm != head && arm.First() != arm.Term() {
			arm.First().InsertBefore(branch)
		}
	}
	b := ir.BuilderBefore(branch)
	for phi := range join[0].Phis() {
		choice := b.Select(branch.Arg(0), phi.IncomingFor(from[0]), phi.IncomingFor(from[1]))
		if i := slices.Index(phi.IncomingBlocks(), head); i >= 0 {
			phi.SetArg(i, choice)
		} else {
			phi.AddIncoming(choice, head)
		}
	}
	branch.Erase()
	emitJump(head, join[0], branch)
	for _, arm := range from {
		if arm != head {
			arm.Erase()
		}
	}
}

// isPredicted reports whether the programmer or a profile has said which way a branch goes.
func isPredicted(branch *ir.Instr) bool {
	if cmp := ir.AsInstr(branch.Arg(0), ir.OpICmp); cmp != nil {
		if call := ir.AsInstr(cmp.Arg(0), ir.OpCall); call != nil && call.Intrinsic() == "expect" {
			return true
		}
	}
	return branch.Metadata.Get("prof") != nil
}

func isCheapArm(arm *ir.Block) bool {
	if arm.Term().Op != ir.OpBr || arm.AddressTaken() {
		return false
	}
	count := 0
	for in := arm.First(); in != arm.Term(); in = in.Next() {
		if count++; count > maxSpeculated || !isCheap(in) {
			return false
		}
	}
	return true
}

func isCheap(in *ir.Instr) bool {
	switch in.Op {
	case ir.OpFDiv, ir.OpFRem, ir.OpGEP: // Go's collector must not see an address outside its array
		return false
	case ir.OpCall:
		return slices.Contains([]string{"smin", "smax", "umin", "umax", "abs", "fabs"}, in.Intrinsic()) && isPlainCall(in)
	}
	return in.IsSpeculatable()
}
