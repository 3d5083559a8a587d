package codegen

import (
	"fmt"
	"slices"

	"github.com/facet/facet/codegen/internal/rtcall"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
)

// Install makes the original function try the generated code first:
//
//	if big enough && Func(Args…) { go to the exit } else { run the region }
//
// The region must not have changed since Generate. Its entry and exit blocks stay the entry and exit of the whole, so
// several results for one function can be installed, from the last region to the first. Install marks the function as
// optimized. If it returns ErrStale, it has changed nothing.
func (r *Result) Install() error {
	s, f := r.scop, r.scop.Func
	if err := r.stillFits(); err != nil {
		return err
	}
	b := ir.NewBuilder(s.Entry)
	b.Pos, b.Loc = locationIn(s)
	r.region.removeLifetimeMarkers()
	args := slices.Clone(r.Args)
	original := r.region.splitEntry(args)
	call := b.NewBlock("facet.try")
	done := b.NewBlock("facet.done")
	call.MoveAfter(s.Entry)
	done.MoveAfter(call)

	s.Entry.Term().Erase()
	fallback := b.NewBlock("facet.original")
	fallback.MoveAfter(done)
	original.ReplacePhiPred(s.Entry, fallback)
	if r.sizeTest != nil {
		b.CondBr(r.writeSizeTest(b, func(i int) ir.Value { return args[i] }), call, fallback)
	} else {
		b.Br(call)
	}
	b.SetBlock(fallback)
	b.Br(original)

	b.SetBlock(call)
	for _, out := range s.LiveOuts {
		args = append(args, b.Alloca(out.Array.Elem))
	}
	b.CondBr(b.Call(r.Func, args...), done, fallback)
	b.SetBlock(done)
	results := make([]ir.Value, len(s.LiveOuts))
	for i, out := range s.LiveOuts {
		results[i] = b.Load(out.Array.Elem, args[len(r.Args)+i])
	}
	r.region.rejoin(b, results)

	f.Attrs = f.Attrs.With(optimizedAttr)
	if r.options.PerfMonitoring || r.callsRuntime() {
		f.Attrs = f.Attrs.Without("memory", "readnone", "readonly", "writeonly", "argmemonly", "nosync", "nofree", "nocallback")
	}
	if r.options.PerfMonitoring {
		r.monitor(done, fallback)
	}
	if r.options.Verify {
		return r.verify(f)
	}
	return nil
}

// stillFits makes sure that what happened to the function since Generate does not concern the region.
func (r *Result) stillFits() error {
	if r.Func.Module() == nil || len(r.Func.Uses()) > 0 {
		return fmt.Errorf("%w: the code was already installed or discarded", ErrStale)
	}
	f := r.scop.Func
	if f.Edits() == r.edits {
		return nil
	}
	if err := r.region.check(); err != nil {
		return err
	}
	tree := dom.New(f)
	for _, arg := range r.Args {
		if in, ok := arg.(*ir.Instr); ok && (in.Func() != f || !tree.Dominates(in.Block(), r.scop.Entry)) {
			return fmt.Errorf("%w: %s is no longer defined before the region", ErrStale, in.Ref())
		}
	}
	return nil
}

func (r *Result) callsRuntime() bool {
	for _, f := range r.funcs() {
		for in := range f.Instrs() {
			if callee := in.CalledFunc(); callee != nil && (callee.Name() == rtcall.AllocName || callee.Name() == rtcall.ParallelForName) {
				return true
			}
		}
	}
	return false
}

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
// The old block keeps the edges from outside, with their phis, and the frame slots. Arguments that arrive through those
// phis are replaced by them, so that the code before the region gains no new use.
func (r region) splitEntry(args []ir.Value) *ir.Block {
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
	for phi := range guard.Phis() {
		inner := ir.NewBuilder(header).Phi(phi.Type())
		inner.Name, inner.Flags = phi.Name, phi.Flags
		inner.CopyLoc(phi)
		phi.ReplaceAllUsesWith(inner)
		inner.AddIncoming(phi, guard)
		for i := len(phi.Args()) - 1; i >= 0; i-- {
			if v, from := phi.Incoming(i); r.inside[from] {
				inner.AddIncoming(v, from)
				phi.RemoveIncoming(i)
			}
		}
		if i, ok := r.liveOut[phi]; ok {
			delete(r.liveOut, phi)
			r.liveOut[inner] = i
		}
		for i, arg := range args {
			_, computed := arg.(*ir.Instr)
			if computed && !slices.ContainsFunc(phi.Args(), func(v ir.Value) bool { return v != arg }) {
				args[i] = phi
			}
		}
	}
	return header
}

// rejoin ends the generated path, where b stands, and hands its results to the code after the region.
func (r region) rejoin(b *ir.Builder, results []ir.Value) {
	done := b.Block()
	if r.Exit == nil {
		switch t := r.Func.Sig().Result(); {
		case t == ir.Void:
			b.Ret(nil)
		case len(results) == 0: // every return is an error path
			b.Ret(ir.Poison(t))
		default:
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
	originals := make([]*ir.Instr, len(results))
	for in, i := range r.liveOut {
		originals[i] = in
	}
	for i, in := range originals {
		if in != nil && r.inside[in.Block()] {
			r.merge(in, results[i], done)
		}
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
