package amd64_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/codegen/internal/machine/amd64"
	"github.com/facet/facet/ir/llvm"
)

// The tests of package gosrc run what this package selects, and compare it with the interpreter.
func ExampleCompile() {
	module, err := llvm.Parse("square.ll", []byte(`
define void @square(i64 %unused, ptr %p) {
  %x = load <8 x float>, ptr %p, align 4
  %y = fmul <8 x float> %x, %x
  store <8 x float> %y, ptr %p, align 4
  ret void
}`))
	if err != nil {
		log.Fatal(err)
	}
	code, err := amd64.Compile(module.Func("square"))
	if err != nil {
		log.Fatal(err)
	}
	for _, b := range code.Blocks {
		for _, in := range b.Instrs {
			fmt.Print(in.Op.Name, " ")
		}
	}
	fmt.Println(code.UsedArguments())
	// Output: MOVQ VMOVUPS VMULPS VMOVUPS [1]
}
