package facet

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
