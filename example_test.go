package facet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/facet/facet"
	"github.com/facet/facet/ir/llvm"
)

func ExampleOptimize() {
	// The inner loop runs down a column, against the order of memory.
	module, err := llvm.Parse("scale.ll", []byte(`
define void @scale(ptr %a) {
entry:
  br label %columns
columns:
  %j = phi i64 [0, %entry], [%j.next, %column.done]
  br label %rows
rows:
  %i = phi i64 [0, %columns], [%i.next, %rows]
  %cell = getelementptr inbounds [1024 x double], ptr %a, i64 %i, i64 %j
  %old = load double, ptr %cell
  %new = fmul double %old, 1.5
  store double %new, ptr %cell
  %i.next = add nsw i64 %i, 1
  %i.more = icmp slt i64 %i.next, 1024
  br i1 %i.more, label %rows, label %column.done
column.done:
  %j.next = add nsw i64 %j, 1
  %j.more = icmp slt i64 %j.next, 1024
  br i1 %j.more, label %columns, label %exit
exit:
  ret void
}`))
	if err != nil {
		log.Fatal(err)
	}
	report, err := facet.Optimize(context.Background(), module, facet.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range report.Scops {
		fmt.Println(s.Function, s.Depth, s.Optimized, s.Transformations[0])
	}
	// Output: scale 2 true interchanged
}
