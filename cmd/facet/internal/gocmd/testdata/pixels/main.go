// Loops over pixels of four channels, whose subscripts and trip counts come from data.
package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"unsafe"
)

type picture struct {
	pix    []uint8
	stride int
}

type tap struct {
	at     int
	weight float64
}

func toByte(x float64) uint8 {
	n := int64(x + 0.5)
	if n < 0 {
		return 0
	} else if n > 255 {
		return 255
	}
	return uint8(n)
}

// premultiplied treats alpha apart, and skips the pixels that have none.
func premultiplied(to *picture, row int, line []uint8, taps [][]tap) {
	for x, list := range taps {
		var red, green, blue, alpha float64
		for _, t := range list {
			p := line[4*t.at : 4*t.at+4]
			cover := t.weight * float64(p[3])
			alpha += cover
			red += cover * float64(p[0])
			green += cover * float64(p[1])
			blue += cover * float64(p[2])
		}
		if alpha == 0 {
			continue
		}
		at := row*to.stride + 4*x
		to.pix[at+3] = toByte(alpha)
		to.pix[at] = toByte(red / alpha)
		to.pix[at+1] = toByte(green / alpha)
		to.pix[at+2] = toByte(blue / alpha)
	}
}

// spans has a counter that lives on.
func spans(to [][4]float64, from *picture, rows int, ends []int, taps []tap) (count int) {
	for y := range rows {
		for x := 1; x < len(ends); x++ {
			var sum [4]float64
			for _, t := range taps[ends[x-1]:ends[x]] {
				at := y*from.stride + t.at*4
				sum[0] += float64(float64(uint32(from.pix[at])*257) * t.weight)
				sum[1] += float64(float64(uint32(from.pix[at+1])*257) * t.weight)
				sum[2] += float64(float64(uint32(from.pix[at+2])*257) * t.weight)
				sum[3] += float64(float64(uint32(from.pix[at+3])*257) * t.weight)
			}
			if sum[0] > sum[3] {
				sum[0] = sum[3]
			}
			to[count] = sum
			count++
		}
	}
	return count
}

// watched reads a variable before and after each pixel, which may be a part of that pixel.
func watched(to []uint8, watch *uint8, from []uint8, places []int) (changes int) {
	for i, at := range places {
		before := *watch
		p := from[at : at+4]
		q := to[places[at]+4*i:]
		q[0], q[1], q[2], q[3] = p[0]/2+1, p[1]/2+1, p[2]/2+1, p[3]/2+1
		if *watch != before {
			changes++
		}
	}
	return changes
}

// tinted would read far beyond its table, but only if the data said that the table is so long.
func tinted(to, from, table []uint8, places []int) {
	const long = 1 << 30
	for i, at := range places {
		var tint uint8
		if n := places[at]; n >= long {
			tint = (*[long]uint8)(table[:n])[long-1]
		}
		p := from[at : at+4]
		q := to[4*i:]
		q[0], q[1], q[2], q[3] = p[0]/2+tint, p[1]/2+tint, p[2]/2+tint, p[3]/2+tint
	}
}

func attempt(work func()) {
	defer func() { fmt.Println(recover()) }()
	work()
}

func main() {
	const width, rows, outputs = 16, 3, 9
	random := rand.New(rand.NewPCG(1, 1))
	oddWeights := []float64{0, math.NaN(), math.Inf(1), -1e30, 1e9, 1e17}
	for trial := range 400 {
		memory := make([]uint8, 4*(width+outputs)*rows+8)
		for i := range memory {
			memory[i] = uint8(random.Uint32())
		}
		from := &picture{memory[: 4*width*rows : 4*width*rows], 4 * width}
		to := &picture{memory[len(from.pix):], 4 * outputs}
		var all []tap
		var lists [][]tap
		ends := []int{0}
		for range outputs {
			for range random.IntN(5) {
				all = append(all, tap{random.IntN(width), random.Float64() - 0.2})
			}
			ends = append(ends, len(all))
		}
		for x := range outputs {
			lists = append(lists, all[ends[x]:ends[x+1]])
		}
		sums := make([][4]float64, rows*outputs)
		victim := &all[random.IntN(len(all))]
		switch trial % 10 {
		case 0:
			victim.weight = oddWeights[random.IntN(len(oddWeights))]
		case 1:
			victim.at = []int{-1, width, width * rows, 1 << 61, 1<<61 - 1, math.MaxInt}[random.IntN(6)]
		case 2:
			to.pix = to.pix[:random.IntN(len(to.pix))]
			sums = sums[:random.IntN(len(sums))]
		case 3:
			from.pix = from.pix[:random.IntN(len(from.pix))]
		case 4:
			to.pix = memory[random.IntN(40):]
			from.pix = unsafe.Slice((*uint8)(unsafe.Pointer(&sums[0])), len(from.pix))
			copy(from.pix, memory)
		case 5:
			ends[1+random.IntN(outputs)] = random.IntN(2*len(all)) - 2
			to.pix = memory[random.IntN(40):]
		case 6:
			if trial%20 == 6 {
				to = nil
			}
		}
		attempt(func() { premultiplied(to, 1, from.pix[:min(4*width, len(from.pix))], lists) })
		attempt(func() { fmt.Println(spans(sums, from, rows, ends, all)) })
		fmt.Println(memory, sums)
	}
	to, from, places := make([]uint8, 400), make([]uint8, 4), make([]int, 100)
	fmt.Println("changes inside", watched(to, &to[8], from, places), "outside", watched(to, new(uint8), from, places))
	// The table comes after what is written, or its supposed length would overlap that.
	memory := make([]uint8, 401)
	tinted(memory[:400:400], []uint8{2, 4, 6, 8}, memory[400:], places)
	fmt.Println("tinted", memory[396:400])
}
