package looptree

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// before keeps the rows in which only variables below v occur.
func before(p poly.Polyhedron, v int) poly.Polyhedron {
	return p.Where(func(row num.Vec) bool { return row.Last() < 1+v })
}

// endingAt keeps the rows whose last variable is v.
func endingAt(p poly.Polyhedron, v int) poly.Polyhedron {
	return p.Where(func(row num.Vec) bool { return row.Last() == 1+v })
}

func conds(p poly.Polyhedron) []Cond {
	var out []Cond
	for _, row := range p.Eqs {
		out = append(out, Cond{fromRow(row), true})
	}
	for _, row := range p.Ineqs {
		out = append(out, Cond{Expr: fromRow(row)})
	}
	return out
}

// span reads rows that end at v as bounds on it.
func span(p poly.Polyhedron, v int) Span {
	var out Span
	for _, c := range conds(p) {
		out.bound(v, c)
	}
	return out
}

// needed returns the inequalities that the context and the others do not imply.
func (g *generator) needed(rows []num.Vec, context poly.Polyhedron) poly.Polyhedron {
	return g.Gist(poly.Polyhedron{Vars: g.vars, Ineqs: rows}, context)
}

// learn adds the inequalities that are not plainly known.
func learn(known poly.Polyhedron, rows []num.Vec) poly.Polyhedron {
	known.Ineqs = slices.Clip(known.Ineqs)
	for _, row := range rows {
		if !known.PlainlyImplies(row) {
			known.Ineqs = append(known.Ineqs, row)
		}
	}
	return known
}
