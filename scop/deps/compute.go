package deps

import (
	"fmt"
	"math"
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/linear"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/internal/reduction"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// An analysis finds dependences in two stages, after Pugh and Wonnacott ("An exact method for
// analysis of value-based array data dependences", 1993).
//
//  1. Two accesses conflict where they touch the same element, one before the other. The pairs of
//     instances are split by level, the first step at which their paths differ, which makes
//     each part convex.
//  2. From each part are taken the pairs between which a certain write to the element runs. What
//     remains orders the same pairs by transitivity, so this stage may stop at any point.
type analysis struct {
	solver
	scop    *scop.Scop
	fixed   int // columns for the constant and the parameters
	context poly.System
	paths   []path

	conflicts map[[2]*footprint][]conflict
	results   map[[2]*footprint][]poly.System
	killing   *budget.Budget // for stage 2
	exact     bool
}

// A footprint is what the instances of a statement touch through one or more equal accesses.
// The variables of its pieces are the parameters, the instance, the element and existentials.
type footprint struct {
	stmt, dims, rank int
	pieces           []poly.System
}

// A site is an access with its place in the program.
type site struct {
	*scop.Access
	*footprint
	order int // among the statement's accesses
}

// A conflict is a convex set of pairs of instances. Its columns are the constant, the parameters,
// the source, the target, the element and existentials.
type conflict struct {
	level int
	pairs *system
}

// Stage 2 only tidies, so it gets no more than this fraction of the budget.
const killingShare = 8

// sameInstance is the level of two accesses of one instance.
const sameInstance = math.MaxInt

// Compute is like the function Compute, with these options.
func (o Options) Compute(b *iset.Budget, s *scop.Scop) (*Set, error) {
	a := &analysis{
		solver: solver{budget: b}, scop: s, fixed: 1 + len(s.Params), exact: !o.MemoryBased,
		conflicts: map[[2]*footprint][]conflict{}, results: map[[2]*footprint][]poly.System{},
	}
	arrays, err := a.prepare()
	if err != nil {
		return nil, err
	}
	for _, sites := range arrays {
		if err := eachPair(sites, a.findConflicts); err != nil {
			return nil, err
		}
	}
	if !o.MemoryBased {
		a.killing = b.Limit(b.Left() / killingShare)
	}
	reductions := map[*scop.Access]*scop.Access{} // from either access of an update to its store
	for _, stmt := range s.Stmts {
		for _, r := range reduction.Find(stmt, o.Reassociate) {
			reductions[r.Load.Access], reductions[r.Store.Access] = r.Store.Access, r.Store.Access
		}
	}
	set := &Set{scop: s}
	edges := map[string]*Edge{}
	for _, sites := range arrays {
		err := eachPair(sites, func(from, to site) error {
			pieces, err := a.dependence(from, to, sites)
			if len(pieces) > 0 {
				update := reductions[from.Access]
				set.add(&Dependence{
					Kind: kindOf(from.Access, to.Access), From: from.Access, To: to.Access, params: s.Params,
					Reduction: update != nil && update == reductions[to.Access],
				}, pieces, from.stmt, to.stmt, edges)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	set.Exact = a.exact
	return set, nil
}

func kindOf(from, to *scop.Access) Kind {
	switch {
	case from.Kind == scop.Read:
		return Anti
	case to.Kind == scop.Read:
		return Flow
	}
	return Output
}

// eachPair visits the ordered pairs of sites of which at least one writes.
func eachPair(sites []site, visit func(from, to site) error) error {
	for _, from := range sites {
		for _, to := range sites {
			if from.Kind != scop.Read || to.Kind != scop.Read {
				if err := visit(from, to); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// prepare turns the model into rows, and returns the sites of each array that is written.
func (a *analysis) prepare() (arrays [][]site, err error) {
	if a.paths, err = a.solver.paths(a.scop, a.scop.Schedule); err != nil {
		return nil, err
	}
	a.context = simpleContext(a.scop)
	index := map[*scop.Array]int{}
	for _, stmt := range a.scop.Stmts {
		for _, access := range stmt.Accesses {
			if _, seen := index[access.Array]; !seen && access.Kind != scop.Read {
				index[access.Array] = len(index)
			}
		}
	}
	arrays = make([][]site, len(index))
	for i, stmt := range a.scop.Stmts {
		if a.paths[i] == nil {
			continue
		}
		if slices.ContainsFunc(a.paths[i], func(st step) bool { return st.isLoop && st.linear == nil }) {
			return nil, fmt.Errorf("the original schedule of %s is not linear", stmt.Name)
		}
		domain, err := a.systems(stmt.Domain.RawConjunctions, stmt.Domain.Dims())
		if err != nil {
			return nil, err
		}
		for order, access := range stmt.Accesses {
			array, written := index[access.Array]
			if !written {
				continue
			}
			f, err := a.footprint(i, domain, access)
			if err != nil {
				return nil, err
			}
			for _, earlier := range arrays[array] {
				if earlier.stmt == i && slices.EqualFunc(earlier.pieces, f.pieces, sameRows) {
					f = earlier.footprint
				}
			}
			arrays[array] = append(arrays[array], site{access, f, order})
		}
	}
	return arrays, nil
}

func sameRows(a, b poly.System) bool {
	return slices.EqualFunc(a.Eqs, b.Eqs, slices.Equal) && slices.EqualFunc(a.Ineqs, b.Ineqs, slices.Equal)
}

// simpleContext returns what the context says about signs and small sizes. Its other rows are
// the ranges of types and arrays, which only make the numbers large.
func simpleContext(s *scop.Scop) poly.System {
	const small = 64
	simple := poly.System{Vars: len(s.Params)}
	pieces, err := s.Context.RawConjunctions(s.Params)
	if err != nil || len(pieces) == 0 {
		return simple
	}
	width := 1 + len(s.Params)
	common := func(rowsOf func(iset.Conjunction) [][]int64) (rows []row) {
		for _, r := range rowsOf(pieces[0]) {
			lacks := func(c iset.Conjunction) bool {
				return !slices.ContainsFunc(rowsOf(c), func(o []int64) bool {
					return slices.Equal(o[:width], r[:width]) && linear.IsZero(o[width:])
				})
			}
			if slices.Min(r) >= -small && slices.Max(r) <= small && linear.IsZero(r[width:]) && !slices.ContainsFunc(pieces, lacks) {
				rows = append(rows, r[:width])
			}
		}
		return rows
	}
	simple.Eqs = common(func(c iset.Conjunction) [][]int64 { return c.Eqs })
	simple.Ineqs = common(func(c iset.Conjunction) [][]int64 { return c.Ineqs })
	return simple
}

// systems returns the pieces of a set or map with the given number of dimensions.
func (a *analysis) systems(conjunctions func([]string) ([]iset.Conjunction, error), dims int) ([]poly.System, error) {
	pieces, err := conjunctions(a.scop.Params)
	if err != nil {
		return nil, err
	}
	systems := make([]poly.System, len(pieces))
	for i, c := range pieces {
		systems[i].Vars = a.fixed - 1 + dims + len(c.Divs)
		if systems[i].Eqs, systems[i].Ineqs, err = a.constraints(c, a.fixed+dims); err != nil {
			return nil, err
		}
	}
	return systems, nil
}

func (a *analysis) footprint(stmt int, domain []poly.System, access *scop.Access) (*footprint, error) {
	f := &footprint{stmt: stmt, dims: access.Stmt.Domain.Dims(), rank: access.Relation.Out().Dims}
	relation, err := a.systems(access.Relation.RawConjunctions, f.dims+f.rank)
	if err != nil {
		return nil, err
	}
	instance := a.fixed + f.dims
	for _, d := range domain {
		for _, r := range relation {
			locals := span{1 + d.Vars - instance, 1 + r.Vars}
			width := locals.to + locals.count
			join := func(ofRelation, ofDomain []row) (rows []row) {
				for _, x := range ofRelation {
					rows = append(rows, a.copyRow(x, width))
				}
				for _, x := range ofDomain {
					rows = append(rows, a.place(x, width, instance, locals))
				}
				return rows
			}
			f.pieces = append(f.pieces, poly.System{Vars: width - 1, Eqs: join(r.Eqs, d.Eqs), Ineqs: join(r.Ineqs, d.Ineqs)})
		}
	}
	return f, nil
}

func (a *analysis) locals(f *footprint, piece poly.System) int {
	return 1 + piece.Vars - a.fixed - f.dims - f.rank
}

func (a *analysis) placeAll(rows []row, width int, spans ...span) []row {
	placed := make([]row, len(rows))
	for i, r := range rows {
		placed[i] = a.place(r, width, a.fixed, spans...)
	}
	return placed
}

// findConflicts is stage 1 for one pair of accesses.
func (a *analysis) findConflicts(from, to site) error {
	key := [2]*footprint{from.footprint, to.footprint}
	if _, done := a.conflicts[key]; done {
		return nil
	}
	source, target, element := a.layout(from, to)
	var found []conflict
	for _, p := range from.pieces {
		for _, q := range to.pieces {
			pLocals := span{a.locals(from.footprint, p), element.to + element.count}
			qLocals := span{a.locals(to.footprint, q), pLocals.to + pLocals.count}
			s := &system{width: qLocals.to + qLocals.count}
			a.addAll(s, a.context.Eqs, nil)
			a.addAll(s, a.placeAll(p.Eqs, s.width, source.dims, element, pLocals), nil)
			a.addAll(s, a.placeAll(q.Eqs, s.width, target.dims, element, qLocals), a.context.Ineqs)
			a.addAll(s, nil, a.placeAll(p.Ineqs, s.width, source.dims, element, pLocals))
			a.addAll(s, nil, a.placeAll(q.Ineqs, s.width, target.dims, element, qLocals))
			levels, err := a.splitByLevel(s, source, target)
			if err != nil {
				return err
			}
			found = append(found, levels...)
		}
	}
	a.conflicts[key] = found
	return nil
}

func (a *analysis) layout(from, to site) (source, target end, element span) {
	return end{a.paths[from.stmt], span{from.dims, a.fixed}},
		end{a.paths[to.stmt], span{to.dims, a.fixed + from.dims}},
		span{from.rank, a.fixed + from.dims + to.dims}
}

func (a *analysis) distance(s *system, from, to end, level int) row {
	return a.difference(s, a.fixed, from.path[level].linear, from.dims, to.path[level].linear, to.dims)
}

// splitByLevel returns the non-empty parts of s in which the source runs first. It uses up s.
func (a *analysis) splitByLevel(s *system, from, to end) (parts []conflict, err error) {
	keep := func(level int, pairs *system) error {
		empty, err := a.isEmpty(pairs)
		if err == nil && !empty {
			parts = append(parts, conflict{level, pairs})
		}
		return err
	}
	for level := 0; level < len(from.path) && !s.empty; level++ {
		if !from.path[level].isLoop {
			if p, q := from.path[level].position, to.path[level].position; p < q {
				err = keep(level, s)
				return parts, err
			} else if p > q {
				break
			}
			continue
		}
		if d := a.reduce(s, a.distance(s, from, to, level)); !linear.IsZero(d) {
			if err := keep(level, a.with(s, a.positive(d))); err != nil {
				return nil, err
			}
			a.addEq(s, d)
		}
	}
	if s.overflow {
		return nil, iset.ErrOverflow
	}
	return parts, a.budget.Spend(100)
}
