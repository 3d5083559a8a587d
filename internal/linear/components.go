package linear

import "slices"

// Components groups 0..n-1 into the strongly connected components of a small graph, sources first,
// and otherwise in the order of their least members.
func Components(n int, edge func(from, to int) bool) [][]int {
	reach := make([][]bool, n)
	for i := range reach {
		reach[i] = make([]bool, n)
		for j := range n {
			reach[i][j] = i == j || edge(i, j)
		}
	}
	for via := range n {
		for i := range n {
			for j := 0; reach[i][via] && j < n; j++ {
				reach[i][j] = reach[i][j] || reach[via][j]
			}
		}
	}
	left := make([]int, n)
	for i := range left {
		left[i] = i
	}
	var groups [][]int
	for len(left) > 0 {
		source := left[slices.IndexFunc(left, func(i int) bool {
			return !slices.ContainsFunc(left, func(j int) bool { return reach[j][i] && !reach[i][j] })
		})]
		var group []int
		left = slices.DeleteFunc(left, func(i int) bool {
			if reach[i][source] {
				group = append(group, i)
			}
			return reach[i][source]
		})
		groups = append(groups, group)
	}
	return groups
}
