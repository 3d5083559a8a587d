package facet

import (
	"errors"
	"fmt"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/transform"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/detect"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/optimize"
	"github.com/facet/facet/scop/schedule"
)

// Dependences is the analysis of the dependences of a SCoP's Model.
var Dependences = &passmgr.Analysis[*Scop, *deps.Set]{Name: "dependences", Run: dependences}

func dependences(_ *passmgr.Manager, s *Scop) (*deps.Set, error) {
	return deps.Options{Reassociate: s.reassociate}.Compute(s.budget(scheduleSteps), s.Model)
}

// SetSchedule makes tree, which names the statements of Model, the order to generate code for. If it
// would break a dependence nothing changes, and the error is a [*deps.Violation].
func (s *Scop) SetSchedule(m *passmgr.Manager, tree *schedule.Tree) error {
	set, err := Dependences.Get(m, s)
	if err == nil {
		err = set.Check(s.budget(scheduleSteps), tree)
	}
	if err == nil {
		s.adopt(tree, "given schedule")
	}
	return err
}

// adopt takes a legal order for Model that came from outside, in place of all that the optimizer decided.
func (s *Scop) adopt(tree *schedule.Tree, origin string) {
	s.ordered, s.tree, s.transformations = s.Model, tree, []string{origin}
	s.gain, s.assumptions = nil, s.Model.Assumptions()
}

// reject gives s up because an activity, such as "scheduling", failed.
func (s *Scop) reject(activity string, err error) {
	s.rejection = &Rejection{Position: s.at, Kind: kindUnsupported, Message: activity + " this nest failed: " + err.Error()}
	if errors.Is(err, iset.ErrBudget) {
		s.rejection.Kind = kindBudget
		s.rejection.Message = activity + " this nest takes more steps than the budget allows; split the nest, or raise -budget"
	}
	if r, ok := errors.AsType[*detect.Rejection](err); ok {
		s.rejection = newRejection(s.Owner(), r)
	}
}

// stage makes a pass of a step that leaves the SCoP's function as it is.
func stage(name string, run func(*passmgr.Manager, *Scop) error) scopPass {
	return scopPass{Name: name, Run: func(m *passmgr.Manager, s *Scop) (passmgr.Preserved, error) {
		if err := run(m, s); err != nil || s.Alive(m) {
			return passmgr.Unchanged(), err
		}
		return passmgr.KeepAll(), nil // a change, so that the passes after this one are skipped
	}}
}

func (o *optimizer) schedulePass() scopPass {
	return stage("polly-opt-isl", func(m *passmgr.Manager, s *Scop) error {
		o.begin("schedule", s.Owner())
		b := s.budget(scheduleSteps)
		lacks := o.lacks(s.Owner())
		wantsThreads := o.Parallel || o.ForceParallel
		hasThreads := lacks.Threads == ""
		result, err := optimize.Run(b, s.Model, optimize.Options{
			Target: o.targetOf(s.Owner()), Force: o.Detect.ProcessUnprofitable, TileSizes: o.TileSizes,
			Parallel: wantsThreads && hasThreads, ForceParallel: o.ForceParallel && hasThreads,
			Reassociate: o.Reassociate, NoScratch: lacks.Library != "",
		})
		m.Count("steps.schedule", int(b.Used()))
		if err == nil {
			s.ordered, s.tree, s.transformations, s.gain = result.Scop, result.Tree, result.Transformations, result.Gain
			s.prediction = result.Prediction
			s.assumptions = result.Scop.Assumptions() // the optimizer may add its own
			if wantsThreads && !hasThreads {
				s.transformations = append(s.transformations, "kept on one thread because "+lacks.Threads)
			}
		} else if declined, ok := errors.AsType[*optimize.Declined](err); ok {
			s.declined = declined.Reason
		} else if errors.Is(err, optimize.ErrIllegal) {
			return &fault{err.Error(), s.Model.String()}
		} else {
			s.reject("scheduling", err)
		}
		return nil
	})
}

func (o *optimizer) codegenPass() scopPass {
	return stage("polly-codegen", func(m *passmgr.Manager, s *Scop) error {
		f := s.Owner()
		// A named pipeline gets here with any function, but these could not be put back after a fault.
		if s.declined = o.untouchable(f); s.declined != "" {
			return nil
		}
		o.begin("codegen", f)
		b, machine := s.budget(codegenSteps), o.targetOf(f)
		code, err := codegen.Generate(b, s.ordered, s.tree, codegen.Options{
			Target: machine, Gain: s.gain, PerfMonitoring: o.PerfMonitoring, Verify: o.VerifyCodegen, Lacks: o.lacks(f),
		})
		m.Count("steps.codegen", int(b.Used()))
		if invalid, ok := errors.AsType[*codegen.VerifyError](err); ok {
			return &fault{"invalid code: " + invalid.Err.Error(), err.Error()}
		} else if err != nil {
			s.reject("generating code for", err)
			return nil
		}
		o.begin("cleanup", f)
		funcs := append([]*ir.Func{code.Func}, code.Outlined...)
		for _, g := range funcs {
			transform.Cleanup(g)
			transform.LICM(g, transform.LICMOptions{KeepAddresses: machine.SimpleBackEnd})
		}
		o.begin("verify", f)
		if bug := verify(funcs...); bug != nil {
			bug.details = fmt.Sprintf("%s\n%s\n%s", s.ordered, s.tree, bug.details)
			return bug
		}
		s.code = code
		o.state(f).pending = append(o.state(f).pending, code)
		m.Count("codegen.scops", 1)
		m.Count("codegen.affine-loops", code.AffineLoops)
		m.Count("codegen.boxed-loops", code.BoxedLoops)
		return nil
	})
}

func (o *optimizer) hasNewCode(f *ir.Func) bool { return len(o.state(f).pending) > 0 }

func (o *optimizer) install(_ *passmgr.Manager, f *ir.Func) (passmgr.Preserved, error) {
	state := o.state(f)
	o.begin("install", f)
	if state.snapshot == nil {
		state.snapshot = takeSnapshot(f)
	}
	if err := codegen.Install(state.pending...); err != nil {
		return passmgr.Keep(), &fault{message: err.Error()}
	}
	if bug := verify(f); bug != nil {
		return passmgr.Keep(), bug
	}
	state.pending, state.optimized = nil, true
	o.settle(f)
	return passmgr.Keep(), nil
}

func (o *optimizer) lowerRuntime() modulePass {
	lower := modulePass{Name: "polly-lower-runtime", Required: true, Run: func(_ *passmgr.Manager, module *ir.Module) (passmgr.Preserved, error) {
		return passmgr.Keep(), codegen.LowerRuntime(module)
	}}
	return passmgr.When(func(*ir.Module) bool {
		for _, s := range o.funcs {
			if s.optimized {
				return true
			}
		}
		return false
	}, lower)
}
