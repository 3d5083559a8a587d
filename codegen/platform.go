package codegen

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/facet/facet/codegen/internal/rtcall"
	"github.com/facet/facet/ir"
)

// A system is what the run time knows of an operating system and its C library.
type system struct {
	errno     string // the function that returns the address of errno; empty if no C library is known
	monotonic int64  // CLOCK_MONOTONIC
	gomp      bool   // libgomp exists for it
	noLoad    int64  // RTLD_NOLOAD, where it does
	linux     bool
	windows   bool
	// glibc is always linked with malloc, even statically, so a weak reference finds that.
	glibc bool
}

func systemOf(m *ir.Module) system {
	triple := tripleOf(m)
	is := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(triple, "-"+name) })
	}
	switch {
	case strings.HasSuffix(triple, "-none"): // as in x86_64-unknown-linux-none
	case is("android"):
		return system{errno: "__errno", monotonic: 1}
	case is("linux"):
		return system{errno: "__errno_location", monotonic: 1, gomp: true, noLoad: 4, linux: true, glibc: is("gnu")}
	case is("darwin", "macos"):
		return system{errno: "__error", monotonic: 6, gomp: true, noLoad: 0x10}
	case is("ios", "tvos", "watchos", "xros"):
		return system{errno: "__error", monotonic: 6}
	case is("freebsd"):
		return system{errno: "__error", monotonic: 4, gomp: true, noLoad: 0x2000}
	case is("netbsd"):
		return system{errno: "__errno", monotonic: 3, gomp: true, noLoad: 0x2000}
	case is("openbsd"):
		return system{errno: "__errno", monotonic: 3}
	case is("windows"):
		return system{errno: "_errno", monotonic: 1, gomp: is("gnu") && pointerBits(m) == 64, windows: true}
	case is("emscripten"):
		return system{errno: "__errno_location", monotonic: 1}
	}
	return system{monotonic: 1}
}

// tripleOf returns the module's triple. Clang compiles a module that has none for the machine that it runs on.
func tripleOf(m *ir.Module) string {
	arch := map[string]string{"amd64": "x86_64", "386": "i686"}[runtime.GOARCH]
	return cmp.Or(m.Triple, cmp.Or(arch, runtime.GOARCH)+"-"+runtime.GOOS)
}

func pointerBits(m *ir.Module) int { return 8 * int(m.Layout.SizeOf(ir.Ptr)) }

// Lacks says what generated code must do without. Each field is a reason, or is empty if nothing is lacking.
type Lacks struct {
	// Library is why no library may be called, not even for scratch memory.
	Library string
	// Threads is why there can be none. It is set whenever Library is.
	Threads string
}

// LacksOf returns what [LowerRuntime] cannot provide to the code that is generated for f.
func LacksOf(f *ir.Func) Lacks {
	var lacks Lacks
	switch system := systemOf(f.Module()); {
	case system.errno == "":
		lacks.Library = "the target has no C library that facet knows"
	case f.Attrs.Has("no-builtins"), f.Attrs.Has("no-builtin-malloc"), f.Attrs.Has("no-builtin-free"):
		lacks.Library = "the code is compiled with -ffreestanding or -fno-builtin"
	case !system.gomp:
		lacks.Threads = "the target has no libgomp"
	case floatStateOf(f) == nil:
		lacks.Threads = "the floating-point state of this processor cannot be handed to threads"
	}
	lacks.Threads = cmp.Or(lacks.Threads, lacks.Library)
	return lacks
}

// check returns an error if in needs what is lacking.
func (l Lacks) check(in *ir.Instr) error {
	switch {
	case l.Threads != "" && rtcall.Called(in) == rtcall.ParallelForName:
		return fmt.Errorf("it needs threads, but %s", l.Threads)
	case l.Library != "" && rtcall.Called(in) != "":
		return fmt.Errorf("it needs scratch memory, but %s", l.Library)
	case l.Library != "" && dividesInSoftware(in):
		return fmt.Errorf("it needs a library routine for 64-bit division, but %s", l.Library)
	}
	return nil
}

// dividesInSoftware reports whether in is a division that is too wide for the processor, and is no shift.
func dividesInSoftware(in *ir.Instr) bool {
	if !in.Op.IsDivision() {
		return false
	}
	m := in.Func().Module()
	divisor, constant := ir.AsInt(in.Arg(1))
	shifts := constant && divisor&(divisor-1) == 0
	return !shifts && in.Type().Scalar().Bits() > pointerBits(m) && !strings.HasPrefix(m.Triple, "wasm")
}
