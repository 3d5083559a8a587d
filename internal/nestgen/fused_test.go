package nestgen_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/nestgen"
	"github.com/facet/facet/internal/testkit"
)

// Where the compiler fuses multiply-add its flags change results, so here both builds have the same.
func TestFusedGo(t *testing.T) {
	command := filepath.Join(t.TempDir(), "facet")
	testkit.Go(t, testkit.Root(), nil, "build", "-o", command, "./cmd/facet")
	for _, machine := range []testkit.Machine{"v3", "arm64"} {
		t.Run(string(machine), func(t *testing.T) {
			run := func(t *testing.T, programs []*nestgen.Program, c config) []outcome {
				dir := testkit.WriteFiles(t, map[string]string{
					"go.mod":     "module nests\n\ngo 1.26\n",
					"main.go":    nestgen.GoDriver(programs),
					"kernels.go": "package main\n\n" + sources(programs, (*nestgen.Program).Go),
				})
				before := buildFor(t, machine, dir, "go")
				after := buildFor(t, machine, dir, command, slices.Concat([]string{"go", "-codegen-perf-monitoring"}, c.flags())...)
				return compareRuns(t, len(programs), before, after)
			}
			backend{run: run, print: (*nestgen.Program).Go, batch: 20}.campaign(t, 20)
		})
	}
}

// buildFor builds a module with some go command, and returns a script that runs the program on the machine.
func buildFor(t *testing.T, machine testkit.Machine, dir, goCommand string, args ...string) string {
	program := filepath.Join(t.TempDir(), "program")
	script := "#!/bin/sh\nexec '" + strings.Join(machine.Command(t, program), "' '") + `' "$@"`
	require.NoError(t, os.WriteFile(program+".sh", []byte(script), 0o700))
	build := exec.CommandContext(t.Context(), goCommand, append(args, "build", "-o", program, ".")...)
	build.Dir, build.Env = dir, append(os.Environ(), machine.Env()...)
	output, err := build.CombinedOutput()
	require.NoError(t, err, string(output))
	require.NotContains(t, string(output), "internal error")
	return program + ".sh"
}
