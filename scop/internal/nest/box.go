package nest

import (
	"slices"

	"github.com/facet/facet/ir"
)

// A Box is a loop whose iterations are not modelled. It runs as a whole, inside one statement.
type Box struct {
	Blocks []*ir.Block // the header first
	// Exit is the one block to which the loop leads, and Exiting one of those that lead there.
	Exiting, Exit *ir.Block
	Loops         int
	Node          *Node
}

// box arranges for a loop to be boxed in the next attempt, and reports whether it can be.
func (n *Nest) box(l *Loop) bool {
	exits := l.IR.Exits()
	if !n.Func.Options.AllowNonAffineLoops || l.Parent.IR == nil || len(exits) != 1 || len(l.Node.Preds) != 1 ||
		slices.ContainsFunc(l.IR.Blocks(), func(b *ir.Block) bool { return !n.runs(b) }) {
		return false
	}
	exiting := l.IR.Exiting()
	for phi := range exits[0].Phis() {
		if slices.ContainsFunc(exiting, func(b *ir.Block) bool { return phi.IncomingFor(b) != phi.IncomingFor(exiting[0]) }) {
			return false
		}
	}
	n.boxed[l.IR.Header] = true
	n.revise()
	return true
}

// findBoxes gives all blocks of each boxed loop one node.
func (n *Nest) findBoxes() {
	for _, header := range n.Region.Blocks {
		if !n.boxed[header] || n.inside[header].Box != nil {
			continue
		}
		l := n.Func.Loops.Of(header)
		box := &Box{Blocks: l.Blocks(), Exiting: l.Exiting()[0], Exit: l.Exits()[0]}
		box.Node = &Node{Box: box}
		for _, b := range box.Blocks {
			if n.inside[b] = box.Node; n.Func.Loops.IsHeader(b) {
				box.Loops++
			}
		}
		n.Boxes = append(n.Boxes, box)
	}
}
