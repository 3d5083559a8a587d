package deps

import (
	"slices"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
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
	s, err := s.under(b, tree)
	if err != nil {
		return Loop{}, err
	}
	band, index, err := tree.Find(stmt, depth)
	if err != nil {
		return Loop{}, err
	}
	sv := newSolver(b, s.scop)
	paths := sv.paths(tree)
	levelIn := func(p path) int {
		return slices.IndexFunc(p, func(st step) bool { return st.band == band && st.index == index })
	}
	ranges := map[*Dependence]iset.Interval{}
	for _, e := range s.Edges {
		goal := levelIn(paths[e.From])
		if goal < 0 || levelIn(paths[e.To]) < 0 || sv.Err != nil {
			continue
		}
		for _, bounds := range sv.newWalk(paths, e).distances(sv.NewSystem(e.System), 0, goal) {
			for _, d := range e.deps {
				if known, ok := ranges[d]; ok {
					ranges[d] = known.Hull(bounds)
				} else {
					ranges[d] = bounds
				}
			}
		}
	}
	if sv.Err != nil {
		return Loop{}, sv.Err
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

// distances bounds the distance along the loop at level goal, for each convex part of the pairs
// that no loop from level up to there tells apart.
func (w *walk) distances(pairs *poly.System, level, goal int) (ranges []iset.Interval) {
	for !w.from.path[level].isLoop {
		level++
	}
	for _, c := range w.cases(pairs, level) {
		if level < goal {
			c.pairs.AddEq(c.distance)
			if !c.pairs.IsPlainlyEmpty() {
				ranges = append(ranges, w.distances(c.pairs, level+1, goal)...)
			}
		} else if !w.isEmpty(c.pairs) {
			ranges = append(ranges, w.bound(c.pairs, c.distance).Meet(w.bound(c.pairs, c.distance.Neg()).Scale(-1)))
		}
	}
	return ranges
}

// bound returns the integers from the least value of r on s, which is not empty.
func (sv *solver) bound(s *poly.System, r num.Vec) iset.Interval {
	r = s.Reduce(r)
	least, bounded := sv.LowerBound(s.Unsolved(), r)
	if !bounded {
		return iset.Interval{}
	}
	// The rational minimum may lie far below the integer one, so the steps double while they succeed.
	two := num.Of(2)
	for step := num.Of(1); step.Sign() > 0 && sv.Err == nil; {
		next := least.Add(step)
		if s.Implies(&sv.Solver, r.With(0, r.At(0).Sub(next))) {
			least = next
			step = step.Mul(two)
		} else {
			step = step.FloorDiv(two)
		}
	}
	word, fits := least.Int64()
	if !fits {
		sv.Check(iset.ErrOverflow)
	}
	return interval.AtLeast(word)
}
