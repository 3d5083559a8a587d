package facet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
)

// product is a nest that gets register tiles, packed operands and, if they are allowed, threads.
const product = `void f(long long n, double *restrict a, const double *restrict b) {
  for (long long i = 0; i < n; i++)
    for (long long j = 0; j < n; j++) {
      double sum = 0;
      for (long long k = 0; k < n; k++) sum += b[i*n+k] * b[k*n+j];
      a[i*n+j] = sum;
    }
}
`

const x86 = "--target=x86_64-linux-gnu"

func optimizeC(t *testing.T, source string, options Options, flags ...string) (*ir.Module, *Report) {
	t.Helper()
	module := parse(t, testkit.CompileC(t, source, testkit.Raw, flags...))
	return module, mustOptimize(t, module, options)
}

func TestFunctionsThatAreLeftAlone(t *testing.T) {
	for flag, reason := range map[string]string{
		"-Os": "size", "-Oz": "size", "-frounding-math": "floating-point modes", "--coverage": "coverage",
		"-finstrument-functions": "-finstrument-functions", "-fsanitize=address": "sanitizer", "-fsanitize=memory": "sanitizer",
		"-fsanitize=thread": "sanitizer", "-fsanitize=fuzzer-no-link": "fuzzing",
	} {
		source := strings.ReplaceAll(product, "double", "int")
		module := parse(t, testkit.CompileC(t, source, testkit.Raw, x86, "-fno-sanitize-ignorelist", flag))
		before := module.String()
		report := mustOptimize(t, module, forced())
		assert.Equal(t, before, module.String(), flag)
		require.Len(t, report.Rejections, 1, flag)
		assert.Contains(t, report.Rejections[0].Message, reason)
		assert.Len(t, report.Rejections[0].Loops, 3)
	}
}

func TestPragmas(t *testing.T) {
	const source = `void f(long n, double a[][64], double b[][64]) {
  for (long i = 0; i < n; i++) for (long j = 0; j < n; j++) a[j][i] += b[j][i];
  for (long i = 0; i < n; i++)
#pragma PRAGMA
    for (long j = 0; j < TRIPS; j++) a[j][i] *= b[j][i];
}`
	for _, pragma := range []string{
		"clang loop vectorize(disable)", "clang loop vectorize_width(2)", "clang loop interleave(disable)", "clang loop distribute(disable)",
		"clang loop pipeline(disable)", "nounroll", "unroll 2", "nounroll_and_jam", "omp simd",
	} {
		for _, trips := range []string{"n", "4"} {
			text := testkit.CompileC(t, strings.Replace(source, "PRAGMA", pragma, 1), testkit.RawDebug, "-fopenmp-simd", "-DTRIPS="+trips)
			module, options := parse(t, text), Options{KeepRuntimeCalls: true}
			options.Detect.ProcessUnprofitable = true
			report := mustOptimize(t, module, options)
			assert.Equal(t, 1, report.Optimized(), pragma)
			assert.Empty(t, report.Unrolled, pragma)
			require.NotEmpty(t, report.Rejections, pragma)
			for _, r := range report.Rejections {
				assert.Equal(t, kindPragma, r.Kind, pragma)
				assert.NotEmpty(t, r.Loops, pragma)
			}
			sameResult(t, text, module, 1)
		}
	}
}

func TestMarksOnAllLoopsComeFromAFlag(t *testing.T) {
	for keepRolled, nests := range map[bool]int{false: 1, true: 0} {
		_, report := optimizeC(t, product, Options{KeepRolled: keepRolled}, "-O1")
		assert.Equal(t, nests, report.Optimized())
	}
}

func TestPreferredVectorWidth(t *testing.T) {
	const source = `void f(long n, short a[][64], int b[][64]) {
  for (long i = 0; i < n; i++) for (long j = 0; j < n; j++) a[j][i] += b[j][i];
}`
	module, _ := optimizeC(t, source, Options{}, x86, "-mavx2", "-mprefer-vector-width=128")
	assert.Contains(t, module.String(), "<4 x i32>")
	assert.NotContains(t, module.String(), "<8 x i32>")
}

func TestNewFunctionsAreCompiledAndPlacedAsTheirOriginal(t *testing.T) {
	source := `__attribute__((section(".fast"), function_return("thunk-extern"), no_profile_instrument_function,
		no_sanitize("coverage"), disable_sanitizer_instrumentation, patchable_function_entry(2), zero_call_used_regs("all")))
	` + product + strings.Replace(product, " f(", " g(", 1)
	module, report := optimizeC(t, source, Options{Parallel: true, PerfMonitoring: true}, x86, "-fsanitize-coverage=trace-pc", "-mno-red-zone")
	require.Equal(t, 2, report.Optimized())
	testkit.VerifyLLVM(t, module.String())

	attrs := []string{
		"fn_ret_thunk_extern", "noprofile", "nosanitize_coverage", "disable_sanitizer_instrumentation", "patchable-function-entry",
		"zero-call-used-regs",
	}
	var placed []string
	for _, f := range module.Funcs() {
		fast := strings.Contains(f.Trailer.Template, `section ".fast"`)
		if fast {
			placed = append(placed, strings.TrimRight(f.Name(), ".0123456789"))
		}
		for _, key := range attrs {
			assert.Equal(t, fast, f.Attrs.Has(key), "%s of %s", key, f.Name())
		}
		assert.True(t, f.IsDecl() || f.Attrs.Has("noredzone"), f.Name())
		for in := range f.Instrs() {
			if callee := in.CalledFunc(); callee != nil && !callee.IsDecl() {
				assert.Equal(t, f.Trailer.Template, callee.Trailer.Template, "%s calls %s", f.Name(), callee.Name())
			}
		}
	}
	assert.Subset(t, placed, []string{"f.facet", "f.facet.parallel", "f.facet.report", "facet.alloc", "facet.free", "facet.parallel_for"})
}

func TestCodeThatNamesALocalIsNotShared(t *testing.T) {
	const source = `static double a[64][64];
inline void f(long n) { for (long i = 0; i < n; i++) for (long j = 0; j < n; j++) a[j][i] += i; }
void g(long n) { f(n); }`
	text := testkit.Run(t, source, testkit.Clang(t), append(testkit.Raw.Flags(), x86, "-S", "-emit-llvm", "-o", "-", "-x", "c++", "-")...)
	module := parse(t, text)
	mustOptimize(t, module, forced())
	code := module.Func("_Z1fl.facet")
	require.NotNil(t, code)
	assert.True(t, code.IsLocal())
	assert.Empty(t, code.Trailer.Template)
}

func TestAttributesStayTrue(t *testing.T) {
	source := "__attribute__((noinline)) " + product + `
__attribute__((noinline)) void caller(long long n, double *a, const double *b) { f(n, a, b); }
void outer(long long n, double *a, const double *b) { caller(n, a, b); }
void other(double *a) { *a = 1; }`
	text := testkit.CompileC(t, source, testkit.O1, x86)
	for _, library := range []bool{true, false} {
		module := parse(t, text)
		require.Contains(t, module.Func("outer").String(), "writeonly")
		other := module.Func("other").String()
		report := mustOptimize(t, module, Options{Parallel: true, Freestanding: !library})
		require.Contains(t, report.Scops[0].Transformations, "scalars mapped to elements")
		for _, name := range []string{"f", "caller", "outer"} {
			f := module.Func(name)
			assert.NotRegexp(t, "writeonly|nocapture|captures", f.String())
			assert.Equal(t, !library, f.Attrs.Has("nofree"), name)
			assert.Equal(t, !library, f.Attrs.Has("nosync"), name)
			assert.Equal(t, library, f.Effects().Other == ir.ReadsWrites, name)
			assert.Equal(t, ir.ReadsWrites, f.Effects().Args, name)
		}
		assert.Equal(t, other, module.Func("other").String())
	}
}

func TestTargetsWithoutLibraries(t *testing.T) {
	for flags, scratch := range map[string]bool{
		"--target=aarch64-none-elf": false, "--target=wasm32": false, x86 + " -ffreestanding": false,
		"--target=x86_64-pc-windows-msvc": true, "--target=aarch64-linux-android": true,
	} {
		// The interpreter would round the original's multiply-add twice, which these targets do not.
		text := testkit.CompileC(t, product, testkit.Raw, append(strings.Fields(flags), "-ffp-contract=off")...)
		module, options := parse(t, text), forced()
		options.ForceParallel, options.KeepRuntimeCalls = true, false
		report := mustOptimize(t, module, options)
		require.Equal(t, 1, report.Optimized(), flags)
		done := report.Scops[0].Transformations
		assert.Contains(t, done, "register-tiled", flags)
		assert.Contains(t, done[len(done)-1], "kept on one thread because", flags)
		assert.Nil(t, module.Func("GOMP_parallel"), flags)
		assert.Equal(t, scratch, module.Func("malloc") != nil, flags)
		if !scratch && !strings.Contains(flags, "wasm") { // the interpreter has 64-bit pointers only
			sameResult(t, text, module, 1)
		}
	}
}

func TestNestsThatNeedALibrary(t *testing.T) {
	const rows = `void f(long n, double **a, double **b) {
  for (long i = 0; i < n; i++) for (long j = 0; j < n; j++) a[j][i] += b[j][i];
}`
	for source, need := range map[string]string{rows: "scratch memory", product: "64-bit division"} {
		module, report := optimizeC(t, source, Options{}, "--target=thumbv7m-none-eabi")
		assert.Contains(t, report.Rejections[0].Message, need)
		code := testkit.Run(t, module.String(), testkit.Clang(t), "--target=thumbv7m-none-eabi", "-O2", "-S", "-o", "-", "-x", "ir", "-")
		assert.NotRegexp(t, "malloc|divmod|mem(set|clr|cpy)", code)
	}
}

func TestUntrackedFailuresGetNoInventedReason(t *testing.T) {
	options := Options{}
	options.Detect.NoTrackFailures = true
	report := mustOptimize(t, parse(t, helpers+function("void @f", loop("i", "%n", "call void @log()"))), options)
	require.Len(t, report.Rejections, 1)
	assert.Equal(t, kindUntracked, report.Rejections[0].Kind)
}
