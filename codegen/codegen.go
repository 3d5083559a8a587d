// Package codegen turns a model and a schedule into IR that runs behind a run-time check.
//
// [Generate] builds a new function aside, which hoists invariant values, checks the model's assumptions and runs the
// new loops. It returns false, having written nothing, if the check fails. [Install] then makes the original
// function try it first. [LowerRuntime] finishes a module that is to be compiled by LLVM.
package codegen

import (
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/codegen/internal/looptree"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/reduction"
	"github.com/facet/facet/scop/schedule"
)

// ErrStale reports a schedule that was made for another SCoP, or a model of code that has since changed.
var ErrStale = errors.New("the schedule or model does not match the code")

// Options configures Generate.
type Options struct {
	Target target.Target
	// Gain, if not nil, leaves the work to the original at the sizes for which it fails.
	Gain *scop.Gain
	// Others are tried in turn when the check fails, before the original.
	Others []Version
	// Verify makes Install verify the function that it changed, and adds the model, the loop tree and the function's
	// text to the error from any failed verification. New functions are always verified.
	Verify bool
	// PerfMonitoring makes Install add code that counts and times the runs of both versions, and prints them at exit
	// with the check that failed last.
	PerfMonitoring bool
	// Lacks makes Generate fail rather than write code that needs one of these. See [LacksOf].
	Lacks Lacks
}

// A Version is another model of the same region, with its order and its gain.
type Version struct {
	Scop *scop.Scop
	Tree *schedule.Tree
	Gain *scop.Gain
}

// A Result is generated code that nothing calls yet.
type Result struct {
	// Func takes Args, then a pointer to receive each of the model's LiveOuts. It reports whether it did the work.
	Func *ir.Func
	// Args are values of the original function.
	Args []ir.Value
	// Outlined lists the new functions that Func uses.
	Outlined []*ir.Func
	// Loops is the loop tree as text.
	Loops string
	// AffineLoops counts the generated loops, and BoxedLoops those kept inside statements.
	AffineLoops, BoxedLoops int
	Facts                   Facts
	// With PerfMonitoring, generated code calls Failed when a check fails. Its arguments are an index into Failures, and
	// FailureValues integers. Its body is empty, for Install or the front end to fill.
	Failed   *ir.Func
	Failures []Failure

	scop     *scop.Scop
	options  Options
	region   region
	label    string
	sizeTest *scop.Expr // nil if there is none that can run outside Func
	tester   *Result    // whose test of size stands for all versions
	edits    uint64     // of the original function
}

// Generate adds to the module functions that run the model's statements in the tree's order. It does not change the
// model's function, and on failure it leaves no function behind. It does not check that the order is legal.
func Generate(b *iset.Budget, s *scop.Scop, tree *schedule.Tree, options Options) (*Result, error) {
	if err := options.Target.Validate(); err != nil {
		return nil, fmt.Errorf("Options.Target: %w", err)
	}
	return generate(b, s, tree, options, ".facet")
}

func generate(b *iset.Budget, s *scop.Scop, tree *schedule.Tree, options Options, suffix string) (*Result, error) {
	s, err := s.Under(b, tree)
	if err != nil {
		return nil, err
	}
	s = s.Wrapping(runningValues(s)...)
	r := &Result{scop: s, options: options, region: newRegion(s), edits: s.Func.Edits(), BoxedLoops: s.BoxedLoops}
	if err := r.region.check(); err != nil {
		return nil, err
	}
	loops, err := buildLoops(b, s, tree)
	if err != nil {
		return nil, err
	}
	r.label = s.Func.Name() + " " + s.Entry.String()
	r.Loops = loopText(s, loops)
	looptree.Walk(loops.Body, func(n looptree.Node) {
		if f, ok := n.(*looptree.For); ok && !f.Once() {
			r.AffineLoops++
		}
	})
	complete := false
	defer func() {
		if !complete {
			r.Discard()
		}
	}()
	r.Func = r.newFunc(s.Func.Name()+suffix, ir.FuncType(ir.I1))
	r.tester = r
	otherwise, err := r.generateOtherwise(b, tree.Otherwise)
	if err != nil {
		return nil, err
	}
	finished := len(r.Outlined)
	if otherwise != nil {
		r.Failed = otherwise.Failed
		r.Failures = otherwise.Failures
	} else if options.PerfMonitoring {
		r.defineFailed()
	}
	if err := r.writeFrame(b, loops, otherwise); err != nil {
		return nil, err
	}
	for _, f := range slices.Delete(r.funcs(), 1, 1+finished) {
		for in := range f.Instrs() {
			if err := options.Lacks.check(in); err != nil {
				return nil, err
			}
		}
		describe(f, s)
	}
	if err := r.verify(r.funcs()...); err != nil {
		return nil, err
	}
	r.Facts = r.findFacts(loops)
	complete = true
	return r, nil
}

// runningValues returns the load of each integer reduction, whose updates a legal schedule may reorder.
func runningValues(s *scop.Scop) (loads []*scop.Op) {
	for _, stmt := range s.Stmts {
		if slices.ContainsFunc(stmt.Body, func(op *scop.Op) bool { return op.Kind == scop.Store && op.Type.IsInt() }) {
			for _, r := range reduction.Find(stmt, false) {
				loads = append(loads, r.Load)
			}
		}
	}
	return loads
}

// LoopTree returns, as text, the loops that Generate would write.
func LoopTree(b *iset.Budget, s *scop.Scop, tree *schedule.Tree) (string, error) {
	s, err := s.Under(b, tree)
	if err != nil {
		return "", err
	}
	loops, err := buildLoops(b, s, tree)
	if err != nil {
		return "", err
	}
	if tree.Otherwise == nil {
		return loopText(s, loops), nil
	}
	other, err := LoopTree(b, s, tree.Otherwise)
	return loopText(s, loops) + "otherwise\n" + other, err
}

// loopText prints loops with the source's names for the parameters.
func loopText(s *scop.Scop, loops *looptree.Tree) string {
	names := slices.Clone(s.Params)
	truths := map[int]bool{}
	for i, value := range s.ParamValues {
		truths[i] = value.Type == ir.I1
		if names[i] = value.String(); value.Op != scop.ExprValue {
			names[i] = "(" + names[i] + ")"
		}
	}
	return loops.Text(names, truths)
}

func buildLoops(b *iset.Budget, s *scop.Scop, tree *schedule.Tree) (*looptree.Tree, error) {
	scheduled := map[string]bool{}
	for _, name := range tree.Root.Stmts() {
		scheduled[name] = true
	}
	for _, stmt := range s.Stmts {
		domain := iset.Empty(stmt.Domain.Space())
		if scheduled[stmt.Name] {
			domain = tree.Domain.Get(stmt.Domain.Tuple())
		}
		delete(scheduled, stmt.Name)
		same, err := stmt.Domain.IsEqual(b, domain)
		if err != nil {
			return nil, err
		}
		if !same {
			return nil, fmt.Errorf("%w: the schedule has other instances of %s", ErrStale, stmt.Name)
		}
	}
	if len(scheduled) > 0 {
		return nil, fmt.Errorf("%w: the schedule has statements that the model lacks", ErrStale)
	}
	return looptree.Build(b, s, tree)
}

func (r *Result) funcs() []*ir.Func { return slices.Concat([]*ir.Func{r.Func}, r.Outlined) }

// Discard removes the new functions of a result that was not installed.
func (r *Result) Discard() {
	if r.Func == nil || len(r.Func.Uses()) > 0 {
		return
	}
	for _, f := range r.funcs() {
		if m := f.Module(); m != nil {
			m.RemoveFunc(f)
		}
	}
}

// A VerifyError reports that generated code is not valid IR, which is a fault of facet's.
type VerifyError struct {
	Err error
	// Details holds the model, the loop tree and the function as text, if Options.Verify was set.
	Details string
}

func (e *VerifyError) Error() string {
	return "generated code is invalid: " + e.Err.Error() + e.Details
}

func (e *VerifyError) Unwrap() error { return e.Err }

func (r *Result) verify(funcs ...*ir.Func) error {
	for _, f := range funcs {
		if err := ir.VerifyFunc(f); err != nil && r.options.Verify {
			return &VerifyError{err, fmt.Sprintf("\n\n%s\n%s\n%s", r.scop, r.Loops, f)}
		} else if err != nil {
			return &VerifyError{Err: err}
		}
	}
	return nil
}
