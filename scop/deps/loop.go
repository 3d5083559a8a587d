package deps

import (
	"slices"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A Loop holds what the dependences say about one loop of a schedule.
type Loop struct {
	// Carried lists the dependences between different iterations of the loop, within one
	// iteration of the loops around it.
	Carried []Distance
}

// A Distance is a dependence with bounds, over all values of the parameters, on the number of
// iterations from its source to its target.
type Distance struct {
	Dependence Dependence
	Range      iset.Interval
}

// IsParallel reports whether the iterations may run in any order, or at once.
func (l Loop) IsParallel() bool { return len(l.Carried) == 0 }

// IsReduction reports whether the loop carries reductions, and nothing else.
func (l Loop) IsReduction() bool {
	return len(l.Carried) > 0 && !slices.ContainsFunc(l.Carried, func(d Distance) bool { return !d.Dependence.Reduction })
}

// Loop describes the loop of tree at the given depth around a statement. The outermost loop has
// depth 0; for the loops of the source, pass the SCoP's own schedule.
func (s *Set) Loop(b *iset.Budget, tree *schedule.Tree, stmt string, depth int) (Loop, error) {
	if err := tree.Validate(); err != nil {
		return Loop{}, err
	}
	band, index, err := tree.Find(stmt, depth)
	if err != nil {
		return Loop{}, err
	}
	distances, err := s.distances(b, tree, band, index)
	if err != nil {
		return Loop{}, err
	}
	ranges := map[*Dependence]iset.Interval{}
	for edge, bounds := range distances {
		for _, d := range edge.deps {
			if known, ok := ranges[d]; ok {
				ranges[d] = known.Hull(bounds)
			} else {
				ranges[d] = bounds
			}
		}
	}
	var loop Loop
	for d, bounds := range ranges {
		if bounds != interval.Point(0) {
			loop.Carried = append(loop.Carried, Distance{*d, bounds})
		}
	}
	slices.SortFunc(loop.Carried, func(a, b Distance) int { return a.Dependence.rank - b.Dependence.rank })
	return loop, nil
}
