package region_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/ir/analysis/dom"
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
	tree, then := region.New(f, dom.New(f), dom.NewPost(f)), f.Blocks()[3]
	for r := tree.Of(then); r != nil; r = r.Parent {
		fmt.Println(r)
	}
	// Output:
	// if => latch
	// loop => exit
	// entry => <Function Return>
}
