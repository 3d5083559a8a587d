// Package facet optimizes the loop nests of an IR module: it finds the regions whose control flow and
// subscripts are affine (SCoPs), reorders them for caches, vector units and cores, and keeps the
// original behind a run-time check. Results stay the same to the bit.
//
// Build a module with package ir, or read one with ir/llvm, and call [Optimize].
package facet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
)

// An optimizer is the state of one run on one module.
type optimizer struct {
	Options
	report Report
	funcs  map[*ir.Func]*funcState
	// instrumenter names the tool, if any, for whose sake the module stays as it is.
	instrumenter string
	// searches caches each function's SCoPs, so that a schedule lasts from one scop(…) to the next.
	searches *passmgr.Analysis[*ir.Func, *search]
	// enter is called as each phase starts on a function. Tests make it fail.
	enter func(phase string, f *ir.Func)
}

// A funcState is what the optimizer knows about a function beyond its analyses.
type funcState struct {
	snapshot *snapshot // if the function may still have to be put back
	selected bool      // the default pipeline works on it
	inLoop   bool      // it is called, directly or not, from a loop
	inlined  bool      // some call of it was inlined
	unused   bool      // no call of it is left, and no other module can make one
	failed   bool      // an internal error has ended all work on it
	phase    string

	loops    []Position // as they were in the input
	unrolled []Position
	refusal  string            // why none of it was looked at
	search   *search           // the latest
	pending  []*codegen.Result // not yet wired in
	inlining []InlineReport
	callees  []*funcState // that were inlined into it
	// optimized is set once generated code is wired in, and restored once the snapshot is put back.
	optimized, restored bool
	// useful is set if its prepared body is part of an optimized function, its own or a caller's.
	useful bool
}

func (o *optimizer) state(f *ir.Func) *funcState {
	if o.funcs[f] == nil {
		o.funcs[f] = &funcState{}
	}
	return o.funcs[f]
}

func newOptimizer(options Options) *optimizer {
	if options.Output == nil {
		options.Output = io.Discard
	}
	options.Detect.Budget = cmp.Or(options.Detect.Budget, options.Budget)
	o := &optimizer{Options: options, funcs: map[*ir.Func]*funcState{}, enter: func(string, *ir.Func) {}}
	o.searches = &passmgr.Analysis[*ir.Func, *search]{Name: "SCoPs", Run: o.findScops}
	return o
}

// Optimize rewrites module in place and reports what happened to each loop. Under the default pipeline
// a function in which nothing is optimized stays exactly as it was, but for attributes that its callees'
// new code makes false.
//
// A loop that cannot be optimized is no error, and neither is a fault of facet's that could be confined
// to one function: both are in the report. An error means bad options, an invalid module, a failed pass
// or a cancelled context; the module should then be thrown away.
//
// Different modules may be optimized at the same time.
func Optimize(ctx context.Context, module *ir.Module, options Options) (*Report, error) {
	return newOptimizer(options).optimize(ctx, module)
}

func (o *optimizer) optimize(ctx context.Context, module *ir.Module) (*Report, error) {
	pipeline, err := o.pipeline()
	if err != nil {
		return nil, err
	}
	return o.run(ctx, module, pipeline)
}

// Validate reports what Optimize would find wrong with the options, the pipeline text included.
func (o Options) Validate() error {
	_, err := newOptimizer(o).pipeline()
	return err
}

func (o *optimizer) pipeline() (p passmgr.Pass[*ir.Module], err error) {
	if err := o.check(); err != nil {
		return p, err
	}
	if p = o.defaultPipeline(); o.Passes != "" {
		p, err = o.registry().Parse(o.Passes)
	}
	if !o.KeepRuntimeCalls {
		p = passmgr.Sequence(p, o.lowerRuntime())
	}
	return p, err
}

func (o *optimizer) run(ctx context.Context, module *ir.Module, pipeline passmgr.Pass[*ir.Module]) (report *Report, err error) {
	if module == nil {
		return nil, errors.New("the module is nil")
	}
	defer func() {
		if p := recover(); p != nil {
			report, err = nil, fmt.Errorf("internal error: %w", newFault(p))
		}
		for _, f := range module.Funcs() {
			if o.funcs[f] != nil {
				o.settle(f)
			}
		}
	}()
	if !o.Verified {
		if err := ir.Verify(module); err != nil {
			return nil, err
		}
	}
	o.instrumenter = instrumenterOf(module)
	m := passmgr.New(ctx, module, o.Hooks...)
	if _, err := pipeline.Apply(m, module); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return o.account(m), nil
}
