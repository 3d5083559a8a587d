// Package bail unwinds a deep computation that has to give up, such as one whose step budget is
// spent. It never crosses a package's exported functions: each of them defers Catch.
package bail

import (
	"math"
	"math/bits"

	"github.com/facet/facet/internal/num"
)

type unwinding struct{ err error }

// Out gives up with err, unless it is nil.
func Out(err error) {
	if err != nil {
		panic(unwinding{err})
	}
}

// Must returns v, or gives up with err.
func Must[T any](v T, err error) T {
	Out(err)
	return v
}

// Catch, when deferred, stores the error of a computation that gave up. Other panics go on.
func Catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case unwinding:
		*err = p.err
	default:
		panic(p)
	}
}

// Add returns a+b, or gives up with ErrOverflow.
func Add(a, b int64) int64 {
	sum := a + b
	if (sum > a) != (b > 0) || sum == math.MinInt64 {
		Out(num.ErrOverflow)
	}
	return sum
}

// Mul returns a*b, or gives up with ErrOverflow.
func Mul(a, b int64) int64 {
	hi, lo := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	if hi != 0 || lo > math.MaxInt64 {
		Out(num.ErrOverflow)
	}
	return a * b
}
