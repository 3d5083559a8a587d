package facet

import (
	"errors"
	"fmt"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/optimize"
)

// stages has the passes that work on one SCoP, and leave its function as it is.
type stages struct {
	options    *Options
	bench      *workbench
	restraints *restraints
}

func (st *stages) schedulePass() scopPass { return stage("polly-opt-isl", st.schedule) }

func (st *stages) codegenPass() scopPass { return stage("polly-codegen", st.generate) }

func (st *stages) schedule(m *passmgr.Manager, s *Scop) error {
	if s.plan.Prediction != nil {
		return nil // it has been, to be compared with the region around it
	}
	f := s.Owner()
	st.bench.begin("schedule", f)
	m.Count("schedule.scops-processed", 1)
	o := st.options
	lacks := o.lacks(f)
	wantsThreads := o.Parallel || o.ForceParallel
	hasThreads := lacks.Threads == ""
	b := s.budget(scheduleSteps)
	if store, err := deps.FindOverlap(b, s.Model); err != nil {
		s.reject("scheduling", err)
		return nil
	} else if store != nil {
		s.declined = "the slices that are passed to an assembly function may overlap in part"
		return nil
	}
	result, err := optimize.Run(b, s.Model, optimize.Options{
		Target: o.targetOf(f), Force: o.Detect.ProcessUnprofitable, TileSizes: o.TileSizes,
		Parallel: wantsThreads && hasThreads, ForceParallel: o.ForceParallel && hasThreads,
		Reassociate: o.Reassociate, NoScratch: lacks.Library != "", General: s.generalModel(),
	})
	m.Count("steps.schedule", int(b.Used()))
	switch declined, isDeclined := errors.AsType[*optimize.Declined](err); {
	case isDeclined:
		s.declined = declined.Reason
	case errors.Is(err, optimize.ErrIllegal):
		return &fault{err.Error(), s.Model.String()}
	case err != nil:
		s.reject("scheduling", err)
	default:
		if err := result.Scop.CheckReachable(result.Gain, passmgr.Dominators.Must(m, f)); err != nil {
			s.reject("scheduling", err)
			return nil
		}
		s.plan = *result
		if wantsThreads && !hasThreads {
			s.plan.Transformations = append(s.plan.Transformations, "kept on one thread because "+lacks.Threads)
		}
	}
	return nil
}

func (st *stages) generate(m *passmgr.Manager, s *Scop) error {
	f := s.Owner()
	// A named pipeline gets here with any function, but these could not be put back after a fault.
	if s.declined = st.restraints.untouchable(f); s.declined != "" {
		return nil
	}
	return st.generateAnyway(m, s)
}

func (st *stages) generateAnyway(m *passmgr.Manager, s *Scop) error {
	f := s.Owner()
	st.bench.begin("codegen", f)
	m.Count("codegen.scops-processed", 1)
	o := st.options
	machine := o.targetOf(f)
	b := s.budget(codegenSteps)
	var others []codegen.Version
	for _, other := range s.others {
		others = append(others, codegen.Version{Scop: other.plan.Scop, Tree: other.plan.Tree, Gain: other.plan.Gain})
	}
	code, err := codegen.Generate(b, s.plan.Scop, s.plan.Tree, codegen.Options{
		Target: machine, Gain: s.plan.Gain, Others: others, PerfMonitoring: o.PerfMonitoring, Verify: o.VerifyCodegen, Lacks: o.lacks(f),
	})
	m.Count("steps.codegen", int(b.Used()))
	if invalid, ok := errors.AsType[*codegen.VerifyError](err); ok {
		return &fault{"invalid code: " + invalid.Err.Error(), err.Error()}
	} else if err != nil {
		s.reject("generating code for", err)
		return nil
	}

	st.bench.begin("cleanup", f)
	code.Tidy(o.LICM)
	funcs := append([]*ir.Func{code.Func}, code.Outlined...)
	st.bench.begin("verify", f)
	if bug := verify(funcs...); bug != nil {
		bug.details = fmt.Sprintf("%s\n%s\n%s", s.plan.Scop, s.plan.Tree, bug.details)
		return bug
	}
	s.code = code
	m.Count("codegen.scops", 1)
	m.Count("codegen.affine-loops", len(s.loops)-code.BoxedLoops)
	m.Count("codegen.generated-loops", code.AffineLoops)
	m.Count("codegen.boxed-loops", code.BoxedLoops)
	return nil
}
