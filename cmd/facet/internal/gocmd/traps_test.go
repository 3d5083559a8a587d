package gocmd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTrapsKeepTheirValues(t *testing.T) {
	t.Parallel()
	const dir = "testdata/traps"
	const want = "early\nlate\n20 0\n0.10000000149011612 44 3\n1 3 6 4 6\n1 main.named.func1\n0\n"
	require.Equal(t, want, plainGo(t, dir, nil, "run", "."))
	assert.Equal(t, want, succeed(t, Go(), "-process-unprofitable", "run", "-C", dir, ".").stdout)
	got := succeed(t, Go(), forced("run", "-C", dir, ".")...)
	assert.Contains(t, got.stdout, strings.TrimSuffix(want, "0\n"), "monitoring allocates")
	assert.Equal(t, []string{"build", "bump", "named", "ordered", "small"}, ranFast(got.stderr))
}

func TestEmbeddedSourceIsUnchanged(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, columnsModule(t), map[string]string{"go.mod": "module m\n\ngo 1.21\n", "self.go": `package main

import "embed"

//go:embed *.go
var self embed.FS

func init() {
	entries, _ := self.ReadDir(".")
	println("files", len(entries))
}
`})
	got := succeed(t, Go(), forced("run", "-C", dir, ".")...)
	assert.Contains(t, got.stderr, "m is not optimized: go:embed")
	assert.Contains(t, got.stderr, "files 5\nresult 2\n")
}

func TestRedeclaredBuiltinStillBuilds(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(), map[string]string{"go.mod": "module m\n\ngo 1.22\n", "main.go": `package main

func append(a, b int) int { return a + b }

func rows(o, a []int, n int) {
	for i := range n {
		copy(o[i*n:i*n+n], a[i*n:i*n+n])
		for j := range n {
			o[i*n+j] += append(i, j)
		}
	}
}

func main() {
	o := make([]int, 10000)
	rows(o, make([]int, 10000), 100)
	print(o[555])
}
`})
	assert.Equal(t, "60", succeed(t, Go(), forced("run", "-C", dir, ".")...).stderr)
}
