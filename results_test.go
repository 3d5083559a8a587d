package facet

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/scop/detect"
)

func TestEndlessHelperCostsItsCallerNothing(t *testing.T) {
	for name, helper := range map[string]string{
		"always":    "for (;;) *p = 1;",
		"sometimes": "if (*p) for (;;) {}",
		"inside":    "for (int i = 0; i < 99; i++) if (p[i]) for (;;) p[i]++;",
		"around":    "for (;;) for (int i = 0; i < *p; i++) p[i + 1] = 0;",
	} {
		module := parse(t, testkit.CompileC(t, "static void halt(int *p) {"+helper+`}
void columns(int n, int bad, double a[restrict][512], int *restrict flag) {
  for (int t = 0; t < n; t++) if (bad) halt(flag);
  for (int i = 0; i < 512; i++) for (int j = 0; j < n; j++) a[j][i] += 1;
}`, testkit.Raw))
		assert.Equal(t, 1, mustOptimize(t, module, Options{}).Optimized(), name)
	}
}

func TestConstantsAreKeptFromInexactFunctions(t *testing.T) {
	const source = `
double pow(double, double);
void raise(int n, double *x, double power, double scale) { for (int i = 0; i < n; i++) x[i] = scale * pow(x[i], power); }
void constant(int n, double *x) { for (int i = 0; i < n; i++) raise(n, x + i * n, 2, 3); }
void loaded(int n, double *x, const double *p) { for (int i = 0; i < n; i++) raise(n, x + i * n, p[i], 3); }`
	report := mustOptimize(t, parse(t, testkit.CompileC(t, source, testkit.Raw)), Options{Detect: detect.Options{ProcessUnprofitable: true}})
	inlined := map[string]bool{}
	for _, decision := range report.Inlining {
		inlined[decision.Function] = decision.Inlined
	}
	assert.Equal(t, map[string]bool{"constant": false, "loaded": true}, inlined)
}

func TestFloatsOnTheX87AreLeftAlone(t *testing.T) {
	const source = "void add(int n, T *a) { for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j * n + i] += 3; }"
	optimized := func(flags ...string) int {
		module := parse(t, testkit.CompileC(t, source, testkit.Raw, append(flags, "--target=i686-linux-gnu")...))
		return mustOptimize(t, module, Options{}).Optimized()
	}
	assert.Equal(t, 0, optimized("-DT=double", "-march=i686"))
	assert.Equal(t, 1, optimized("-DT=int", "-march=i686"))
	assert.Equal(t, 1, optimized("-DT=double", "-msse2"))
}

// LLVM folds llvm.fmuladd of constants with one rounding, and a processor without FMA takes two.
func TestInliningKeepsTheRoundingOfProducts(t *testing.T) {
	const source = `
int printf(const char *, ...);
enum { N = 40 };
void step(int n, double u[n][n], double rate, double dt) {
  double keep = 1 - rate * dt;
  for (int x = 0; x < n; x++) for (int y = 0; y < n; y++) u[y][x] = keep * u[y][x] + 0.1 * rate;
}
__attribute__((noinline)) void run(int n, double u[n][n], int steps) { for (int t = 0; t < steps; t++) step(n, u, 0.9, 0.7); }
double u[N][N];
volatile int sizes[] = {N, 2};
int main(void) {
  for (int i = 0; i < 2; i++) { // the generated code, and then the original
    u[0][1] = 1.7;
    run(sizes[i], u, 3);
    printf("%a\n", u[0][1]);
  }
}`
	for _, machine := range [][]string{nil, {"-march=native"}} {
		text := testkit.CompileC(t, source, testkit.Raw, machine...)
		module := parse(t, text)
		report := mustOptimize(t, module, Options{})
		require.True(t, slices.ContainsFunc(report.Scops, func(s ScopReport) bool { return s.Function == "run" && s.Optimized }))
		want := testkit.Run(t, "", testkit.BuildLLVM(t, text, "-O0"))
		assert.Equal(t, want, testkit.Run(t, "", testkit.BuildLLVM(t, module.String(), "-O2")), machine)
	}
}

func TestVariablesThatTakeTurnsDoNotGrowTheFrame(t *testing.T) {
	const pass = `{
  float tmp[90][90];
  for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) tmp[i][j] = img[i * n + j] + 1;
  for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) img[i * n + j] = tmp[n - 1 - i][j];
}`
	text := testkit.CompileC(t, "void f(int n, float *img) {"+strings.Repeat(pass, 4)+"}", testkit.Raw)
	module := parse(t, text)
	require.Positive(t, mustOptimize(t, module, Options{}).Optimized())
	// With a larger frame than one variable needs, this fails.
	testkit.Run(t, module.String(), testkit.Clang(t), "-O2", "-Wno-override-module", "-Werror", "-Wframe-larger-than=40000", "-S", "-x", "ir", "-", "-o", "-")
}
