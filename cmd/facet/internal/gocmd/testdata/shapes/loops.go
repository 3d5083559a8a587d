package main

import (
	"fmt"
	"image"
	"math"
	"sync"

	"shapes/grid"
)

func runningOffset(dst, src []float64, n, stride int) {
	at := 0
	for r := 0; r < n; r++ {
		from := r
		for c := 0; c < n; c++ {
			dst[at] += src[from]
			at++
			from += stride
		}
	}
}

func countDown(x, m []float64, n int) {
	for c := n - 1; c >= 0; c-- {
		for r := n - 1; r > 0; r-- {
			x[(r-1)*n+c] -= m[r*n+c] * x[r*n+c] / 1024
		}
	}
}

func stepTwo(dst, src []int32, n int) {
	for c := 0; c+1 < n; c += 2 {
		for r := 0; r <= n-1; r++ {
			dst[r*n+c], dst[r*n+c+1] = src[r*n+c+1], src[r*n+c]+dst[r*n+c]
		}
	}
}

func notEqual(dst, src []float64, n int) {
	for c := 0; c != n; c++ {
		for r := 0; r != n; r++ {
			dst[r*n+c] += src[c]
		}
	}
}

func triangle(dst, src []float64, n int) {
	for i := range n {
		for j := i; j < min(n, i+9); j++ {
			dst[j*n+i] += src[i*n+j]
		}
	}
}

func earlyCounters(m []int32, n int) (i, j int, total int32) {
	j = -7
	for ; i < n; i++ {
		for j = 0; j < n; j++ {
			m[j*n+i]++
			total += m[j*n+i]
		}
	}
	return
}

func cStyle(dst, src []int32, n int) {
	var i, j int
	for i = 0; i < n; i++ {
		for j = 0; j < n; j++ {
			dst[j*n+i] ^= src[j*n+i]
		}
	}
	for j = 0; j < n; j++ {
		dst[j]++
	}
}

func unrolled(dst, src []int32) int {
	i := 0
	for ; i+4 <= len(src); i += 4 {
		dst[i] += src[i]
		dst[i+1] += src[i+1]
		dst[i+2] += src[i+2]
		dst[i+3] += src[i+3]
	}
	for ; i < len(src); i++ {
		dst[i] += src[i]
	}
	return i
}

func skipping(dst, src []int32, n int) {
	for c := range n {
		for r := range n {
			if src[r*n+c]&3 == 0 {
				continue
			}
			switch {
			case r == c:
				dst[r*n+c] = 1
			case src[r*n+c] > 60:
				dst[r*n+c] += src[r*n+c] >> 2
			}
		}
	}
}

func labeled(dst, src []int32, n int) {
rows:
	for r := range n {
		for c := range n {
			if c > r {
				continue rows
			}
			dst[r*n+c] -= src[c*n+r]
		}
	}
}

func optionalBias(dst, src, bias []float32, n int) {
	for c := range n {
		for r := range n {
			v := src[r*n+c]
			if bias != nil {
				v += bias[c]
			}
			dst[r*n+c] += v
		}
	}
}

func pixels(dst, src []uint8, w, h int) {
	for y := range h {
		for x := range w {
			i := y*w*4 + x*4
			s, d := src[i:i+4:i+4], dst[i:i+4:i+4]
			gray := uint8((299*uint32(s[0]) + 587*uint32(s[1]) + 114*uint32(s[2])) / 1000)
			d[0], d[1], d[2] = gray, gray, gray
		}
	}
}

func halve(dst, src []int32, n int) {
	for y := range n {
		for x := range n {
			dst[y*n+x] += src[y/2*n+x/2] + int32(x%3)
		}
	}
}

func narrowIndex(dst, src []float32, n int32) {
	for c := int32(0); c < n; c++ {
		for r := int32(0); r < n; r++ {
			dst[r*n+c] *= src[r*n+c] / 64
		}
	}
}

func inPlace(dst, src []float64) {
	for i, v := range src {
		dst[i] = v*0.5 + 1
	}
}

func blocks(dst, src []float64, rows, cols, stride int) {
	for c := range cols {
		for r := range rows {
			dst[r*stride+c] += src[r*stride+c]
		}
	}
}

func advancing(dst, src []float64, n int) []float64 {
	for range n {
		for i := range n {
			dst[i] += src[i]
		}
		dst, src = dst[n:], src[n:]
	}
	if len(dst) > 0 {
		dst[0] = -1
	}
	return dst
}

func copyRows(dst, src []float64, n int) {
	for r := range n {
		copy(dst[r*n:(r+1)*n], src[r*n:])
		clear(dst[r*n : r*n+1])
	}
}

func sigmoid(x float32) float32 { return float32(1 / (1 + math.Exp(float64(-x)))) }

func mathCalls(dst, src []float64, n int) {
	for c := range n {
		for r := range n {
			v := src[r*n+c]
			dst[r*n+c] = math.Floor(math.Sqrt(v)*8) + math.Max(math.Abs(v-60), 9) + float64(sigmoid(float32(v/50)))
		}
	}
}

func clamp(v float32) uint8 {
	if v < 0 {
		return 0
	}
	if v > 255 {
		return 255
	}
	return uint8(v + 0.5)
}

func clamped(dst []uint8, src []float32, n int) {
	for x := range n {
		for y := range n {
			left := x - 1
			if left < 0 {
				left = 0
			}
			dst[y*n+x] = clamp(src[y*n+x]*4 - src[y*n+left])
		}
	}
}

func localClosure(dst, src []float64, n int) {
	at := func(r, c int) float64 { return src[r*n+c] }
	for c := range n {
		for r := range n {
			dst[r*n+c] += at(c, r)
		}
	}
}

func inClosure(m []int32, n int) (total int32) {
	func() {
		for c := range n {
			for r := range n {
				m[r*n+c] += 3
				total += m[r*n+c]
			}
		}
	}()
	return total
}

func workers(dst, src []float64, n int) {
	rows := make(chan int, n)
	for r := range n {
		rows <- r
	}
	close(rows)
	var running sync.WaitGroup
	for range 2 {
		running.Go(func() {
			for r := range rows {
				for c := range n {
					for k := range n {
						dst[r*n+c] += src[k*n+c] / 256
					}
				}
			}
		})
	}
	running.Wait()
}

func least(first int32, rest ...int32) int32 {
	for _, v := range rest {
		if v < first {
			first = v
		}
	}
	return first
}

func variadic(dst, src []int32, n int) {
	for c := 1; c < n; c++ {
		for r := 1; r < n; r++ {
			dst[r*n+c] = least(src[r*n+c], src[(r-1)*n+c], src[r*n+c-1])
		}
	}
}

func textDistance(d []int32, s, t string) int32 {
	n := len(t)
	for i := 1; i < len(s); i++ {
		for j := 1; j < n; j++ {
			cost := int32(1)
			if s[i] == t[j] {
				cost = 0
			}
			d[i*n+j] = min(d[(i-1)*n+j]+1, d[i*n+j-1]+1, d[(i-1)*n+j-1]+cost)
		}
	}
	return d[len(d)-1]
}

func histogram(data []uint8) (counts [256]int) {
	for _, b := range data {
		counts[b]++
	}
	return counts
}

func search(m []int32, n int) int {
	for r := range n {
		for c := range n {
			m[r*n+c] += 2
		}
		if m[r*n] > 100 {
			return r
		}
	}
	return -1
}

func checkedAt(m []int32, i int) (int32, error) {
	if i >= len(m) {
		return 0, fmt.Errorf("no element %d", i)
	}
	return m[i], nil
}

func failing(dst, src []int32, n int) error {
	for c := range n {
		for r := range n {
			v, err := checkedAt(src, r*n+c)
			if err != nil {
				return err
			}
			dst[r*n+c] += v
		}
	}
	return nil
}

var (
	width int
	field []float64
)

func packageVariables(by []float64) {
	for c := range width {
		for r := range width {
			field[r*width+c] -= by[c]
		}
	}
}

func arrays(m *[8][16]float32, weights [4]float32) (sums [16]float32) {
	for c := range m[0] {
		for r := range m {
			for _, w := range weights {
				m[r][c] += w * float32(r+c)
			}
			sums[c] += m[r][c]
		}
	}
	return sums
}

func scratch(dst, src []int32, n int) {
	for r := range n {
		var recent [40]int32
		for c := range n {
			recent[c] += src[r*n+c]
		}
		for c := range n {
			dst[c*n+r] = recent[n-1-c] + recent[39]
		}
	}
}

type point struct{ x, y float64 }

func (p point) minus(q point) point { return point{p.x - q.x, p.y - q.y} }
func (p *point) scale(by float64)   { p.x, p.y = p.x*by, p.y*by }

func structs(dst []float64, points []point) {
	for i, p := range points {
		for j := range points {
			d := p.minus(points[j])
			d.scale(0.5)
			dst[j*len(points)+i] = d.x*d.x + d.y*d.y
		}
	}
}

func complexes(dst []float64, waves []complex128) {
	for i, a := range waves {
		for j, b := range waves {
			dst[j*len(waves)+i] = real(a*b) - imag(a+b)
		}
	}
}

func threeLevels(cube [][][]int32, add []int32, n int) {
	for x := range n {
		for _, plane := range cube {
			for y := range n {
				plane[y][x] += add[y*n+x]
			}
		}
	}
}

func acrossPackages(dst, src *grid.Grid) {
	w, h := src.Size()
	for x := range w {
		for y := range h {
			dst.Set(x, y, dst.At(x, y)+src.Row(y)[x]*grid.Gain[1])
		}
	}
}

type shape struct{ rows, cols int }

type network struct {
	*shape
	weights []float32
}

func (n *network) nestedFields(dst, src []float32) {
	for c := 0; c < n.cols; c++ {
		for r := 0; r < n.rows; r++ {
			dst[r*n.cols+c] = n.weights[r*n.cols+c] * src[c]
		}
	}
}

func invert(img *image.RGBA) {
	for x := img.Bounds().Min.X; x < img.Bounds().Max.X; x++ {
		for y := img.Bounds().Min.Y; y < img.Bounds().Max.Y; y++ {
			i := img.PixOffset(x, y)
			img.Pix[i], img.Pix[i+1] = 255-img.Pix[i], 255-img.Pix[i+1]
		}
	}
}

//facet:off
func optedOut(dst, src []float64, n int) {
	for c := range n {
		for r := range n {
			dst[r*n+c] += src[c*n+r]
		}
	}
}
