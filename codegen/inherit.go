package codegen

import (
	"regexp"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/scop/detect"
)

// newFuncLike adds an internal function that is compiled as original is, and is placed with it.
func newFuncLike(original *ir.Func, name string, sig ir.Type) *ir.Func {
	f := original.Module().NewFunc(name, sig)
	f.Linkage = "internal"
	f.Attrs = append(inheritedAttrs(original), ir.Attr{Key: "noinline"}, optimizedAttr)
	f.Trailer.Template = placeOf(original)
	return f
}

var optimizedAttr = ir.Attr{Key: detect.OptimizedAttribute, Quoted: true}

var (
	sectionPattern = regexp.MustCompile(` (section|partition) "[^"]*"`)
	comdatPattern  = regexp.MustCompile(` comdat ?\(("[^"]*"|[^)"])*\)`)
)

// placeOf returns the text that tells the linker where f goes.
func placeOf(f *ir.Func) string {
	return strings.Join(sectionPattern.FindAllString(f.Trailer.Template, -1), "") + comdatOf(f)
}

func comdatOf(f *ir.Func) string { return comdatPattern.FindString(f.Trailer.Template) }

// setComdat moves a function that newFuncLike made into the comdat with the given $name, or with "" into none.
func setComdat(f *ir.Func, name string) {
	f.Trailer.Template = strings.TrimSuffix(f.Trailer.Template, comdatOf(f))
	if name != "" {
		f.Trailer.Template += " comdat(" + name + ")"
	}
}

// detach frees a function that runs at the program's start or end from the function that it was made like. It must
// outlive that one's comdat, and run on processors that lack its features.
func detach(f *ir.Func) {
	setComdat(f, "")
	f.Attrs = f.Attrs.Without("target-cpu", "target-features", "tune-cpu")
}

func inheritedAttrs(f *ir.Func) ir.Attrs {
	return slices.DeleteFunc(slices.Clone(f.Attrs), isOwnAttr)
}

// isOwnAttr reports whether an attribute describes one function, rather than how to compile its code.
func isOwnAttr(a ir.Attr) bool {
	if a.Quoted {
		prefixes := []string{
			"alloc-", "wasm-", "interrupt", "signal", "cmse_", "modular-format", "dontcall",
			effects.InferredAttribute, detect.OptimizedAttribute,
		}
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(a.Key, prefix) })
	}
	switch a.Key {
	case "nounwind", "uwtable", "strictfp", "denormal_fpenv", "null_pointer_is_valid", "nonlazybind", "vscale_range",
		// Restraints on code.
		"noredzone", "noimplicitfloat", "optsize", "minsize", "nooutline",
		// Hardening.
		"ssp", "sspstrong", "sspreq", "shadowcallstack", "safestack", "speculative_load_hardening", "fn_ret_thunk_extern",
		// What turns instrumentation off.
		"noprofile", "skipprofile", "nosanitize_coverage", "nosanitize_bounds", "disable_sanitizer_instrumentation":
		return false
	}
	return !strings.HasPrefix(a.Key, "sanitize_")
}
