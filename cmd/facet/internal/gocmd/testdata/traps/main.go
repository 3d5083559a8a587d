// Traps prints values that a careless rewriting of its loops would change.
package main

import (
	"fmt"
	"runtime"
	"testing"
)

func tenth[T ~float32 | ~float64]() float64 { return float64(T(0.1)) }

func rounded(o []float64) float64 {
	for i := range o {
		o[i] += tenth[float32]()
	}
	return o[0]
}

func wrapped[T ~int | ~int32](o []int) int {
	for i := range o {
		o[i] += int(uint8(T(300)))
	}
	return o[0]
}

func small[T ~int | ~int32](o []int) int {
	for i := range o {
		o[i] += int(T(3))
	}
	return o[0]
}

var counter int

func next(a []int, i int) int { a[i]++; return a[i] }
func up(a []int, i int) bool  { a[i]++; return true }
func count() int              { counter++; return 0 }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func order(o, a []int, c bool) {
	var x int
	for i := range o {
		o[i], _ = a[i], next(a, i)
	}
	fmt.Print(o[5], " ")
	for i := range o {
		o[i] = a[i] + bit(c && up(a, i))
	}
	fmt.Print(o[5], " ")
	for i := range o {
		x, y := a[i], next(a, i)
		if c {
			o[i] = x + y
		}
	}
	fmt.Print(o[5], " ")
	for i := range o {
		x, o[i] = a[i], next(a, i)
	}
	for i := range o {
		o[i], _ = counter, count()
	}
	fmt.Println(x, o[5])
}

func ordered(o, a []int) int {
	for i := range o {
		o[i] = next(a, i)
	}
	return o[5]
}

func ints() []int { return make([]int, 1000) }

func main() {
	fmt.Println(build(lookup{}, ints())[5], beforeGain[0])
	fmt.Println(rounded(make([]float64, 1000)), wrapped[int](ints()), small[int](ints()))
	order(ints(), ints(), true)
	fmt.Println(ordered(ints(), ints()), named(ints()))
	o := ints()
	fmt.Println(testing.AllocsPerRun(1, func() { bump(o) }))
}

func named(o []int) string {
	for i := range o {
		o[i] += 3
	}
	return func() string {
		pc, _, _, _ := runtime.Caller(0)
		return runtime.FuncForPC(pc).Name()
	}()
}
