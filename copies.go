package facet

import (
	"slices"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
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

// partCalls gives up a row of calls that cannot beat its parts: they share no temporary, and no two nests could fuse.
func (j *judge) partCalls(_ *passmgr.Manager, s *Scop) error {
	r := s.region
	isLocal := func(a *scop.Array) bool { return a.Local }
	if !j.isAllInlined(r) || isOneNest(r) || !j.mayKeepCalls(r.Func) || j.walker.of(r.Func).fuses || slices.ContainsFunc(s.Model.Arrays, isLocal) {
		return nil
	}
	nests := slices.DeleteFunc(slices.Clone(r.Loops), func(l *loops.Loop) bool { return slices.Contains(r.Loops, l.Parent) })
	for i := range nests[1:] {
		if height(nests[i]) == height(nests[i+1]) && !j.areOfOneCallee(r.Func, nests[i], nests[i+1]) {
			return nil
		}
	}
	s.giveWay()
	return nil
}

// height counts the loops of the deepest nest that starts at l.
func height(l *loops.Loop) int {
	inner := 0
	for _, child := range l.Children {
		inner = max(inner, height(child))
	}
	return 1 + inner
}

func (j *judge) areOfOneCallee(f *ir.Func, a, b *loops.Loop) bool {
	return a.Pos() != b.Pos() && slices.ContainsFunc(j.walker.of(f).callees, func(callee *ir.Func) bool {
		own := j.walker.of(callee).loops
		return slices.Contains(own, position(callee, a.Pos())) && slices.Contains(own, position(callee, b.Pos()))
	})
}

// mergeKernels lets the copies of a loop that did get code of their own share it, where that is the same.
func (in *installer) mergeKernels(m *passmgr.Manager) {
	for _, f := range codegen.Merge(in.installed) {
		m.Invalidate(f, passmgr.Keep(passmgr.CFG))
	}
	in.installed = nil
}
