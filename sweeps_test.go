package facet

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
)

func TestRecurrencesRunWithARowInEachLane(t *testing.T) {
	const forwards = "for (int i = 2; i < n - 1; i++) for (int j = 6; j < m - 1; j++)"
	for name, test := range map[string]struct{ elem, nest string }{
		"edit distance": {"int", forwards + "D(0, 0) = MIN(MIN(D(-1, 0), D(0, -1)) + 1, D(-1, -1) + (a[i] != a[j]));"},
		"two arms":      {"int", forwards + "if (a[i] == a[j]) D(0, 0) = D(-1, -1) + 1; else D(0, 0) = MIN(D(-1, 0), D(0, -1)) ^ a[j];"},
		"backwards": {"float", `for (int i = n - 2; i >= 0; i--) for (int j = m - 2; j >= 0; j--)
			D(0, 0) = (D(1, 0) + D(0, 1) - D(1, 1)) / 3 + a[i*m + j];`},
		"one row": {"int", `for (int i = 0; i < n; i++) { int corner = d[0]; d[0] = i;
			for (int j = 1; j < m; j++) { int above = d[j]; d[j] = MIN(MIN(above, d[j-1]) + 1, corner + (a[i] != a[j])); corner = above; } }`},
		"two rows": {"int", `int *last = d, *next = a + m; for (int i = 0; i < n; i++) { next[0] = i;
			for (int j = 1; j < m; j++) next[j] = MIN(MIN(last[j], next[j-1]) + 1, last[j-1] + (i & 3) - (j & 1));
			int *spare = last; last = next; next = spare; }`},
		"two tables": {"int", forwards + `{ a[i*m + j] = MIN(a[i*m + j - 1] + 1, D(0, -1) + 3);
			D(0, 0) = MIN(D(-1, -1) - j, a[i*m + j]) ^ a[(i-1)*m + j]; }`},
		"a border in the loop": {"int", `for (int i = 0; i < n; i++) for (int j = 0; j < m; j++)
			if (i == 0 || j == 0) D(0, 0) = i + j; else D(0, 0) = MIN(D(-1, 0), D(0, -1)) + (a[i] == a[j]);`},
		"looked-up scores": {"int", forwards + "D(0, 0) = MIN(D(-1, -1) + a[(a[i] >> 20 & 7) * 8 + (a[j] >> 20 & 7)] % 64, MIN(D(-1, 0), D(0, -1)) + 4);"},
		"a workspace": {"float", `for (int i = 0; i < n; i++) { a[0] = d[i*m];
			for (int j = 1; j < m; j++) a[j] = D(0, 0) / (2 + a[j - 1]);
			d[i*m + m - 1] = a[m - 1];
			for (int j = m - 2; j >= 0; j--) D(0, 0) = a[j] - D(0, 1) / 2; }`},
		"independent rows": {"float", forwards + "D(0, 0) = 0.25f * D(0, -1) + 0.5f * D(0, -2) + a[i*m + j];"},
		"in place":         {"double", forwards + "D(0, 0) = (D(0, -1) + D(-2, 0) + D(0, -6) + D(0, 1) + D(1, 0) + D(0, 0)) / 7;"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := testkit.CompileC(t, `#define D(down, right) d[(i + down)*m + j + right]
				static int MIN(int x, int y) { return x < y ? x : y; }
				void f(int n, int m, `+test.elem+` *d, `+test.elem+` *a) {`+test.nest+`}`, testkit.Raw, x86, haswell)
			module := parse(t, text)
			require.Subset(t, mustOptimize(t, module, forced()).Scops[0].Transformations, []string{"unrolled and jammed", "vectorized"})
			assert.Contains(t, module.String(), "shufflevector")
			for _, size := range [][2]int64{{29, 40}, {20, 19}, {11, 33}, {5, 40}} {
				want, _ := fillTable(t, parse(t, text), size)
				got, machine := fillTable(t, module, size)
				assert.Equal(t, want, got, "%v", size)
				assert.Equal(t, 1, machine.Returns("f.facet", true))
			}
		})
	}
}

func TestReadingAheadIsNoRecurrence(t *testing.T) {
	text := testkit.CompileC(t, `void f(int n, int m, float *d, float *a) {
		for (int i = 1; i < n; i++) for (int j = 0; j < m - i; j++) d[j] = a[i] * d[j] + d[j + 1] - d[j + 9];
	}`, testkit.Raw, x86, haswell)
	assert.Zero(t, mustOptimize(t, parse(t, text), Options{}).Optimized(), "LLVM vectorizes this as it is")
	_, report := optimizeC(t, `void f(int n, int m, double *u) {
		for (int i = 0; i < n; i++) { double left = u[0];
		  for (int j = 1; j < m; j++) { double own = u[j]; u[j] = (left + own + u[j + 1]) * 0.3; left = own; } }
	}`, Options{}, x86, haswell)
	assert.Zero(t, report.Optimized(), "and this, where a value is only handed on")

	module := parse(t, text)
	done := mustOptimize(t, module, forced()).Scops[0].Transformations
	assert.Contains(t, done, "vectorized")
	assert.NotContains(t, done, "unrolled and jammed")
	want, _ := fillTable(t, parse(t, text), [2]int64{11, 40})
	got, machine := fillTable(t, module, [2]int64{11, 40})
	assert.Equal(t, want, got)
	assert.Equal(t, 1, machine.Returns("f.facet", true))
}

func TestATemporaryStaysIfALaterRunMayFailTheTestOfAWorkspace(t *testing.T) {
	text := testkit.CompileC(t, `static volatile int fresh = 1;
	void f(int n, int m, float *restrict d, float *restrict w) {
	  float (*kept)[40] = __builtin_malloc(sizeof(float) * 40 * 40000);
	  for (int step = 0; step < 2; step++) {
	    long long renews = fresh--;
	    for (long long i = 0; i < n; i++) {
	      if (renews > 0) for (long long j = 0; j < 40; j++) kept[i][j] = d[i*40 + j] * 3;
	      if (renews > 0) w[0] = 1;
	      for (long long j = 1; j < 40; j++) w[j] = kept[i][j] / (3 + w[j-1] * .25f);
	      for (long long j = 38; j >= 0; j--) d[i*40 + j] = w[j] - d[i*40 + j + 1] * .5f;
	    }
	  }
	  __builtin_free(kept);
	}`, testkit.Raw, x86, haswell)
	module := parse(t, text)
	require.Contains(t, mustOptimize(t, module, forced()).Scops[0].Transformations, "scalars expanded")
	want, _ := fillTable(t, parse(t, text), [2]int64{20, 40})
	got, machine := fillTable(t, module, [2]int64{20, 40})
	assert.Equal(t, want, got)
	assert.Equal(t, 1, machine.Returns("f.facet", true))
	assert.Equal(t, 1, machine.Returns("f.facet", false))
}

// fillTable starts from bits that are moderate numbers of any type.
func fillTable(t *testing.T, module *ir.Module, size [2]int64) ([]uint32, *interp.Machine) {
	var arrays [2][]uint32
	for i := range arrays {
		for j := range 2 * size[0] * size[1] {
			arrays[i] = append(arrays[i], math.Float32bits(1+float32((j*j+int64(i))%7)/8))
		}
	}
	machine, err := interp.New(module, interp.Options{})
	require.NoError(t, err)
	_, err = machine.Call("f", interp.Int(size[0]), interp.Int(size[1]), interp.Slice(arrays[0]), interp.Slice(arrays[1]))
	require.NoError(t, err)
	return slices.Concat(arrays[0], arrays[1]), machine
}
