package deps

import (
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// Check returns nil if tree runs every instance once and keeps all the dependences: the source of
// each runs before its target, no parallel loop carries one, and no vector loop carries one that
// is not a reduction, a sum that the loop takes in order, or in an innermost loop a load of what a later iteration of its statement
// overwrites. The updates of a reduction may run in any order, unless
// it is tentative. A broken dependence is reported as a *Violation. Check does not trust a band's Permutable.
//
// It also proves the tree's openings, private scalars, splits and register tiles. Where the first three reshape the
// model, the dependences are those of the new one.
func (s *Set) Check(b *iset.Budget, tree *schedule.Tree) error {
	if tree != nil && tree.Otherwise != nil {
		if err := s.Check(b, tree.Otherwise); err != nil {
			return fmt.Errorf("otherwise: %w", err)
		}
	}
	s, err := s.under(b, tree)
	if err != nil {
		return err
	}
	err = s.checkOrder(b, tree, false)
	broken, isBroken := errors.AsType[*Violation](err)
	reordersSums := isBroken && broken.Dependence.commutes && broken.loop == schedule.Sequential
	if reordersSums {
		// Value-based dependences tie other accesses only to a reduction's first and last updates, and rely on its order.
		if s, err = (Options{Reassociate: s.options.Reassociate, MemoryBased: true}).Compute(b, s.scop); err == nil {
			err = s.checkOrder(b, tree, true)
		}
	}
	if err != nil {
		return err
	}
	return s.checkRegisterTiles(b, tree, reordersSums)
}

func (s *Set) checkOrder(b *iset.Budget, tree *schedule.Tree, reorderReductions bool) error {
	sv := newSolver(b, s.scop)
	paths := sv.paths(tree)
	for _, e := range s.Edges {
		if sv.Err == nil {
			w := sv.newWalk(paths, e)
			w.anyOrder = reorderReductions && !slices.ContainsFunc(e.deps, func(d *Dependence) bool { return !d.commutes })
			w.check(sv.NewSystem(e.System), 0, nil)
		}
	}
	return sv.Err
}

// under returns the dependences of the model that tree orders.
func (s *Set) under(b *iset.Budget, tree *schedule.Tree) (*Set, error) {
	if s == nil || s.scop == nil {
		return nil, errors.New("there are no dependences; get them from Compute")
	}
	model, err := s.scop.Under(b, tree)
	if err != nil || model == s.scop {
		return s, err
	}
	return s.options.Compute(b, model)
}

// Apply returns the tree after the edits, and checks it after each. The error for an illegal edit
// names it, and wraps a *Violation.
func (s *Set) Apply(b *iset.Budget, tree *schedule.Tree, edits ...schedule.Edit) (_ *schedule.Tree, err error) {
	for _, edit := range edits {
		if tree, err = tree.Apply(edit); err != nil {
			return nil, err
		}
		if err := s.Check(b, tree); err != nil {
			return nil, fmt.Errorf("%s: %w", edit, err)
		}
	}
	return tree, nil
}

// check fails with a violation if there is one among the pairs, from the given level on. It uses up
// pairs. At each loop no pair may have a negative distance, and those with none go on to the next.
//
// Tile loops bring divs, which are slow. So one that provably keeps the order is only noted in
// skipped, and the pairs that it tells apart stay: they are removed if they give a false alarm.
func (w *walk) check(pairs *poly.System, level int, skipped []int) {
	for ; level < len(w.from.path) && !pairs.IsPlainlyEmpty() && w.Err == nil; level++ {
		source := &w.from.path[level]
		target := &w.to.path[level]
		switch {
		case !source.isLoop:
			if source.position > target.position {
				w.refute(pairs, skipped, schedule.Sequential)
			}
			if source.position != target.position {
				return
			}
		case source.isLinear() && target.isLinear():
			w.checkDistance(pairs, w.distance(pairs, w.from, w.to, level), source, skipped)
		case w.isPlainlySafe(pairs, level, skipped):
			skipped = append(slices.Clip(skipped), level)
		default:
			for _, c := range w.cases(pairs, level) {
				w.checkDistance(c.pairs, c.distance, source, skipped)
				w.check(c.pairs, level+1, skipped)
			}
			return
		}
	}
	w.refute(pairs, skipped, schedule.Sequential)
}

func (w *walk) forbidsCarrying(loop *step) bool {
	if loop.kind() != schedule.Vector {
		return loop.kind() == schedule.Parallel
	}
	keepsOrder := loop.band.Loops[loop.index].InOrder && w.edge.Folds()
	return !w.edge.Reduction && !keepsOrder && (!loop.isInnermost || !w.edge.ReadsAhead())
}

// checkDistance checks one loop, and narrows pairs to those that have no distance along it.
func (w *walk) checkDistance(pairs *poly.System, d num.Vec, loop *step, skipped []int) {
	kind := loop.kind()
	d = pairs.Reduce(d)
	if !d.IsConstant() || d.Sign(0) < 0 {
		backwards := schedule.Sequential
		if w.anyOrder && kind == schedule.Parallel {
			backwards = kind
		}
		w.refute(with(pairs, d.Not()), skipped, backwards)
	}
	if w.forbidsCarrying(loop) && (!d.IsConstant() || d.Sign(0) > 0) {
		w.refute(with(pairs, d.Plus(-1)), skipped, kind)
	}
	pairs.AddEq(d)
}

// refute fails with a violation unless the skipped loops tell all the pairs apart.
func (w *walk) refute(pairs *poly.System, skipped []int, kind schedule.LoopKind) {
	if w.anyOrder && kind == schedule.Sequential || w.isEmpty(pairs) {
		return
	}
	if len(skipped) == 0 {
		w.Check(w.example(pairs, kind))
		return
	}
	for _, c := range w.cases(pairs, skipped[0]) {
		c.pairs.AddEq(c.distance)
		w.refute(c.pairs, skipped[1:], kind)
	}
}

// A term is floor(from/den) at the source and floor(to/den) at the target.
type term struct {
	from, to num.Vec
	den      int64
}

func (t term) equal(u term) bool { return t.den == u.den && t.from.Equal(u.from) && t.to.Equal(u.to) }

// terms writes the loop at the given level as a sum of terms with positive weights, if it can.
// A wavefront of tiles, floor(i/32) + floor(j/32), has two beside its linear part.
func (w *walk) terms(level int) ([]term, bool) {
	sources := w.from.path[level].forms
	targets := w.to.path[level].forms
	if len(sources) != 1 || len(targets) != 1 || len(sources[0].Where.Divs) != len(targets[0].Where.Divs) {
		return nil, false
	}
	source, target := sources[0], targets[0]
	sourceDivs := w.fixed + w.from.dims.count // the column of the first div
	targetDivs := w.fixed + w.to.dims.count
	linear := term{num.View(source.Row[:sourceDivs]), num.View(target.Row[:targetDivs]), 1}
	terms := []term{linear}
	for i, p := range source.Where.Divs {
		q := target.Where.Divs[i]
		t := term{num.View(p.Num), num.View(q.Num), p.Den}
		weight := source.Row[sourceDivs+i]
		isNested := t.from.Last() >= sourceDivs || t.to.Last() >= targetDivs
		if p.Den != q.Den || weight <= 0 || weight != target.Row[targetDivs+i] || isNested {
			return nil, false
		}
		if len(source.Where.Divs) == 1 && weight == 1 {
			// Whole multiples of the divisor may have been moved out of either div.
			t.from = num.Combine(num.Of(1), t.from, num.Of(t.den), linear.from)
			t.to = num.Combine(num.Of(1), t.to, num.Of(t.den), linear.to)
			return []term{t}, true
		}
		terms = append(terms, t)
	}
	return terms, true
}

// isPlainlySafe reports whether the loop at the given level keeps the order of the pairs for a
// simple reason: floor is monotone, so it suffices that no numerator decreases. A skipped loop is
// such a sum too, so where it has no distance, none of its terms has.
func (w *walk) isPlainlySafe(pairs *poly.System, level int, skipped []int) bool {
	terms, ok := w.terms(level)
	if !ok {
		return false
	}
	for _, t := range terms {
		if slices.ContainsFunc(skipped, func(outer int) bool {
			known, _ := w.terms(outer)
			return slices.ContainsFunc(known, t.equal)
		}) {
			continue
		}
		rise := w.difference(pairs, t.from, w.from.dims, t.to, w.to.dims)
		if !pairs.Implies(&w.Solver, rise) || w.forbidsCarrying(&w.from.path[level]) && !pairs.Implies(&w.Solver, rise.Neg()) {
			return false
		}
	}
	return true
}
