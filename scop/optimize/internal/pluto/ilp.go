package pluto

import (
	"errors"
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// A program is the integer program for the next loop of a group. Its variables are not negative,
// and are minimized in this order:
//
//  1. the skew of the deepest statements, and then of the others: the largest sum of the absolute
//     values of a statement's slopes, or 1 if that is more;
//  2. the sum of the distances on all rays, which is zero if the distances are bounded, and then
//     on all vertices, which is zero as well if the loop is coincident;
//  3. the negative, and then the positive parts of the slopes;
//  4. the shifts by parameters, and then by constants. These need no sign, since shifting every
//     statement alike changes nothing.
//
// Each generator of each edge adds the row "its distance is not negative". A stencil with the
// distances (1, -1), (1, 0) and (1, 1) asks of a loop a·t + b·x that a - b, a and a + b be at least
// zero. The first loop is t. The second must advance along x, and t + x is the least skewed.
type program struct {
	*scheduler
	group
	// Each statement's first column of each kind, by its index.
	negative, positive, constant []int
	// shifting lists the parameters that have columns, and param is the first of those.
	shifting, param []int
	base            poly.Polyhedron

	best   num.Vec // the cheapest solution so far, as a point; of length 0 if there is none
	solves int
}

// The columns of the costs.
const (
	skewColumn = 1 + iota
	otherSkewColumn
	rayColumn
	vertexColumn
	costs = vertexColumn
)

// maxSolves bounds the search for one loop, which then takes the best that it has seen.
const maxSolves = 150

// maxSolveSteps ends the search too. Wrapping counters give dense rows with large coefficients, on
// which one program can take as long as all those of a hundred ordinary nests.
const maxSolveSteps = 400_000

func (s *scheduler) newProgram(g group, maxSkew int64) (*program, error) {
	p := &program{scheduler: s, group: g}
	next := 1 + costs
	columns := func(count func(member) int) []int {
		first := make([]int, len(s.statements))
		for _, m := range g.members {
			first[m.index] = next
			next += count(m)
		}
		return first
	}
	axes := func(m member) int { return len(m.axes) }
	p.negative = columns(axes)
	p.positive = columns(axes)
	for k := 1; k < s.fixed; k++ {
		if s.mayShiftBy(g, k) {
			p.shifting = append(p.shifting, k)
		}
	}
	p.param = columns(func(member) int { return len(p.shifting) })
	p.constant = columns(func(member) int { return 1 })
	p.base.Vars = next - 1
	// The simplex has a row and a column for each variable, and must fit the budget as well.
	if int64(next)*int64(next) > s.budget.Left() {
		return nil, budget.ErrSpent
	}
	p.boundSkew(maxSkew)
	return p, p.keepEdges()
}

// mayShiftBy reports whether members can differ in their multiple of the parameter in column k.
// An edge whose pairs stay put as the parameter grows needs no less of it at its target than at
// its source, so a cycle of such edges makes the multiples equal.
func (s *scheduler) mayShiftBy(g group, k int) bool {
	grows := func(v num.Vec) bool { return v.Sign(k) > 0 && v.Last() == k && !v.HasAny(0, k) }
	g.edges = slices.DeleteFunc(slices.Clone(g.edges), func(e edge) bool {
		return e.reuse || !slices.ContainsFunc(e.pairs, func(p pair) bool { return grows(p.from) && grows(p.to) })
	})
	return len(g.components()) > 1
}

func (p *program) newRow() num.Vec { return num.Zeros(1 + p.base.Vars) }

// bound returns the row factor·column + constant.
func (p *program) bound(factor int64, column int, constant int64) num.Vec {
	r := p.newRow()
	r.Set(0, num.Of(constant))
	r.Set(column, num.Of(factor))
	return r
}

func (p *program) boundSkew(limit int64) {
	p.base.Ineqs = append(p.base.Ineqs, p.bound(1, skewColumn, -1), p.bound(-1, skewColumn, limit),
		p.bound(1, otherSkewColumn, -1), p.bound(-1, otherSkewColumn, maxSkew))
	depth := p.depth()
	for _, m := range p.members {
		column := otherSkewColumn
		if len(m.free) == depth {
			column = skewColumn
		}
		r := p.bound(1, column, 0)
		for k := range m.axes {
			r.Set(p.negative[m.index]+k, num.Of(-1))
			r.Set(p.positive[m.index]+k, num.Of(-1))
		}
		p.base.Ineqs = append(p.base.Ineqs, r)
	}
}

// addSlope adds sign times the inner product of v with the statement's slopes to r.
func (p *program) addSlope(r *num.Vec, sign int64, s *statement, v num.Vec) {
	for k := range v.Len() {
		if v.Has(k) {
			x := v.At(k).Mul(num.Of(sign))
			r.AddAt(p.positive[s.index]+k, x)
			r.AddAt(p.negative[s.index]+k, x.Neg())
		}
	}
}

// addValue adds sign times the statement's plane at v to r.
func (p *program) addValue(r *num.Vec, sign int64, s *statement, v num.Vec) {
	r.AddAt(p.constant[s.index], v.At(0).Mul(num.Of(sign)))
	for i, k := range p.shifting {
		r.AddAt(p.param[s.index]+i, v.At(k).Mul(num.Of(sign)))
	}
	p.addSlope(r, sign, s, v.From(p.fixed))
}

// keepEdges asks that no distance be negative, and that the costs be at least their sums.
func (p *program) keepEdges() error {
	rays := p.bound(1, rayColumn, 0)
	vertices := p.bound(1, vertexColumn, 0)
	var seen rowSet
	for _, e := range p.edges {
		known := len(seen.rows)
		for _, pair := range e.pairs {
			p.scratch.Reset()
			distance := p.scratch.Zeros(1 + p.base.Vars)
			p.addValue(&distance, 1, e.to, pair.to)
			p.addValue(&distance, -1, e.from, pair.from)
			if e.tight {
				seen.add(distance.With(0, pair.tightLimit()))
				seen.add(distance.Neg().With(0, pair.tightLimit()))
			}
			if e.reuse || distance.IsZero() {
				continue
			}
			distance.Shorten()
			sum := &rays
			if pair.isVertex() {
				sum = &vertices
			}
			if _, isNew := seen.add(distance); isNew || e.tight {
				sum.Combine(num.Of(1), num.Of(-1), distance)
			}
		}
		// The rows go with the program, so they only have to fit what is left of the budget.
		if int64(len(seen.rows))*int64(p.base.Vars) > p.budget.Left() {
			return budget.ErrSpent
		}
		if err := p.budget.Spend((len(seen.rows) - known) * rays.Cost()); err != nil {
			return err
		}
	}
	p.base.Ineqs = append(append(p.base.Ineqs, seen.rows...), rays, vertices)
	return nil
}

func (p *program) hyperplane(solution num.Vec) hyperplane {
	h := make(hyperplane, len(p.statements))
	for _, m := range p.members {
		f := num.Zeros(p.fixed + len(m.axes))
		f.Set(0, solution.At(p.constant[m.index]))
		for i, k := range p.shifting {
			f.Set(k, solution.At(p.param[m.index]+i))
		}
		for k := range m.axes {
			f.Set(p.fixed+k, solution.At(p.positive[m.index]+k).Sub(solution.At(p.negative[m.index]+k)))
		}
		h[m.index] = f
	}
	return h
}

// solve returns the cheapest loop that advances all the deepest members and has the given extra
// constraints, or nil.
func (p *program) solve(ineqs ...num.Vec) (hyperplane, error) {
	p.best = num.Vec{}
	p.solves = 0
	if err := p.search(ineqs); err != nil || p.best.Len() == 0 {
		return nil, err
	}
	// Shifts that only shorten distances would put the statements out of step for little gain.
	if h := p.hyperplane(p.best); (p.best.Has(rayColumn) || p.best.Has(vertexColumn)) && h.shift(p.group, false) {
		return h, nil
	}
	return p.hyperplane(p.best), nil
}

// solveAlong is solve for a loop that follows an axis of the leader and skews none of the deepest
// members. If it can, it has all that write the leader's array walk it alike, so that a tile
// of the loops is a block of the array.
func (p *program) solveAlong(leader member, axis int, sign int64) (hyperplane, error) {
	columns := p.positive
	if sign < 0 {
		columns = p.negative
	}
	straight := []num.Vec{p.bound(-1, skewColumn, 1), p.bound(1, columns[leader.index]+axis, -1)}
	alike := slices.Clip(straight)
	for _, m := range p.members {
		if own, ok := m.matchingAxis(leader.statement, axis); ok && m.statement != leader.statement {
			alike = append(alike, p.bound(1, columns[m.index]+own, -1))
		}
	}
	if len(alike) > len(straight) {
		if h, err := p.solve(append(alike, p.bound(-1, otherSkewColumn, 1))...); h != nil || err != nil {
			return h, err
		}
	}
	return p.solve(straight...)
}

// search is a branch and bound. To advance is not a convex condition, so where a member does not,
// it splits on the first free direction along which the member has a slope, and on its sign.
func (p *program) search(extra []num.Vec) error {
	p.solves++
	if p.solves > maxSolves {
		return nil
	}
	solution, ok, err := poly.Polyhedron{Ineqs: extra}.Intersect(p.base).LexMin(p.budget.Limit(maxSolveSteps))
	if errors.Is(err, budget.ErrSpent) && p.budget.Left() > 0 {
		p.solves = maxSolves
		return nil
	}
	if !ok || err != nil {
		return err
	}
	isBeaten := func() bool {
		return p.best.Len() > 0 && p.best.Slice(1, 1+costs).Compare(solution.Slice(1, 1+costs)) <= 0
	}
	if isBeaten() {
		return nil
	}
	h := p.hyperplane(solution)
	depth := p.depth()
	stuck := slices.IndexFunc(p.members, func(m member) bool { return len(m.free) == depth && !m.advances(h[m.index]) })
	if stuck < 0 {
		flattens, err := p.flattens(p.group, h)
		if !flattens {
			p.best = solution
		}
		return err
	}
	m := p.members[stuck]
	for _, direction := range m.free {
		var level []num.Vec
		for _, sign := range []int64{1, -1} {
			r := p.newRow()
			p.addSlope(&r, sign, m.statement, direction)
			level = append(level, r)
			if err := p.search(append(slices.Clip(extra), r.Plus(-1))); err != nil || isBeaten() {
				return err
			}
		}
		extra = slices.Concat(extra, level)
	}
	return nil
}
