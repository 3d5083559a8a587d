package facet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
)

const columnsInC = `static void columns(long long n, double *a, const double *b) {
  for (long long i = 0; i < n; i++) for (long long j = 0; j < n; j++) a[j*n+i] += b[j*n+i];
}
`

func TestCopiesThatStayCallsAreNotPlanned(t *testing.T) {
	_, report := optimizeC(t, columnsInC+`static void product(long long n, double *c, const double *a) {
  for (long long i = 0; i < n; i++) for (long long j = 0; j < n; j++) for (long long k = 0; k < n; k++) c[i*n+j] += a[i*n+k] * a[k*n+j];
}
void layers(long long n, double **rows, const double *b) {
  while (*rows) { double *a = *rows++; columns(n, a, b); product(n, a, b); columns(n, a, b); }
}`, Options{}, x86, haswell)
	assert.Equal(t, 2, report.Optimized())
	assert.Empty(t, scopsOf(report, "layers"))
	assert.EqualValues(t, 2, report.Statistics["schedule.scops-processed"])
}

func TestCopiesWithTheSameCodeShareIt(t *testing.T) {
	// The constant makes each call worth a copy, and the second size is another kernel.
	text := testkit.CompileC(t, columnsInC+`static volatile int rounds = 1;
void f(long long unused, double *a, const double *b) {
  for (int i = 0; i < rounds; i++) columns(40, a, b);
  for (int i = 0; i < rounds; i++) columns(32, a, b);
  for (int i = 0; i < rounds; i++) columns(40, a, b);
}`, testkit.Raw, x86, haswell)
	module := parse(t, text)
	options := forced()
	options.KeepRuntimeCalls = true
	require.Equal(t, 3, mustOptimize(t, module, options).Optimized())
	kernels := 0
	for _, f := range module.Funcs() {
		if strings.Contains(f.Name(), ".facet") {
			kernels++
		}
	}
	assert.Equal(t, 2, kernels)
	sameResult(t, text, module, 3)
}

func TestLargeKernelsAreDividedForLLVM(t *testing.T) {
	text := testkit.CompileC(t, `void f(long long n, double *c, const double *a) {
  for (long long i = 0; i < n; i++) for (long long j = 0; j < n; j++) for (long long k = 0; k < n; k++) c[i*n+j] += a[i*n+k] * a[k*n+j];
}`, testkit.Raw, x86, haswell, "-g")
	module := parse(t, text)
	options := forced()
	options.KeepRuntimeCalls = true
	require.Equal(t, 1, mustOptimize(t, module, options).Optimized())
	assert.NotContains(t, module.Func("f.facet").String(), "phi i64", "the check still has loops behind it")
	tile := module.Func("f.facet.part")
	assert.Contains(t, tile.String(), "<4 x double>")
	assert.True(t, tile.Attrs.Has("noimplicitfloat"))
	sameResult(t, text, module, 1)
}

func TestLLVMMayNotGatherTheRowsOfAScalarTile(t *testing.T) {
	module, report := optimizeC(t, `void f(long long n, long long m, float *y, const float *w, const float *x) {
  for (long long j = 0; j < n; j++) {
    float gates[4];
    for (int q = 0; q < 4; q++) { float sum = 0; for (long long k = 0; k < m; k++) sum += w[(q*n + j)*m + k] * x[k]; gates[q] = sum; }
    y[j] = __builtin_expf(gates[0]) * gates[1] + gates[2] * gates[3];
  }
}`, forced(), x86, haswell)
	require.Contains(t, report.Scops[0].Transformations, "unrolled and jammed")
	assert.True(t, module.Func("f.facet").Attrs.Has("noimplicitfloat"))
}
