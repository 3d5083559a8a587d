package body

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/irquery"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
)

// callBox returns the call of a copy of a boxed loop, which returns the loop's results as a struct.
func (m *maker) callBox(at *flow.Node) *Task {
	here := m.site(at)
	if here.box != nil {
		return here.box
	}
	inputs, outputs := irquery.Boundary(at.Box.Blocks)
	helper := m.outline(at, inputs, outputs)
	var args []*Task
	for _, v := range inputs {
		args = append(args, m.task(v, at))
	}
	call := pattern(ir.OpCall, helper.Sig().Result(), append(args, invariant(helper))...)
	call.Instr.ElemType = helper.Sig()
	call.Instr.Pos = at.Box.Blocks[0].Term().Pos
	call.Guard = m.guard(m.guardOf(at), at)
	call.position = 1 + m.Position(at.Box.Blocks[0].First())
	for _, b := range at.Box.Blocks {
		for in := range b.Instrs() {
			call.Accesses = append(call.Accesses, m.AccessesOf(in)...)
			if in.Op == ir.OpCall && !effects.IsMarker(in) {
				e := effects.Of(in)
				call.ReadsAll = call.ReadsAll || e.Other.Reads()
				call.SetsErrno = call.SetsErrno || e.Errno.Writes()
			}
		}
	}
	m.note(call, at, m.guardOf(at))
	here.box = call
	return call
}

func (m *maker) boxResult(in *ir.Instr, at *flow.Node) *Task {
	_, outputs := irquery.Boundary(at.Box.Blocks)
	t := pattern(ir.OpExtractValue, in.Type(), m.callBox(at))
	t.Instr.SetIndices([]int{slices.Index(outputs, in)})
	return t
}

func (m *maker) outline(at *flow.Node, inputs []ir.Value, outputs []*ir.Instr) *ir.Func {
	var params, fields []ir.Type
	for _, v := range inputs {
		params = append(params, v.Type())
	}
	for _, in := range outputs {
		fields = append(fields, in.Type())
	}
	result := ir.Void
	if len(fields) > 0 {
		result = ir.StructType(fields...)
	}
	module := ir.NewModule("")
	module.Layout = m.Func.Layout()
	helper := module.NewFunc(fmt.Sprintf("%s.box%d", m.Func.IR.Name(), slices.Index(m.Boxes, at.Box)), ir.FuncType(result, params...))
	helper.Linkage = "internal"
	entry := helper.NewBlock("entry")
	exit := helper.NewBlock("exit")
	copies := &ir.CloneMap{Blocks: map[*ir.Block]*ir.Block{at.Preds[0].Origin: entry, at.Box.Exit: exit}}
	for i, v := range inputs {
		copies.Set(v, helper.Params[i])
	}
	ir.NewBuilder(entry).Br(ir.CloneBlocks(helper, at.Box.Blocks, copies)[0])
	// Debug locations, scopes and lifetimes belong to the function that the loop came from.
	for _, in := range slices.Collect(helper.Instrs()) {
		in.Loc = nil
		in.Metadata = nil
		in.SetDebugRecords(nil)
		if effects.IsMarker(in) {
			in.Erase()
		}
	}
	b := ir.NewBuilder(exit)
	var results ir.Value
	for i, in := range outputs {
		if i == 0 {
			results = ir.Poison(result)
		}
		results = b.InsertValue(results, copies.Value(in), i)
	}
	b.Ret(results)
	return helper
}
