package scev_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/scev"
	"github.com/facet/facet/ir/llvm"
)

func Example() {
	module, err := llvm.Parse("f.ll", []byte(`
define void @f(i32 %n, i32 %m) {
entry:
  br label %L
L:
  %i = phi i32 [ 0, %entry ], [ %next, %L ]
  %row = mul nsw i32 %i, %m
  %wraps = add i32 %row, 1
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %i, %n
  br i1 %more, label %L, label %exit
exit:
  ret void
}`))
	if err != nil {
		log.Fatal(err)
	}
	f := module.Func("f")
	tree := dom.New(f)
	forest := loops.New(f, tree)
	a, l := scev.New(f, tree, forest), forest.All[0]
	row := l.Header.FirstNonPhi()
	fmt.Println(a.Recurrence(a.Signed(row), l))
	fmt.Println(a.Signed(row.Next()))
	fmt.Println(a.BackedgeCount(l))
	// Output:
	// 0 %m true
	// signed32(#L*%m + 1)
	// max(0, %n)
}
