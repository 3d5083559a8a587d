package main

func sumPicked(out, in [][]float64, index []int, w int) {
	for x := range w {
		for k, row := range index {
			out[k][x] += in[row][x]
		}
	}
}

func spreadPicked(out, in [][]float64, index []int, w int) {
	for x := range w {
		for k, row := range index {
			out[row][x] = 0.5*out[row][x] + in[k][x]
		}
	}
}

// sumPresent skips the picks that lead nowhere, so that no check of the program's covers them.
func sumPresent(out, in [][]float64, index []int, w int) {
	for x := range w {
		for k, row := range index {
			if row >= 0 && row < len(in) && x < len(in[row]) {
				out[k][x] += in[row][x]
			}
		}
	}
}

// sumFrom goes through the rows from a start of its own to the end.
func sumFrom(out, in [][]float64, first []int, w int) {
	for x := range w {
		for r, start := range first {
			for k := start; k < len(in); k++ {
				out[r][x] += in[k][x]
			}
		}
	}
}

// sumBetween takes a slice between each two entries, which need not rise.
func sumBetween(out, in [][]float64, ends []int, w int) {
	for x := range w {
		for r := range len(ends) - 1 {
			for _, row := range in[ends[r]:ends[r+1]] {
				out[r][x] += row[x]
			}
		}
	}
}

func init() {
	cases["stray_rows"] = func() {
		const h, w = 12, 70
		for _, stray := range []int{3, h - 1, h, -1, 1 << 40} {
			for flaw := range 5 {
				out, in := rows[float64](h, w, 1), rows[float64](h, w, 1)
				index := []int{1, 7, 7, stray, 2, 9, 1, 8}
				switch flaw {
				case 1:
					in[5] = nil
				case 2:
					in[7] = in[7][:w-1]
				case 3:
					in[9] = out[1]
				case 4:
					out[7] = out[2]
				}
				for _, kernel := range []func(_, _ [][]float64, _ []int, _ int){sumPicked, spreadPicked, sumPresent, sumFrom} {
					attempt(func() { kernel(out, in, index, w) })
					digest(out...)
				}
				attempt(func() { sumBetween(out, in, []int{0, 2, 2, stray, h - 2, h}, w) })
				digest(out...)
			}
		}
	}
}
