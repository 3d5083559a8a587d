package facet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
)

const (
	splitRemark    = "counter split into loops"
	unrolledRemark = "unrolled until its buffers are back in place"
)

func restatable(t *testing.T, body string, flags ...string) string {
	return testkit.CompileC(t, "void f(int n, int w, float *a, float *b, float *c) {"+body+"}",
		testkit.Raw, append(flags, "--target=x86_64-linux-gnu", "-march=haswell")...)
}

// runRestatable returns the three arrays after a call.
func runRestatable(t *testing.T, module *ir.Module, n, w int32) ([][]float32, *interp.Machine) {
	arrays := make([][]float32, 3)
	for i := range arrays {
		for j := range 8000 {
			arrays[i] = append(arrays[i], float32((i+j*j)%23)/7)
		}
	}
	machine, err := interp.New(module, interp.Options{})
	require.NoError(t, err)
	_, err = machine.Call("f", interp.Int(n), interp.Int(w), interp.Slice(arrays[0]), interp.Slice(arrays[1]), interp.Slice(arrays[2]))
	require.NoError(t, err)
	return arrays, machine
}

func TestRestatedLoopsRunTheirKernels(t *testing.T) {
	const sweep = "for (int x = 1; x < 2 * w; x++) a[x] = b[x - 1] + b[x + 1] - c[x];"
	for name, test := range map[string]struct {
		body, remark string
		options      Options
	}{
		"a product":     {"for (int i = 0; i < n * w; i++) a[i % w * n + i / w] = b[i];", splitRemark, Options{}},
		"a remainder":   {"for (unsigned long i = 0; i < 90 * n + 3; i++) a[i] += b[i % w];", splitRemark, Options{}},
		"a part":        {"for (int i = n; i <= 90 * n; i++) a[i] = b[i / w] * c[i - i / w * w];", splitRemark, Options{}},
		"three levels":  {"for (int i = 7; i < 3 * n * w; i++) a[i % w] += b[i / w % 5] * c[i / w / 5];", splitRemark, forced()},
		"two buffers":   {"for (int t = 0; t < n; t++) {" + sweep + "float *s = a; a = b; b = s; } *a = 0;", unrolledRemark, forced()},
		"three buffers": {"while (n--) {" + sweep + "float *s = c; c = b; b = a; a = s; } *a = 0;", unrolledRemark, forced()},
		"a parity": {
			"for (int t = 1; t < n; t++) { float *p = t & 1 ? a : b, *q = (t + 1) % 2 ? a : b, *a = p, *b = q;" + sweep + "}", unrolledRemark, forced(),
		},
		"globals": {
			"static float *p, *q; p = a; q = b; for (int t = 0; t < n; t++) { float *a = p, *b = q;" + sweep + "p = b; q = a; } *p = 0;",
			unrolledRemark, forced(),
		},
		"a number": {
			"for (int t = 0, k = 0; t < n; t++, k = 1 - k) for (int x = 1; x < w; x++) a[(1 - k) * 99 + x] = a[k * 99 + x - 1];",
			unrolledRemark, forced(),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := restatable(t, test.body)
			module := parse(t, text)
			test.options.KeepRuntimeCalls = true
			report := mustOptimize(t, module, test.options)
			require.Contains(t, report.Scops[0].Transformations, test.remark)
			assert.Empty(t, report.Rejections, "of loops that the source does not have")
			for _, n := range []int32{60, 61, 62} {
				want, _ := runRestatable(t, parse(t, text), n, 70)
				got, machine := runRestatable(t, module, n, 70)
				assert.Equal(t, want, got)
				assert.Positive(t, machine.Returns("f.facet", true))
			}
		})
	}
}

func TestCollapsedLoopsOfOpenMPAreSplit(t *testing.T) {
	// Stores of bytes might overwrite the bound that the run time has filled in.
	module := parse(t, restatable(t, `
		unsigned char *to = (unsigned char *)a, *from = (unsigned char *)b;
		#pragma omp parallel for collapse(3)
		for (int z = 0; z < n; z++) for (int y = 1; y < n; y++) for (int x = 0; x < w; x++) to[(z * n + y) * w + x] += from[y * w + x];
	`, "-fopenmp"))
	report := mustOptimize(t, module, Options{})
	require.Len(t, report.Scops, 1)
	assert.Contains(t, report.Scops[0].Transformations, splitRemark)
	assert.Equal(t, 3, report.Scops[0].Depth)
}

func TestLoopsThatGainNothingStayAsWritten(t *testing.T) {
	const hopeless = `
		for (int i = 0; i < n; i++) a[i % w * i] += b[i / w];
		for (int t = 0; t < n; t++) { for (int x = 0; x < w; x++) a[x * x] = b[x]; float *s = a; a = b; b = s; }`
	module := parse(t, restatable(t, hopeless))
	written := module.String()
	mustOptimize(t, module, Options{})
	assert.Equal(t, written, module.String())

	module = parse(t, restatable(t, hopeless+"for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) c[i * n + j] *= 2;"))
	require.Equal(t, 1, mustOptimize(t, module, Options{}).Optimized())
	assert.Equal(t, 4, strings.Count(module.Func("f").String(), "load float"), "copies of the loops")
}

func TestKernelsLeaveTheFunctionItsMeaning(t *testing.T) {
	text := restatable(t, "for (int i = n; i < 900; i++) a[i + 50] += b[i % w + 50];")
	module := parse(t, text)
	results, report, err := Kernels(t.Context(), module, []*ir.Func{module.Func("f")}, forced())
	require.NoError(t, err)
	require.NotNil(t, results[0])
	assert.Contains(t, report.Scops[0].Transformations, splitRemark)
	require.NoError(t, ir.Verify(module))
	want, _ := runRestatable(t, parse(t, text), -9, -7)
	got, _ := runRestatable(t, module, -9, -7)
	assert.Equal(t, want, got)
}
