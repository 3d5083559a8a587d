package transform

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// maxRounds bounds the repetitions of passes that enable each other, which keeps the cost linear.
// Ordinary code settles in two or three.
const maxRounds = 8

// maxEdges bounds the edges of a block whose neighbours are simplified, since moving one edge searches
// them all.
const maxEdges = 4096

func isCrowded(b *ir.Block) bool { return len(b.Preds()) > maxEdges || len(b.Succs()) > maxEdges }

// maxHeight bounds the levels of a nest, counted from the innermost, that a pass on loops works on.
// Such a pass looks at each block once for every loop around it.
const maxHeight = 64

// height returns the number of levels of the nest l, or maxHeight + 1 if there are more.
func height(l *loops.Loop, forest *loops.Forest) int {
	levels := 1
	for _, inner := range forest.All[l.Index+1:] {
		if inner.Depth <= l.Depth || levels > maxHeight {
			break
		}
		levels = max(levels, inner.Depth-l.Depth+1)
	}
	return levels
}

// byHeight groups the loops of at most maxHeight levels, innermost first. Those of one group share
// no block.
func byHeight(forest *loops.Forest) (groups [][]*loops.Loop) {
	for _, l := range forest.All {
		if h := height(l, forest); h <= maxHeight {
			for len(groups) < h {
				groups = append(groups, nil)
			}
			groups[h-1] = append(groups[h-1], l)
		}
	}
	return groups
}

// phiAllowance returns how many operands the phis of f may have in all, and how many they have.
// SSA form can be quadratic in the size of the code: a switch whose n cases each assign another
// variable ends in n phis of n operands.
func phiAllowance(f *ir.Func) (allowed, used int) {
	allowed = 1 << 16
	for in := range f.Instrs() {
		if in.Op == ir.OpPhi {
			used += len(in.Args())
		} else {
			allowed += 16
		}
	}
	return allowed, used
}
