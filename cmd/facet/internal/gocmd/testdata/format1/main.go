// The other Go and assembly files here are what facet gen -parallel wrote in format 1. They stand for the files that
// users have committed, so never generate them again.
package main

const step = 3

//facet:gen Columns
func columns[T int32 | float64](m []T, n int) {
	for c := range n {
		for r := range n {
			m[r*n+c] += step
		}
	}
}

type tally struct{ calls int }

//facet:gen Count
//go:norace
func (t *tally) count(n int) {
	for range n {
		t.calls++
	}
}

func main() {
	m, t := make([]int32, 100*100), new(tally)
	Columns(m, 100)
	t.Count(5)
	println(m[0]+m[len(m)-1], t.calls)
}
