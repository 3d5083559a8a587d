package dom

import "github.com/facet/facet/ir"

// A Frontier holds, for each block, the blocks at which its dominance ends: it dominates one of
// their predecessors, but does not strictly dominate them.
type Frontier struct {
	of           [][]*ir.Block // by block ID
	seen         []int32       // by block ID: the last query that found the block
	query        int32
	work, result []*ir.Block
}

// Frontier returns the dominance frontiers. t must not be a post-dominator tree.
func (t *Tree) Frontier() *Frontier {
	f := &Frontier{of: make([][]*ir.Block, len(t.nodes)), seen: make([]int32, len(t.nodes))}
	for _, b := range t.order {
		for _, p := range b.Preds() {
			for t.Reachable(p) && p != t.Idom(b) {
				list := f.of[p.ID()]
				if len(list) > 0 && list[len(list)-1] == b {
					break
				}
				f.of[p.ID()] = append(list, b)
				if p = t.Idom(p); p == nil {
					break
				}
			}
		}
	}
	return f
}

// Iterated returns the blocks that need a phi for a variable assigned in the given ones, and
// whose value matters only on entry to the live ones. The result is valid until the next call.
func (f *Frontier) Iterated(blocks []*ir.Block, live func(*ir.Block) bool) []*ir.Block {
	f.query++
	f.result = f.result[:0]
	for f.work = append(f.work, blocks...); len(f.work) > 0; {
		b := f.work[len(f.work)-1]
		f.work = f.work[:len(f.work)-1]
		for _, join := range f.of[b.ID()] {
			if f.seen[join.ID()] != f.query && live(join) {
				f.seen[join.ID()] = f.query
				f.result, f.work = append(f.result, join), append(f.work, join)
			}
		}
	}
	return f.result
}
