package scop

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
)

// A record is an instruction as it was when the model was built.
type record struct {
	instr  *ir.Instr
	op     ir.Op
	pred   ir.Pred
	elem   ir.Type
	args   []ir.Value
	blocks []*ir.Block
}

func snapshot(blocks []*ir.Block) []record {
	var records []record
	for _, b := range blocks {
		for in := range b.Instrs() {
			if effects.Lifetime(in) == nil {
				records = append(records, record{in, in.Op, in.Pred, in.ElemType, slices.Clone(in.Args()), slices.Clone(in.Succs())})
			}
		}
	}
	return records
}

// Stale reports whether the region's code has changed since the model was built.
// Lifetime markers do not count. A model that Build did not make is never stale.
func (s *Scop) Stale() bool {
	return s.source != nil && !slices.EqualFunc(s.source, snapshot(s.Blocks), func(old, now record) bool {
		return old.instr == now.instr && old.op == now.op && old.pred == now.pred && old.elem == now.elem &&
			slices.Equal(old.args, now.args) && slices.Equal(old.blocks, now.blocks)
	})
}
