// Custompass adds an analysis and an SCC pass of its own to facet's pipeline. They find how deep the
// loops go in each function, counting those of the functions that it calls.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/facet/facet"
	"github.com/facet/facet/callgraph"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/passmgr"
)

const program = `
define void @clear(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %row = getelementptr inbounds [64 x double], ptr %a, i64 %i
  call void @clear_row(ptr %row)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @clear_row(ptr %row) {
entry:
  br label %loop
loop:
  %j = phi i64 [0, %entry], [%next, %loop]
  %cell = getelementptr inbounds double, ptr %row, i64 %j
  store double 0.0, ptr %cell
  %next = add nsw i64 %j, 1
  %more = icmp slt i64 %next, 64
  br i1 %more, label %loop, label %exit
exit:
  ret void
}`

// newDepthAnalysis returns the analysis of loop depth through calls. The manager sees which results it
// asks for, and so drops a caller's depth whenever a callee changes.
func newDepthAnalysis() *passmgr.Analysis[*ir.Func, int] {
	depth := &passmgr.Analysis[*ir.Func, int]{Name: "depth through calls", Equal: func(a, b int) bool { return a == b }}
	depth.Run = func(m *passmgr.Manager, f *ir.Func) (deepest int, _ error) {
		forest, graph := passmgr.Loops.Must(m, f), m.Graph()
		for in := range f.Instrs() {
			here := forest.Depth(in.Block())
			if callee := in.CalledFunc(); callee != nil && !callee.IsDecl() && graph.Node(callee).SCC() != graph.Node(f).SCC() {
				here += depth.Must(m, callee)
			}
			deepest = max(deepest, here)
		}
		return deepest, nil
	}
	return depth
}

// register makes print-depth<label=TEXT> a name in pipeline text.
func register(r *passmgr.Registry) {
	depth := newDepthAnalysis()
	passmgr.RegisterWith(r, "print-depth", func(params *passmgr.Params) (passmgr.Pass[*callgraph.SCC], error) {
		label := params.Text("label", "depth")
		return passmgr.Pass[*callgraph.SCC]{Run: func(m *passmgr.Manager, c *callgraph.SCC) (passmgr.Preserved, error) {
			for _, f := range c.Funcs() {
				fmt.Printf("%s: %s has %d loops of its own, and depth %d through calls\n",
					label, f.Name(), len(passmgr.Loops.Must(m, f).All), depth.Must(m, f))
			}
			return passmgr.Unchanged(), nil
		}}, nil
	})
}

func main() {
	module, err := llvm.Parse("clear.ll", []byte(program))
	if err != nil {
		log.Fatal(err)
	}
	options := facet.Options{
		Passes:   "cgscc(print-depth<label=before>),cgscc(polly-inline,print-depth<label=after>),scop(polly-opt-isl,polly-codegen)",
		Register: register,
		Hooks:    []passmgr.Hooks{passmgr.VerifyEach()},
	}
	options.Detect.FullFunctions, options.Detect.ProcessUnprofitable = true, true
	report, err := facet.Optimize(context.Background(), module, options)
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range report.Scops {
		fmt.Printf("%s: a SCoP of depth %d, optimized: %t\n", s.Function, s.Depth, s.Optimized)
	}
}
