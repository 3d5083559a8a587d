// Package grid has accessors and generic loops for another package to use.
package grid

import "errors"

type Grid struct {
	w, h int
	cell []float32
}

var Gain = [2]float32{1, 3}

func New(w, h int, cell []float32) *Grid { return &Grid{w, h, cell} }

func (g *Grid) Size() (w, h int)        { return g.w, g.h }
func (g *Grid) Row(y int) []float32     { return g.cell[y*g.w : (y+1)*g.w] }
func (g *Grid) Set(x, y int, v float32) { g.cell[y*g.w+x] = v }

func (g *Grid) At(x, y int) float32 {
	if x < 0 || x >= g.w || y < 0 || y >= g.h {
		fail("outside the grid")
	}
	return g.cell[y*g.w+x]
}

func fail(message string) { panic(errors.New(message)) }

func Double[S ~[]E, E ~int16 | ~float64](s S) {
	for i := range s {
		s[i] *= 2
	}
}

type Matrix[T ~int16 | ~float64] struct {
	N    int
	Data []T
}

func (m Matrix[T]) AddTransposed(other Matrix[T]) {
	for c := range m.N {
		for r := range m.N {
			m.Data[r*m.N+c] += other.Data[c*other.N+r]
		}
	}
}
