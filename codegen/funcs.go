package codegen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/detect"
)

func (r *Result) outline(suffix string, sig ir.Type) *ir.Func {
	f := r.newFunc(r.Func.Name()+"."+suffix, sig)
	r.Outlined = append(r.Outlined, f)
	return f
}

// newFunc adds an internal function that is compiled as the original is.
func (r *Result) newFunc(name string, sig ir.Type) *ir.Func {
	original := r.scop.Func
	f := original.Module().NewFunc(strings.TrimLeft(name, "\x00\x01"), sig)
	f.Linkage, f.Pos = "internal", anchor(r.scop).Pos
	f.Attrs = append(slices.DeleteFunc(slices.Clone(original.Attrs), isOwnAttr), ir.Attr{Key: "noinline"}).With(optimizedAttr)
	// Without this, LLVM may split vectors that are wider than it prefers.
	const width = "min-legal-vector-width"
	if text, ok := f.Attrs.Get(width); ok {
		bits, _ := strconv.Atoi(text)
		f.Attrs = f.Attrs.With(ir.Attr{Key: width, Value: strconv.Itoa(max(bits, r.options.Target.VectorBits)), Quoted: true})
	}
	return f
}

var optimizedAttr = ir.Attr{Key: detect.OptimizedAttribute, Quoted: true}

// isOwnAttr reports whether an attribute describes one function, rather than how to compile its code.
func isOwnAttr(a ir.Attr) bool {
	if a.Quoted {
		return slices.ContainsFunc([]string{"instrument-function", "alloc-", "wasm-", "interrupt", "signal", "cmse_", "modular-format", "dontcall"},
			func(prefix string) bool { return strings.HasPrefix(a.Key, prefix) })
	}
	switch a.Key {
	case "nounwind", "uwtable", "strictfp", "null_pointer_is_valid", "noredzone", "noimplicitfloat", "vscale_range",
		"ssp", "sspstrong", "sspreq", "shadowcallstack", "safestack", "speculative_load_hardening", "nonlazybind":
		return false
	}
	return !strings.HasPrefix(a.Key, "sanitize_")
}

// adopt returns this module's copy of a function that the model made: one that runs a boxed loop, or a declaration.
func (f *frame) adopt(helper *ir.Func) ir.Value {
	if helper.IsDecl() {
		return f.Func.Module().Declare(helper.Name(), helper.Sig())
	}
	if f.params[helper] != nil {
		return f.params[helper]
	}
	adopted := f.outline("boxed", helper.Sig())
	adopted.Attrs, f.params[helper] = adopted.Attrs.Without("noinline"), adopted
	var copies ir.CloneMap
	for i, p := range helper.Params {
		copies.Set(p, adopted.Params[i])
	}
	ir.CloneBlocks(adopted, helper.Blocks(), &copies)
	for in := range adopted.Instrs() {
		in.SetDebugRecords(nil)
		in.Metadata = ir.Attachments{}.With("tbaa", in.Metadata.Get("tbaa"))
		for i, arg := range in.Args() {
			if callee, ok := arg.(*ir.Func); ok {
				in.SetArg(i, f.outside(callee))
			}
		}
	}
	return adopted
}
