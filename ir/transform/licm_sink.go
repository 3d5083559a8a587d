package transform

import (
	"slices"

	"github.com/facet/facet/internal/irquery"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
)

// sink moves in to the exit blocks, if nothing in the loop uses it.
func (m *mover) sink(in *ir.Instr, exits exitIndex) {
	if len(in.Uses()) == 0 || !isMovable(in) || in.Op == ir.OpCall && effects.Of(in).Reads() {
		return
	}
	homes := make([]*ir.Block, 0, 2)
	for _, use := range in.Uses() {
		home := m.exitFor(use, in, exits)
		if home == nil {
			return
		}
		homes = append(homes, home)
	}
	if in.Op == ir.OpLoad && (m.limits.TooManyAccesses() || m.interferes(m.alias.LocationOf(in), effects.Mod)) {
		return
	}
	copies := map[*ir.Block]*ir.Instr{}
	for i, use := range slices.Clone(in.Uses()) {
		home := homes[i]
		if copies[home] == nil {
			copies[home] = in.Clone()
			copies[home].InsertBefore(firstOrdinary(home))
		}
		switch {
		case use.User.Block() == nil: // a phi with several entries for in, already replaced
		case use.User.Op == ir.OpPhi && use.User.Block() == home:
			replace(use.User, copies[home])
		default:
			use.User.SetArg(use.Index, copies[home])
		}
	}
	in.Erase()
}

// exitFor returns the dedicated exit block in which in can be computed for a use, or nil.
func (m *mover) exitFor(use ir.Use, in *ir.Instr, exits exitIndex) *ir.Block {
	at := use.Block()
	if m.loop.Contains(use.User.Block()) {
		return nil
	}
	if use.User.Op == ir.OpPhi && m.loop.Contains(at) {
		if at = use.User.Block(); irquery.SoleInput(use.User) == nil {
			return nil
		}
	}
	if exit := exits.over(at); exit != nil && m.dom.Dominates(in.Block(), exit) {
		return exit
	}
	return nil
}
