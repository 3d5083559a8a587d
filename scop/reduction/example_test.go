package reduction_test

import (
	"fmt"
	"log"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/transform"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/detect"
	"github.com/facet/facet/scop/reduction"
)

// The loop is: for i < 100, *sum += a[i]. On floats, another order would round otherwise.
func ExampleFind() {
	b := ir.NewModule("example").Define("total", ir.Void, ir.Ptr, ir.Ptr)
	sum, a := b.Array(ir.F64, b.Param(0)), b.Array(ir.F64, b.Param(1))
	zero := ir.Int(ir.I64, 0)
	b.For(zero, ir.Int(ir.I64, 100), func(i ir.Value) { sum.Set(b.FAdd(sum.Get(zero), a.Get(i)), zero) })
	b.Ret(nil)
	transform.Cleanup(b.Func())
	s, err := scop.Build(nil, detect.Find(b.Func(), detect.Analyses{}, detect.Options{ProcessUnprofitable: true}).Regions[0])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(reduction.Find(s.Stmts[0], false)))
	fmt.Println(reduction.Find(s.Stmts[0], true)[0].Op)
	// Output:
	// 0
	// vector.reduce.fadd
}
