package nest

import (
	"slices"

	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
)

// findTwins maps each base pointer to an earlier load of the same field, if there is one and either is written through.
// Taken for two arrays, they would always overlap. That they are equal is a guess, which the check confirms.
//
// Pointers through which the check itself reads have no twins, since earlier phases asked whether those are written.
func findTwins(f *Function, values *scev.Evaluator, refs *references) map[*sym.Atom]*sym.Atom {
	if f.Checked {
		return nil
	}
	var bases []*sym.Atom
	for _, r := range refs.all {
		isTable := func(row *reference) bool { return row.Base.Of == r.Base }
		if loadOf(r.Base) != nil && !slices.Contains(bases, r.Base) && !refs.some(isTable) {
			bases = append(bases, r.Base)
		}
	}
	slices.SortStableFunc(bases, func(a, b *sym.Atom) int { return f.Place(loadOf(a).Block()) - f.Place(loadOf(b).Block()) })
	twins := map[*sym.Atom]*sym.Atom{}
	for i, late := range bases {
		for _, early := range bases[:i] {
			if twins[early] == nil && (refs.writes(early) || refs.writes(late)) && areTwins(f, values, early, late) {
				twins[late] = early
				break
			}
		}
	}
	return twins
}

// loadOf returns the load that gives a fixed pointer, or nil.
func loadOf(base *sym.Atom) *ir.Instr {
	if base.Kind != sym.Param {
		return nil
	}
	return ir.AsInstr(base.Value, ir.OpLoad)
}

// areTwins reports whether two pointers are loaded from one place, which nothing seems to change in between.
func areTwins(f *Function, values *scev.Evaluator, a, b *sym.Atom) bool {
	first, second := loadOf(a), loadOf(b)
	if first == nil || second == nil || values.Spend(10) != nil {
		return false
	}
	x := values.ValueAt(first.Addr(), values.Root.Back)
	y := values.ValueAt(second.Addr(), values.Root.Back)
	if x == nil || y == nil || !x.Poly.Equal(y.Poly) || x.Base != y.Base && !areTwins(f, values, x.Base, y.Base) {
		return false
	}
	// A hoisted load is made as the region starts.
	home := func(load *ir.Instr) *ir.Block {
		if values.Defines(load) != nil {
			return values.Root.Nodes[0].Succs[0].Origin
		}
		return load.Block()
	}
	from, to := home(first), home(second)
	if from == nil || to == nil || f.Loops.Of(from) != f.Loops.Of(to) || f.Place(from) < 0 || f.Place(to) < f.Place(from) {
		return false
	}
	isBetween := false
	for _, block := range f.Loops.Order()[f.Place(from) : f.Place(to)+1] {
		for in := range block.Instrs() {
			switch {
			case in == first || in == second:
				isBetween = !isBetween
			case isBetween && (values.Spend(1) != nil || mayStorePointer(in)):
				return false
			}
		}
	}
	return true
}

func mayStorePointer(in *ir.Instr) bool {
	if in.Op == ir.OpStore {
		return in.AccessType().IsPtr()
	}
	e := effects.Of(in)
	return !effects.IsMarker(in) && e.Writes() && !e.OnlyErrno()
}
