package transform

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
)

// DCE erases the instructions on which no effect depends, cycles of phis included. It keeps the
// control-flow graph.
func DCE(f *ir.Func) bool { return apply(f, eliminateDead) }

func eliminateDead(f *ir.Func) {
	live := make([]bool, f.NumValues())
	var work []*ir.Instr
	for root := range f.Instrs() {
		if live[root.ID()] || effects.Removable(root) {
			continue
		}
		live[root.ID()] = true
		for work = append(work, root); len(work) > 0; {
			for _, arg := range pop(&work).Args() {
				if in, ok := arg.(*ir.Instr); ok && in.Func() == f && !live[in.ID()] {
					live[in.ID()] = true
					work = append(work, in)
				}
			}
		}
	}
	for in := range f.Instrs() {
		if !live[in.ID()] {
			in.Erase()
		}
	}
}
