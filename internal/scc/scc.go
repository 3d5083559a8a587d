// Package scc finds the strongly connected components of a directed graph: the largest sets of
// vertices that all reach each other. Vertices are numbered from zero.
package scc

import "slices"

// PostOrder returns the components of the graph that has edges from each v to successors[v]. A
// component comes after all that it reaches. Vertices that are already in such an order stay in it.
//
// This is Tarjan's algorithm (1972), with a stack of its own so that depth has no limit. A
// depth-first search numbers the vertices as it meets them, and keeps them pending. The low of a
// vertex is the least number of a pending vertex that it reaches. If that is its own once the
// search leaves it, then it and all that became pending after it are a component. In 0 → 1 ⇄ 2
// the numbers are 1, 2, 3 and the lows 1, 2, 2, which gives {1, 2} and then {0}.
func PostOrder(successors [][]int) [][]int {
	const unvisited, placed = 0, -1
	type frame struct {
		vertex, number int
		edge           int // the next to follow
		height         int // the place of the vertex in pending
	}
	var (
		components [][]int
		path       []frame
		pending    []int
		count      int
	)
	low := make([]int, len(successors))
	members := make([]int, 0, len(successors)) // of all components, one after another
	enter := func(v int) {
		count++
		low[v] = count
		path = append(path, frame{vertex: v, number: count, height: len(pending)})
		pending = append(pending, v)
	}
	for root := range successors {
		if low[root] == unvisited {
			enter(root)
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			v := top.vertex
			if top.edge < len(successors[v]) {
				w := successors[v][top.edge]
				if low[w] == unvisited {
					enter(w) // the edge is looked at again on the way back
					continue
				}
				if low[w] != placed {
					low[v] = min(low[v], low[w])
				}
				top.edge++
				continue
			}
			if low[v] == top.number {
				start := len(members)
				members = append(members, pending[top.height:]...)
				pending = pending[:top.height]
				components = append(components, slices.Clip(members[start:]))
				for _, member := range members[start:] {
					low[member] = placed
				}
			}
			path = path[:len(path)-1]
		}
	}
	return components
}

// SourcesFirst groups items into components, given whether there is an edge between two of them.
// A component comes before all that it reaches, and otherwise the items keep their order.
func SourcesFirst[T any](items []T, edge func(from, to T) bool) [][]T {
	predecessors := make([][]int, len(items))
	for from := range items {
		for to := range items {
			if from != to && edge(items[from], items[to]) {
				predecessors[to] = append(predecessors[to], from)
			}
		}
	}
	left := PostOrder(predecessors)
	for _, component := range left {
		slices.Sort(component)
	}
	slices.SortFunc(left, func(a, b []int) int { return a[0] - b[0] })

	done := make([]bool, len(items))
	isReady := func(component []int) bool {
		isAwaited := func(v int) bool { return !done[v] && !slices.Contains(component, v) }
		return !slices.ContainsFunc(component, func(v int) bool { return slices.ContainsFunc(predecessors[v], isAwaited) })
	}
	groups := make([][]T, len(left))
	for i := range groups {
		next := slices.IndexFunc(left, isReady)
		for _, v := range left[next] {
			groups[i] = append(groups[i], items[v])
			done[v] = true
		}
		left = slices.Delete(left, next, next+1)
	}
	return groups
}
