package facet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/inliner"
	"github.com/facet/facet/internal/rounding"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
)

// An optimizer is one run on one module. Each of its parts knows only those before it.
type optimizer struct {
	options    *Options
	restraints *restraints
	bench      *workbench
	walker     *walker
	finder     *finder
	stages     *stages
	installer  *installer
	judge      *judge
}

func newOptimizer(options Options, mode searchMode) *optimizer {
	if options.Output == nil {
		options.Output = io.Discard
	}
	options.Detect.Budget = cmp.Or(options.Detect.Budget, options.Budget)
	o := &optimizer{options: &options, restraints: &restraints{}}
	o.bench = &workbench{options: o.options, jobs: map[*ir.Func]*job{}, enter: func(string, *ir.Func) {}}
	o.walker = &walker{options: o.options, bench: o.bench, restraints: o.restraints, funcs: map[*ir.Func]*walked{}}
	o.finder = newFinder(o.options, o.bench, mode)
	o.stages = &stages{o.options, o.bench, o.restraints}
	o.installer = &installer{bench: o.bench, finder: o.finder}
	o.judge = &judge{o.options, o.walker, o.finder, o.stages, o.installer}
	return o
}

// defaultPipeline has two phases. The walk cleans up and inlines across the module, callees first; only
// then are nests optimized, so that no helper is versioned before its callers have seen it. The second
// phase takes callers first, because a helper needs no work if no call of it is left.
func (o *optimizer) defaultPipeline() modulePass {
	plan := passmgr.Sequence(o.judge.schedulePass(), o.judge.comparePass())
	eachScop := o.judge.copiesLast(passmgr.Sequence(plan, o.stages.codegenPass()))
	nests := o.installer.contain(eachScop.Name, o.judge.restatePass(plan), eachScop, o.judge.installPass())
	return passmgr.Compose("polly", func(m *passmgr.Manager, _ *ir.Module) (bool, error) {
		if !o.walker.selectLooping(m, m.Module().Funcs()) {
			return false, nil
		}
		order, err := o.walker.walk(m)
		if err != nil {
			return true, err
		}
		for _, f := range slices.Backward(order) {
			if !o.walker.markIfUnused(f) && hasBackEdge(f) {
				if _, err := nests.Apply(m, f); err != nil {
					return true, err
				}
			}
			o.bench.settle(f)
			m.Invalidate(f, passmgr.Keep())
		}
		for _, f := range slices.Backward(order) {
			if o.walker.of(f).unused {
				inliner.DeleteIfUnused(m, f)
			}
		}
		o.installer.mergeKernels(m)
		return true, nil
	})
}

// kernelPipeline generates code for each of funcs as a whole, and puts it into results.
func (o *optimizer) kernelPipeline(funcs []*ir.Func, results []*codegen.Result) modulePass {
	return passmgr.Compose("kernels", func(m *passmgr.Manager, _ *ir.Module) (bool, error) {
		plan := passmgr.Sequence(o.judge.schedulePass(), o.judge.compareKernelPass(m, funcs))
		generate := contained(o.bench, justFunc, o.judge.kernelPass(plan))
		o.walker.selectCalled(funcs)
		if _, err := o.walker.walk(m); err != nil {
			return true, err
		}
		for i, f := range funcs {
			if !o.walker.worksOn(f) {
				continue
			}
			if _, err := generate.Apply(m, f); err != nil {
				return true, err
			}
			if pending := o.installer.pending(f); len(pending) > 0 && o.walker.worksOn(f) {
				results[i] = pending[0].code
				o.bench.job(f).kept = true // the result refers to the cleaned-up body
				if len(pending[0].parts) > 0 {
					noteBacking(pending[0])
				}
			}
		}
		return true, nil
	})
}

// forLLVM makes a pipeline's output ready for LLVM. It pins the rounding in each function that the pipeline changed or
// added, and gives generated code its run-time functions.
func (o *optimizer) forLLVM(pipeline modulePass) modulePass {
	lower := modulePass{Name: "polly-lower-runtime", Required: true, Run: func(_ *passmgr.Manager, module *ir.Module) (passmgr.Preserved, error) {
		return passmgr.Keep(), codegen.LowerRuntime(module)
	}}
	return passmgr.Compose(pipeline.Name, func(m *passmgr.Manager, module *ir.Module) (bool, error) {
		edits := map[*ir.Func]uint64{}
		for _, f := range module.Funcs() {
			edits[f] = f.Edits()
		}
		changed, err := pipeline.Apply(m, module)
		if err != nil {
			return changed, err
		}
		generated := false
		for _, f := range module.Funcs() {
			if o.options.lacks(f).Library == "" && codegen.LowerTemps(f) {
				o.bench.job(f).kept = true
				changed = true
			}
		}
		if !changed {
			return false, nil
		}
		for _, f := range module.Funcs() {
			job := o.bench.job(f)
			generated = generated || job.kept
			if job.kept || f.Edits() != edits[f] && !job.restored {
				rounding.Pin(f)
				m.Invalidate(f, passmgr.Keep())
			}
		}
		if generated {
			_, err = lower.Apply(m, module)
		}
		return true, err
	})
}

// run applies a pipeline, and writes the report.
func (o *optimizer) run(ctx context.Context, module *ir.Module, pipeline modulePass) (report *Report, err error) {
	if ctx == nil || module == nil {
		return nil, errors.New("the context or the module is nil")
	}
	defer func() {
		if p := recover(); p != nil {
			report = nil
			err = fmt.Errorf("internal error: %w", newFault(p))
		}
		for _, f := range module.Funcs() {
			o.bench.settle(f)
		}
	}()
	if err := o.checkInput(module); err != nil {
		return nil, err
	}
	o.restraints.instrumenter = instrumenterOf(module)
	hooks := o.options.Hooks
	if o.options.Detect.Verify {
		hooks = append(slices.Clip(hooks), o.finder.verifyHooks())
	}
	input := module.Funcs()
	m := passmgr.New(ctx, module, hooks...)
	if _, err := pipeline.Apply(m, module); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return account(m, input, o.bench, o.walker, o.finder), nil
}

func (o *optimizer) checkInput(module *ir.Module) error {
	if !o.options.Verified {
		return ir.Verify(module)
	}
	for _, f := range module.Funcs() {
		if err := ir.CheckFinished(f); err != nil {
			return err
		}
	}
	return nil
}
