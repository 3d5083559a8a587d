package pluto

import (
	"cmp"
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// A statement is scheduled in the coordinates of its axes: a unimodular basis of its iteration
// space, made of its array subscripts as far as they go. A loop along one axis walks the arrays
// along a row or a column, however the source counted, and any other loop is skewed.
type statement struct {
	*scop.Stmt
	index int
	// axes are affine functions: a constant, the parameters, and the statement's dimensions.
	axes []num.Vec
	// outputs lists the subscripts of its writes that are axes.
	outputs []output
}

// An output says that a statement walks one dimension of an array that it writes along an axis.
type output struct {
	array     *scop.Array
	dim, axis int
}

// A plane gives a statement's value of a loop: a constant, the parameters, and the axes. Its
// coefficients of the axes are its slopes.
type plane = num.Vec

func newStatement(stmt *scop.Stmt, index int, params []string) *statement {
	fixed := 1 + len(params)
	var written, read []num.Vec
	var outputs []output
	for _, access := range stmt.Accesses {
		for dim, subscript := range access.Subscripts {
			switch axis, ok := asAxis(subscript, params); {
			case !ok || access.Approximate:
			case access.Kind == scop.Read:
				read = append(read, axis)
			default:
				written = append(written, axis)
				outputs = append(outputs, output{array: access.Array, dim: dim})
			}
		}
	}
	axes := chooseAxes(written, read, coupledDims(stmt, params), fixed)
	for i := range outputs {
		outputs[i].axis = slices.IndexFunc(axes, func(axis num.Vec) bool { return axis.Matches(written[i], fixed, 1) })
	}
	return &statement{stmt, index, axes, slices.DeleteFunc(outputs, func(o output) bool { return o.axis < 0 })}
}

// chooseAxes takes the subscripts of the writes first, then those of the reads, then the counters.
func chooseAxes(written, read []num.Vec, coupled []bool, fixed int) []num.Vec {
	terms := func(axis num.Vec) int64 { return norm(axis.From(fixed)) }
	slices.SortStableFunc(read, func(a, b num.Vec) int { return cmp.Compare(terms(a), terms(b)) })
	sums := slices.IndexFunc(read, func(axis num.Vec) bool { return terms(axis) > 1 })
	if sums < 0 {
		sums = len(read)
	}
	// The offset in x[i+k] is a better axis than the sum when its range does not depend on i.
	var rectangular, counters []num.Vec
	for dim := range coupled {
		counter := num.Unit(fixed+len(coupled), fixed+dim)
		counters = append(counters, counter)
		if !coupled[dim] {
			rectangular = append(rectangular, counter)
		}
	}
	axes := unimodular(slices.Concat(written, read[:sums], rectangular, read[sums:], counters), fixed)
	// An axis from a read comes where its loop did, which is the order that reductions need.
	firstRead := len(unimodular(written, fixed))
	slices.SortStableFunc(axes[firstRead:], func(a, b num.Vec) int { return cmp.Compare(a.Last(), b.Last()) })
	return axes
}

// matchingAxis returns the axis along which s writes the same dimension of an array as other does
// along the given one.
func (s *statement) matchingAxis(other *statement, axis int) (int, bool) {
	for _, theirs := range other.outputs {
		for _, ours := range s.outputs {
			if theirs.axis == axis && ours.array == theirs.array && ours.dim == theirs.dim {
				return ours.axis, true
			}
		}
	}
	return 0, false
}

// norm is the sum of the magnitudes of the entries, for comparing with small numbers.
func norm(v num.Vec) int64 { return v.Norm().Clamped() }

// asAxis returns a subscript without its stride, if it only adds and subtracts counters.
func asAxis(subscript iset.PwAff, params []string) (num.Vec, bool) {
	const maxOffset = 1 << 16
	fixed := 1 + len(params)
	row, ok := subscript.Linear(params)
	if !ok {
		return num.Vec{}, false
	}
	axis := num.View(row)
	stride := axis.GCD(fixed)
	if stride.Is(0) {
		return num.Vec{}, false
	}
	if !stride.Is(1) || norm(axis.Slice(0, fixed)) > maxOffset {
		counters := axis.From(fixed).Divided(stride)
		axis = num.Zeros(len(row))
		axis.Paste(fixed, counters)
	}
	return axis, !slices.ContainsFunc(axis.Clamped()[fixed:], func(w int64) bool { return num.Abs(w) > 1 })
}

// coupledDims marks the dimensions that share a bound with an outer one.
func coupledDims(stmt *scop.Stmt, params []string) []bool {
	fixed := 1 + len(params)
	coupled := make([]bool, stmt.Domain.Dims())
	pieces, _ := stmt.Domain.RawConjunctions(params) // without them, no dimension seems coupled
	for _, c := range pieces {
		for _, r := range c.Ineqs {
			counters := num.View(r[fixed : fixed+len(coupled)])
			if last := counters.Last(); counters.HasAny(0, last) {
				coupled[last] = true
			}
		}
	}
	return coupled
}

// unimodular picks, in order, the candidates that extend the earlier picks towards a basis of the
// integer lattice. If the unit vectors are among them, it reaches one.
//
// A candidate does so if it has an entry of ±1 once the earlier picks are eliminated from it. After
// i + j, the candidate i - j becomes -2j and is passed over, since the two miss every other point.
func unimodular(candidates []num.Vec, fixed int) (picked []num.Vec) {
	var reduced []num.Vec
	var pivots []int
	for _, candidate := range candidates {
		rest := candidate.From(fixed).Clone()
		for i, earlier := range reduced {
			rest.Eliminate(earlier, pivots[i])
		}
		if pivot := slices.IndexFunc(rest.Clamped(), func(w int64) bool { return num.Abs(w) == 1 }); pivot >= 0 {
			picked = append(picked, candidate)
			reduced = append(reduced, rest)
			pivots = append(pivots, pivot)
		}
	}
	return picked
}

func (s *statement) slope(p plane) num.Vec { return p.From(p.Len() - len(s.axes)) }

// function returns p in terms of the statement's dimensions.
func (s *statement) function(p plane) num.Vec {
	fixed := p.Len() - len(s.axes)
	f := p.Slice(0, fixed).Resized(p.Len())
	for k, axis := range s.axes {
		f.Combine(num.Of(1), p.At(fixed+k), axis)
	}
	return f
}

// A member is a statement somewhere inside the schedule under construction.
type member struct {
	*statement
	// free spans the directions, along the axes, in which the loops so far are constant. Inside a
	// loop over i + j, that is (1, -1).
	free []num.Vec
}

func (s *statement) unscheduled() member {
	free := make([]num.Vec, len(s.axes))
	for k := range free {
		free[k] = num.Unit(len(s.axes), k)
	}
	return member{s, free}
}

// firstAdvance returns the first free direction along which p changes, or -1.
func (m member) firstAdvance(p plane) int {
	slope := m.slope(p)
	return slices.IndexFunc(m.free, func(v num.Vec) bool { return !v.Dot(slope).Is(0) })
}

// advances reports whether p is independent of the loops so far.
func (m member) advances(p plane) bool { return m.firstAdvance(p) >= 0 }

// inside returns the member within one more loop.
func (m member) inside(p plane) member {
	pivot := m.firstAdvance(p)
	if pivot < 0 {
		return m
	}
	// That direction goes, and a multiple of it cancels the change of p along each of the others.
	slope := m.slope(p)
	by := m.free[pivot]
	rate := slope.Dot(by)
	if rate.Sign() < 0 {
		rate = rate.Neg()
		by = by.Neg()
	}
	free := slices.Concat(m.free[:pivot], m.free[pivot+1:])
	for i, v := range free {
		free[i] = num.Combine(rate, v, slope.Dot(v).Neg(), by)
		free[i].Shorten()
	}
	return member{m.statement, free}
}
