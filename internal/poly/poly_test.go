package poly

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

const radius = 4

func randomRow(r *rand.Rand, vars int, size int64) Row {
	row := make(Row, 1+vars)
	for i := range row {
		if i == 0 || r.IntN(4) > 0 {
			row[i] = r.Int64N(2*size+1) - size
		}
	}
	return row
}

func randomSystem(r *rand.Rand, vars int, size int64, boxed bool) System {
	s := System{Vars: vars}
	for range 1 + r.IntN(5) {
		row := randomRow(r, vars, size)
		switch r.IntN(8) {
		case 0:
			s.Eqs = append(s.Eqs, row)
		case 1, 2: // a thin slab
			opposite := make(Row, len(row))
			for i, w := range row {
				opposite[i] = -w
			}
			opposite[0] += r.Int64N(3)
			s.Ineqs = append(s.Ineqs, row, opposite)
		default:
			s.Ineqs = append(s.Ineqs, row)
		}
	}
	for v := 0; boxed && v < vars; v++ {
		for _, sign := range []int64{1, -1} {
			row := make(Row, 1+vars)
			row[0], row[1+v] = radius, sign
			s.Ineqs = append(s.Ineqs, row)
		}
	}
	return s
}

func (r Row) at(x []int64) int64 {
	sum := r[0]
	for i, w := range r[1:] {
		sum += w * x[i]
	}
	return sum
}

func (s System) has(x []int64) bool {
	return !slices.ContainsFunc(s.Eqs, func(r Row) bool { return r.at(x) != 0 }) &&
		!slices.ContainsFunc(s.Ineqs, func(r Row) bool { return r.at(x) < 0 })
}

// points lists the points of s within the box, in lexicographic order.
func (s System) points() [][]int64 {
	var list [][]int64
	x := slices.Repeat([]int64{-radius}, s.Vars)
	for d := 0; d >= 0; {
		if s.has(x) {
			list = append(list, slices.Clone(x))
		}
		for d = s.Vars - 1; d >= 0 && x[d] == radius; d-- {
			x[d] = -radius
		}
		if d >= 0 {
			x[d]++
		}
	}
	return list
}

func steps() *budget.Budget { return budget.New(50_000_000) }

func TestAgainstEnumeration(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 4000 {
		s := randomSystem(r, 1+r.IntN(4), []int64{2, 5, 30}[i%3], true)
		points := s.points()
		empty, err := s.IsEmpty(steps())
		require.NoError(t, err, s)
		require.Equal(t, points == nil, empty, s)
		x, found, err := s.Sample(steps())
		require.NoError(t, err, s)
		require.True(t, found != empty && (empty || s.has(x)), s)

		x, found, err = s.LexMin(steps())
		require.NoError(t, err, s)
		first := slices.IndexFunc(points, func(x []int64) bool { return slices.Min(x) >= 0 })
		require.Equal(t, first >= 0, found, s)
		require.True(t, !found || slices.Equal(points[first], x), s)
		if empty {
			continue
		}

		f := randomRow(r, s.Vars, 3)
		least, bounded, err := s.Min(steps(), f)
		require.NoError(t, err, s)
		shadow, err := s.Shadow(steps(), 0)
		require.NoError(t, err, s)
		for _, x := range points {
			require.True(t, bounded && least <= f.at(x), s)
			require.True(t, shadow.has(append([]int64{1000}, x[1:]...)), s)
		}
	}
}

// The general search must agree with enumeration even where the shortcuts would have answered.
func TestSplittingAndSlicing(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 2000 {
		boxed := i%2 == 0
		s := randomSystem(r, 2+r.IntN(3), 12, boxed)
		s.Eqs = nil
		if _, feasible, _ := newTableau(nil, s.exact()); !feasible {
			continue
		}
		x, found, err := coordinates(s.exact().sampleBySplitting(steps()))
		require.NoError(t, err, s)
		require.True(t, found && s.has(x) || !found && s.points() == nil, s)
	}
}

func TestThinAndLong(t *testing.T) {
	// A prism whose section is a triangle between lattice points, sheared and a billion long.
	const k = 1_000_003
	s := System{Vars: 3, Ineqs: []Row{{-1, 5, 0, -5 * k}, {-1, 0, 5, -5 * (k + 1)}, {4, -5, -5, 5 * (2*k + 1)}}}
	for _, s := range []System{s, {Vars: 3, Ineqs: append([]Row{{0, 0, 0, 1}, {1e9, 0, 0, -1}}, s.Ineqs...)}} {
		empty, err := s.IsEmpty(budget.New(100_000))
		require.NoError(t, err)
		require.True(t, empty)
	}
	s = System{Vars: 3, Ineqs: []Row{{-1, 7, 2, -k}, {-1, 2, 7, -3*k - 1}, {3, -9, -9, 4*k + 1}, {-17, 0, 0, 1}}}
	x, found, err := s.Sample(budget.New(100_000))
	require.NoError(t, err)
	require.True(t, found && s.has(x))
}

// With cuts alone, the numbers in such programs grow without bound.
func TestLexMinOfKnapsacks(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		s, known := System{Vars: 10}, make([]int64, 10)
		for v := range known {
			known[v] = r.Int64N(3)
			bound := make(Row, 11)
			bound[0], bound[1+v] = 4, -1
			s.Ineqs = append(s.Ineqs, bound)
		}
		for range 25 {
			row := randomRow(r, 10, 9)
			row[0] += r.Int64N(8) - row.at(known)
			s.Ineqs = append(s.Ineqs, row)
		}
		x, found, err := s.LexMin(budget.New(300_000))
		require.NoError(t, err)
		require.True(t, found && s.has(x) && slices.Compare(x, known) <= 0)
	}
}

func TestMin(t *testing.T) {
	s := System{Vars: 2, Ineqs: []Row{{-1, 2, 0}, {-1, 0, 3}}}
	least, bounded, err := s.Min(nil, Row{0, 3, 3})
	require.NoError(t, err)
	require.True(t, bounded)
	require.Equal(t, int64(3), least)
	_, bounded, err = s.Min(nil, Row{0, 1, -1})
	require.NoError(t, err)
	require.False(t, bounded)
	_, _, err = System{Vars: 1, Ineqs: []Row{{-1, 1}, {0, -1}}}.Min(nil, Row{0, 1})
	require.ErrorIs(t, err, ErrEmpty)
	_, _, err = System{Vars: 1, Ineqs: []Row{{-1 << 62, 1}}}.Min(nil, Row{0, 4})
	require.ErrorIs(t, err, num.ErrOverflow)
	_, err = s.IsEmpty(budget.New(1))
	require.ErrorIs(t, err, budget.ErrSpent)
}

// BenchmarkIsEmpty asks a question of the size that dependence analysis does.
func BenchmarkIsEmpty(b *testing.B) {
	s := System{Vars: 10}
	add := func(constant int64, plus, minus int) {
		row := make(Row, 11)
		row[1+plus]++
		row[1+minus]--
		row[0] = constant
		s.Ineqs = append(s.Ineqs, row)
	}
	for v := 2; v < 10; v++ {
		add(0, v, 0)
		add(-1, 1, v)
	}
	for v := 2; v < 6; v++ {
		add(-1, v+4, v)
	}
	spent := budget.New(1 << 62)
	for b.Loop() {
		if empty, err := s.IsEmpty(spent); empty || err != nil {
			b.Fatal(empty, err)
		}
	}
	b.ReportMetric(float64(spent.Used())/float64(b.N), "steps/op")
}

func ExampleSystem_LexMin() {
	// 2x + 3y >= 7 and x >= y.
	s := System{Vars: 2, Ineqs: []Row{{-7, 2, 3}, {0, 1, -1}}}
	fmt.Println(s.LexMin(nil))
	// Output: [2 1] true <nil>
}
