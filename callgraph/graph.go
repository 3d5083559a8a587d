// Package callgraph is a lazy call graph that stays valid while the module is edited.
//
// Its nodes are the defined functions. A function is scanned when its edges are first asked for. An
// edge is a [Call] if there is a direct call, and a [Ref] if the function only mentions the other's
// address, perhaps through the initializers of globals. Since any indirect call that optimization
// turns into a direct one was a reference before, references bound the cycles that can appear.
//
// Calls group the nodes into SCCs, and all edges group those into reference SCCs. Both are formed on
// demand and kept in post-order. After changing a function, call [Graph.Update]: the components that
// the change splits or merges die, new ones take their place, and all others stay as they are.
// Nothing here recurses, so the depth of the graph does not matter.
package callgraph

import "github.com/facet/facet/ir"

// Kind tells calls from references.
type Kind uint8

// The kinds of edge. A call counts as a reference too.
const (
	Ref Kind = iota
	Call
)

// An Edge leads to a function. There is at most one from a node to another.
type Edge struct {
	To   *Node
	Kind Kind
}

// A Graph is the call graph of one module.
type Graph struct {
	module *ir.Module
	nodes  map[*ir.Func]*Node
	// mentions caches the functions that a global's initializer leads to.
	mentions map[*ir.Global][]*ir.Func

	// The reference SCCs formed so far are a list in post-order. No edge leads out of it.
	head  RefSCC
	last  *RefSCC
	walks []*walk
}

// A Node is a defined function.
type Node struct {
	graph   *Graph
	fn      *ir.Func
	edges   []Edge
	scc     *SCC
	ref     *RefSCC
	place   int32 // in a list that is being worked on, counted from 1; otherwise unlisted
	callers int32 // edges of either kind from other nodes
	scanned bool
	found   bool // has a component, or is about to get one
}

const unlisted = 0

// New returns the graph of a module, without looking at any function yet.
func New(module *ir.Module) *Graph {
	g := &Graph{module: module, nodes: map[*ir.Func]*Node{}, mentions: map[*ir.Global][]*ir.Func{}}
	g.last = &g.head
	return g
}

// Node returns the node of f, or nil if the module does not define f. A function that was added to
// the module needs no other introduction.
func (g *Graph) Node(f *ir.Func) *Node {
	n := g.nodes[f]
	if n == nil && f.Module() == g.module && !f.IsDecl() {
		n = &Node{graph: g, fn: f}
		g.nodes[f] = n
	}
	return n
}

// Func returns the node's function.
func (n *Node) Func() *ir.Func { return n.fn }

// String returns the name of the function.
func (n *Node) String() string { return n.fn.Name() }

// Edges returns the edges that leave n. The caller must not change the slice.
func (n *Node) Edges() []Edge {
	if !n.scanned {
		n.scanned = true
		n.graph.replaceEdges(n, n.graph.scan(n.fn))
	}
	return n.edges
}

// SCC returns the SCC of n. On first use it forms the components of all that n reaches.
func (n *Node) SCC() *SCC {
	n.graph.form(n)
	return n.scc
}

// Formed reports whether SCC would return without forming anything.
func (n *Node) Formed() bool { return n.ref != nil }
