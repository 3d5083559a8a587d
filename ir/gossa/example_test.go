package gossa_test

import (
	"context"
	"fmt"
	"log"

	"github.com/facet/facet/ir/gossa"
)

// The package has one function:
//
//	func Scale(s []float64, by float64) (sum float64) {
//		for i := range s {
//			s[i] *= by
//			sum += s[i]
//		}
//		return sum
//	}
func Example() {
	pkgs, err := gossa.Load(context.Background(), gossa.Config{}, "./testdata/scale")
	if err != nil {
		log.Fatal(err)
	}
	nest, err := pkgs[0].Funcs[0].Loops[0].Instances[0].Lower()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(nest.Func.Name())
	for _, param := range nest.Func.Params {
		fmt.Print(param.Ref(), " ")
	}
	// Output:
	// Scale.loop
	// %s %s.len %s.cap %by %sum %sum.out
}
