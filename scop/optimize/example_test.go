package optimize_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/detect"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/optimize"
)

func ExampleRun() {
	// This clears a matrix column by column.
	module, err := llvm.Parse("clear.ll", []byte(`
define void @clear(ptr %a) {
entry:
  br label %column
column:
  %j = phi i64 [0, %entry], [%j.next, %latch]
  br label %row
row:
  %i = phi i64 [0, %column], [%i.next, %row]
  %cell = getelementptr inbounds [512 x float], ptr %a, i64 %i, i64 %j
  store float 0.0, ptr %cell
  %i.next = add nsw i64 %i, 1
  %rows = icmp slt i64 %i.next, 512
  br i1 %rows, label %row, label %latch
latch:
  %j.next = add nsw i64 %j, 1
  %columns = icmp slt i64 %j.next, 512
  br i1 %columns, label %column, label %exit
exit:
  ret void
}`))
	if err != nil {
		log.Fatal(err)
	}
	budget := iset.NewBudget(10_000_000)
	model, err := scop.Build(budget, detect.Find(module.Func("clear"), detect.Analyses{}, detect.Options{}).Regions[0])
	if err != nil {
		log.Fatal(err)
	}
	result, err := optimize.Run(budget, model, optimize.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Transformations)
	// Output: [interchanged vectorized]
}
