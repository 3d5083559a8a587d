package nestgen_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
	"github.com/facet/facet/internal/nestgen"
	"github.com/facet/facet/internal/testkit"
)

// repeat joins format(0), format(1), …; in format, # stands for the number and @ for the next.
func repeat(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(parts, separator)
}

const square = "for (int i = 1; i < n; i++) for (int j = 1; j < n; j++)"

func function(params, body string) string {
	return "void kernel(int n, double (*a)[1024], double (*b)[1024], double *c" + params + ") {\n" + body + "\n}\n"
}

func stressNests() [][2]string {
	sixty, forty := ", "+repeat(60, "int p#", ", "), ", "+repeat(40, "int p#", ", ")
	return [][2]string{
		{"deep", function("", repeat(12, "for (int i# = 0; i# < n; i#++)", "\n")+
			" c["+repeat(12, "i#", " + ")+"] += a[i0][i11] * b[i5][i6];")},
		{"deep triangular", function("", "int i0 = n;"+repeat(12, "for (int i@ = 0; i@ < i#; i@++) { a[i@][i#] += c[i@];", "\n")+repeat(12, "}", ""))},
		{"statements", function("", square+"{"+repeat(250, "a[i][j + #] = b[i - 1][j + @] + c[#]; b[i][j + #] += a[i][j - 1];", "\n")+"}")},
		{"loops", function("", "for (int t = 0; t < n; t++) {"+repeat(250, square+"{ a[i][j] += b[i - 1][j + #]; b[i][j] *= c[#]; }", "\n")+"}")},
		{"guards", function(forty, square+"{"+repeat(40, "if (i + j != p# && (i < p# || j > #)) a[i][j] += b[j][i + #];", "\n")+"}")},
		{"nested guards", function(forty, square+repeat(40, "if (i != p# || j % @ == 0)", "\n")+" a[i][j] = a[i - 1][j] + 1;")},
		{"data guards", function("", square+"{"+repeat(40, "if (b[i][j + #] > c[#]) a[i][j] += c[#]; else b[i][j] = a[i - 1][j + #];", "\n")+"}")},
		{"parameters", function(sixty, square+" a[i][j] = "+repeat(60, "a[i - 1][j + p#]", " + ")+";")},
		{"bounds", function(sixty, "for (int i = 0; "+repeat(30, "i < p#", " && ")+"; i++) for (int j = 0; "+
			repeat(30, "j < p# + p@", " && ")+"; j++) a[i][j] += b[j][i + "+repeat(60, "p#", " + ")+"];")},
	}
}

// optimizeText returns the report, the output, and the bytes allocated. Unlike time, those repeat from run to run.
func optimizeText(t testing.TB, text string, options facet.Options) (report *facet.Report, output string, allocated uint64) {
	module := parse(t, text)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	report, err := facet.Optimize(t.Context(), module, options)
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	require.Empty(t, report.Errors)
	return report, module.String(), after.TotalAlloc - before.TotalAlloc
}

func TestStressNests(t *testing.T) {
	for _, nest := range stressNests() {
		t.Run(nest[0], func(t *testing.T) {
			report, _, allocated := optimizeText(t, testkit.CompileC(t, nest[1], testkit.Raw), facet.Options{Parallel: true})
			t.Logf("%d of %d optimized, %d rejections, %d MB allocated", report.Optimized(), len(report.Scops), len(report.Rejections), allocated>>20)
			require.NotZero(t, len(report.Scops)+len(report.Rejections))
			for _, s := range report.Scops {
				require.True(t, s.Optimized || s.Reason != "")
			}
			require.Less(t, allocated, uint64(1<<30))
		})
	}
}

func BenchmarkStressNests(b *testing.B) {
	for _, nest := range stressNests() {
		b.Run(nest[0], func(b *testing.B) {
			text := testkit.CompileC(b, nest[1], testkit.Raw)
			for b.Loop() {
				optimizeText(b, text, facet.Options{Parallel: true})
			}
		})
	}
}

func TestCostIsLinearInFunctionSize(t *testing.T) {
	for name, between := range map[string]string{"adjacent nests": "", "nests between calls": "barrier();"} {
		t.Run(name, func(t *testing.T) {
			cost := func(nests int) uint64 {
				source := "void barrier(void);\n" + function("", repeat(nests, square+" a[i][j] += b[j][i] * c[#];"+between, "\n"))
				_, _, allocated := optimizeText(t, testkit.CompileC(t, source, testkit.Raw), facet.Options{})
				return allocated
			}
			small, large := cost(20), cost(200)
			t.Logf("%d kB and %d kB", small>>10, large>>10)
			require.Less(t, large, 15*small)
		})
	}
}

func TestOutputIsDeterministic(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for seed := range uint64(setting(t, "FACET_NESTS", 20)) {
		text, options := nestgen.Generate(seed).LLVM("kernel"), configOf(seed).options(t)
		var first string
		for _, threads := range []int{1, 2, 8} {
			runtime.GOMAXPROCS(threads)
			report, output, _ := optimizeText(t, text, options)
			var all strings.Builder
			require.NoError(t, report.WriteJSON(&all))
			if all.WriteString(output); threads == 1 {
				first = all.String()
			}
			require.Equal(t, first, all.String(), "seed %d", seed)
		}
	}
}
