package transform

import (
	"slices"
	"strings"

	"github.com/facet/facet/ir"
)

// takeDeclares removes the debug records that place a variable in one of the allocas.
func (p *promoter) takeDeclares(f *ir.Func) {
	for in := range f.Instrs() {
		if records := in.DebugRecords(); records != nil {
			in.SetDebugRecords(slices.DeleteFunc(slices.Clone(records), func(r *ir.DebugRecord) bool {
				if r.Kind != "declare" || len(r.Fields) == 0 {
					return false
				}
				v := p.variable(r.Fields[0].Value)
				if v != nil {
					v.declares = append(v.declares, r)
				}
				return v != nil
			}))
		}
	}
}

// describe tells a debugger that the variable holds value from just before at.
func (v *variable) describe(value ir.Value, at *ir.Instr) {
	for _, declare := range v.declares {
		if r := valueRecord(declare, value); r != nil {
			at.SetDebugRecords(append(at.DebugRecords(), r))
		}
	}
}

// valueRecord turns a declaration into a record that the variable now holds v. It returns nil if the
// declaration is more than a plain address.
func valueRecord(declare *ir.DebugRecord, v ir.Value) *ir.DebugRecord {
	if len(declare.Fields) != 3 || declare.Fields[2].Node == nil {
		return nil
	}
	if expr := declare.Fields[2].Node; len(expr.Fields) > 0 && !strings.HasSuffix(expr.Fields[0].Text, "_fragment") {
		return nil
	}
	record := *declare
	record.Kind, record.Fields = "value", []ir.Field{{Value: v}, declare.Fields[1], declare.Fields[2]}
	return &record
}
