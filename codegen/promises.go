package codegen

import (
	"regexp"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
)

// retractPromises removes the attributes that f's new code makes false: from f, from all that calls it, directly or not,
// and from those calls. LLVM infers again what still holds.
func retractPromises(f *ir.Func, callsLibrary bool) {
	seen := map[*ir.Func]bool{f: true}
	for work := []*ir.Func{f}; len(work) > 0; work = work[1:] {
		callee := work[0]
		callee.Attrs = trueOfFunc(callee.Attrs, callsLibrary)
		for _, p := range callee.Params {
			p.Attrs = trueOfParam(p.Attrs)
		}
		for _, use := range callee.Uses() {
			if use.User.Callee() != ir.Value(callee) {
				continue
			}
			call := use.User.Call()
			call.Attrs = trueOfFunc(call.Attrs, callsLibrary)
			call.ArgAttrs = slices.Clone(call.ArgAttrs)
			for i, attrs := range call.ArgAttrs {
				call.ArgAttrs[i] = trueOfParam(attrs)
			}
			if caller := use.User.Func(); caller != nil && !seen[caller] {
				seen[caller] = true
				work = append(work, caller)
			}
		}
	}
}

// writesOnly matches the value of a memory attribute by which something is written and never read.
var writesOnly = regexp.MustCompile(`\bwrite\b`)

// trueOfFunc allows for code that reads back what it wrote, as when a sum is kept in the element that it ends in, and
// if callsLibrary for whatever malloc and threads do.
func trueOfFunc(attrs ir.Attrs, callsLibrary bool) ir.Attrs {
	attrs = attrs.Without("writeonly", effects.InferredAttribute)
	if memory, _ := attrs.Get("memory"); writesOnly.MatchString(memory) {
		attrs = attrs.Without("memory")
	}
	if callsLibrary {
		attrs = attrs.Without("memory", "readnone", "readonly", "argmemonly", "inaccessiblememonly",
			"inaccessiblemem_or_argmemonly", "nosync", "nofree", "nocallback", "speculatable")
	}
	return attrs
}

// trueOfParam allows for code that reads back what it wrote, compares addresses, and hands them to threads.
func trueOfParam(attrs ir.Attrs) ir.Attrs {
	return attrs.Without("writeonly", "initializes", "nocapture", "captures")
}
