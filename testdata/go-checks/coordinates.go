package main

// blendFour reads around a place that is computed in single precision.
func blendFour(out, in []uint8, w, h, inW int, across, down float32) {
	for y := range h {
		for x := range w {
			fx, fy := float32(x)*across, float32(y)*down
			ix, iy := int(fx), int(fy)
			a, b := fx-float32(ix), fy-float32(iy)
			at := iy*inW + ix
			upper := (1-a)*float32(in[at]) + a*float32(in[at+1])
			lower := (1-a)*float32(in[at+inW]) + a*float32(in[at+inW+1])
			out[y*w+x] = uint8((1-b)*upper + b*lower)
		}
	}
}

// sawtooth has coordinates that outgrow 32 bits halfway along a row.
func sawtooth(out []float32, w, h, first int, step float32) {
	for y := range h {
		for x := range w {
			at := float32(first+x) * step
			out[y*w+x] += (at - float32(int(at)+y)) / (out[y*w+x] + 1)
		}
	}
}

func init() {
	cases["coordinates"] = func() {
		const w, h = 301, 40
		out := make([]uint8, w*h)
		blendFour(out, values[uint8]((2*w)*(2*h), 256), w, h, 2*w, 1.7, 1.3)
		digest(out)
		for _, first := range []int{0, 1<<31 - 150, -1<<31 - 150, 1 << 36} {
			teeth := values[float32](w*h, 1)
			sawtooth(teeth, w, h, first, 0.37)
			sawtooth(teeth, w, h, first, 1.43e7)
			digest(teeth)
		}
	}
}
