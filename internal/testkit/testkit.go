// Package testkit finds the outside tools and the input files that tests need.
package testkit

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// The LLVM releases that are looked for. Older ones do not read the IR that facet writes.
const (
	oldestLLVM = 17
	newestLLVM = 30
)

// Missing skips the test for want of a tool. In CI, where every test must run, it fails the test.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed, and CI must run this test", what)
	}
	t.Skipf("%s is not installed", what)
}

// Clang returns the path of the newest clang.
func Clang(t testing.TB) string {
	t.Helper()
	return LLVMTool(t, "clang")
}

// Opt returns the path of the newest opt.
func Opt(t testing.TB) string {
	t.Helper()
	return LLVMTool(t, "opt")
}

var llvmTools sync.Map // name to path, empty if there is none

// LLVMTool returns the path of the newest release of an LLVM program, with or without a version in its name.
func LLVMTool(t testing.TB, name string) string {
	t.Helper()
	path, known := llvmTools.Load(name)
	if !known {
		path = findLLVMTool(name)
		llvmTools.Store(name, path)
	}
	if path == "" {
		Missing(t, fmt.Sprintf("%s %d or later", name, oldestLLVM))
	}
	return path.(string)
}

func findLLVMTool(name string) string {
	for version := newestLLVM; version >= oldestLLVM; version-- {
		if path, err := exec.LookPath(fmt.Sprintf("%s-%d", name, version)); err == nil {
			return path
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return ""
	}
	banner, _ := exec.Command(path, "--version").Output()
	if match := regexp.MustCompile(`version (\d+)`).FindSubmatch(banner); match != nil {
		if version, _ := strconv.Atoi(string(match[1])); version >= oldestLLVM {
			return path
		}
	}
	return ""
}

// Run runs a program on the given standard input and returns its standard output. The program must succeed.
func Run(t testing.TB, stdin, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	return output(t, cmd)
}

// Go runs the go command in dir, with extra environment variables, and returns its standard output. It must succeed.
func Go(t testing.TB, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	cmd.Env = append(append(cmd.Environ(), "GOWORK=off"), env...)
	return output(t, cmd)
}

func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

// root is the module's top folder. It is found from the first working directory, since -trimpath hides source paths.
var root = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// Root returns the module's top folder.
func Root() string { return root }

// Testdata returns the absolute path of a file in the module's top-level testdata folder.
func Testdata(elem ...string) string {
	return filepath.Join(root, "testdata", filepath.Join(elem...))
}

// Glob returns the files of the top-level testdata folder that match a pattern such as "c-kernels/*.c". There must be some.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(Testdata(pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no test input matches %s (%v)", pattern, err)
	}
	return paths
}

// WriteFiles writes files, named by slash-separated relative paths, to a new temporary folder and returns it.
func WriteFiles(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
