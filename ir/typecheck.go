package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/ir/intrinsic"
)

// hasShape reports whether the instruction has as many operands and successors as its opcode needs.
func (in *Instr) hasShape() bool {
	args, succs := len(in.args), len(in.blocks)
	switch op := in.Op; {
	case op == OpPhi:
		return args == succs
	case op == OpSwitch:
		return args > 0 && args == succs
	case op == OpOther:
		return args == strings.Count(in.Template(), OperandMark) && succs == strings.Count(in.Template(), SuccessorMark)
	case op == OpBr:
		return args == 0 && succs == 1
	case op == OpCondBr:
		return args == 1 && succs == 2
	case op == OpInvoke:
		return args > 0 && succs == 2
	case op == OpCallBr:
		return args > 0 && succs > 0
	case succs > 0:
		return false
	case op == OpCall || op == OpGEP:
		return args > 0
	case op == OpRet || op == OpAlloca:
		return args <= 1
	case op == OpUnreachable:
		return args == 0
	case op >= OpTrunc && op <= OpFreeze || op == OpLoad || op == OpExtractValue:
		return args == 1
	case op == OpSelect || op == OpInsertElement || op == OpShuffleVector:
		return args == 3
	}
	return args == 2 && in.Op != OpInvalid && in.Op < OpOther
}

// isValueType reports whether an operand can have type t.
func isValueType(t Type) bool { return t.Kind() > KindVoid && t.Kind() != KindFunc }

// isSized reports whether a t can be in memory.
func isSized(t Type) bool { return isValueType(t) && !t.d.unsized }

const badAlignment = "the alignment is not a power of two up to 2^32"

func isAlignment(n int64) bool { return n >= 0 && n&(n-1) == 0 && n <= 1<<32 }

// typeFault describes what is wrong with the instruction taken by itself, or returns "".
func (in *Instr) typeFault() string {
	if !in.hasShape() {
		return "wrong number of operands or successors"
	}
	for i, v := range in.args {
		if v == nil || !isValueType(v.Type()) {
			return fmt.Sprintf("operand %d is not a value", i+1)
		}
		if c, ok := v.(*Const); ok && c.fault() != "" {
			return c.fault()
		}
	}
	if slices.Contains(in.blocks, nil) {
		return "a block is missing"
	}
	if extra := in.Flags &^ in.allowedFlags(); extra != 0 {
		return fmt.Sprintf("%s is not allowed here", extra)
	}
	if !isAlignment(in.Align) {
		return badAlignment
	}
	switch {
	case in.Op.IsCast():
		return castFault(in.Op, in.args[0].Type(), in.typ)
	case in.Op <= OpSelect:
		return in.arithmeticFault()
	case in.Op <= OpInsertValue:
		return in.memberFault()
	case in.IsCall():
		return in.callFault()
	}
	return in.memoryOrControlFault()
}

func (in *Instr) allowedFlags() Flags {
	switch in.Op {
	case OpAdd, OpSub, OpMul, OpShl, OpTrunc:
		return NUW | NSW
	case OpUDiv, OpSDiv, OpLShr, OpAShr:
		return Exact
	case OpOr:
		return Disjoint
	case OpZExt, OpUIToFP:
		return NonNeg
	case OpICmp:
		return SameSign
	case OpGEP:
		return InBounds | NUSW | NUW
	case OpFAdd, OpFSub, OpFMul, OpFDiv, OpFRem, OpFNeg, OpFCmp, OpFPTrunc, OpFPExt:
		return FastMath
	case OpPhi, OpSelect, OpCall:
		if t := in.typ.Scalar(); !t.IsInt() && !t.IsPtr() && t != Void {
			return FastMath
		}
	}
	return 0
}

// mismatch describes the first of values whose type is not want, or returns "".
func mismatch(want Type, values ...Value) string {
	for _, v := range values {
		if v.Type() != want {
			return fmt.Sprintf("%s has type %s, but %s is needed", v.Ref(), v.Type(), want)
		}
	}
	return ""
}

func (in *Instr) arithmeticFault() string {
	t := in.args[0].Type()
	result := t
	switch op := in.Op; {
	case op == OpSelect:
		if t != I1 && t != in.typ.WithScalar(I1) {
			return mismatch(I1, in.args[0])
		}
		return mismatch(in.typ, in.args[1:]...)
	case op == OpFreeze:
	case op == OpICmp:
		if result = t.WithScalar(I1); !t.Scalar().IsInt() && !t.Scalar().IsPtr() || in.Pred < EQ || in.Pred > SLE {
			return "icmp needs integers or pointers, and an integer predicate"
		}
	case op == OpFCmp:
		if result = t.WithScalar(I1); !t.Scalar().IsFloat() || in.Pred < FFalse || in.Pred > FTrue {
			return "fcmp needs floating-point operands and a floating-point predicate"
		}
	case op <= OpXor && !t.Scalar().IsInt():
		return fmt.Sprintf("%s needs integers, not %s", op, t)
	case op > OpXor && !t.Scalar().IsFloat():
		return fmt.Sprintf("%s needs floating-point operands, not %s", op, t)
	}
	if in.typ != result {
		return mismatch(result, in)
	}
	return mismatch(t, in.args...)
}

// castFault says why op cannot convert from one type to another, or returns "" if it can.
func castFault(op Op, from, to Type) string {
	f, t := from.Scalar(), to.Scalar()
	ok := from.IsVector() == to.IsVector() && from.Len() == to.Len()
	switch op {
	case OpTrunc:
		ok = ok && f.IsInt() && t.IsInt() && f.Bits() > t.Bits()
	case OpZExt, OpSExt:
		ok = ok && f.IsInt() && t.IsInt() && f.Bits() < t.Bits()
	case OpFPTrunc:
		ok = ok && f.IsFloat() && t.IsFloat() && f.Bits() > t.Bits()
	case OpFPExt:
		ok = ok && f.IsFloat() && t.IsFloat() && f.Bits() < t.Bits()
	case OpFPToUI, OpFPToSI:
		ok = ok && f.IsFloat() && t.IsInt()
	case OpUIToFP, OpSIToFP:
		ok = ok && f.IsInt() && t.IsFloat()
	case OpPtrToInt:
		ok = ok && f.IsPtr() && t.IsInt()
	case OpIntToPtr:
		ok = ok && f.IsInt() && t.IsPtr()
	case OpAddrSpaceCast:
		ok = ok && f.IsPtr() && t.IsPtr() && f != t
	default:
		ok = from.Bits() > 0 && from.Bits() == to.Bits() || f.IsPtr() && f == t && max(from.Len(), 1) == max(to.Len(), 1) ||
			strings.HasPrefix(from.data().text, "x86_") && from.Kind() == KindOther || strings.HasPrefix(to.data().text, "x86_") && to.Kind() == KindOther
	}
	if !ok {
		return fmt.Sprintf("%s cannot convert %s to %s", op, from, to)
	}
	return ""
}

// gepFault says what is wrong with a getelementptr over elem, or returns "".
func gepFault(result, elem Type, operands []Value) string {
	if len(operands) == 0 || !operands[0].Type().Scalar().IsPtr() {
		return "the base of getelementptr is not a pointer"
	}
	if !isSized(elem) && len(operands) > 1 {
		return fmt.Sprintf("getelementptr cannot step over %s", elem)
	}
	want := operands[0].Type()
	for i, index := range operands[1:] {
		if t := index.Type(); t.IsVector() && want.IsVector() && t.Len() != want.Len() {
			return "the vectors in a getelementptr must have one length"
		} else if t.IsVector() {
			want = t.WithScalar(want.Scalar())
		}
		if !index.Type().Scalar().IsInt() {
			return fmt.Sprintf("the index %s has type %s, not an integer type", index.Ref(), index.Type())
		}
		switch {
		case i == 0:
		case elem.Kind() == KindStruct:
			if c, ok := index.(*Const); ok && c.typ.IsVector() {
				index = c.Member(0)
			}
			field, ok := AsInt(index)
			if !ok || index.Type() != I32 || elem.Member(int(field)) == (Type{}) {
				return fmt.Sprintf("an index into %s must be an i32 constant that names a field", elem)
			}
			elem = elem.Member(int(field))
		case elem.Kind() == KindArray || elem.IsVector():
			elem = elem.Elem()
		default:
			return fmt.Sprintf("getelementptr cannot index into %s", elem)
		}
	}
	if result != want {
		return fmt.Sprintf("this getelementptr gives a %s, not a %s", want, result)
	}
	return ""
}

func (in *Instr) memberFault() string {
	t, last := in.args[0].Type(), in.args[len(in.args)-1]
	switch in.Op {
	case OpGEP:
		return gepFault(in.typ, in.ElemType, in.args)
	case OpShuffleVector:
		mask, ok := last.(*Const)
		if !ok || !t.IsVector() || mask.typ != VectorType(in.typ.Len(), I32) || in.typ.Elem() != t.Elem() || mask.Member(0) == nil ||
			slices.Max(in.Mask()) >= 2*t.Len() {
			return "shufflevector needs two vectors and a constant mask of their lanes"
		}
		return mismatch(t, in.args[1])
	case OpExtractElement, OpInsertElement:
		if !t.IsVector() || !last.Type().IsInt() {
			return in.Op.String() + " needs a vector and an integer lane"
		}
		t = t.Elem()
	default:
		for _, i := range in.Indices() {
			if t.IsVector() {
				t = Type{}
			}
			t = t.Member(i)
		}
		if len(in.Indices()) == 0 || t == (Type{}) {
			return fmt.Sprintf("%s has no member %v", in.args[0].Type(), in.Indices())
		}
	}
	if in.Op == OpExtractElement || in.Op == OpExtractValue {
		return mismatch(t, in)
	}
	return mismatch(t, in.args[1]) + mismatch(in.args[0].Type(), in)
}

func (in *Instr) callFault() string {
	sig, args := in.ElemType, in.CallArgs()
	if sig.Kind() != KindFunc || !in.Callee().Type().IsPtr() || sig.Result() != in.typ {
		return "the callee is not a pointer to a function with this result"
	}
	if f, ok := in.Callee().(*Func); ok && f.intrinsic != intrinsic.None && f.sig != sig {
		return fmt.Sprintf("%s has type %s, but is called as %s", f.Ref(), f.sig, sig)
	}
	if id := in.Intrinsic(); id.IsModelled() && !mayHaveType(id, sig) {
		return fmt.Sprintf("llvm.%s cannot have type %s", in.Intrinsic(), sig)
	}
	if n := len(sig.Params()); len(args) < n || len(args) > n && !sig.Variadic() {
		return fmt.Sprintf("%d arguments are passed to a function that takes %d", len(args), n)
	}
	for i, t := range sig.Params() {
		if fault := mismatch(t, args[i]); fault != "" {
			return fault
		}
	}
	if in.rare == nil {
		return ""
	}
	fault := attrFault(in.rare.call.ResultAttrs, in.typ)
	for i, attrs := range in.rare.call.ArgAttrs {
		if fault == "" && i < len(args) {
			fault = attrFault(attrs, args[i].Type())
		}
	}
	return fault
}

func attrFault(list Attrs, t Type) string {
	for _, a := range list {
		ok := true
		switch a.Key {
		case "noalias", "nonnull", "nocapture", "captures", "dereferenceable", "dereferenceable_or_null", "byval", "sret",
			"readonly", "readnone", "writeonly", "align":
			ok = t.Scalar().IsPtr() || t.Kind() == KindOther
		case "signext", "zeroext", "range":
			ok = t.Scalar().IsInt() || t.Kind() == KindOther
		}
		if !ok && !a.Quoted {
			return fmt.Sprintf("the attribute %s does not apply to %s", a.Key, t)
		}
	}
	return ""
}

func (in *Instr) memoryOrControlFault() string {
	switch in.Op {
	case OpPhi:
		if !isValueType(in.typ) {
			return fmt.Sprintf("a phi cannot have type %s", in.typ)
		}
		return mismatch(in.typ, in.args...)
	case OpAlloca:
		if !isSized(in.ElemType) || len(in.args) == 1 && !in.args[0].Type().IsInt() {
			return "alloca needs a sized type and an integer count"
		}
	case OpLoad, OpStore:
		if !in.Addr().Type().IsPtr() {
			return mismatch(Ptr, in.Addr())
		}
		if !isSized(in.AccessType()) {
			return fmt.Sprintf("cannot %s a %s", in.Op, in.AccessType())
		}
	case OpRet:
		want := in.Func().sig.Result()
		if len(in.args) == 0 && want != Void {
			return fmt.Sprintf("the function must return a %s", want)
		}
		return mismatch(want, in.args...)
	case OpCondBr:
		return mismatch(I1, in.args[0])
	case OpSwitch:
		seen := make(map[Value]bool, len(in.args))
		for _, v := range in.args[1:] {
			c, ok := v.(*Const)
			if !ok || c.kind != ConstInt && (c.kind != ConstOther || len(c.elems) > 0 || c.typ.Bits() <= 64) || seen[v] {
				return "the cases of a switch must be distinct integer constants"
			}
			seen[v] = true
		}
		if !in.args[0].Type().IsInt() {
			return "switch needs an integer"
		}
		return mismatch(in.args[0].Type(), in.args...)
	}
	return ""
}
