package facet

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir/interp"
)

func TestShapesGetTheirPlansAndKeepTheirResults(t *testing.T) {
	for name, test := range map[string]struct {
		nest string
		done []string
	}{
		"a scaled product": {`for (int i = 0; i < n; i++) for (int k = 0; k < n + 3; k++) for (int j = 0; j < m; j++)
			d[i*m + j] += 0.3f * a[i*m + k] * a[k*m + j];`, []string{"register-tiled", "operands packed"}},
		"a scaled triangle": {`for (int i = 0; i < n; i++) for (int k = 0; k <= i; k++) for (int j = 0; j < m; j++)
			d[i*m + j] += a[k*m + i] * 3 * a[k*m + j];`, []string{"register-tiled", "operands packed"}},
		"a table and its best cell": {`int *t = (int *)d, *s = (int *)a, best = 0;
			for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) {
			  int cell = t[i*m + j - 1] > t[(i-1)*m + j] ? t[i*m + j - 1] : t[(i-1)*m + j];
			  t[i*m + j] = cell += s[i] == s[j] ? 2 : -1;
			  if (cell > best) best = cell;
			}
			t[0] = best;`, []string{"distributed", "unrolled and jammed", "vectorized"}},
		"windows of two that may be cut off": {`for (int y = 0; y < (n + 1) / 2; y++) for (int x = 0; x < (m + 1) / 2; x++) {
			  float top = 0;
			  for (int v = 0; v < 2; v++) for (int u = 0; u < 2; u++)
			    if (2*y + v < n && 2*x + u < m && a[(2*y + v)*m + 2*x + u] > top) top = a[(2*y + v)*m + 2*x + u];
			  d[y*m + x] = top;
			}`, []string{"vectorized"}},
		"two passes over a matrix": {`for (int r = 0; r < n; r++) {
			  for (int c = 0; c < m; c++) d[r] += a[r*m + c] * z[c];
			  for (int c = 0; c < m; c++) y[c] += a[r*m + c] * d[r];
			}`, []string{"tiled"}},
		"a padded convolution": {`for (int o = 0; o < n; o++) for (int c = 0; c < n / 2; c++) for (int u = 0; u < 8; u++) for (int x = 0; x < m; x++)
			if (x + u - 3 >= 0 && x + u - 3 < m) d[o*m + x] += a[c*m + x + u - 3] * a[(o + c)*8 + u];`, []string{"index sets split", "register-tiled"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := testkit.CompileC(t, `static float y[99], z[99] = {1, 2, 3, [40] = 0.1f};
				void f(int n, int m, float *d, float *a) {`+test.nest+` d[n*m] = y[2] + y[90];}`, testkit.Raw, x86, haswell)
			require.Equal(t, 1, mustOptimize(t, parse(t, text), Options{}).Optimized())
			module := parse(t, text)
			assert.Subset(t, mustOptimize(t, module, forced()).Scops[0].Transformations, test.done)
			size := [2]int64{29, 91}
			want, _ := fillTable(t, parse(t, text), size)
			got, machine := fillTable(t, module, size)
			assert.Equal(t, want, got)
			assert.Equal(t, 1, machine.Returns("f.facet", true))
		})
	}
}

func TestRowsThatAreMostlyEmptyRunTheOriginal(t *testing.T) {
	text := testkit.CompileC(t, `void f(int n, const int *start, const float *x, float *y) {
		for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {
		  float sum = 0;
		  for (int k = start[i]; k < start[i + 1]; k++) sum += x[k * n + j];
		  y[i * n + j] = sum;
		}}`, testkit.Raw, x86, haswell)
	module := parse(t, text)
	mustOptimize(t, module, Options{KeepRuntimeCalls: true})
	const n = 48
	for rowsPerEntry, runs := range map[int32]int{1: 1, 8: 0} {
		var start []int32
		for i := range int32(n + 1) {
			start = append(start, i/rowsPerEntry)
		}
		y := make([]float32, n*n)
		machine, err := interp.New(module, interp.Options{})
		require.NoError(t, err)
		_, err = machine.Call("f", interp.Int(n), interp.Slice(start), interp.Slice(slices.Repeat([]float32{3}, n*n)), interp.Slice(y))
		require.NoError(t, err)
		assert.EqualValues(t, 3, y[n*n-1])
		assert.Equal(t, runs, machine.Returns("f.facet", true))
	}
}
