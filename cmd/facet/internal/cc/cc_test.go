package cc_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/cmd/facet/internal/cc"
	"github.com/facet/facet/internal/testkit"
)

// A driver runs cc with an optimizer that leaves a visible trace.
type driver struct {
	*testing.T
	optimize       cc.Optimizer
	stdin          string
	flags          []string
	stdout, stderr bytes.Buffer
}

func newDriver(t *testing.T, files map[string]string) *driver {
	t.Setenv("FACET_CLANG", testkit.Clang(t))
	t.Setenv("FACET_FLAGS", "")
	t.Chdir(testkit.WriteFiles(t, files))
	return &driver{T: t, optimize: func(_ string, text []byte, _ cc.Restraints) ([]byte, error) {
		return bytes.ReplaceAll(text, []byte(`c"plain`), []byte(`c"tuned`)), nil
	}}
}

func (d *driver) run(args ...string) int {
	d.stdout.Reset()
	d.stderr.Reset()
	return cc.Run(d.Context(), args, cc.Config{Stdin: strings.NewReader(d.stdin), Stdout: &d.stdout, Stderr: &d.stderr,
		NewOptimizer: func(flags []string) (cc.Optimizer, error) {
			if d.flags = flags; strings.Contains(strings.Join(flags, " "), "bogus") {
				return nil, errors.New("no flag -bogus")
			}
			return d.optimize, nil
		}})
}

func (d *driver) succeed(args ...string) {
	d.Helper()
	require.Zero(d, d.run(args...), d.stderr.String())
}

func (d *driver) output(args ...string) string {
	d.Helper()
	d.succeed(append(args, "-o", "program")...)
	return testkit.Run(d, "", "./program")
}

func (d *driver) read(name string) string {
	text, err := os.ReadFile(name)
	require.NoError(d, err)
	return string(text)
}

const hello = "#include <stdio.h>\nint main(void) { printf(\"plain\"); }\n"

func TestSeveralFilesAndLanguages(t *testing.T) {
	d := newDriver(t, map[string]string{
		`a "dir" é/main.c`: "#include <stdio.h>\n#include \"word.h\"\nint main(void) { printf(\"plain %s %s\", word(), QUOTED); }\n",
		"word.h":           "const char *word(void);\n",
		"word.cpp":         `extern "C" const char *word() { try { throw "plain"; } catch (const char *s) { return s; } }`,
	})
	flags := []string{"-O2", "-g", "-I.", `-DQUOTED="$a\\b"`, "-Wall", "-Werror", `a "dir" é/main.c`, "word.cpp"}
	require.Equal(t, `tuned tuned $a\b`, d.output(append(flags, "-lstdc++")...))
	require.Empty(t, d.stderr.String())

	d.succeed(append(flags, "-c", "-MD")...)
	require.Contains(t, d.read("main.d"), "word.h")
	require.Equal(t, `tuned tuned $a\b`, d.output("--driver-mode=g++", "main.o", "word.o"))
}

func TestModes(t *testing.T) {
	d := newDriver(t, map[string]string{"k.c": hello, "args": "-O2 -mllvm -polly-parallel k.c"})
	require.Equal(t, "plain", d.output("k.c"), "without -O nothing is optimized")
	require.Equal(t, "plain", d.output("k.c", "-O2", "-mllvm", "-polly=false"))

	t.Setenv("FACET_FLAGS", "-reassociate")
	require.Equal(t, "tuned", d.output("@args", "-mllvm", "-polly", "-mllvm=--polly-tile-sizes=4", "-mllvm", "-inline-threshold=9"))
	require.Equal(t, []string{"-reassociate", "-polly-parallel", "-polly-tile-sizes=4"}, d.flags)

	for want, args := range map[string][]string{
		`printf("plain")`: {"-O2", "-E", "k.c"},
		`"tuned"`:         {"-O2", "-S", "-o", "-", "-x", "c", "-"},
		`c"tuned`:         {"-O2", "-S", "-emit-llvm", "-o", "-", "k.c"},
		"clang version":   {"--version"},
	} {
		d.stdin = hello
		d.succeed(args...)
		require.Contains(t, d.stdout.String(), want)
	}
}

func TestFeatureThatLooksLikeAnOption(t *testing.T) {
	d := newDriver(t, map[string]string{"k.c": "int x;"})
	d.succeed("-O2", "--target=riscv64-linux-gnu", "-march=rv64gc", "-v", "-S", "-emit-llvm", "k.c")
	require.NotContains(t, d.stderr.String(), "not a recognized feature")
	require.NotContains(t, d.stderr.String(), "warning:")
}

func TestDiagnostics(t *testing.T) {
	d := newDriver(t, map[string]string{"k.c": hello, "bad.c": "int x = ;", "worse.c": "int y = ;", "odd.c": "void f(void) { int unused; }"})
	require.Equal(t, 1, d.run("-O2", "bad.c", "k.c", "worse.c"))
	require.Contains(t, d.stderr.String(), "bad.c:1:9: error")
	require.Contains(t, d.stderr.String(), "worse.c:1:9: error")
	require.NoFileExists(t, "a.out")

	d.succeed("-O2", "-Wall", "-c", "odd.c", "-lm")
	require.Equal(t, 1, strings.Count(d.stderr.String(), "unused variable"))
	require.Equal(t, 1, strings.Count(d.stderr.String(), "'linker' input unused"))

	require.Equal(t, 1, d.run("-O2", "missing.c"))
	require.Contains(t, d.stderr.String(), "no such file")
	require.Equal(t, 2, d.run("-O2", "k.c", "-mllvm", "-polly-bogus"))
	require.Contains(t, d.stderr.String(), "no flag -bogus")
}

func TestFailedOptimizerFallsBack(t *testing.T) {
	d := newDriver(t, nil)
	for why, optimize := range map[string]cc.Optimizer{
		"gave up":               func(string, []byte, cc.Restraints) ([]byte, error) { return nil, errors.New("gave up") },
		"internal error: broke": func(string, []byte, cc.Restraints) ([]byte, error) { panic("broke") },
		"clang refused":         func(string, []byte, cc.Restraints) ([]byte, error) { return []byte("nonsense"), nil },
	} {
		d.optimize, d.stdin = optimize, hello
		require.Equal(t, "plain", d.output("-O2", "-x", "c", "-"))
		require.Contains(t, d.stderr.String(), "warning: - is compiled without facet: "+why)
	}
}

func TestLinksGompOnlyIfUsed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only ELF linkers are offered libgomp")
	}
	d := newDriver(t, map[string]string{"k.c": hello, "threads.c": "void GOMP_barrier(void);\nvoid f(void) { GOMP_barrier(); }"})
	d.succeed("-O2", "-c", "k.c", "threads.c")
	for _, suffix := range []string{".o", ".c"} {
		d.output("-O2", "k"+suffix)
		require.NotContains(t, d.read("program"), "libgomp")
		d.output("-O2", "k"+suffix, "threads"+suffix)
		require.Contains(t, d.read("program"), "libgomp")
	}
}

func TestFindingClang(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-ins for clang are shell scripts")
	}
	d := &driver{T: t}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("FACET_CLANG", "")
	install := func(name, version string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho clang version "+version+".0.1\n"), 0o700))
	}
	require.Equal(t, 1, d.run("--version"))
	require.Contains(t, d.stderr.String(), "no clang on the PATH")

	install("clang", "14")
	require.Equal(t, 1, d.run("--version"))
	require.Contains(t, d.stderr.String(), "is clang 14, which is too old")

	install("clang-9", "9")
	install("clang-17", "17")
	install("clang-19", "19")
	d.succeed("--version")
	require.Equal(t, "clang version 19.0.1\n", d.stdout.String())

	t.Setenv("FACET_CLANG", filepath.Join(dir, "absent"))
	require.Equal(t, 1, d.run("--version"))
	require.Contains(t, d.stderr.String(), "FACET_CLANG")
}

func TestEmitIR(t *testing.T) {
	newDriver(t, map[string]string{"k.c": "int f(void) { int x = N; return x; }"})
	text, _, err := cc.EmitIR(t.Context(), "k.c", []string{"-DN=41"})
	require.NoError(t, err)
	require.Contains(t, string(text), "store i32 41")
	require.Contains(t, string(text), "!DILocation(line: 1")

	_, _, err = cc.EmitIR(t.Context(), "k.c", nil)
	require.ErrorContains(t, err, "k.c:1:23: error")
}
