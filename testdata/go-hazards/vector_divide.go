package main

import "math"

// meansOf divides sums of bytes, which vectors take for small numbers, by anything at all.
func meansOf(quotients, remainders, ninths []int, pixels []int8, divisor int) {
	for i := range quotients {
		sum := int(pixels[i])*int(pixels[i+1]) + int(pixels[i+2])
		quotients[i] = sum / divisor
		remainders[i] = sum % divisor
		ninths[i] = sum / 9
	}
}

// longMeans has sums that outgrow 32 bits.
func longMeans(means []int, samples []uint16, length, divisor int) {
	for i := range means {
		sum := 0
		for k := range length {
			sum += int(samples[i+k]) * 2
		}
		means[i] = sum/divisor + sum%7
	}
}

func quotientsOf(quotients, remainders, xs, ys []int32) {
	for i, x := range xs {
		if y := ys[i]; y != 0 {
			quotients[i] = x / y
			remainders[i] = x % y
		}
	}
}

func dividedBy(quotients, xs []int32, divisor int32) {
	for i, x := range xs {
		quotients[i] = x / divisor
	}
}

func init() {
	cases["vector_divide"] = func() {
		edges := []int32{0, 1, -1, 2, -2, 3, 7, -7, 46341, 1 << 24, 1<<24 + 1, math.MaxInt32, math.MaxInt32 - 1, math.MinInt32, math.MinInt32 + 1}
		var xs, ys []int32
		var pixels []int8
		for _, x := range edges {
			for _, y := range edges {
				xs, ys = append(xs, x), append(ys, y)
				pixels = append(pixels, int8(37*len(xs)))
			}
		}
		halves := rows[int32](2, len(xs), 1)
		quotientsOf(halves[0], halves[1], xs, ys)
		digest(halves...)
		for _, divisor := range edges[1:] {
			dividedBy(halves[0], xs, divisor)
			digest(halves[0])
		}
		wholes := rows[int](3, len(pixels)-2, 1)
		for _, divisor := range []int{1, 3, 49, -1, -5, math.MaxInt32, 1 << 31, 1<<32 + 2, math.MinInt64} {
			meansOf(wholes[0], wholes[1], wholes[2], pixels, divisor)
			digest(wholes...)
		}
		samples := make([]uint16, 41000)
		for i := range samples {
			samples[i] = uint16(i * i)
		}
		for _, length := range []int{5, 32700, 40000} {
			longMeans(wholes[0], samples, length, 3*length)
			digest(wholes[0])
		}
	}
}
