// Package target describes the machines that facet generates code for.
package target

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/facet/facet/ir"
)

// A Target holds the facts about a processor, and about the compiler that takes facet's output,
// that steer optimization. They affect speed only, never results.
type Target struct {
	Name string
	// VectorBits is the width of a vector register, or zero for scalar code only.
	VectorBits int
	// WideBits, if not zero, is the width of registers that are twice as long. Plans do not count on them, since
	// that would leave short rows to scalar code. They serve long rows with much arithmetic, and loops with vectors in pairs.
	WideBits int
	// Registers counts the vector registers, or the floating-point ones for scalar code.
	Registers int
	// L1 and L2 are the sizes in bytes of one core's data caches.
	L1, L2 int
	// SimpleBackEnd reports that the compiler that follows does not vectorize loops, and takes
	// no vector that is wider than [Target.WidestVector].
	SimpleBackEnd bool
	// MaxVectorTrips, if not zero, bounds the trips of a vector loop. Go cannot preempt assembly.
	MaxVectorTrips int
	// Core says how long things take.
	Core Core

	// unknownArch is what Go was given in place of an architecture.
	unknownArch string
}

// Validate returns an error if t has figures that no machine has, or was made for an unknown architecture. All that
// takes a Target calls it.
func (t Target) Validate() error {
	switch {
	case t.unknownArch != "":
		return fmt.Errorf("%s is no GOARCH: choose one of %s", t.unknownArch, goArchitectures)
	case min(t.VectorBits, t.WideBits, t.Registers, t.L1, t.L2, t.MaxVectorTrips) < 0:
		return errors.New("the target has a negative size")
	case t.VectorBits&(t.VectorBits-1) != 0:
		return fmt.Errorf("vectors of %d bits are not a power of two", t.VectorBits)
	}
	return nil
}

const goArchitectures = "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm"

// WidestVector returns the bits of the widest vector that the compiler takes whole, or in two registers.
func (t Target) WidestVector() int {
	if t.SimpleBackEnd && t.VectorBits > 0 {
		return max(t.VectorBits, 256)
	}
	return t.VectorBits
}

// Complete returns t with the figures of a usual processor, if it has none.
func (t Target) Complete() Target {
	t.Core = cmp.Or(t.Core, zen3())
	return t
}

const kib = 1 << 10

func known() []Target {
	return []Target{
		{Name: "scalar", Registers: 16, L1: 32 * kib, L2: 256 * kib, Core: zen3()},
		{Name: "sse2", VectorBits: 128, Registers: 16, L1: 32 * kib, L2: 256 * kib, Core: zen3()},
		{Name: "avx2", VectorBits: 256, Registers: 16, L1: 32 * kib, L2: 512 * kib, Core: zen3().withMasks(32)},
		{Name: "avx512", VectorBits: 512, Registers: 32, L1: 32 * kib, L2: 1024 * kib, Core: zen3().withAVX512().withLongVectors()},
		{Name: "neon", VectorBits: 128, Registers: 32, L1: 64 * kib, L2: 1024 * kib, Core: neoverseV1()},
	}
}

// Named returns the target called scalar, sse2, avx2, avx512 or neon.
func Named(name string) (Target, error) {
	var names []string
	for _, t := range known() {
		if t.Name == name {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return Target{}, fmt.Errorf("unknown target %q: choose one of %s", name, strings.Join(names, ", "))
}

// ForFunc returns the target that f's "target-features" attribute, or else its module's triple, names.
// With neither, it is sse2, whose code runs well enough on any machine with vectors. The attributes
// noimplicitfloat and "prefer-vector-width" narrow it.
func ForFunc(f *ir.Func) Target {
	triple := f.Module().Triple
	has := func(feature string) bool { return Lists(f, "+"+feature) }
	name := "scalar"
	limit := VectorLimit(f)
	switch {
	case Lists(f, "-sse2"), Lists(f, "-neon"), limit < 128:
	case has("avx512f"):
		name = "avx512"
	case has("avx2"):
		name = "avx2"
	case strings.HasPrefix(triple, "aarch64"), strings.HasPrefix(triple, "arm64"), has("neon") && triple == "":
		// The NEON of 32-bit Arm flushes subnormal numbers to zero, which its scalar instructions do not.
		name = "neon"
	case has("sse2"), strings.HasPrefix(triple, "x86_64"), triple == "":
		name = "sse2"
	}
	t, _ := Named(name)
	for t.VectorBits > limit {
		t.VectorBits /= 2
	}
	return t
}

// Lists reports whether f's "target-features" attribute has an entry, such as "+fma" or "-sse2".
func Lists(f *ir.Func, entry string) bool {
	features, _ := f.Attrs.Get("target-features")
	return slices.Contains(strings.Split(features, ","), entry)
}

// VectorLimit returns the bits that f's attributes allow a vector to have, or math.MaxInt if they set no limit.
func VectorLimit(f *ir.Func) int {
	if f.Attrs.Has("noimplicitfloat") {
		return 0
	}
	text, _ := f.Attrs.Get("prefer-vector-width")
	if bits, _ := strconv.Atoi(text); bits > 0 {
		return bits
	}
	return math.MaxInt
}

// Go returns the target for Go output on the architecture goarch: assembly if vectors is set and that is
// amd64, for AVX2, or arm64, for NEON; and otherwise scalar Go.
func Go(goarch string, vectors bool) Target {
	t, _ := Named("scalar")
	switch {
	case goarch == "amd64" && vectors:
		t, _ = Named("avx2")
	case goarch == "arm64" && vectors:
		t, _ = Named("neon")
	case goarch == "arm64":
		t.Registers = 32
		t.Core = neoverseV1()
	}
	if t.VectorBits > 0 {
		t.MaxVectorTrips = 4096
	}
	if !slices.Contains(strings.Fields(goArchitectures), goarch) {
		t.unknownArch = strconv.Quote(goarch)
	}
	t.Name, t.SimpleBackEnd = "go-"+t.Name, true
	return t
}

// InMemoryAVX512 returns the target for code that is compiled in process on a processor with AVX-512.
func InMemoryAVX512() Target {
	t := Go("amd64", true)
	t.Name = "go-avx512"
	t.WideBits = 2 * t.VectorBits
	t.Core = t.Core.withAVX512()
	return t
}
