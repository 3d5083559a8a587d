package nest

import (
	"slices"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/sym"
)

func (n *Nest) assumeNoErrors() {
	for _, node := range n.Nodes {
		for _, succ := range node.errors {
			term := node.Block.Term()
			if term.Succs()[succ].First().Op == ir.OpUnreachable {
				continue // the program promises not to go there
			}
			var t test
			if term.Op == ir.OpCondBr {
				t = n.condition(term.Arg(0), succ == 1, node, true)
			} else {
				t = n.branch(node, succ)
				t.cond = n.Not(t.cond)
			}
			t.cond = n.Rewrite(t.cond, n.forAnyData)
			if call := n.rareCalls[term.Succs()[succ]]; call != nil && !n.isRare(t, node) {
				n.refuseCall(call)
			} else if !n.checkable(t, node) {
				n.refuse("NonAffBranch", term, "whether this check fails depends on data, so it cannot be made before the loop")
			}
			n.Require(t.needs, term)
			n.require(ErrorPath, term, node.Domain, t.cond)
		}
	}
}

// isRare reports whether it is reasonable to assume that a branch to a call is not taken.
func (n *Nest) isRare(skips test, node *Node) bool {
	return skips.cond.Traits&sym.NotAffine == 0 && (n.Func.Options.ProcessUnprofitable || skips.cond.Traits&sym.Varying == 0 && node.Guard == sym.True)
}

// forAnyData strengthens an inequality on data of a small range so that it holds for all such data.
func (n *Nest) forAnyData(leaf *sym.Cond) *sym.Cond {
	data, rest := splitData(leaf.Poly)
	if r := data.Known(); leaf.Kind == sym.GE && !data.IsConst() && isSmall(r) && (!rest.IsConst() || rest.Const+r.Min >= 0) {
		return n.GE(rest.Plus(r.Min))
	}
	return leaf
}

func splitData(p sym.Poly) (data, rest sym.Poly) {
	return p.Split(func(a *sym.Atom) bool { return a.Traits&(sym.Loaded|sym.Unresolved) != 0 })
}

func isSmall(r interval.Interval) bool { return r.Within(interval.Of(-1<<24, 1<<24)) }

// checkable reports whether a test can be made ahead for all iterations. One that reads memory
// takes loops of its own, which must be fewer than those around the test.
func (n *Nest) checkable(t test, node *Node) bool {
	traits := t.cond.Traits
	for _, need := range t.needs {
		traits |= need.Poly.Traits()
	}
	if traits&(sym.OnData|sym.Unresolved) != 0 {
		return false
	}
	if traits&sym.Loaded == 0 {
		return true
	}
	deepest := node.Loop.Depth
	for _, l := range n.Loops {
		if node.Loop.Encloses(l) {
			deepest = max(deepest, l.Depth)
		}
	}
	unsafe := func(a *sym.Atom) bool { return a.Kind == sym.Load && (n.writes(a.Of) || !n.canReadAhead(a, node)) }
	return n.Func.Checked && (n.Func.Options.ProcessUnprofitable || len(ScannedDims(t.cond)) < deepest) && !t.cond.Any(unsafe) &&
		!slices.ContainsFunc(t.needs, func(need *Need) bool {
			return need.Poly.Any(func(a *sym.Atom) bool { return a.Kind == sym.Load && !n.canReadAhead(a, node) })
		})
}

// ScannedDims lists the dimensions on which the addresses that c reads depend, outermost first.
func ScannedDims(c *sym.Cond) []*sym.Atom {
	var dims []*sym.Atom
	c.Any(func(load *sym.Atom) bool {
		return load.Kind == sym.Load && load.Any(func(a *sym.Atom) bool {
			if a.Kind == sym.Dim && !slices.Contains(dims, a) {
				dims = append(dims, a)
			}
			return false
		})
	})
	slices.SortStableFunc(dims, func(a, b *sym.Atom) int { return a.Depth - b.Depth })
	return dims
}
