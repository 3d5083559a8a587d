package facet

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/scop/detect"
)

// repeat joins count copies of text, in which # stands for the copy's number and @ for the next.
func repeat(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i+1)).Replace(text))
	}
	return all.String()
}

const square = "for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) "

// kernel returns a C function of n, the arrays a, b and c, and so many parameters p0, p1, ….
func kernel(params int, body string) string {
	return "void barrier(void); void f(int n, double a[][1024], double b[][1024], double *c" + repeat(params, ", int p#") + ") {" + body + "}"
}

// hardNests are C functions that are extreme in one way each.
func hardNests() []struct{ name, source string } {
	sum := "0" + repeat(12, " + i@")
	return []struct{ name, source string }{
		{"deep", kernel(0, repeat(12, "for (int i@ = 0; i@ < n; i@++) ")+"c["+sum+"] += a[i1][i12] * b[i5][i6];")},
		{"deep triangle", kernel(0, "int i0 = 0;"+repeat(12, "for (int i@ = i#; i@ < n; i@++) ")+"a["+sum+"][i4] = a["+sum+" + 1][i8] + b[i1][i12];")},
		{"deep and imperfect", kernel(0, "int i0 = n;"+repeat(12, "for (int i@ = 0; i@ < i#; i@++) { a[i@][i#] += c[i@];")+repeat(12, "}"))},
		{"statements", kernel(0, square+"{"+repeat(250, "a[i][j + #] = b[i - 1][j + @] + c[#]; b[i][j + #] += a[i][j - 1];")+"}")},
		{"statements across rows", kernel(0, square+"{"+repeat(500, "a[j + #][i] = a[j][i + #] + b[j - 1][i];")+"}")},
		{"inner loops", kernel(0, "for (int i = 1; i < n; i++) {"+repeat(500, "for (int j = 1; j < n; j++) a[j][i] += a[j - 1][i + #];")+"}")},
		{"inner nests", kernel(0, "for (int t = 0; t < n; t++) {"+repeat(250, square+"{ a[i][j] += b[i - 1][j + #]; b[i][j] *= c[#]; }")+"}")},
		{"guards", kernel(40, square+"{"+repeat(40, "if (i + j != p# && (i < p# || j > #)) a[i][j] += b[j][i + #];")+"}")},
		{"slanted guards", kernel(0, square+"{"+repeat(40, "if (i * # + 3 != j || i > n - #) a[j][i] += b[j][i + #];")+"}")},
		{"nested guards", kernel(40, square+repeat(40, "if (i != p# || j % @ == 0) ")+"a[i][j] = a[i - 1][j] + 1;")},
		{"nested slanted guards", kernel(40, square+repeat(40, "if (i + # * j != p#) ")+"a[j][i] += 1;")},
		{"guards on data", kernel(0, square+"{"+repeat(40, "if (b[i][j + #] > c[#]) a[i][j] += c[#]; else b[i][j] = a[i - 1][j + #];")+"}")},
		{"parameters in reads", kernel(60, square+"a[i][j] = 0"+repeat(60, " + a[i - 1][j + p#]")+";")},
		{"parameters in writes", kernel(60, square+"{"+repeat(60, "a[j + p#][i] += b[j][i - p#];")+"}")},
		{"parameters in bounds", kernel(60, "for (int i = 0; 1"+repeat(30, " && i < p#")+"; i++) for (int j = 0; 1"+
			repeat(30, " && j < p# + p@")+"; j++) a[i][j] += b[j][i"+repeat(60, " + p#")+"];")},
	}
}

// allocated optimizes C, and returns the report and the bytes that took. Unlike time, those repeat from run to run.
func allocated(t *testing.T, source string, options Options) (*Report, uint64) {
	module := parse(t, testkit.CompileC(t, source, testkit.Raw))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	report := mustOptimize(t, module, options)
	runtime.ReadMemStats(&after)
	return report, after.TotalAlloc - before.TotalAlloc
}

func TestHardNestsAreOptimizedOrRefused(t *testing.T) {
	for _, nest := range hardNests() {
		t.Run(nest.name, func(t *testing.T) {
			// Forced, nothing is declined early; the budget is cut to keep the test quick.
			for _, options := range []Options{{Parallel: true}, {Budget: 0.02, Detect: detect.Options{ProcessUnprofitable: true}}} {
				report, bytes := allocated(t, nest.source, options)
				assert.Len(t, report.loops(), strings.Count(nest.source, "for ("))
				for _, s := range report.Scops {
					assert.True(t, s.Optimized || s.Reason != "")
				}
				assert.Less(t, bytes, uint64(1<<30))
			}
		})
	}
}

func TestCostIsLinearInFunctionSize(t *testing.T) {
	for name, between := range map[string]string{"adjacent nests": "", "nests between calls": "barrier();"} {
		t.Run(name, func(t *testing.T) {
			cost := func(nests int) uint64 {
				_, bytes := allocated(t, kernel(0, repeat(nests, square+"a[i][j] += b[j][i] * c[#];"+between)), Options{})
				return bytes
			}
			small, large := cost(50), cost(500)
			t.Logf("%d kB and %d kB", small>>10, large>>10)
			assert.Less(t, large, 15*small)
		})
	}
}

func BenchmarkHardNests(b *testing.B) {
	for _, nest := range hardNests() {
		for _, force := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/forced=%t", nest.name, force), func(b *testing.B) {
				text := testkit.CompileC(b, nest.source, testkit.Raw)
				b.ReportAllocs()
				for b.Loop() {
					report := mustOptimize(b, parse(b, text), Options{Parallel: true, Detect: detect.Options{ProcessUnprofitable: force}})
					b.ReportMetric(float64(report.Optimized()), "optimized")
					for _, phase := range []string{"model", "schedule", "codegen"} {
						b.ReportMetric(float64(report.Statistics["steps."+phase])/1e6, "M"+phase)
					}
				}
			})
		}
	}
}
