package jscop_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/facet/facet/scop/jscop"
)

func Example() {
	s := product() // as from scop.Build
	file, err := jscop.Export(s, s.Schedule)
	if err != nil {
		log.Fatal(err)
	}
	// Clear all of the result first, and then run the product's last two loops the other way round.
	file = bytes.Replace(file, []byte("[i0, i1, 0, 0]"), []byte("[0, i0, i1, 0]"), 1)
	file = bytes.Replace(file, []byte("[i0, i1, 1, i2]"), []byte("[1, i0, i2, i1]"), 1)
	tree, err := jscop.Import(nil, s, file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(tree)
	// Output:
	// for { Z[i0, i1] -> [(i0)] }
	//   for { Z[i0, i1] -> [(i1)] }
	//     Z
	// for { U[i0, i1, i2] -> [(i0)] }
	//   for { U[i0, i1, i2] -> [(i2)] }
	//     for { U[i0, i1, i2] -> [(i1)] }
	//       U
}
