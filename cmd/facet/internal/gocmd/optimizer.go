package gocmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/facet/facet"
	"github.com/facet/facet/cmd/facet/internal/gocmd/fusion"
	"github.com/facet/facet/codegen/gosrc"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/gossa"
	"github.com/facet/facet/ir/target"
)

// An optimizer finds the outermost loops that can be made faster, and makes their kernels.
type optimizer struct {
	options    facet.Options
	goarch     string
	scalarOnly bool
	// reportOnly skips the variant for processors without vectors.
	reportOnly bool
	tests      map[string][]byte // the files that share the package's scope, if they are built
	// The compiler fuses as rounding shows, or as rule says, or else never.
	rounding *rounding
	rule     gossa.Fuser

	notices  []string   // what a build should say besides the report
	lowering sync.Mutex // gossa is not safe for concurrent use
}

// A function is a Go function with its package.
type function struct {
	*gossa.Func
	pkg *gossa.Package
}

// A site is a loop that gets a guard.
type site struct {
	fn      function
	loop    *gossa.Loop
	kernels []*kernel // one, or one for each instantiation that gains
	number  int
}

// distinctFuncs lists the functions of a package outside its tests. The variant of the package that its
// tests see and the one that its importers see may each have instantiations that the other lacks.
func distinctFuncs(variants []*gossa.Package) []function {
	var funcs []function
	index := map[token.Position]int{}
	for _, p := range variants {
		for _, fn := range p.Funcs {
			at := filePosition(p, fn.Loops[0].Stmt.Pos())
			if strings.HasSuffix(at.Filename, "_test.go") || isGenerated(p, fn) {
				continue
			}
			if i, seen := index[at]; !seen {
				index[at] = len(funcs)
				funcs = append(funcs, function{fn, p})
			} else {
				addInstances(funcs[i].Loops, fn.Loops)
			}
		}
	}
	return funcs
}

// addInstances gives loops the instances that only the same loops of another variant have.
func addInstances(loops, others []*gossa.Loop) {
	for i, l := range loops {
		for _, other := range others[i].Instances {
			if !slices.ContainsFunc(l.Instances, func(known *gossa.Instance) bool { return instanceName(known) == instanceName(other) }) {
				l.Instances = append(l.Instances, other)
			}
		}
		addInstances(l.Inner, others[i].Inner)
	}
}

func instanceName(instance *gossa.Instance) string { return fmt.Sprint(instance.TypeArgs) }

// isGenerated reports whether facet gen wrote the function.
func isGenerated(p *gossa.Package, fn *gossa.Func) bool {
	file := fileAt(p, fn.Loops[0].Stmt.Pos())
	return len(file.Comments) > 0 && strings.HasPrefix(file.Comments[0].List[0].Text, "// "+genMark)
}

func fileAt(p *gossa.Package, pos token.Pos) *ast.File {
	i := slices.IndexFunc(p.Source.Syntax, func(f *ast.File) bool { return f.FileStart <= pos && pos < f.FileEnd })
	return p.Source.Syntax[i]
}

// optimizeFuncs works on the functions side by side, and returns the results in their order. It fails only if ctx ends.
func (o *optimizer) optimizeFuncs(ctx context.Context, funcs []function) ([]*site, *facet.Report, error) {
	jobs := make([]job, len(funcs))
	var running errgroup.Group
	running.SetLimit(runtime.GOMAXPROCS(0))
	for i, fn := range funcs {
		jobs[i] = job{optimizer: o, fn: fn, options: o.options}
		if startsGoroutines(fn) || o.lacksThreads(fn) {
			jobs[i].options.Parallel = false
			jobs[i].options.ForceParallel = false
		}
		running.Go(func() error {
			for _, l := range fn.Loops {
				jobs[i].visit(ctx, l, nil)
			}
			return ctx.Err()
		})
	}
	if err := running.Wait(); err != nil {
		return nil, nil, err
	}
	var sites []*site
	report := &facet.Report{Version: facet.ReportVersion}
	for _, j := range jobs {
		sites = append(sites, j.sites...)
		report.Add(&j.report)
		if j.wasSpared {
			o.notices = append(o.notices, fmt.Sprintf("%s: %s", j.loopPosition(j.fn.Loops[0]), guardChangesRounding))
		}
	}
	for i, s := range sites {
		s.number = i + 1
	}
	if len(sites) > 0 && o.lacksThreads(sites[0].fn) {
		const advice = ` gets no threads until it imports _ "runtime", which may change the order in which packages are initialized`
		o.notices = append(o.notices, sites[0].fn.pkg.Source.PkgPath+advice)
	}
	return sites, report, nil
}

// lacksThreads reports whether threads are asked for, but the function's package cannot count the processors.
func (o *optimizer) lacksThreads(fn function) bool {
	return (o.options.Parallel || o.options.ForceParallel) && !fn.mayImport("runtime")
}

// startsGoroutines reports whether a function is parallel already, and needs no second layer.
func startsGoroutines(fn function) bool {
	if fn.Decl == nil {
		return false
	}
	for n := range ast.Preorder(fn.Decl) {
		switch n := n.(type) {
		case *ast.GoStmt:
			return true
		case *ast.CallExpr: // as in sync.WaitGroup and errgroup.Group
			if method, ok := n.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Go" {
				return true
			}
		}
	}
	return false
}

// A job optimizes one function.
type job struct {
	*optimizer
	fn        function
	options   facet.Options
	sites     []*site
	report    facet.Report
	wasSpared bool
}

// visit tries each instance of l but those whose outer loop has a kernel already, and then the
// loops inside l for those that failed.
func (j *job) visit(ctx context.Context, l *gossa.Loop, done []string) {
	s := &site{fn: j.fn, loop: l}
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
		k, err := j.makeKernel(ctx, l, instance)
		if err != nil {
			j.reject(l, err)
		}
		if k == nil {
			left = true
			continue
		}
		s.kernels = append(s.kernels, k)
		done = append(slices.Clip(done), name)
	}
	if len(s.kernels) > 0 {
		j.sites = append(j.sites, s)
	}
	if left {
		for _, inner := range l.Inner {
			j.visit(ctx, inner, done)
		}
	}
}

// makeKernel returns nil and no error if the pipeline declines, which it explains in the report.
func (j *job) makeKernel(ctx context.Context, l *gossa.Loop, instance *gossa.Instance) (k *kernel, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			k = nil
			err = fmt.Errorf("%v", fault)
		}
	}()
	if err := cmp.Or(j.checkChosen(l), j.checkPlace(l), j.checkNames(l, instance)); err != nil {
		return nil, err
	}
	vectors := j.goarch == "amd64" && !j.scalarOnly
	best, report, err := j.makeVariant(ctx, instance, vectors)
	if err != nil {
		return nil, err
	}
	if best == nil {
		j.adopt(l, instance, report)
		return nil, nil
	}
	k = &kernel{instance: instance, nest: best.nest, scalar: best}
	if vectors && !j.reportOnly {
		k.vector = best
		var second *facet.Report
		if k.scalar, second, err = j.makeVariant(ctx, instance, false); err != nil {
			return nil, err
		}
		report.Errors = append(report.Errors, second.Errors...)
	}
	if err := cmp.Or(j.checkBuiltins(l, k.nest), j.checkPrintable(l, k), j.checkSpared(l)); err != nil {
		return nil, err
	}
	j.adopt(l, instance, report)
	return k, nil
}

func (j *job) checkPrintable(l *gossa.Loop, k *kernel) error {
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
	j.lowering.Lock()
	defer j.lowering.Unlock()
	if j.rounding == nil {
		return instance.LowerFused(j.rule)
	}
	return instance.LowerFused(func(s gossa.Sum) gossa.Verdict {
		isOwn := j.fn.Decl != nil && !j.fn.hasLiteral() && j.fn.Decl.Pos() <= s.Pos && s.Pos < j.fn.Decl.End()
		return j.rounding.plain.Verdict(j.fn.pkg.Source.Fset, s, !isOwn)
	})
}

func (j *job) makeVariant(ctx context.Context, instance *gossa.Instance, vectors bool) (*variant, *facet.Report, error) {
	nest, err := j.lower(instance)
	if err != nil {
		return nil, nil, err
	}
	options := j.options
	machine := target.Go(j.goarch, vectors)
	options.Target = &machine
	options.PerfMonitoring = false
	options.Detect.OnlyFuncs = nil
	options.Detect.IgnoreFuncs = nil
	// The Go compiler vectorizes nothing, so even a single loop may gain.
	options.Detect.MinPerLoopInsts = cmp.Or(options.Detect.MinPerLoopInsts, 1)
	results, report, err := facet.Kernels(ctx, nest.Func.Module(), []*ir.Func{nest.Func}, options)
	if err != nil || results[0] == nil {
		return nil, report, err
	}
	v, err := newVariant(nest, results[0])
	return v, report, err
}
