package transform

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
)

// A frontier holds, for each block, the blocks at which its dominance ends: it dominates one of
// their predecessors, but does not strictly dominate them.
type frontier struct {
	of           [][]*ir.Block // by block ID
	seen         []int32       // by block ID: the last query that found the block
	query        int32
	work, result []*ir.Block
}

// newFrontier returns nil if there would be more than limit entries. Their number is quadratic in
// the depth of a nest.
func newFrontier(f *ir.Func, d *dom.Tree, limit int) *frontier {
	fr := &frontier{of: make([][]*ir.Block, f.NumBlocks()), seen: make([]int32, f.NumBlocks())}
	for _, b := range d.Order() {
		for _, p := range b.Preds() {
			for ; p != d.Idom(b) && d.Reachable(p); p = d.Idom(p) {
				list := fr.of[p.ID()]
				if len(list) > 0 && list[len(list)-1] == b {
					break
				}
				if limit--; limit < 0 {
					return nil
				}
				fr.of[p.ID()] = append(list, b)
			}
		}
	}
	return fr
}

// iterated returns the blocks that need a phi for a variable assigned in the given ones, and whose
// value matters only on entry to the live ones. Its cost is the number of operands of those phis,
// and it gives up once that is above limit. The result is valid until the next call.
func (f *frontier) iterated(blocks []*ir.Block, live func(*ir.Block) bool, limit int) (joins []*ir.Block, cost int) {
	f.query++
	f.result = f.result[:0]
	for f.work = append(f.work[:0], blocks...); len(f.work) > 0 && cost <= limit; {
		for _, join := range f.of[pop(&f.work).ID()] {
			if f.seen[join.ID()] != f.query && live(join) {
				f.seen[join.ID()] = f.query
				f.result, f.work = append(f.result, join), append(f.work, join)
				cost += len(join.Preds())
			}
		}
	}
	return f.result, cost
}
