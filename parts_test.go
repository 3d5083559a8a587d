package facet

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
)

const haswell = "-march=haswell"

func TestNeighboursThatShareNothingKeepTheirOwnChecks(t *testing.T) {
	_, report := optimizeC(t, `void f(long long n, double *a, double *b, double *c, double *d) {
  for (long long i = 0; i < n; i++) for (long long j = 0; j < n; j++) a[j*n+i] += b[j*n+i];
  for (long long i = 0; i < n; i++) for (long long j = 0; j < n; j++) c[j*n+i] += d[j*n+i];
}`, Options{}, x86, haswell)
	require.Len(t, report.Scops, 2)
	assert.Equal(t, 2, report.Optimized())
}

func TestCallersShareTheKernelOfAWholeCallee(t *testing.T) {
	_, report := optimizeC(t, columnsInC+`void one(long long n, double *a, const double *b) { columns(n, a, b); }
void two(long long n, double *a, const double *b) { columns(n, a + 1, b); }`, Options{}, x86, haswell)
	require.Len(t, report.Scops, 1)
	assert.Equal(t, "columns", report.Scops[0].Function)
	assert.True(t, report.Scops[0].Optimized)
}

func TestPartsRunWhenTheCheckOfTheWholeFails(t *testing.T) {
	// Only the first row of the factors lies in the result, so 39 of the 40 updates can be optimized.
	text := testkit.CompileC(t, `static void update(long long n, double *a, const double *x) {
  for (long long i = 0; i < n; i++) for (long long j = 0; j < n; j++) a[j*n+i] += x[j] * x[i];
}
__attribute__((noinline)) void product(long long n, double *a, const double *factors) {
  for (long long k = 0; k < n; k++) update(n, a, factors + k*n);
}
void f(long long unused, double *a, const double *b) { product(40, a, a + 39*40); }`, testkit.Raw, x86, haswell, "-ffp-contract=off")
	module := parse(t, text)
	report := mustOptimize(t, module, Options{KeepRuntimeCalls: true})
	require.Len(t, report.Scops, 1)
	assert.Equal(t, 3, report.Scops[0].Depth)
	assert.Contains(t, report.Scops[0].Transformations, "backed by kernels of its parts")
	sameResult(t, text, module, 39)
}
