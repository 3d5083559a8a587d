package codegen

import (
	"strconv"
	"strings"

	"github.com/facet/facet/ir"
)

func (r *Result) outline(suffix string, sig ir.Type) *ir.Func {
	f := r.newFunc(r.Func.Name()+"."+suffix, sig)
	r.Outlined = append(r.Outlined, f)
	return f
}

// newFunc adds a function for the region's code.
func (r *Result) newFunc(name string, sig ir.Type) *ir.Func {
	f := newFuncLike(r.scop.Func, strings.TrimLeft(name, "\x00\x01"), sig)
	f.Pos = anchor(r.scop).Pos
	// Without this, LLVM may split vectors that are wider than it prefers.
	const width = "min-legal-vector-width"
	if text, ok := f.Attrs.Get(width); ok {
		bits, _ := strconv.Atoi(text)
		f.Attrs = f.Attrs.With(ir.Attr{Key: width, Value: strconv.Itoa(max(bits, r.options.Target.VectorBits)), Quoted: true})
	}
	// LLVM would turn some of the new loops into calls of memset and memcpy.
	if r.options.Lacks.Library != "" {
		f.Attrs = f.Attrs.With(ir.Attr{Key: "no-builtins", Quoted: true})
	}
	return f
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
