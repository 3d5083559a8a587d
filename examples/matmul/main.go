// Matmul multiplies two matrices with the textbook loops, and prints the time and a checksum.
// Compare
//
//	go run ./examples/matmul
//	facet go run ./examples/matmul
package main

import (
	"fmt"
	"math"
	"time"
)

// multiply sets c to the product of a and b. All three are n by n, stored row after row.
func multiply(c, a, b []float64, n int) {
	for i := range n {
		for j := range n {
			sum := 0.0
			for k := range n {
				sum += a[i*n+k] * b[k*n+j]
			}
			c[i*n+j] = sum
		}
	}
}

func sample(n int, seed float64) []float64 {
	m := make([]float64, n*n)
	for i := range m {
		m[i] = math.Sin(seed * float64(i))
	}
	return m
}

// checksum changes if any bit of m does.
func checksum(m []float64) (hash uint64) {
	for _, x := range m {
		hash = hash*1099511628211 + math.Float64bits(x)
	}
	return hash
}

func main() {
	const n = 1000
	c, a, b := make([]float64, n*n), sample(n, 1), sample(n, 2)
	began := time.Now()
	multiply(c, a, b, n)
	fmt.Printf("%d x %d product in %v, checksum %016x\n", n, n, time.Since(began).Round(time.Millisecond), checksum(c))
}
