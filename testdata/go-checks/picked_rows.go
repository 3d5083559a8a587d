package main

import "slices"

type pick struct {
	row    int
	weight float32
}

func blendPicked(out, in [][]float32, lists [][]pick, w int) {
	for x := range w {
		for r, list := range lists {
			var sum float32
			for _, p := range list {
				sum += in[p.row][x] * p.weight
			}
			out[r][x] = sum
		}
	}
}

func sparseTimesRows(out, dense [][]float32, entries []float32, start, column []int, n int) {
	for r := range out {
		for j := range n {
			var sum float32
			for k := start[r]; k < start[r+1]; k++ {
				sum += entries[k] * dense[column[k]][j]
			}
			out[r][j] += sum
		}
	}
}

func blendSliced(out, in [][]float32, picks []pick, start []int, w int) {
	for x := range w {
		for r := range out {
			var sum float32
			for _, p := range picks[start[r]:start[r+1]] {
				sum += in[p.row][x] * p.weight
			}
			out[r][x] += sum
		}
	}
}

func addToNearest(totals, points, centres [][]float64) {
	for _, p := range points {
		best, least := 0, 1e300
		for c, centre := range centres {
			far := 0.0
			for d := range p {
				gap := p[d] - centre[d]
				far += gap * gap
			}
			if far < least {
				best, least = c, far
			}
		}
		for d, v := range p {
			totals[best][d] += v
		}
	}
}

func init() {
	cases["picked_rows"] = func() {
		const h, w = 60, 503
		lists := make([][]pick, h)
		start := []int{0}
		for r := range h {
			for k := range r * 5 % 13 {
				lists[r] = append(lists[r], pick{(r + 7*k) % h, 1 / float32(k+3)})
			}
			start = append(start, start[r]+len(lists[r]))
		}
		out, in := rows[float32](h, w, 1), rows[float32](h, w, 1)
		blendPicked(out, in, lists, w)
		blendSliced(out, in, slices.Concat(lists...), start, w)
		sparseTimesRows(out, in, values[float32](start[h], 1), start, values[int](start[h], h), w)
		digest(out...)
		totals := rows[float64](h, 40, 1)
		addToNearest(totals, rows[float64](700, 40, 1), rows[float64](h, 40, 1))
		digest(totals...)
	}
}
