package passmgr_test

import (
	"context"
	"fmt"
	"log"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/passmgr"
)

func Example() {
	module, err := llvm.Parse("spin.ll", []byte(`
define void @spin(i1 %again) {
entry:
  br label %loop
loop:
  br i1 %again, label %loop, label %exit
exit:
  ret void
}`))
	if err != nil {
		log.Fatal(err)
	}

	registry := passmgr.NewRegistry()
	passmgr.Register(registry, passmgr.Pass[*ir.Func]{
		Name: "count-loops",
		Run: func(m *passmgr.Manager, f *ir.Func) (passmgr.Preserved, error) {
			fmt.Println(f.Name(), len(passmgr.Loops.Must(m, f).All))
			return passmgr.Unchanged(), nil
		},
	})
	pipeline, err := registry.Parse("cgscc(count-loops)")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pipeline.Name)
	if _, err := pipeline.Apply(passmgr.New(context.Background(), module), module); err != nil {
		log.Fatal(err)
	}
	// Output:
	// cgscc(function(count-loops))
	// spin 1
}
