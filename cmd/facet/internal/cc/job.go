package cc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A job is a program and its arguments. The driver ends each compilation with "-x LANGUAGE FILE".
type job []string

func (j job) source() string { return j[len(j)-1] }

func isCodeAction(arg string) bool {
	return arg == "-emit-obj" || arg == "-S" || arg == "-emit-llvm" || arg == "-emit-llvm-bc"
}

// optimizes reports whether j turns C or C++ into optimized code.
func (j job) optimizes() bool {
	if len(j) < 5 || j[1] != "-cc1" || j[len(j)-3] != "-x" || !slices.ContainsFunc(j, isCodeAction) ||
		!slices.Contains([]string{"c", "c++", "cpp-output", "c++-cpp-output"}, j[len(j)-2]) ||
		slices.Contains(j, "-disable-llvm-passes") {
		return false
	}
	// On LLVM input, clang forgets the lists that tell DataFlowSanitizer which functions it has not instrumented.
	if slices.Contains(j, "-fsanitize=dataflow") {
		return false
	}
	for _, arg := range slices.Backward(j) {
		if strings.HasPrefix(arg, "-O") {
			return arg != "-O0" && arg != "-Og"
		}
	}
	return false
}

// hosted reports whether the program that j compiles can count on a C library.
func (j job) hosted() bool {
	triple := strings.Split(j[slices.Index(j, "-triple")+1], "-")
	return !slices.Contains(j, "-ffreestanding") && len(triple) > 2 && triple[2] != "none" && triple[2] != "unknown"
}

// frontEnd returns the half of j that writes unoptimized LLVM text to file.
func (j job) frontEnd(file string) job {
	options := j.without("-o", "-split-dwarf-output").withoutSwitches(isCodeAction)
	return slices.Concat(options, job{"-emit-llvm", "-disable-llvm-passes", "-o", file}, j[len(j)-3:])
}

// backEnd returns the half of j that compiles the LLVM text in file.
func (j job) backEnd(file string) job {
	options := j.without("-dependency-file", "-header-include-file", "-serialize-diagnostic-file", "-include-pch")
	options = options.withoutSwitches(func(arg string) bool { return arg == "-discard-value-names" || arg == "-v" })
	return append(options, "-x", "ir", file)
}

// without returns j without its input and without the named options and their values.
func (j job) without(options ...string) job {
	var kept job
	for i := 0; i < len(j)-3; i++ {
		if slices.Contains(options, j[i]) {
			i++
		} else {
			kept = append(kept, j[i])
		}
	}
	return kept
}

// withoutSwitches drops some options that take no value. It keeps values that look like them, as in "-target-feature -v".
func (j job) withoutSwitches(drop func(string) bool) job {
	var kept job
	for i, arg := range j {
		if !drop(arg) || i > 0 && slices.Contains([]string{"-target-feature", "-mllvm", "-main-file-name", "-MT"}, j[i-1]) {
			kept = append(kept, arg)
		}
	}
	return kept
}

// links reports whether j makes a program or shared library with the default libraries.
func (j job) links() bool { return j.libc() >= 0 }

// libc returns the position of the C library among a linker's arguments, or -1.
func (j job) libc() int {
	for i, arg := range slices.Backward(j) {
		if arg == "-lc" || arg == "-lSystem" {
			return i
		}
	}
	return -1
}

func (j job) linksELF() bool { return j.links() && slices.Contains(j, "--eh-frame-hdr") }

// findsGomp reports whether j is a linker that can be offered libgomp at no cost to programs that
// do not use it.
func (j job) findsGomp() bool {
	names := []string{"libgomp.a", "libgomp.so"}
	if slices.Contains(j, "-static") {
		names = names[:1]
	}
	return j.linksELF() && slices.ContainsFunc(j, func(arg string) bool {
		dir, ok := strings.CutPrefix(arg, "-L")
		return ok && slices.ContainsFunc(names, func(name string) bool {
			_, err := os.Stat(filepath.Join(dir, name))
			return err == nil
		})
	})
}

func gompIfNeeded() []string { return []string{"--push-state", "--as-needed", "-lgomp", "--pop-state"} }

func (j job) withGomp() job {
	if j.linksELF() {
		return slices.Insert(j, j.libc(), gompIfNeeded()...)
	}
	return slices.Insert(j, j.libc(), "-lgomp")
}
