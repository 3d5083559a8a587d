package inliner

import (
	"fmt"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
)

// An inlined callee's variables take up stack for as long as the caller runs: at every level of a
// recursion, and beside those of the other callees. These bound the bytes that one visit adds.
const (
	maxStack          = 1 << 20
	maxRecursiveStack = 1 << 10
)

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

// overStack says why the frame of caller cannot grow by so many bytes, or returns "".
func overStack(m *passmgr.Manager, caller *ir.Func, bytes int64) string {
	switch {
	case bytes > maxStack:
		return fmt.Sprintf("the caller's stack frame may grow by only %d bytes", maxStack)
	case bytes > maxRecursiveStack && m.Graph().Node(caller).SCC().Recursive():
		return fmt.Sprintf("the caller is recursive, so its stack frame may grow by only %d bytes", maxRecursiveStack)
	}
	return ""
}
