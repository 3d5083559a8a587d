package inliner

import (
	"github.com/facet/facet/ir"
)

// maxStack bounds the bytes that one visit adds to a frame. An inlined callee's variables take up stack
// for as long as the caller runs: on paths that never made the call, and at every level of a recursion,
// which may go through callbacks that no call graph shows. So only about a register file's worth is safe.
const maxStack = 256

// stackOf returns the bytes of the variables that inlining f adds to a caller, or some number above
// maxStack. f has passed checkCallee.
func stackOf(f *ir.Func) (bytes int64) {
	add := func(t ir.Type, count int64) {
		const tooMany = maxStack + 1
		bytes += int64(min(min(uint64(f.Module().Layout.SizeOf(t)), tooMany)*min(uint64(count), tooMany), tooMany))
	}
	for _, p := range f.Params {
		for _, attr := range p.Attrs {
			if attr.Key == "byval" {
				add(attr.Type, 1)
			}
		}
	}
	for in := range f.Entry().Instrs() {
		if in.Op == ir.OpAlloca {
			count := int64(1)
			if len(in.Args()) > 0 {
				count, _ = ir.AsInt(in.Arg(0))
			}
			add(in.ElemType, count)
		}
	}
	return bytes
}
