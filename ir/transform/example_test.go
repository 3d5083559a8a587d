package transform_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/ir/transform"
)

func ExampleCleanup() {
	module, err := llvm.Parse("f.ll", []byte(`
define i32 @f(i32 %a, i32 %b) {
entry:
  %least = alloca i32
  store i32 %a, ptr %least
  %less = icmp slt i32 %b, %a
  br i1 %less, label %then, label %done
then:
  store i32 %b, ptr %least
  br label %done
done:
  %result = load i32, ptr %least
  ret i32 %result
}`))
	if err != nil {
		log.Fatal(err)
	}
	f := module.Func("f")
	transform.Cleanup(f)
	fmt.Println(f)
	// Output:
	// define i32 @f(i32 %a, i32 %b) {
	// entry:
	//   %0 = call i32 @llvm.smin.i32(i32 %b, i32 %a)
	//   ret i32 %0
	// }
}
