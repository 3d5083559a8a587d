package sym

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// A shadow is what a clause says about some of its atoms, whatever the others are.
type shadow struct {
	rows  Clause
	exact bool // otherwise the rows may hold in more places
	empty bool // the clause was proved to have no solution
}

// maxTableau bounds the coefficients of a clause as rows. Nothing is learnt from a larger one.
const maxTableau = 1 << 20

// eliminate removes the doomed atoms from a clause. Each atom becomes a variable of the constraint
// kernel, which does the work. With floors, the result may use new Div atoms in order to be exact:
// n <= 2i and 3i <= m leave floor(m/3) + floor(-n/2) >= 0.
func (g *Algebra) eliminate(c Clause, doomed func(*Atom) bool, floors bool) shadow {
	c, exact := g.withDivBounds(c, doomed)
	columns := newColumns(c, doomed)
	width := 1 + len(columns.atoms)
	if len(c)*width > maxTableau || g.Spend(len(c)*(2+width/8)) != nil {
		return shadow{}
	}
	arena := num.NewArena(len(c) * width)
	p := poly.Polyhedron{Vars: width - 1, Ineqs: make([]num.Vec, len(c))}
	for i, row := range c {
		p.Ineqs[i] = columns.row(arena, row)
	}
	var between Clause
	var bridge poly.Bridge
	if floors {
		bridge = func(lower, upper num.Vec, column int) {
			floor := func(bound num.Vec) Poly {
				return g.Div(g.fromRow(columns, bound), bound.At(column).Abs().Clamped())
			}
			between = append(between, floor(lower).Add(floor(upper)))
		}
	}
	p, isExact := g.solver.Relax(p, 1+columns.kept, bridge)
	var rows Clause
	for _, r := range p.HalfSpaces() {
		rows = append(rows, g.fromRow(columns, r))
	}
	if g.Err() != nil {
		return shadow{}
	}
	possible := !p.IsPlainlyEmpty()
	if possible && len(between) > 0 {
		rows, possible = rows.and(between)
	}
	return shadow{rows: rows, exact: exact && isExact, empty: !possible}
}

// withDivBounds adds the bounds that define each doomed Div, which makes it a variable like any
// other. It reports false if another operation is doomed, whose meaning is then lost.
func (g *Algebra) withDivBounds(c Clause, doomed func(*Atom) bool) (_ Clause, exact bool) {
	c = slices.Clip(c)
	exact = true
	var defined []*Atom
	for i := 0; i < len(c); i++ {
		g.admit(0, c[i].Traits())
		for _, t := range c[i].Terms {
			switch a := t.Atom; {
			case a.isVariable() || !doomed(a) || slices.Contains(defined, a):
			case a.Kind == Div:
				defined = append(defined, a)
				remainder := a.X.AddScaled(-a.Den, a.Poly())
				c = append(c, remainder, remainder.Neg().Plus(a.Den-1))
			default:
				exact = false
			}
		}
	}
	return c, exact
}

// columns gives each atom of a clause a column after the constant's: first those that are kept and
// then the doomed ones, each in the order of the terms of a Poly.
type columns struct {
	atoms []*Atom
	kept  int
}

func newColumns(c Clause, doomed func(*Atom) bool) columns {
	var atoms []*Atom
	for _, p := range c {
		for _, t := range p.Terms {
			if i, found := slices.BinarySearchFunc(atoms, t.Atom, byNumber); !found {
				atoms = slices.Insert(slices.Grow(atoms, 8), i, t.Atom)
			}
		}
	}
	hidden := make([]*Atom, 0, len(atoms))
	kept := slices.DeleteFunc(atoms, func(a *Atom) bool {
		isDoomed := doomed(a)
		if isDoomed {
			hidden = append(hidden, a)
		}
		return isDoomed
	})
	return columns{append(kept, hidden...), len(kept)}
}

func (c columns) row(arena *num.Arena, p Poly) num.Vec {
	row := arena.Zeros(1 + len(c.atoms))
	row.Set(0, num.Of(p.Const))
	for _, t := range p.Terms {
		i, isKept := slices.BinarySearchFunc(c.atoms[:c.kept], t.Atom, byNumber)
		if !isKept {
			i, _ = slices.BinarySearchFunc(c.atoms[c.kept:], t.Atom, byNumber)
			i += c.kept
		}
		row.Set(1+i, num.Of(t.Coef))
	}
	return row
}

// fromRow returns the constant and the kept terms of a row.
func (g *Algebra) fromRow(c columns, row num.Vec) Poly {
	if !row.IsSmall() {
		g.solver.Check(num.ErrOverflow)
	}
	p := Const(row.At(0).Clamped())
	for i, a := range c.atoms[:c.kept] {
		if row.Has(1 + i) {
			p.Terms = append(p.Terms, Term{row.At(1 + i).Clamped(), a})
		}
	}
	return p
}

// IsEmpty reports whether the clause was proved to have no integer solution.
func (g *Algebra) IsEmpty(c Clause) bool {
	return g.eliminate(c, func(*Atom) bool { return true }, false).empty
}

// doomedBy tells the atoms that involve a variable other than those to keep.
func doomedBy(keep []*Atom) func(*Atom) bool {
	free := func(a *Atom) bool { return a.isVariable() && a.Kind != Param && !slices.Contains(keep, a) }
	return func(a *Atom) bool { return a.Varies() && a.Any(free) }
}

// Project returns where c holds for some value of the variables other than those to keep.
// Unless exact, the result is a superset.
func (g *Algebra) Project(c *Cond, keep ...*Atom) (clauses []Clause, exact bool) {
	exact = true
	for _, clause := range g.Clauses(c) {
		s := g.eliminate(clause, doomedBy(keep), true)
		if s.empty || slices.ContainsFunc(s.rows, func(p Poly) bool { return p.Known().High() < 0 }) {
			continue
		}
		clauses = Union(clauses, slices.DeleteFunc(s.rows, func(p Poly) bool { return p.Known().Low() >= 0 }))
		exact = exact && s.exact
	}
	return clauses, exact
}
