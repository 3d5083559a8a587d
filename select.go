package facet

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
)

// isUnused reports whether inlining has left f without callers, here or in any other module.
func (o *optimizer) isUnused(f *ir.Func) bool {
	return o.state(f).inlined && (f.IsLocal() || f.Linkage == "linkonce_odr" || f.Linkage == "available_externally") && !f.Pinned() &&
		!slices.ContainsFunc(f.Uses(), func(use ir.Use) bool {
			user := o.funcs[use.User.Func()]
			return user == nil || !user.unused
		})
}

// selectFuncs marks the functions that the default pipeline works on, and returns their number. Without
// roots these are the ones that have loops, and all that is called from a loop. With roots they are the
// roots and all that those call.
func (o *optimizer) selectFuncs(m *passmgr.Manager, roots []*ir.Func) (count int) {
	for _, s := range o.funcs { // from an earlier mention in the pipeline text
		if s.selected, s.inLoop = false, false; s.restored && !s.optimized {
			s.inlining, s.unrolled, s.callees = nil, nil, nil
		}
	}
	var called []*ir.Func
	noteCalls := func(b *ir.Block) {
		for in := range b.Instrs() {
			if callee := in.CalledFunc(); callee != nil && !callee.IsDecl() {
				called = append(called, callee)
			}
		}
	}
	choose := func(f *ir.Func) bool {
		s := o.state(f)
		if s.refusal = o.untouchable(f); s.refusal == "" && !s.selected {
			s.selected = true
			count++
		}
		return s.selected
	}
	for _, f := range m.Module().Funcs() {
		if roots != nil || !hasBackEdge(f) {
			continue
		}
		forest := passmgr.Loops.Must(m, f)
		if len(forest.All) == 0 && len(forest.Irreducible()) == 0 {
			continue
		}
		if o.state(f).loops = loopPositions(f, forest.All); choose(f) {
			for _, l := range forest.Top {
				for _, b := range l.Blocks() {
					noteCalls(b)
				}
			}
		}
	}
	for called = append(called, roots...); len(called) > 0; called = called[1:] {
		if f := called[0]; !o.state(f).inLoop && choose(f) {
			o.state(f).inLoop = true
			for _, b := range f.Blocks() {
				noteCalls(b)
			}
		}
	}
	return count
}

// hasBackEdge reports whether an edge goes against the order of the blocks, as one of every cycle must.
func hasBackEdge(f *ir.Func) bool {
	seen := make([]bool, f.NumBlocks())
	for _, b := range f.Blocks() {
		seen[b.ID()] = true
		for _, next := range b.Succs() {
			if seen[next.ID()] {
				return true
			}
		}
	}
	return false
}
