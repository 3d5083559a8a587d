package nest

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/sym"
)

// canReadAhead reports whether a Load atom can be read wherever a node's domain has a point, whatever its guard says.
func (n *Nest) canReadAhead(load *sym.Atom, at *Node) bool {
	return n.isChecked(load.Of, at) || slices.ContainsFunc(n.all, func(a *Access) bool {
		return a.Base == load.Of && !a.Approximate && a.Offset.Equal(load.X) && a.Node.Guard == sym.True && at.Domain.Includes(a.Node.Domain)
	})
}

// isChecked reports whether a load through base at a node is safe once the checks have passed, even
// where its guard is false. Clean-up removes a check that a branch before it has made already, as in
// "if rows[i] != nil", so the guard must not look at where base is stored, beside its length.
func (n *Nest) isChecked(base *sym.Atom, at *Node) bool {
	if !n.Func.Checked {
		return false
	}
	holder := base.Of
	if h := n.hoists[n.Defines(base.Value)]; h != nil {
		holder = h.Base
	}
	return holder == nil || !n.mayTest(at.Guard, holder)
}

// mayTest reports whether a guard may be computed from something that is loaded through a pointer.
func (n *Nest) mayTest(guard *sym.Cond, pointer *sym.Atom) bool {
	var work []ir.Value
	n.Rewrite(guard, func(leaf *sym.Cond) *sym.Cond {
		if c, ok := n.Case(leaf.Value); ok {
			work = append(work, c.X)
		} else if leaf.Value != nil {
			work = append(work, leaf.Value)
		}
		return leaf
	})
	for seen := map[*ir.Instr]bool{}; len(work) > 0; {
		n.Spend(2)
		in := n.Defines(work[len(work)-1])
		if work = work[:len(work)-1]; in == nil || seen[in] {
			continue
		}
		switch seen[in] = true; {
		case in.Op == ir.OpLoad:
			if slices.ContainsFunc(n.accesses[in], func(a *Access) bool { return a.Base == pointer }) {
				return true
			}
		case in.Op == ir.OpPhi && in.Type() == ir.I1:
			// What && and || leave behind also stands for the branches that lead to it.
			if node := n.NodeOf(in); node != nil && node.Box == nil {
				for _, e := range node.Incoming() {
					work = append(work, e.Origin.Term().Args()...)
				}
			}
			fallthrough
		default:
			work = append(work, in.Args()...)
		}
	}
	return false
}
