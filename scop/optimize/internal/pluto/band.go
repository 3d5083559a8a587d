package pluto

import (
	"slices"
	"sync"

	"github.com/facet/facet/internal/num"
)

// maxSkew bounds the sum of a statement's slopes. A stencil of radius 4 with two sweeps needs 9.
const maxSkew = 12

// largeGroup is the number of statements above which a valid loop is not worth an integer program.
const largeGroup = 6

// A band is a permutable nest of loops around a group.
type band struct {
	group
	loops []hyperplane
}

// findBand returns as many loops as it can that each keep all the edges of g.
func (s *scheduler) findBand(g group, skew int64) (band, error) {
	b := band{group: g}
	for rest := g; rest.depth() > 0; {
		h, err := s.nextLoop(rest, skew)
		if h == nil || err != nil {
			return b, err
		}
		// The leader's loop is its subscript as it stands, which aligns tiles with its array,
		// unless that would bring parameters into its bounds.
		leader := g.leader()
		origin := h[leader.index].Slice(0, s.fixed)
		if f := leader.function(h[leader.index]).Slice(0, s.fixed); !f.Matches(origin, 1, 1) {
			origin = f
		}
		for _, m := range g.members {
			h[m.index] = h[m.index].Sub(origin)
		}
		b.loops = append(b.loops, h)
		rest = rest.advanced(h)
	}
	return b, nil
}

// nextLoop returns a valid loop that advances the deepest members, or nil. It follows the first
// axis of the leader that it can, and skews only when there is none.
func (s *scheduler) nextLoop(g group, skew int64) (hyperplane, error) {
	leader := g.leader()
	own := slices.DeleteFunc(slices.Clone(g.edges), func(e edge) bool { return e.from != leader.statement || e.to != e.from })
	// The program is made only once it is needed. It is nil if there plainly is no loop.
	program := sync.OnceValues(func() (*program, error) {
		if stuck, err := s.isPlainlyStuck(g, skew); stuck || err != nil {
			return nil, err
		}
		return s.newProgram(g, skew)
	})
	for axis := range leader.axes {
		for _, sign := range []int64{1, -1} {
			h := s.alongAxis(g, axis, sign)
			if !leader.advances(h[leader.index]) || !h.keeps(own) {
				continue
			}
			if len(g.members) == 1 || shiftToFit(g, h) {
				return h, s.budget.Spend(len(g.edges))
			}
			ilp, err := program()
			if ilp == nil || err != nil {
				return nil, err
			}
			if h, err := ilp.solveAlong(leader, axis, sign); h != nil || err != nil {
				return h, err
			}
		}
	}
	if skew == 1 {
		return nil, nil
	}
	ilp, err := program()
	if ilp == nil || err != nil {
		return nil, err
	}
	return ilp.solve()
}

// isPlainlyStuck reports whether the deepest members of a large group have no loop even on their
// own. Most bands end that way, and the smaller program shows it much sooner.
func (s *scheduler) isPlainlyStuck(g group, skew int64) (bool, error) {
	depth := g.depth()
	core := group{members: slices.DeleteFunc(slices.Clone(g.members), func(m member) bool { return len(m.free) < depth })}
	if len(g.members) <= largeGroup || 3*len(core.members) > 2*len(g.members) {
		return false, nil
	}
	core.edges = slices.DeleteFunc(slices.Clone(g.edges), func(e edge) bool { return !core.has(e.from) || !core.has(e.to) })
	ilp, err := s.newProgram(core, skew)
	if err != nil {
		return false, err
	}
	h, err := ilp.solve()
	return h == nil, err
}

// alongAxis returns the loop in which every member that has the given axis follows it.
func (s *scheduler) alongAxis(g group, axis int, sign int64) hyperplane {
	h := make(hyperplane, len(s.statements))
	for _, m := range g.members {
		h[m.index] = num.Zeros(s.fixed + len(m.axes))
		if axis < len(m.axes) {
			h[m.index].Set(s.fixed+axis, num.Of(sign))
		}
	}
	return h
}

// shiftToFit tries to make h a loop that no integer program is needed to improve on, by constant
// shifts alone: a coincident one, or for a large group any valid one.
func shiftToFit(g group, h hyperplane) bool {
	depth := g.depth()
	if slices.ContainsFunc(g.members, func(m member) bool { return len(m.free) == depth && !m.advances(h[m.index]) }) {
		return false
	}
	return h.shift(g, true) && h.isCoincident(g.edges) || len(g.members) > largeGroup && h.shift(g, false)
}

// shift gives h the least constants that make it valid, or that leave no vertex a distance if
// exact is set, and reports whether there are any. It is Bellman and Ford's algorithm.
func (h hyperplane) shift(g group, exact bool) bool {
	for _, m := range g.members {
		h[m.index].Set(0, num.Int{})
	}
	for range len(g.members) + 1 {
		changed := false
		for _, e := range g.edges {
			for _, p := range e.pairs {
				if !p.isVertex() || e.reuse || e.from == e.to {
					continue
				}
				// The end that comes too early is delayed by whole iterations.
				if d := h.distance(e, p).FloorDiv(p.scale()); d.Sign() < 0 {
					h[e.to.index].AddAt(0, d.Neg())
					changed = true
				} else if d.Sign() > 0 && exact {
					h[e.from.index].AddAt(0, d)
					changed = true
				}
			}
		}
		if !changed {
			return h.keeps(g.edges)
		}
	}
	return false
}

// flattens reports whether h skews a short loop of constant length by that length, so that it
// merely runs two loops as one. That is valid for any nest, and never helps.
func (s *scheduler) flattens(g group, h hyperplane) (bool, error) {
	for _, m := range g.members {
		if norm(m.slope(h[m.index])) <= 1 {
			continue
		}
		slopes := m.function(h[m.index]).From(s.fixed)
		for dim, slope := range slopes.Clamped() {
			outer := norm(slopes.Slice(0, dim))
			if slope == 0 || outer == 0 {
				continue
			}
			bounds, err := m.Domain.Bounds(s.budget, dim)
			if err != nil {
				return true, err
			}
			if bounds.IsBounded() && uint64(bounds.Max-bounds.Min) <= uint64(outer/num.Abs(slope)) {
				return true, nil
			}
		}
	}
	return false, nil
}

// skew is the largest sum of slopes among the deepest members.
func (b band) skew() int64 {
	skew := int64(1)
	depth := b.depth()
	for _, h := range b.loops {
		for _, m := range b.members {
			if len(m.free) == depth {
				skew = max(skew, norm(m.slope(h[m.index])))
			}
		}
	}
	return skew
}

// parallelism counts the coincident loops.
func (b band) parallelism() (count int) {
	for _, h := range b.loops {
		if h.isCoincident(b.edges) {
			count++
		}
	}
	return count
}

// handDown moves the last loop of b into the band below, where that joins it with a lone innermost
// loop. In a dynamic program over intervals, the innermost loop is a reduction that nothing can
// vectorize until it may trade places with the loop around it.
func (s *scheduler) handDown(b band) (band, error) {
	last := len(b.loops) - 1
	if last < 1 || len(b.loops) != b.depth()-1 || b.skew() > 1 {
		return b, nil
	}
	for _, part := range b.inside(b.loops[:last]).components() {
		if part.depth() < 2 {
			continue
		}
		if inner, err := s.findBand(part, 1); err != nil || len(inner.loops) < 2 {
			return b, err
		}
	}
	if b.parallelism() == 0 {
		b.loops = b.loops[:last]
	}
	return b, nil
}
