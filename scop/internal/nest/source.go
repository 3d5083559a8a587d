package nest

import (
	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// lengthOf returns the trips of a loop, or zero if they are not known.
func (n *Nest) lengthOf(l *flow.Loop) sym.Poly {
	stop, ok := n.Stop(l)
	if !ok {
		return sym.Poly{}
	}
	s := n.Summarize(l)
	if !n.TestedEarly(l, s.Falling[0]) {
		stop = stop.Plus(1)
	}
	return stop.Sub(s.Lo)
}

// HasFixedLength reports whether a loop's trips are a constant.
func (n *Nest) HasFixedLength(l *flow.Loop) bool {
	length := n.lengthOf(l)
	return length.IsConst() && length.Const > 0
}

// SparedDivisions counts the divisions by a variable that each iteration of a loop makes, outside the loops in it, and that the
// description needs no more: the remainders that wrap its counter around, and those whose divisor a version knows.
func (n *Nest) SparedDivisions(l *flow.Loop) (count int) {
	for _, node := range l.Nodes {
		if node.Block == nil || n.Guard(node) != sym.True {
			continue
		}
		for in := range node.Block.Instrs() {
			if in.Op.IsDivision() && n.spares(in, node) {
				count++
			}
		}
	}
	return count
}

func (n *Nest) spares(division *ir.Instr, at *flow.Node) bool {
	if _, isConst := division.Arg(1).(*ir.Const); isConst {
		return false
	}
	if result := n.ValueAt(division, at); result != nil {
		return result.Poly.Involves(at.Loop.Dim)
	}
	divisor := n.ValueAt(division.Arg(1), at)
	return divisor != nil && divisor.Poly.IsConst()
}
