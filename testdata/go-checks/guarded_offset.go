package main

// pack reads at an offset from a table, which only its guard keeps within the row.
func pack(best [][]int, weights, worths []int, capacity int) {
	for i := 1; i <= len(weights); i++ {
		for c := 0; c <= capacity; c++ {
			if weights[i-1] <= c {
				best[i][c] = max(worths[i-1]+best[i-1][c-weights[i-1]], best[i-1][c])
			} else {
				best[i][c] = best[i-1][c]
			}
		}
	}
}

func init() {
	cases["guarded_offset"] = func() {
		best := rows[int](41, 601, 1)
		pack(best, values[int](40, 50), values[int](40, 90), 600)
		digest(best...)
	}
}
