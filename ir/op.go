package ir

import "strings"

// An Op is an instruction's opcode. The comments give the operands in order.
type Op uint8

// The opcodes.
const (
	OpInvalid Op = iota

	OpAdd // x, y; so up to OpFRem
	OpSub
	OpMul
	OpUDiv
	OpSDiv
	OpURem
	OpSRem
	OpShl
	OpLShr
	OpAShr
	OpAnd
	OpOr
	OpXor
	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFRem

	OpTrunc // x; so up to OpFreeze
	OpZExt
	OpSExt
	OpFPTrunc
	OpFPExt
	OpFPToUI
	OpFPToSI
	OpUIToFP
	OpSIToFP
	OpPtrToInt
	OpIntToPtr
	OpBitcast
	OpAddrSpaceCast
	OpFNeg
	OpFreeze

	OpICmp           // x, y; Pred
	OpFCmp           // x, y; Pred
	OpSelect         // condition, x, y
	OpGEP            // base, indices…; ElemType
	OpExtractElement // vector, index
	OpInsertElement  // vector, element, index
	OpShuffleVector  // x, y, constant mask
	OpExtractValue   // aggregate; Indices
	OpInsertValue    // aggregate, member; Indices

	OpPhi    // one value for each of IncomingBlocks
	OpAlloca // nothing, or a count; ElemType, Align
	OpLoad   // address; Align. Never volatile or atomic: those are OpOther
	OpStore  // value, address; Align. Never volatile or atomic
	OpCall   // arguments…, operands of bundles…, callee; ElemType is the FuncType

	// OpOther is an instruction that facet does not model. It may read and write any memory, capture its operands and
	// end its block. See Instr.Mnemonic and Instr.Template.
	OpOther

	OpRet         // nothing, or the result
	OpBr          // one successor
	OpCondBr      // condition; the successors for true and false
	OpSwitch      // value, case constants…; successor 0 is the default, and successor i belongs to operand i
	OpUnreachable // nothing
	OpInvoke      // as OpCall; the normal and the unwinding successor
	OpCallBr      // as OpCall; the default successor, then the indirect ones
)

var opNames = [...]string{
	"invalid", "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
	"fadd", "fsub", "fmul", "fdiv", "frem", "trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp",
	"sitofp", "ptrtoint", "inttoptr", "bitcast", "addrspacecast", "fneg", "freeze", "icmp", "fcmp", "select",
	"getelementptr", "extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue", "phi", "alloca",
	"load", "store", "call", "other", "ret", "br", "br", "switch", "unreachable", "invoke", "callbr",
}

// String returns the opcode as LLVM spells it.
func (op Op) String() string {
	if int(op) >= len(opNames) {
		op = OpInvalid
	}
	return opNames[op]
}

// IsBinary reports whether op is arithmetic on two operands of the result's type.
func (op Op) IsBinary() bool { return op >= OpAdd && op <= OpFRem }

// IsDivision reports whether op gives the quotient or the remainder of integers.
func (op Op) IsDivision() bool { return op >= OpUDiv && op <= OpSRem }

// IsCast reports whether op converts its operand to another type.
func (op Op) IsCast() bool { return op >= OpTrunc && op <= OpAddrSpaceCast }

// IsPure reports whether op's result depends on its operands alone. Division by zero can still trap.
func (op Op) IsPure() bool { return op >= OpAdd && op <= OpInsertValue }

// IsCommutative reports whether op's two operands can be swapped.
func (op Op) IsCommutative() bool {
	return op == OpAdd || op == OpMul || op >= OpAnd && op <= OpFAdd || op == OpFMul
}

// Flags are the promises and permissions on an instruction.
type Flags uint16

// The flags, in the order in which they are printed.
const (
	InBounds Flags = 1 << iota
	NUSW
	NUW
	NSW
	Exact
	Disjoint
	NonNeg
	SameSign
	Reassoc
	NoNaNs
	NoInfs
	NoSignedZeros
	AllowReciprocal
	Contract
	ApproxFunc

	FastMath = Reassoc | NoNaNs | NoInfs | NoSignedZeros | AllowReciprocal | Contract | ApproxFunc
)

var flagNames = [...]string{
	"inbounds", "nusw", "nuw", "nsw", "exact", "disjoint", "nneg", "samesign",
	"reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn",
}

// Has reports whether all of want are set.
func (f Flags) Has(want Flags) bool { return f&want == want }

// String returns the flags as LLVM spells them.
func (f Flags) String() string { return strings.TrimPrefix(string(f.appendTo(nil)), " ") }

func (f Flags) appendTo(buf []byte) []byte {
	for i := 0; f>>i != 0 && i < len(flagNames); i++ {
		if 1<<i == Reassoc && f.Has(FastMath) {
			return append(buf, " fast"...)
		}
		if f&(1<<i) != 0 {
			buf = append(append(buf, ' '), flagNames[i]...)
		}
	}
	return buf
}

// A Pred is the predicate of a comparison.
type Pred uint8

// The integer predicates, then the floating-point ones. Pred - FFalse has the bits equal 1, greater 2, less 4 and
// unordered 8.
const (
	EQ Pred = iota + 1
	NE
	UGT
	UGE
	ULT
	ULE
	SGT
	SGE
	SLT
	SLE

	FFalse
	FOEQ
	FOGT
	FOGE
	FOLT
	FOLE
	FONE
	FORD
	FUNO
	FUEQ
	FUGT
	FUGE
	FULT
	FULE
	FUNE
	FTrue
)

var predNames = [...]string{
	"invalid", "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
	"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
}

// String returns the predicate as LLVM spells it.
func (p Pred) String() string {
	if p > FTrue {
		p = 0
	}
	return predNames[p]
}

// IsSigned reports whether p orders signed integers.
func (p Pred) IsSigned() bool { return p >= SGT && p <= SLE }

// IsUnsigned reports whether p orders unsigned integers.
func (p Pred) IsUnsigned() bool { return p >= UGT && p <= ULE }

// Inverse returns the predicate that holds exactly when p does not.
func (p Pred) Inverse() Pred {
	if p >= FFalse {
		return FTrue - (p - FFalse)
	}
	return [...]Pred{0, NE, EQ, ULE, ULT, UGE, UGT, SLE, SLT, SGE, SGT}[p]
}

// Swapped returns the predicate that gives p's result when the operands are exchanged.
func (p Pred) Swapped() Pred {
	if p >= FFalse {
		bits := p - FFalse
		return FFalse + (bits&9 | bits&2<<1 | bits&4>>1)
	}
	return [...]Pred{0, EQ, NE, ULT, ULE, UGT, UGE, SLT, SLE, SGT, SGE}[p]
}
