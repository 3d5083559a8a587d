package jscop

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// matchParams renames the parameters that the schedules use and the SCoP does not know, if some
// renaming makes the domains of the file those of the SCoP.
func matchParams(b *iset.Budget, s *scop.Scop, entries []*entry) error {
	var unknown []string
	note := func(names []string) {
		for _, name := range names {
			if !slices.Contains(s.Params, name) && !slices.Contains(unknown, name) {
				unknown = append(unknown, name)
			}
		}
	}
	for _, e := range entries {
		for _, f := range e.vector {
			note(f.UsedParams())
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	failure := fmt.Errorf("the schedule uses the parameter %s, but the SCoP has %v", unknown[0], s.Params)
	inSchedules := unknown
	unknown = nil
	for _, e := range entries {
		note(e.domain.UsedParams())
	}
	if slices.ContainsFunc(inSchedules, func(name string) bool { return !slices.Contains(unknown, name) }) {
		return failure
	}
	const maxUnknown = 5
	if len(unknown) > maxUnknown {
		return failure
	}
	known, err := findRenaming(b, s, entries, unknown, nil)
	if err != nil || known == nil {
		return cmp.Or(err, failure)
	}
	for _, e := range entries {
		for dim := range e.vector {
			for i, name := range unknown {
				e.vector[dim] = e.vector[dim].SubstituteParam(name, iset.Param(iset.ParamSpace(), known[i]))
			}
		}
	}
	return nil
}

// findRenaming extends chosen to a parameter of s for each unknown one, or returns nil.
func findRenaming(b *iset.Budget, s *scop.Scop, entries []*entry, unknown, chosen []string) ([]string, error) {
	if len(chosen) < len(unknown) {
		for _, name := range s.Params {
			if !slices.Contains(chosen, name) {
				if found, err := findRenaming(b, s, entries, unknown, append(slices.Clip(chosen), name)); found != nil || err != nil {
					return found, err
				}
			}
		}
		return nil, nil
	}
	for _, e := range entries {
		const stepsPerParam = 500 // for the intersections and the projection, which take no budget
		if err := b.Spend(stepsPerParam * len(unknown) * (1 + e.domain.Disjuncts())); err != nil {
			return nil, err
		}
		domain := e.domain
		for i, name := range unknown {
			domain = domain.IntersectParams(iset.Param(iset.ParamSpace(), name).Eq(iset.Param(iset.ParamSpace(), chosen[i])))
		}
		if same, err := e.hasDomain(b, s, domain.ProjectParams(unknown...)); !same || err != nil {
			return nil, err
		}
	}
	return chosen, nil
}
