package codegen

import (
	"slices"

	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/ir"
)

func isLifetimeMarker(in *ir.Instr) bool {
	return in.Intrinsic() == "lifetime.start" || in.Intrinsic() == "lifetime.end"
}

func isSameObject(in *ir.Instr) bool { return in.Op == ir.OpGEP || in.Op == ir.OpBitcast }

// removeLifetimeMarkers makes each object with a marker in the region live throughout the function, since generated code
// has no markers.
func (r region) removeLifetimeMarkers() {
	var objects []ir.Value
	for _, b := range r.Blocks {
		for in := range b.Instrs() {
			if isLifetimeMarker(in) {
				object := in.CallArgs()[len(in.CallArgs())-1]
				for part, ok := object.(*ir.Instr); ok && isSameObject(part); part, ok = object.(*ir.Instr) {
					object = part.Arg(0)
				}
				objects = append(objects, object)
				in.Erase()
			}
		}
	}
	for seen := map[ir.Value]bool{}; len(objects) > 0; objects = objects[1:] {
		if _, local := objects[0].(*ir.Instr); !local || seen[objects[0]] {
			continue
		}
		seen[objects[0]] = true
		for _, use := range slices.Clone(objects[0].Uses()) {
			if isLifetimeMarker(use.User) {
				use.User.Erase()
			} else if isSameObject(use.User) {
				objects = append(objects, use.User)
			}
		}
	}
}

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

// expectShortLoops marks the original's loops, since that version now serves mostly small sizes.
func (r region) expectShortLoops(entry *ir.Block) {
	latches := map[*ir.Block][]*ir.Instr{} // by header
	onPath := map[*ir.Block]bool{}
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		onPath[b] = true
		for _, next := range b.Succs() {
			if backwards, seen := onPath[next]; backwards {
				latches[next] = append(latches[next], b.Term())
			} else if !seen && r.inside[next] {
				visit(next)
			}
		}
		if onPath[b] = false; len(latches[b]) > 0 {
			hint.Short(latches[b])
		}
	}
	visit(entry)
}
