package dom_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/internal/irtest"
)

func TestDominatorsMatchSearch(t *testing.T) {
	for seed := range uint64(2000) {
		f := irtest.Random(seed, 14)
		d, reachable := dom.New(f), irtest.Reach(f.Entry(), nil)
		for _, a := range f.Blocks() {
			without := irtest.Reach(f.Entry(), a)
			for _, b := range f.Blocks() {
				if want := reachable[b] && !without[b]; d.Dominates(a, b) != want {
					t.Fatalf("%v dominates %v: want %v in\n%v", a, b, want, f)
				}
			}
		}
	}
}

func TestLongChain(t *testing.T) {
	succs := make([][]int, 100_000)
	for i := range len(succs) - 1 {
		succs[i] = []int{i + 1, max(i/2, 1)}
	}
	f := irtest.Graph(succs)
	require.Equal(t, len(succs)-1, dom.New(f).Depth(f.Blocks()[len(succs)-1]))
}
