package callgraph_test

import (
	"fmt"

	"github.com/facet/facet/callgraph"
	"github.com/facet/facet/ir"
)

func Example() {
	module := ir.NewModule("example")
	define := func(name string) *ir.Func {
		f := module.NewFunc(name, ir.FuncType(ir.Void))
		ir.NewBuilder(f.NewBlock("entry")).Ret(nil)
		return f
	}
	call := func(from, to *ir.Func) *ir.Instr { return ir.BuilderBefore(from.Entry().Term()).Call(to) }
	start, even, odd := define("start"), define("even"), define("odd")
	call(start, even)
	call(even, odd)
	back := call(odd, even)

	graph := callgraph.New(module)
	for c := range graph.PostOrder() {
		fmt.Println(c)
		if c.Recursive() { // break the cycle, and the walk goes on with its pieces
			back.Erase()
			graph.Update(odd)
		}
	}
	// Output:
	// (even, odd)
	// (odd)
	// (even)
	// (start)
}
