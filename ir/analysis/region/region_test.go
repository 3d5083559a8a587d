package region_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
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

func TestRegionsMatchSearch(t *testing.T) {
	found := 0
	for seed := range uint64(1500) {
		f := irtest.Random(seed, 12)
		d, post := dom.New(f), dom.NewPost(f)
		tree := region.New(f, d, post)
		bounds := func(entry, exit *ir.Block) bool {
			return entry != exit && post.Dominates(exit, entry) && sealed(irtest.Reach(entry, exit), entry, d)
		}
		for _, b := range d.Order() {
			var exits []*ir.Block // of the regions that b enters, smallest first
			for r := tree.Of(b); r != tree.Root; r = r.Parent {
				blocks := irtest.Reach(r.Entry, r.Exit)
				require.True(t, bounds(r.Entry, r.Exit) && blocks[b], "seed %d: %v", seed, r)
				require.Contains(t, r.Parent.Children, r)
				require.Len(t, r.Blocks(), len(blocks))
				for _, other := range d.Order() {
					require.Equal(t, blocks[other], r.Contains(other))
				}
				if r.Entry == b {
					exits = append(exits, r.Exit)
				}
			}
			// The region up to the nearest post-dominator is never a sequence.
			if exit := post.Idom(b); exit != nil && len(b.Succs()) > 1 && bounds(b, exit) {
				found++
				require.Equal(t, 0, slices.Index(exits, exit), "seed %d: %v", seed, b)
			}
		}
	}
	require.Greater(t, found, 500)
}
