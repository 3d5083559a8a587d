package scop_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/ir/transform"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/detect"
)

var forced = detect.Options{ProcessUnprofitable: true}

func parse(t testing.TB, text string) *ir.Module {
	t.Helper()
	m, err := llvm.Parse("in.ll", []byte(text))
	require.NoError(t, err)
	return m
}

func tidy(m *ir.Module) *ir.Module {
	for _, f := range m.Funcs() {
		transform.Cleanup(f)
	}
	return m
}

// A form is one of the ways in which the same C program can arrive.
type form struct {
	name    string
	compile func(t testing.TB, source string) string
	// untidy forms are modelled as they are, with LCSSA phis and loops not in simplified form.
	untidy bool
}

func clang(f testkit.Form) func(testing.TB, string) string {
	return func(t testing.TB, source string) string {
		t.Helper()
		return testkit.CompileC(t, source, f, "-fno-discard-value-names")
	}
}

var (
	raw     = form{name: "raw", compile: clang(testkit.Raw)}
	rotated = form{name: "rotated", untidy: true, compile: func(t testing.TB, source string) string {
		t.Helper()
		return testkit.OptPasses(t, raw.compile(t, source),
			"function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop(loop-rotate,indvars))")
	}}
	forms = []form{raw, rotated, {name: "O2", compile: clang(testkit.O2)}}
)

func (f form) parse(t testing.TB, text string) *ir.Module {
	t.Helper()
	if f.untidy {
		return parse(t, text)
	}
	return tidy(parse(t, text))
}

func models(f *ir.Func, options detect.Options) ([]*scop.Scop, []*detect.Rejection) {
	return scop.BuildAll(detect.Find(f, detect.Analyses{}, options), 5e7)
}

// regenerate replaces regions with code that is made from their models alone, in the original
// order. It returns the names of the new functions, which return true when they have run.
func regenerate(t testing.TB, scops []*scop.Scop) []string {
	t.Helper()
	var results []*codegen.Result
	var names []string
	for _, s := range scops {
		r, err := codegen.Generate(nil, s, s.Schedule, codegen.Options{Verify: true, Target: target.ForFunc(s.Func)})
		require.NoError(t, err, "%v", s)
		results, names = append(results, r), append(names, r.Func.Name())
	}
	if len(scops) > 0 {
		require.NoError(t, codegen.Install(results...))
		require.NoError(t, ir.VerifyFunc(scops[0].Func))
	}
	return names
}
