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
	if s.isEmpty(p) {
		return c, false
	}
	strict := make([]num.Vec, len(p.Ineqs))
	for i, r := range p.Ineqs {
		strict[i] = r.Plus(-1)
	}
	if s.spend(c.cost()) && s.isEmpty(poly.Polyhedron{Vars: p.Vars, Eqs: p.Eqs, Ineqs: strict}) {
		var eqs []num.Vec
		for i, r := range p.Ineqs {
			if s.isEmpty(p, strict[i]) {
				eqs = append(eqs, r)
			}
		}
		if len(eqs) > 0 {
			c, _ = c.withEqual(eqs...).simplified()
		}
	}
	return s.gistPart(c, []basic{{vars: c.vars}})
}

// A setting is one part of a context, in the columns of the conjunction being
// simplified followed by its own locals.
type setting struct {
	context poly.Polyhedron // with the bounds of all divs
	rows    basic           // the conjunction
}

// points returns the rows of the conjunction followed by those of the context, in fresh slices.
func (at setting) points() poly.Polyhedron {
	return at.rows.listed().And(at.context.Ineqs...).AndEqual(at.context.Eqs...)
}

func (s *solver) settings(c basic, context []basic) []setting {
	list := make([]setting, len(context))
	for i, d := range context {
		c, d := s.align(c, d)
		list[i] = setting{d.polyhedron(), c}
	}
	return list
}

// gistPart simplifies c within context, or returns false if they share no point.
func (s *solver) gistPart(c basic, context []basic) (basic, bool) {
	settings := s.settings(c, context)
	if !slices.ContainsFunc(settings, func(at setting) bool { return !s.isEmpty(at.points()) }) {
		return c, false
	}
	if eqs := s.constantDivs(c, settings); len(eqs) > 0 {
		var ok bool
		if c, ok = c.withEqual(eqs...).simplified(); !ok || s.err != nil {
			return c, false
		}
		settings = s.settings(c, context)
	}
	// Each setting's polyhedron starts with the rows of c, which are blanked as they are dropped.
	all := make([]poly.Polyhedron, len(settings))
	for k, at := range settings {
		all[k] = at.points()
	}
	isImplied := func(row func(poly.Polyhedron) *num.Vec, implies func(poly.Polyhedron, num.Vec) bool) bool {
		for _, p := range all {
			r := *row(p)
			*row(p) = num.Zeros(r.Len())
			implied := implies(p, r)
			if *row(p) = r; !implied {
				return false
			}
		}
		for _, p := range all {
			*row(p) = num.Zeros(1 + p.Vars)
		}
		return true
	}
	reduced := c
	reduced.eqs, reduced.ineqs = slices.Clone(c.eqs), slices.Clone(c.ineqs)
	dropped := false
	for _, i := range poly.HeaviestFirst(c.ineqs) {
		if slices.ContainsFunc(all, func(p poly.Polyhedron) bool { return p.IsOnlyBound(i) }) {
			continue
		}
		if isImplied(func(p poly.Polyhedron) *num.Vec { return &p.Ineqs[i] }, s.implies) {
			reduced.ineqs[i], dropped = num.Zeros(c.width()), true
		}
	}
	for i := range c.eqs {
		if isImplied(func(p poly.Polyhedron) *num.Vec { return &p.Eqs[i] }, s.impliesZero) {
			reduced.eqs[i], dropped = num.Zeros(c.width()), true
		}
	}
	if !s.spend(c.cost()*(1+len(settings))) || !dropped {
		return c, s.err == nil
	}
	return reduced.simplified()
}

// constantDivs returns an equality for each div of c that is -1, 0 or 1 throughout,
// as the div of a wrap-around is wherever nothing wraps.
func (s *solver) constantDivs(c basic, settings []setting) []num.Vec {
	var eqs []num.Vec
	for i, l := range c.locals {
		if !isDiv(l) {
			continue
		}
		holds := func(sign, bound int64) bool {
			return !slices.ContainsFunc(settings, func(at setting) bool {
				return !s.implies(at.points(), at.rows.unit(c.localColumn(i)).Plus(-bound).Scaled(num.Of(sign)))
			})
		}
		if !holds(-1, 1) {
			continue
		}
		for v := int64(-1); v <= 1 && holds(1, v); v++ {
			if holds(-1, v) {
				eqs = append(eqs, c.unit(c.localColumn(i)).Plus(-v))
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
