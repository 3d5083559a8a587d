package facet

import (
	"slices"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/detect"
)

// copiesLast runs work on each SCoP of a function, but puts off those that are just copies of a callee's loops. Unless
// some other SCoP has got code by then, they are never planned: the calls stay, and the callees' kernels serve.
func (j *judge) copiesLast(work scopPass) funcPass {
	isNew := func(s *Scop) bool { return !j.mayKeepCalls(s.Owner()) || !j.isFromOneCall(s.region) }
	first := j.finder.eachScop(passmgr.When(isNew, passmgr.Sequence(stage("", j.partCalls), work)))
	rest := j.finder.eachScop(work)
	return passmgr.Compose(rest.Name, func(m *passmgr.Manager, f *ir.Func) (bool, error) {
		changed, err := first.Apply(m, f)
		if err != nil {
			return changed, err
		}
		copies := slices.DeleteFunc(j.finder.latest[f].all(), func(s *Scop) bool { return !s.Alive(m) })
		if len(copies) > 0 && len(j.installer.pending(f)) > 0 {
			return rest.Apply(m, f)
		}
		for _, s := range copies {
			s.shared = true
		}
		return changed, nil
	})
}

// mayKeepCalls reports whether the kernels of the callees of f are sure to do as well as those of their copies.
func (j *judge) mayKeepCalls(f *ir.Func) bool {
	chosen := j.options.Detect
	return !j.walker.of(f).needsCopies && !chosen.ProcessUnprofitable && len(chosen.OnlyFuncs)+len(chosen.IgnoreFuncs) == 0
}

// isFromOneCall reports whether all loops of r are one inlined nest, or the several nests of one callee.
func (j *judge) isFromOneCall(r *detect.Region) bool {
	if !j.isAllInlined(r) {
		return false
	}
	return isOneNest(r) || slices.ContainsFunc(j.walker.of(r.Func).callees, func(callee *ir.Func) bool {
		left := slices.Clone(j.walker.of(callee).loops)
		for _, l := range r.Loops {
			i := slices.Index(left, position(callee, l.Pos()))
			if i < 0 {
				return false
			}
			left = slices.Delete(left, i, i+1)
		}
		return true
	})
}

// partCalls gives up a row of calls that share no temporary, unless passes over the caller's memory are worth fusing.
func (j *judge) partCalls(_ *passmgr.Manager, s *Scop) error {
	r := s.region
	mayFuse := j.walker.fusesStreams() || j.walker.of(r.Func).fuses || slices.ContainsFunc(s.Model.Arrays, func(a *scop.Array) bool { return a.Local })
	if j.isAllInlined(r) && !isOneNest(r) && j.mayKeepCalls(r.Func) && !mayFuse {
		s.giveWay()
	}
	return nil
}

// mergeKernels lets the copies of a loop that did get code of their own share it, where that is the same.
func (in *installer) mergeKernels(m *passmgr.Manager) {
	for _, f := range codegen.Merge(in.installed) {
		m.Invalidate(f, passmgr.Keep(passmgr.CFG))
	}
	in.installed = nil
}
