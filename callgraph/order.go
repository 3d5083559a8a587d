package callgraph

import (
	"iter"
	"slices"

	"github.com/facet/facet/ir"
)

// rankGap is the room left between the ranks of neighbours at the end of the list.
const rankGap = 1 << 24

// form gives components to n and all that it reaches.
func (g *Graph) form(n *Node) {
	if n.ref == nil {
		g.insertAfter(g.last, regroup(g.unformedFrom(n)))
	}
}

// unformedFrom scans and returns the nodes without a component that are n or that n reaches.
func (g *Graph) unformedFrom(n *Node) []*Node {
	found := []*Node{n}
	n.found = true
	for i := 0; i < len(found); i++ {
		for _, e := range found[i].Edges() {
			if !e.To.found {
				e.To.found = true
				found = append(found, e.To)
			}
		}
	}
	if n.ref != nil {
		return found[1:]
	}
	return found
}

// repair restores the components and their order after the edges of n have changed. Only the
// stretch of the order from n to its latest successor can be affected.
func (g *Graph) repair(n *Node) {
	nodes := g.unformedFrom(n)
	last := n.ref
	for _, source := range append(slices.Clip(nodes), n) {
		for _, e := range source.edges {
			if r := e.To.ref; r != nil && r.rank > last.rank {
				last = r
			}
		}
	}
	before := n.ref.prev
	g.insertAfter(before, regroup(append(nodes, g.cut(n.ref, last)...)))
}

// cut takes the stretch from first to last out of the order, kills its components and returns
// their nodes.
func (g *Graph) cut(first, last *RefSCC) []*Node {
	for _, w := range g.walks {
		if w.at.rank >= first.rank {
			w.at = first.prev
			w.index = len(first.prev.sccs)
		}
	}
	var nodes []*Node
	for r := first; r != last.next; r = r.next {
		r.dead = true
		for _, c := range r.sccs {
			c.ref = nil
			nodes = append(nodes, c.nodes...)
		}
	}
	g.link(first.prev, last.next)
	return nodes
}

func (g *Graph) link(r, next *RefSCC) {
	if r.next = next; next != nil {
		next.prev = r
	} else {
		g.last = r
	}
}

// insertAfter links refs into the order and ranks them. Where ranks are crowded, ever more of the
// following ones are spread out with them, which costs logarithmic amortized time (Dietz and Sleator).
func (g *Graph) insertAfter(before *RefSCC, refs []*RefSCC) {
	end := before.next
	r := before
	for _, next := range refs {
		g.link(r, next)
		r = next
	}
	g.link(r, end)

	slots := uint64(len(refs)) + 1
	for end != nil && end.rank-before.rank < slots*slots {
		end, slots = end.next, slots+1
	}
	gap := uint64(rankGap)
	if end != nil {
		gap = (end.rank - before.rank) / slots
	}
	for r := before.next; r != end; r = r.next {
		r.rank = r.prev.rank + gap
	}
}

// A walk is a place in the order before which every SCC has been seen.
type walk struct {
	at    *RefSCC
	index int        // in at.sccs
	roots []*ir.Func // may still lack components
	seen  map[*SCC]bool
}

// PostOrder yields the SCCs of all defined functions, callees before callers and each reference SCC
// after those that it refers to. Components are formed as the walk reaches them.
//
// The loop's body may edit the graph. The next SCC is always the earliest that has not been yielded:
// dead ones are skipped, and those made by a split or a merge are yielded in their turn. An SCC that
// an edit moves behind an unseen one of its reference SCC is yielded again after it.
func (g *Graph) PostOrder() iter.Seq[*SCC] {
	return func(yield func(*SCC) bool) {
		w := &walk{at: &g.head, seen: map[*SCC]bool{}}
		g.walks = append(g.walks, w)
		defer func() { g.walks = slices.DeleteFunc(g.walks, func(other *walk) bool { return other == w }) }()

		var previous *SCC
		for c := g.next(w); c != nil; c = g.next(w) {
			if previous != nil && previous.ref == c.ref && c.index < previous.index {
				delete(w.seen, previous)
			}
			w.seen[c], previous = true, c
			if !yield(c) {
				return
			}
		}
	}
}

// next returns the earliest SCC that w has not seen, or nil.
func (g *Graph) next(w *walk) *SCC {
	for {
		for ; w.index < len(w.at.sccs); w.index++ {
			if c := w.at.sccs[w.index]; !w.seen[c] {
				return c
			}
		}
		if w.at.next == nil && !g.formMore(w) {
			return nil
		}
		w.at, w.index = w.at.next, 0
	}
}

// formMore extends the order from the next function without a component, if there is one.
func (g *Graph) formMore(w *walk) bool {
	// The second round finds functions that were added during the walk.
	for range 2 {
		for ; len(w.roots) > 0; w.roots = w.roots[1:] {
			if n := g.Node(w.roots[0]); n != nil && n.ref == nil {
				g.form(n)
				return true
			}
		}
		w.roots = g.module.Funcs()
	}
	return false
}
