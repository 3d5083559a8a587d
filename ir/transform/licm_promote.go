package transform

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/effects"
)

// promoteMemory redirects the accesses to each fixed address that nothing else in the loop can
// touch to a new variable, which is loaded before the loop and stored after it.
func (m *mover) promoteMemory() []*ir.Instr {
	exits := m.loop.Exits()
	if len(exits) == 0 || slices.ContainsFunc(exits, func(b *ir.Block) bool { return !isDedicated(b, m.loop) }) || !m.leavesOnlyByExits() {
		return nil
	}
	var slots []*ir.Instr
	for _, store := range m.accesses {
		if store.Op != ir.OpStore || !m.loop.Contains(store.Block()) || !m.invariantAddress(store.Addr(), 0) ||
			slices.Contains(slots, ir.AsInstr(store.Addr(), ir.OpAlloca)) {
			continue
		}
		// Every way out must have made the store, or another thread could see one that is new.
		if !m.certain[store] && slices.ContainsFunc(exits, func(b *ir.Block) bool { return !m.dom.Dominates(store.Block(), b) }) {
			continue
		}
		if group := m.isolatedGroup(store); group != nil {
			slots = append(slots, m.redirect(store, group, exits))
		}
	}
	return slots
}

func (m *mover) leavesOnlyByExits() bool {
	for _, b := range m.loop.Blocks() {
		for in := range b.Instrs() {
			if !effects.Of(in).Continues() {
				return false
			}
		}
	}
	return true
}

// isolatedGroup returns the accesses to the address of store, if no others overlap them and the
// address can be read before the loop.
func (m *mover) isolatedGroup(store *ir.Instr) []*ir.Instr {
	loc := m.alias.LocationOf(store)
	group := slices.DeleteFunc(slices.Clone(m.accesses), func(in *ir.Instr) bool {
		return !m.loop.Contains(in.Block()) || in.Addr() == nil || in.AccessType() != store.AccessType() ||
			!m.invariantAddress(in.Addr(), 0) || m.alias.Alias(m.alias.LocationOf(in), loc) != alias.Must
	})
	if len(group) == 0 || !m.readable(store) && !slices.ContainsFunc(group, func(in *ir.Instr) bool { return m.certain[in] }) {
		return nil
	}
	for i, in := range group {
		// Each may have its own type and scopes.
		if (i == 0 || !slices.Equal(in.Metadata, group[i-1].Metadata)) && m.interferes(m.alias.LocationOf(in), effects.ModRefBoth, group...) {
			return nil
		}
	}
	return group
}

func (m *mover) redirect(store *ir.Instr, group []*ir.Instr, exits []*ir.Block) *ir.Instr {
	addr, t := store.Addr(), store.AccessType()
	m.hoistAddress(addr)
	slot := newSlot(store, t)
	metadata := store.Metadata.With("DIAssignID", nil)
	if m.alias.IgnoreScopes || slices.ContainsFunc(group, func(in *ir.Instr) bool { return !slices.Equal(in.Metadata, metadata) }) {
		metadata = nil
	}
	b := ir.BuilderBefore(m.preheader.Term())
	b.CopyLoc(store)
	initial := b.Load(t, addr)
	initial.Metadata = metadata
	for _, in := range group {
		initial.Align = min(initial.Align, max(in.Align, 1))
	}
	b.Store(initial, slot)
	for _, exit := range exits {
		b.SetBefore(firstOrdinary(exit))
		final := b.Store(b.Load(t, slot), addr)
		final.Align, final.Metadata = store.Align, metadata
	}
	for _, in := range group {
		in.SetArg(len(in.Args())-1, slot)
	}
	return slot
}
