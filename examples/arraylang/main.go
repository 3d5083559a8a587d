// Arraylang is a whole compiler on top of facet, for a small language of arrays:
//
//	go run ./examples/arraylang -run go examples/arraylang/smooth.arr
//
// It parses the program (parse.go), builds IR (lower.go), optimizes that, and runs it in the interpreter, as Go, or as
// LLVM text through clang (backends.go). FACET_CLANG names a clang that is not called clang.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/facet/facet"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/target"
)

func main() {
	how := flag.String("run", "interp", "how to run the program: interp, go or llvm")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: arraylang [-run interp|go|llvm] FILE")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Stdout, flag.Arg(0), *how); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func compile(filename, source string) (*ir.Module, error) {
	prog, err := parse(filename, strings.NewReader(source))
	if err != nil {
		return nil, err
	}
	return lower(prog)
}

func run(ctx context.Context, out io.Writer, filename, how string) error {
	execute := map[string]backend{"interp": interpret, "go": runAsGo, "llvm": runAsLLVM}[how]
	if execute == nil {
		return fmt.Errorf("cannot run as %q: choose interp, go or llvm", how)
	}
	source, err := os.ReadFile(filename)
	if err != nil {
		return err
	}
	module, err := compile(filename, string(source))
	if err != nil {
		return err
	}

	var options facet.Options
	if how == "go" {
		// Go output has its own allocator and threads, and its own limits on vectors.
		machine := target.Go(runtime.GOARCH, true)
		options = facet.Options{Target: &machine, KeepRuntimeCalls: true}
	}
	report, err := facet.Optimize(ctx, module, options)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, s := range report.Scops {
		if s.Optimized {
			fmt.Fprintf(&text, "%s: %s\n", s.Position, strings.Join(s.Transformations, "; "))
		}
	}

	result, err := execute(ctx, module)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%sresult: %v\n", &text, result)
	return err
}
