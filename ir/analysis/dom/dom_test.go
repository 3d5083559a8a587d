package dom_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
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

func TestPostDominatorsMatchSearch(t *testing.T) {
	returns := func(from, avoid *ir.Block) bool {
		for b := range irtest.Reach(from, avoid) {
			if len(b.Succs()) == 0 {
				return true
			}
		}
		return false
	}
	for seed := range uint64(1000) {
		f := irtest.Random(seed, 12)
		post := dom.NewPost(f)
		endless := slices.ContainsFunc(post.Order(), func(b *ir.Block) bool { return !returns(b, nil) })
		for _, a := range post.Order() {
			for _, b := range post.Order() {
				// An endless loop counts as one more way out.
				if got, want := post.Dominates(a, b), !returns(b, a); got != want && (got || !endless) {
					t.Fatalf("%v post-dominates %v: want %v in\n%v", a, b, want, f)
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
	require.Equal(t, len(succs)-1, dom.NewPost(f).Depth(f.Entry()))
}
