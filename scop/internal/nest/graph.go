package nest

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/scop/internal/sym"
)

// A Loop is one iteration of a loop, as an acyclic graph in which each inner loop is one node.
type Loop struct {
	IR     *loops.Loop // nil for the root
	Parent *Loop
	Depth  int
	Dim    *sym.Atom
	// Node stands for the loop in its parent.
	Node *Node
	// Nodes are in topological order, the header first.
	Nodes []*Node
	// Back is reached when the loop goes round again, or when the root ends.
	Back *Node
	// Extent bounds the dimension, given those around it.
	Extent sym.Bounds

	exits   []*Node
	solving int // recurrences under way
}

// Encloses reports whether inner is l or inside it.
func (l *Loop) Encloses(inner *Loop) bool {
	for inner.Depth > l.Depth {
		inner = inner.Parent
	}
	return inner == l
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
	// Number is the index in Nest.Nodes.
	Number int

	// Reach says when an iteration of Loop gets here.
	Reach *sym.Cond
	// The node runs at those points of Domain, which is affine, where Guard is true.
	Domain, Guard *sym.Cond

	index       int // in Loop.Nodes
	idom, ipdom *Node
	errors      []int             // successors that are assumed not to be taken
	standIns    map[int]*ir.Instr // for the cases of a switch on data
}

// An Edge joins two nodes of one loop.
type Edge struct {
	From, To *Node
	// Origin is the block that phis name for this edge.
	Origin *ir.Block

	succ int   // of a block's terminator
	exit *Node // of an edge from an inner loop: where that loop is left
}

func connect(from, to *Node, origin *ir.Block) *Edge {
	e := &Edge{From: from, To: to, Origin: origin}
	from.Succs, to.Preds = append(from.Succs, e), append(to.Preds, e)
	return e
}

func (l *Loop) add(node *Node) *Node {
	node.Loop, node.index = l, len(l.Nodes)
	l.Nodes = append(l.Nodes, node)
	return node
}

type graphBuilder struct {
	*Nest
	headed map[*ir.Block]*Loop
}

func (n *Nest) buildGraph() {
	g := graphBuilder{n, map[*ir.Block]*Loop{}}
	n.Root = &Loop{Back: &Node{}}
	n.findBoxes()
	for _, b := range n.Region.Blocks {
		if n.Func.Loops.IsHeader(b) && n.inside[b].Box == nil {
			l := &Loop{IR: n.Func.Loops.Of(b), Back: &Node{}}
			l.Node = &Node{Inner: l}
			g.headed[b], n.Loops = l, append(n.Loops, l)
		}
	}
	g.link(n.Root.add(&Node{}), n.outsidePred(), n.Region.Entry)
	for _, b := range n.Region.Blocks {
		if node := n.inside[b]; node != nil && node.Loop == nil {
			g.place(b, node)
		}
	}
	// Every later phase relies on each node leading to the end of its loop's iteration, or out of it.
	for _, l := range n.Loops {
		if len(l.exits) == 0 {
			n.refuse("LoopHasNoExit", l.IR.Header.Term(), "the loop never ends")
			return
		}
	}
	for _, l := range append([]*Loop{n.Root}, n.Loops...) {
		for _, exit := range l.exits {
			l.add(exit)
		}
		l.add(l.Back)
		l.findDominators()
	}
	n.number(n.Root)
}

func (n *Nest) outsidePred() *ir.Block {
	preds := n.Region.Entry.Preds()
	if i := slices.IndexFunc(preds, func(p *ir.Block) bool { return n.Func.Place(p) < n.Func.Place(n.Region.Entry) }); i >= 0 {
		return preds[i]
	}
	return nil
}

func (g graphBuilder) place(b *ir.Block, node *Node) {
	level := g.Root
	if outer := g.Func.around(b); outer != nil && g.headed[outer.Header] != nil {
		level = g.headed[outer.Header]
	}
	if l := g.headed[b]; l != nil {
		l.Parent, l.Depth, l.Dim = level, level.Depth+1, g.NewDim(level.Depth)
		level.add(l.Node)
		level = l
	}
	level.add(node)
	if node.Box != nil {
		g.link(node, node.Box.Exiting, node.Box.Exit)
		return
	}
	if b.Term().Op == ir.OpRet {
		g.link(node, b, nil)
	}
	for i, next := range b.Succs() {
		if g.reaches(next) {
			g.link(node, b, next).succ = i
		} else {
			node.errors = append(node.errors, i)
		}
	}
}

// link leads from a node to a block, leaving as many loops as it takes. It returns the first edge.
func (g graphBuilder) link(from *Node, origin, to *ir.Block) *Edge {
	l := from.Loop
	switch {
	case l.IR == nil && to == g.Region.Exit, l.IR != nil && to == l.IR.Header:
		return connect(from, l.Back, origin)
	case l.IR != nil && (to == nil || !l.IR.Contains(to)):
		exit, after := &Node{}, l.Parent.add(&Node{})
		l.exits, exit.Next = append(l.exits, exit), []*Node{after}
		connect(l.Node, after, origin).exit = exit
		g.link(after, origin, to)
		return connect(from, exit, origin)
	case g.headed[to] != nil:
		return connect(from, g.headed[to].Node, origin)
	}
	return connect(from, g.inside[to], origin)
}

func (l *Loop) findDominators() {
	for _, node := range l.Nodes[1:] {
		for i, e := range node.Preds {
			other := e.From
			for i > 0 && node.idom != other {
				if node.idom.index > other.index {
					node.idom = node.idom.idom
				} else {
					other = other.idom
				}
			}
			node.idom = other
		}
	}
	for _, node := range slices.Backward(l.Nodes) {
		for i, e := range node.Succs {
			other := e.To
			for i > 0 && node.ipdom != other {
				switch {
				case node.ipdom == nil || other == nil:
					node.ipdom, other = nil, nil
				case node.ipdom.index < other.index:
					node.ipdom = node.ipdom.ipdom
				default:
					other = other.ipdom
				}
			}
			node.ipdom = other
		}
	}
}

func (n *Nest) number(l *Loop) {
	for _, node := range l.Nodes {
		node.Number, n.Nodes = len(n.Nodes), append(n.Nodes, node)
		switch {
		case node.Inner != nil:
			node.Next = []*Node{node.Inner.Nodes[0]}
			n.number(node.Inner)
		case node == l.Back && l.IR != nil:
			node.Next = []*Node{l.Nodes[0]}
		default:
			for _, e := range node.Succs {
				node.Next = append(node.Next, e.To)
			}
		}
	}
}

// IsHeader reports whether the node starts an iteration of a loop.
func (node *Node) IsHeader() bool { return node.index == 0 && node.Loop.IR != nil }

// implies reports whether, for any parameters, the domain of other plainly has a point if the node's has.
func (node *Node) implies(other *Node) bool {
	for other.IsHeader() {
		other = other.Loop.Node
	}
	return node.Domain.Includes(other.Domain)
}

func (node *Node) leavesLoop() bool {
	return slices.ContainsFunc(node.Succs, func(e *Edge) bool { return slices.Contains(node.Loop.exits, e.To) })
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
