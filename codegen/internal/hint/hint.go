// Package hint attaches advice for LLVM's optimizer to branches. None of it changes what the code does.
package hint

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

const loopKind = "llvm.loop"

func property(name string, values ...int64) ir.Field {
	fields := []ir.Field{ir.StringField(name)}
	for _, n := range values {
		fields = append(fields, ir.Field{Value: ir.Int(ir.I32, n)})
	}
	return ir.Field{Node: ir.Tuple(fields...)}
}

// Finished says how often to unroll the loop of a back edge, and to spend no other time on it.
func Finished(latch *ir.Instr, unrolling int64) {
	latch.Metadata = latch.Metadata.With(loopKind, ir.SelfTuple(finished(unrolling)...))
}

func finished(unrolling int64) []ir.Field {
	return []ir.Field{property("llvm.loop.unroll.count", unrolling), property("llvm.loop.isvectorized", 1), property("llvm.loop.unswitch.nontrivial.disable")}
}

// Cold says not to unroll or vectorize the loop of a back edge, which would only cost compile time.
func Cold(latch *ir.Instr) {
	latch.Metadata = latch.Metadata.With(loopKind, ir.SelfTuple(property("llvm.loop.unroll.disable"), property("llvm.loop.isvectorized", 1)))
}

const unboundedName = "facet.loop.unbounded"

// Unbounded says that a loop with vectors may have any number of trips, so that facet's own back ends must let it pause.
func Unbounded(latch *ir.Instr) {
	latch.Metadata = latch.Metadata.With(loopKind, ir.SelfTuple(property(unboundedName)))
}

// IsUnbounded reports whether that was said of a loop.
func IsUnbounded(l *loops.Loop) bool { return has(l, unboundedName) }

const scalarName = "facet.loop.scalar"

// Scalar is Finished for a loop whose copies of a statement are meant to stay apart. LLVM would gather their operands into a
// vector, which is much slower on many processors.
func Scalar(latch *ir.Instr) {
	latch.Metadata = latch.Metadata.With(loopKind, ir.SelfTuple(append([]ir.Field{property(scalarName)}, finished(1)...)...))
}

// IsScalar reports whether that was said of a loop.
func IsScalar(l *loops.Loop) bool { return has(l, scalarName) }

func has(l *loops.Loop, firstProperty string) bool {
	return slices.ContainsFunc(l.Latches, func(latch *ir.Block) bool {
		id := latch.Term().Metadata.Get(loopKind)
		return id != nil && id.At(1).Node.At(0).Text == firstProperty
	})
}

// Weights says how often a conditional branch goes each way.
func Weights(branch *ir.Instr, then, otherwise int64) {
	branch.Metadata = branch.Metadata.With("prof", property("branch_weights", then, otherwise).Node)
}

// IsSettled reports whether LLVM has been told not to vectorize a loop.
func IsSettled(l *loops.Loop) bool {
	return !slices.ContainsFunc(l.Latches, func(latch *ir.Block) bool { return latch.Term().Metadata.Get(loopKind) == nil })
}
