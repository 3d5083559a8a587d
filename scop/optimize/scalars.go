package optimize

import (
	"errors"
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// privatizeScalars gives each scalar that can have one a copy for each iteration.
func privatizeScalars(b *iset.Budget, s *scop.Scop, noScratch bool) (*scop.Scop, error) {
	for _, scalar := range s.Arrays {
		if scalar.Kind != scop.Scalar || scalar.LiveOut {
			continue
		}
		for _, place := range placesFor(s, scalar, noScratch) {
			private, err := s.Privatize(b, place)
			if err == nil {
				s = private
				break
			}
			if !errors.Is(err, scop.ErrNotPrivate) {
				return nil, err
			}
		}
	}
	return s, nil
}

// placesFor lists where a scalar might live, best first: in elements that its last user overwrites anyway,
// and then in scratch memory.
func placesFor(s *scop.Scop, scalar *scop.Array, noScratch bool) []schedule.Private {
	stmts, names := s.Users(scalar)
	shared, _ := s.Schedule.Shared(names...)
	loops := len(shared)
	deepest := 0
	arrayDims := 1
	for _, stmt := range stmts {
		deepest = max(deepest, stmt.Domain.Dims())
		for _, a := range stmt.Accesses {
			arrayDims = max(arrayDims, a.Array.Dims)
		}
	}
	// The parts of a cut statement are to take turns on short stretches of a row.
	if deepest == loops && isCutPart(s, stmts[0]) && !noScratch {
		return []schedule.Private{{Scalar: scalar.Name, Dims: 1}}
	}
	// One that lives within an iteration of the innermost loop is not worth more room than the arrays around it.
	if loops == 0 || deepest == loops && loops > arrayDims {
		return nil
	}
	last := stmts[len(stmts)-1]
	moves := func(f iset.PwAff) bool { return f.InvolvesDim(loops - 1) }
	var alongRows, acrossRows []schedule.Private
	for i, a := range last.Accesses {
		if a.Kind != scop.MustWrite || last.Domain.Dims() != loops || !slices.ContainsFunc(a.Subscripts, moves) {
			continue
		}
		// An element that moves along its row with the innermost loop suits vectors best.
		home := schedule.Private{Scalar: scalar.Name, Home: last.Name, Access: i}
		if moves(a.Subscripts[len(a.Subscripts)-1]) {
			alongRows = append(alongRows, home)
		} else {
			acrossRows = append(acrossRows, home)
		}
	}
	places := slices.Concat(alongRows, acrossRows)
	if noScratch {
		return places
	}
	// With no more dimensions than the arrays around it, a loop over time steps reuses the scratch array.
	return append(places, schedule.Private{Scalar: scalar.Name, Dims: min(arrayDims, loops)})
}
