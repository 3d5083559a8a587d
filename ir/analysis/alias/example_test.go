package alias_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/llvm"
)

func Example() {
	module, err := llvm.Parse("f.ll", []byte(`
define void @f(ptr %a) {
  %next = getelementptr i32, ptr %a, i64 1
  ret void
}`))
	if err != nil {
		log.Fatal(err)
	}
	f := module.Func("f")
	first, second := alias.Location{Ptr: f.Params[0], Size: 4}, alias.Location{Ptr: f.Entry().First(), Size: 4}
	a := alias.New(f)
	// Neighbours share no byte, but they lie in one object.
	fmt.Println(a.Alias(first, second) == alias.No, a.Disjoint(first, second))
	// Output: true false
}
