package loops_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/llvm"
)

func Example() {
	module, err := llvm.Parse("f.ll", []byte(`
define void @f(i1 %c) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  br i1 %c, label %outer, label %exit
exit:
  ret void
}`))
	if err != nil {
		log.Fatal(err)
	}
	f := module.Func("f")
	for _, l := range loops.New(f, dom.New(f)).All {
		fmt.Println(l.Depth, l.Blocks(), l.Latch(), l.Exits())
	}
	// Output:
	// 1 [outer inner latch] latch [exit]
	// 2 [inner] inner [latch]
}
