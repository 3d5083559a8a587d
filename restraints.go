package facet

import (
	"slices"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/detect"
)

// restraints knows what in a module must stay as it is written.
type restraints struct {
	// instrumenter names the tool, if any, for whose sake all of it does.
	instrumenter string
}

// untouchable says why f must be left alone, or returns "".
func (r *restraints) untouchable(f *ir.Func) string {
	switch {
	case f.Attrs.Has("optnone"):
		return "the function is marked optnone, as all are at -O0; compile with -O1 or higher"
	case f.Attrs.Has("optsize"), f.Attrs.Has("minsize"):
		return "the function is cold or compiled for size, as with -Os or -Oz, and a second version of a nest would make it larger"
	case f.Attrs.Has("strictfp"):
		return "the function may observe floating-point modes and exceptions, as with FENV_ACCESS, -frounding-math or -ftrapping-math"
	case r.instrumenter != "":
		return "the code is instrumented for " + r.instrumenter + ", which must see it run as it is written"
	case f.Attrs.Has("presplitcoroutine"):
		return "the function is a coroutine; move the loop into a function of its own"
	case f.Attrs.Has(detect.OptimizedAttribute):
		return "the function has been optimized already"
	case slices.ContainsFunc(f.Blocks(), (*ir.Block).AddressTaken):
		return "the function takes the address of a label; move the loop into a function of its own"
	}
	return ""
}

// instrumenterOf names the tool, if any, that is to watch the module's lines, calls or memory. The answer holds for the
// whole module, since a function that opts out could have others inlined into it.
func instrumenterOf(module *ir.Module) string {
	if slices.ContainsFunc(module.Metadata, func(m ir.NamedMetadata) bool { return m.Name == "llvm.gcov" }) {
		return "coverage"
	}
	for _, f := range module.Funcs() {
		for _, a := range f.Attrs {
			switch {
			case strings.HasPrefix(a.Key, "sanitize_"):
				return "a sanitizer"
			case a.Key == "optforfuzzing":
				return "fuzzing"
			case strings.HasPrefix(a.Key, "instrument-function") && strings.HasPrefix(a.Value, "__cyg_profile"):
				return "-finstrument-functions"
			}
		}
	}
	return ""
}
