package inliner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/inliner"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop/detect"
)

// looping returns a function that runs body for i from 0 to n.
func looping(name, body string) string {
	return fmt.Sprintf(`
define i64 @%s(i64 %%n, ptr %%data) {
entry:
  br label %%head
head:
  %%i = phi i64 [0, %%entry], [%%next, %%body]
  %%more = icmp slt i64 %%i, %%n
  br i1 %%more, label %%body, label %%exit
body:
  %s
  %%next = add nsw i64 %%i, 1
  br label %%head
exit:
  ret i64 0
}`, name, body)
}

func calling(callee string) string { return "call i64 @" + callee + "(i64 %i, ptr %data)\n" }

const bump = `
  %p = getelementptr inbounds i64, ptr %data, i64 %i
  %old = load i64, ptr %p
  %new = add i64 %old, %n
  store i64 %new, ptr %p
`

func forced() inliner.Options {
	return inliner.Options{Detect: detect.Options{ProcessUnprofitable: true, FullFunctions: true}}
}

func decide(t *testing.T, module *ir.Module, options inliner.Options) (lines []string) {
	t.Helper()
	decisions, err := inliner.Run(t.Context(), module, options)
	require.NoError(t, err)
	require.NoError(t, ir.Verify(module))
	for _, d := range decisions {
		lines = append(lines, fmt.Sprint(d.Caller.Name(), " ", d.Callee.Name(), " ", d.Inlined, ": ", d.Reason))
	}
	return lines
}

func TestChainOfHelpersBecomesOneDeepScop(t *testing.T) {
	module := parse(t, looping("main", calling("middle"))+looping("middle", calling("leaf"))+looping("leaf", bump))
	want := results(t, module)
	pipeline := passmgr.ForEachSCC(inliner.Pass(forced()))
	changed, err := pipeline.Apply(passmgr.New(t.Context(), module, passmgr.VerifyEach()), module)
	require.NoError(t, err)
	assert.True(t, changed)
	assert.Equal(t, want, results(t, module))

	region, rejection := detect.Whole(module.Func("main"), detect.Analyses{}, forced().Detect)
	require.Nil(t, rejection)
	assert.Equal(t, 3, region.Depth)

	changed, err = pipeline.Apply(passmgr.New(t.Context(), module), module)
	require.NoError(t, err)
	assert.False(t, changed)
}

func TestPassNeedsFullFunctions(t *testing.T) {
	module := parse(t, looping("main", bump))
	_, err := passmgr.ForEachSCC(inliner.Pass(inliner.Options{})).Apply(passmgr.New(t.Context(), module), module)
	require.ErrorIs(t, err, inliner.ErrNeedsFullFunctions)
}

func TestLoadedBoundsNeedHoisting(t *testing.T) {
	text := looping("main", "call void @range(ptr %data, ptr %data, ptr @out)") + `
@out = global [64 x double] zeroinitializer
define void @range(ptr %begin, ptr %end, ptr %out) {
entry:
  %first = load i64, ptr %begin
  br label %head
head:
  %i = phi i64 [%first, %entry], [%next, %body]
  %last = load i64, ptr %end
  %more = icmp slt i64 %i, %last
  br i1 %more, label %body, label %exit
body:
  %p = getelementptr inbounds double, ptr %out, i64 %i
  store double 1.0, ptr %p
  %next = add nsw i64 %i, 1
  br label %head
exit:
  ret void
}`
	options := forced()
	assert.Equal(t, []string{"main range true: the whole function is a SCoP"}, decide(t, parse(t, text), options))
	options.Detect.NoInvariantLoadHoisting = true
	assert.Contains(t, decide(t, parse(t, text), options)[0], "false: it is not a SCoP as a whole")
}

func TestRefusals(t *testing.T) {
	main, leaf := looping("main", calling("leaf")), looping("leaf", bump)
	const log = "\ndeclare void @log()"
	for want, test := range map[string]struct {
		text   string
		adjust func(*inliner.Options)
	}{
		"it is recursive":                 {text: main + looping("leaf", calling("main"))},
		"it is not a SCoP as a whole":     {text: main + looping("leaf", "call void @log()") + log},
		"and the limit is 5":              {main + leaf, func(o *inliner.Options) { o.MaxCalleeSize = 5 }},
		"may grow by only 5 instructions": {main + leaf, func(o *inliner.Options) { o.MaxFuncGrowth = 5 }},
		"the module has grown":            {main + leaf, func(o *inliner.Options) { o.MaxModuleGrowth = 5 }},
		"also calls log":                  {looping("main", calling("leaf")+"call void @log()") + leaf + log, func(o *inliner.Options) { o.Selective = true }},
	} {
		module, options := parse(t, test.text), forced()
		if test.adjust != nil {
			test.adjust(&options)
		}
		before := module.String()
		assert.Contains(t, decide(t, module, options)[0], want)
		assert.Equal(t, before, module.String(), want)
	}
}

func TestStackGrowthIsBounded(t *testing.T) {
	const leaf = `
define i64 @leaf(i64 %%n, ptr %%data) {
  %%scratch = alloca [%d x i8]
  %%p = getelementptr i8, ptr %%scratch, i64 %%n
  store i8 1, ptr %%p
  ret i64 0
}`
	verdicts := func(bytes int, body string) []string {
		return decide(t, parse(t, looping("main", body)+fmt.Sprintf(leaf, bytes)), inliner.Options{Selective: true})
	}
	assert.Contains(t, verdicts(256, calling("leaf"))[0], "true")
	assert.Contains(t, verdicts(257, calling("leaf"))[0], "false: the caller's stack frame")
	twice := verdicts(200, calling("leaf")+calling("leaf"))
	assert.Contains(t, twice[0], "true")
	assert.Contains(t, twice[1], "false: the caller's stack frame")
}

func TestSelectiveLeavesCallsOutsideLoops(t *testing.T) {
	text := looping("leaf", bump) + "\ndefine void @once(i64 %i, ptr %data) {\n" + calling("leaf") + "ret void\n}"
	assert.Empty(t, decide(t, parse(t, text), inliner.Options{Selective: true}))
	assert.Len(t, decide(t, parse(t, text), inliner.Options{Selective: true, InLoop: func(*ir.Func) bool { return true }}), 1)
}

// doubling returns functions that each call the next twice: inlining all would take 2^count instructions.
func doubling(count int) string {
	var text strings.Builder
	for i := range count {
		call := strings.Repeat(fmt.Sprintf("call void @f%d(ptr %%p)\n", i+1), 2*min(count-1-i, 1))
		fmt.Fprintf(&text, "define void @f%d(ptr %%p) {\n%s%%v = load i32, ptr %%p\n%%w = mul i32 %%v, %%v\nstore i32 %%w, ptr %%p\nret void\n}\n", i, call)
	}
	return text.String()
}

func TestGrowthIsBounded(t *testing.T) {
	module := parse(t, doubling(60))
	assert.Contains(t, decide(t, module, forced())[0], "true")
	assert.Less(t, strings.Count(module.String(), "\n"), 22_000)
}

func BenchmarkDoubling(b *testing.B) {
	text := doubling(10_000)
	for b.Loop() {
		_, err := inliner.Run(b.Context(), parse(b, text), forced())
		require.NoError(b, err)
	}
}
