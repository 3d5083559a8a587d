// Package rtcall names the run-time functions that generated code calls.
package rtcall

import "github.com/facet/facet/ir"

// The names of the functions.
const (
	AllocName       = "facet.alloc"
	FreeName        = "facet.free"
	ParallelForName = "facet.parallel_for"
)

// Called returns the name of the run-time function that in calls, or "".
func Called(in *ir.Instr) string {
	if f := in.CalledFunc(); f != nil {
		switch f.Name() {
		case AllocName, FreeName, ParallelForName:
			return f.Name()
		}
	}
	return ""
}

// Alloc emits a request for memory aligned to 64 bytes. The result is null on failure.
func Alloc(b *ir.Builder, bytes ir.Value) ir.Value {
	return b.Call(b.Module().Declare(AllocName, ir.FuncType(ir.Ptr, ir.I64)), bytes)
}

// Free emits the release of what Alloc returned.
func Free(b *ir.Builder, memory ir.Value) {
	b.Call(b.Module().Declare(FreeName, ir.FuncType(ir.Void, ir.Ptr)), memory)
}

// ParallelFor emits calls of body(context, task) for each task below count, in any order and on any threads.
func ParallelFor(b *ir.Builder, body *ir.Func, context, count ir.Value) {
	b.Call(b.Module().Declare(ParallelForName, ir.FuncType(ir.Void, ir.Ptr, ir.Ptr, ir.I64)), body, context, count)
}
