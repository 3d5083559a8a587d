package iset_test

import (
	"fmt"

	"github.com/facet/facet/scop/iset"
)

// Which iteration of a loop nest is the last to write each element of A?
func Example() {
	writes := iset.MustParseMap("[n] -> { S[i, j] -> A[i + j] : 0 <= i < n and 0 <= j < n }")
	last, err := writes.Reverse().LexMax(iset.NewBudget(100_000))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(last)
	// Output:
	// [n] -> { A[i0] -> S[-1 + n, 1 - n + i0] : -1 + n <= i0 <= -2 + 2n; A[i0] -> S[i0, 0] : 0 <= i0 <= -2 + n }
}

func ExampleSet_Gist() {
	guard := iset.MustParseSet("[n] -> { [i] : 1 <= i < n }")
	loop := iset.MustParseSet("[n] -> { [i] : 0 <= i < n - 1 }")
	fmt.Println(guard.Gist(nil, loop))
	// Output: [n] -> { [i0] : i0 > 0 } <nil>
}

func ExamplePwAff_Mod() {
	next := iset.MustParsePwAff("{ [i] -> [(i + 1)] }").Mod(256)
	fmt.Println(next)
	fmt.Println(next.Gist(nil, iset.MustParseSet("{ [i] : 0 <= i < 100 }")))
	// Output:
	// { [i0] -> [(1 + i0 - 256*floor((1 + i0)/256))] }
	// { [i0] -> [(1 + i0)] } <nil>
}
