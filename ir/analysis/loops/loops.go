// Package loops finds the natural loops of a function.
package loops

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
)

// A Forest holds the loops of a function, as they were when it was built.
type Forest struct {
	Top []*Loop // the outermost loops, in the order in which they can run
	All []*Loop // every loop, directly followed by those inside it

	innermost   []*Loop // by block ID
	position    []int32 // by block ID: the index in order, plus one
	order       []*ir.Block
	irreducible []Edge
}

// An Edge is an edge of the control-flow graph.
type Edge struct{ From, To *ir.Block }

// A Loop is a header and the blocks that it dominates and that can branch back to it.
type Loop struct {
	Header   *ir.Block
	Latches  []*ir.Block // the blocks that branch back to Header
	Parent   *Loop
	Children []*Loop
	Depth    int // 1 for an outermost loop
	Index    int // in Forest.All

	forest      *Forest
	first, size int32 // the blocks are forest.order[first:first+size]
}

// New finds the loops of f, whose dominator tree is d.
func New(f *ir.Func, d *dom.Tree) *Forest {
	forest := &Forest{innermost: make([]*Loop, f.NumBlocks())}
	// outer leads from a loop, by the index it has while loops are found, towards its outermost one.
	var outer []*Loop
	outermost := func(l *Loop) *Loop {
		for outer[l.Index] != l {
			outer[l.Index] = outer[outer[l.Index].Index]
			l = outer[l.Index]
		}
		return l
	}
	var work []*ir.Block
	for _, header := range slices.Backward(d.Order()) {
		latches := forest.latches(header, d)
		if len(latches) == 0 {
			continue
		}
		l := &Loop{Header: header, Latches: latches, Index: len(outer), forest: forest, size: 1}
		outer = append(outer, l)
		forest.innermost[header.ID()] = l
		for work = append(work, latches...); len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if !d.Reachable(b) {
				continue
			}
			if inner := forest.innermost[b.ID()]; inner == nil {
				forest.innermost[b.ID()] = l
				l.size++
				work = append(work, b.Preds()...)
			} else if inner = outermost(inner); inner != l {
				inner.Parent, outer[inner.Index] = l, l
				l.size += inner.size
				work = append(work, inner.Header.Preds()...)
			}
		}
	}
	forest.arrange(d)
	return forest
}

// latches returns the sources of the back edges to b, and notes its irreducible edges.
func (f *Forest) latches(b *ir.Block, d *dom.Tree) []*ir.Block {
	var latches []*ir.Block
	for _, p := range b.Preds() {
		switch {
		case d.Dominates(b, p):
			latches = append(latches, p)
		case d.Index(p) > d.Index(b):
			f.irreducible = append(f.irreducible, Edge{p, b})
		}
	}
	slices.SortFunc(latches, func(x, y *ir.Block) int { return d.Index(x) - d.Index(y) })
	return slices.Compact(latches)
}

// arrange orders the blocks so that each loop is contiguous, and numbers the loops.
func (f *Forest) arrange(d *dom.Tree) {
	f.order = make([]*ir.Block, len(d.Order()))
	f.position = make([]int32, len(f.innermost))
	// filled counts the blocks placed in each loop, by header ID.
	filled := make([]int32, len(f.innermost))
	var topFilled int32
	reserve := func(l *Loop, size int32) int32 {
		first, count := int32(0), &topFilled
		if l != nil {
			first, count = l.first, &filled[l.Header.ID()]
		}
		*count += size
		return first + *count - size
	}
	for _, b := range d.Order() {
		l := f.innermost[b.ID()]
		if l != nil && l.Header == b {
			l.first = reserve(l.Parent, l.size)
		}
		at := reserve(l, 1)
		f.order[at], f.position[b.ID()] = b, at+1
	}
	for _, b := range f.order {
		if !f.IsHeader(b) {
			continue
		}
		l := f.Of(b)
		l.Index, l.Depth = len(f.All), 1
		f.All = append(f.All, l)
		if l.Parent == nil {
			f.Top = append(f.Top, l)
		} else {
			l.Depth += l.Parent.Depth
			l.Parent.Children = append(l.Parent.Children, l)
		}
	}
}

// Of returns the innermost loop that contains b, or nil.
func (f *Forest) Of(b *ir.Block) *Loop {
	if b.ID() >= len(f.innermost) {
		return nil
	}
	return f.innermost[b.ID()]
}

// Depth returns the number of loops that contain b.
func (f *Forest) Depth(b *ir.Block) int {
	if l := f.Of(b); l != nil {
		return l.Depth
	}
	return 0
}

// IsHeader reports whether b is the header of a loop.
func (f *Forest) IsHeader(b *ir.Block) bool {
	l := f.Of(b)
	return l != nil && l.Header == b
}

// Order returns the reachable blocks in an order in which each loop is contiguous, and only back
// edges and irreducible edges lead backwards.
func (f *Forest) Order() []*ir.Block { return f.order }

// Irreducible returns an edge of every cycle that has several entries, and so is not a loop.
func (f *Forest) Irreducible() []Edge { return f.irreducible }

// Equal reports whether both forests hold the same loops.
func (f *Forest) Equal(other *Forest) bool {
	header := func(l *Loop) *ir.Block {
		if l == nil {
			return nil
		}
		return l.Header
	}
	return len(f.order) == len(other.order) && !slices.ContainsFunc(f.order, func(b *ir.Block) bool {
		x, y := f.Of(b), other.Of(b)
		return header(x) != header(y) ||
			f.IsHeader(b) && (header(x.Parent) != header(y.Parent) || len(x.Latches) != len(y.Latches))
	})
}

// Blocks returns the blocks of l and of the loops in it, as a part of Forest.Order.
func (l *Loop) Blocks() []*ir.Block {
	return l.forest.order[l.first : l.first+l.size : l.first+l.size]
}

// Contains reports, in constant time, whether b is in l.
func (l *Loop) Contains(b *ir.Block) bool {
	if b == nil || b.ID() >= len(l.forest.position) {
		return false
	}
	at := l.forest.position[b.ID()] - 1
	return l.first <= at && at < l.first+l.size
}

// ContainsLoop reports whether inner is l or lies in it.
func (l *Loop) ContainsLoop(inner *Loop) bool { return inner != nil && l.Contains(inner.Header) }

// Invariant reports whether v is defined outside l.
func (l *Loop) Invariant(v ir.Value) bool {
	in, ok := v.(*ir.Instr)
	return !ok || !l.Contains(in.Block())
}

// entering returns the only block outside l that branches to its header, or nil.
func (l *Loop) entering() *ir.Block {
	var entering *ir.Block
	for _, p := range l.Header.Preds() {
		if !l.Contains(p) {
			if entering != nil && entering != p {
				return nil
			}
			entering = p
		}
	}
	return entering
}

// Preheader returns the only block outside l that branches to its header, if it can go nowhere else, or nil.
func (l *Loop) Preheader() *ir.Block {
	if b := l.entering(); b != nil && len(b.Succs()) == 1 && b.Term().Op == ir.OpBr {
		return b
	}
	return nil
}

// Latch returns the only latch, or nil.
func (l *Loop) Latch() *ir.Block {
	if len(l.Latches) != 1 {
		return nil
	}
	return l.Latches[0]
}

// Exiting returns the blocks of l that can branch out of it.
func (l *Loop) Exiting() []*ir.Block {
	var exiting []*ir.Block
	for _, b := range l.Blocks() {
		if slices.ContainsFunc(b.Succs(), func(s *ir.Block) bool { return !l.Contains(s) }) {
			exiting = append(exiting, b)
		}
	}
	return exiting
}

// Exits returns the blocks outside l to which it can branch, each once.
func (l *Loop) Exits() []*ir.Block {
	var exits []*ir.Block
	for _, b := range l.Blocks() {
		for _, s := range b.Succs() {
			if !l.Contains(s) {
				exits = append(exits, s)
			}
		}
	}
	slices.SortFunc(exits, func(x, y *ir.Block) int { return x.ID() - y.ID() })
	return slices.Compact(exits)
}

// Pos returns the source position of the loop statement, or failing that of its first branch.
func (l *Loop) Pos() ir.Pos {
	for _, latch := range l.Latches {
		if id := latch.Term().Metadata.Get("llvm.loop"); id != nil {
			for _, field := range id.Fields {
				if field.Node != nil && field.Node.Kind == "DILocation" {
					return field.Node.Pos()
				}
			}
		}
	}
	// A test at the bottom stays the loop's own, whatever is inlined at its top.
	if latch := l.Latch(); latch != nil && slices.Contains(l.Exiting(), latch) {
		if end := latch.Term(); end.Loc == nil && end.Pos.IsValid() {
			return end.Pos
		}
	}
	for _, b := range l.Blocks() {
		if end := b.Term(); end.Loc.Field("inlinedAt").Node != nil && end.Pos.IsValid() {
			return l.enclosingCall(end.Loc).Pos()
		} else if end.Pos.IsValid() {
			return end.Pos
		}
	}
	return ir.Pos{}
}

// enclosingCall follows a location out of the inlined functions that hold only a part of the loop, as an iterator's
// next does.
func (l *Loop) enclosingCall(loc *ir.Node) *ir.Node {
	caller := func(n *ir.Node) *ir.Node { return n.Field("inlinedAt").Node }
	isInside := func(n, call *ir.Node) bool {
		for depth := 0; n != nil && n != call && depth < maxInlining; depth++ {
			n = caller(n)
		}
		return n == call
	}
	for _, b := range l.Blocks() {
		for in := range b.Instrs() {
			for depth := 0; in.Loc.Pos().IsValid() && !isInside(in.Loc, caller(loc)) && depth < maxInlining; depth++ {
				loc = caller(loc)
			}
		}
	}
	return loc
}

// maxInlining bounds a walk along locations, which in unverified metadata may form a cycle.
const maxInlining = 64
