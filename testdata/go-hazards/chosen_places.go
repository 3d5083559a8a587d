package main

import "math"

// tally counts each point for its nearest centre, whose place may lie outside the counts.
func tally(counts []int, x, centres []float64, n, k, dims, first int) {
	for i := range n {
		best, least := first, math.Inf(1)
		for c := range k {
			far := 0.0
			for d := range dims {
				gap := x[i*dims+d] - centres[c*dims+d]
				far += gap * gap
			}
			if far < least {
				best, least = c, far
			}
		}
		counts[best]++
	}
}

// drift moves the winning centre, which the next search sees.
func drift(moved, x, centres []float32, n, k, dims int) {
	for i := range n {
		best, least := int32(0), float32(99)
		for c := range k {
			var far float32
			for d := range dims {
				gap := x[i*dims+d] - centres[c*dims+d]
				far += gap * gap
			}
			if far <= least {
				best, least = int32(c), far
			}
		}
		for d := range dims {
			moved[int(best)*dims+d] += 0.1 * x[i*dims+d]
		}
	}
}

func init() {
	cases["chosen_places"] = func() {
		const n, k, dims = 700, 12, 5
		x, centres := values[float64](n*dims, 1), values[float64](k*dims, 1)
		x[600*dims] = math.NaN()
		for _, first := range []int{0, -1, k - 1, k, 1 << 50} {
			for _, room := range []int{k, k - 1, 1, k + 1} {
				counts := make([]int, k+1)
				attempt(func() { tally(counts[:room], x, centres, n, k, dims, first) })
				digest(counts)
			}
		}
		points, all := values[float32](n*dims, 1), values[float32](2*k*dims, 1)
		for _, at := range []int{0, k * dims, k*dims - 1, k*dims + 1} {
			attempt(func() { drift(all[at:], points, all, n, k, dims) })
			attempt(func() { drift(all, points, all[at:], n, k, dims) })
			digest(all)
		}
	}
}
