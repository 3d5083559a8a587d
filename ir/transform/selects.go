package transform

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/intrinsic"
)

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
	if join[0] != join[1] || from[0] == from[1] || forest.IsHeader(join[0]) || isCrowded(join[0]) {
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
			speculate(arm.First(), branch)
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
		if call := ir.AsInstr(cmp.Arg(0), ir.OpCall); call != nil && call.Intrinsic() == intrinsic.Expect {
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
		id := in.Intrinsic()
		_, isExtreme := ir.WinsBy(id)
		return (isExtreme || id == intrinsic.Abs || id == intrinsic.FAbs) && isPlainCall(in)
	}
	return in.IsSpeculatable()
}
