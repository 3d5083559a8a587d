package codegen

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
)

// leaveComdat takes the new functions out of the original's comdat if LLVM may inline the original. The inlined copy
// would still call them after the linker has dropped this file's comdat for another file's.
//
// They get a comdat of their own, named after their code, so that the linker still keeps only one copy. Code that names
// something local to this file cannot stand in for another file's, and gets none.
func (r *Result) leaveComdat() {
	if comdatOf(r.Func) == "" || !mayBeInlined(r.scop.Func) {
		return
	}
	comdat := ""
	if !r.namesLocalSymbol() {
		r.publish(r.scop.Func.Name() + "." + r.digest() + ".facet")
		comdat = "$" + r.Func.Ref()[1:]
		m := r.Func.Module()
		m.Lines = append(m.Lines, comdat+" = comdat any")
	}
	for _, f := range r.funcs() {
		setComdat(f, comdat)
	}
}

func mayBeInlined(f *ir.Func) bool {
	forced := func(use ir.Use) bool { return use.User.IsCall() && use.User.HasAttr("alwaysinline") }
	return !f.Attrs.Has("noinline") || slices.ContainsFunc(f.Uses(), forced)
}

func (r *Result) namesLocalSymbol() bool {
	funcs := r.funcs()
	isLocal := func(v ir.Value) bool {
		if f, ok := v.(*ir.Func); ok {
			return f.IsLocal() && !slices.Contains(funcs, f)
		}
		g, ok := v.(*ir.Global)
		return ok && g.IsLocal()
	}
	for _, f := range funcs {
		for in := range f.Instrs() {
			if slices.ContainsFunc(in.Args(), func(v ir.Value) bool { return mentions(v, isLocal) }) {
				return true
			}
		}
	}
	return false
}

// digest sums up the code of the new functions. It numbers them, since their names depend on the rest of the module.
func (r *Result) digest() string {
	var renaming []string
	for i, f := range slices.Backward(r.funcs()) { // no name is the start of an earlier one
		renaming = append(renaming, f.Ref(), fmt.Sprintf("@%d", i))
	}
	numbered := strings.NewReplacer(renaming...)
	sum := sha256.New()
	for _, f := range r.funcs() {
		_, _ = numbered.WriteString(sum, fmt.Sprintln(f.Attrs, f))
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// publish replaces Func, which nothing calls yet, by a function of the given name that other files may define too.
func (r *Result) publish(name string) {
	old := r.Func
	r.Func = r.newFunc(name, old.Sig())
	r.Func.Linkage = "linkonce_odr"
	r.Func.Qualifiers = "hidden"
	r.Func.Metadata = old.Metadata
	for i, p := range old.Params {
		r.Func.Params[i].Name = p.Name
		r.Func.Params[i].Attrs = p.Attrs
	}
	r.Func.SwapBody(old)
	old.Module().RemoveFunc(old)
}
