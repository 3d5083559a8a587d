package cc_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
)

// TestPrograms builds other people's programs with the real command and with clang alone, and
// compares their output. FACET_CSMITH sets the seeds of the random programs, as a count or as
// FIRST-LAST. FACET_STB=1 adds the image library, which takes a while to compile.
func TestPrograms(t *testing.T) {
	t.Setenv("FACET_CLANG", testkit.Clang(t))
	t.Setenv("FACET_FLAGS", "-process-unprofitable -codegen-verify -codegen-perf-monitoring")
	facet := buildFacet(t)

	t.Run("csmith", func(t *testing.T) { testCsmith(t, facet) })
	t.Run("stb", func(t *testing.T) {
		if os.Getenv("FACET_STB") == "" {
			t.Skip("set FACET_STB=1 to run it")
		}
		header(t, "stb/stb_image_resize.h")
		finished, optimized := compare(t, facet, time.Minute, "-O2", "-march=native", "testdata/images.c", "-lm")
		require.True(t, finished && optimized)
	})
	t.Run("cmake", func(t *testing.T) { testCMake(t, facet) })
}

func buildFacet(t *testing.T) string {
	facet := filepath.Join(t.TempDir(), "facet")
	testkit.Go(t, testkit.Root(), nil, "build", "-o", facet, "./cmd/facet")
	return facet
}

func tool(t *testing.T, name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		testkit.Missing(t, name)
	}
	return path
}

// header returns the folder of an installed header.
func header(t *testing.T, name string) string {
	for _, root := range []string{"/usr/include", "/usr/local/include"} {
		if _, err := os.Stat(filepath.Join(root, name)); err == nil {
			return filepath.Dir(filepath.Join(root, name))
		}
	}
	testkit.Missing(t, name)
	return ""
}

// compare reports whether clang's program finished within the limit, and whether facet's then ran
// generated code.
func compare(t *testing.T, facet string, limit time.Duration, args ...string) (finished, optimized bool) {
	program := filepath.Join(t.TempDir(), "program")
	run := func(limit time.Duration, compiler ...string) (stdout []byte, stderr string, err error) {
		build := exec.CommandContext(t.Context(), compiler[0], slices.Concat(compiler[1:], args, []string{"-w", "-o", program})...)
		messages, err := build.CombinedOutput()
		require.NoError(t, err, string(messages))
		require.Empty(t, string(messages))

		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		var monitor strings.Builder
		cmd := exec.CommandContext(ctx, program)
		cmd.Stderr = &monitor
		stdout, err = cmd.Output()
		return stdout, monitor.String(), err
	}
	want, _, err := run(limit, testkit.Clang(t))
	if err != nil {
		return false, false
	}
	got, monitor, err := run(time.Minute+limit, facet, "cc")
	require.NoError(t, err, monitor)
	require.Equal(t, string(want), string(got))
	return true, strings.Count(monitor, "optimized=") > strings.Count(monitor, "optimized=0")
}

func testCsmith(t *testing.T, facet string) {
	csmith, include := tool(t, "csmith"), header(t, "csmith/csmith.h")
	first, last := 1, 3
	if seeds := os.Getenv("FACET_CSMITH"); seeds != "" {
		var err error
		if from, to, ok := strings.Cut(seeds, "-"); ok {
			first, err = strconv.Atoi(from)
			require.NoError(t, err)
			seeds = to
		}
		last, err = strconv.Atoi(seeds)
		require.NoError(t, err)
	}
	var compared, ranGenerated int
	for seed := first; seed <= last; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Chdir(t.TempDir()) // csmith leaves a file behind
			testkit.Run(t, "", csmith, "--seed", strconv.Itoa(seed), "--max-funcs", "5", "--output", "random.c")
			// Some programs loop for ever without effect, which clang could otherwise skip in one build only.
			finished, optimized := compare(t, facet, time.Second, "-fno-finite-loops",
				"-O2", "-march=native", "-g"+strconv.Itoa(seed%2*2), "-I", include, "random.c")
			if !finished {
				t.Skip("the program does not end")
			}
			if compared++; optimized {
				ranGenerated++
			}
		})
	}
	t.Logf("compared %d programs, of which %d ran generated code", compared, ranGenerated)
	require.Positive(t, compared)
}

func testCMake(t *testing.T, facet string) {
	cmake := tool(t, "cmake")
	tool(t, "make")
	dir := testkit.WriteFiles(t, map[string]string{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\nadd_library(nest nest.c)\n" +
			"add_executable(demo main.c)\ntarget_link_libraries(demo nest)\n",
		"nest.c": "void fill(int n, int a[n][n]) { for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i][j] = i + 2 * j; }\n",
		"main.c": "void fill(int n, int a[n][n]);\nint a[64][64];\nint main(void) { fill(64, a); return a[5][7] != 19; }\n",
	})
	t.Setenv("CC", facet+" cc")
	testkit.Run(t, "", cmake, "-S", dir, "-B", dir, "-G", "Unix Makefiles", "-DCMAKE_BUILD_TYPE=Release",
		"-DCMAKE_C_FLAGS=-mllvm -polly-parallel-force -mllvm -polly-parallel")
	testkit.Run(t, "", cmake, "--build", dir)
	monitor, err := exec.CommandContext(t.Context(), filepath.Join(dir, "demo")).CombinedOutput()
	require.NoError(t, err)
	require.Regexp(t, `facet: fill \S+ optimized=1`, string(monitor))
}
