package deps

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// A site is an access with its place in the program.
type site struct {
	*scop.Access
	*footprint
	order int // among the statement's accesses
}

// A footprint is what the instances of a statement touch through one or more equal accesses.
// The variables of its pieces are the parameters, the instance, the element and existentials.
type footprint struct {
	stmt       int
	dims, rank int // of the instance and of the element
	pieces     []poly.Polyhedron
}

// sitesByArray returns the sites of each array that is written.
func (a *analysis) sitesByArray() [][]site {
	index := map[*scop.Array]int{}
	for _, stmt := range a.scop.Stmts {
		for _, access := range stmt.Accesses {
			if _, seen := index[access.Array]; !seen && access.Kind != scop.Read {
				index[access.Array] = len(index)
			}
		}
	}
	arrays := make([][]site, len(index))
	for i, stmt := range a.scop.Stmts {
		if a.paths[i] == nil {
			continue
		}
		if slices.ContainsFunc(a.paths[i], func(st step) bool { return st.isLoop && !st.isLinear() }) {
			a.Check(fmt.Errorf("the original schedule of %s is not linear", stmt.Name))
		}
		domain := a.polyhedra(stmt.Domain.RawConjunctions, stmt.Domain.Dims())
		for order, access := range stmt.Accesses {
			array, written := index[access.Array]
			if !written || a.Err != nil {
				continue
			}
			f := a.footprint(i, domain, access)
			for _, earlier := range arrays[array] {
				if earlier.stmt == i && slices.EqualFunc(earlier.pieces, f.pieces, sameRows) {
					f = earlier.footprint
				}
			}
			arrays[array] = append(arrays[array], site{access, f, order})
		}
	}
	return arrays
}

func sameRows(a, b poly.Polyhedron) bool {
	return a.Vars == b.Vars && slices.EqualFunc(a.Eqs, b.Eqs, num.Vec.Equal) && slices.EqualFunc(a.Ineqs, b.Ineqs, num.Vec.Equal)
}

// polyhedra returns the pieces of a set or map with the given number of dimensions.
func (a *analysis) polyhedra(conjunctions func(params []string) ([]iset.Conjunction, error), dims int) []poly.Polyhedron {
	pieces, err := conjunctions(a.scop.Params)
	a.Check(err)
	list := make([]poly.Polyhedron, len(pieces))
	for i, c := range pieces {
		list[i] = polyhedron(c, a.fixed+dims)
	}
	return list
}

func (a *analysis) footprint(stmt int, domain []poly.Polyhedron, access *scop.Access) *footprint {
	f := &footprint{stmt: stmt, dims: access.Stmt.Domain.Dims(), rank: access.Relation.Out().Dims}
	instance := span{a.fixed, f.dims}
	for _, relation := range a.polyhedra(access.Relation.RawConjunctions, f.dims+f.rank) {
		for _, d := range domain {
			locals := span{1 + relation.Vars, 1 + d.Vars - instance.end()}
			piece := relation.Intersect(d.Map(locals.end()-1, func(r num.Vec) num.Vec { return a.place(r, locals.end(), instance, locals) }))
			if a.Hold(piece.Size()) {
				f.pieces = append(f.pieces, piece)
			}
		}
	}
	return f
}

// locals returns the number of existentials in a piece of f.
func (a *analysis) locals(f *footprint, piece poly.Polyhedron) int {
	return 1 + piece.Vars - a.fixed - f.dims - f.rank
}

// simpleContext returns what the context says about signs and small sizes. Its other rows are
// the ranges of types and arrays, which only make the numbers large.
func simpleContext(s *scop.Scop) poly.Polyhedron {
	const small = 64
	params := len(s.Params)
	pieces, err := s.Context.RawConjunctions(s.Params)
	if err != nil || len(pieces) == 0 {
		return poly.Polyhedron{Vars: params}
	}
	common := func(rowsOf func(iset.Conjunction) [][]int64) (rows []num.Vec) {
		for _, words := range rowsOf(pieces[0]) {
			r := num.View(words)
			lacks := func(c iset.Conjunction) bool {
				return !slices.ContainsFunc(rowsOf(c), func(other []int64) bool { return r.Equal(num.View(other)) })
			}
			if slices.Min(words) >= -small && slices.Max(words) <= small && r.Last() <= params && !slices.ContainsFunc(pieces, lacks) {
				rows = append(rows, r.Slice(0, 1+params))
			}
		}
		return rows
	}
	return poly.Polyhedron{
		Vars:  params,
		Eqs:   common(func(c iset.Conjunction) [][]int64 { return c.Eqs }),
		Ineqs: common(func(c iset.Conjunction) [][]int64 { return c.Ineqs }),
	}
}
