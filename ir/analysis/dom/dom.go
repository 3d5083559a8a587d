// Package dom computes dominator trees.
package dom

import (
	"slices"

	"github.com/facet/facet/ir"
)

// A Tree is the dominator tree of a function, as it was when the tree was
// built. Blocks that the entry cannot reach, or that were added later, are not in it.
type Tree struct {
	nodes    []node // by block ID
	order    []*ir.Block
	preorder []*ir.Block
}

type node struct {
	idom     *ir.Block
	children []*ir.Block
	index    int32 // in order, plus one; zero outside the tree
	depth    int32
	// The subtree is preorder[first:first+size].
	first, size int32
}

// New returns the dominator tree of f.
func New(f *ir.Func) *Tree {
	t := ordered(f)
	if len(t.order) > 0 {
		t.link()
	}
	return t
}

// ordered returns a tree that has only its reverse post-order.
func ordered(f *ir.Func) *Tree {
	t := &Tree{nodes: make([]node, f.NumBlocks())}
	if f.Entry() == nil {
		return t
	}
	type frame struct {
		block *ir.Block
		rest  []*ir.Block
	}
	t.order = make([]*ir.Block, 0, len(t.nodes))
	stack := []frame{{f.Entry(), f.Entry().Succs()}}
	t.nodes[f.Entry().ID()].index = 1
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if len(top.rest) == 0 {
			t.order = append(t.order, top.block)
			stack = stack[:len(stack)-1]
			continue
		}
		// Taking the last successor first puts "then" before "else" in the reversed order.
		next := top.rest[len(top.rest)-1]
		top.rest = top.rest[:len(top.rest)-1]
		if n := &t.nodes[next.ID()]; n.index == 0 {
			n.index = 1
			stack = append(stack, frame{next, next.Succs()})
		}
	}
	slices.Reverse(t.order)
	for i, b := range t.order {
		t.nodes[b.ID()].index = int32(i + 1)
	}
	return t
}

// Reachable reports whether b is in the tree.
func (t *Tree) Reachable(b *ir.Block) bool {
	return b.ID() < len(t.nodes) && t.nodes[b.ID()].index != 0
}

func (t *Tree) node(b *ir.Block) node {
	if b.ID() >= len(t.nodes) {
		return node{}
	}
	return t.nodes[b.ID()]
}

// Idom returns the parent of b, or nil for the entry.
func (t *Tree) Idom(b *ir.Block) *ir.Block { return t.node(b).idom }

// Depth returns the number of ancestors of b.
func (t *Tree) Depth(b *ir.Block) int { return int(t.node(b).depth) }

// Order returns the reachable blocks in reverse post-order of the control-flow graph.
func (t *Tree) Order() []*ir.Block { return t.order }

// Index returns the position of b in Order, or -1.
func (t *Tree) Index(b *ir.Block) int { return int(t.node(b).index) - 1 }

// Preorder returns the blocks with each one directly followed by its descendants.
func (t *Tree) Preorder() []*ir.Block { return t.preorder }

// Span returns the bounds of b and its descendants in Preorder.
func (t *Tree) Span(b *ir.Block) (from, to int) {
	n := t.node(b)
	return int(n.first), int(n.first + n.size)
}

// Dominates reports, in constant time, whether a is b or one of its ancestors.
func (t *Tree) Dominates(a, b *ir.Block) bool {
	if !t.Reachable(a) || !t.Reachable(b) {
		return false
	}
	x, y := &t.nodes[a.ID()], &t.nodes[b.ID()]
	return x.first <= y.first && y.first < x.first+x.size
}

// Common returns the nearest block that dominates both a and b, or nil.
func (t *Tree) Common(a, b *ir.Block) *ir.Block {
	for a != nil && !t.Dominates(a, b) {
		a = t.Idom(a)
	}
	return a
}

// Equal reports whether both trees hold the same blocks under the same parents.
func (t *Tree) Equal(other *Tree) bool {
	return len(t.order) == len(other.order) && !slices.ContainsFunc(t.order, func(b *ir.Block) bool {
		return !other.Reachable(b) || t.Idom(b) != other.Idom(b)
	})
}
