package deps

import (
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// A solver works on the rows of one SCoP. Every row starts with the same fixed columns: the
// constant and the parameters. Its other columns are laid out anew for each question.
type solver struct {
	poly.Solver
	poly.Workspace
	scop  *scop.Scop
	fixed int
}

func newSolver(b *iset.Budget, s *scop.Scop) *solver {
	return &solver{poly.Solver{Budget: b}, poly.Workspace{Arena: new(num.Arena)}, s, 1 + len(s.Params)}
}

func (sv *solver) isEmpty(s *poly.System, extra ...num.Vec) bool {
	return s.IsEmpty(&sv.Solver, extra...)
}

// with returns s with one more inequality.
func with(s *poly.System, ineq num.Vec) *poly.System {
	s = s.Fork(0)
	s.AddIneq(ineq)
	return s
}

// A span is so many consecutive columns, from first on.
type span struct{ first, count int }

func (s span) end() int { return s.first + s.count }

// next returns the span of so many columns after s.
func (s span) next(count int) span { return span{s.end(), count} }

// place copies r into a row of the given width. The fixed columns stay, and the others go to the
// spans in turn.
func (sv *solver) place(r num.Vec, width int, spans ...span) num.Vec {
	placed := sv.Arena.Zeros(width)
	placed.Paste(0, r.Slice(0, sv.fixed))
	from := sv.fixed
	for _, to := range spans {
		placed.Paste(to.first, r.Slice(from, from+to.count))
		from += to.count
	}
	sv.Spend(placed.Cost())
	return placed
}

func (sv *solver) placeAll(rows []num.Vec, width int, spans ...span) []num.Vec {
	placed := make([]num.Vec, len(rows))
	for i, r := range rows {
		placed[i] = sv.place(r, width, spans...)
	}
	return placed
}

// polyhedron returns the rows of c, the bounds of its divs included. So many columns precede the divs.
func polyhedron(c iset.Conjunction, visible int) poly.Polyhedron {
	p := poly.FromWords(visible-1+len(c.Divs), c.Eqs, c.Ineqs)
	for i, div := range c.Divs {
		if div.Den != 0 {
			lower, upper := poly.Div{Num: num.View(div.Num), Den: num.Of(div.Den)}.Bounds(visible + i)
			p.Ineqs = append(p.Ineqs, lower, upper)
		}
	}
	return p
}

// conjunction returns the rows of p, whose columns after the first visible are existential.
// They must fit machine words.
func conjunction(p poly.Polyhedron, visible int) iset.Conjunction {
	c := iset.Conjunction{Divs: make([]iset.Div, 1+p.Vars-visible)}
	for _, r := range p.Eqs {
		c.Eqs = append(c.Eqs, r.Clamped())
	}
	for _, r := range p.Ineqs {
		c.Ineqs = append(c.Ineqs, r.Clamped())
	}
	return c
}

// fitsWords reports whether p can become a conjunction, and fails if it cannot.
func (sv *solver) fitsWords(p poly.Polyhedron) bool {
	for _, rows := range [...][]num.Vec{p.Eqs, p.Ineqs} {
		for _, r := range rows {
			if !r.IsSmall() {
				sv.Check(iset.ErrOverflow)
			}
		}
	}
	return sv.Err == nil
}

// project removes the columns of p from hidden on as far as that is exact, and drops those that
// went. The result need only be right within context, which has none of them.
func (sv *solver) project(p poly.Polyhedron, hidden int, context poly.Polyhedron) poly.Polyhedron {
	p = sv.Project(p, hidden)
	isHidden := func(r num.Vec) bool { return r.Last() >= hidden }
	// Redundant bounds may be all that keeps a column from going.
	if bounds := (poly.Polyhedron{Vars: p.Vars, Ineqs: p.Ineqs}).Where(isHidden); len(bounds.Ineqs) > 0 {
		rest := poly.Polyhedron{Vars: p.Vars, Ineqs: p.Ineqs}.Where(func(r num.Vec) bool { return !isHidden(r) }).AndEqual(p.Eqs...)
		p = sv.Project(rest.Intersect(sv.Gist(bounds, rest.Intersect(context))), hidden)
	}
	return p.Compact(hidden)
}
