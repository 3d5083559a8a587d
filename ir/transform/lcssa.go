package transform

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// LCSSA makes every value that is used after its loop pass through a phi in an exit block, as far as
// the package's limit on phis allows. It keeps the control-flow graph.
func LCSSA(f *ir.Func) bool { return apply(f, closeLoops) }

// A closer closes the loops of one function.
type closer struct {
	dom   *dom.Tree
	spare int         // operands that new phis may still have
	slots []*ir.Instr // that wait to be promoted
}

func closeLoops(f *ir.Func) {
	allowed, used := phiAllowance(f)
	c := &closer{dom: dom.New(f), spare: allowed - used}
	groups := byHeight(loops.New(f, c.dom))
	// The exit of one loop may lie in another, which the new phi must then leave in the same way.
	for range maxHeight {
		before := f.Edits()
		for _, group := range groups {
			for _, l := range group {
				c.closeLoop(l)
			}
			promote(f, c.dom, c.slots)
			c.slots = nil
		}
		if f.Edits() == before {
			return
		}
	}
}

func (c *closer) closeLoop(l *loops.Loop) {
	exits := l.Exits()
	index := newExitIndex(l, exits, c.dom)
	for _, b := range l.Blocks() {
		for in := range b.Instrs() {
			uses := c.usesAfter(in, l)
			switch {
			case c.spare <= 0:
				return
			case len(uses) == 0 || in.Type().Kind() == ir.KindOther:
			case slices.ContainsFunc(uses, func(use ir.Use) bool { return index.over(use.Block()) == nil }):
				c.closeAtEveryExit(in, l, exits)
			default:
				phis := map[*ir.Block]*ir.Instr{}
				for _, use := range uses {
					exit := index.over(use.Block())
					if phis[exit] == nil {
						phis[exit] = c.exitPhi(in, exit)
					}
					use.User.SetArg(use.Index, phis[exit])
				}
			}
		}
	}
}

func (c *closer) usesAfter(in *ir.Instr, l *loops.Loop) (uses []ir.Use) {
	for _, use := range in.Uses() {
		if !l.Contains(use.Block()) && c.dom.Reachable(use.Block()) {
			uses = append(uses, use)
		}
	}
	return uses
}

// closeAtEveryExit is for a value that may reach a use through several exits. A new variable merges them.
func (c *closer) closeAtEveryExit(in *ir.Instr, l *loops.Loop, exits []*ir.Block) {
	slot := newSlot(in, in.Type())
	for _, exit := range exits {
		c.spare--
		// The result of an invoke does not exist where it unwinds to.
		if c.dom.Dominates(in.Block(), exit) && (!in.IsTerminator() || c.dom.Dominates(in.Succs()[0], exit)) {
			ir.BuilderBefore(firstOrdinary(exit)).Store(c.exitPhi(in, exit), slot)
		}
	}
	reload(c.usesAfter(in, l), slot) // the new phis too, where an exit is not dedicated
	c.slots = append(c.slots, slot)
}

func (c *closer) exitPhi(in *ir.Instr, exit *ir.Block) *ir.Instr {
	phi := ir.NewInstr(ir.OpPhi, in.Type())
	phi.Name, phi.Pos = in.Name, in.Pos
	for _, p := range exit.Preds() {
		phi.AddIncoming(in, p)
	}
	exit.Prepend(phi)
	c.spare -= len(exit.Preds())
	return phi
}
