package optimize_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop/detect"
)

type nest struct {
	name, elem string
	expected   []string
}

func readNests(t *testing.T) (text string, nests []nest) {
	source, err := os.ReadFile("testdata/nests.c")
	require.NoError(t, err)
	for _, m := range regexp.MustCompile(`// (.*)\nNEST\((\w+), (\w+)\)`).FindAllStringSubmatch(string(source), -1) {
		nests = append(nests, nest{m[2], m[3], strings.Split(m[1], ", ")})
	}
	require.NotEmpty(t, nests)
	return testkit.CompileC(t, string(source), testkit.Raw), nests
}

func parse(t *testing.T, text string) *ir.Module {
	m, err := llvm.Parse("nests.ll", []byte(text))
	require.NoError(t, err)
	return m
}

func optimized(t *testing.T, text string, options facet.Options) (*ir.Module, *facet.Report) {
	m := parse(t, text)
	options.KeepRuntimeCalls, options.VerifyCodegen = true, true
	report, err := facet.Optimize(t.Context(), m, options)
	require.NoError(t, err)
	require.Empty(t, report.Errors)
	return m, report
}

func named(t *testing.T, name string) *target.Target {
	machine, err := target.Named(name)
	require.NoError(t, err)
	return &machine
}

func runOn[T interp.Number](t *testing.T, machine *interp.Machine, name string, n int, scale float64) string {
	args, arrays, seed := []interp.Value{interp.Int(n)}, make([][]T, 3), uint32(n)
	for i := range arrays {
		for range n * n {
			seed = seed*1664525 + 1013904223
			arrays[i] = append(arrays[i], T(float64(1+seed>>8%101)*scale))
		}
		args = append(args, interp.Slice(arrays[i]))
	}
	_, err := machine.Call(name, args...)
	require.NoError(t, err)
	return fmt.Sprint(arrays)
}

// run returns what the nest leaves in its arrays, and whether generated code did the work.
func (n nest) run(t *testing.T, m *ir.Module, size int) (result string, fast bool) {
	machine, err := interp.New(m, interp.Options{ReverseParallel: true})
	require.NoError(t, err)
	run := map[string]func(*testing.T, *interp.Machine, string, int, float64) string{
		"double": runOn[float64], "float": runOn[float32], "int": runOn[int32], "char": runOn[int8],
	}[n.elem]
	scale := 1.0
	if n.elem == "double" || n.elem == "float" {
		scale = 0.0037
	}
	return run(t, machine, n.name, size, scale), machine.Returns(n.name+".facet", true) > 0
}

func TestChoices(t *testing.T) {
	text, nests := readNests(t)
	_, report := optimized(t, text, facet.Options{Target: named(t, "avx2"), Detect: detect.Options{ProcessUnprofitable: true}})
	done := map[string][]string{}
	for _, s := range report.Scops {
		done[s.Function] = append(done[s.Function], s.Transformations...)
	}
	for _, n := range nests {
		if n.expected[0] != "nothing in particular" {
			t.Run(n.name, func(t *testing.T) { require.Subset(t, done[n.name], n.expected) })
		}
	}
}

func TestSameResults(t *testing.T) {
	text, nests := readNests(t)
	sizes := []int{1, 7, 21, 37}
	want, original := map[string]string{}, parse(t, text)
	for _, n := range nests {
		for _, size := range sizes {
			want[fmt.Sprint(n.name, size)], _ = n.run(t, original, size)
		}
	}
	goVectors, goScalars := target.Go("amd64", true), target.Go("arm64", false)
	goVectors.MaxVectorTrips = 2
	for name, options := range map[string]facet.Options{
		"avx2":               {Target: named(t, "avx2")},
		"avx2 tiny threaded": {Target: named(t, "avx2"), TileSizes: []int{5, 9, 8}, ForceParallel: true},
		"sse2 tiles of one":  {Target: named(t, "sse2"), TileSizes: []int{1}},
		"avx512":             {Target: named(t, "avx512"), TileSizes: []int{16}},
		"sse2 threaded":      {Target: named(t, "sse2"), Parallel: true},
		"neon":               {Target: named(t, "neon"), L1: 1024, L2: 4096},
		"go vectors":         {Target: &goVectors},
		"go scalars":         {Target: &goScalars, TileSizes: []int{4}, ForceParallel: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options.Detect.ProcessUnprofitable = true
			m, _ := optimized(t, text, options)
			for _, n := range nests {
				for _, size := range sizes {
					got, fast := n.run(t, m, size)
					require.True(t, got == want[fmt.Sprint(n.name, size)], "%s differs at size %d", n.name, size)
					require.True(t, fast || size < 8, "%s ran the original at size %d", n.name, size)
				}
			}
		})
	}
}

func TestLeavesWhatLLVMDoesAsWell(t *testing.T) {
	text := testkit.CompileC(t, `void add(long n, double a[n][n], double b[n][n]) {
		for (long i = 0; i < n; i++) for (long j = 0; j < n; j++) a[i][j] += b[i][j];
	}`, testkit.Raw)
	_, report := optimized(t, text, facet.Options{Target: named(t, "avx2")})
	require.Zero(t, report.Optimized())
	machine := target.Go("amd64", true)
	_, report = optimized(t, text, facet.Options{Target: &machine})
	require.Equal(t, 1, report.Optimized())
}

func TestDependenceOnParametersPromisesNoGain(t *testing.T) {
	text := testkit.CompileC(t, `void step(long n, long to, long from, float u[][n][n]) {
		for (long y = 1; y < n - 1; y++) for (long x = 1; x < n - 1; x++)
			u[to][y][x] = 0.25f * (u[from][y - 1][x] + u[from][y][x - 1] + u[from][y][x + 1] + u[from][y + 1][x]);
	}`, testkit.Raw)
	_, report := optimized(t, text, facet.Options{Target: named(t, "sse2")})
	require.NotEmpty(t, report.Scops)
	require.Zero(t, report.Optimized())
}

func TestFloatSumsAreReorderedOnlyOnRequest(t *testing.T) {
	text := testkit.CompileC(t, `void total(long n, double a[n][n], double b[n][n], double c[n][n]) {
		for (long i = 0; i < n; i++) for (long j = 0; j < n; j++) c[0][0] += a[i][j] * b[i][j];
	}`, testkit.Raw)
	options := facet.Options{Target: named(t, "avx2"), Detect: detect.Options{ProcessUnprofitable: true}}
	_, report := optimized(t, text, options)
	require.NotContains(t, report.Scops[0].Transformations, "vectorized")

	options.Reassociate = true
	m, report := optimized(t, text, options)
	require.Contains(t, report.Scops[0].Transformations, "vectorized")
	machine, err := interp.New(m, interp.Options{})
	require.NoError(t, err)
	a, c := make([]float64, 11*11), make([]float64, 11*11)
	for i := range a {
		a[i] = float64(i)
	}
	_, err = machine.Call("total", interp.Int(11), interp.Slice(a), interp.Slice(a), interp.Slice(c))
	require.NoError(t, err)
	require.Equal(t, 1, machine.Returns("total.facet", true))
	require.Equal(t, float64(120*121*241/6), c[0])
}

func TestScalarsMoveOnlyIntoAlignedElements(t *testing.T) {
	for align, want := range map[int]string{8: "scalars mapped to elements", 1: "scalars expanded"} {
		text := testkit.CompileC(t, fmt.Sprintf(`typedef double __attribute__((aligned(%d))) cell;
		void product(long n, cell (*c)[n], double (*a)[n], double (*b)[n]) {
			for (long i = 0; i < n; i++) for (long j = 0; j < n; j++) {
				double sum = 0;
				for (long k = 0; k < n; k++) sum += a[i][k] * b[k][j];
				c[i][j] = sum;
			}
		}`, align), testkit.Raw)
		_, report := optimized(t, text, facet.Options{Target: named(t, "avx2")})
		require.Contains(t, report.Scops[0].Transformations, want)
	}
}

// runC builds a program with clang, with and without facet, and compares what the two print.
func runC(t *testing.T, source string) {
	text := testkit.CompileC(t, source, testkit.Raw, "-ffp-contract=off")
	m := parse(t, text)
	report, err := facet.Optimize(t.Context(), m, facet.Options{Detect: detect.Options{ProcessUnprofitable: true, OnlyFuncs: []*regexp.Regexp{regexp.MustCompile("^nest$")}}})
	require.NoError(t, err)
	require.Contains(t, report.Scops[0].Transformations, "register-tiled")
	require.Equal(t, testkit.Run(t, "", testkit.BuildLLVM(t, text)), testkit.Run(t, "", testkit.BuildLLVM(t, m.String(), "-O2")))
}

func TestTileWithEmptyInnerLoopStoresNothing(t *testing.T) {
	runC(t, `#include <stdio.h>
	__attribute__((noinline)) void nest(long n, long p, long q, float c[][32], float a[][64], float w[][16]) {
		for (long i = 0; i < n; i++) for (long j = 0; j < n; j++)
			for (long k = 0; k < 16; k++) for (long l = 0; l < 16; l++)
				if (3 * l >= p && 3 * l <= q) c[i][j] += a[i + k][j + l] * w[k][l];
	}
	static const float frozen[32][32] = {{5}};
	float a[64][64], w[16][16];
	int main(void) {
		float (*volatile c)[32] = (void *)frozen;
		volatile long p = 4;
		nest(32, p, p + 1, c, a, w);
		printf("%g\n", c[0][0]);
	}`)
}

func TestPanelsOfMixedSizes(t *testing.T) {
	runC(t, `#include <stdio.h>
	#ifndef __x86_64__
	#define __float128 long double
	#endif
	__attribute__((noinline)) void nest(long n, double c[][20], double a[][20], signed char s[][20], __float128 b[][20]) {
		for (long i = 0; i < n; i++) for (long j = 0; j < n; j++)
			for (long k = 0; k < n; k++) c[i][j] += a[i][k] * (s[k][j] + (double)b[k][j]);
	}
	double c[20][20], a[20][20]; signed char s[20][20]; __float128 b[20][20];
	int main(void) {
		for (int i = 0; i < 400; i++) a[i / 20][i % 20] = i, s[i / 20][i % 20] = i % 7, b[i / 20][i % 20] = i % 5;
		volatile long n = 20;
		nest(n, c, a, s, b);
		printf("%g %g\n", c[3][4], c[19][19]);
	}`)
}

func TestJSCoPKeepsAllThatShapesTheCode(t *testing.T) {
	text, _ := readNests(t)
	options := facet.Options{Target: named(t, "avx2"), Detect: detect.Options{ProcessUnprofitable: true}, JSCoPDir: t.TempDir()}
	options.Passes = "polly-prepare,polly-opt-isl,polly-export-jscop,polly-codegen"
	planned, _ := optimized(t, text, options)
	options.Passes = "polly-prepare,polly-import-jscop,polly-codegen"
	imported, _ := optimized(t, text, options)
	require.Contains(t, planned.String(), "<4 x double>")
	for _, f := range planned.Funcs() {
		require.Equal(t, f.String(), imported.Func(f.Name()).String())
	}
}

func TestShortSumsThatLLVMUnrollsRunAsWrittenInNarrowRows(t *testing.T) {
	text := testkit.CompileC(t, `void dots(float *c, float *a, float *b, int n, int m, int k) {
		for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
			float s = 0;
			for (int l = 0; l < k; l++) s += a[i * k + l] * b[j * k + l];
			c[i * m + j] = s;
		}
	}`, testkit.Raw, "--target=x86_64-linux-gnu", "-march=icelake-server")
	module, _ := optimized(t, text, facet.Options{})
	const rows, terms = 1000, 8
	ones := slices.Repeat([]float32{1}, rows*terms)
	for columns, fastRuns := range map[int]int{3: 0, 16: 1} {
		machine, err := interp.New(module, interp.Options{})
		require.NoError(t, err)
		c := make([]float32, rows*columns)
		_, err = machine.Call("dots", interp.Slice(c), interp.Slice(ones), interp.Slice(ones),
			interp.Int(rows), interp.Int(int64(columns)), interp.Int(terms))
		require.NoError(t, err)
		require.Equal(t, slices.Repeat([]float32{terms}, len(c)), c)
		require.Equal(t, fastRuns, machine.Returns("dots.facet", true), "%d columns", columns)
	}
}
