package randfunc

import (
	"slices"

	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/transform"
)

// NewPaired is [New] for a loop that does all its work twice, on neighbouring vectors of 256 bits, as a register tile does.
// Some loops then get a flaw, so that their halves differ or lie apart.
func NewPaired(m *ir.Module, name string, seed uint64) Func {
	g := newGenerator(512, m, name, seed)
	element := oneOf(g, ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F32, ir.F64, ir.F64)
	t := ir.VectorType(g.bits/element.Bits(), element)
	operation := g.integerOperation
	if element.IsFloat() {
		operation = g.floatOperation
	}
	f := g.loop(func() ir.Type { return t }, func() {
		for range 3 + g.IntN(8) {
			g.values = append(g.values, operation(t))
			g.store(g.values[len(g.values)-1])
		}
	})
	selection.SplitVectors(f.Func, g.bits/2)
	transform.DCE(f.Func)
	for range g.IntN(3) {
		g.addFlaw()
	}
	return f
}

func (g *generator) addFlaw() {
	in := oneOf(g, slices.DeleteFunc(slices.Collect(g.Func().Instrs()), func(in *ir.Instr) bool { return !in.Type().IsVector() })...)
	switch in.Op {
	case ir.OpLoad:
		in.SetArg(0, ir.BuilderBefore(in).PtrAdd(in.Addr(), i64(8)))
	case ir.OpAdd:
		in.Op = ir.OpSub
	case ir.OpFAdd:
		in.Op = ir.OpFSub
	case ir.OpFCmp, ir.OpICmp:
		in.Pred = in.Pred.Swapped()
	case ir.OpSub, ir.OpFSub, ir.OpFDiv, ir.OpXor:
		x, y := in.Arg(0), in.Arg(1)
		in.SetArg(0, y)
		in.SetArg(1, x)
	default:
	}
}
