//go:build gc

package native

import (
	"golang.org/x/sys/cpu"

	"github.com/facet/facet/codegen/internal/machine"
	"github.com/facet/facet/codegen/internal/machine/amd64"
	"github.com/facet/facet/ir/target"
)

func thisProcessor() (processor, error) {
	switch x := cpu.X86; {
	case !hasPages:
		return processor{}, unsupported("Linux, macOS or Windows")
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT: // every processor with these has LZCNT
		return processor{}, unsupported("AVX2, FMA and BMI2, which this processor lacks")
	case x.HasAVX512F && x.HasAVX512VL && x.HasAVX512BW && x.HasAVX512DQ:
		return processor{target.InMemoryAVX512(), amd64.SupportsAVX512, amd64.CompileAVX512, amd64.Assemble}, nil
	}
	return withAVX2(), nil
}

func withAVX2() processor {
	return processor{target.Go("amd64", true), amd64.Supports, amd64.Compile, amd64.Assemble}
}

// enter sets the context's Guard, which guard points to, and then runs code until that pauses or ends.
//
//go:noescape
func enter(context *machine.Context, guard *uintptr, code uintptr)

// flushCaches has nothing to do, since the caches for instructions see stores.
func flushCaches([]byte) {}
