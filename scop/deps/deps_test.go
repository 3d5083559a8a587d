package deps_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/internal/scoptest"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

var seeds = flag.Uint64("seeds", 100, "how many random nests to try")

func small() map[string]int64 { return map[string]int64{"n": 4, "m": 3, "l": 2, "k": 2} }

func describe(from, to *scop.Access, source, target []int64) string {
	place := func(a *scop.Access) string { return fmt.Sprint(a.Stmt.Name, ".", slices.Index(a.Stmt.Accesses, a)) }
	return fmt.Sprint(place(from), source, " -> ", place(to), target)
}

// traced finds the dependences by going through each element's history.
func traced(t *testing.T, s *scop.Scop, params map[string]int64, memoryBased bool) []string {
	pairs := map[string]bool{}
	for _, history := range scoptest.Histories(t, s, scoptest.Run(t, s, s.Schedule, params), params) {
		for i, from := range history {
			for _, to := range history[i+1:] {
				same := slices.Equal(from.Time, to.Time)
				if !same && (from.Access.Kind != scop.Read || to.Access.Kind != scop.Read) {
					pairs[describe(from.Access, to.Access, from.Point, to.Point)] = true
				}
				if to.Access.Kind == scop.MustWrite && !memoryBased && (!same || from.Access.Kind != scop.Read) {
					break
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(pairs))
}

func listed(t *testing.T, s *scop.Scop, set *deps.Set, params map[string]int64) []string {
	pairs := map[string]bool{}
	for _, d := range set.List {
		points, err := scoptest.Fix(d.Relation().Wrap(), s, params).Points(nil)
		require.NoError(t, err)
		for _, p := range points {
			dims := d.Relation().In().Dims
			pairs[describe(d.From, d.To, p[:dims], p[dims:])] = true
		}
	}
	return slices.Sorted(maps.Keys(pairs))
}

func TestDependencesMatchATrace(t *testing.T) {
	kernels := scoptest.Kernels()
	for seed := range *seeds {
		kernels = append(kernels, scoptest.Random(seed))
	}
	total := 0
	for i, k := range kernels {
		s, memoryBased := k.Model(), i%5 == 4
		set, err := deps.Options{MemoryBased: memoryBased}.Compute(nil, s)
		require.NoError(t, err, k)
		require.Equal(t, !memoryBased, set.Exact, k)
		for _, params := range []map[string]int64{small(), {"n": 1, "m": 2, "l": 0, "k": 1}} {
			want := traced(t, s, params, memoryBased)
			require.Equal(t, want, listed(t, s, set, params), k)
			total += len(want)
		}
	}
	assert.Greater(t, total, 1000)
}

func TestShortBudgetsLoseNoDependence(t *testing.T) {
	s := scoptest.Named("scalar accumulator")
	exact, all := traced(t, s, small(), false), traced(t, s, small(), true)
	outcomes := map[string]bool{}
	for steps := int64(10); steps < 2_000_000; steps += steps / 2 {
		set, err := deps.Compute(iset.NewBudget(steps), s)
		if err != nil {
			require.ErrorIs(t, err, iset.ErrBudget)
			outcomes["failed"] = true
			continue
		}
		outcomes[fmt.Sprint("exact ", set.Exact)] = true
		got := listed(t, s, set, small())
		for _, pair := range exact {
			_, found := slices.BinarySearch(got, pair)
			require.True(t, found, pair)
		}
		require.LessOrEqual(t, len(got), len(all))
	}
	assert.Len(t, outcomes, 3)
}

func randomEdit(r *rand.Rand, s *scop.Scop) schedule.Edit {
	stmt, other, depth := s.Stmts[r.IntN(len(s.Stmts))].Name, s.Stmts[r.IntN(len(s.Stmts))].Name, r.IntN(3)
	edits := []schedule.Edit{
		schedule.Interchange(stmt, depth, r.IntN(4)), schedule.Tile(stmt, depth, 2, 3), schedule.Tile(stmt, depth, 2),
		schedule.Skew(stmt, depth, r.IntN(3), 1), schedule.Reverse(stmt, depth), schedule.Shift(stmt, depth, r.IntN(3)-1),
		schedule.Fuse(stmt, other, depth), schedule.Distribute(stmt, depth), schedule.UnrollAndJam(stmt, depth, 2),
	}
	return edits[r.IntN(len(edits))]
}

// A legal schedule gives the same results, and an illegal one does not for the example's parameters.
func TestCheckAgreesWithRunning(t *testing.T) {
	legal, illegal := 0, 0
	for seed := range *seeds {
		k, r := scoptest.Random(seed), rand.New(rand.NewPCG(seed, 1))
		s := k.Model()
		set, err := deps.Compute(nil, s)
		require.NoError(t, err)
		tree := s.Schedule
		for range 8 {
			next, err := tree.Apply(randomEdit(r, s))
			if err != nil {
				continue
			}
			var violation *deps.Violation
			if err := set.Check(nil, next); err == nil {
				require.True(t, scoptest.SameResults(t, s, next, small()), "%s\n%s", k.Text, next)
				tree = next
				legal++
			} else {
				require.ErrorAs(t, err, &violation)
				require.False(t, scoptest.SameResults(t, s, next, violation.Params), "%s\n%s%s", k.Text, next, err)
				related, err := violation.Dependence.Relation().Contains(nil, iset.Point{Params: violation.Params, In: violation.Source, Out: violation.Target})
				require.NoError(t, err)
				require.True(t, related)
				illegal++
			}
		}
	}
	assert.Greater(t, legal, 50)
	assert.Greater(t, illegal, 20)
}

func TestParallelLoops(t *testing.T) {
	s := scoptest.Named("relaxation")
	set, err := deps.Compute(nil, s)
	require.NoError(t, err)
	tiled, err := set.Apply(nil, s.Schedule, schedule.Skew("S", 1, 0, 1), schedule.Skew("S", 2, 0, 1), schedule.Tile("S", 0, 4, 8, 8))
	require.NoError(t, err)

	_, err = set.Apply(nil, tiled, schedule.Parallelize("S", 1))
	require.ErrorContains(t, err, "different iterations of a parallel loop")
	wavefront, err := set.Apply(nil, tiled, schedule.Skew("S", 0, 1, 1), schedule.Parallelize("S", 1))
	require.NoError(t, err)
	_, err = set.Apply(nil, wavefront, schedule.Vectorize("S", 5, 4))
	require.ErrorContains(t, err, "different lanes of a vector loop")

	for depth, want := range []bool{false, true, false} {
		loop, err := set.Loop(nil, wavefront, "S", depth)
		require.NoError(t, err)
		assert.Equal(t, want, loop.IsParallel(), depth)
	}
}

func TestDistances(t *testing.T) {
	s := scoptest.Parse("n", `
for i: 0 <= i < n
  for j: 0 <= j < n
    S: a[i, j] = a[i - 3, j + 1] + a[i, 0]`)
	set, err := deps.Compute(nil, s)
	require.NoError(t, err)
	slices.Reverse(set.List) // the answers must not depend on it
	for depth, want := range []iset.Interval{{Min: 3, Max: 3, HasMin: true, HasMax: true}, {Min: 1, HasMin: true}} {
		loop, err := set.Loop(nil, s.Schedule, "S", depth)
		require.NoError(t, err)
		require.Len(t, loop.Carried, 1)
		assert.Equal(t, want, loop.Carried[0].Range)
		assert.Equal(t, deps.Flow, loop.Carried[0].Dependence.Kind)
		assert.Same(t, s.Stmts[0].Accesses[depth], loop.Carried[0].Dependence.To)
		assert.False(t, loop.IsReduction())
	}
	_, err = set.Loop(nil, s.Schedule, "S", 2)
	require.EqualError(t, err, "there is no loop 2 around S, which is in 2 loops")
}

func TestCheckRejectsIncompleteSchedules(t *testing.T) {
	s := scoptest.Named("product")
	set, err := deps.Compute(nil, s)
	require.NoError(t, err)
	z, u := &schedule.Leaf{Stmt: "Z"}, &schedule.Leaf{Stmt: "U"}
	loop := func(f string) schedule.Node {
		return &schedule.Band{Loops: []schedule.Loop{{At: map[string]iset.PwAff{"Z": iset.MustParsePwAff(f)}}}, Child: z}
	}
	for want, children := range map[string][]schedule.Node{
		"leaves out U":             {z},
		"runs U twice":             {z, u, u},
		"V, which is no statement": {z, u, &schedule.Leaf{Stmt: "V"}},
		"nil node":                 {z, nil},
		"has no function":          {z, &schedule.Band{Loops: make([]schedule.Loop, 1), Child: u}},
		"gives Z 1 dimensions":     {loop("{ Z[i] -> [(i)] }"), u},
		"gives Z 0 dimensions":     {loop("[n] -> { [(floor(n/2))] }"), u},
		"leaves out some":          {loop("{ Z[i, j] -> [(floor(i/2))] : j > 3 }"), u},
	} {
		require.ErrorContains(t, set.Check(nil, &schedule.Tree{Root: &schedule.Sequence{Children: children}}), want)
	}
	require.NoError(t, set.Check(nil, &schedule.Tree{Root: &schedule.Sequence{Children: []schedule.Node{z, u}}}))
}

// The least distance lies 2^39 above that over the rationals.
func TestLargeDistances(t *testing.T) {
	s := scoptest.Parse("n", `
for i: 0 <= i < 1
  for j: 0 <= j < 1
    W: a[] =
for i: 0 <= i < n
  for j: 0 <= j < n
    R: b[i, j] = a[] if 1 <= i + j and j <= i`)
	set, err := deps.Compute(nil, s)
	require.NoError(t, err)
	at := map[string]iset.PwAff{"W": iset.Constant(s.Stmts[0].Domain.Space(), 0), "R": iset.Var(s.Stmts[1].Domain.Space(), 0).Scale(1 << 40)}
	both := &schedule.Sequence{Children: []schedule.Node{&schedule.Leaf{Stmt: "W"}, &schedule.Leaf{Stmt: "R"}}}
	loop, err := set.Loop(iset.NewBudget(1_000_000), &schedule.Tree{Root: &schedule.Band{Loops: []schedule.Loop{{At: at}}, Child: both}}, "R", 0)
	require.NoError(t, err)
	require.Len(t, loop.Carried, 1)
	assert.Equal(t, iset.Interval{Min: 1 << 40, HasMin: true}, loop.Carried[0].Range)
}

func TestOnlyVectorsMayCarryAReduction(t *testing.T) {
	s := scoptest.FromC(t, "FOR(i, n) *(long *)c += ((long *)a)[i];")
	set, err := deps.Compute(nil, s)
	require.NoError(t, err)
	_, err = set.Apply(nil, s.Schedule, schedule.Vectorize("S0", 0, 4))
	require.NoError(t, err)
	_, err = set.Apply(nil, s.Schedule, schedule.Parallelize("S0", 0))
	var violation *deps.Violation
	assert.ErrorAs(t, err, &violation)
}
