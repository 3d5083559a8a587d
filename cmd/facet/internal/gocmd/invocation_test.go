package gocmd

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseInvocation(t *testing.T) {
	for _, c := range []struct{ line, patterns, flags, args string }{
		{line: "build", patterns: "."},
		{line: "build -o out -tags a,b -race ./x ./y", patterns: "./x ./y", flags: "-tags a,b -race"},
		{line: "install -C dir --mod=vendor ./...", patterns: "./...", flags: "--mod=vendor", args: "--mod=vendor ./..."},
		{line: "build -overlay", patterns: "."},
		{line: "run . -tags x other", patterns: "."},
		{line: "run -exec wrap a.go b.go input c.go", patterns: "a.go b.go"},
		{line: "test -run X ./a ./b -count 2 -tags=t", patterns: "./a ./b", flags: "-tags=t"},
		{line: "test -v -own value ./a", patterns: "."},
		{line: "test ./a -args -tags x ./b", patterns: "./a"},
	} {
		words := strings.Fields(c.line)
		in, err := parseInvocation(words[0], words[1:])
		require.NoError(t, err)
		assert.Equal(t, c.patterns, strings.Join(in.patterns, " "), c.line)
		assert.Equal(t, c.flags, strings.Join(in.flags, " "), c.line)
		if c.args == "" {
			c.args = strings.Join(words[1:], " ")
		}
		assert.Equal(t, c.args, strings.Join(in.args, " "), c.line)
	}
}

func TestCoverage(t *testing.T) {
	for _, c := range []struct {
		goflags, args string
		want          bool
	}{
		{"", "-cover", true}, {"", "-cover=0", false}, {"", "-coverprofile false", true},
		{"-v -cover", "", true}, {"-cover", "-cover=false", false},
	} {
		in, err := parseInvocation("test", strings.Fields(c.args))
		require.NoError(t, err)
		require.NoError(t, in.addDefaults(c.goflags))
		assert.Equal(t, c.want, in.covers(), c)
	}
}

func TestNamesVersion(t *testing.T) {
	for pattern, want := range map[string]bool{"example.com/m@v1": true, "./a@b": false, "a@b.go": false} {
		assert.Equal(t, want, (&invocation{patterns: []string{pattern}}).namesVersion(), pattern)
	}
}

func TestFileConstraint(t *testing.T) {
	for _, c := range [][3]string{
		{"linux.go", "package p", ""},
		{"a_b.go", "//go:build x || y\r\n\r\npackage p", "x || y"},
		{"a_linux.go", "package p\n//go:build x", "linux"},
		{"a_b_arm64.go", "package p", "arm64"},
		{"a_linux_arm64.go", "//go:build x || y\npackage p", "arm64 && linux && (x || y)"},
	} {
		got, err := fileConstraint(c[0], []byte(c[1]))
		require.NoError(t, err)
		assert.Equal(t, c[2], got, c[0])
	}
}

func TestBenchTable(t *testing.T) {
	var results timings
	for _, ns := range []string{"8000", "90000", "7000"} {
		results.read("pkg: p\nBenchmarkA/x-2 \t 10\t "+ns+" ns/op\t 3 MB/s\nBenchmarkB 5 20.5 ns/op\nPASS\n", 0)
	}
	results.read("pkg: p\nBenchmarkA/x-2 10 2000 ns/op\nBenchmarkB 5 20.5 ns/op\n", 1)
	var out bytes.Buffer
	require.NoError(t, results.write(&out))
	assert.Equal(t, "p go facet speed-up A/x-2 8µs 2µs 4.00x B 20.5ns 20.5ns 1.00x geometric mean 2.00x", strings.Join(strings.Fields(out.String()), " "))
}
