// Package iset has sets of integer tuples and maps between them, described by
// affine constraints over parameters, with existential variables and floor
// division, and piecewise quasi-affine functions. They print and parse in isl's
// notation:
//
//	[n] -> { S[i, j] -> A[i + j] : 0 <= i < n and 0 <= j <= i }
//
// Values are immutable and arithmetic is exact at any size. Operations whose cost
// is bounded by the product of their operands' sizes return their result directly.
// The others take a [Budget] and return [ErrBudget] when it is spent.
//
// Binary operations align parameters by name and take tuple names from the
// receiver; only [UnionSet] and [UnionMap] match tuples by name. Operands with
// different numbers of dimensions are a bug in the caller and cause a panic,
// except that a set or function over parameters alone combines with any other.
package iset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

// A Budget bounds work in steps, of which 50,000 to 100,000 make a millisecond. A nil
// *Budget has no limit. It is not safe for concurrent use. Its methods are:
//
//	Used() int64               // the steps charged so far
//	Left() int64               // the steps that can still be spent
//	Spend(steps int) error     // charges steps, and returns ErrBudget once the limit is passed
//	Limit(steps int64) *Budget // a budget of at most so many steps, which charges this one too
type Budget = budget.Budget

// NewBudget returns a budget of the given number of steps.
func NewBudget(steps int64) *Budget { return budget.New(steps) }

var (
	// ErrBudget reports that an operation ran out of steps.
	ErrBudget = budget.ErrSpent
	// ErrOverflow reports a number that had to fit an int64 and did not.
	ErrOverflow = num.ErrOverflow
	// ErrUnbounded reports a minimum, maximum or list of points that does not exist.
	ErrUnbounded = errors.New("the set is unbounded")
)

// A Tuple is an optional name and a number of dimensions.
type Tuple struct {
	Name string
	Dims int
}

func (t Tuple) compare(u Tuple) int {
	return cmp.Or(strings.Compare(t.Name, u.Name), cmp.Compare(t.Dims, u.Dims))
}

// A Space says what the variables of a set, map or function are. A set's tuple,
// and the tuple that a function is defined on, is Out. Params must not be changed
// once the space is in use.
type Space struct {
	Params  []string
	In, Out Tuple
}

// ParamSpace returns the space that has parameters and no tuple.
func ParamSpace(params ...string) Space { return Space{Params: params} }

// SetSpace returns the space of a set.
func SetSpace(params []string, name string, dims int) Space {
	return Space{Params: params, Out: Tuple{name, dims}}
}

// MapSpace returns the space of a map.
func MapSpace(params []string, in, out Tuple) Space { return Space{Params: params, In: in, Out: out} }

func (s Space) dims() int { return s.In.Dims + s.Out.Dims }
func (s Space) vars() int { return len(s.Params) + s.dims() }

// column returns the column of a dimension, counting inputs and then outputs.
func (s Space) column(dim int) int {
	checkRange(dim, 1, s.dims())
	return 1 + len(s.Params) + dim
}

func (s Space) inColumn(dim int) int {
	checkRange(dim, 1, s.In.Dims)
	return s.column(dim)
}

func (s Space) outColumn(dim int) int {
	checkRange(dim, 1, s.Out.Dims)
	return s.column(s.In.Dims + dim)
}

func (s Space) withTuples(in, out Tuple) Space { return Space{s.Params, in, out} }

func (t Tuple) plus(dims int) Tuple { return Tuple{t.Name, t.Dims + dims} }

func checkRange(first, n, dims int) {
	if first < 0 || n < 0 || first+n > dims {
		panic(fmt.Sprintf("iset: dimensions %d to %d of a tuple of %d", first, first+n, dims))
	}
}

func checkDims(a, b int) {
	if a != b {
		panic(fmt.Sprintf("iset: operands have %d and %d dimensions", a, b))
	}
}

// mergeParams returns a followed by those of b that it lacks.
func mergeParams(a, b []string) []string {
	if len(a) <= len(b) && slices.Equal(a, b[:len(a)]) {
		return b
	}
	a = slices.Clip(a)
	for i, name := range b {
		if (i >= len(a) || a[i] != name) && !slices.Contains(a, name) {
			a = append(a, name)
		}
	}
	return a
}
