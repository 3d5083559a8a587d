package facet

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/detect"
	"github.com/facet/facet/scop/schedule"
)

// carried runs a[j][i + 1] = a[j][i] + 1: its outer loop cannot be reversed, and its inner loop can.
func carried() string {
	return function("void @f", loop("i", "%n", loop("j", "%n", `
  %from = getelementptr inbounds [64 x double], ptr %a, i64 %j, i64 %i
  %to = getelementptr inbounds double, ptr %from, i64 1
  %x = load double, ptr %from
  %y = fadd double %x, 1.0
  store double %y, ptr %to`)))
}

func TestEveryTransformingPassKeepsTheResult(t *testing.T) {
	text := helpers + function("void @f", addColumns("i", "j"))
	names := PassNames()
	for _, name := range append(names["function"], "licm", "licm<no-memssa;no-promote;max-accesses=1>", "function-attrs", "devirt<2>(polly-inline)") {
		for _, before := range []string{"", "mem2reg,"} {
			module, options := parse(t, text), forced()
			options.Passes, options.Detect.FullFunctions = before+name, true
			mustOptimize(t, module, options)
			sameResult(t, text, module, 0)
		}
	}
}

func TestDefaultPipelineCanBeNamedTwice(t *testing.T) {
	text := helpers + function("void @f", loop("i", "%n", loop("j", "%n", "call void @log()\ncall void @add(ptr %a, ptr %b, i64 %j, i64 %i)")))
	module, options := parse(t, text), forced()
	options.Passes = "polly,quiet,polly"
	options.Register = func(r *passmgr.Registry) {
		passmgr.Register(r, passmgr.Pass[*ir.Module]{Name: "quiet", Run: func(_ *passmgr.Manager, m *ir.Module) (passmgr.Preserved, error) {
			m.Func("log").Uses()[0].User.Erase()
			return passmgr.Keep(), nil
		}})
	}
	report := mustOptimize(t, module, options)
	assert.Len(t, report.Inlining, 1)
	assert.Empty(t, report.Rejections)
	sameResult(t, text, module, 1)
}

func TestLICMHoistsOutOfANest(t *testing.T) {
	module, options := parse(t, function("void @f", loop("i", "%n", loop("j", "%n", "%square = mul i64 %n, %n\ncall void @use(i64 %square)")))+"declare void @use(i64)"), forced()
	options.Passes = "mem2reg,licm"
	mustOptimize(t, module, options)
	f := module.Func("f")
	square := module.Func("use").Uses()[0].User.Arg(0).(*ir.Instr)
	assert.Zero(t, loops.New(f, dom.New(f)).Depth(square.Block()))
}

func TestOwnPassSetsASchedule(t *testing.T) {
	for depth, legal := range []bool{false, true} {
		module, options := parse(t, carried()), forced()
		options.Passes = "polly-prepare,reverse,polly-codegen"
		options.Register = func(r *passmgr.Registry) {
			passmgr.Register(r, stage("reverse", func(m *passmgr.Manager, s *Scop) error {
				model, tree := s.Schedule()
				tree, err := tree.Apply(schedule.Reverse(model.Stmts[0].Name, depth))
				require.NoError(t, err)
				return s.SetSchedule(m, tree)
			}))
		}
		report, err := Optimize(t.Context(), module, options)
		if !legal {
			require.ErrorAs(t, err, new(*deps.Violation))
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, []string{"given schedule"}, report.Scops[0].Transformations)
		sameResult(t, carried(), module, 1)
	}
}

func TestExportedScheduleCanBeImported(t *testing.T) {
	options := forced()
	options.JSCoPDir, options.Passes = t.TempDir(), "polly-prepare,polly-opt-isl,polly-export-jscop,print<polly-ast>"
	var exported, imported strings.Builder
	options.Output = &exported
	mustOptimize(t, parse(t, carried()), options)
	files, err := filepath.Glob(filepath.Join(options.JSCoPDir, "f___*.jscop"))
	require.NoError(t, err)
	require.Len(t, files, 1)

	options.JSCoPSuffix, options.Output, options.Passes = "mine", &imported, "polly-prepare,polly-import-jscop,print<polly-ast>,polly-codegen"
	_, err = Optimize(t.Context(), parse(t, carried()), options)
	require.ErrorIs(t, err, os.ErrNotExist)

	require.NoError(t, os.Rename(files[0], files[0]+".mine"))
	module := parse(t, carried())
	assert.Equal(t, []string{"imported schedule"}, mustOptimize(t, module, options).Scops[0].Transformations)
	assert.Contains(t, exported.String(), "register tiles")
	assert.Equal(t, exported.String(), imported.String())
	sameResult(t, carried(), module, 1)
}

func TestNamedPipelineLeavesAFunctionThatCannotBePutBack(t *testing.T) {
	text := "@label = global ptr blockaddress(@f, %i.exit)" + carried()
	module, options := parse(t, text), forced()
	options.Passes = "polly-prepare,polly-codegen"
	report := mustOptimize(t, module, options)
	require.NotEmpty(t, report.Scops)
	assert.Contains(t, report.Scops[0].Reason, "address of a label")
	assert.Zero(t, report.Optimized())
}

func TestStatistics(t *testing.T) {
	text := helpers + function("void @f", addColumns("i", "j")) + function("void @g", addColumns("i", "j"))
	options := editing("polly-inline,", func(*deps.Set) []schedule.Edit { return []schedule.Edit{schedule.Tile("S0", 0, 4, 4)} })
	options.Detect.FullFunctions = true
	report := mustOptimize(t, parse(t, text), options)
	for name, want := range map[string]int{
		"detect.max-loops-in-scop": 2, "detect.profitable-max-loops-in-scop": 2, "codegen.scops-processed": 2, "codegen.affine-loops": 4,
	} {
		assert.Equal(t, want, report.Statistics[name], name)
	}
	assert.Equal(t, 8, report.Statistics["codegen.generated-loops"])
	report.Add(&Report{Statistics: map[string]int{"detect.max-loops-in-scop": 1, "codegen.scops": 1}})
	assert.Equal(t, 2, report.Statistics["detect.max-loops-in-scop"])
	assert.Equal(t, 3, report.Statistics["codegen.scops"])
}

func TestRegionsAreVerifiedAfterEachPass(t *testing.T) {
	options := Options{Detect: detect.Options{Verify: true, ProcessUnprofitable: true}, KeepRuntimeCalls: true}
	module := parse(t, carried())
	assert.Positive(t, mustOptimize(t, module, options).Statistics["detect.regions-verified"])
	sameResult(t, carried(), module, 1)

	options.Passes = "polly-prepare,spoil,polly-codegen"
	options.Register = func(r *passmgr.Registry) {
		passmgr.Register(r, stage("spoil", func(m *passmgr.Manager, s *Scop) error {
			ir.BuilderBefore(s.region.Loops[1].Latches[0].Term()).Call(m.Module().Declare("log", ir.FuncType(ir.Void)))
			return nil
		}))
	}
	_, err := Optimize(t.Context(), parse(t, carried()), options)
	assert.ErrorContains(t, err, "after spoil on SCoP")
	assert.ErrorContains(t, err, "is no longer valid")
}

func TestInlinerDeletesAnInternalCallee(t *testing.T) {
	text := helpers + function("void @f", addColumns("i", "j"))
	for _, passes := range []string{"", "polly-prepare,polly-inline"} {
		for extra, deleted := range map[string]bool{"": true, "@pointer = global ptr @add\n": false} {
			module, options := parse(t, extra+text), forced()
			options.Passes = passes
			options.Detect.FullFunctions = passes != ""
			mustOptimize(t, module, options)
			assert.Equal(t, deleted, module.Func("add") == nil, passes)
		}
	}
	module := parse(t, text)
	mustOptimize(t, module, Options{Detect: detect.Options{OnlyRegion: "none"}})
	assert.NotNil(t, module.Func("add"), "its caller was put back")
}

func TestSubscriptInABoxedLoopKeepsItsExtent(t *testing.T) {
	const source = `void f(long n, double *level, const double *limit) {
  for (long k = 0; k < n; k++)
    while (level[2*k] > limit[k]) level[2*k] /= 2;
}`
	options := forced()
	options.Detect.AllowNonAffineLoops = true
	module, report := optimizeC(t, source, options)
	require.Equal(t, 1, report.Optimized())
	assert.Contains(t, strings.Join(report.Scops[0].Assumptions, "\n"), "overlap")
	sameResult(t, testkit.CompileC(t, source, testkit.Raw), module, 1)

	machine, err := interp.New(module, interp.Options{})
	require.NoError(t, err)
	shared := slices.Repeat([]float64{1}, 20)
	_, err = machine.Call("f", interp.Int(10), interp.Slice(shared), interp.Slice(shared))
	require.NoError(t, err)
	assert.Equal(t, 1, machine.Returns("f.facet", false), "arrays that overlap fail the check")
}

func TestFileOfAnotherRegion(t *testing.T) {
	options := forced()
	options.JSCoPDir, options.Passes = t.TempDir(), "polly-prepare,polly-export-jscop"
	mustOptimize(t, parse(t, carried()), options)
	files, err := filepath.Glob(filepath.Join(options.JSCoPDir, "*"))
	require.NoError(t, err)

	options.Passes = "polly-prepare,polly-export-jscop<for-polly>"
	_, err = Optimize(t.Context(), parse(t, carried()), options)
	require.ErrorContains(t, err, "written by facet, not by Polly")

	options.Passes = "polly-prepare,polly-import-jscop"
	sameEntry := filepath.Join(options.JSCoPDir, "f___%i.head---%elsewhere.jscop")
	require.NoError(t, os.Rename(files[0], sameEntry))
	mustOptimize(t, parse(t, carried()), options)

	require.NoError(t, os.Rename(sameEntry, filepath.Join(options.JSCoPDir, "f___%j.head---%j.exit.jscop")))
	_, err = Optimize(t.Context(), parse(t, carried()), options)
	require.ErrorContains(t, err, "files for the regions %j.head---%j.exit")
}
