package pluto

import (
	"cmp"
	"slices"

	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// maxFused bounds the statements that fusion brings into one band.
const maxFused = 48

// fuse tries to put two neighbouring bands, whose edges are among those of whole, under the same
// loops. It does so if they are equally deep, touch the same elements at nearly the same time once
// fused, and lose no depth, no parallelism and no straightness by it.
func (s *scheduler) fuse(whole group, first, second band) (_ band, ok bool, err error) {
	loops := max(len(first.loops), len(second.loops))
	if first.depth() != second.depth() || len(first.loops) == 0 || len(second.loops) == 0 ||
		len(first.members)+len(second.members) > maxFused {
		return band{}, false, nil
	}
	var links []edge
	for _, e := range whole.edges {
		if first.has(e.from) && second.has(e.to) {
			e.tight = true
			links = append(links, e)
		}
	}
	if !slices.ContainsFunc(links, s.spansInstances) {
		reads, err := s.sharedReads(first.group, second.group)
		if len(reads) == 0 || err != nil {
			return band{}, false, err
		}
		links = append(links, reads...)
	}
	joint := group{slices.Concat(first.members, second.members), slices.Concat(first.edges, second.edges, links)}
	slices.SortFunc(joint.members, func(a, b member) int { return cmp.Compare(a.index, b.index) })
	fused, err := s.findBand(joint, max(first.skew(), second.skew()))
	ok = len(fused.loops) >= loops && fused.parallelism() >= max(first.parallelism(), second.parallelism())
	return fused, ok && err == nil, err
}

// spansInstances reports whether e starts from more than one instance.
func (s *scheduler) spansInstances(e edge) bool {
	first := slices.IndexFunc(e.pairs, pair.isVertex)
	return slices.ContainsFunc(e.pairs, func(p pair) bool {
		if !p.isVertex() {
			return p.from.Last() >= s.fixed
		}
		return !p.from.Matches(e.pairs[first].from, s.fixed, 1)
	})
}

// sharedReads returns an edge for the first array that each group reads one new element of in every
// iteration. Such an array is what their memory traffic consists of.
func (s *scheduler) sharedReads(first, second group) ([]edge, error) {
	for _, from := range first.members {
		for _, to := range second.members {
			for _, a := range from.Accesses {
				for _, b := range to.Accesses {
					if a.Array != b.Array || a.Array.Dims < max(len(from.axes), len(to.axes)) {
						continue
					}
					if pairs, ok := s.sameElement(a, b); ok {
						e, err := s.newEdge(from.statement, to.statement, pairs)
						if err != nil || slices.ContainsFunc(e.pairs, pair.isVertex) && s.spansInstances(e) {
							e.tight, e.reuse = true, true
							return []edge{e}, err
						}
					}
				}
			}
		}
	}
	return nil, nil
}

// sameElement returns the pairs of instances in which two accesses touch the same element, if
// they are convex.
func (s *scheduler) sameElement(a, b *scop.Access) (_ poly.Polyhedron, ok bool) {
	if a.Approximate || b.Approximate {
		return poly.Polyhedron{}, false
	}
	touched := func(access *scop.Access) iset.Map { return access.Relation.IntersectDomain(access.Stmt.Domain) }
	pieces, err := touched(a).ApplyRange(touched(b).Reverse()).RawConjunctions(s.scop.Params)
	if err != nil || len(pieces) != 1 {
		return poly.Polyhedron{}, false
	}
	vars := s.fixed - 1 + a.Stmt.Domain.Dims() + b.Stmt.Domain.Dims() + len(pieces[0].Divs)
	return poly.FromWords(vars, pieces[0].Eqs, pieces[0].Ineqs), true
}
