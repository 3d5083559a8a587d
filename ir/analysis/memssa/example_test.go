package memssa_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/memssa"
	"github.com/facet/facet/ir/llvm"
)

func ExampleGraph_Clobber() {
	module, err := llvm.Parse("f.ll", []byte(`
define i8 @f(ptr noalias %a, ptr %b) {
  store i8 1, ptr %a
  store i8 2, ptr %b
  %x = load i8, ptr %a
  ret i8 %x
}`))
	if err != nil {
		log.Fatal(err)
	}
	f := module.Func("f")
	graph := memssa.New(dom.New(f), alias.New(f))
	load := graph.Of(f.Entry().Term().Prev())
	fmt.Println(load.Defining.Instr)
	fmt.Println(graph.Clobber(load).Instr)
	// Output:
	// store i8 2, ptr %b
	// store i8 1, ptr %a
}
