package main

// Each function defines a size from another before its nest. Only in the first do the two stay related.

func related(a []int32, w, h int) {
	var half = 2 * w
	pitch := half<<1 + w
	for x := range w {
		for y := range h {
			a[y*pitch+x] += a[y*pitch+half+x]
		}
	}
}

func operandChanges(a []int32, w, h int) {
	pitch := 2 * w
	w--
	for x := range w {
		for y := range h {
			a[y*pitch+x] += int32(x)
		}
	}
}

func operandChangesThroughPointer(a []int32, w, h int) {
	p := &w
	pitch := 2 * w
	*p = 40
	for x := range w {
		for y := range h {
			a[y*pitch+x] ^= int32(y)
		}
	}
}

func operandIsShadowed(a []int32, w, h int) {
	pitch := w + h
	{
		w := 33
		for x := range w {
			for y := range h {
				a[y*pitch+x] *= 3
			}
		}
	}
}

func sizeChanges(a []int32, w, h int) {
	pitch := 2 * w
	pitch++
	for x := range w {
		for y := range h {
			a[y*pitch+x] -= int32(x)
		}
	}
}

func init() {
	cases["definitions"] = func() {
		w, h := size(300), size(200)
		a := values[int32](6*(w+h+40)*h, 100)
		for _, f := range []func([]int32, int, int){related, operandChanges, operandChangesThroughPointer, operandIsShadowed, sizeChanges} {
			f(a, w, h)
			digest(a)
		}
	}
}
