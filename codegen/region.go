package codegen

import (
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/internal/irquery"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

// A region answers questions about the code that a model stands for.
type region struct {
	*scop.Scop
	inside     map[*ir.Block]bool
	liveOut    map[*ir.Instr]int // index in LiveOuts
	handedOver []*ir.Instr       // the keys of liveOut that the region defines
}

func newRegion(s *scop.Scop) region {
	r := region{Scop: s, inside: make(map[*ir.Block]bool, len(s.Blocks)), liveOut: map[*ir.Instr]int{}}
	for _, b := range s.Blocks {
		r.inside[b] = true
	}
	for i, out := range s.LiveOuts {
		// A phi of the exit also stands for the value that arrives there: wiring the next region may move the phi away.
		if out.Value.Op == ir.OpPhi && out.Value.Block() == s.Exit {
			r.handOver(r.arriving(out.Value), i)
		}
		r.handOver(out.Value, i)
		r.liveOut[out.Value] = i
	}
	return r
}

func (r *region) handOver(v ir.Value, result int) {
	if r.lacks(v) {
		in := v.(*ir.Instr)
		r.liveOut[in], r.handedOver = result, append(r.handedOver, in)
	}
}

// isFrameSlot reports whether in is an alloca of fixed size in the entry block. Those stay ahead of both versions.
func isFrameSlot(in *ir.Instr) bool {
	if in.Op != ir.OpAlloca || in.Block() != in.Func().Entry() {
		return false
	}
	return !slices.ContainsFunc(in.Args(), func(count ir.Value) bool { _, fixed := count.(*ir.Const); return !fixed })
}

// defines reports whether only the original version computes v.
func (r region) defines(v ir.Value) bool {
	in, ok := v.(*ir.Instr)
	return ok && r.inside[in.Block()] && !isFrameSlot(in)
}

// lacks reports whether generated code would leave v without a value.
func (r region) lacks(v ir.Value) bool {
	if !r.defines(v) {
		return false
	}
	_, handedOver := r.liveOut[v.(*ir.Instr)]
	return !handedOver
}

// check makes sure, before anything is built, that the code can be wired in.
func (r region) check() error {
	gone := func(b *ir.Block) bool { return b.Func() != r.Func }
	if r.Func.Module() == nil || slices.ContainsFunc(r.Blocks, gone) || r.Exit != nil && gone(r.Exit) || r.Stale() {
		return fmt.Errorf("%w: the function changed after it was modelled", ErrStale)
	}
	if r.Entry.IsPad() || len(r.Func.Trailer.Values) > 0 && slices.ContainsFunc(r.Func.Blocks(), irquery.StartsFunclet) {
		return errors.New("a call cannot be added among these exception handlers")
	}
	if r.Exit == nil {
		if r.Func.Sig().Result() != ir.Void && len(r.LiveOuts) == 0 {
			return fmt.Errorf("%w: the model does not give the function's result", ErrStale)
		}
		return nil
	}
	for phi := range r.Exit.Phis() {
		if _, listed := r.liveOut[phi]; !listed && (r.arriving(phi) == nil || r.lacks(r.arriving(phi))) {
			return fmt.Errorf("%w: the model does not give %s a value", ErrStale, phi.Ref())
		}
	}
	var after map[*ir.Block]bool
	for _, b := range r.Blocks {
		for in := range b.Instrs() {
			for _, use := range in.Uses() {
				if r.inside[use.Block()] || !r.lacks(in) {
					continue
				}
				if after == nil {
					after = r.blocksAfter()
				}
				if after[use.Block()] {
					return fmt.Errorf("%w: %s is now used after the region", ErrStale, in.Ref())
				}
			}
		}
	}
	return nil
}

// arriving returns the value that a phi of the exit takes from the region, or nil if there are several.
func (r region) arriving(phi *ir.Instr) ir.Value {
	var only ir.Value
	for i, from := range phi.IncomingBlocks() {
		if r.inside[from] {
			if only != nil && only != phi.Arg(i) {
				return nil
			}
			only = phi.Arg(i)
		}
	}
	return only
}

// blocksAfter returns the blocks that control can reach from the exit without entering the region again.
func (r region) blocksAfter() map[*ir.Block]bool {
	after := map[*ir.Block]bool{r.Exit: true}
	for work := []*ir.Block{r.Exit}; len(work) > 0; work = work[1:] {
		for _, next := range work[0].Succs() {
			if !after[next] && !r.inside[next] {
				after[next], work = true, append(work, next)
			}
		}
	}
	return after
}
