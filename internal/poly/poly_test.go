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

// A words is a polyhedron in the form that is easiest to write down and to evaluate.
type words struct {
	Vars       int
	Eqs, Ineqs []row
}

type row = []int64

func (s words) exact() Polyhedron { return FromWords(s.Vars, s.Eqs, s.Ineqs) }

func coordinates(point num.Vec, found bool, err error) ([]int64, bool, error) {
	return point.From(1).Clamped(), found, err
}

func (p Polyhedron) has(x []int64) bool {
	point := num.View(append([]int64{1}, x...))
	return !slices.ContainsFunc(p.HalfSpaces(), func(r num.Vec) bool { return r.Dot(point).Sign() < 0 })
}

func randomRow(r *rand.Rand, vars int, size int64) row {
	entries := make(row, 1+vars)
	for i := range entries {
		if i == 0 || r.IntN(4) > 0 {
			entries[i] = r.Int64N(2*size+1) - size
		}
	}
	return entries
}

func randomSystem(r *rand.Rand, vars int, size int64, boxed bool) words {
	s := words{Vars: vars}
	for range 1 + r.IntN(5) {
		row := randomRow(r, vars, size)
		switch r.IntN(8) {
		case 0:
			s.Eqs = append(s.Eqs, row)
		case 1, 2: // a thin slab
			opposite := make([]int64, len(row))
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
			row := make(row, 1+vars)
			row[0], row[1+v] = radius, sign
			s.Ineqs = append(s.Ineqs, row)
		}
	}
	return s
}

func at(r row, x []int64) int64 {
	sum := r[0]
	for i, w := range r[1:] {
		sum += w * x[i]
	}
	return sum
}

func (s words) has(x []int64) bool {
	return !slices.ContainsFunc(s.Eqs, func(r row) bool { return at(r, x) != 0 }) &&
		!slices.ContainsFunc(s.Ineqs, func(r row) bool { return at(r, x) < 0 })
}

// points lists the points of s within the box, in lexicographic order.
func (s words) points() [][]int64 {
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
		empty, err := s.exact().IsEmpty(steps())
		require.NoError(t, err, s)
		require.Equal(t, points == nil, empty, s)
		x, found, err := coordinates(s.exact().Sample(steps()))
		require.NoError(t, err, s)
		require.True(t, found != empty && (empty || s.has(x)), s)

		x, found, err = coordinates(s.exact().LexMin(steps()))
		require.NoError(t, err, s)
		first := slices.IndexFunc(points, func(x []int64) bool { return slices.Min(x) >= 0 })
		require.Equal(t, first >= 0, found, s)
		require.True(t, !found || slices.Equal(points[first], x), s)
		if empty {
			continue
		}

		f := randomRow(r, s.Vars, 3)
		solver := Solver{Budget: steps()}
		least, bounded := solver.LowerBound(s.exact(), num.View(f))
		shadow := solver.Shadow(s.exact(), 1)
		require.NoError(t, solver.Err, s)
		for _, x := range points {
			require.True(t, bounded && least.Clamped() <= at(f, x), s)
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
	s := words{Vars: 3, Ineqs: []row{{-1, 5, 0, -5 * k}, {-1, 0, 5, -5 * (k + 1)}, {4, -5, -5, 5 * (2*k + 1)}}}
	for _, s := range []words{s, {Vars: 3, Ineqs: append([]row{{0, 0, 0, 1}, {1e9, 0, 0, -1}}, s.Ineqs...)}} {
		empty, err := s.exact().IsEmpty(budget.New(100_000))
		require.NoError(t, err)
		require.True(t, empty)
	}
	s = words{Vars: 3, Ineqs: []row{{-1, 7, 2, -k}, {-1, 2, 7, -3*k - 1}, {3, -9, -9, 4*k + 1}, {-17, 0, 0, 1}}}
	x, found, err := coordinates(s.exact().Sample(budget.New(100_000)))
	require.NoError(t, err)
	require.True(t, found && s.has(x))
}

// With cuts alone, the numbers in such programs grow without bound.
func TestLexMinOfKnapsacks(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		s, known := words{Vars: 10}, make([]int64, 10)
		for v := range known {
			known[v] = r.Int64N(3)
			bound := make(row, 11)
			bound[0], bound[1+v] = 4, -1
			s.Ineqs = append(s.Ineqs, bound)
		}
		for range 25 {
			ineq := randomRow(r, 10, 9)
			ineq[0] += r.Int64N(8) - at(ineq, known)
			s.Ineqs = append(s.Ineqs, ineq)
		}
		x, found, err := coordinates(s.exact().LexMin(budget.New(300_000)))
		require.NoError(t, err)
		require.True(t, found && s.has(x) && slices.Compare(x, known) <= 0)
	}
}

func TestLowerBound(t *testing.T) {
	var s Solver
	p := FromWords(2, nil, []row{{-1, 2, 0}, {-1, 0, 3}})
	least, bounded := s.LowerBound(p, num.View(row{0, 3, 3}))
	require.True(t, bounded && least.Is(3))
	_, bounded = s.LowerBound(p, num.View(row{0, 1, -1}))
	require.False(t, bounded)
	least, _ = s.LowerBound(FromWords(1, nil, []row{{-1 << 62, 1}}), num.View(row{0, 4}))
	require.Equal(t, "18446744073709551616", least.String())
	require.NoError(t, s.Err)
}

func TestSolverKeepsItsFirstError(t *testing.T) {
	s := Solver{Budget: budget.New(1)}
	p := FromWords(1, nil, []row{{0, 1}})
	require.True(t, s.IsEmpty(p))
	s.Check(num.ErrOverflow)
	require.True(t, s.Project(p, 1).IsPlainlyEmpty())
	require.ErrorIs(t, s.Err, budget.ErrSpent)
}

// BenchmarkIsEmpty asks a question of the size that dependence analysis does.
func BenchmarkIsEmpty(b *testing.B) {
	s := words{Vars: 10}
	add := func(constant int64, plus, minus int) {
		row := make(row, 11)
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
	p, spent := s.exact(), budget.New(1<<62)
	for b.Loop() {
		if empty, err := p.IsEmpty(spent); empty || err != nil {
			b.Fatal(empty, err)
		}
	}
	b.ReportMetric(float64(spent.Used())/float64(b.N), "steps/op")
}

func ExamplePolyhedron_LexMin() {
	// 2x + 3y >= 7 and x >= y.
	point, _, _ := FromWords(2, nil, [][]int64{{-7, 2, 3}, {0, 1, -1}}).LexMin(nil)
	fmt.Println(point.At(1), point.At(2))
	// Output: 2 1
}
