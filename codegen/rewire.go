package codegen

import (
	"slices"

	"github.com/facet/facet/ir"
)

// splitEntry moves the entry's code to a new block, which it returns and which takes the entry's place in the region.
// The old block keeps the edges from outside, and the frame slots.
func (r region) splitEntry() *ir.Block {
	guard := r.Entry
	var slots []*ir.Instr
	for in := range guard.Instrs() {
		if isFrameSlot(in) {
			slots = append(slots, in)
		}
	}
	header := guard.SplitBefore(guard.FirstNonPhi(), guard.String()+".original")
	for _, slot := range slots {
		slot.InsertBefore(guard.Term())
	}
	delete(r.inside, guard)
	r.inside[header] = true
	for _, pred := range slices.Clone(guard.Preds()) {
		if r.inside[pred] {
			pred.ReplaceSucc(guard, header)
		}
	}
	// The phis move with the code, since other models may name them.
	for _, phi := range slices.Backward(slices.Collect(guard.Phis())) {
		header.Prepend(phi)
		outer := ir.NewBuilder(guard).Phi(phi.Type())
		for i := len(phi.Args()) - 1; i >= 0; i-- {
			if v, from := phi.Incoming(i); !r.inside[from] {
				outer.AddIncoming(v, from)
				phi.RemoveIncoming(i)
			}
		}
		phi.AddIncoming(outer, guard)
		if v := onlyValue(outer); v != nil {
			outer.ReplaceAllUsesWith(v)
			outer.Erase()
		}
	}
	return header
}

// leave ends the generated path, where b stands.
func (r region) leave(b *ir.Builder, results []ir.Value) {
	done := b.Block()
	if r.Exit == nil {
		if r.Func.Sig().Result() == ir.Void {
			b.Ret(nil)
		} else {
			b.Ret(results[0])
		}
		return
	}
	b.Br(r.Exit)
	for phi := range r.Exit.Phis() {
		if i, listed := r.liveOut[phi]; listed {
			phi.AddIncoming(results[i], done)
		} else {
			phi.AddIncoming(r.arriving(phi), done)
		}
	}
}
