package inliner_test

import (
	"context"
	"fmt"
	"log"

	"github.com/facet/facet/inliner"
	"github.com/facet/facet/ir/llvm"
)

func ExampleRun() {
	module, err := llvm.Parse("clear.ll", []byte(`
define void @zero(ptr %a, i64 %i) {
  %p = getelementptr inbounds double, ptr %a, i64 %i
  store double 0.0, ptr %p
  ret void
}

define void @clear(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  call void @zero(ptr %a, i64 %i)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}`))
	if err != nil {
		log.Fatal(err)
	}
	decisions, err := inliner.Run(context.Background(), module, inliner.Options{Selective: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range decisions {
		fmt.Printf("%s: %s inlined=%t: %s\n", d.Pos, d.Callee.Name(), d.Inlined, d.Reason)
	}
	// Output: clear.ll:13:3: zero inlined=true: it has no loop and can be part of a SCoP
}
