package facet

import (
	"slices"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
)

// An installer wires generated code into the functions that it was made for.
type installer struct {
	bench  *workbench
	finder *finder
	// installed lists the code that is wired in, but for what has been merged.
	installed []*codegen.Result
}

// forEachScop runs p on each SCoP of a function, and then wires in the code that p generated. Until
// then the function does not change, so every model stays valid.
func (in *installer) forEachScop(p scopPass) funcPass {
	each := in.finder.eachScop(p)
	return in.contain(each.Name, each, in.installPass())
}

// contain runs passes on a function, and then ends the work on it if it has new code.
func (in *installer) contain(name string, passes ...funcPass) funcPass {
	all := passmgr.Sequence(append(passes, passmgr.Compose("", func(_ *passmgr.Manager, f *ir.Func) (bool, error) {
		if in.bench.job(f).kept {
			in.bench.settle(f)
		}
		return false, nil
	}))...)
	all.Name = name
	return passmgr.When(func(f *ir.Func) bool { return !in.bench.job(f).failed }, contained(in.bench, justFunc, all))
}

// pending lists the SCoPs of f whose code is not yet wired in.
func (in *installer) pending(f *ir.Func) []*Scop {
	return slices.DeleteFunc(in.finder.latest[f].all(), func(s *Scop) bool { return s.code == nil || s.installed })
}

func (in *installer) installPass() funcPass {
	install := funcPass{Name: "polly-install", Required: true, Run: func(_ *passmgr.Manager, f *ir.Func) (passmgr.Preserved, error) {
		return passmgr.Keep(), in.install(f, in.pending(f)...)
	}}
	return passmgr.When(func(f *ir.Func) bool { return len(in.pending(f)) > 0 }, install)
}

func (in *installer) install(f *ir.Func, scops ...*Scop) error {
	in.bench.begin("install", f)
	in.bench.remember(f)
	results := make([]*codegen.Result, len(scops))
	for i, s := range scops {
		results[i] = s.code
		s.installed = true
	}
	if err := codegen.Install(results...); err != nil {
		return &fault{message: err.Error()}
	}
	if bug := verify(f); bug != nil {
		return bug
	}
	in.bench.job(f).kept = true
	in.installed = append(in.installed, results...)
	return nil
}
