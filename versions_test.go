package facet

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
)

func TestStepsOfOneGetAVersionOfTheirOwn(t *testing.T) {
	for name, body := range map[string]string{
		"strided vectors": `
			for (int j = 0; j < 4 * n; j++)
			  for (int i = 0; i < 4 * n; i++) y[j * step] += x[i * 4 * n + j] * w[i];`,
		"a step in a struct": `
			for (int j = 0; j < 4 * n; j++)
			  for (int i = 0; i < 4 * n; i++) y[j * shape->step] += x[i * 4 * n + j] * w[i];`,
		"a padded convolution": `
			int k = shape->side, pad = shape->pad, m = (n + 2 * pad - k) / step + 1;
			for (int o = 0; o < n; o++) for (int r = 0; r < m; r++) for (int c = 0; c < m; c++) {
			  float sum = 0;
			  for (int i = 0; i < shape->planes; i++) for (int dr = 0; dr < k; dr++) for (int dc = 0; dc < k; dc++) {
			    int sr = r * step + dr - pad, sc = c * step + dc - pad;
			    if (sr >= 0 && sr < n && sc >= 0 && sc < n) sum += x[(i * n + sr) * n + sc] * w[((o * shape->planes + i) * k + dr) * k + dc];
			  }
			  y[(o * m + r) * m + c] = sum;
			}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := withSteps(t, body)
			module := parse(t, text)
			report := mustOptimize(t, module, forced())
			require.Regexp(t, "^versioned for (.*, or )?steps of one$", report.Scops[0].Transformations[0])
			for _, step := range []int32{1, 2, 3} {
				want, _ := runWithStep(t, parse(t, text), step)
				got, machine := runWithStep(t, module, step)
				assert.Equal(t, want, got, "step %d", step)
				assert.Equal(t, 1, machine.Returns("f.facet", true), "step %d", step)
				assert.Equal(t, step != 1, hasRunOther(module, machine), "step %d", step)
			}
		})
	}
}

// hasRunOther reports whether a kernel has run that is not the last but one, which is that for steps of one.
func hasRunOther(module *ir.Module, machine *interp.Machine) bool {
	if module.Func("f.facet.next.1") == nil {
		return machine.Returns("f.facet.next", true) == 1
	}
	return machine.Returns("f.facet.next", true) == machine.Returns("f.facet.next.1", true)
}

func TestVersionsForChannelsAndPooling(t *testing.T) {
	for name, test := range map[string]struct {
		body, remark string
		kernels      map[int32]string
	}{
		"channels by constants": {`
			for (int r = 0; r < 2; r++) for (int i = 0; i < 4 * n; i++)
			  ((unsigned char *)y)[r*4*n + i] = (77 * bytes[(r*4*n + i)*step] + 150 * bytes[(r*4*n + i)*step + 1] + bytes[(r*4*n + i)*step + 2]) >> 8;`,
			"versioned for 4 channels, or 3 channels", map[int32]string{4: "f.facet", 3: "f.facet.next", 5: "f.facet.next.1"}},
		"a loop over channels": {`
			int width = shape->side * 4 * n / 3;
			for (int r = 0; r < n; r++) for (int i = 0; i < width; i++) for (int c = 0; c < step; c++) {
			  float sum = 0;
			  for (int d = -shape->pad; d <= shape->pad; d++)
			    sum += w[d + shape->pad] * bytes[(r * width + (i + d < 0 ? 0 : i + d >= width ? width - 1 : i + d)) * step + c];
			  ((unsigned char *)y)[(r * width + i) * step + c] = (int)sum;
			}`,
			"versioned for 4 channels, or 3 channels", map[int32]string{4: "f.facet", 3: "f.facet.next", 2: "f.facet.next.1"}},
		"pooling": {`
			int k = shape->side, m = (2 * n - k) / step + 1;
			for (int p = 0; p < shape->planes; p++) for (int r = 0; r < m; r++) for (int c = 0; c < m; c++) {
			  float top = 0;
			  for (int dr = 0; dr < k; dr++) for (int dc = 0; dc < k; dc++) {
			    float v = x[(p * 2 * n + r * step + dr) * 2 * n + c * step + dc];
			    if (v > top) top = v;
			  }
			  y[(p * m + r) * m + c] = top;
			}`,
			"versioned for steps of two", map[int32]string{2: "f.facet", 1: "f.facet.next", 3: "f.facet.next"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := withSteps(t, "const unsigned char *bytes = (void *)x;"+test.body)
			module := parse(t, text)
			require.Contains(t, mustOptimize(t, module, forced()).Scops[0].Transformations, test.remark)
			for step, kernel := range test.kernels {
				want, _ := runWithStep(t, parse(t, text), step)
				got, machine := runWithStep(t, module, step)
				assert.Equal(t, want, got, "step %d", step)
				assert.Equal(t, 1, machine.Returns(kernel, true), "step %d", step)
				assert.Zero(t, machine.Returns(kernel+".next", true)+machine.Returns(kernel+".1", true), "step %d", step)
			}
		})
	}
}

func TestWindowsOfUsualSizesGetVersions(t *testing.T) {
	text := withSteps(t, `
		const unsigned char *bytes = (void *)x;
		for (int r = 0; r < n; r++) for (int c = 0; c < 4 * n; c++) {
		  int sum = 0;
		  for (int dr = 0; dr < step; dr++) for (int dc = 0; dc < step; dc++) sum += bytes[(r * step + dr) * 20 * n + c * step + dc];
		  ((unsigned char *)y)[r * 4 * n + c] = sum / (step * step);
		}`)
	module := parse(t, text)
	require.Contains(t, mustOptimize(t, module, forced()).Scops[0].Transformations, "versioned for windows of 2, or windows of 3")
	for side, kernel := range map[int32]string{2: "f.facet", 3: "f.facet.next", 4: "f.facet.next.1"} {
		want, _ := runWithStep(t, parse(t, text), side)
		got, machine := runWithStep(t, module, side)
		assert.Equal(t, want, got, "side %d", side)
		assert.Equal(t, 1, machine.Returns(kernel, true), "side %d", side)
	}
}

func TestWindowsThatWrapOrMirrorRunInVectors(t *testing.T) {
	for name, column := range map[string]string{
		"wrapped":  "(c + d + width) % width",
		"mirrored": "c + d < 0 ? -c - d : c + d >= width ? 2 * width - 2 - c - d : c + d",
	} {
		text := withSteps(t, `
			int width = shape->side * n;
			for (int r = 0; r < n; r++) for (int c = 0; c < width; c++) {
			  float sum = 0;
			  for (int d = -step; d <= step; d++) sum += w[d + step] * x[r * width + (`+column+`)];
			  y[r * width + c] = sum;
			}`)
		module := parse(t, text)
		require.Contains(t, mustOptimize(t, module, forced()).Scops[0].Transformations, "vectorized", name)
		assert.Contains(t, module.String(), "load <8 x float>", name)
		for _, radius := range []int32{0, 2, 13} {
			want, _ := runWithStep(t, parse(t, text), radius)
			got, machine := runWithStep(t, module, radius)
			assert.Equal(t, want, got, "%s, radius %d", name, radius)
			assert.Equal(t, 1, machine.Returns("f.facet", true), "%s, radius %d", name, radius)
		}
	}
}

func withSteps(t *testing.T, body string) string {
	return testkit.CompileC(t, `
		struct shape { int step, side, pad, planes; };
		void f(int n, int step, const struct shape *shape, float *y, float *x, float *w) {`+body+`}`,
		testkit.Raw, "--target=x86_64-linux-gnu", "-march=haswell")
}

// runWithStep returns the bits of y.
func runWithStep(t *testing.T, module *ir.Module, step int32) ([]uint32, *interp.Machine) {
	const n = 10
	arrays := make([][]uint32, 3)
	for i := range arrays {
		for j := range 160 * n * n {
			arrays[i] = append(arrays[i], math.Float32bits(float32((i+j*j)%23)/7))
		}
	}
	machine, err := interp.New(module, interp.Options{})
	require.NoError(t, err)
	_, err = machine.Call("f", interp.Int(n), interp.Int(step), interp.Slice([]int32{step, 3, 1, 2}),
		interp.Slice(arrays[0]), interp.Slice(arrays[1]), interp.Slice(arrays[2]))
	require.NoError(t, err)
	return arrays[0], machine
}

func TestVersionsForGroups(t *testing.T) {
	text := withSteps(t, `const signed char *bytes = (void *)x;
		int width = 13 * n - 2;
		for (int r = 0; r < 40 * n; r++) {
		  float total = 0;
		  for (int at = 0; at + step <= width; at += step) {
		    int dot = 0;
		    for (int i = 0; i < step; i++) dot += bytes[r * width + at + i] * bytes[at + i];
		    total += dot * w[(r * width + at) / step] * w[at / step];
		  }
		  y[r] = total;
		}`)
	module := parse(t, text)
	report := mustOptimize(t, module, Options{KeepRuntimeCalls: true})
	require.Equal(t, []string{"versioned for groups of 32, or groups of 64"}, report.Scops[0].Transformations)
	for _, step := range []int32{32, 64, 16, 48, 200} {
		want, _ := runWithStep(t, parse(t, text), step)
		got, machine := runWithStep(t, module, step)
		assert.Equal(t, want, got, "groups of %d", step)
		isSpecial := machine.Returns("f.facet", true) == 1 && machine.Returns("f.facet.next", true) == 0
		assert.Equal(t, step == 32, isSpecial, "groups of %d", step)
		assert.Equal(t, step == 64, machine.Returns("f.facet.next", true) == 1, "groups of %d", step)
	}

	// For any size, the number of a group is affine only if rows hold whole groups.
	text = withSteps(t, `for (int r = 0; r < n; r++) for (int at = 0; at < 12 * n; at += step) y[at / step] += w[(r * 12 * n + at) / step];`)
	module = parse(t, text)
	require.Equal(t, 2, mustOptimize(t, module, forced()).Scops[0].Depth)
	for _, step := range []int32{1, 3, 7, 8, 16, 500} {
		want, _ := runWithStep(t, parse(t, text), step)
		got, machine := runWithStep(t, module, step)
		assert.Equal(t, want, got, "groups of %d", step)
		assert.Equal(t, 120%step == 0, machine.Returns("f.facet", true) == 1, "groups of %d", step)
	}
}
