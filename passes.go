package facet

import (
	"fmt"
	"io"
	"strings"

	"github.com/facet/facet/callgraph"
	"github.com/facet/facet/codegen"
	"github.com/facet/facet/inliner"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/transform"
	"github.com/facet/facet/passmgr"
)

// PassNames returns the names that [Options.Passes] can use, sorted, under the name of the adaptor that
// they run in: "module", "cgscc", "function", "loop" or "scop".
func PassNames() map[string][]string { return newOptimizer(Options{}).registry().Names() }

func (o *optimizer) registry() *passmgr.Registry {
	r := passmgr.NewRegistry()
	passmgr.RegisterAdaptor(r, "scop", o.forEachScop)

	passmgr.Register(r, o.defaultPipeline())
	passmgr.Register(r, inspect("verify", func(_ *passmgr.Manager, m *ir.Module) error { return ir.Verify(m) }))

	passmgr.RegisterWith(r, "polly-inline", func(p *passmgr.Params) (passmgr.Pass[*callgraph.SCC], error) {
		return o.inlinePass(inliner.Options{
			MaxCalleeSize: p.Int("max-callee", 0), MaxFuncGrowth: p.Int("max-function-growth", 0), MaxModuleGrowth: p.Int("max-module-growth", 0),
		}), nil
	})
	passmgr.Register(r, inferPass())

	for _, p := range []funcPass{
		plainPass("polly-prepare", transform.Cleanup),
		plainPass("polly-unroll", func(f *ir.Func) bool { return len(transform.UnrollSmallLoops(f)) > 0 }),
		plainPass("mem2reg", transform.Mem2Reg, passmgr.CFG),
		plainPass("instsimplify", transform.Fold, passmgr.CFG),
		plainPass("early-cse", transform.CSE, passmgr.CFG),
		plainPass("dce", transform.DCE, passmgr.CFG),
		plainPass("lcssa", transform.LCSSA, passmgr.CFG, passmgr.CallGraph),
		plainPass("simplifycfg", transform.SimplifyCFG),
		plainPass("loop-simplify", transform.SimplifyLoops),
		inspect("verify", func(_ *passmgr.Manager, f *ir.Func) error { return ir.VerifyFunc(f) }),
		printer(o.Output, "print<polly-detect>", func(m *passmgr.Manager, f *ir.Func) (string, error) {
			return o.searchOf(m, f).result.String(), nil
		}),
		printer(o.Output, "print<polly-function-scops>", o.describeModels),
	} {
		passmgr.Register(r, p)
	}

	passmgr.RegisterWith(r, "licm", licmPass)

	passmgr.Register(r, o.schedulePass())
	passmgr.Register(r, o.codegenPass())
	passmgr.Register(r, stage("polly-export-jscop", o.exportJSCoP))
	passmgr.Register(r, stage("polly-import-jscop", o.importJSCoP))
	passmgr.Register(r, printer(o.Output, "print<polly-dependences>", func(m *passmgr.Manager, s *Scop) (string, error) {
		set, err := Dependences.Get(m, s)
		if err != nil {
			return fmt.Sprintf("No dependences known for %s: %v\n", s, err), nil
		}
		return fmt.Sprintf("Dependences of %s:\n%s", s, set), nil
	}))
	passmgr.Register(r, printer(o.Output, "print<polly-ast>", func(_ *passmgr.Manager, s *Scop) (string, error) {
		text, err := codegen.LoopTree(s.budget(codegenSteps), s.ordered, s.tree)
		if err != nil {
			return fmt.Sprintf("No loops for %s: %v\n", s, err), nil
		}
		return fmt.Sprintf("Loops of %s:\n%s", s, text), nil
	}))

	if o.Register != nil {
		o.Register(r)
	}
	return r
}

func plainPass(name string, run func(*ir.Func) bool, keeps ...passmgr.Key) funcPass {
	return funcPass{Name: name, Run: func(_ *passmgr.Manager, f *ir.Func) (passmgr.Preserved, error) {
		return passmgr.KeepIf(run(f), keeps...), nil
	}}
}

// inspect makes a pass that changes nothing and is never skipped.
func inspect[U comparable](name string, run func(*passmgr.Manager, U) error) passmgr.Pass[U] {
	return passmgr.Pass[U]{Name: name, Required: true, Run: func(m *passmgr.Manager, unit U) (passmgr.Preserved, error) {
		return passmgr.Unchanged(), run(m, unit)
	}}
}

func printer[U comparable](w io.Writer, name string, describe func(*passmgr.Manager, U) (string, error)) passmgr.Pass[U] {
	return inspect(name, func(m *passmgr.Manager, unit U) error {
		text, err := describe(m, unit)
		if err == nil {
			_, err = io.WriteString(w, text)
		}
		return err
	})
}

func (o *optimizer) describeModels(m *passmgr.Manager, f *ir.Func) (string, error) {
	var text strings.Builder
	o.visit(m, o.searchOf(m, f), func(s *Scop) bool {
		text.WriteString(s.Model.String())
		return true
	})
	return text.String(), nil
}

func inferPass() passmgr.Pass[*callgraph.SCC] {
	return passmgr.Pass[*callgraph.SCC]{Name: "function-attrs", Run: func(_ *passmgr.Manager, c *callgraph.SCC) (passmgr.Preserved, error) {
		return passmgr.KeepIf(effects.Infer(c.Funcs()), passmgr.CFG, passmgr.CallGraph), nil
	}}
}

func licmPass(p *passmgr.Params) (passmgr.Pass[passmgr.Loop], error) {
	options := transform.LICMOptions{
		NoMemorySSA: !p.Flag("memssa", true), NoPromotion: !p.Flag("promote", true),
		MaxClobberWalks: p.Int("max-clobber-walks", 0), MaxAccesses: p.Int("max-accesses", 0),
	}
	return passmgr.Pass[passmgr.Loop]{Run: func(m *passmgr.Manager, l passmgr.Loop) (passmgr.Preserved, error) {
		changed := transform.LICMLoop(l.Info(m), passmgr.Dominators.Must(m, l.Func), passmgr.Loops.Must(m, l.Func), options)
		return passmgr.KeepIf(changed, passmgr.CFG), nil
	}}, nil
}
