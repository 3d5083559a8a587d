package ir

import (
	"slices"
	"strings"
)

// A DebugRecord tells a debugger where a variable is: #dbg_value(…), or a call to llvm.dbg.value in older text. It
// hangs on the instruction that follows it, and passes to the next when that one is erased or moved.
//
// The values in its fields are not uses. When one is erased, the record is printed with what replaced it, or poison.
// Records are immutable.
type DebugRecord struct {
	Kind     string // "value", "declare", "assign" or "label"
	Fields   []Field
	Loc      *Node
	CallForm bool // written as a call to llvm.dbg.KIND
}

// Declared returns the alloca whose variable the record declares, or nil.
func (r *DebugRecord) Declared() *Instr {
	if r.Kind != "declare" || len(r.Fields) == 0 {
		return nil
	}
	return AsInstr(r.Fields[0].Value, OpAlloca)
}

// WithValue turns a declaration into a record that the variable now holds v. It is for promoting allocas, and returns
// nil if the declaration is more than a plain address.
func (r *DebugRecord) WithValue(v Value) *DebugRecord {
	if len(r.Fields) != 3 || r.Fields[2].Node == nil {
		return nil
	}
	if expr := r.Fields[2].Node; len(expr.Fields) > 0 && !strings.HasSuffix(expr.Fields[0].Text, "_fragment") {
		return nil
	}
	return &DebugRecord{Kind: "value", Fields: []Field{{Value: v}, r.Fields[1], r.Fields[2]}, Loc: r.Loc, CallForm: r.CallForm}
}

// DebugRecords returns the records that come just before the instruction.
func (in *Instr) DebugRecords() []*DebugRecord {
	if in.rare == nil {
		return nil
	}
	return slices.Clip(in.rare.records)
}

// SetDebugRecords replaces the records that come just before the instruction, which is not a phi.
func (in *Instr) SetDebugRecords(records []*DebugRecord) {
	if len(records) > 0 {
		in.more().records = records
	} else if in.rare != nil {
		in.rare.records = nil
	}
}

// survivor returns v, or if v was erased what replaced it, or else poison.
func survivor(v Value) Value {
	for {
		in, ok := v.(*Instr)
		if !ok || in.Func() != nil {
			return v
		}
		if in.rare == nil || in.rare.replacement == nil {
			return Poison(in.typ)
		}
		v = in.rare.replacement
	}
}
