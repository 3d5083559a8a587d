package iset

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// reduce returns c with its hidden equalities stated and without redundant
// rows, or false if it is empty.
func (s *solver) reduce(c basic) (basic, bool) {
	p := c.polyhedron()
	if s.IsEmpty(p) {
		return c, false
	}
	strict := make([]num.Vec, len(p.Ineqs))
	for i, r := range p.Ineqs {
		strict[i] = r.Plus(-1)
	}
	if s.Spend(c.cost()) && s.IsEmpty(poly.Polyhedron{Vars: p.Vars, Eqs: p.Eqs, Ineqs: strict}) {
		var eqs []num.Vec
		for i, r := range p.Ineqs {
			if s.IsEmpty(p, strict[i]) {
				eqs = append(eqs, r)
			}
		}
		if len(eqs) > 0 {
			c, _ = c.withEqual(eqs...).simplified()
		}
	}
	return s.gistPart(c, []basic{{vars: c.vars}})
}

// settings returns each part of a context in the columns of c followed by its own locals, with the
// bounds of the divs of both.
func (s *solver) settings(c basic, context []basic) []poly.Polyhedron {
	list := make([]poly.Polyhedron, len(context))
	for i, d := range context {
		_, d = s.align(c, d)
		list[i] = d.polyhedron()
	}
	return list
}

// gistPart simplifies c within context, or returns false if they share no point.
func (s *solver) gistPart(c basic, context []basic) (basic, bool) {
	settings := s.settings(c, context)
	shared := make([]poly.Polyhedron, len(settings))
	for i, setting := range settings {
		shared[i] = c.listed().Intersect(setting)
	}
	if !slices.ContainsFunc(shared, func(p poly.Polyhedron) bool { return !s.IsEmpty(p) }) {
		return c, false
	}
	if eqs := s.constantDivs(c, shared); len(eqs) > 0 {
		var ok bool
		if c, ok = c.withEqual(eqs...).simplified(); !ok || s.Err != nil {
			return c, false
		}
		settings = s.settings(c, context)
	}
	needed := s.Gist(c.listed(), settings...)
	if !s.Spend(c.cost()*(1+len(settings))) || len(needed.Eqs)+len(needed.Ineqs) == len(c.eqs)+len(c.ineqs) {
		return c, s.Err == nil
	}
	c.eqs = needed.Eqs
	c.ineqs = needed.Ineqs
	return c.simplified()
}

// constantDivs returns an equality for each div of c that is -1, 0 or 1 on all the given
// polyhedra, as the div of a wrap-around is wherever nothing wraps.
func (s *solver) constantDivs(c basic, where []poly.Polyhedron) []num.Vec {
	holds := func(r num.Vec) bool {
		return !slices.ContainsFunc(where, func(p poly.Polyhedron) bool { return !s.Implies(p, r) })
	}
	var eqs []num.Vec
	for i, l := range c.locals {
		div := c.unit(c.localColumn(i))
		if !isDiv(l) || !holds(div.Neg().Plus(1)) {
			continue
		}
		for v := int64(-1); v <= 1 && holds(div.Plus(-v)); v++ {
			if holds(div.Neg().Plus(v)) {
				eqs = append(eqs, div.Plus(-v))
				break
			}
		}
	}
	return eqs
}

func (s *solver) gistParts(parts, context []basic) []basic {
	var result []basic
	for _, c := range parts {
		if c, ok := s.gistPart(c, context); ok && !slices.ContainsFunc(result, c.isSame) {
			result = append(result, c)
		}
	}
	return result
}

// gistSet simplifies a union of parts that have no values.
func (s *solver) gistSet(parts, context []basic) []basic {
	parts = s.gistParts(parts, context)
	if len(parts) < 2 {
		return parts
	}
	if s.covers(parts, context) {
		return []basic{{vars: parts[0].vars}}
	}
	return s.coalesce(parts)
}
