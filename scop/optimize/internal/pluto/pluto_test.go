package pluto_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/depgraph"
	"github.com/facet/facet/scop/internal/scoptest"
	"github.com/facet/facet/scop/optimize/internal/pluto"
	"github.com/facet/facet/scop/schedule"
)

var update = flag.Bool("update", false, "rewrite testdata/schedules.txt")

func find(t testing.TB, b *budget.Budget, s *scop.Scop) (*depgraph.Graph, *schedule.Tree) {
	g, err := depgraph.Compute(b, s, depgraph.Options{})
	require.NoError(t, err)
	tree, err := pluto.Schedule(b, s, g)
	require.NoError(t, err)
	require.NoError(t, g.Check(b, tree), tree)
	return g, tree
}

func TestKernels(t *testing.T) {
	var got strings.Builder
	for _, k := range scoptest.Kernels() {
		s := k.Model()
		_, tree := find(t, nil, s)
		fmt.Fprintf(&got, "== %s\n%s", k.Name, tree)
		require.True(t, scoptest.SameResults(t, s, tree, map[string]int64{"n": 5, "m": 3, "l": 2, "k": 2}), k.Name)
	}
	const golden = "testdata/schedules.txt"
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(got.String()), 0o600))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	require.Equal(t, string(want), got.String())
}

func BenchmarkKernels(b *testing.B) {
	for _, k := range scoptest.Kernels() {
		b.Run(k.Name, func(b *testing.B) {
			s, steps := k.Model(), budget.New(1<<60)
			for b.Loop() {
				find(b, steps, s)
			}
			b.ReportMetric(float64(steps.Used())/float64(b.N), "steps/op")
		})
	}
}
