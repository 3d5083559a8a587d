package llvm

import "github.com/facet/facet/ir"

// opcode returns the opcode that a word starts, OpOther for an instruction that facet does not model, or OpInvalid.
func opcode(word string) ir.Op {
	switch word {
	case "add":
		return ir.OpAdd
	case "sub":
		return ir.OpSub
	case "mul":
		return ir.OpMul
	case "udiv":
		return ir.OpUDiv
	case "sdiv":
		return ir.OpSDiv
	case "urem":
		return ir.OpURem
	case "srem":
		return ir.OpSRem
	case "shl":
		return ir.OpShl
	case "lshr":
		return ir.OpLShr
	case "ashr":
		return ir.OpAShr
	case "and":
		return ir.OpAnd
	case "or":
		return ir.OpOr
	case "xor":
		return ir.OpXor
	case "fadd":
		return ir.OpFAdd
	case "fsub":
		return ir.OpFSub
	case "fmul":
		return ir.OpFMul
	case "fdiv":
		return ir.OpFDiv
	case "frem":
		return ir.OpFRem
	case "trunc":
		return ir.OpTrunc
	case "zext":
		return ir.OpZExt
	case "sext":
		return ir.OpSExt
	case "fptrunc":
		return ir.OpFPTrunc
	case "fpext":
		return ir.OpFPExt
	case "fptoui":
		return ir.OpFPToUI
	case "fptosi":
		return ir.OpFPToSI
	case "uitofp":
		return ir.OpUIToFP
	case "sitofp":
		return ir.OpSIToFP
	case "ptrtoint":
		return ir.OpPtrToInt
	case "inttoptr":
		return ir.OpIntToPtr
	case "bitcast":
		return ir.OpBitcast
	case "addrspacecast":
		return ir.OpAddrSpaceCast
	case "fneg":
		return ir.OpFNeg
	case "freeze":
		return ir.OpFreeze
	case "icmp":
		return ir.OpICmp
	case "fcmp":
		return ir.OpFCmp
	case "select":
		return ir.OpSelect
	case "extractelement":
		return ir.OpExtractElement
	case "insertelement":
		return ir.OpInsertElement
	case "shufflevector":
		return ir.OpShuffleVector
	case "extractvalue":
		return ir.OpExtractValue
	case "insertvalue":
		return ir.OpInsertValue
	case "phi":
		return ir.OpPhi
	case "alloca":
		return ir.OpAlloca
	case "load":
		return ir.OpLoad
	case "store":
		return ir.OpStore
	case "call":
		return ir.OpCall
	case "ret":
		return ir.OpRet
	case "br":
		return ir.OpBr
	case "switch":
		return ir.OpSwitch
	case "unreachable":
		return ir.OpUnreachable
	case "invoke":
		return ir.OpInvoke
	case "callbr":
		return ir.OpCallBr
	case "getelementptr":
		return ir.OpGEP
	case "fence", "cmpxchg", "atomicrmw", "va_arg", "landingpad", "resume", "indirectbr", "catchswitch", "catchret",
		"cleanupret", "catchpad", "cleanuppad", "ptrtoaddr":
		return ir.OpOther
	}
	return ir.OpInvalid
}

func flag(word string) ir.Flags {
	switch word {
	case "inbounds":
		return ir.InBounds
	case "nusw":
		return ir.NUSW
	case "nuw":
		return ir.NUW
	case "nsw":
		return ir.NSW
	case "exact":
		return ir.Exact
	case "disjoint":
		return ir.Disjoint
	case "nneg":
		return ir.NonNeg
	case "samesign":
		return ir.SameSign
	case "reassoc":
		return ir.Reassoc
	case "nnan":
		return ir.NoNaNs
	case "ninf":
		return ir.NoInfs
	case "nsz":
		return ir.NoSignedZeros
	case "arcp":
		return ir.AllowReciprocal
	case "contract":
		return ir.Contract
	case "afn":
		return ir.ApproxFunc
	case "fast":
		return ir.FastMath
	}
	return 0
}

func (p *parser) flags() ir.Flags {
	var flags ir.Flags
	for flag(p.tok.text) != 0 {
		flags |= flag(p.next().text)
	}
	return flags
}

func (p *parser) predicate(op ir.Op) ir.Pred {
	first, last := ir.EQ, ir.SLE
	if op == ir.OpFCmp {
		first, last = ir.FFalse, ir.FTrue
	}
	for pred := first; pred <= last; pred++ {
		if p.accept(pred.String()) {
			return pred
		}
	}
	p.expected("a predicate")
	return 0
}
