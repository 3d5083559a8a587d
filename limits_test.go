package facet

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/scop/detect"
)

// repeat joins format filled in with each number below count, which it may use several times as %[1]d.
func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// hardNests are C functions that are extreme in one way each.
func hardNests() map[string]string {
	const square = "for (long i = 1; i < n; i++) for (long j = 1; j < n; j++) "
	const head = "void f(long n, double a[][1024], double b[][1024]"
	triangle := "for (long i0 = 0; i0 < n; i0++) "
	for i := 1; i < 12; i++ {
		triangle += fmt.Sprintf("for (long i%d = i%d; i%[1]d < n; i%[1]d++) ", i, i-1)
	}
	sum := "0" + repeat(12, " + i%d")
	manyNests := func(count int, between string) string {
		return "void g(void);" + head + ") {" + repeat(count, square+"a[j][i] += b[j][i] * %d;"+between) + "}"
	}
	return map[string]string{
		"twelve deep":            head + ") {" + repeat(12, "for (long i%[1]d = 0; i%[1]d < n; i%[1]d++) ") + "a[i11][" + sum + "] += b[i0][i5];}",
		"twelve deep triangle":   head + ") {" + triangle + "a[" + sum + "][i3] = a[" + sum + " + 1][i7] + b[i0][i11];}",
		"500 statements":         head + ") {" + square + "{" + repeat(500, "a[j + %[1]d][i] = a[j][i + %[1]d] + b[j - 1][i];") + "}}",
		"500 inner loops":        head + ") { for (long i = 1; i < n; i++) {" + repeat(500, "for (long j = 1; j < n; j++) a[j][i] += a[j - 1][i + %d];") + "}}",
		"forty guards":           head + ") {" + square + "{" + repeat(40, "if (i * %[1]d + 3 != j || i > n - %[1]d) a[j][i] += b[j][i + %[1]d];") + "}}",
		"forty nested guards":    head + repeat(40, ", long p%d") + ") {" + square + repeat(40, "if (i + %[1]d * j != p%[1]d) ") + "a[j][i] += 1;}",
		"sixty parameters":       head + repeat(60, ", long p%d") + ") {" + square + "{" + repeat(60, "a[j + p%[1]d][i] += b[j][i - p%[1]d];") + "}}",
		"10 nests apart":         manyNests(10, "g();"),
		"100 nests apart":        manyNests(100, "g();"),
		"10 nests side by side":  manyNests(10, ""),
		"100 nests side by side": manyNests(100, ""),
	}
}

// The budget is cut so that the test is quick; BenchmarkHardNests has the default.
func TestHardNestsAreOptimizedOrRefused(t *testing.T) {
	for name, source := range hardNests() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			module := parse(t, testkit.CompileC(t, source, testkit.Raw))
			report := mustOptimize(t, module, Options{Budget: 0.02, Detect: detect.Options{ProcessUnprofitable: true}})
			assert.Len(t, report.loops(), strings.Count(source, "for ("))
		})
	}
}

func BenchmarkHardNests(b *testing.B) {
	nests := hardNests()
	for _, name := range slices.Sorted(maps.Keys(nests)) {
		b.Run(name, func(b *testing.B) {
			text := testkit.CompileC(b, nests[name], testkit.Raw)
			b.ReportAllocs()
			for b.Loop() {
				report := mustOptimize(b, parse(b, text), Options{})
				b.ReportMetric(float64(report.Optimized()), "optimized")
				for _, phase := range []string{"model", "schedule", "codegen"} {
					b.ReportMetric(float64(report.Statistics["steps."+phase])/1e6, "M"+phase)
				}
			}
		})
	}
}
