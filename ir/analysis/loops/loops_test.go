package loops_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/internal/irtest"
)

func TestLoopsMatchSearch(t *testing.T) {
	irreducible := 0
	for seed := range uint64(2000) {
		f := irtest.Random(seed, 14)
		d := dom.New(f)
		forest := loops.New(f, d)
		irreducible += len(forest.Irreducible())
		for i, b := range forest.Order() {
			depth := 0
			for _, l := range forest.All {
				rest := irtest.Reach(b, l.Header)
				want := b == l.Header || slices.ContainsFunc(l.Latches, func(latch *ir.Block) bool { return rest[latch] })
				if l.Contains(b) != want || slices.Contains(l.Blocks(), b) != want {
					t.Fatalf("loop %v contains %v: want %v in\n%v", l.Header, b, want, f)
				}
				if want {
					depth++
				}
			}
			require.Equal(t, depth, forest.Depth(b))
			for _, s := range b.Succs() {
				if d.Dominates(s, b) {
					require.Contains(t, forest.Of(s).Latches, b)
				} else if slices.Index(forest.Order(), s) <= i {
					require.Contains(t, forest.Irreducible(), loops.Edge{From: b, To: s})
				}
			}
		}
		require.True(t, forest.Equal(loops.New(f, d)))
	}
	require.Positive(t, irreducible)
}
