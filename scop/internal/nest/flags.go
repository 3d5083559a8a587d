package nest

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
)

// flags says which settings each reference needs, so that the check can leave out those of a branch that is not taken.
//
// A flag is a parameter that branches test but no loop's bound has, such as "transposed". A setting is a condition on
// flags alone. Those that all references need are left out, since without them the region does nothing.
type flags struct {
	algebra  *sym.Algebra
	settings map[*flow.Node]*sym.Cond
}

func findFlags(values *scev.Evaluator, invariants *Invariants, refs *references, domains *Domains, hoists []*Hoist) flags {
	// A dependent hoist may need the check of overlaps before it, which then cannot wait for a flag that is loaded later.
	early := slices.IndexFunc(hoists, func(h *Hoist) bool { return h.Dependent })
	if early < 0 {
		early = len(hoists)
	}
	bounding := map[*sym.Atom]bool{}
	var distinct []*sym.Cond
	for _, r := range refs.all {
		domain := domains.Domain(r.Node)
		if slices.Contains(distinct, domain) {
			continue
		}
		distinct = append(distinct, domain)
		for _, c := range domain.Conjuncts() {
			if c.Traits&sym.Varying != 0 {
				c.Any(func(a *sym.Atom) bool {
					bounding[a] = true
					return false
				})
			}
		}
	}
	isNoSetting := func(c *sym.Cond) bool {
		isCommon := !slices.ContainsFunc(distinct, func(domain *sym.Cond) bool { return !domain.Includes(c) })
		return isCommon || c.Any(invariants.after(early)) || c.Any(func(a *sym.Atom) bool { return bounding[a] })
	}
	found := flags{values.Algebra, map[*flow.Node]*sym.Cond{}}
	for _, r := range refs.all {
		if found.settings[r.Node] == nil {
			found.settings[r.Node] = values.And(slices.DeleteFunc(slices.Clone(domains.Domain(r.Node).Conjuncts()), isNoSetting)...)
		}
	}
	return found
}

// maxSettings bounds those that are told apart in one array, since each doubles the size of its extents.
const maxSettings = 4

// settingsOf lists the different settings of an array's accesses. It returns nil if they are not to be told apart.
func (f flags) settingsOf(array *Array) (settings []*sym.Cond) {
	if array.Hoisted {
		return nil // one access stands for all the loads of its address
	}
	for _, a := range array.Accesses {
		if s := f.settings[a.Node]; !slices.Contains(settings, s) {
			settings = append(settings, s)
		}
	}
	if len(settings) > maxSettings {
		return nil
	}
	return settings
}

// used returns a condition without which an array is not accessed.
func (f flags) used(array *Array) *sym.Cond {
	if settings := f.settingsOf(array); settings != nil {
		return f.algebra.Or(settings...)
	}
	return sym.True
}

// hull encloses the bounds of those of an array's accesses whose settings hold. Bounds of 0 … n-1 under flag and of
// 0 … m-1 under its opposite give 0 … (flag ? n : m) - 1.
func (f flags) hull(array *Array, accesses []*Access, bounds []sym.Bounds) sym.Bounds {
	g := f.algebra
	settings := f.settingsOf(array)
	if len(settings) < 2 || array.Unbounded {
		return g.Hull(bounds)
	}
	choose := func(c *sym.Cond, x, y sym.Bounds) sym.Bounds {
		return sym.Bounds{Lo: g.Select(c, x.Lo, y.Lo), Hi: g.Select(c, x.Hi, y.Hi), HasLo: x.HasLo && y.HasLo, HasHi: x.HasHi && y.HasHi}
	}
	earlier := sym.False // some setting so far holds
	hull := g.Hull(nil)
	for _, setting := range settings {
		var own []sym.Bounds
		for i, a := range accesses {
			if f.settings[a.Node] == setting {
				own = append(own, bounds[i])
			}
		}
		next := g.Hull(own)
		if !g.Never(g.And(earlier, setting)) {
			hull = choose(setting, g.Hull([]sym.Bounds{hull, next}), hull)
		}
		hull = choose(earlier, hull, next)
		earlier = g.Or(earlier, setting)
	}
	return hull
}
