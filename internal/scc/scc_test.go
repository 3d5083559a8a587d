package scc_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/scc"
)

func reaches(successors [][]int, from, to int) bool {
	seen := []int{from}
	for i := 0; i < len(seen); i++ {
		for _, w := range successors[seen[i]] {
			if !slices.Contains(seen, w) {
				seen = append(seen, w)
			}
		}
	}
	return slices.Contains(seen, to)
}

func TestComponentsAgainstReachability(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	vertices := []int{0, 1, 2, 3, 4, 5, 6, 7}
	for range 300 {
		successors := make([][]int, len(vertices))
		for range r.IntN(16) {
			from := r.IntN(len(vertices))
			successors[from] = append(successors[from], r.IntN(len(vertices)))
		}
		reversed := scc.SourcesFirst(vertices, func(from, to int) bool { return slices.Contains(successors[from], to) })
		slices.Reverse(reversed)
		for _, components := range [][][]int{scc.PostOrder(successors), reversed} {
			require.ElementsMatch(t, vertices, slices.Concat(components...))
			place := func(v int) int {
				return slices.IndexFunc(components, func(c []int) bool { return slices.Contains(c, v) })
			}
			for _, v := range vertices {
				for _, w := range vertices {
					require.Equal(t, reaches(successors, v, w) && reaches(successors, w, v), place(v) == place(w), successors)
					require.True(t, !reaches(successors, v, w) || place(w) <= place(v), successors)
				}
			}
		}
	}
}

func ExampleSourcesFirst() {
	edges := []string{"da", "ac", "ca"}
	fmt.Println(scc.SourcesFirst([]string{"a", "b", "c", "d"}, func(from, to string) bool { return slices.Contains(edges, from+to) }))
	// Output: [[b] [d] [a c]]
}
