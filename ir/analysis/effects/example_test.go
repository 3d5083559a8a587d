package effects_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/llvm"
)

func ExampleInfer() {
	module, err := llvm.Parse("f.ll", []byte(`
declare double @sqrt(double)
define double @f(double %x) {
  %root = call double @sqrt(double %x)
  ret double %root
}`))
	if err != nil {
		log.Fatal(err)
	}
	f := module.Func("f")
	effects.Infer([]*ir.Func{f})
	fmt.Println(effects.OfFunc(f).OnlyErrno())
	// Output: true
}
