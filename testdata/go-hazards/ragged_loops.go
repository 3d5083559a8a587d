package main

// sparseRows may be given tables that lead out of its arrays, or its own result as a table.
func sparseRows(out, entries, dense, start, column []int, rows, n int) {
	for j := range n {
		for r := range rows {
			sum := 0
			for k := start[r]; k < start[r+1]; k++ {
				sum += entries[k] * dense[column[k]*n+j]
			}
			out[r*n+j] = sum % 5
		}
	}
}

// lastOfLists keeps a value from the last iteration that each list has.
func lastOfLists(out []float64, lists [][]float64, count []int, n int) {
	for r, trips := range count {
		for j := range n {
			sum, last := 0.0, -1.0
			for k := range trips {
				last = lists[r][k] * float64(j)
				sum += last
			}
			out[r*n+j] = sum - 3*last
		}
	}
}

func init() {
	cases["ragged_loops"] = func() {
		const n = 45
		for _, start := range [][]int{
			{0, 3, 3, 9, 12}, {5, 2, 7, 1, 12}, {0, 3, 3, 9, 13}, {-1, 3, 3, 9, 12}, {0, 3, 9}, {99, 99, -7, -7, -8}, {0, 0, 1 << 62, 0, -1 << 63},
		} {
			for _, stray := range []int{1, 6, -1} {
				out, column := values[int](4*n, 5), values[int](12, 6)
				column[10] = stray
				attempt(func() { sparseRows(out, values[int](12, 9), values[int](6*n, 9), start, column, 4, n) })
				attempt(func() { sparseRows(out, values[int](12, 9), values[int](6*n, 9), out, column, 4, n) })
				attempt(func() { sparseRows(out, values[int](12, 9), values[int](6*n, 9), start, out, 4, n) })
				digest(out)
			}
		}
		lists := [][]float64{values[float64](9, 1), nil, values[float64](2, 1), values[float64](5, 1)}
		for _, count := range [][]int{{9, 0, 2, 5}, {1, -4, 1, 3}, {9, 1, 2, 5}, {9, 0, 3, 5}, {0, 0, 0, 0, 0}, {1, 0, 1, 1, 1}} {
			out := values[float64](5*n, 1)
			attempt(func() { lastOfLists(out, lists, count, n) })
			digest(out)
		}
	}
}
