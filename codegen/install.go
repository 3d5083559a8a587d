package codegen

import (
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/codegen/internal/rtcall"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
)

// Install makes the original functions try the generated code first:
//
//	if big enough && Func(Args…) { go to the exit } else { run the region }
//
// The regions must not overlap, nor have changed since Generate. Each region's entry and exit blocks stay the entry and
// exit of both versions together. Each function is marked as optimized, and it and its callers lose the attributes that
// the new code would make false. If Install returns ErrStale, it has changed nothing.
func Install(results ...*Result) error {
	owners := owners{}
	for _, r := range results {
		if err := r.stillFits(); err != nil {
			return err
		}
		for _, b := range r.scop.Blocks {
			if owners[b] != nil {
				return fmt.Errorf("%w: two regions share the block %s", ErrStale, b)
			}
			owners[b] = r
		}
	}
	for _, r := range results {
		if i := slices.IndexFunc(r.Args, func(v ir.Value) bool { return !owners.canSupply(v, maxRepeatDepth) }); i >= 0 {
			return fmt.Errorf("%w: one region needs %s, which another's generated code does not compute", ErrStale, r.Args[i].Ref())
		}
	}
	// Every edge and call is in place before values are merged, so that a region's results also reach the others' calls.
	sites := make([]site, len(results))
	for i, r := range results {
		sites[i].args = owners.supply(r)
		sites[i].starts, sites[i].ends = r.region.takeLifetimes()
	}
	for i, r := range results {
		r.leaveComdat()
		r.wire(&sites[i])
	}
	for i, r := range results {
		r.region.mergeAll(sites[i].results, sites[i].done)
		r.region.placeLifetimes(sites[i].starts, sites[i].ends)
	}
	for i, r := range results {
		if r.options.PerfMonitoring {
			r.monitor(sites[i].done, sites[i].fallback)
		}
		if last := i+1 == len(results) || results[i+1].scop.Func != r.scop.Func; last && r.options.Verify {
			if err := r.verify(r.scop.Func); err != nil {
				return err
			}
		}
	}
	return nil
}

// A site is the call of generated code in the original function.
type site struct {
	args, results  []ir.Value
	starts, ends   []*ir.Instr // of the lives of the region's variables
	done, fallback *ir.Block   // reached when the generated code has run, and when the original must
}

func (r *Result) wire(at *site) {
	s, f := r.scop, r.scop.Func
	b := ir.NewBuilder(s.Entry)
	b.Pos, b.Loc = locationIn(s)
	original := r.region.splitEntry()
	s.Entry.Term().Erase()
	call := b.NewBlock("facet.try")
	at.done, at.fallback = b.NewBlock("facet.done"), b.NewBlock("facet.original")
	for _, block := range []*ir.Block{call, at.done, at.fallback} {
		block.MoveBefore(original)
	}
	original.ReplacePhiPred(s.Entry, at.fallback)

	place(b, at.args)
	if r.tester.sizeTest != nil {
		// The call is for long runs, which do not feel a spill. So the original keeps the registers that it had.
		hint.Weights(b.CondBr(r.writeSizeTest(b, at.args), call, at.fallback), 1, 16)
	} else {
		b.Br(call)
	}
	b.SetBlock(at.fallback)
	b.Br(original)

	b.SetBlock(call)
	slots := make([]ir.Value, len(s.LiveOuts))
	for i, out := range s.LiveOuts {
		slots[i] = b.Alloca(out.Array.Elem)
	}
	b.CondBr(b.Call(r.Func, slices.Concat(at.args, slots)...), at.done, at.fallback)
	b.SetBlock(at.done)
	for i, out := range s.LiveOuts {
		at.results = append(at.results, b.Load(out.Array.Elem, slots[i]))
	}
	r.region.leave(b, at.results)

	f.Attrs = f.Attrs.With(optimizedAttr)
	retractPromises(f, r.options.PerfMonitoring || r.callsRuntime())
}

// stillFits makes sure that what happened to the function since Generate does not concern the region.
func (r *Result) stillFits() error {
	if r == nil || r.scop == nil {
		return errors.New("there is no code to install; get it from Generate")
	}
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
			if rtcall.Called(in) != "" {
				return true
			}
		}
	}
	return false
}
