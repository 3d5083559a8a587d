package pluto

import (
	"errors"
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/linear"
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
type program struct {
	*scheduler
	group
	// Each statement's first column of each kind, by its index.
	negative, positive, constant []int
	// shifting lists the parameters that have columns, and param is the first of those.
	shifting, param []int
	base            poly.System

	best   []int64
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

func (s *scheduler) newProgram(g group, maxSkew int64) *program {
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
	p.negative, p.positive = columns(axes), columns(axes)
	for k := 1; k < s.fixed; k++ {
		if s.mayShiftBy(g, k) {
			p.shifting = append(p.shifting, k)
		}
	}
	p.param = columns(func(member) int { return len(p.shifting) })
	p.constant = columns(func(member) int { return 1 })
	p.base.Vars = next - 1
	p.boundSkew(maxSkew)
	p.keepEdges()
	return p
}

// mayShiftBy reports whether members can differ in their multiple of the parameter in column k.
// An edge whose pairs stay put as the parameter grows needs no less of it at its target than at
// its source, so a cycle of such edges makes the multiples equal.
func (s *scheduler) mayShiftBy(g group, k int) bool {
	grows := func(v []int64) bool { return v[k] > 0 && norm(v) == v[k] }
	g.edges = slices.DeleteFunc(slices.Clone(g.edges), func(e edge) bool {
		return e.reuse || !slices.ContainsFunc(e.pairs, func(p pair) bool { return grows(p.from) && grows(p.to) })
	})
	return len(g.components()) > 1
}

func (p *program) newRow() poly.Row { return make(poly.Row, 1+p.base.Vars) }

// bound returns the row factor·column + constant.
func (p *program) bound(factor int64, column int, constant int64) poly.Row {
	r := p.newRow()
	r[0], r[column] = constant, factor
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
			r[p.negative[m.index]+k], r[p.positive[m.index]+k] = -1, -1
		}
		p.base.Ineqs = append(p.base.Ineqs, r)
	}
}

// addSlope adds factor times the inner product of v with the statement's slopes to r.
func (p *program) addSlope(r poly.Row, factor int64, s *statement, v []int64) {
	for k, x := range v {
		r[p.positive[s.index]+k] += factor * x
		r[p.negative[s.index]+k] -= factor * x
	}
}

// addValue adds factor times the statement's plane at v to r.
func (p *program) addValue(r poly.Row, factor int64, s *statement, v []int64) {
	r[p.constant[s.index]] += factor * v[0]
	for i, k := range p.shifting {
		r[p.param[s.index]+i] += factor * v[k]
	}
	p.addSlope(r, factor, s, v[p.fixed:])
}

func (p *program) keepEdges() {
	rays, vertices := p.bound(1, rayColumn, 0), p.bound(1, vertexColumn, 0)
	var seen rowSet
	distance := p.newRow()
	for _, e := range p.edges {
		for _, pair := range e.pairs {
			clear(distance)
			p.addValue(distance, 1, e.to, pair.to)
			p.addValue(distance, -1, e.from, pair.from)
			if e.tight {
				p.keepWithin(&seen, distance, maxTightDistance*pair.from[0])
			}
			if e.reuse || linear.IsZero(distance) {
				continue
			}
			linear.Primitive(distance)
			sum := rays
			if pair.isVertex() {
				sum = vertices
			}
			if seen.add(distance) || e.tight {
				for i, x := range distance {
					sum[i] -= x
				}
			}
		}
	}
	p.base.Ineqs = append(append(p.base.Ineqs, seen.rows...), rays, vertices)
}

// keepWithin asks for -limit <= distance <= limit.
func (p *program) keepWithin(seen *rowSet, distance poly.Row, limit int64) {
	r := slices.Clone(distance)
	r[0] = limit
	seen.add(r)
	for i := range r[1:] {
		r[1+i] = -r[1+i]
	}
	seen.add(r)
}

// A rowSet holds copies of distinct rows.
type rowSet struct {
	rows   []poly.Row
	hashes []int64
}

func (s *rowSet) add(r poly.Row) (isNew bool) {
	var hash int64
	for _, x := range r {
		hash = hash*1000003 + x
	}
	for i, h := range s.hashes {
		if h == hash && slices.Equal(s.rows[i], r) {
			return false
		}
	}
	s.rows, s.hashes = append(s.rows, slices.Clone(r)), append(s.hashes, hash)
	return true
}

func (p *program) hyperplane(solution []int64) hyperplane {
	h := make(hyperplane, len(p.statements))
	value := func(column int) int64 { return solution[column-1] }
	for _, m := range p.members {
		f := make(plane, p.fixed, p.fixed+len(m.axes))
		f[0] = value(p.constant[m.index])
		for i, k := range p.shifting {
			f[k] = value(p.param[m.index] + i)
		}
		for k := range m.axes {
			f = append(f, value(p.positive[m.index]+k)-value(p.negative[m.index]+k))
		}
		h[m.index] = f
	}
	return h
}

// solve returns the cheapest loop that advances all the deepest members and has the given extra
// constraints, or nil.
func (p *program) solve(ineqs ...poly.Row) (hyperplane, error) {
	p.best, p.solves = nil, 0
	if err := p.search(ineqs); err != nil || p.best == nil {
		return nil, err
	}
	// Shifts that only shorten distances would put the statements out of step for little gain.
	if h := p.hyperplane(p.best); p.best[rayColumn-1]+p.best[vertexColumn-1] > 0 && h.shift(p.group, false) {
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
	straight := []poly.Row{p.bound(-1, skewColumn, 1), p.bound(1, columns[leader.index]+axis, -1)}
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
func (p *program) search(extra []poly.Row) error {
	if p.solves++; p.solves > maxSolves {
		return nil
	}
	solution, ok, err := poly.System{Vars: p.base.Vars, Ineqs: slices.Concat(extra, p.base.Ineqs)}.LexMin(p.budget.Limit(maxSolveSteps))
	if errors.Is(err, budget.ErrSpent) && p.budget.Left() > 0 {
		p.solves = maxSolves
		return nil
	}
	if !ok || err != nil {
		return err
	}
	isBeaten := func() bool { return p.best != nil && slices.Compare(p.best[:costs], solution[:costs]) <= 0 }
	if isBeaten() {
		return nil
	}
	h, depth := p.hyperplane(solution), p.depth()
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
		var level []poly.Row
		for _, sign := range []int64{1, -1} {
			r := p.newRow()
			p.addSlope(r, sign, m.statement, direction)
			level = append(level, slices.Clone(r))
			r[0] = -1
			if err := p.search(append(slices.Clip(extra), r)); err != nil || isBeaten() {
				return err
			}
		}
		extra = slices.Concat(extra, level)
	}
	return nil
}
