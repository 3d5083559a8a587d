package gocmd

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
	"github.com/facet/facet/internal/testkit"
)

// This file tests what a program can observe besides its results.

const currentModule = "module m\n\ngo 1.26\n"

// product has a kernel with scratch memory, threads, checks on rows, a type test and the bits of floats.
const product = `
func Product[T ~float64](c, a, b [][]T, n int) {
	for i := range n {
		for j := range n {
			var sum T
			for k := range n {
				sum += a[i][k] * b[k][j]
			}
			c[i][j] = min(sum, 1e9)
		}
	}
}
`

func TestPackagesAreInitializedInTheSameOrder(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(), map[string]string{
		"go.mod": currentModule,
		"a/a.go": "package a\n\nfunc init() { print(\"a \") }\n" + product,
		"b/b.go": "package b\n\nfunc init() { print(\"b \") }\n",
		"main.go": `package main

import (
	"m/a"
	_ "m/b"
)

type metres float64

func main() {
	one := [][]metres{{3}}
	c := [][]metres{{0}}
	a.Product(c, one, one, 1)
	println(int(c[0][0]))
}
`})
	got := succeed(t, Go(), append([]string{"-parallel"}, forced("run", "-C", dir, ".")...)...)
	assert.Regexp(t, `m/a gets no threads until it imports _ "runtime".*\na b facet: Product \S+ optimized=1 .*\n9\n`, got.stderr)
}

func TestGuardsAllocateNothing(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(), map[string]string{"go.mod": currentModule, "main.go": `package main

import "testing"
` + product + `
func add(y, x []float64) {
	for i := range y {
		y[i] += 2 * x[i]
	}
}

var n = 2

func onStack() {
	var x, y [4]float64
	x[3] = 1
	add(y[:], x[:])
	a, c := [][]float64{{1, 2}, {3, 4}}, [][]float64{{0, 0}, {0, 0}}
	if Product(c, a, a, n); c[1][1] != 22 || y[3] != 2 {
		panic("wrong result")
	}
}

func main() { println(int(testing.AllocsPerRun(100, onStack)), "allocations") }
`})
	for _, flags := range [][]string{{"-parallel"}, forced(), append(forced(), "-parallel", "-parallel-force")} {
		got := succeed(t, Go(), append(flags, "run", "-C", dir, ".")...)
		assert.Regexp(t, `(?m)^0 allocations`, got.stderr, flags)
		if len(flags) > 1 {
			assert.Equal(t, []string{"Product", "add"}, ranFast(got.stderr))
		}
	}
}

func TestThreadsPanicOnFaultIfTheCallerDoes(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the program maps memory as Linux does")
	}
	dir := writeFiles(t, t.TempDir(), map[string]string{"go.mod": currentModule, "main.go": `package main

import (
	"runtime"
	"runtime/debug"
	"syscall"
)

func add(y, x []byte) {
	for i := range y {
		y[i] += x[i]
	}
}

func main() {
	runtime.GOMAXPROCS(4)
	debug.SetPanicOnFault(true)
	add(make([]byte, 1<<16), make([]byte, 1<<16))
	unreadable, _ := syscall.Mmap(-1, 0, 1<<16, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	defer func() { println("recovered", recover() != nil) }()
	add(make([]byte, len(unreadable)), unreadable)
}
`})
	got := succeed(t, Go(), append([]string{"-parallel", "-parallel-force"}, forced("run", "-C", dir, ".")...)...)
	assert.Contains(t, got.stderr, "recovered true")
	assert.Equal(t, []string{"add"}, ranFast(got.stderr))
}

func TestCheckedBuildsGetPlainLoops(t *testing.T) {
	dir := writeFiles(t, columnsModule(t), map[string]string{"columns.go": strings.Replace(columns, "func", "//facet:gen Fast\r\nfunc", 1)})
	for flag, want := range map[string]int{"-race": 0, "-asan": 0, "-race=false": 1} {
		b, _ := startBuild(t, dir, flag, ".")
		require.NoError(t, b.optimize(t.Context()))
		assert.Equal(t, want, b.loops, flag)
	}
	t.Chdir(dir)
	succeed(t, Gen())
	const format = `-f={{range .GoFiles}}{{println .}}{{end}}{{.SFiles}}`
	assert.Equal(t, "columns.go\nfast_facet_other.go\nmain.go\none.go\n[]\n", plainGo(t, dir, nil, "list", "-tags=race", format))
}

// refusals returns the kind of refusal for each function of a package that has one.
func refusals(t *testing.T, dir, pattern string) map[string]string {
	t.Chdir(dir)
	report, err := Report(t.Context(), facet.Options{}, []string{pattern})
	require.NoError(t, err)
	kinds := map[string]string{}
	for _, r := range report.Rejections {
		kinds[r.Loops[0].Function] = r.Kind
	}
	return kinds
}

func TestCryptographicCodeIsLeftAlone(t *testing.T) {
	const loop = "(a []uint32) {\n\tfor i := range a {\n\t\ta[i] = Mix(a[i])\n\t}\n}\n"
	const mix = "func Mix[T uint32](x T) T { return x ^ x>>7 }\n"
	dir := writeFiles(t, t.TempDir(), map[string]string{
		"go.mod":            currentModule,
		"crypto/aes/aes.go": "package aes\n" + mix + "func ByPath" + loop,
		"mac/mac.go":        "package mac\nimport _ \"crypto/subtle\"\n" + mix + "func ByImport" + loop,
		"user/user.go":      "package user\nimport . \"m/mac\"\nfunc Caller" + loop,
		"hash/hash.go":      "package hash\n" + mix + "func Other" + loop,
	})
	assert.Equal(t, map[string]string{"ByPath": "Cryptographic", "ByImport": "Cryptographic", "Caller": "Cryptographic"}, refusals(t, dir, "./..."))
}

func TestNothingFromAHeaderIsBakedIn(t *testing.T) {
	needCgo(t)
	dir := writeFiles(t, t.TempDir(), map[string]string{"go.mod": currentModule, "c/c.go": `package c

// #define GAIN 2
// typedef float real;
import "C"

const (
	First = C.GAIN + iota
	Second
)

type Real = C.real

type Row [C.GAIN]float64

func direct(a []float64) { for i := range a { a[i] *= C.GAIN } }

func standard(a []C.double, n C.int) { for c := range n { for r := range n { a[r*n+c] *= 2 } } }
`, "main.go": `package main

import "m/c"

const twice = 2 * c.Second

func gain() float64 { return twice }

func constant(a []float64) { for i := range a { a[i] *= gain() } }

func element(a []c.Real) { for i := range a { a[i]++ } }

func layout(a []c.Row) { for i := range a { a[i][0]++ } }

func generic[T ~float32](a []T) { for i := range a { a[i]++ } }

func main() { generic([]c.Real{}) }
`})
	kinds := refusals(t, dir, "./...")
	for _, name := range strings.Fields("direct constant element layout generic") {
		assert.Equal(t, "CHeader", kinds[name], name)
	}
	assert.NotEqual(t, "CHeader", kinds["standard"])
}

func TestTrimpathGivesOneBinary(t *testing.T) {
	t.Parallel()
	var binaries []string
	for range 2 {
		dir := columnsModule(t)
		succeed(t, Go(), forced("build", "-C", dir, "-trimpath", "-o", "program")...)
		assert.Contains(t, plainGo(t, dir, nil, "tool", "nm", "program"), "facet_k")
		binaries = append(binaries, digest(readText(t, filepath.Join(dir, "program"))))
	}
	assert.Equal(t, binaries[0], binaries[1])
}

func TestOnlyNamedFilesAreBuilt(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, columnsModule(t), map[string]string{"go.mod": currentModule, "stray.s": "movl %edi, %eax\n"})
	got := succeed(t, Go(), forced("run", "-C", dir, "columns.go", "main.go", "one.go")...)
	assert.Regexp(t, `optimized=1 .*\nresult 2`, got.stderr)
}

func TestABadCacheCostsOnlyTime(t *testing.T) {
	dir, cacheDir := columnsModule(t), t.TempDir()
	expectKernel := func(cacheDir string) {
		t.Helper()
		t.Setenv("FACETCACHE", cacheDir)
		assert.Regexp(t, `^facet: columns \S+ optimized=1 .*\nresult 2`, succeed(t, Go(), forced("run", "-C", dir, ".")...).stderr)
	}
	expectKernel(cacheDir)
	files, err := filepath.Glob(filepath.Join(cacheDir, "go", "*", "*"))
	require.NoError(t, err)
	require.Greater(t, len(files), 2)
	for _, path := range files {
		require.NoError(t, os.Truncate(path, 0))
		expectKernel(cacheDir)
	}
	expectKernel(filepath.Join(dir, "main.go", "cache"))
}

func TestTheOldestToolchain(t *testing.T) {
	t.Setenv("GOTOOLCHAIN", languageVersion+".13")
	if exec.Command("go", "version").Run() != nil {
		testkit.Missing(t, languageVersion)
	}
	dir := columnsModule(t)
	got := succeed(t, Go(), append([]string{"-parallel", "-parallel-force"}, forced("run", "-C", dir, ".")...)...)
	assert.Regexp(t, `^facet: columns \S+ optimized=1 .*\nresult 2`, got.stderr)
}
