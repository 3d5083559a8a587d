package codegen

import (
	"slices"

	"github.com/facet/facet/ir"
)

// owners finds the result that replaces a block.
type owners map[*ir.Block]*Result

// maxRepeatDepth bounds the arithmetic that is repeated for one argument.
const maxRepeatDepth = 6

// lacks reports whether only an original version computes v. A later model can name such a value when it has looked
// through one that is handed over.
func (o owners) lacks(v ir.Value) bool {
	in, ok := v.(*ir.Instr)
	return ok && o[in.Block()] != nil && o[in.Block()].region.lacks(in)
}

func (o owners) canSupply(v ir.Value, depth int) bool {
	if !o.lacks(v) {
		return true
	}
	in := v.(*ir.Instr)
	return depth > 0 && in.Op.IsPure() && !slices.ContainsFunc(in.Args(), func(arg ir.Value) bool { return !o.canSupply(arg, depth-1) })
}

// supply returns r's arguments, with instructions that are in no block yet for those that have to be computed again.
func (o owners) supply(r *Result) []ir.Value {
	var repeat func(values []ir.Value) []ir.Value
	repeat = func(values []ir.Value) []ir.Value {
		values = slices.Clone(values)
		for i, v := range values {
			if o.lacks(v) {
				in := v.(*ir.Instr)
				values[i] = in.CloneWith(in.Type(), repeat(in.Args())...)
			}
		}
		return values
	}
	return repeat(r.Args)
}

// place inserts what supply made, operands first.
func place(b *ir.Builder, values []ir.Value) {
	for _, v := range values {
		if in, ok := v.(*ir.Instr); ok && in.Block() == nil {
			place(b, in.Args())
			b.Insert(in)
		}
	}
}
