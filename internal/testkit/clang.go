package testkit

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// FACET_TEST_LLVM=N makes the tests use clang-N and opt-N in place of the newest, however old N is.
func init() {
	if release := os.Getenv("FACET_TEST_LLVM"); release != "" {
		llvmTools.Store("clang", "clang-"+release)
		llvmTools.Store("opt", "opt-"+release)
	}
}

// A Form is one of the states in which a front end may hand over the same program.
type Form string

// The forms, from untouched to well optimized.
const (
	Raw      Form = "raw"   // meant for -O3, but no pass has run
	RawDebug Form = "raw-g" // the same, with debug information
	O1       Form = "O1"
	O2       Form = "O2" // without vectorizing or unrolling
)

// Forms lists every form.
func Forms() []Form { return []Form{Raw, RawDebug, O1, O2} }

// Flags returns the clang flags that give the form.
func (f Form) Flags() []string {
	switch f {
	case RawDebug:
		return append(Raw.Flags(), "-g")
	case O1:
		return []string{"-O1"}
	case O2:
		return []string{"-O2", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops"}
	default:
		return []string{"-O3", "-Xclang", "-disable-llvm-passes"}
	}
}

// CompileC returns the LLVM text of C source text, which may include harness.h.
func CompileC(t testing.TB, source string, form Form, flags ...string) string {
	t.Helper()
	return Run(t, source, Clang(t), emitFlags(form, flags, "-x", "c", "-")...)
}

// CompileFile returns the LLVM text of a C or C++ file, which may include harness.h.
func CompileFile(t testing.TB, path string, form Form, flags ...string) string {
	t.Helper()
	return Run(t, "", Clang(t), emitFlags(form, flags, path)...)
}

func emitFlags(form Form, flags []string, input ...string) []string {
	return slices.Concat(form.Flags(), flags, []string{"-w", "-I", Testdata(), "-S", "-emit-llvm", "-o", "-"}, input)
}

// OptPasses returns what a pipeline of LLVM's opt makes of LLVM text.
func OptPasses(t testing.TB, text, passes string) string {
	t.Helper()
	return Run(t, text, Opt(t), "-S", "-passes="+passes)
}

// VerifyLLVM fails the test unless LLVM's own verifier accepts the text.
func VerifyLLVM(t testing.TB, text string) {
	t.Helper()
	Run(t, text, Opt(t), "-passes=verify", "-disable-output")
}

// BuildLLVM links LLVM text with libm and with any further clang arguments, and returns the program's path.
func BuildLLVM(t testing.TB, text string, args ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	Run(t, text, Clang(t), slices.Concat([]string{"-w", "-x", "ir", "-", "-x", "none"}, args, []string{"-lm", "-o", program})...)
	return program
}
