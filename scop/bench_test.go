package scop_test

import (
	"testing"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/detect"
)

// BenchmarkKernels detects and models every function of the C kernels once.
func BenchmarkKernels(b *testing.B) {
	var funcs []*ir.Func
	for _, path := range testkit.Glob(b, "c-kernels/*.c") {
		funcs = append(funcs, tidy(parse(b, testkit.CompileFile(b, path, testkit.Raw))).Funcs()...)
	}
	b.ReportAllocs()
	for b.Loop() {
		for _, f := range funcs {
			models(f, detect.Options{})
		}
	}
}
