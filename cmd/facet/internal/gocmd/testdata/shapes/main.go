// Shapes runs loops written in the ways that real Go code writes them, at several sizes and with
// slices that are too short, and prints every result and panic.
package main

import (
	"fmt"
	"hash/fnv"
	"image"
	"regexp"
	"runtime/debug"

	"shapes/grid"
)

var state uint64

func fill[T ~uint8 | ~int16 | ~int32 | ~int | ~float32 | ~float64](count int) []T {
	data := make([]T, max(count, 0))
	for i := 0; i < len(data); i, state = i+1, state*6364136223846793005+1442695040888963407 {
		data[i] = T(float64(state>>40) / 16777259 * 120)
	}
	return data
}

var sourceLine = regexp.MustCompile(`(loops|grid)\.go:\d+`)

// try prints what work returns, or its panic, and then a hash of the data.
func try(name string, work func() any, data ...any) {
	defer func() {
		hash := fnv.New64a()
		fmt.Fprint(hash, data...)
		if p := recover(); p != nil {
			fmt.Println(name, "panic:", p, sourceLine.FindAllString(string(debug.Stack()), -1))
		}
		fmt.Printf("%s %x\n", name, hash.Sum64())
	}()
	fmt.Println(name, work())
}

func do(name string, work func(), data ...any) { try(name, func() any { work(); return "" }, data...) }

//facet:off
func main() {
	for _, n := range []int{0, 1, 5, 24, 37} {
		for short := range 2 {
			runAll(n, short)
		}
	}
}

//facet:off
func runAll(n, short int) {
	size := n*n - short
	x, y, z := fill[float64](size), fill[float64](n*n), fill[float64](n*n)
	f, g := fill[float32](size), fill[float32](n*n)
	k, l := fill[int32](size), fill[int32](n*n)
	pix, src := fill[uint8](4*size), fill[uint8](4*n*n)

	do("runningOffset", func() { runningOffset(x, y, n, n) }, x)
	do("countDown", func() { countDown(x, y, n) }, x)
	do("stepTwo", func() { stepTwo(k, l, n) }, k)
	do("notEqual", func() { notEqual(x, y, n) }, x)
	do("triangle", func() { triangle(x, y, n) }, x)
	try("earlyCounters", func() any { return fmt.Sprint(earlyCounters(k, n)) }, k)
	do("cStyle", func() { cStyle(k, l, n) }, k)
	try("unrolled", func() any { return unrolled(k, l) }, k)
	do("skipping", func() { skipping(k, l, n) }, k)
	do("labeled", func() { labeled(k, l, n) }, k)
	do("optionalBias", func() { optionalBias(f, g, nil, n); optionalBias(f, g, g[:n], n) }, f)
	do("pixels", func() { pixels(pix, src, n, n) }, pix)
	do("scratch", func() { scratch(k, l, n) }, k)
	do("halve", func() { halve(k, l, n) }, k)
	do("narrowIndex", func() { narrowIndex(f, g, int32(n)) }, f)
	do("inPlace", func() { inPlace(x, x); inPlace(x, y) }, x)
	do("blocks", func() { blocks(y, y[n/2:], n, n/2, n) }, y)
	try("advancing", func() any { return len(advancing(x, y, n)) }, x)
	do("copyRows", func() { copyRows(x, y, n); copyRows(y[min(1, n):], y, n-1) }, x, y)
	do("mathCalls", func() { mathCalls(x, y, n) }, x)
	do("clamped", func() { clamped(pix, g, n) }, pix)
	do("localClosure", func() { localClosure(x, y, n) }, x)
	try("inClosure", func() any { return inClosure(k, n) }, k)
	do("workers", func() { workers(y, z, n) }, y)
	do("variadic", func() { variadic(k, l, n) }, k)
	try("textDistance", func() any { return textDistance(k, string(src[:n]), string(src[n:2*n])) }, k)
	try("histogram", func() any { return histogram(src) })
	try("failing", func() any { return failing(l, k, n) }, l)
	try("search", func() any { return search(k, n) }, k)

	width, field = n, x
	do("packageVariables", func() { packageVariables(y) }, x)
	fixed := new([8][16]float32)
	try("arrays", func() any { return arrays(fixed, [4]float32{1, 2, 3, float32(n)}) }, fixed)
	do("arrays", func() { arrays(nil, [4]float32{}) })

	points := make([]point, n)
	for i := range points {
		points[i] = point{y[i], z[i]}
	}
	do("structs", func() { structs(x, points) }, x)
	waves := make([]complex128, n)
	for i := range waves {
		waves[i] = complex(y[i], z[i])
	}
	do("complexes", func() { complexes(x, waves) }, x)
	cube := make([][][]int32, 3)
	for i := range 3 * n {
		cube[i%3] = append(cube[i%3], fill[int32](n-short*(i/7%2)))
	}
	do("threeLevels", func() { threeLevels(cube, l, n) }, cube)

	a, b := grid.New(n, n, f), grid.New(n+short, n, g)
	do("acrossPackages", func() { acrossPackages(a, b) }, f)
	layer := &network{shape: &shape{n, n}, weights: g}
	do("nestedFields", func() { layer.nestedFields(f, g) }, f)
	rgba := &image.RGBA{Pix: pix, Stride: 4 * n, Rect: image.Rect(-2, -3, n-2, n-3)}
	do("invert", func() { invert(rgba) }, pix)
	small := fill[int16](size)
	do("generic", func() {
		grid.Matrix[float64]{N: n, Data: x}.AddTransposed(grid.Matrix[float64]{N: n, Data: y})
		grid.Matrix[int16]{N: n, Data: small}.AddTransposed(grid.Matrix[int16]{N: n, Data: fill[int16](n * n)})
	}, x, small)
	type unnameable float64
	own := fill[unnameable](size)
	do("generic", func() { m := grid.Matrix[unnameable]{N: n, Data: own}; m.AddTransposed(m) }, own)
	type list []unnameable
	do("generic", func() { grid.Double(list(own)) }, own)
	do("optedOut", func() { optedOut(x, y, n) }, x)
}
