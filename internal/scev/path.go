package scev

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// Branch says when a block goes on to one of its successors.
func (ev *Evaluator) Branch(node *flow.Node, succ int) Test {
	term := node.Block.Term()
	if term.Op == ir.OpCondBr {
		t := ev.Condition(term.Arg(0), true, node, false)
		if succ == 1 {
			t.Cond = ev.Not(t.Cond)
		}
		return t
	}
	if succ > 0 {
		return ev.switchCase(node, succ)
	}
	t := Test{Cond: sym.True}
	for i := 1; i < len(term.Args()); i++ {
		c := ev.switchCase(node, i)
		t = Test{ev.And(t.Cond, ev.Not(c.Cond)), Union(t.Needs, c.Needs)}
	}
	return t
}

func (ev *Evaluator) switchCase(node *flow.Node, i int) Test {
	term := node.Block.Term()
	if t := ev.compare(ir.EQ, term.Arg(0), term.Arg(i), node, false); t.Cond != nil {
		return t
	}
	c := Comparison{term.Arg(0), term.Arg(i), node}
	if ev.standIns[c] == nil {
		standIn := ir.NewInstr(ir.OpICmp, ir.I1, c.Y, c.Y)
		standIn.Pred = ir.EQ
		ev.standIns[c] = standIn
		ev.cases[standIn] = c
	}
	return Test{Cond: ev.Data(ev.standIns[c])}
}

// EdgeTest says when control that has reached an edge's source takes it.
func (ev *Evaluator) EdgeTest(e *flow.Edge) Test {
	if len(e.From.Succs) == 1 {
		return Test{Cond: sym.True}
	}
	return remember(ev, ev.tests, e, func() Test {
		if e.Exit == nil {
			return ev.Branch(e.From, e.Succ)
		}
		if c := ev.leftAt(e.Exit); c != nil {
			return Test{Cond: c}
		}
		return Test{Cond: ev.Data(e.Origin.Term())}
	})
}

// Taken says when control takes an edge, given that it reaches the dominator of the edge's target.
func (ev *Evaluator) Taken(e *flow.Edge) *sym.Cond {
	return ev.And(ev.Path(e.To.Idom, e.From), ev.EdgeTest(e).Cond)
}

// Path says when control gets to a node from one that dominates it.
func (ev *Evaluator) Path(from, to *flow.Node) *sym.Cond {
	var steps []*sym.Cond
	for ; to != from; to = to.Idom {
		if to.Idom.Ipdom != to {
			steps = append(steps, ev.local(to))
		}
	}
	slices.Reverse(steps)
	return ev.And(steps...)
}

// local says when control gets to a node from its nearest dominator.
func (ev *Evaluator) local(node *flow.Node) *sym.Cond {
	return remember(ev, ev.locals, node, func() *sym.Cond {
		if ev.Err() != nil {
			return sym.True
		}
		ways := make([]*sym.Cond, len(node.Preds))
		for i, e := range node.Preds {
			ways[i] = ev.Taken(e)
		}
		return ev.Or(ways...)
	})
}
