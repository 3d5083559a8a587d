package simd_test

import (
	"fmt"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/simd"
)

// A vector's square roots are exact. Its sines would come from another routine than the scalar ones.
func ExampleWidens() {
	b := ir.NewModule("example").Define("f", ir.Void, ir.F64)
	fmt.Println(simd.Widens(b.Intrinsic("sqrt", b.Param(0))), simd.Widens(b.Intrinsic("sin", b.Param(0))))
	// Output: true false
}
