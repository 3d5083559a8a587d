package region_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/region"
	"github.com/facet/facet/ir/internal/irtest"
)

// sealed reports whether only entry can be branched to from outside the blocks.
func sealed(blocks map[*ir.Block]bool, entry *ir.Block, d *dom.Tree) bool {
	for b := range blocks {
		for _, p := range b.Preds() {
			if b != entry && d.Reachable(p) && !blocks[p] {
				return false
			}
		}
	}
	return true
}

func TestEveryRunOfAChainIsARegion(t *testing.T) {
	large := 0
	for seed := range uint64(1500) {
		f := irtest.Random(seed, 12)
		d := dom.New(f)
		forest := loops.New(f, d)
		if len(forest.Irreducible()) > 0 {
			continue
		}
		finder := region.New(f, forest, false)
		for chain := range finder.Chains(forest.Order(), func(*ir.Block) bool { return false }) {
			for first := range chain {
				for last := first; last < len(chain); last++ {
					r := region.Join(chain[first : last+1])
					reached := irtest.Reach(r.Entry, r.Exit)
					require.ElementsMatch(t, slices.Collect(maps.Keys(reached)), r.Blocks, "seed %d", seed)
					require.True(t, sealed(reached, r.Entry, d), "seed %d: %v", seed, r)
					again, ok := finder.Between(r.Entry, r.Exit)
					require.True(t, ok)
					require.Equal(t, r, again)
					if len(r.Blocks) > 1 {
						large++
					}
				}
			}
		}
	}
	require.Greater(t, large, 200)
}

func TestErrorPathsAreNoExits(t *testing.T) {
	f := irtest.Parse(`
define void @f(i1 %c) {
entry:
  br label %loop
loop:
  br i1 %c, label %latch, label %fail
latch:
  br i1 %c, label %loop, label %exit
fail:
  unreachable
exit:
  ret void
}`)
	forest := loops.New(f, dom.New(f))
	loop, fail, exit := f.Blocks()[1], f.Blocks()[3], f.Blocks()[4]
	for _, ignored := range []bool{false, true} {
		finder := region.New(f, forest, ignored)
		_, found := finder.Between(loop, exit)
		require.Equal(t, ignored, found)
		require.Equal(t, ignored, finder.OnErrorPath(fail))
	}
}
