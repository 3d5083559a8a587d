package gosrc

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
)

// sinkSplats copies each vector that is computed from scalars alone into the blocks that use it. However far it was
// hoisted, it then ties no blocks together; the assembly back end hoists it again within its region.
func sinkSplats(f *ir.Func) {
	cheap := map[ir.Value]bool{}
	for _, b := range dom.New(f).Order() {
		copies := map[ir.Value]*ir.Instr{}
		var local func(v ir.Value, before *ir.Instr) ir.Value
		local = func(v ir.Value, before *ir.Instr) ir.Value {
			if !cheap[v] || v.(*ir.Instr).Block() == b {
				return v
			}
			if copies[v] == nil {
				clone := v.(*ir.Instr).Clone()
				for i, arg := range clone.Args() {
					clone.SetArg(i, local(arg, before))
				}
				clone.InsertBefore(before)
				copies[v] = clone
				cheap[clone] = true
			}
			return copies[v]
		}
		for in := range b.Instrs() {
			if in.Op == ir.OpPhi {
				continue
			}
			cheap[in] = in.Type().IsVector() && in.IsSpeculatable()
			for i, arg := range in.Args() {
				if _, isConst := arg.(*ir.Const); arg.Type().IsVector() && !isConst {
					cheap[in] = cheap[in] && cheap[arg]
					in.SetArg(i, local(arg, in))
				}
			}
		}
		for _, next := range b.Succs() {
			for phi := range next.Phis() {
				for i, pred := range phi.IncomingBlocks() {
					if pred == b {
						phi.SetArg(i, local(phi.Arg(i), b.Term()))
					}
				}
			}
		}
	}
	for _, b := range slices.Backward(dom.New(f).Order()) {
		for _, in := range slices.Backward(slices.Collect(b.Instrs())) {
			if len(in.Uses()) == 0 && !in.HasSideEffects() && !in.IsTerminator() {
				in.Erase()
			}
		}
	}
}
