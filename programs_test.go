package facet

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/scop/detect"
)

// TestCPrograms runs each kernel and hazard natively, at small sizes, before and after it is optimized.
func TestCPrograms(t *testing.T) {
	harness := filepath.Join(t.TempDir(), "harness.o")
	testkit.Run(t, "", testkit.Clang(t), "-c", testkit.Testdata("harness.c"), "-o", harness)
	ranGenerated := regexp.MustCompile(`(?m)^facet: \S+ \S+ optimized=[1-9]`)

	for i, path := range append(testkit.Glob(t, "c-kernels/*.c"), testkit.Glob(t, "c-hazards/*.c")...) {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".c"), func(t *testing.T) {
			t.Parallel()
			text := testkit.CompileFile(t, path, testkit.Raw, "-gline-tables-only", "-march=native")
			module := parse(t, text)
			source := sourceLoops(module)
			report := mustOptimize(t, module, Options{
				Detect: detect.Options{ProcessUnprofitable: true}, PerfMonitoring: true, ForceParallel: i%3 == 0,
			})
			for _, l := range report.loops() {
				delete(source, l.place())
			}
			assert.Empty(t, source, "loops that the report does not account for")

			link := []string{"-O0", "-lgomp"}
			if strings.Contains(path, "c-kernels") {
				link = append(link, harness)
			}
			want, _ := runSmall(t, testkit.BuildLLVM(t, text, link...))
			got, log := runSmall(t, testkit.BuildLLVM(t, module.String(), link...))
			assert.Equal(t, want, got)
			assert.Regexp(t, ranGenerated, log)
		})
	}
}

func sourceLoops(module *ir.Module) map[Position]bool {
	places := map[Position]bool{}
	for _, f := range module.Funcs() {
		if !f.IsDecl() {
			for _, l := range loopPositions(f, loops.New(f, dom.New(f)).All) {
				places[l.place()] = true
			}
		}
	}
	return places
}

func runSmall(t *testing.T, program string) (stdout, stderr string) {
	t.Helper()
	var out, log strings.Builder
	command := exec.CommandContext(t.Context(), program)
	command.Env, command.Stdout, command.Stderr = append(command.Environ(), "SMALL=1"), &out, &log
	require.NoError(t, command.Run(), log.String())
	require.NotEmpty(t, out.String())
	return out.String(), log.String()
}
