package deps

import (
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/internal/linear"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A Violation is a dependence that a schedule would break, with an example.
type Violation struct {
	Dependence Dependence
	// Source is an instance of the first statement that must run before the instance Target of
	// the second when the parameters have the values Params.
	Source, Target []int64
	Params         map[string]int64

	loop schedule.LoopKind // Parallel or Vector if such a loop runs the two at once
}

// Error names the dependence and the two instances.
func (v *Violation) Error() string {
	d := v.Dependence
	var text strings.Builder
	fmt.Fprintf(&text, "the schedule breaks the %s dependence on %s: %s must run before %s",
		d.Kind, d.From.Array.Name, instance(d.From.Stmt.Name, v.Source), instance(d.To.Stmt.Name, v.Target))
	separator := " when "
	for _, name := range d.params {
		fmt.Fprintf(&text, "%s%s = %d", separator, name, v.Params[name])
		separator = ", "
	}
	switch v.loop {
	case schedule.Parallel:
		text.WriteString(", but they are in different iterations of a parallel loop")
	case schedule.Vector:
		text.WriteString(", but they are in different lanes of a vector loop")
	default:
		text.WriteString(", but would run after it")
	}
	return text.String()
}

func instance(stmt string, point []int64) string {
	return stmt + strings.ReplaceAll(fmt.Sprint(point), " ", ", ")
}

// Check returns nil if tree runs every instance once and keeps all the dependences: the source of
// each runs before its target, no parallel loop carries one, and no vector loop carries one that
// is not a reduction. A broken dependence is reported as a *Violation. Check does not trust a
// band's Permutable.
func (s *Set) Check(b *iset.Budget, tree *schedule.Tree) error {
	sv := &solver{budget: b}
	paths, err := sv.paths(s.scop, tree)
	if err != nil {
		return err
	}
	for _, e := range s.Edges {
		if err := s.newWalk(sv, paths, e).check(sv.load(e.System), 0, nil); err != nil {
			return err
		}
	}
	return nil
}

// A walk follows one edge down a schedule tree, keeping the pairs that are not yet told apart.
type walk struct {
	*solver
	edge     *Edge
	fixed    int
	from, to end
}

func (s *Set) newWalk(sv *solver, paths []path, e *Edge) *walk {
	fixed := 1 + len(s.scop.Params)
	from := span{s.scop.Stmts[e.From].Domain.Dims(), fixed}
	to := span{s.scop.Stmts[e.To].Domain.Dims(), fixed + from.count}
	return &walk{solver: sv, edge: e, fixed: fixed, from: end{paths[e.From], from}, to: end{paths[e.To], to}}
}

// check looks for a violation among the pairs, from the given level on. It uses up pairs.
//
// Tile loops bring divs, which are slow. So one that provably keeps the order is only noted in
// skipped, and the pairs that it tells apart stay: they are removed if they give a false alarm.
func (w *walk) check(pairs *system, level int, skipped []int) error {
	for ; level < len(w.from.path) && !pairs.empty; level++ {
		source, target := &w.from.path[level], &w.to.path[level]
		if !source.isLoop {
			if source.position < target.position {
				return nil
			} else if source.position > target.position {
				return w.refute(pairs, skipped, schedule.Sequential)
			}
			continue
		}
		if source.linear != nil && target.linear != nil {
			d := w.difference(pairs, w.fixed, source.linear, w.from.dims, target.linear, w.to.dims)
			if err := w.checkDistance(pairs, d, source.kind(), skipped); err != nil {
				return err
			}
			w.addEq(pairs, d)
			continue
		}
		if safe, err := w.isPlainlySafe(pairs, level, skipped); err != nil {
			return err
		} else if safe {
			skipped = append(slices.Clip(skipped), level)
			continue
		}
		for _, c := range w.cases(pairs, level) {
			if err := w.checkDistance(c.pairs, c.distance, source.kind(), skipped); err != nil {
				return err
			}
			w.addEq(c.pairs, c.distance)
			if err := w.check(c.pairs, level+1, skipped); err != nil {
				return err
			}
		}
		return nil
	}
	return w.refute(pairs, skipped, schedule.Sequential)
}

func (w *walk) forbidsCarrying(kind schedule.LoopKind) bool {
	return kind == schedule.Parallel || kind == schedule.Vector && !w.edge.Reduction
}

func (w *walk) checkDistance(pairs *system, d row, kind schedule.LoopKind, skipped []int) error {
	d = w.reduce(pairs, d)
	constant := linear.IsZero(d[1:]) && !pairs.overflow
	if !constant || d[0] < 0 {
		if err := w.refute(w.with(pairs, w.opposite(d)), skipped, schedule.Sequential); err != nil {
			return err
		}
	}
	if w.forbidsCarrying(kind) && (!constant || d[0] > 0) {
		return w.refute(w.with(pairs, w.positive(d)), skipped, kind)
	}
	return nil
}

// refute returns a violation unless the skipped loops tell all the pairs apart.
func (w *walk) refute(pairs *system, skipped []int, kind schedule.LoopKind) error {
	if empty, err := w.isEmpty(pairs); empty || err != nil {
		return err
	}
	if len(skipped) == 0 {
		return w.example(pairs, kind)
	}
	for _, c := range w.cases(pairs, skipped[0]) {
		w.addEq(c.pairs, c.distance)
		if err := w.refute(c.pairs, skipped[1:], kind); err != nil {
			return err
		}
	}
	return nil
}

// leastExampleSteps bounds the search for the least example, which crawls on large coefficients.
const leastExampleSteps = 200_000

// example returns a violation for one of the pairs, if it can the least without negative numbers.
func (w *walk) example(pairs *system, kind schedule.LoopKind) error {
	all := w.compact(pairs.equalities(), pairs.ineqs, pairs.width, pairs.width)
	visible := w.to.dims.to + w.to.dims.count
	point, ok, err := all.LexMin(w.budget.Limit(leastExampleSteps))
	if !ok {
		point, ok, err = all.Sample(w.budget)
	}
	if err != nil {
		return err
	}
	if !ok {
		return fmt.Errorf("no example of a broken dependence on %s", w.edge.deps[0].From.Array.Name)
	}
	// Of the dependences that share the edge, a flow is the easiest to understand.
	var best *Dependence
	for _, d := range w.edge.deps {
		if (kind != schedule.Vector || !d.Reduction) && (best == nil || d.Kind < best.Kind) {
			best = d
		}
	}
	params := make(map[string]int64, len(best.params))
	for i, name := range best.params {
		params[name] = point[i]
	}
	return &Violation{
		Dependence: *best, loop: kind, Params: params,
		Source: point[w.fixed-1 : w.to.dims.to-1], Target: point[w.to.dims.to-1 : visible-1],
	}
}

// A distanceCase gives the distance along a loop for some pairs.
type distanceCase struct {
	pairs    *system
	distance row
}

func (st *step) pieces() []iset.Form {
	if st.linear != nil {
		return []iset.Form{{Row: st.linear}}
	}
	return st.forms
}

// cases splits the pairs by the pieces of the loop at the given level.
func (w *walk) cases(pairs *system, level int) (cases []distanceCase) {
	for _, source := range w.from.path[level].pieces() {
		for _, target := range w.to.path[level].pieces() {
			s := pairs.fork(len(source.Where.Divs) + len(target.Where.Divs))
			from := w.addForm(s, source, w.from.dims, pairs.width)
			to := w.addForm(s, target, w.to.dims, pairs.width+len(source.Where.Divs))
			if !addMultiple(to, -1, from) {
				s.overflow = true
			}
			cases = append(cases, distanceCase{s, to})
		}
	}
	return cases
}

// addForm restricts s to where f applies, and returns its value.
func (w *walk) addForm(s *system, f iset.Form, dims span, firstDiv int) row {
	divs := span{len(f.Where.Divs), firstDiv}
	eqs, ineqs, err := w.constraints(f.Where, w.fixed+dims.count)
	s.overflow = s.overflow || err != nil || !inRange(f.Row)
	for _, r := range eqs {
		w.addEq(s, w.place(r, s.width, w.fixed, dims, divs))
	}
	for _, r := range ineqs {
		w.addIneq(s, w.place(r, s.width, w.fixed, dims, divs))
	}
	return w.place(f.Row, s.width, w.fixed, dims, divs)
}

// A term is floor(from/den) at the source and floor(to/den) at the target.
type term struct {
	from, to row
	den      int64
}

// terms writes the loop at the given level as a sum of terms with positive weights, if it can.
func (w *walk) terms(level int) ([]term, bool) {
	sources, targets := w.from.path[level].pieces(), w.to.path[level].pieces()
	if len(sources) != 1 || len(targets) != 1 || len(sources[0].Where.Divs) != len(targets[0].Where.Divs) {
		return nil, false
	}
	source, target := sources[0], targets[0]
	m, n := w.fixed+w.from.dims.count, w.fixed+w.to.dims.count
	if !inRange(source.Row, target.Row) {
		return nil, false
	}
	terms := []term{{source.Row[:m], target.Row[:n], 1}}
	for i, p := range source.Where.Divs {
		q, weight := target.Where.Divs[i], source.Row[m+i]
		from, to := w.copyRow(p.Num, len(source.Row)), w.copyRow(q.Num, len(target.Row))
		if p.Den != q.Den || weight <= 0 || weight != target.Row[n+i] || !linear.IsZero(from[m:]) || !linear.IsZero(to[n:]) || !inRange(from, to) {
			return nil, false
		}
		if len(source.Where.Divs) == 1 && weight == 1 {
			// Whole multiples of the divisor may have been moved out of either div.
			ok := addMultiple(from, p.Den, source.Row[:m]) && addMultiple(to, q.Den, target.Row[:n])
			return []term{{from[:m], to[:n], p.Den}}, ok
		}
		terms = append(terms, term{from[:m], to[:n], p.Den})
	}
	return terms, true
}

// isPlainlySafe reports whether the loop at the given level keeps the order of the pairs for a
// simple reason: floor is monotone, so it suffices that no numerator decreases. A skipped loop is
// such a sum too, so where it has no distance, none of its terms has.
func (w *walk) isPlainlySafe(pairs *system, level int, skipped []int) (bool, error) {
	terms, ok := w.terms(level)
	if !ok {
		return false, nil
	}
	for _, t := range terms {
		same := func(u term) bool { return u.den == t.den && slices.Equal(u.from, t.from) && slices.Equal(u.to, t.to) }
		if slices.ContainsFunc(skipped, func(outer int) bool {
			known, _ := w.terms(outer)
			return slices.ContainsFunc(known, same)
		}) {
			continue
		}
		test := w.implies
		if w.forbidsCarrying(w.from.path[level].kind()) {
			test = w.impliesZero
		}
		if ok, err := test(pairs, w.difference(pairs, w.fixed, t.from, w.from.dims, t.to, w.to.dims)); !ok || err != nil {
			return false, err
		}
	}
	return true, nil
}
