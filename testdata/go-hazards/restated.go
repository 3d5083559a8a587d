package main

import "fmt"

// diffuse exchanges its slices, whose lengths differ, and hands both back.
func diffuse(now, next []float64, n, steps int) ([]float64, []float64) {
	for range steps {
		for y := 1; y < n-1; y++ {
			for x := 1; x < n-1; x++ {
				next[y*n+x] = 0.25 * (now[y*n+x-1] + now[y*n+x+1] + now[(y-1)*n+x] + now[(y+1)*n+x])
			}
		}
		now, next = next, now
	}
	return now, next
}

type strip struct{ cells []int32 }

// ripple rotates three pointers by way of a variable that lives on.
func ripple(old, now, next *strip, n, steps int) (*strip, *strip) {
	var spare *strip
	for ; steps != 0; steps-- {
		for x := 1; x < n-1; x++ {
			next.cells[x] = now.cells[x-1] + now.cells[x+1] - old.cells[x]
		}
		spare = old
		old = now
		now = next
		next = spare
	}
	return now, spare
}

// recolor may be given its own width among the cells.
func recolor(cells, rows, columns []int, width *int) {
	for i := range cells {
		cells[i] = rows[i / *width] + columns[i%*width] + 1
	}
}

// shade covers a part of the cells, and says where it stopped.
func shade(cells, columns []int32, from, to, width int) (i int, total int32) {
	for i = from; i < to; i++ {
		cells[i-from] += columns[i%width+10] * int32(i/width)
		total += cells[i-from]
	}
	return i, total
}

func interleave(out, planes []uint8, channels, h, w uint32) {
	for i := range channels * h * w {
		out[(i/w%h*w+i%w)*channels+i/(w*h)] = planes[i]
	}
}

func init() {
	cases["restated"] = func() {
		const n = 40
		for steps := range 8 {
			a, b := values[float64](n*n+3, 9), values[float64](n*n, 7)
			for _, next := range [][]float64{b, a, a[3:], b[:n*n-n-2]} {
				attempt(func() {
					now, next := diffuse(a, next, n, steps)
					fmt.Println(len(now), cap(now), len(next), cap(next), &now[0] == &a[0])
					digest(now)
				})
			}
			first := &strip{values[int32](n*n, 5)}
			now, spare := ripple(first, &strip{values[int32](n*n, 6)}, &strip{values[int32](n*n, 7)}, n*n, steps)
			fmt.Println(now == first, spare == first, spare == nil)
			digest(now.cells)
		}
		for _, width := range []int{1, 7, n, n*n + 1, 0, -1, -7} {
			cells := values[int](n*n, 9)
			attempt(func() { recolor(cells, values[int](n*n, 3), values[int](n*n, 5), &width) })
			cells[n] = width
			attempt(func() { recolor(cells, values[int](n*n, 3), values[int](n*n, 5), &cells[n]) })
			digest(cells)
			for _, ends := range [][2]int{{0, n * n}, {3, 5}, {13, 1000}, {-9, 500}, {5, 5}} {
				cells := values[int32](n*n, 9)
				attempt(func() { fmt.Println(shade(cells, values[int32](2*n*n, 5), ends[0], ends[1], width)) })
				digest(cells)
			}
		}
		attempt(func() { recolor(nil, nil, nil, nil) })
		for _, sizes := range [][3]uint32{{3, 20, 21}, {1, 1, 1}, {4, 0, 5}, {3, 1<<31 + 1, 2}, {16, 1<<16 + 1, 1 << 16}} {
			out := values[uint8](n*n, 9)
			attempt(func() { interleave(out, values[uint8](n*n, 200), sizes[0], sizes[1], sizes[2]) })
			digest(out)
		}
	}
}
