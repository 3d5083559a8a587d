package dom_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/llvm"
)

func Example() {
	module, err := llvm.Parse("f.ll", []byte(`
define void @f(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  ret void
}`))
	if err != nil {
		log.Fatal(err)
	}
	f := module.Func("f")
	then, join := f.Blocks()[1], f.Blocks()[2]
	tree := dom.New(f)
	fmt.Println(tree.Idom(join), tree.Dominates(then, join))
	// Output: entry false
}
