package facet

import (
	"context"
	"errors"
	"fmt"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop/detect"
)

// Kernels is [Optimize] for a front end that writes the guard around the original code itself.
//
// It cleans up funcs and inlines into them, and then treats each as one SCoP and builds its fast version
// as a new function of the module. Nothing is wired in, and calls of the facet.* run-time functions are
// not lowered. A result is nil where the function was refused; the regions inside it are not tried.
func Kernels(ctx context.Context, module *ir.Module, funcs []*ir.Func, options Options) ([]*codegen.Result, *Report, error) {
	return newOptimizer(options).kernels(ctx, module, funcs)
}

func (o *optimizer) kernels(ctx context.Context, module *ir.Module, funcs []*ir.Func) ([]*codegen.Result, *Report, error) {
	if err := o.check(); err != nil {
		return nil, nil, err
	}
	if o.Passes != "" {
		return nil, nil, errors.New("kernels are made by the default pipeline only")
	}
	for i, f := range funcs {
		if f == nil || f.Module() != module || f.IsDecl() {
			return nil, nil, fmt.Errorf("function %d is not defined in the module", i)
		}
	}
	o.searches.Run = o.findWhole
	generate := contained(o, justFunc, o.visitScops(passmgr.Sequence(o.schedulePass(), o.codegenPass())))
	results := make([]*codegen.Result, len(funcs))
	report, err := o.run(ctx, module, passmgr.Compose("kernels", func(m *passmgr.Manager, _ *ir.Module) (bool, error) {
		_, err := o.walk(m, append([]*ir.Func{}, funcs...))
		for i, f := range funcs {
			s := o.state(f)
			if err == nil && s.selected && !s.failed {
				_, err = generate.Apply(m, f)
			}
			if len(s.pending) > 0 {
				results[i], s.optimized = s.pending[0], true // the result refers to the cleaned-up body
			}
		}
		return true, err
	}))
	if err != nil {
		return nil, nil, err
	}
	return results, report, nil
}

func (o *optimizer) findWhole(m *passmgr.Manager, f *ir.Func) (*search, error) {
	o.begin("detect", f)
	result := &detect.Result{Func: f}
	if region, rejection := detect.Whole(f, detectAnalyses(m, f), o.Detect); rejection != nil {
		result.Rejections = append(result.Rejections, rejection)
	} else {
		result.Regions = append(result.Regions, region)
	}
	found := o.newSearch(result, nil)
	found.result = nil // nothing inside is tried
	return found, nil
}
