package codegen

import (
	"slices"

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

// mergeAll hands the results to the uses after the region.
func (r region) mergeAll(results []ir.Value, done *ir.Block) {
	for _, in := range r.handedOver {
		r.merge(in, results[r.liveOut[in]], done)
	}
}

// merge makes each use of original outside the region take result instead when control came through done.
//
// It walks back from the uses to the two definitions, puts a phi in each block on the way, and then removes the phis
// that merge only one value.
func (r region) merge(original *ir.Instr, result ir.Value, done *ir.Block) {
	atEnd := map[*ir.Block]ir.Value{done: result}
	var phis []*ir.Instr
	valueIn := func(b *ir.Block) ir.Value {
		if r.inside[b] {
			return original
		}
		if atEnd[b] == nil {
			phi := ir.NewBuilder(b).Phi(original.Type())
			phi.Name, atEnd[b], phis = original.Name, phi, append(phis, phi)
		}
		return atEnd[b]
	}
	for _, use := range slices.Clone(original.Uses()) {
		use.User.SetArg(use.Index, valueIn(use.Block()))
	}
	for i := 0; i < len(phis); i++ {
		for _, pred := range phis[i].Block().Preds() {
			phis[i].AddIncoming(valueIn(pred), pred)
		}
	}
	added := map[*ir.Instr]bool{}
	for _, phi := range phis {
		added[phi] = true
	}
	for work := phis; len(work) > 0; {
		phi := work[len(work)-1]
		work = work[:len(work)-1]
		if v := onlyValue(phi); v != nil && added[phi] {
			for _, use := range phi.Uses() {
				if added[use.User] {
					work = append(work, use.User)
				}
			}
			phi.ReplaceAllUsesWith(v)
			phi.Erase()
			delete(added, phi)
		}
	}
}

// onlyValue returns the one value other than itself that a phi can take, or nil if there are several.
func onlyValue(phi *ir.Instr) ir.Value {
	var only ir.Value
	for _, v := range phi.Args() {
		if v != ir.Value(phi) && v != only {
			if only != nil {
				return nil
			}
			only = v
		}
	}
	if only == nil {
		return ir.Poison(phi.Type())
	}
	return only
}
