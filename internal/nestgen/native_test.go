package nestgen_test

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
	"github.com/facet/facet/internal/nestgen"
	"github.com/facet/facet/internal/testkit"
)

func TestClang(t *testing.T) {
	testkit.Clang(t)
	backend{run: runClang, print: (*nestgen.Program).C, batch: 20}.campaign(t, 20)
}

func TestGo(t *testing.T) {
	command := filepath.Join(t.TempDir(), "facet")
	testkit.Go(t, testkit.Root(), nil, "build", "-o", command, "./cmd/facet")
	run := func(t *testing.T, programs []*nestgen.Program, c config) []outcome {
		return runGo(t, command, programs, c)
	}
	backend{run: run, print: (*nestgen.Program).Go, batch: 20}.campaign(t, 20)
}

func sources(programs []*nestgen.Program, print func(*nestgen.Program, string) string) string {
	var text strings.Builder
	for i, p := range programs {
		text.WriteString(print(p, nestgen.KernelName(i)))
	}
	return text.String()
}

var (
	kernelNumber  = regexp.MustCompile(`kernel(\d+)`)
	generatedRuns = regexp.MustCompile(`facet: kernel(\d+)\S* \S+ optimized=[1-9]`)
)

func number(match []string) int {
	i, _ := strconv.Atoi(match[1])
	return i
}

func runClang(t *testing.T, programs []*nestgen.Program, c config) []outcome {
	forms := []testkit.Form{testkit.Raw, testkit.Raw, testkit.O1, testkit.O2}
	form := forms[(len(c.target)+len(c.tiles))%len(forms)]
	// Which products are fused is up to the back end, and would differ between the two builds.
	text := testkit.CompileC(t, sources(programs, (*nestgen.Program).C), form, "-ffp-contract=off", "-w")
	module := parse(t, text)
	options := c.options(t)
	options.Target, options.PerfMonitoring = nil, true
	report, err := facet.Optimize(t.Context(), module, options)
	require.NoError(t, err)

	dir := testkit.WriteFiles(t, map[string]string{"driver.c": nestgen.CDriver(programs)})
	driver := filepath.Join(dir, "driver.o")
	testkit.Run(t, "", testkit.Clang(t), "-c", "-w", "-o", driver, filepath.Join(dir, "driver.c"))
	outcomes := compareRuns(t, len(programs),
		testkit.BuildLLVM(t, text, "-O0", driver), testkit.BuildLLVM(t, module.String(), "-O2", driver, "-lgomp"))
	for i := range outcomes {
		outcomes[i].details += fmt.Sprint("\nclang ", form.Flags())
	}
	for _, e := range report.Errors {
		outcomes[number(kernelNumber.FindStringSubmatch(e.Function))] = internalFault(e)
	}
	return outcomes
}

func runGo(t *testing.T, command string, programs []*nestgen.Program, c config) []outcome {
	dir := testkit.WriteFiles(t, map[string]string{
		"go.mod":     "module nests\n\ngo 1.26\n",
		"main.go":    nestgen.GoDriver(programs),
		"kernels.go": "package main\n\n" + sources(programs, (*nestgen.Program).Go),
	})
	testkit.Go(t, dir, nil, "build", "-o", "before", ".")
	args := append(append([]string{"go", "-codegen-perf-monitoring"}, c.flags()...), "build", "-o", "after", ".")
	build := exec.CommandContext(t.Context(), command, args...)
	build.Dir = dir
	output, err := build.CombinedOutput()
	if err == nil && len(output) == 0 {
		return compareRuns(t, len(programs), filepath.Join(dir, "before"), filepath.Join(dir, "after"))
	}
	if len(programs) == 1 {
		return []outcome{{fault: "the build failed or warned", details: string(output)}}
	}
	half := len(programs) / 2
	return append(runGo(t, command, programs[:half], c), runGo(t, command, programs[half:], c)...)
}

// compareRuns runs both builds of a driver, and starts the optimized one again after each crash.
func compareRuns(t *testing.T, count int, before, after string) []outcome {
	want := strings.Split(testkit.Run(t, "", before), "\n")
	outcomes := make([]outcome, count)
	for next := 0; next < count; next++ {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		run := exec.CommandContext(ctx, after, strconv.Itoa(next))
		var messages bytes.Buffer
		run.Stderr = &messages
		output, err := run.Output()
		cancel()
		lines := strings.Split(string(output), "\n")
		for _, line := range lines[:len(lines)-1] {
			if line != want[next] {
				outcomes[next].fault, outcomes[next].details = "wrong result", "got  "+line+"\nwant "+want[next]
			}
			next++
		}
		for _, match := range generatedRuns.FindAllStringSubmatch(messages.String(), -1) {
			outcomes[number(match)].generated = true
		}
		if next < count {
			outcomes[next] = outcome{fault: "crash", details: fmt.Sprintf("%v\n%s", err, messages.Bytes()[max(0, messages.Len()-2000):])}
		} else {
			require.NoError(t, err)
		}
	}
	return outcomes
}
