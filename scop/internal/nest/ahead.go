package nest

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// A lookahead has the results that it takes to say what may be read ahead of the region.
type lookahead struct {
	f          *Function
	values     *scev.Evaluator
	invariants *Invariants
	refs       *references
	domains    *Domains
	data       Data
}

// canRead reports whether a Load atom can be read wherever a node's domain has a point, whatever its guard says.
func (ahead lookahead) canRead(load *sym.Atom, at *flow.Node) bool {
	d := ahead.domains
	switch {
	case ahead.data.isPadded(load), load.Any(isUnknown):
		return false
	case ahead.data.Involve(load):
		return ahead.canReadPicked(load, at)
	}
	return ahead.isChecked(load.Of, at) || ahead.refs.some(func(r *reference) bool {
		isSame := r.Base == load.Of && !r.Approximate && r.Offset.Equal(load.X)
		isAtTop := ahead.data.IsBound(r.Instr) && r.Node.Loop == at.Loop && ahead.data.raggedAt(at) != nil
		return isSame && (isAtTop || d.Guard(r.Node) == sym.True && d.Domain(at).Includes(d.Domain(r.Node)))
	})
}

// canReadRows reports whether the row pointers of a reference stay the same, and can be read ahead.
func (ahead lookahead) canReadRows(r *reference) bool {
	for row := r.Base; row.Kind == sym.Load; row = row.Of {
		if ahead.refs.writes(row.Of) || ahead.f.Options.NoInvariantLoadHoisting || !ahead.canRead(row, r.Node) {
			return false
		}
	}
	return true
}

// isChecked reports whether a load through base at a node is safe once the checks have passed, even
// where its guard is false. Clean-up removes a check that a branch before it has made already, as in
// "if rows[i] != nil", so the guard must not look at where base is stored, beside its length.
func (ahead lookahead) isChecked(base *sym.Atom, at *flow.Node) bool {
	if !ahead.f.Checked {
		return false
	}
	holder := base.Of
	if g := ahead.invariants.groupOf[ahead.values.Defines(base.Value)]; g != nil {
		holder = g.Base
	}
	return holder == nil || !ahead.mayTest(ahead.domains.Guard(at), holder)
}

// mayTest reports whether a guard may be computed from something that is loaded through a pointer.
func (ahead lookahead) mayTest(guard *sym.Cond, pointer *sym.Atom) bool {
	values := ahead.values
	var work []ir.Value
	values.Rewrite(guard, func(leaf *sym.Cond) *sym.Cond {
		if c, ok := values.Case(leaf.Value); ok {
			work = append(work, c.X)
		} else if leaf.Value != nil {
			work = append(work, leaf.Value)
		}
		return leaf
	})
	for seen := map[*ir.Instr]bool{}; len(work) > 0; work = work[1:] {
		if values.Spend(2) != nil {
			return true
		}
		in := values.Defines(work[0])
		if in == nil || seen[in] {
			continue
		}
		seen[in] = true
		if in.Op == ir.OpLoad {
			if slices.ContainsFunc(ahead.refs.of[in], func(r *reference) bool { return r.Base == pointer }) {
				return true
			}
			continue
		}
		// What && and || leave behind also stands for the branches that lead to it.
		if node := values.NodeOf(in); in.Op == ir.OpPhi && in.Type() == ir.I1 && node != nil && node.Box == nil {
			for _, e := range node.Incoming() {
				work = append(work, e.Origin.Term().Args()...)
			}
		}
		work = append(work, in.Args()...)
	}
	return false
}
