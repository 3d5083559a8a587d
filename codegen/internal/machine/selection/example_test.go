package selection_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir/llvm"
)

func ExampleExpander_Address() {
	module, err := llvm.Parse("column.ll", []byte(`
define void @column(ptr %a, i64 %n, i64 %j) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %k, 1
  %row = mul i64 %next, %n
  %element = add i64 %row, %j
  %offset = shl i64 %element, 3
  %at = getelementptr i8, ptr %a, i64 %offset
  store i64 0, ptr %at
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}`))
	if err != nil {
		log.Fatal(err)
	}
	show := func(what string, terms []selection.Term) {
		fmt.Print(what, ":")
		for _, t := range terms {
			fmt.Printf(" +%d*%s", t.Scale, t.X.Ref())
			if t.Factor != nil {
				fmt.Print("*", t.Factor.Ref())
			}
		}
		fmt.Println()
	}
	f := module.Func("column")
	loop := selection.Prepare(f).All[0]
	store := loop.Header.Term().Prev().Prev()
	var expander selection.Expander
	address := expander.Address(store.Addr(), loop)
	_, step := expander.Recurrence(address.Running, loop)
	show("fixed", address.Fixed)
	show("running", address.Running)
	show("step", step.Terms)
	// Output:
	// fixed: +1*%a +8*%n +8*%j
	// running: +8*%k*%n
	// step: +8*%n
}
