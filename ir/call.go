package ir

import (
	"strings"

	"github.com/facet/facet/ir/intrinsic"
)

// CallInfo is what a call has besides its operands.
type CallInfo struct {
	Tail        string // "tail", "musttail", "notail" or empty
	CallConv    string
	Attrs       Attrs
	ResultAttrs Attrs
	ArgAttrs    []Attrs // may be shorter than the arguments
	Bundles     string  // a template for the operands between the arguments and the callee
}

// IsCall reports whether the instruction is a call, invoke or callbr.
func (in *Instr) IsCall() bool { return in.Op == OpCall || in.Op == OpInvoke || in.Op == OpCallBr }

// Callee returns what a call calls, and nil for other instructions.
func (in *Instr) Callee() Value {
	if !in.IsCall() || len(in.args) == 0 {
		return nil
	}
	return in.args[len(in.args)-1]
}

// CalledFunc returns the function that a call names, if it is called with its own type, and otherwise nil.
func (in *Instr) CalledFunc() *Func {
	if f, ok := in.Callee().(*Func); ok && f.sig == in.ElemType {
		return f
	}
	return nil
}

// CallArgs returns a call's arguments.
func (in *Instr) CallArgs() []Value {
	n := len(in.args) - 1
	if in.rare != nil {
		n -= strings.Count(in.rare.call.Bundles, OperandMark)
	}
	return in.args[:n:n]
}

// Call returns a call's attributes, for reading and editing.
func (in *Instr) Call() *CallInfo { return &in.more().call }

// Intrinsic returns the LLVM intrinsic that the instruction calls, or intrinsic.None.
func (in *Instr) Intrinsic() intrinsic.ID {
	if f := in.CalledFunc(); f != nil {
		return f.intrinsic
	}
	return intrinsic.None
}

// HasAttr reports whether a call, or the function that it names, has a function attribute.
func (in *Instr) HasAttr(key string) bool {
	f := in.CalledFunc()
	return in.rare != nil && in.rare.call.Attrs.Has(key) || f != nil && f.Attrs.Has(key)
}

// ArgHasAttr reports whether argument i of a call, or the parameter that receives it, has an attribute.
func (in *Instr) ArgHasAttr(i int, key string) bool {
	if in.rare != nil && i < len(in.rare.call.ArgAttrs) && in.rare.call.ArgAttrs[i].Has(key) {
		return true
	}
	f := in.CalledFunc()
	return f != nil && i < len(f.Params) && f.Params[i].Attrs.Has(key)
}
