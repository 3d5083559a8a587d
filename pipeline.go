package facet

import (
	"slices"

	"github.com/facet/facet/callgraph"
	"github.com/facet/facet/inliner"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/transform"
	"github.com/facet/facet/passmgr"
)

type (
	modulePass = passmgr.Pass[*ir.Module]
	funcPass   = passmgr.Pass[*ir.Func]
	scopPass   = passmgr.Pass[*Scop]
)

// defaultPipeline has two phases. The walk cleans up and inlines across the module, callees first; only
// then are nests optimized, so that no helper is versioned before its callers have seen it. The second
// phase takes callers first, because a helper needs no work if no call of it is left.
func (o *optimizer) defaultPipeline() modulePass {
	nests := o.forEachScop(passmgr.Sequence(o.schedulePass(), o.codegenPass()))
	return passmgr.Compose("polly", func(m *passmgr.Manager, module *ir.Module) (bool, error) {
		order, err := o.walk(m, nil)
		if err != nil {
			return true, err
		}
		for _, f := range slices.Backward(order) {
			s := o.state(f)
			if s.unused = o.isUnused(f); !s.unused && hasBackEdge(f) {
				if _, err := nests.Apply(m, f); err != nil {
					return true, err
				}
			}
			o.settle(f)
			m.Invalidate(f, passmgr.Keep())
		}
		return len(order) > 0, nil
	})
}

// walk prepares the functions with loops, the roots, and what those call. It returns them, callees first.
func (o *optimizer) walk(m *passmgr.Manager, roots []*ir.Func) (order []*ir.Func, err error) {
	if o.selectFuncs(m, roots) == 0 {
		return nil, nil
	}
	working := func(f *ir.Func) bool { return o.funcs[f] != nil && o.funcs[f].selected && !o.funcs[f].failed }
	each := func(p funcPass) passmgr.Pass[*callgraph.SCC] { return passmgr.ForEachMember(passmgr.When(working, p)) }

	takeUp := passmgr.Compose("", func(m *passmgr.Manager, f *ir.Func) (bool, error) {
		if s := o.state(f); s.snapshot == nil { // or else the walk has come back to it
			s.phase, s.restored = "copy", false
			s.snapshot, order = workOnCopy(f), append(order, f)
			m.Invalidate(f, passmgr.Keep(passmgr.CallGraph))
		}
		return false, nil
	})
	prepare := o.phase("prepare", "polly-prepare", transform.Cleanup)
	inline := o.inlinePass(inliner.Options{
		Selective: true,
		Only: func(f *ir.Func) bool {
			if working(f) {
				o.begin("inline", f)
			}
			return working(f)
		},
		InLoop: func(f *ir.Func) bool { return o.state(f).inLoop },
	})
	unroll := o.phase("unroll", "polly-unroll", func(f *ir.Func) bool {
		removed := transform.UnrollSmallLoops(f)
		for _, pos := range removed {
			o.state(f).unrolled = append(o.state(f).unrolled, position(f, pos))
		}
		return len(removed) > 0
	})
	// Only callers in loops can gain from known effects.
	infer := passmgr.When(func(c *callgraph.SCC) bool {
		return !slices.ContainsFunc(c.Funcs(), func(f *ir.Func) bool { return !working(f) || !o.state(f).inLoop })
	}, inferPass())
	steps := passmgr.Sequence(each(passmgr.Sequence(takeUp, prepare)), inline, each(passmgr.When(hasBackEdge, unroll)), infer)
	wanted := func(c *callgraph.SCC) bool { return slices.ContainsFunc(c.Funcs(), working) }
	_, err = passmgr.ForEachSCC(passmgr.When(wanted, contained(o, (*callgraph.SCC).Funcs, steps))).Apply(m, m.Module())
	return order, err
}

// phase makes a pass of a transformation that is one phase of the default pipeline.
func (o *optimizer) phase(phase, name string, run func(*ir.Func) bool) funcPass {
	return plainPass(name, func(f *ir.Func) bool {
		o.begin(phase, f)
		return run(f)
	})
}

func (o *optimizer) inlinePass(options inliner.Options) passmgr.Pass[*callgraph.SCC] {
	options.Detect = o.Detect
	options.Detect.FullFunctions = o.Detect.FullFunctions || options.Selective
	options.Report = func(d inliner.Decision) {
		caller := o.state(d.Caller)
		caller.inlining = append(caller.inlining, InlineReport{position(d.Caller, d.Pos), d.Callee.Name(), d.Inlined, d.Reason})
		if d.Inlined {
			o.state(d.Callee).inlined, caller.callees = true, append(caller.callees, o.state(d.Callee))
		}
	}
	return inliner.Pass(options)
}
