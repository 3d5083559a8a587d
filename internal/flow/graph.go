// Package flow is the control flow of a region, as one acyclic graph for each loop.
//
// A loop's graph is one of its iterations. It leads from the header either to Back, where the loop goes round again,
// or to an exit; each inner loop is a single node of it. The region itself is a loop that runs once:
//
//	for (i = 0; i < n; i++) {      root:    start → [i loop] → after → Back
//	  if (a[i]) f();               i loop:  header → if → then → latch → Back
//	}                                         ↓       ↘________↗
//	                                         exit
//
// Without cycles, the condition under which a node runs is a finite formula in the branches before it.
package flow

import (
	"iter"
	"slices"

	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/region"
)

// A Graph is the control flow of a region. It does not change once it is built.
type Graph struct {
	Region region.Region
	Root   *Loop
	Loops  []*Loop // outer before inner, without the root
	Nodes  []*Node // in program order
	Boxes  []*Box

	nodes     map[*ir.Block]*Node // nil for a block that is assumed not to run
	positions map[*ir.Instr]int
}

// A Loop is one iteration of a loop.
type Loop struct {
	IR     *loops.Loop // nil for the root
	Parent *Loop
	Depth  int
	// Dim is the variable that tells the iterations apart.
	Dim *sym.Atom
	// Node stands for the loop in its parent.
	Node *Node
	// Nodes are in topological order, the header first.
	Nodes []*Node
	// Back is reached when the loop goes round again, or when the root ends.
	Back *Node
	// Exits has a node for each edge out of the loop.
	Exits []*Node
}

// A Node is a block, an inner loop, a box, or an empty place such as the way out of a loop.
type Node struct {
	Block *ir.Block
	Inner *Loop
	Box   *Box

	Loop         *Loop
	Preds, Succs []*Edge
	// Next lists where control goes from here, into and out of loops too.
	Next []*Node
	// Errors numbers the successors of Block that are assumed not to be taken. They have no edges.
	Errors []int
	// Idom and Ipdom are the nearest dominator and post-dominator within an iteration, or nil.
	Idom, Ipdom *Node
	// Number is the index in Graph.Nodes.
	Number int

	index int // in Loop.Nodes
}

// An Edge joins two nodes of one loop.
type Edge struct {
	From, To *Node
	// Origin is the block that phis name for this edge.
	Origin *ir.Block
	// Succ numbers the edge among the successors of From.Block.
	Succ int
	// Exit, for an edge from an inner loop, is where that loop is left.
	Exit *Node
}

// A Box is a loop whose iterations are not modelled. It runs as a whole, inside one statement.
type Box struct {
	Blocks []*ir.Block // the header first
	// Exit is the one block to which the loop leads, and Exiting one of those that lead there.
	Exiting, Exit *ir.Block
	Loops         int
}

// Defines returns v if it is an instruction of the region.
func (g *Graph) Defines(v ir.Value) *ir.Instr {
	if in, ok := v.(*ir.Instr); ok {
		if _, inside := g.nodes[in.Block()]; inside {
			return in
		}
	}
	return nil
}

// Runs reports whether b is a block of the region that is not assumed away.
func (g *Graph) Runs(b *ir.Block) bool { return g.nodes[b] != nil }

// NodeOf returns the node that runs an instruction, or nil.
func (g *Graph) NodeOf(in *ir.Instr) *Node { return g.nodes[in.Block()] }

// Position numbers the region's instructions in program order.
func (g *Graph) Position(in *ir.Instr) int { return g.positions[in] }

// Size counts the instructions that run.
func (g *Graph) Size() int { return len(g.positions) }

// Depth returns the depth of the deepest loop.
func (g *Graph) Depth() int {
	depth := 0
	for _, l := range g.Loops {
		depth = max(depth, l.Depth)
	}
	return depth
}

// Instrs yields the instructions that run outside boxes, in program order.
func (g *Graph) Instrs() iter.Seq[*ir.Instr] {
	return func(yield func(*ir.Instr) bool) {
		for _, node := range g.Nodes {
			if node.Block == nil {
				continue
			}
			for in := range node.Block.Instrs() {
				if !yield(in) {
					return
				}
			}
		}
	}
}

// IsRoot reports whether l stands for the region.
func (l *Loop) IsRoot() bool { return l.IR == nil }

// Encloses reports whether inner is l or inside it.
func (l *Loop) Encloses(inner *Loop) bool {
	for inner.Depth > l.Depth {
		inner = inner.Parent
	}
	return inner == l
}

// Dims lists the dimensions of the loop and those around it, outermost first.
func (l *Loop) Dims() []*sym.Atom {
	dims := make([]*sym.Atom, l.Depth)
	for ; !l.IsRoot(); l = l.Parent {
		dims[l.Depth-1] = l.Dim
	}
	return dims
}

// Blocks lists the blocks that the node runs itself.
func (node *Node) Blocks() []*ir.Block {
	switch {
	case node.Box != nil:
		return node.Box.Blocks
	case node.Block != nil:
		return []*ir.Block{node.Block}
	}
	return nil
}

// IsHeader reports whether the node starts an iteration of a loop.
func (node *Node) IsHeader() bool { return node.index == 0 && !node.Loop.IsRoot() }

// Dominates reports whether an iteration passes the node on every way to another.
func (node *Node) Dominates(other *Node) bool {
	for other != nil && other != node {
		other = other.Idom
	}
	return other == node
}

// LeavesLoop reports whether an edge leads from the node out of its loop.
func (node *Node) LeavesLoop() bool {
	return slices.ContainsFunc(node.Succs, func(e *Edge) bool { return slices.Contains(node.Loop.Exits, e.To) })
}

// Incoming lists the edges along which the node's phis get their values.
func (node *Node) Incoming() []*Edge {
	if node.IsHeader() {
		return slices.Concat(node.Loop.Node.Preds, node.Loop.Back.Preds)
	}
	return node.Preds
}

// Value returns what a phi receives along the edge. For a ret, it is the result returned there.
func (e *Edge) Value(phi *ir.Instr) ir.Value {
	if phi.Op == ir.OpRet {
		return e.Origin.Term().Arg(0)
	}
	return phi.IncomingFor(e.Origin)
}
