package transform

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// A counter goes up by one in each iteration of its loop, until it reaches a fixed bound, and is cut into digits by division.
type counter struct {
	*lookahead
	phi, next *ir.Instr
	// index is the one of those two that is divided, and tested the one that is compared.
	index, tested *ir.Instr

	exiting, exit *ir.Block
	// The loop goes on while tested, perhaps extended, is below the bound, or with inclusive, not above it.
	bound     ir.Value
	inclusive bool

	digits *digits
	// mindsSize says that short loops are left to the original. Around an inner loop their overhead would be slight.
	mindsSize bool
}

// findCounter returns nil if l has no such counter.
func findCounter(l *loops.Loop, d *dom.Tree, forest *loops.Forest, options RestateOptions) *counter {
	if l.Preheader() == nil || l.Latch() == nil {
		return nil
	}
	c := &counter{lookahead: &lookahead{loop: l, assume: options.Assume}}
	c.mindsSize = !options.AnySize && len(l.Children) == 0
	c.exiting, c.exit = countedExit(l)
	if c.exiting == nil || forest.Of(c.exiting) != l || !d.Dominates(c.exiting, l.Latch()) || !c.readTest() {
		return nil
	}
	c.index = c.phi
	if c.tested == c.next && c.exiting != l.Latch() { // the loop steps first, as Go's range does
		c.index = c.next
	}
	if c.digits = findDigits(c.index, c.lookahead); c.digits == nil || !c.isFixed(c.bound) {
		return nil
	}
	return c
}

// readTest finds the counter and its bound in the exit's test.
func (c *counter) readTest() bool {
	branch := c.exiting.Term()
	if branch.Op != ir.OpCondBr || ir.AsInstr(branch.Arg(0), ir.OpICmp) == nil {
		return false
	}
	test := branch.Arg(0).(*ir.Instr)
	stays := test.Pred
	if branch.Succs()[0] == c.exit {
		stays = stays.Inverse()
	}
	for side, pred := range []ir.Pred{stays, stays.Swapped()} {
		c.inclusive = pred == ir.SLE || pred == ir.ULE
		c.bound = test.Arg(1 - side)
		if (c.inclusive || pred == ir.SLT || pred == ir.ULT || pred == ir.NE) && c.readCounter(test.Arg(side)) {
			return true
		}
	}
	return false
}

func (c *counter) readCounter(v ir.Value) bool {
	if in, ok := v.(*ir.Instr); ok && (in.Op == ir.OpSExt || in.Op == ir.OpZExt) {
		v = in.Arg(0)
	}
	for phi := range c.loop.Header.Phis() {
		next := phi.IncomingFor(c.loop.Latch())
		if (v == ir.Value(phi) || v == next) && isWord(phi.Type()) && isWord(c.bound.Type()) && unitStep(phi, c.loop) == 1 {
			c.phi, c.next, c.tested = phi, next.(*ir.Instr), v.(*ir.Instr)
			return true
		}
	}
	return false
}

// isWord reports whether t holds every size that a split counter may have.
func isWord(t ir.Type) bool { return t == ir.I32 || t == ir.I64 }

// lead returns by how much one of the counter's two values is ahead of its phi.
func (c *counter) lead(v *ir.Instr) int64 {
	if v == c.next {
		return 1
	}
	return 0
}

// overshoot returns by how much the index after the last whole iteration exceeds the bound.
func (c *counter) overshoot() int64 {
	excess := c.lead(c.index) - c.lead(c.tested)
	if c.inclusive {
		excess++
	}
	if c.exiting == c.loop.Latch() {
		excess++
	}
	return excess
}
