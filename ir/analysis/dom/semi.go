package dom

import (
	"slices"

	"github.com/facet/facet/ir"
)

// A vertex is a block in Lengauer and Tarjan's algorithm ("A fast algorithm for finding
// dominators in a flowgraph", 1979). Vertices are numbered in depth-first order from a virtual
// root 0. The semidominator of w is the lowest vertex with a path to w through vertices above w.
type vertex struct {
	block              *ir.Block
	parent, semi, idom int32
	// ancestor and label form the path-compressed forest: label is the vertex of least
	// semidominator on the way to ancestor.
	ancestor, label int32
	// bucket starts the list, chained by next, of the vertices that have this semidominator.
	bucket, next int32
}

// link fills in the tree from its order.
func (t *Tree) link() {
	vs, number := t.search()
	var path []int32
	// Vertices above limit are linked into the forest.
	eval := func(v, limit int32) int32 {
		for u := v; vs[u].ancestor > limit; u = vs[u].ancestor {
			path = append(path, u)
		}
		for _, u := range slices.Backward(path) {
			up := &vs[vs[u].ancestor]
			if vs[up.label].semi < vs[vs[u].label].semi {
				vs[u].label = up.label
			}
			vs[u].ancestor = up.ancestor
		}
		path = path[:0]
		return vs[v].label
	}
	for w := int32(len(vs) - 1); w > 0; w-- {
		semi := min(vs[w].parent, vs[w].semi)
		for _, p := range vs[w].block.Preds() {
			if v := number[p.ID()]; v > w {
				semi = min(semi, vs[eval(v, w)].semi)
			} else if v != 0 {
				semi = min(semi, v)
			}
		}
		vs[w].semi = semi
		vs[w].next, vs[semi].bucket = vs[semi].bucket, w
		parent := vs[w].parent
		for v := vs[parent].bucket; v != 0; v = vs[v].next {
			vs[v].idom = parent
			if u := eval(v, w-1); vs[u].semi < vs[v].semi {
				vs[v].idom = u
			}
		}
		vs[parent].bucket = 0
	}
	for w := 1; w < len(vs); w++ {
		v := &vs[w]
		if v.idom != v.semi {
			v.idom = vs[v.idom].idom
		}
		t.nodes[v.block.ID()].idom = vs[v.idom].block
	}
	t.number(vs[1:])
}

// search numbers the blocks depth first.
func (t *Tree) search() (vs []vertex, number []int32) {
	type frame struct {
		vertex int32
		rest   []*ir.Block
	}
	vs = make([]vertex, 1, len(t.order)+1)
	number = make([]int32, len(t.nodes))
	for stack := []frame{{0, t.order[:1]}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if len(top.rest) == 0 {
			stack = stack[:len(stack)-1]
			continue
		}
		b := top.rest[0]
		top.rest = top.rest[1:]
		if number[b.ID()] == 0 {
			n := int32(len(vs))
			number[b.ID()] = n
			vs = append(vs, vertex{block: b, parent: top.vertex, ancestor: top.vertex, semi: n, label: n})
			stack = append(stack, frame{n, b.Succs()})
		}
	}
	return vs, number
}

// number derives children, depths and the preorder. In vs, parents come before their children.
func (t *Tree) number(vs []vertex) {
	counts := make([]int32, len(t.nodes))
	for _, v := range slices.Backward(vs) {
		n := &t.nodes[v.block.ID()]
		n.size++
		if n.idom != nil {
			t.nodes[n.idom.ID()].size += n.size
			counts[n.idom.ID()]++
		}
	}
	room := make([]*ir.Block, len(vs))
	for _, b := range t.order {
		count := counts[b.ID()]
		t.nodes[b.ID()].children, room = room[:0:count], room[count:]
	}
	next := int32(0)
	for _, b := range t.order {
		if n := &t.nodes[b.ID()]; n.idom != nil {
			parent := &t.nodes[n.idom.ID()]
			parent.children = append(parent.children, b)
		} else {
			n.first = next
			next += n.size
		}
	}
	t.preorder = make([]*ir.Block, len(vs))
	for _, v := range vs {
		n := &t.nodes[v.block.ID()]
		t.preorder[n.first] = v.block
		next := n.first + 1
		for _, c := range n.children {
			child := &t.nodes[c.ID()]
			child.first, child.depth = next, n.depth+1
			next += child.size
		}
	}
}
