package intrinsic_test

import (
	"fmt"

	"github.com/facet/facet/ir/intrinsic"
)

func ExampleOf() {
	id := intrinsic.Of("llvm.smin.v4i32")
	fmt.Println(id, id == intrinsic.SMin, id.Has(intrinsic.Pure), id.Has(intrinsic.Writes))
	fmt.Println(intrinsic.Of("llvm.x86.rdtsc") == intrinsic.Other, intrinsic.Of("smin") == intrinsic.None)
	// Output:
	// smin true true false
	// true true
}
