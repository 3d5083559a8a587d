package pluto

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/internal/scc"
)

// An edge holds the generators of the pairs of a dependence that no outer loop tells apart. A loop
// keeps the dependence exactly if its distance is not negative on any of them. That gives the
// scheduler its constraints with no multipliers to eliminate, and lets it test a loop by a few
// inner products.
type edge struct {
	from, to *statement
	pairs    []pair
	// tight asks for a small constant distance, which is what makes a fusion pay.
	tight bool
	// reuse marks two reads, which may run in either order.
	reuse bool
}

// A pair is a generator: its first entry, the parameters, and either instance along its axes.
// The distance along a loop is then to·plane(to) - from·plane(from).
type pair struct{ from, to num.Vec }

func (p pair) isVertex() bool { return p.from.Has(0) }

// scale is the denominator of a vertex, by which its distances are too large, and zero for a ray.
func (p pair) scale() num.Int { return p.from.At(0) }

// pairWords is the memory that a pair takes beside its vectors, which it shares.
const pairWords = 8

// newEdge returns the edge for the given pairs of instances.
func (s *scheduler) newEdge(from, to *statement, instances poly.Polyhedron) (edge, error) {
	all, err := instances.Generators(s.budget)
	if err != nil {
		return edge{}, err
	}
	known := len(s.instances.rows)
	along := func(stmt *statement, shared, instance num.Vec) num.Vec {
		v := s.scratch.Resized(shared, s.fixed+len(stmt.axes))
		for k, axis := range stmt.axes {
			v.Set(s.fixed+k, axis.Dot(shared).Add(axis.From(s.fixed).Dot(instance)))
		}
		v, _ = s.instances.add(v)
		return v
	}
	e := edge{from: from, to: to, pairs: make([]pair, 0, len(all))}
	for _, g := range all {
		s.scratch.Reset()
		shared := g.Slice(0, s.fixed)
		p := pair{along(from, shared, g.From(s.fixed)), along(to, shared, g.From(s.fixed+len(from.axes)))}
		if from != to || p.isVertex() || !p.from.Equal(p.to) {
			e.pairs = append(e.pairs, p)
		}
	}
	return e, s.budget.Hold(len(all)*pairWords + (len(s.instances.rows)-known)*(pairWords+instances.Vars))
}

// A hyperplane is one loop: a plane for each statement of the SCoP, of length 0 outside the loop.
type hyperplane []plane

func (h hyperplane) distance(e edge, p pair) num.Int {
	return p.to.Dot(h[e.to.index]).Sub(p.from.Dot(h[e.from.index]))
}

// maxTightDistance is the furthest that fused statements may be from each other along a loop.
const maxTightDistance = 8

// tightLimit bounds the magnitude of the distance of p on a tight edge.
func (p pair) tightLimit() num.Int { return p.scale().Mul(num.Of(maxTightDistance)) }

// keeps reports whether h is a valid loop for the edges.
func (h hyperplane) keeps(edges []edge) bool {
	for _, e := range edges {
		for _, p := range e.pairs {
			if d := h.distance(e, p); d.Sign() < 0 && !e.reuse || e.tight && d.Abs().Cmp(p.tightLimit()) > 0 {
				return false
			}
		}
	}
	return true
}

// isCoincident reports whether no dependence has a distance along h.
func (h hyperplane) isCoincident(edges []edge) bool {
	for _, e := range edges {
		if !e.reuse && slices.ContainsFunc(e.pairs, func(p pair) bool { return !h.distance(e, p).Is(0) }) {
			return false
		}
	}
	return true
}

// A group is some statements, in source order, and the edges among them.
type group struct {
	members []member
	edges   []edge
}

// depth is the number of loops that the deepest member still needs.
func (g group) depth() (depth int) {
	for _, m := range g.members {
		depth = max(depth, len(m.free))
	}
	return depth
}

// leader returns the first of the deepest members.
func (g group) leader() member {
	depth := g.depth()
	return g.members[slices.IndexFunc(g.members, func(m member) bool { return len(m.free) == depth })]
}

func (g group) has(s *statement) bool {
	return slices.ContainsFunc(g.members, func(m member) bool { return m.statement == s })
}

// advanced returns g with the members inside h, and the same edges, as the next loop of the same
// band needs them.
func (g group) advanced(h hyperplane) group {
	members := make([]member, len(g.members))
	for i, m := range g.members {
		members[i] = m.inside(h[m.index])
	}
	return group{members, g.edges}
}

// inside returns what is left to schedule inside the loops. As they are valid, the pairs with no
// distance along them are a face of each edge, which some of its generators span.
func (g group) inside(loops []hyperplane) group {
	for _, h := range loops {
		g = g.advanced(h)
	}
	var edges []edge
	for _, e := range g.edges {
		face := slices.DeleteFunc(slices.Clone(e.pairs), func(p pair) bool {
			return slices.ContainsFunc(loops, func(h hyperplane) bool { return !h.distance(e, p).Is(0) })
		})
		if !e.reuse && slices.ContainsFunc(face, pair.isVertex) {
			edges = append(edges, edge{from: e.from, to: e.to, pairs: face})
		}
	}
	return group{g.members, edges}
}

// components returns the strongly connected components in an order that keeps the edges between
// them, and the source order where it can.
func (g group) components() []group {
	if len(g.members) == 1 {
		return []group{g}
	}
	place := make(map[*statement]int, len(g.members))
	for i, m := range g.members {
		place[m.statement] = i
	}
	// With the edges reversed, a component comes after all that it depends on.
	sources := make([][]int, len(g.members))
	for _, e := range g.edges {
		sources[place[e.to]] = append(sources[place[e.to]], place[e.from])
	}
	for _, list := range sources {
		slices.Sort(list)
	}
	components := scc.PostOrder(sources)
	parts := make([]group, len(components))
	partOf := make([]*group, len(g.members))
	for c, members := range components {
		slices.Sort(members)
		for _, i := range members {
			partOf[i] = &parts[c]
			parts[c].members = append(parts[c].members, g.members[i])
		}
	}
	for _, e := range g.edges {
		if part := partOf[place[e.from]]; part == partOf[place[e.to]] {
			part.edges = append(part.edges, e)
		}
	}
	return parts
}
