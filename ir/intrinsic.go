package ir

import (
	"strconv"
	"strings"
)

// intrinsicName strips "llvm." and the type suffixes from a function's name. It returns "" for other names.
func intrinsicName(name string) string {
	name, ok := strings.CutPrefix(name, "llvm.")
	if !ok {
		return ""
	}
	for {
		dot := strings.LastIndexByte(name, '.')
		if dot < 0 || !isTypeSuffix(name[dot+1:]) {
			return name
		}
		name = name[:dot]
	}
}

func isTypeSuffix(s string) bool {
	digit := strings.IndexAny(s, "0123456789")
	switch s[:max(digit, 0)] {
	case "i", "f", "bf", "ppcf", "p", "v", "nxv":
		return true
	}
	return false
}

// typeSuffix spells t as the names of overloaded intrinsics do.
func typeSuffix(t Type) string {
	switch {
	case t.IsVector():
		return "v" + strconv.Itoa(t.Len()) + typeSuffix(t.Elem())
	case t.IsPtr():
		return "p" + strconv.Itoa(t.AddrSpace())
	case t.String() == "bfloat":
		return "bf16"
	case t.String() == "ppc_fp128":
		return "ppcf128"
	case t.IsFloat():
		return "f" + strconv.Itoa(t.Bits())
	}
	return t.String()
}

// Intrinsic declares llvm.BASE with the given FuncType, and with a suffix for each overloaded type.
func (m *Module) Intrinsic(base string, sig Type, overloads ...Type) *Func {
	return m.Declare(overloadedName(base, overloads), sig)
}

func overloadedName(base string, overloads []Type) string {
	name := "llvm." + base
	for _, t := range overloads {
		name += "." + typeSuffix(t)
	}
	return name
}

func isPureIntrinsic(base string) bool {
	switch base {
	case "fmuladd", "fma", "sqrt", "fabs", "copysign", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven",
		"lround", "llround", "lrint", "llrint", "minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum",
		"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2", "exp10", "log", "log2",
		"log10", "pow", "powi", "ldexp", "is.fpclass", "smin", "smax", "umin", "umax", "abs", "scmp", "ucmp",
		"ctpop", "ctlz", "cttz", "bswap", "bitreverse", "fshl", "fshr", "expect", "expect.with.probability",
		"sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "fptosi.sat", "fptoui.sat":
		return true
	}
	return strings.HasSuffix(base, ".with.overflow") || strings.HasPrefix(base, "vector.reduce.")
}

// intrinsicEffects knows the intrinsics that a Builder may declare without attributes. All of them return.
func intrinsicEffects(base string) (Effects, bool) {
	switch base {
	case "":
		return Effects{}, false
	case "memset", "masked.store":
		return Effects{Args: Writes}, true
	case "masked.load":
		return Effects{Args: Reads}, true
	case "memcpy", "memmove", "lifetime.start", "lifetime.end":
		return Effects{Args: ReadsWrites}, true
	case "assume", "experimental.noalias.scope.decl":
		return Effects{Inaccessible: ReadsWrites}, true
	}
	return Effects{}, isPureIntrinsic(base)
}
