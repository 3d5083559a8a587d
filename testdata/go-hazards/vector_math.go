package main

import (
	"fmt"
	"math"
)

// functionsOf must give the library's very bits in each lane.
func functionsOf(exp, log, tanh, cosh, square, round, xs []float64) {
	for i, x := range xs {
		exp[i] = math.Exp(x)
	}
	for i, x := range xs {
		log[i] = math.Log(x)
	}
	for i, x := range xs {
		tanh[i] = math.Tanh(x)
	}
	for i, x := range xs {
		cosh[i] = math.Cosh(x)
	}
	for i, x := range xs {
		square[i] = math.Pow(x, 2)
	}
	for i, x := range xs {
		round[i] = math.Round(x)
	}
}

func init() {
	cases["vector_math"] = func() {
		var xs []float64
		// Each place where a function changes its method or its range ends, with its neighbours.
		for _, edge := range []float64{
			0, 0x1p-1074, 0x1p-1022, 0x1p-28, 0.625, math.Sqrt2 / 2, 1, 21, 44.014845965556525, 45, 708.3964185322641, 709.436139303104,
			709.782712893384, 744.4400719213812, 745.1332191019411, 800, 1e10, math.MaxFloat64, math.Inf(1), math.NaN(),
			math.Float64frombits(0x7ff0000000000abc), 0.5, 2.5, 0x1p52, 0x1p-500, 0x1p-511, 0x1p-537, 0x1.6a09e667f3bcdp-538, 0x1p512,
		} {
			for step := -3; step <= 3; step++ {
				x := math.Float64frombits(math.Float64bits(edge) + uint64(step))
				xs = append(xs, x, -x)
			}
		}
		state := uint64(1)
		for i := range 60000 {
			state = state*6364136223846793005 + 1442695040888963407
			xs = append(xs, math.Float64frombits(state), float64(int64(state))/0x1p63*[]float64{1, 30, 760}[i%3])
		}
		for i := range 20000 { // whose squares are subnormal
			xs = append(xs, xs[len(xs)-1-2*i]*0x1p-514)
		}
		results := rows[float64](6, len(xs), 1)
		functionsOf(results[0], results[1], results[2], results[3], results[4], results[5], xs)
		for _, row := range results {
			hash := uint64(0)
			for _, y := range row {
				hash = (hash<<7 | hash>>57) + math.Float64bits(y)
			}
			fmt.Printf("%x\n", hash)
		}
	}
}
