package region_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/region"
	"github.com/facet/facet/ir/llvm"
)

func Example() {
	module, err := llvm.Parse("f.ll", []byte(`
define void @f(i1 %c) {
entry:
  br label %loop
loop:
  br i1 %c, label %if, label %exit
if:
  br i1 %c, label %then, label %latch
then:
  br label %latch
latch:
  br label %loop
exit:
  ret void
}`))
	if err != nil {
		log.Fatal(err)
	}
	f := module.Func("f")
	forest := loops.New(f, dom.New(f))
	never := func(*ir.Block) bool { return false }
	for chain := range region.New(f, forest, true).Chains(forest.Order(), never) {
		for _, piece := range chain {
			fmt.Println(piece.Entry, "=>", piece.Exit, piece.Blocks)
		}
	}
	// Output:
	// entry => loop [entry]
	// loop => exit [loop if then latch]
	// if => latch [if then]
	// latch => loop [latch]
	// then => latch [then]
}
