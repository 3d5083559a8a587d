package facet

import (
	"slices"

	"github.com/facet/facet/callgraph"
	"github.com/facet/facet/inliner"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/transform"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop/detect"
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
			s.phase = "copy"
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

// isUnused reports whether inlining has left f without callers, here or in any other module.
func (o *optimizer) isUnused(f *ir.Func) bool {
	return o.state(f).inlined && (f.IsLocal() || f.Linkage == "linkonce_odr" || f.Linkage == "available_externally") && !f.Pinned() &&
		!slices.ContainsFunc(f.Uses(), func(use ir.Use) bool {
			user := o.funcs[use.User.Func()]
			return user == nil || !user.unused
		})
}

// selectFuncs marks the functions that the default pipeline works on, and returns their number. Without
// roots these are the ones that have loops, and all that is called from a loop. With roots they are the
// roots and all that those call.
func (o *optimizer) selectFuncs(m *passmgr.Manager, roots []*ir.Func) (count int) {
	var called []*ir.Func
	noteCalls := func(b *ir.Block) {
		for in := range b.Instrs() {
			if callee := in.CalledFunc(); callee != nil && !callee.IsDecl() {
				called = append(called, callee)
			}
		}
	}
	choose := func(f *ir.Func) bool {
		s := o.state(f)
		if s.refusal = untouchable(f); s.refusal == "" && !s.selected {
			s.selected = true
			count++
		}
		return s.selected
	}
	for _, f := range m.Module().Funcs() {
		if roots != nil || !hasBackEdge(f) {
			continue
		}
		forest := passmgr.Loops.Must(m, f)
		if len(forest.All) == 0 && len(forest.Irreducible()) == 0 {
			continue
		}
		if o.state(f).loops = loopPositions(f, forest.All); choose(f) {
			for _, l := range forest.Top {
				for _, b := range l.Blocks() {
					noteCalls(b)
				}
			}
		}
	}
	for called = append(called, roots...); len(called) > 0; called = called[1:] {
		if f := called[0]; !o.state(f).inLoop && choose(f) {
			o.state(f).inLoop = true
			for _, b := range f.Blocks() {
				noteCalls(b)
			}
		}
	}
	return count
}

// untouchable says why f must be left alone, or returns "".
func untouchable(f *ir.Func) string {
	switch {
	case f.Attrs.Has("optnone"):
		return "the function is marked optnone, as all are at -O0; compile with -O1 or higher"
	case f.Attrs.Has("presplitcoroutine"):
		return "the function is a coroutine; move the loop into a function of its own"
	case f.Attrs.Has(detect.OptimizedAttribute):
		return "the function has been optimized already"
	case slices.ContainsFunc(f.Blocks(), (*ir.Block).AddressTaken):
		return "the function takes the address of a label; move the loop into a function of its own"
	}
	return ""
}

// hasBackEdge reports whether an edge goes against the order of the blocks, as one of every cycle must.
func hasBackEdge(f *ir.Func) bool {
	seen := make([]bool, f.NumBlocks())
	for _, b := range f.Blocks() {
		seen[b.ID()] = true
		for _, next := range b.Succs() {
			if seen[next.ID()] {
				return true
			}
		}
	}
	return false
}
