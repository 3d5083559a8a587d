package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMultiply(t *testing.T) {
	c := make([]float64, 4)
	multiply(c, []float64{1, 2, 3, 4}, []float64{5, 6, 7, 8}, 2)
	assert.Equal(t, []float64{19, 22, 43, 50}, c)
}

func BenchmarkMultiply(b *testing.B) {
	for _, n := range []int{4, 64, 512} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			c, x, y := make([]float64, n*n), sample(n, 1), sample(n, 2)
			for b.Loop() {
				multiply(c, x, y, n)
			}
		})
	}
}
