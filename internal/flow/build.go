package flow

import (
	"slices"

	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/region"
)

// Options say what a graph leaves out. Like them, a block outside the region other than its exit is assumed not to run.
type Options struct {
	// Skipped has the blocks that are assumed not to run.
	Skipped map[*ir.Block]bool
	// Boxed has the headers of the loops that become boxes. CanBox must hold for each.
	Boxed map[*ir.Block]bool
}

// Build returns the graph of a region, in which each block that runs must have a way to go on and no cycle several
// entries. The algebra makes the loops' dimensions. If a loop has no exit, Build returns that in place of a graph.
func Build(algebra *sym.Algebra, forest *loops.Forest, r region.Region, options Options) (_ *Graph, endless *loops.Loop) {
	g := builder{
		Graph:   &Graph{Region: r, Root: &Loop{Back: &Node{}}, nodes: make(map[*ir.Block]*Node, len(r.Blocks)), positions: map[*ir.Instr]int{}},
		algebra: algebra, forest: forest, headed: map[*ir.Block]*Loop{},
	}
	for _, b := range r.Blocks {
		g.makeNode(b, options)
	}
	g.link(g.Root.add(&Node{}), g.outsidePred(), r.Entry)
	for _, b := range r.Blocks {
		if node := g.nodes[b]; node != nil && node.Loop == nil {
			g.place(b, node)
		}
	}
	for _, l := range append([]*Loop{g.Root}, g.Loops...) {
		if !l.IsRoot() && len(l.Exits) == 0 {
			return nil, l.IR
		}
		for _, exit := range l.Exits {
			l.add(exit)
		}
		l.add(l.Back)
		l.findDominators()
	}
	g.number(g.Root)
	return g.Graph, nil
}

// CanBox reports whether an inner loop has one way in and one way out, whichever block it is left from.
func (g *Graph) CanBox(l *Loop) bool {
	exits := l.IR.Exits()
	if l.Parent.IsRoot() || len(exits) != 1 || len(l.Node.Preds) != 1 {
		return false
	}
	exiting := l.IR.Exiting()
	for phi := range exits[0].Phis() {
		if slices.ContainsFunc(exiting, func(b *ir.Block) bool { return phi.IncomingFor(b) != phi.IncomingFor(exiting[0]) }) {
			return false
		}
	}
	return !slices.ContainsFunc(l.IR.Blocks(), func(b *ir.Block) bool { return !g.Runs(b) })
}

type builder struct {
	*Graph
	algebra *sym.Algebra
	forest  *loops.Forest
	headed  map[*ir.Block]*Loop
}

func (g builder) makeNode(b *ir.Block, options Options) {
	if options.Skipped[b] {
		g.nodes[b] = nil
		return
	}
	for in := range b.Instrs() {
		g.positions[in] = len(g.positions)
	}
	switch {
	case g.nodes[b] != nil: // it is in a box
	case options.Boxed[b]:
		g.makeBox(g.forest.Of(b))
	default:
		g.nodes[b] = &Node{Block: b}
		if g.forest.IsHeader(b) {
			l := &Loop{IR: g.forest.Of(b), Back: &Node{}}
			l.Node = &Node{Inner: l}
			g.headed[b] = l
			g.Loops = append(g.Loops, l)
		}
	}
}

func (g builder) makeBox(l *loops.Loop) {
	box := &Box{Blocks: l.Blocks(), Exiting: l.Exiting()[0], Exit: l.Exits()[0]}
	node := &Node{Box: box}
	for _, b := range box.Blocks {
		g.nodes[b] = node
		if g.forest.IsHeader(b) {
			box.Loops++
		}
	}
	g.Boxes = append(g.Boxes, box)
}

func (g builder) outsidePred() *ir.Block {
	for _, p := range g.Region.Entry.Preds() {
		if _, inside := g.nodes[p]; !inside {
			return p
		}
	}
	return nil
}

func (l *Loop) add(node *Node) *Node {
	node.Loop = l
	node.index = len(l.Nodes)
	l.Nodes = append(l.Nodes, node)
	return node
}

// place puts a block's node into its loop, and gives it its edges.
func (g builder) place(b *ir.Block, node *Node) {
	outer := g.forest.Of(b)
	if g.forest.IsHeader(b) {
		outer = outer.Parent
	}
	level := g.Root
	if outer != nil && g.headed[outer.Header] != nil {
		level = g.headed[outer.Header]
	}
	if l := g.headed[b]; l != nil {
		l.Parent = level
		l.Depth = level.Depth + 1
		l.Dim = g.algebra.NewDim(level.Depth)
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
		if g.Runs(next) || next == g.Region.Exit {
			g.link(node, b, next).Succ = i
		} else {
			node.Errors = append(node.Errors, i)
		}
	}
}

// link leads from a node to a block, leaving as many loops as it takes. It returns the first edge.
func (g builder) link(from *Node, origin, to *ir.Block) *Edge {
	l := from.Loop
	switch {
	case l.IsRoot() && to == g.Region.Exit, !l.IsRoot() && to == l.IR.Header:
		return connect(from, l.Back, origin)
	case !l.IsRoot() && !l.IR.Contains(to): // also for a return, which leads to no block
		after := l.Parent.add(&Node{})
		exit := &Node{Next: []*Node{after}}
		l.Exits = append(l.Exits, exit)
		connect(l.Node, after, origin).Exit = exit
		g.link(after, origin, to)
		return connect(from, exit, origin)
	case g.headed[to] != nil:
		return connect(from, g.headed[to].Node, origin)
	}
	return connect(from, g.nodes[to], origin)
}

func connect(from, to *Node, origin *ir.Block) *Edge {
	e := &Edge{From: from, To: to, Origin: origin}
	from.Succs = append(from.Succs, e)
	to.Preds = append(to.Preds, e)
	return e
}

// findDominators needs one pass each way, since the nodes are in topological order.
func (l *Loop) findDominators() {
	for _, node := range l.Nodes[1:] {
		for i, e := range node.Preds {
			if i == 0 {
				node.Idom = e.From
			}
			node.Idom = commonDominator(node.Idom, e.From)
		}
	}
	for _, node := range slices.Backward(l.Nodes) {
		for i, e := range node.Succs {
			if i == 0 {
				node.Ipdom = e.To
			}
			node.Ipdom = commonPostDominator(node.Ipdom, e.To)
		}
	}
}

func commonDominator(a, b *Node) *Node {
	for a != b {
		if a.index > b.index {
			a = a.Idom
		} else {
			b = b.Idom
		}
	}
	return a
}

// commonPostDominator returns nil if the nodes may lead to different ends of the iteration.
func commonPostDominator(a, b *Node) *Node {
	for a != b {
		switch {
		case a == nil || b == nil:
			return nil
		case a.index < b.index:
			a = a.Ipdom
		default:
			b = b.Ipdom
		}
	}
	return a
}

func (g builder) number(l *Loop) {
	for _, node := range l.Nodes {
		node.Number = len(g.Nodes)
		g.Nodes = append(g.Nodes, node)
		switch {
		case node.Inner != nil:
			node.Next = []*Node{node.Inner.Nodes[0]}
			g.number(node.Inner)
		case node == l.Back && !l.IsRoot():
			node.Next = []*Node{l.Nodes[0]}
		default:
			for _, e := range node.Succs {
				node.Next = append(node.Next, e.To)
			}
		}
	}
}
