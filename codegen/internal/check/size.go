package check

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// The size test estimates the number of statement instances from each domain's bounding box. It decides only which of
// two correct versions runs, so it is kept cheap rather than exact: with one parameter it is a single comparison.

const (
	projectionSteps = 100_000
	maxTerms        = 3  // products in the test
	smallOffset     = 2  // n-2 counts as n
	shortLoop       = 64 // a constant bound below this is likelier to bind than a parametric one
)

// A form is form[0] + Σ form[1+i]·(parameter i).
type form []float64

func (f form) isConstant() bool {
	return !slices.ContainsFunc(f[1:], func(c float64) bool { return c != 0 })
}

func (f form) addScaled(g form, scale float64) {
	for i, c := range g {
		f[i] += c * scale
	}
}

// A term is weight times the product of factors, whose least coefficient of a parameter is ±1.
type term struct {
	weight  float64
	factors []form
}

// SizeTest returns a condition that holds if about minWork statement instances or more will run. It may wrap around.
// It returns nil if the answer is known, or cannot be estimated.
func SizeTest(s *scop.Scop, minWork int64) *scop.Expr {
	if minWork <= 0 {
		return nil
	}
	var terms []term
	missing := float64(minWork)
	for _, stmt := range s.Stmts {
		pieces, err := stmt.Domain.RawConjunctions(s.Params)
		if err != nil {
			return nil
		}
		for _, piece := range pieces {
			t, ok := volume(piece, len(s.Params), stmt.Domain.Dims())
			switch {
			case !ok:
				return nil
			case len(t.factors) == 0:
				missing -= t.weight
			default:
				terms = append(terms, t)
			}
		}
	}
	if len(terms) == 0 || missing <= 0 {
		return nil
	}
	if param := onlyParam(terms); param >= 0 {
		return apply(scop.ExprLE, constant(threshold(terms, missing)), s.ParamValues[param])
	}
	terms = leadingTerms(terms)
	unit := slices.MinFunc(terms, func(a, b term) int { return cmp.Compare(a.weight, b.weight) }).weight
	var sum *scop.Expr
	for _, t := range terms {
		product := constant(int64(math.Round(min(t.weight/unit, 1<<30))))
		for _, f := range t.factors {
			row := make([]int64, len(f))
			for i, c := range f {
				row[i] = int64(c)
			}
			product = apply(scop.ExprMul, product, linear(row, s.ParamValues))
		}
		sum = apply(scop.ExprAdd, sum, product)
	}
	return apply(scop.ExprLE, constant(int64(math.Ceil(min(missing/unit, 1<<60)))), sum)
}

// volume returns the size of a box around a piece of a domain.
func volume(piece iset.Conjunction, params, dims int) (term, bool) {
	t := term{weight: 1}
	rows := poly.FromWords(params+dims+len(piece.Divs), piece.Eqs, piece.Ineqs)
	var box [][2]form // lower and upper bounds
	for range dims {
		lo, hi := bound(rows, params, box, 0), bound(rows, params, box, 1)
		if lo == nil || hi == nil { // the bound follows from those of inner loops
			shadow := project(rows, params+len(box)+1)
			lo, hi = bound(shadow, params, box, 0), bound(shadow, params, box, 1)
		}
		if lo == nil || hi == nil {
			return t, false
		}
		box = append(box, [2]form{lo, hi})
		extent := slices.Clone(hi)
		extent.addScaled(lo, -1)
		if extent[0]++; extent.isConstant() {
			t.weight *= max(extent[0], 1)
			continue
		}
		scale := math.Inf(1)
		for _, c := range extent[1:] {
			if c != 0 {
				scale = min(scale, math.Abs(c))
			}
		}
		for i, c := range extent {
			extent[i] = math.Round(max(min(c/scale, 1<<60), -1<<60))
		}
		t.weight, t.factors = t.weight*scale, append(t.factors, extent)
	}
	return t, true
}

// project eliminates all but the first variables. If that is costly, it returns no rows.
func project(rows poly.Polyhedron, keep int) poly.Polyhedron {
	solver := poly.Solver{Budget: iset.NewBudget(projectionSteps)}
	for column := rows.Vars; column > keep; column-- {
		rows = solver.Shadow(rows, column)
	}
	if solver.Err != nil {
		return poly.Polyhedron{}
	}
	return rows.Resized(rows.Vars)
}

// bound returns a lower (side 0) or upper bound of the dimension that follows those in box, or nil.
func bound(piece poly.Polyhedron, params int, box [][2]form, side int) form {
	var best form
	column, want := 1+params+len(box), float64(1-2*side)
	for i, exact := range slices.Concat(piece.Eqs, piece.Ineqs) {
		row := exact.Clamped()
		own := float64(row[column])
		if own == 0 || i >= len(piece.Eqs) && own*want < 0 || slices.ContainsFunc(row[column+1:], func(c int64) bool { return c != 0 }) {
			continue
		}
		f := make(form, 1+params)
		for j := range f {
			f[j] = -float64(row[j]) / own
		}
		for dim, ends := range box {
			if c := -float64(row[1+params+dim]) / own; c > 0 {
				f.addScaled(ends[side], c)
			} else {
				f.addScaled(ends[1-side], c)
			}
		}
		if best == nil || boundRank(f) < boundRank(best) {
			best = f
		}
	}
	return best
}

// boundRank orders the bounds of one dimension by how likely each is to be the one that binds.
func boundRank(f form) float64 {
	switch size := math.Abs(f[0]); {
	case !f.isConstant():
		return shortLoop + math.Log2(1+size)
	case size < shortLoop:
		return size
	default:
		return 2*shortLoop + size
	}
}

// onlyParam returns the parameter p if every factor is p plus a constant, and otherwise -1.
func onlyParam(terms []term) int {
	first := terms[0].factors[0][1:]
	param := slices.Index(first, 1)
	if param < 0 || !first[param:].isConstant() || slices.ContainsFunc(first[:param], func(c float64) bool { return c != 0 }) {
		return -1
	}
	for _, t := range terms {
		if slices.ContainsFunc(t.factors, func(f form) bool { return !slices.Equal(f[1:], first) }) {
			return -1
		}
	}
	return param
}

// threshold returns the least value of the only parameter at which the terms reach work.
func threshold(terms []term, work float64) int64 {
	const reach = 1 << 30
	return int64(sort.Search(2*reach-1, func(i int) bool {
		var sum float64
		for _, t := range terms {
			product := t.weight
			for _, f := range t.factors {
				product *= max(float64(i-reach)+f[0], 0)
			}
			sum += product
		}
		return sum >= work
	}) - reach)
}

// leadingTerms merges like terms, and keeps the few that are not outgrown by another.
func leadingTerms(terms []term) []term {
	for _, t := range terms {
		for _, f := range t.factors {
			if math.Abs(f[0]) <= smallOffset {
				f[0] = 0
			}
		}
	}
	slices.SortStableFunc(terms, func(a, b term) int {
		return cmp.Or(len(b.factors)-len(a.factors), cmp.Compare(b.weight, a.weight))
	})
	var kept []term
	for _, t := range terms {
		switch i := slices.IndexFunc(kept, func(k term) bool { return divides(t, k) && t.weight <= 8*k.weight }); {
		case i >= 0 && len(kept[i].factors) == len(t.factors):
			kept[i].weight += t.weight
		case i < 0 && len(kept) < maxTerms:
			kept = append(kept, t)
		}
	}
	return kept
}

// divides reports whether the factors of a are among those of b.
func divides(a, b term) bool {
	rest := slices.Clone(b.factors)
	for _, f := range a.factors {
		i := slices.IndexFunc(rest, func(g form) bool { return slices.Equal(f, g) })
		if i < 0 {
			return false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return true
}
