package transform

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/effects"
)

// Mem2Reg turns the local variables whose address does not escape into SSA values, after
// splitting small structs and arrays into their members. It keeps the control-flow graph.
func Mem2Reg(f *ir.Func) bool { return apply(f, mem2reg) }

func mem2reg(f *ir.Func) {
	var d *dom.Tree
	// Promoting a pointer can free the variable that it pointed to.
	for range maxRounds {
		before := f.Edits()
		var slots []*ir.Instr
		for _, slot := range staticAllocas(f) {
			if !promotable(slot) {
				slots = append(slots, split(slot)...)
			} else {
				slots = append(slots, slot)
			}
		}
		if len(slots) == 0 {
			return
		}
		if d == nil {
			d = dom.New(f)
		}
		if promote(f, d, slots); f.Edits() == before {
			return
		}
	}
}

func staticAllocas(f *ir.Func) []*ir.Instr {
	var slots []*ir.Instr
	for in := range f.Entry().Instrs() {
		if in.Op == ir.OpAlloca && (len(in.Args()) == 0 || isInt(in.Arg(0), 1)) {
			slots = append(slots, in)
		}
	}
	return slots
}

// promotable reports whether slot is only loaded and stored whole.
func promotable(slot *ir.Instr) bool {
	if kind := slot.ElemType.Kind(); kind == ir.KindStruct || kind == ir.KindArray {
		return !slices.ContainsFunc(slot.Uses(), func(use ir.Use) bool { return effects.Lifetime(use.User) == nil })
	}
	return !slices.ContainsFunc(slot.Uses(), func(use ir.Use) bool {
		if use.User.Addr() == nil {
			return effects.Lifetime(use.User) == nil
		}
		return use.Index != len(use.User.Args())-1 || use.User.AccessType() != slot.ElemType
	})
}
