// Go leaves these results to the processor: conversions that overflow, and the NaN that min and max pick.
package main

import (
	"fmt"
	"hash/fnv"
	"math"
)

type anyInteger interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64
}

func convertAll[I anyInteger, F float32 | float64](out []I, in []F, n int) {
	for c := range n {
		for r := range n {
			out[r*n+c] = I(in[r*n+c])
		}
	}
}

func leastAndGreatest[F float32 | float64](least, greatest, in []F, n int) {
	for c := range n {
		for r := range n {
			least[r*n+c] = min(in[r], in[c])
			greatest[r*n+c] = max(in[r], in[c])
		}
	}
}

const oddSide = 64

func oddFloats[F float32 | float64]() []F {
	odd := []float64{0, math.NaN(), math.Inf(1), 0.5, 200, 4e4, 7e4, 1 << 31, 3e9, 5e9, 1 << 63, 1e19, 1 << 64, 1e30}
	var all []F
	for len(all) < oddSide*oddSide {
		for _, x := range odd {
			all = append(all, F(x), F(-x))
		}
	}
	return all
}

func showConverted[I anyInteger]() {
	wide, narrow := make([]I, oddSide*oddSide), make([]I, oddSide*oddSide)
	convertAll(wide, oddFloats[float64](), oddSide)
	convertAll(narrow, oddFloats[float32](), oddSide)
	hash := fnv.New64a()
	fmt.Fprint(hash, wide, narrow)
	fmt.Println(wide[:28], hash.Sum64())
}

func showExtremes[F float32 | float64]() {
	least, greatest := make([]F, oddSide*oddSide), make([]F, oddSide*oddSide)
	leastAndGreatest(least, greatest, oddFloats[F](), oddSide)
	digest(least, greatest)
}

func init() {
	cases["out_of_range"] = func() {
		showConverted[int8]()
		showConverted[uint8]()
		showConverted[int16]()
		showConverted[uint16]()
		showConverted[int32]()
		showConverted[uint32]()
		showConverted[int64]()
		showConverted[uint64]()
		showExtremes[float32]()
		showExtremes[float64]()
	}
}
