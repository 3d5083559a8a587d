package deps

import (
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// distances bounds, for each edge that reaches loop i of band, its distance along that loop within
// one iteration of the loops around it.
func (s *Set) distances(b *budget.Budget, tree *schedule.Tree, band *schedule.Band, i int) (map[*Edge]iset.Interval, error) {
	distances := map[*Edge]iset.Interval{}
	err := s.eachCase(b, tree, band, i, func(w *walk, c distanceCase) error {
		if empty, err := w.isEmpty(c.pairs); empty || err != nil {
			return err
		}
		var bounds iset.Interval
		var err error
		if bounds.Min, bounds.HasMin, err = w.minimum(c.pairs, c.distance); err != nil {
			return err
		}
		if bounds.Max, bounds.HasMax, err = w.minimum(c.pairs, w.negated(c.distance)); err != nil {
			return err
		}
		bounds.Max = -bounds.Max
		if old, ok := distances[w.edge]; ok {
			bounds = old.Hull(bounds)
		}
		distances[w.edge] = bounds
		return nil
	})
	return distances, err
}

// minimum returns the least value of r on s, which is not empty.
func (sv *solver) minimum(s *system, r row) (least int64, bounded bool, err error) {
	r = sv.reduce(s, r)
	if least, bounded, err = sv.compact(s.eqs, s.ineqs, s.width, s.width).Min(sv.budget, r); !bounded || err != nil {
		return 0, false, err
	}
	// The rational minimum may lie far below the integer one, so the steps double while they succeed.
	for step := int64(1); step > 0; {
		above := sv.copyRow(r, len(r))
		if !addMultiple(above, -1, row{least}) || !addMultiple(above, -1, row{step}) {
			return 0, false, iset.ErrOverflow
		}
		if holds, err := sv.implies(s, above); err != nil {
			return 0, false, err
		} else if holds {
			least, step = least+step, 2*step
		} else {
			step /= 2
		}
	}
	return least, true, nil
}

// eachCase visits the pairs of instances that no node above loop i of band tells apart.
func (s *Set) eachCase(b *budget.Budget, tree *schedule.Tree, band *schedule.Band, i int, visit func(*walk, distanceCase) error) error {
	sv := &solver{budget: b}
	paths, err := sv.paths(s.scop, tree)
	if err != nil {
		return err
	}
	levelIn := func(p path) int {
		return slices.IndexFunc(p, func(st step) bool { return st.band == band && st.index == i })
	}
	for _, e := range s.Edges {
		goal := levelIn(paths[e.From])
		if goal < 0 || levelIn(paths[e.To]) < 0 {
			continue
		}
		w := s.newWalk(sv, paths, e)
		var descend func(pairs *system, level int) error
		descend = func(pairs *system, level int) error {
			for !w.from.path[level].isLoop {
				level++
			}
			for _, c := range w.cases(pairs, level) {
				var err error
				if level == goal {
					err = visit(w, c)
				} else if w.addEq(c.pairs, c.distance); !c.pairs.empty || c.pairs.overflow {
					err = descend(c.pairs, level+1)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}
		if err := descend(sv.load(e.System), 0); err != nil {
			return err
		}
	}
	return nil
}
