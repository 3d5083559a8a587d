package gocmd

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
	"github.com/facet/facet/cmd/facet/internal/cli"
	"github.com/facet/facet/internal/testkit"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[2] == toolVerb { // the go command runs its tools through this executable
		os.Exit(Go().Execute(context.Background(), cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, os.Args[2:]))
	}
	dir, err := os.MkdirTemp("", "facet-cache")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.Setenv("FACETCACHE", dir); err != nil {
		panic(err)
	}
	m.Run()
}

type result struct {
	stdout, stderr string
	status         int
}

func execute(command cli.Command, args ...string) result {
	var stdout, stderr bytes.Buffer
	status := command.Execute(context.Background(), cli.Env{Stdout: &stdout, Stderr: &stderr}, args)
	return result{stdout.String(), stderr.String(), status}
}

func succeed(t *testing.T, command cli.Command, args ...string) result {
	t.Helper()
	r := execute(command, args...)
	require.Zero(t, r.status, r.stdout+r.stderr)
	require.NotContains(t, r.stderr, "internal error")
	return r
}

func plainGo(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

func writeFiles(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	}
	return dir
}

// ranFast lists the functions in which generated code ran.
func ranFast(stderr string) []string {
	var names []string
	for _, match := range regexp.MustCompile(`(?m)^facet: (\S+) \S+ optimized=[1-9]`).FindAllStringSubmatch(stderr, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func forced(args ...string) []string {
	return append([]string{"-process-unprofitable", "-codegen-perf-monitoring"}, args...)
}

func TestShapesBehaveTheSame(t *testing.T) {
	t.Parallel()
	const dir = "testdata/shapes"
	got := succeed(t, Go(), forced("run", "-C", dir, ".")...)
	assert.Equal(t, plainGo(t, dir, nil, "run", "."), got.stdout)
	ran := ranFast(got.stderr)
	assert.NotContains(t, ran, "optedOut")
	for _, name := range strings.Fields(`runningOffset countDown stepTwo notEqual triangle earlyCounters cStyle unrolled skipping
		labeled optionalBias pixels scratch halve narrowIndex inPlace blocks advancing copyRows mathCalls clamped localClosure inClosure workers
		variadic textDistance search failing packageVariables arrays structs complexes threeLevels acrossPackages network.nestedFields
		invert Double Matrix.AddTransposed`) {
		assert.Contains(t, ran, name)
	}
}

// casesModule makes a module of the programs in some folders of testdata, and returns their names.
func casesModule(t *testing.T, folders ...string) (dir string, names []string) {
	dir = writeFiles(t, t.TempDir(), map[string]string{"go.mod": "module m\n\ngo 1.26\n", "harness.go": readText(t, testkit.Testdata("harness.go"))})
	for _, folder := range folders {
		require.NoError(t, os.CopyFS(dir, os.DirFS(testkit.Testdata(folder))))
		for _, path := range testkit.Glob(t, folder+"/*.go") {
			names = append(names, strings.TrimSuffix(filepath.Base(path), ".go"))
		}
	}
	return dir, names
}

func TestHazardsBehaveTheSame(t *testing.T) {
	t.Parallel()
	dir, names := casesModule(t, "go-hazards")
	plain, fast := filepath.Join(dir, "plain.exe"), filepath.Join(dir, "fast.exe")
	plainGo(t, dir, nil, "build", "-o", plain, ".")
	succeed(t, Go(), "-codegen-perf-monitoring", "build", "-C", dir, "-o", fast, ".")
	var counts bytes.Buffer
	for _, name := range names {
		cmd := exec.Command(fast, name)
		cmd.Stderr = &counts
		got, err := cmd.Output()
		require.NoError(t, err, name)
		assert.Equal(t, testkit.Run(t, "", plain, name), string(got), name)
	}
	assert.Subset(t, ranFast(counts.String()), []string{
		"addTransposed", "scaleColumns", "convertAll", "leastAndGreatest", "smear", "spreadRows", "switched", "tallies",
		"recolor", "shade", "interleave", "functionsOf", "meansOf", "longMeans", "dividedBy",
	})
}

// columns is a file with one function to optimize, in the oldest Go, with Windows line endings.
const columns = "package main\r\n\r\nfunc columns(m []int32, n int) {\r\n\tfor c := 0; c < n; c++ {\r\n\t\tfor r := 0; r < n; r++ {\r\n" +
	"\t\t\tm[r*n+c] += step\r\n\t\t}\r\n\t}\r\n}\r\n"

const callsColumns = `package main

func main() {
	m := make([]int32, 40*40)
	columns(m, 40)
	println("result", m[0]+m[len(m)-1])
}
`

func columnsModule(t *testing.T) string {
	return writeFiles(t, t.TempDir(), map[string]string{
		"go.mod": "module m\n\ngo 1.13\n", "columns.go": columns, "main.go": callsColumns,
		"one.go": "//go:build !other\n\npackage main\n\nconst step = 1\n",
		"two.go": "//go:build other\n\npackage main\n\nconst step = 2\n",
	})
}

func TestBuildFollowsTagsAndEdits(t *testing.T) {
	t.Parallel()
	dir := columnsModule(t)
	expect := func(want string, args ...string) {
		t.Helper()
		got := succeed(t, Go(), forced(append([]string{"run", "-C", dir}, args...)...)...)
		assert.Contains(t, got.stderr, want)
		assert.Equal(t, []string{"columns"}, ranFast(got.stderr))
	}
	expect("result 2", ".")
	expect("result 4", "-tags", "other", ".")
	writeFiles(t, dir, map[string]string{"one.go": "//go:build !other\n\npackage main\n\nconst step = 3\n"})
	expect("result 6", "columns.go", "main.go", "one.go")
	expect("result 4", "columns.go", "main.go", "two.go")

	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 5, "the source is never touched")
}

func TestErrorsAreTheGoCommands(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, columnsModule(t), map[string]string{"bad.go": "package main\n\nvar x int = \"\"\n"})
	got := execute(Go(), "build", "-C", dir)
	assert.Equal(t, 1, got.status)
	assert.Regexp(t, `^# m\n\S*bad.go:3:13: cannot use`, got.stderr)
	assert.Equal(t, cli.BadUsage, execute(Go(), "vet").status)
}

func TestReportAccountsForEveryLoop(t *testing.T) {
	t.Chdir(writeFiles(t, columnsModule(t), map[string]string{"other.go": `package main

func other(m []float64, n int, stop func() bool) {
	for !stop() {
		for c := 0; c < n; c++ {
			for r := 0; r < n; r++ {
				m[r*n+c] *= 2
			}
		}
	}
}
`}))
	report, err := Report(t.Context(), facet.Options{}, []string{"./..."})
	require.NoError(t, err)
	var optimized []string
	for _, s := range report.Scops {
		assert.True(t, s.Optimized, s.Reason)
		for _, l := range s.Loops {
			optimized = append(optimized, l.String())
		}
	}
	assert.Equal(t, []string{"columns.go:4:2", "columns.go:5:3", "other.go:5:3", "other.go:6:4"}, optimized)
	require.Len(t, report.Rejections, 1)
	assert.Equal(t, "DynamicCall", report.Rejections[0].Kind)
	assert.Equal(t, []facet.Position{{Function: "other", File: "other.go", Line: 4, Column: 2}}, report.Rejections[0].Loops)

	var options facet.Options
	options.Detect.OnlyFuncs = []*regexp.Regexp{regexp.MustCompile(`^(columns|other)$`)}
	options.Detect.IgnoreFuncs = []*regexp.Regexp{regexp.MustCompile(`^other$`)}
	report, err = Report(t.Context(), options, []string{"."})
	require.NoError(t, err)
	require.Len(t, report.Scops, 1)
	assert.Equal(t, "columns", report.Scops[0].Function)
}

func TestBench(t *testing.T) {
	t.Chdir(writeFiles(t, columnsModule(t), map[string]string{"main_test.go": `package main

import "testing"

func BenchmarkColumns(b *testing.B) {
	for i := 0; i < b.N; i++ {
		columns(make([]int32, 100*100), 100)
	}
}
`}))
	got := succeed(t, Bench(), "-count=1", "-benchtime=1x", "columns.go", "main.go", "main_test.go", "one.go")
	assert.Regexp(t, `Columns\S* +\S+s +\S+s +[\d.]+x`, got.stdout)
	assert.Empty(t, got.stderr)
}

func TestGuardReadsSizesWithoutPanicking(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(), map[string]string{"go.mod": "module m\n\ngo 1.26\n", "main.go": `package main

type table struct{ rows [][]int32 }

func (t *table) bump(n int) {
	for r := range n {
		for c := range t.rows[0] {
			t.rows[r][c]++
		}
	}
}

func main() {
	var none *table
	none.bump(0)
	new(table).bump(0)
	full := &table{[][]int32{make([]int32, 9000)}}
	full.bump(1)
	print(full.rows[0][8999])
}
`})
	b, stderr := startBuild(t, dir, ".")
	require.NoError(t, b.optimize(t.Context()))
	require.NoError(t, b.run(cli.Env{Stderr: stderr}, b.overlay, b.in.args))
	assert.Equal(t, "1", stderr.String())
	for path, replacement := range b.overlay {
		if filepath.Base(path) == "main.go" {
			text, err := os.ReadFile(replacement)
			require.NoError(t, err)
			assert.Contains(t, string(text), "t != nil && len((*t).rows) > 0 && facet_big1(")
			return
		}
	}
	t.Fatal("main.go was not rewritten")
}
