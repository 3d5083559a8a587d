package region_test

import (
	"fmt"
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
		for _, entry := range d.Order() {
			for _, exit := range d.Order() {
				blocks, r := irtest.Reach(entry, exit), tree.Between(entry, exit)
				if want := entry != exit && post.Dominates(exit, entry) && sealed(blocks, entry, d); want != (r != nil) {
					t.Fatalf("%v => %v is a region: want %v in\n%v", entry, exit, want, f)
				}
				if r == nil {
					continue
				}
				found++
				require.Len(t, r.Blocks(), len(blocks))
				larger := tree.Expand(r)
				for b := range blocks {
					require.True(t, r.Contains(b) && (larger == nil || larger.Contains(b)))
				}
			}
			for r := tree.Of(entry); r != nil; r = r.Parent {
				require.True(t, r.Contains(entry), "seed %d", seed)
				require.NotNil(t, tree.Between(r.Entry, r.Exit))
			}
		}
	}
	require.Greater(t, found, 1000)
}

func ExampleNew() {
	f := irtest.Graph([][]int{{1}, {2, 5}, {3, 4}, {4}, {1}, {}}) // an if in a loop
	tree := region.New(f, dom.New(f), dom.NewPost(f))
	for r := tree.Of(f.Blocks()[3]); r != nil; r = r.Parent {
		fmt.Println(r)
	}
	// Output:
	// b2 => b4
	// b1 => b5
	// b0 => <Function Return>
}
