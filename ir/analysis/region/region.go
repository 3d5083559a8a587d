// Package region finds the single-entry, single-exit regions of a function.
//
// The regions of package scop/detect need not be among these: it finds its own.
package region

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
)

// A Region is a set of blocks that control enters only at Entry and leaves only for Exit. Several
// edges may do either.
type Region struct {
	Entry    *ir.Block
	Exit     *ir.Block // the first block after the region; nil for the whole function
	Parent   *Region   // nil for the whole function
	Children []*Region

	dom *dom.Tree
}

// Contains reports, in constant time, whether b is in r.
func (r *Region) Contains(b *ir.Block) bool {
	return r.dom.Dominates(r.Entry, b) && (!r.dominatesExit() || !r.dom.Dominates(r.Exit, b))
}

func (r *Region) dominatesExit() bool { return r.Exit != nil && r.dom.Dominates(r.Entry, r.Exit) }

// Blocks returns the blocks of r in reverse post-order.
func (r *Region) Blocks() []*ir.Block {
	from, to := r.dom.Span(r.Entry)
	skipFrom, skipTo := to, to
	if r.dominatesExit() {
		skipFrom, skipTo = r.dom.Span(r.Exit)
	}
	blocks := slices.Concat(r.dom.Preorder()[from:skipFrom], r.dom.Preorder()[skipTo:to])
	slices.SortFunc(blocks, func(x, y *ir.Block) int { return r.dom.Index(x) - r.dom.Index(y) })
	return blocks
}

// String returns "entry => exit".
func (r *Region) String() string {
	if r.Exit == nil {
		return r.Entry.String() + " => <Function Return>"
	}
	return r.Entry.String() + " => " + r.Exit.String()
}

// A Tree nests the canonical regions of a function: those of more than one block that are not
// just smaller regions in sequence.
type Tree struct {
	Root *Region // the whole function

	dom, post *dom.Tree
	innermost []*Region // by block ID
	leaving   []edgeSum // by block ID: the edges that leave the block's dominator subtree
	sources   [][]int32 // by block ID: the sorted preorder numbers of its predecessors
}

// An edgeSum summarizes a set of edges. The depth of an edge is that of the nearest common
// dominator of its ends.
type edgeSum struct{ count, depths int }

// New returns the region tree of f, whose dominator and post-dominator trees are given.
func New(f *ir.Func, d, post *dom.Tree) *Tree {
	n := f.NumBlocks()
	t := &Tree{
		Root: &Region{Entry: f.Entry(), dom: d}, dom: d, post: post,
		innermost: make([]*Region, n), leaving: make([]edgeSum, n), sources: make([][]int32, n),
	}
	t.sumEdges()
	t.findRegions()
	t.nest()
	return t
}

func (t *Tree) sumEdges() {
	for i, b := range t.dom.Preorder() {
		for _, s := range b.Succs() {
			t.sources[s.ID()] = append(t.sources[s.ID()], int32(i))
			common := s
			if !t.dom.Dominates(s, b) {
				common = t.dom.Idom(s)
			}
			depth := t.dom.Depth(common)
			t.leaving[b.ID()].add(edgeSum{1, depth})
			t.leaving[common.ID()].add(edgeSum{-1, -depth})
		}
	}
	for _, b := range slices.Backward(t.dom.Preorder()) {
		if parent := t.dom.Idom(b); parent != nil {
			t.leaving[parent.ID()].add(t.leaving[b.ID()])
		}
	}
}

func (s *edgeSum) add(other edgeSum) {
	s.count += other.count
	s.depths += other.depths
}

// edgesFrom counts the edges to target from the blocks that root dominates.
func (t *Tree) edgesFrom(root, target *ir.Block) int {
	from, to := t.dom.Span(root)
	first, _ := slices.BinarySearch(t.sources[target.ID()], int32(from))
	end, _ := slices.BinarySearch(t.sources[target.ID()], int32(to))
	return end - first
}

// closed reports whether entry and exit, which post-dominates it, bound a region.
func (t *Tree) closed(entry, exit *ir.Block) bool {
	if !t.dom.Dominates(entry, exit) {
		return t.leaving[entry.ID()].count == t.edgesFrom(entry, exit)
	}
	// The edges that leave the exit's subtree must be those that leave the entry's, plus those back
	// to the entry. A side exit is shallower than the entry and a side entry is not, so the two
	// cannot cancel in both sums.
	back := t.edgesFrom(exit, entry)
	want := t.leaving[entry.ID()]
	want.add(edgeSum{back, back * t.dom.Depth(entry)})
	return t.leaving[exit.ID()] == want
}

// findRegions leaves in innermost the smallest region of each entry, chained to the larger ones.
func (t *Tree) findRegions() {
	// farthest skips the regions that follow a block in sequence.
	farthest := make([]*ir.Block, len(t.innermost))
	skip := func(b *ir.Block) *ir.Block {
		if far := farthest[b.ID()]; far != nil {
			return far
		}
		return b
	}
	for _, entry := range slices.Backward(t.dom.Preorder()) {
		var last *Region
		var lastExit *ir.Block
		for exit := t.post.Idom(entry); exit != nil; exit = t.post.Idom(skip(exit)) {
			if t.closed(entry, exit) {
				lastExit = exit
				if succs := entry.Succs(); len(succs) > 1 || succs[0] != exit {
					r := &Region{Entry: entry, Exit: exit, dom: t.dom}
					if last == nil {
						t.innermost[entry.ID()] = r
					} else {
						r.adopt(last)
					}
					last = r
				}
			}
			if !t.dom.Dominates(entry, exit) {
				break
			}
		}
		if lastExit != nil {
			farthest[entry.ID()] = skip(lastExit)
		}
	}
}

func (r *Region) adopt(child *Region) {
	child.Parent = r
	r.Children = append(r.Children, child)
}

func (t *Tree) nest() {
	for _, b := range t.dom.Order() {
		around := t.Root
		if parent := t.dom.Idom(b); parent != nil {
			around = t.innermost[parent.ID()]
		}
		for around.Exit == b {
			around = around.Parent
		}
		largest := t.innermost[b.ID()]
		if largest == nil {
			t.innermost[b.ID()] = around
			continue
		}
		for largest.Parent != nil {
			largest = largest.Parent
		}
		around.adopt(largest)
	}
}

// Of returns the smallest region of the tree that contains b, or nil if b is unreachable.
func (t *Tree) Of(b *ir.Block) *Region {
	if b.ID() >= len(t.innermost) {
		return nil
	}
	return t.innermost[b.ID()]
}

// Equal reports whether both trees hold the same regions.
func (t *Tree) Equal(other *Tree) bool {
	// The regions follow from the two trees and the edges between subtrees.
	return t.dom.Equal(other.dom) && t.post.Equal(other.post) &&
		!slices.ContainsFunc(t.dom.Order(), func(b *ir.Block) bool {
			x, y := t.Of(b), other.Of(b)
			return x.Entry != y.Entry || x.Exit != y.Exit
		})
}
