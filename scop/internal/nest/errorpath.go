package nest

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/rules"
)

// assumeNoErrors requires that no branch is taken to an error path, or to a block with one of the rare calls.
func assumeNoErrors(ahead lookahead, rareCalls map[*ir.Block]*ir.Instr) (required Requirements, v verdict) {
	for _, node := range ahead.values.Nodes {
		for _, succ := range node.Errors {
			term := node.Block.Term()
			target := term.Succs()[succ]
			if target.First().Op == ir.OpUnreachable {
				continue // the program promises not to go there
			}
			skips := avoids(ahead.values, node, succ)
			skips.Cond = ahead.holdsInRagged(skips.Cond, node)
			skips.Needs = ahead.data.boundNeeds(ahead.values.Algebra, skips.Needs)
			if call := rareCalls[target]; call != nil && !ahead.isRare(skips, node) {
				v.refuseCall(call)
			} else if !ahead.canTest(skips, node) || ahead.isGuardedByData(skips, node) {
				v.refuse(rules.NonAffBranch, term, "whether this check fails depends on data, so it cannot be made before the loop")
			}
			required.Meet(skips.Needs, term, node, ahead.domains)
			required.require(ErrorPath, term, ahead.domains.Domain(node), skips.Cond)
		}
	}
	return required, v
}

// avoids returns a condition under which a block does not go on to one of its successors.
func avoids(values *scev.Evaluator, node *flow.Node, succ int) scev.Test {
	var t scev.Test
	if term := node.Block.Term(); term.Op == ir.OpCondBr {
		t = values.Condition(term.Arg(0), succ == 1, node, true)
	} else {
		t = values.Branch(node, succ)
		t.Cond = values.Not(t.Cond)
	}
	// An inequality on data of a small range is strengthened to hold for all such data: bytes[i] < n becomes 255 < n.
	t.Cond = values.Rewrite(t.Cond, func(leaf *sym.Cond) *sym.Cond {
		data, rest := splitData(leaf.Poly)
		reach := data.Known()
		if leaf.Kind == sym.GE && !data.IsConst() && isSmall(reach) && (!rest.IsConst() || rest.Const+reach.Min >= 0) {
			return values.GE(rest.Plus(reach.Min))
		}
		return leaf
	})
	return t
}

// isRare reports whether it is reasonable to assume that a branch to a call is not taken.
func (ahead lookahead) isRare(skips scev.Test, node *flow.Node) bool {
	isFixed := skips.Cond.Traits&sym.Varying == 0 && ahead.domains.Guard(node) == sym.True
	return skips.Cond.Traits&sym.NotAffine == 0 && !skips.Cond.Any(ahead.data.Involve) && (isFixed || ahead.f.Options.ProcessUnprofitable)
}

// isGuardedByData reports whether a test is on an entry of a table that the node's guard is on too, as in
// "if w[i] <= c { best[c - w[i]] }". It is likely to pass only thanks to that guard, which a scan knows nothing of.
func (ahead lookahead) isGuardedByData(t scev.Test, node *flow.Node) bool {
	return slices.ContainsFunc(ahead.data, func(d *Datum) bool {
		compares := func(guard *sym.Cond) bool {
			test := ir.AsInstr(guard.Value, ir.OpICmp)
			return test != nil && slices.Contains(test.Args(), ir.Value(d.Instr))
		}
		return !d.IsSum() && d.Along == nil && t.Cond.Involves(d.Dim) && slices.ContainsFunc(ahead.domains.Guard(node).Conjuncts(), compares)
	})
}

// canTest reports whether a test can be made ahead for all iterations. One that reads memory
// takes loops of its own, which must be fewer than those around the test.
func (ahead lookahead) canTest(t scev.Test, node *flow.Node) bool {
	traits := t.Cond.Traits
	for _, need := range t.Needs {
		traits |= need.Poly.Traits()
	}
	if traits&(sym.OnData|sym.Unresolved) != 0 {
		return false
	}
	if traits&sym.Loaded == 0 {
		return true
	}
	deepest := node.Loop.Depth
	for _, l := range ahead.values.Loops {
		if node.Loop.Encloses(l) {
			deepest = max(deepest, l.Depth)
		}
	}
	if !ahead.f.Checked || len(ScannedDims(t.Cond)) >= deepest && !ahead.f.Options.ProcessUnprofitable {
		return false
	}
	mayChange := func(a *sym.Atom) bool { return a.Kind == sym.Load && ahead.refs.writes(a.Of) }
	mayTrap := func(a *sym.Atom) bool { return a.Kind == sym.Load && !ahead.canRead(a, node) }
	return !t.Cond.Any(mayChange) && !t.Cond.Any(mayTrap) &&
		!slices.ContainsFunc(t.Needs, func(need *scev.Need) bool { return need.Poly.Any(mayTrap) })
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
