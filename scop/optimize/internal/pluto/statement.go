package pluto

import (
	"cmp"
	"slices"

	"github.com/facet/facet/internal/linear"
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
	axes [][]int64
	// outputs lists the subscripts of its writes that are axes.
	outputs []output
}

// An output says that a statement walks one dimension of an array that it writes along an axis.
type output struct {
	array     *scop.Array
	dim, axis int
}

// A plane gives a statement's value of a loop: a constant, the parameters, and the axes.
type plane []int64

func newStatement(stmt *scop.Stmt, index int, params []string) *statement {
	fixed, dims := 1+len(params), stmt.Domain.Dims()
	var written, read [][]int64
	var outputs []output
	for _, access := range stmt.Accesses {
		for dim, subscript := range access.Subscripts {
			if axis, ok := asAxis(subscript, params, dims); !ok || access.Approximate {
				continue
			} else if access.Kind == scop.Read {
				read = append(read, axis)
			} else {
				written, outputs = append(written, axis), append(outputs, output{array: access.Array, dim: dim})
			}
		}
	}
	terms := func(axis []int64) int64 { return norm(axis[fixed:]) }
	slices.SortStableFunc(read, func(a, b []int64) int { return cmp.Compare(terms(a), terms(b)) })
	sums := slices.IndexFunc(read, func(axis []int64) bool { return terms(axis) > 1 })
	if sums < 0 {
		sums = len(read)
	}
	// The offset in x[i+k] is a better axis than the sum when its range does not depend on i.
	var rectangular, counters [][]int64
	coupled := coupledDims(stmt, params)
	for dim := range dims {
		counter := make([]int64, fixed+dims)
		counter[fixed+dim] = 1
		counters = append(counters, counter)
		if !coupled[dim] {
			rectangular = append(rectangular, counter)
		}
	}
	axes := unimodular(slices.Concat(written, read[:sums], rectangular, read[sums:], counters), fixed)
	// An axis from a read comes where its loop did, which is the order that reductions need.
	firstRead := len(unimodular(written, fixed))
	slices.SortStableFunc(axes[firstRead:], func(a, b []int64) int { return cmp.Compare(linear.Last(a), linear.Last(b)) })
	for i := range outputs {
		outputs[i].axis = slices.IndexFunc(axes, func(axis []int64) bool { return slices.Equal(axis[fixed:], written[i][fixed:]) })
	}
	return &statement{stmt, index, axes, slices.DeleteFunc(outputs, func(o output) bool { return o.axis < 0 })}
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

func norm(v []int64) (sum int64) {
	for _, x := range v {
		sum += num.Abs(x)
	}
	return sum
}

// asAxis returns a subscript without its stride, if it only adds and subtracts counters.
func asAxis(subscript iset.PwAff, params []string, dims int) ([]int64, bool) {
	fixed := 1 + len(params)
	row, ok := subscript.Linear(params)
	if !ok || len(row) != fixed+dims || linear.IsZero(row[fixed:]) {
		return nil, false
	}
	axis := slices.Clone(row)
	const maxOffset = 1 << 16
	if !slices.Equal(linear.Primitive(axis[fixed:]), row[fixed:]) || !isSmall(axis) || norm(axis[:fixed]) > maxOffset {
		clear(axis[:fixed])
	}
	return axis, slices.Min(axis[fixed:]) >= -1 && slices.Max(axis[fixed:]) <= 1
}

// coupledDims marks the dimensions that share a bound with an outer one.
func coupledDims(stmt *scop.Stmt, params []string) []bool {
	fixed, coupled := 1+len(params), make([]bool, stmt.Domain.Dims())
	pieces, _ := stmt.Domain.RawConjunctions(params) // without them, no dimension seems coupled
	for _, c := range pieces {
		for _, r := range c.Ineqs {
			if counters := r[fixed : fixed+len(coupled)]; !linear.IsZero(counters) {
				last := linear.Last(counters)
				coupled[last] = coupled[last] || !linear.IsZero(counters[:last])
			}
		}
	}
	return coupled
}

// unimodular picks, in order, the candidates that extend the earlier picks towards a basis of the
// integer lattice. If the unit vectors are among them, it reaches one.
func unimodular(candidates [][]int64, fixed int) (picked [][]int64) {
	var reduced [][]int64
	var pivots []int
	for _, candidate := range candidates {
		rest := slices.Clone(candidate[fixed:])
		for i, earlier := range reduced {
			factor := rest[pivots[i]] * earlier[pivots[i]]
			for j := range rest {
				rest[j] -= factor * earlier[j]
			}
		}
		if pivot := slices.IndexFunc(rest, func(x int64) bool { return num.Abs(x) == 1 }); pivot >= 0 {
			picked, reduced, pivots = append(picked, candidate), append(reduced, rest), append(pivots, pivot)
		}
	}
	return picked
}

// function returns p in terms of the statement's dimensions.
func (s *statement) function(p plane) []int64 {
	fixed := len(p) - len(s.axes)
	f := make([]int64, len(p))
	copy(f, p[:fixed])
	for k, axis := range s.axes {
		for i, v := range axis {
			f[i] += p[fixed+k] * v
		}
	}
	return f
}

// A member is a statement somewhere inside the schedule under construction.
type member struct {
	*statement
	// free spans the directions, along the axes, in which the loops so far are constant.
	free [][]int64
}

func (s *statement) unscheduled() member {
	free := make([][]int64, len(s.axes))
	for k := range free {
		free[k] = make([]int64, len(s.axes))
		free[k][k] = 1
	}
	return member{s, free}
}

func (m member) slope(p plane) []int64 { return p[len(p)-len(m.axes):] }

// advances reports whether p is independent of the loops so far.
func (m member) advances(p plane) bool {
	return slices.ContainsFunc(m.free, func(v []int64) bool { return dot(v, m.slope(p)) != 0 })
}

// inside returns the member within one more loop.
func (m member) inside(p plane) member {
	slope := m.slope(p)
	pivot := slices.IndexFunc(m.free, func(v []int64) bool { return dot(v, slope) != 0 })
	if pivot < 0 {
		return m
	}
	by := m.free[pivot]
	free := slices.Delete(slices.Clone(m.free), pivot, pivot+1)
	for i, v := range free {
		free[i] = combine(num.Abs(dot(slope, by)), v, -dot(slope, v)*int64(cmp.Compare(dot(slope, by), 0)), by)
	}
	return member{m.statement, free}
}
