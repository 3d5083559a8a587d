package deps

import (
	"math"
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// dependence is stage 2 for one pair of accesses among the sites of their array.
func (a *analysis) dependence(from, to site, sites []site) []*Edge {
	key := [2]*footprint{from.footprint, to.footprint}
	if len(a.conflicts[key]) == 0 || !a.Spend(len(sites)) {
		return nil
	}
	// Equal accesses have equal dependences, unless their places within the statements matter.
	shareable := !slices.ContainsFunc(sites, func(w site) bool {
		return w.Kind == scop.MustWrite && (overwritesSource(from, w) || precedesTarget(w, to))
	})
	if edges, done := a.results[key]; done && shareable {
		return edges
	}
	var edges []*Edge
	for _, c := range a.conflicts[key] {
		for _, part := range a.survivors(c, from, to, sites) {
			edges = append(edges, a.edge(part, from, to))
		}
	}
	if shareable {
		a.results[key] = edges
	}
	return edges
}

// overwritesSource reports whether w follows the write from within a statement. A read is not
// hidden by its own instance's write: its anti dependence goes to the next instance that writes.
func overwritesSource(from, w site) bool {
	return w.stmt == from.stmt && w.order > from.order && from.Kind != scop.Read
}

func precedesTarget(w, to site) bool { return w.stmt == to.stmt && w.order < to.order }

// sameInstance is the level of two accesses of one instance.
const sameInstance = math.MaxInt

// levels lists the levels at which from runs before to and touches the same element, deepest first.
func (a *analysis) levels(from, to site, alsoSameInstance bool) (levels []int) {
	if alsoSameInstance {
		levels = append(levels, sameInstance)
	}
	for _, c := range slices.Backward(a.conflicts[[2]*footprint{from.footprint, to.footprint}]) {
		if !slices.Contains(levels, c.level) {
			levels = append(levels, c.level)
		}
	}
	return levels
}

// A killer is a piece of a write, with the levels at which it follows the source and precedes
// the target.
type killer struct {
	site
	piece         poly.Polyhedron
	before, after int
}

// killers lists the ways in which w may run between the two ends of a conflict at the given level.
func (a *analysis) killers(from, to, w site, level int) (killers []killer) {
	if w.Kind != scop.MustWrite {
		return nil
	}
	later := a.levels(w, to, precedesTarget(w, to))
	for _, before := range a.levels(from, w, overwritesSource(from, w)) {
		for _, after := range later {
			// The two ends first differ where either differs from the write.
			if min(before, after) != level {
				continue
			}
			for _, piece := range w.pieces {
				killers = append(killers, killer{w, piece, before, after})
			}
		}
	}
	return killers
}

// survivors returns the pairs of c that no write separates. If its share of the budget runs out or
// a number grows too large, it returns more, and the analysis is no longer exact.
func (a *analysis) survivors(c conflict, from, to site, sites []site) []*poly.System {
	parts := []*poly.System{c.pairs}
	if a.killing == nil || !a.Charge(&a.Solver) {
		return parts
	}
	defer func(whole poly.Solver) { a.Solver = whole }(a.Solver)
	a.Budget = a.killing
	for _, w := range sites {
		for _, k := range a.killers(from, to, w, c.level) {
			var rest []*poly.System
			for _, part := range parts {
				rest = append(rest, a.kill(part, from, to, k)...)
			}
			if a.Err != nil {
				a.exact = false
				return parts
			}
			parts = rest
			if len(parts) == 0 {
				return nil
			}
		}
	}
	return parts
}

// kill returns the pairs of s between which no instance of k writes their element.
func (a *analysis) kill(s *poly.System, from, to site, k killer) []*poly.System {
	source, target, element := a.layout(from, to)
	between := end{a.paths[k.stmt], span{s.Width(), k.dims}}
	locals := between.dims.next(a.locals(k.footprint, k.piece))
	joint := s.Fork(k.dims + locals.count)

	// These rows say that the write touches the element, after the source and before the target.
	write := poly.Polyhedron{Vars: joint.Width() - 1, Eqs: a.placeAll(k.piece.Eqs, joint.Width(), between.dims, element, locals)}
	a.addOrder(&write, joint, source, between, k.before)
	a.addOrder(&write, joint, between, target, k.after)
	joint.Add(write)
	if !joint.IsPlainlyEmpty() {
		domain := a.placeAll(k.piece.Ineqs, joint.Width(), between.dims, element, locals)
		joint.AddIneq(domain...)
		write.Ineqs = append(write.Ineqs, domain...)
	}
	parts := []*poly.System{s}
	if a.isEmpty(joint) {
		return parts
	}

	write = write.Map(write.Vars, s.Fork(k.dims+locals.count).Reduce)
	for _, killed := range a.explicit(a.project(write, s.Width(), s.Unsolved()), s.Width()) {
		var rest []*poly.System
		for _, part := range parts {
			rest = append(rest, a.subtract(part, killed, s.Width())...)
		}
		parts = rest
	}
	return parts
}

// addOrder adds to p the rows, in the columns of s, that make from run before to at the given level.
func (a *analysis) addOrder(p *poly.Polyhedron, s *poly.System, from, to end, level int) {
	for i, st := range from.path {
		switch {
		case !st.isLoop:
		case i < level:
			p.Eqs = append(p.Eqs, a.distance(s, from, to, i))
		case i == level:
			ahead := a.distance(s, from, to, i)
			ahead.AddAt(0, num.Of(-1))
			p.Ineqs = append(p.Ineqs, ahead)
		}
	}
}

// explicit returns p as disjoint conjunctions in which every column after the first visible is a
// div, so that they can be negated row by row.
func (a *analysis) explicit(p poly.Polyhedron, visible int) []iset.Conjunction {
	if !a.fitsWords(p) {
		return nil
	}
	c := conjunction(p, visible)
	if len(c.Divs) == 0 {
		return []iset.Conjunction{c}
	}
	pieces, err := iset.FromConjunctions(iset.SetSpace(nil, "", visible-1), c).Conjunctions(a.Budget, nil)
	a.Check(err)
	return pieces
}

// subtract returns disjoint, non-empty systems that cover the points of s outside c, whose divs
// follow the first visible columns of s. For each row of c, one has the points that satisfy the
// rows before it and not that one.
func (a *analysis) subtract(s *poly.System, c iset.Conjunction, visible int) []*poly.System {
	shared := span{a.fixed, visible - a.fixed}
	divs := span{s.Width(), len(c.Divs)}
	inside := s.Fork(divs.count)
	definitions := polyhedron(iset.Conjunction{Divs: c.Divs}, visible)
	inside.AddIneq(a.placeAll(definitions.Ineqs, divs.end(), shared, divs)...)

	conditions := a.placeAll(poly.FromWords(definitions.Vars, c.Eqs, c.Ineqs).HalfSpaces(), divs.end(), shared, divs)
	if a.isEmpty(inside, conditions...) {
		return []*poly.System{s}
	}
	for i, r := range conditions {
		conditions[i] = inside.Reduce(r)
	}
	var outside []*poly.System
	for _, r := range a.Gist(poly.Polyhedron{Vars: divs.end() - 1, Ineqs: conditions}, inside.Unsolved()).Ineqs {
		outside = append(outside, with(inside, r.Not()))
		inside.AddIneq(r)
	}
	return outside
}
