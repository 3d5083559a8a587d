package selection

import (
	"maps"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// addSources adds to sources the instructions of l that v is computed from.
func addSources(sources map[*ir.Instr]bool, v ir.Value, l *loops.Loop) {
	in, isInstr := v.(*ir.Instr)
	if !isInstr || l.Invariant(in) || sources[in] {
		return
	}
	sources[in] = true
	for _, arg := range in.Args() {
		addSources(sources, arg, l)
	}
}

// Steering returns the selects of innermost loops on which the address of a load in the same loop depends. These are
// better done by a branch: the processor then guesses the address, and need not wait for the condition.
func (all Loops) Steering() map[*ir.Instr]bool {
	sources := map[*ir.Instr]bool{}
	for _, b := range all.Order() {
		for in := range b.Instrs() {
			if l := all.Of(b); in.Op == ir.OpLoad && l != nil && len(l.Children) == 0 {
				addSources(sources, in.Addr(), l)
			}
		}
	}
	maps.DeleteFunc(sources, func(in *ir.Instr, _ bool) bool { return in.Op != ir.OpSelect })
	return sources
}

// Skips reports whether data decides that l goes straight on to its latch. That may be all that most trips do, so the
// latch is best laid out before the header: such a trip then takes one jump, and not two.
func (all Loops) Skips(l *loops.Loop) bool {
	if l.Latch() == nil || l.Latch() == l.Header {
		return false
	}
	sources := map[*ir.Instr]bool{}
	for _, pred := range l.Latch().Preds() {
		if all.Of(pred) == l && pred.Term().Op == ir.OpCondBr {
			addSources(sources, pred.Term().Arg(0), l)
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(sources)), func(in *ir.Instr) bool { return in.Op == ir.OpLoad })
}
