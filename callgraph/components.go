package callgraph

import (
	"slices"
	"strings"

	"github.com/facet/facet/internal/scc"
	"github.com/facet/facet/ir"
)

// An SCC is a largest set of functions that all call each other, directly or not. Its members
// never change: an edit that splits or merges it kills it and makes new ones.
type SCC struct {
	nodes []*Node
	ref   *RefSCC // nil once dead
	index int     // in ref.sccs
}

// Nodes returns the members. The caller must not change the slice.
func (c *SCC) Nodes() []*Node { return c.nodes }

// Funcs returns the members' functions.
func (c *SCC) Funcs() []*ir.Func {
	funcs := make([]*ir.Func, len(c.nodes))
	for i, n := range c.nodes {
		funcs[i] = n.fn
	}
	return funcs
}

// RefSCC returns the reference SCC that holds c, or nil if c is dead.
func (c *SCC) RefSCC() *RefSCC { return c.ref }

// Dead reports whether an edit has split, merged or removed c.
func (c *SCC) Dead() bool { return c.ref == nil }

// Recursive reports whether a member can reach itself by calls.
func (c *SCC) Recursive() bool {
	n := c.nodes[0]
	return len(c.nodes) > 1 || slices.Contains(n.edges, Edge{n, Call})
}

// String lists the members' names, as in "(f, g)". A long list is cut short.
func (c *SCC) String() string {
	const shown = 8
	var names []string
	for _, n := range c.nodes[:min(len(c.nodes), shown)] {
		names = append(names, n.String())
	}
	if len(c.nodes) > shown {
		names = append(names, "...")
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// A RefSCC is a largest set of functions that all reach each other by edges of either kind.
// Turning a reference into a call never leads out of it, so it bounds the cycles of calls that
// optimization can uncover. Like an SCC, it dies when its members would change.
type RefSCC struct {
	sccs       []*SCC
	size       int // the number of functions
	prev, next *RefSCC
	rank       uint64 // increases along the list
	dead       bool
}

// SCCs returns the SCCs inside r, callees first. The caller must not change the slice.
func (r *RefSCC) SCCs() []*SCC { return r.sccs }

// Dead reports whether an edit has split, merged or removed r.
func (r *RefSCC) Dead() bool { return r.dead }

// Before reports whether r precedes other in the post-order, in which case it cannot reach other.
// Neither may be dead.
func (r *RefSCC) Before(other *RefSCC) bool { return r.rank < other.rank }

// stronglyConnected partitions nodes by their edges of at least the given kind, ignoring edges that
// leave the set, and returns the parts in post-order. Nodes that are already in a valid post-order
// stay in it.
func stronglyConnected(nodes []*Node, least Kind) [][]*Node {
	if len(nodes) == 1 {
		return [][]*Node{nodes}
	}
	edges := 0
	for i, n := range nodes {
		n.place = int32(1 + i)
		edges += len(n.edges)
	}
	successors := make([][]int, len(nodes))
	targets := make([]int, 0, edges)
	for i, n := range nodes {
		first := len(targets)
		for _, e := range n.edges {
			if e.Kind >= least && e.To.place != unlisted {
				targets = append(targets, int(e.To.place)-1)
			}
		}
		successors[i] = targets[first:]
	}
	var parts [][]*Node
	for _, component := range scc.PostOrder(successors) {
		part := make([]*Node, len(component))
		for i, member := range component {
			part[i] = nodes[member]
			part[i].place = unlisted
		}
		parts = append(parts, part)
	}
	return parts
}

// regroup returns the components of nodes in post-order. One whose members are unchanged is reused.
func regroup(nodes []*Node) []*RefSCC {
	groups := stronglyConnected(nodes, Ref)
	refs := make([]*RefSCC, len(groups))
	for i, group := range groups {
		ref := unchangedRefSCC(group)
		if ref == nil {
			ref = &RefSCC{size: len(group)}
		}
		ref.sccs, ref.dead = nil, false
		for index, members := range stronglyConnected(group, Call) {
			c := members[0].scc
			if c == nil || len(c.nodes) != len(members) || slices.ContainsFunc(members, func(n *Node) bool { return n.scc != c }) {
				c = &SCC{nodes: members}
			}
			c.ref, c.index = ref, index
			ref.sccs = append(ref.sccs, c)
			for _, n := range members {
				n.scc, n.ref = c, ref
			}
		}
		refs[i] = ref
	}
	return refs
}

func unchangedRefSCC(group []*Node) *RefSCC {
	ref := group[0].ref
	if ref == nil || ref.size != len(group) || slices.ContainsFunc(group, func(n *Node) bool { return n.ref != ref }) {
		return nil
	}
	return ref
}
