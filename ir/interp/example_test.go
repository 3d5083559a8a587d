package interp_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/llvm"
)

func Example() {
	module, err := llvm.Parse("scale.ll", []byte(`
define void @scale(ptr %data, i64 %i, double %by) {
  %at = getelementptr double, ptr %data, i64 %i
  %old = load double, ptr %at
  %new = fmul double %old, %by
  store double %new, ptr %at
  ret void
}`))
	if err != nil {
		log.Fatal(err)
	}
	machine, err := interp.New(module, interp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	data := []float64{1, 2, 3}
	_, err = machine.Call("scale", interp.Slice(data), interp.Int(1), interp.Float(10))
	fmt.Println(data, err)
	_, err = machine.Call("scale", interp.Slice(data), interp.Int(3), interp.Float(10))
	fmt.Println(err)
	// Output:
	// [1 20 3] <nil>
	// scale.ll:4:3: invalid memory access: 8 bytes at offset 24 of an object of 24 bytes, in @scale at: %old = load double, ptr %at
}
