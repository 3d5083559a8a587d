package poly

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/num"
)

// forBoxes calls check with random polyhedra of two or more variables within the box.
func forBoxes(count int, check func(r *rand.Rand, s words)) {
	r := rand.New(rand.NewPCG(7, 8))
	for i := range count {
		check(r, randomSystem(r, 2+r.IntN(2), []int64{1, 3, 12}[i%3], true))
	}
}

// withFirst returns p with its first variable fixed.
func withFirst(p Polyhedron, x int64) Polyhedron { return p.AndEqual(num.View(row{-x, 1})) }

func TestProjectionsAgainstEnumeration(t *testing.T) {
	exacts, bridged := 0, 0
	forBoxes(3000, func(_ *rand.Rand, s words) {
		var solver Solver
		type gap struct {
			lower, upper num.Vec
			column       int
		}
		var gaps []gap
		projected := solver.Project(s.exact(), 2)
		relaxed, exact := solver.Relax(s.exact(), 2, func(lower, upper num.Vec, column int) {
			gaps = append(gaps, gap{lower.Clone(), upper.Clone(), column})
		})
		require.False(t, slices.ContainsFunc(relaxed.HalfSpaces(), func(r num.Vec) bool { return r.Last() > 1 }), s)
		if exact {
			exacts++
			bridged += min(len(gaps), 1)
		}
		points := s.points()
		for x := int64(-radius - 1); x <= radius+1; x++ {
			want := slices.ContainsFunc(points, func(point []int64) bool { return point[0] == x })
			require.Equal(t, want, !solver.IsEmpty(withFirst(projected, x)), s)
			floor := func(bound num.Vec, column int) num.Int {
				return bound.Dot(num.View(row{1, x})).FloorDiv(bound.At(column).Abs())
			}
			got := relaxed.has(row{x}) && !slices.ContainsFunc(gaps, func(g gap) bool {
				return floor(g.lower, g.column).Add(floor(g.upper, g.column)).Sign() < 0
			})
			require.True(t, got == want || got && !exact, s)
		}
	})
	require.Greater(t, exacts, 2000)
	require.Greater(t, bridged, 100)
}

func TestSystemsKeepTheirPoints(t *testing.T) {
	forBoxes(1000, func(r *rand.Rand, s words) {
		var solver Solver
		system := new(Workspace).NewSystem(s.exact())
		extra := randomRow(r, s.Vars, 3)
		system.Fork(1).AddEq(num.View(extra)) // must leave the original alone
		points := s.points()
		require.Equal(t, points == nil, system.IsEmpty(&solver), s)
		holds := !slices.ContainsFunc(points, func(x []int64) bool { return at(extra, x) < 0 })
		require.Equal(t, holds, system.Implies(&solver, num.View(extra)), s)
		solved, tidy := system.Polyhedron(), s.exact().Tidy()
		for _, x := range (words{Vars: s.Vars}).points() {
			if s.has(x) != solved.has(x) || s.has(x) != tidy.has(x) {
				t.Fatal(s, x)
			}
		}
	})
}

func TestGistAgreesWithinItsContextAndIsMinimal(t *testing.T) {
	forBoxes(1000, func(r *rand.Rand, context words) {
		s := randomSystem(r, context.Vars, 2, false)
		s.Ineqs = append(s.Ineqs, context.Ineqs[0])
		gist := new(Solver).Gist(s.exact(), context.exact())
		points := context.points()
		agrees := func(p Polyhedron) bool {
			return !slices.ContainsFunc(points, func(x []int64) bool { return p.has(x) != s.has(x) })
		}
		require.True(t, agrees(gist), s, context)
		for i := 0; i < len(gist.Ineqs) && slices.ContainsFunc(points, s.has); i++ {
			fewer := gist
			fewer.Ineqs = slices.Concat(gist.Ineqs[:i], gist.Ineqs[i+1:])
			require.False(t, agrees(fewer), s, context)
		}
	})
}

// By Farkas' lemma the generators tell exactly which rows hold at every rational point.
func TestGeneratorsAgainstTheSimplex(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for range 2000 {
		s := randomSystem(r, 1+r.IntN(3), 3, false)
		tableau, feasible, _ := newTableau(nil, s.exact())
		generators, err := s.exact().Generators(nil)
		require.NoError(t, err)
		require.Equal(t, feasible, slices.ContainsFunc(generators, func(g num.Vec) bool { return g.Has(0) }), s)
		if feasible {
			f := num.View(randomRow(r, s.Vars, 2))
			least, bounded, _ := tableau.minimize(f)
			fails := slices.ContainsFunc(generators, func(g num.Vec) bool { return f.Dot(g).Sign() < 0 })
			require.Equal(t, bounded && least.num.Sign() >= 0, !fails, s)
		}
	}
}

func TestNormalIsAtRightAnglesToTheBasis(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	for i := range 300 {
		var b Basis
		rows := make([]num.Vec, r.IntN(4))
		for k := range rows {
			rows[k] = num.View(randomRow(r, 3, []int64{5, 1 << 60}[i%2]))
			b.Add(rows[k])
		}
		normal := b.Normal(4)
		for _, row := range rows {
			require.True(t, row.Dot(normal).Is(0))
			require.False(t, b.Add(row))
		}
		require.True(t, b.Add(normal))
	}
}
