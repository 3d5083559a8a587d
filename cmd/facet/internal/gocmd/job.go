package gocmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/facet/facet"
	"github.com/facet/facet/cmd/facet/internal/gocmd/fusion"
	"github.com/facet/facet/codegen/channels"
	"github.com/facet/facet/codegen/gosrc"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/gossa"
	"github.com/facet/facet/ir/target"
)

// A job optimizes one outermost loop.
type job struct {
	*optimizer
	fn            function
	options       facet.Options
	sites         []*site
	report        facet.Report
	blocked       []blockedLoop
	wasSpared     bool
	mayHavePixels map[*gossa.Loop]bool
}

// visit tries each instance of l but those whose outer loop has a kernel already, and then the
// loops inside l for those that failed.
func (j *job) visit(ctx context.Context, l *gossa.Loop, done []string) {
	left := len(l.Instances) == 0
	switch {
	case l.Err != nil:
		j.reject(l, l.Err)
	case left:
		j.reject(l, j.refusal(l, "Generic", "no loaded package instantiates this generic function"))
	}
	for _, instance := range l.Instances {
		name := instanceName(instance)
		if slices.Contains(done, name) || ctx.Err() != nil {
			continue
		}
		kernels, report, err := j.makeKernels(ctx, l, instance)
		if err != nil {
			j.reject(l, err)
		} else {
			j.adopt(l, instance, report)
		}
		if kernels == nil {
			left = true
			continue
		}
		if len(kernels) == 1 && j.prefersPixels(l, kernels[0]) {
			return
		}
		j.add(l, kernels...)
		done = append(slices.Clip(done), name)
		if kernels[0].composite && !j.reportOnly && (!j.frugal || j.profiled) {
			j.backUp(ctx, l.Inner, name)
		}
	}
	if left {
		for _, inner := range l.Inner {
			j.visit(ctx, inner, done)
		}
	}
}

// backUp gives kernels to one instance of the loops in the fallback of a composite kernel, so that they lose nothing
// if its check fails. The callees of that code have theirs already. A loop that is composite itself is passed over for its
// parts, so no statement is in more than two kernels.
func (j *job) backUp(ctx context.Context, loops []*gossa.Loop, name string) {
	for _, l := range loops {
		var kernels []*kernel
		if i := slices.IndexFunc(l.Instances, func(in *gossa.Instance) bool { return instanceName(in) == name }); i >= 0 {
			var report *facet.Report
			var err error
			kernels, report, err = j.makeKernels(ctx, l, l.Instances[i])
			j.adoptFaults(l, report, err)
		}
		if kernels == nil || kernels[0].composite {
			j.backUp(ctx, l.Inner, name)
		} else {
			j.add(l, kernels...)
		}
	}
}

func (j *job) add(l *gossa.Loop, kernels ...*kernel) {
	i := slices.IndexFunc(j.sites, func(s *site) bool { return s.loop == l })
	if i < 0 {
		i = len(j.sites)
		j.sites = append(j.sites, &site{fn: j.fn, loop: l})
	}
	j.sites[i].kernels = append(j.sites[i].kernels, kernels...)
}

// makeKernel returns no kernel and no error if the pipeline declines, which it explains in the report.
func (j *job) makeKernel(ctx context.Context, l *gossa.Loop, instance *gossa.Instance) (k *kernel, report *facet.Report, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			k = nil
			err = fmt.Errorf("%v", fault)
		}
	}()
	if err := cmp.Or(j.checkChosen(l), j.checkPlace(l), j.checkNames(l, instance)); err != nil {
		return nil, nil, err
	}
	vectors := hasAssembly(j.goarch) && !j.scalarOnly
	best, report, err := j.makeVariant(ctx, l, instance, vectors)
	if err != nil {
		return nil, nil, err
	}
	if best == nil {
		return nil, report, nil
	}
	k = &kernel{goarch: j.goarch, instance: instance, nest: best.nest, scalar: best, composite: best.worth.Composite}
	if vectors && !j.reportOnly {
		k.vector = best
		k.scalar = nil
	}
	if k.vector != nil && !j.frugal && instance.Guesses == nil {
		var second *facet.Report
		if k.scalar, second, err = j.makeVariant(ctx, l, instance, false); err != nil {
			return nil, nil, err
		}
		report.Errors = append(report.Errors, second.Errors...)
	}
	if err := cmp.Or(j.checkBuiltins(l, best.entry.Module()), j.checkSpared(l)); err != nil {
		return nil, nil, err
	}
	return k, report, nil
}

func (j *job) checkPrintable(l *gossa.Loop, v *variant, vectors bool) error {
	k := &kernel{nest: v.nest, scalar: v}
	if vectors {
		k = &kernel{goarch: j.goarch, nest: v.nest, vector: v}
	}
	err := gosrc.Check(k.printable("kernel"))
	if err == nil || errors.Is(err, gosrc.ErrInternal) {
		return err
	}
	return j.refusal(l, "NoGoForm", err.Error())
}

const guardChangesRounding = "this function is not optimized, because a guard would change which products the compiler fuses"

func (j *job) checkSpared(l *gossa.Loop) error {
	if j.rounding == nil || !j.rounding.spared[fusion.LineOf(j.fn.pkg.Source.Fset.Position(unlabeled(l.Stmt).Pos()))] {
		return nil
	}
	j.wasSpared = true
	return j.refusal(l, "Rounding", guardChangesRounding)
}

// checkChosen applies -only-func and -ignore-func to the function's name in Go, which is not that of its IR.
func (j *job) checkChosen(l *gossa.Loop) error {
	matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(j.fn.Name) }
	switch detect := j.options.Detect; {
	case len(detect.OnlyFuncs) > 0 && !slices.ContainsFunc(detect.OnlyFuncs, matches):
		return j.refusal(l, "Skipped", "the function does not match -only-func")
	case slices.ContainsFunc(detect.IgnoreFuncs, matches):
		return j.refusal(l, "Skipped", "the function matches -ignore-func")
	}
	return nil
}

func (j *job) lower(instance *gossa.Instance) (*gossa.Nest, error) {
	if j.rounding == nil {
		return instance.LowerFused(j.rule)
	}
	return instance.LowerFused(func(s gossa.Sum) gossa.Verdict {
		isOwn := j.fn.Decl != nil && !j.fn.hasLiteral() && j.fn.Decl.Pos() <= s.Pos && s.Pos < j.fn.Decl.End()
		return j.rounding.plain.Verdict(j.fn.pkg.Source.Fset, s, !isOwn)
	})
}

func (j *job) makeVariant(ctx context.Context, l *gossa.Loop, instance *gossa.Instance, vectors bool) (*variant, *facet.Report, error) {
	nest, err := j.lower(instance)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range nest.Func.Module().Funcs() {
		if j.rewritten[filepath.Dir(f.Pos.File)] {
			f.Attrs = f.Attrs.With(ir.Attr{Key: facet.OwnKernels, Quoted: true})
		}
	}
	j.mayHavePixels[l] = channels.MayApply(nest.Func.Module())
	return j.remembered(nest, fmt.Sprint(vectors), func() (*variant, *facet.Report, error) { return j.optimize(ctx, l, nest, vectors) })
}

// remembered calls optimize, unless the memo knows what that makes of a nest.
func (j *job) remembered(nest *gossa.Nest, kind string, optimize func() (*variant, *facet.Report, error)) (v *variant, report *facet.Report, err error) {
	shape, restoreNames := shapeOf(nest)
	shape = digest(shape, j.settings, j.goarch, kind, fmt.Sprint(j.options.Parallel, j.options.ForceParallel, j.frugal))
	if j.memo == nil || j.options.PerfMonitoring { // that needs the names
		restoreNames()
		v, report, err = optimize()
	} else {
		v, report, err = j.memo.variant(nest, shape, optimize)
	}
	if v != nil {
		v.shape = shape
	}
	return v, report, err
}

func (j *job) optimize(ctx context.Context, l *gossa.Loop, nest *gossa.Nest, vectors bool) (*variant, *facet.Report, error) {
	options := j.options
	machine := target.Go(j.goarch, vectors)
	options.Target = &machine
	options.Detect.OnlyFuncs = nil
	options.Detect.IgnoreFuncs = nil
	// The Go compiler vectorizes nothing, so even a single loop may gain.
	options.Detect.MinPerLoopInsts = cmp.Or(options.Detect.MinPerLoopInsts, 1)
	results, report, err := facet.Kernels(ctx, nest.Func.Module(), []*ir.Func{nest.Func}, options)
	if err != nil || results[0] == nil {
		return nil, report, err
	}
	v, err := newVariant(nest, results[0])
	if err != nil {
		return nil, nil, err
	}
	v.worth = worthOf(report.Scops[0])
	if !j.frugal { // most of those kernels are never printed
		err = j.checkPrintable(l, v, vectors)
	}
	return v, report, err
}
