package interval_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/num"
)

func holds(v interval.Interval, x num.Int) bool {
	return (!v.HasMin || x.Cmp(num.Of(v.Min)) >= 0) && (!v.HasMax || x.Cmp(num.Of(v.Max)) <= 0)
}

// A sample is an interval with its members nearest to each end.
type sample struct {
	interval.Interval
	members [2]num.Int
}

func samples() []sample {
	far := num.Of(math.MaxInt64).Mul(num.Of(4))
	edges := []int64{math.MinInt64, -1 << 32, -3, -1, 0, 1, 1 << 31, math.MaxInt64}
	all := []sample{{interval.Interval{}, [2]num.Int{far.Neg(), far}}}
	for i, x := range edges {
		all = append(all, sample{interval.AtLeast(x), [2]num.Int{num.Of(x), far}})
		all = append(all, sample{interval.AtMost(x), [2]num.Int{far.Neg(), num.Of(x)}})
		for _, y := range edges[i:] {
			all = append(all, sample{interval.Of(x, y), [2]num.Int{num.Of(x), num.Of(y)}})
		}
	}
	return all
}

func TestResultsHoldEveryValue(t *testing.T) {
	for _, v := range samples() {
		for _, w := range samples() {
			a, b := v.Interval, w.Interval
			for corner := range 4 {
				x, y := v.members[corner/2], w.members[corner%2]
				lesser, greater := x, y
				if x.Cmp(y) > 0 {
					lesser, greater = y, x
				}
				for name, ok := range map[string]bool{
					"Add":      holds(a.Add(b), x.Add(y)),
					"Sub":      holds(a.Sub(b), x.Sub(y)),
					"Mul":      holds(a.Mul(b), x.Mul(y)),
					"FloorDiv": holds(a.FloorDiv(7), x.FloorDiv(num.Of(7))),
					"Lesser":   holds(a.Lesser(b), lesser),
					"Greater":  holds(a.Greater(b), greater),
					"Hull":     holds(a.Hull(b), x) && holds(a.Hull(b), y),
					"Meet":     holds(a.Meet(b), x) == holds(b, x),
				} {
					if !ok {
						t.Fatalf("%s of %v and %v is wrong at %v and %v", name, a, b, x, y)
					}
				}
			}
			assert.Equal(t, holds(b, v.members[0]) && holds(b, v.members[1]), a.Within(b), "%v within %v", a, b)
		}
	}
}

func TestResultsAreTight(t *testing.T) {
	v, w := interval.Of(-2, 3), interval.Of(4, 5)
	assert.Equal(t, interval.Of(-7, -1), v.Sub(w))
	assert.Equal(t, interval.Of(-10, 15), v.Mul(w))
	assert.Equal(t, interval.AtMost(-4), interval.AtMost(-1).Mul(w))
	assert.Equal(t, interval.Point(0), interval.Interval{}.Mul(interval.Point(0)))
	assert.Equal(t, interval.Of(-128, 255), interval.Signed(8).Hull(interval.Unsigned(8)))
	assert.True(t, v.Meet(w).IsEmpty())
}

func ExampleInterval_Add() {
	fmt.Printf("%+v\n", interval.Of(0, 1<<62).Add(interval.Of(1, 1<<62)))
	// Output: {Min:1 Max:0 HasMin:true HasMax:false}
}
