package ir

import (
	"slices"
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

// overloadedName returns llvm.BASE, with a suffix for each overloaded type.
func overloadedName(base string, overloads []Type) string {
	name := "llvm." + base
	for _, t := range overloads {
		name += "." + typeSuffix(t)
	}
	return name
}

// signatures lists the forms that an intrinsic may have, such as "f:fn". The result comes before the colon and the
// parameters after it, a letter for each. A vector counts as its element.
//
//	f  the type of the result, which is floating-point
//	i  the type of the result, which is an integer
//	n  any integer
//	p  any pointer
//	?  anything
type signatures string

// pureSignatures returns "" unless the intrinsic is a function of its arguments alone.
func pureSignatures(base string) signatures {
	switch base {
	case "sqrt", "fabs", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven", "sin", "cos", "tan", "asin",
		"acos", "atan", "sinh", "cosh", "tanh", "exp", "exp2", "exp10", "log", "log2", "log10":
		return "f:f"
	case "copysign", "minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum", "atan2", "pow":
		return "f:ff"
	case "fmuladd", "fma":
		return "f:fff"
	case "powi", "ldexp":
		return "f:fn"
	case "vector.reduce.fadd", "vector.reduce.fmul":
		return "f:f?"
	case "lround", "llround", "lrint", "llrint", "fptosi.sat", "fptoui.sat":
		return "n:?"
	case "is.fpclass", "scmp", "ucmp":
		return "n:?n"
	case "ctpop", "bswap", "bitreverse":
		return "i:i"
	case "abs", "ctlz", "cttz":
		return "i:in"
	case "smin", "smax", "umin", "umax", "expect", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat":
		return "i:ii"
	case "fshl", "fshr":
		return "i:iii"
	case "expect.with.probability":
		return "i:ii?"
	}
	switch {
	case strings.HasSuffix(base, ".with.overflow"):
		return "?:nn"
	case strings.HasPrefix(base, "vector.reduce."):
		return "?:?"
	}
	return ""
}

// knownIntrinsic describes the intrinsics that a Builder may declare without attributes. All of them return. For
// others the signatures are empty.
func knownIntrinsic(base string) (Effects, signatures) {
	switch base {
	case "":
		return Effects{}, ""
	case "memset":
		return Effects{Args: Writes}, "?:pnnn ?:pnnnn"
	case "memcpy", "memmove":
		return Effects{Args: ReadsWrites}, "?:ppnn ?:ppnnn"
	case "masked.store":
		return Effects{Args: Writes}, "?:?pn ?:?pnn"
	case "masked.load":
		return Effects{Args: Reads}, "?:pn? ?:pnn?"
	case "lifetime.start", "lifetime.end":
		return Effects{Args: ReadsWrites}, "?:p ?:np"
	case "assume", "experimental.noalias.scope.decl":
		return Effects{Inaccessible: ReadsWrites}, "?:?"
	}
	return Effects{}, pureSignatures(base)
}

// allow reports whether the function type sig has one of the forms.
func (s signatures) allow(sig Type) bool {
	fits := func(letter byte, t Type) bool {
		switch scalar := t.Scalar(); {
		case letter == '?' || t.Kind() == KindOther:
			return true
		case letter == 'p':
			return scalar.IsPtr()
		case letter == 'f':
			return scalar.IsFloat() && t == sig.Result()
		default:
			return scalar.IsInt() && (letter == 'n' || t == sig.Result())
		}
	}
	for form := range strings.FieldsSeq(string(s)) {
		if fits(form[0], sig.Result()) && slices.EqualFunc([]byte(form[2:]), sig.Params(), fits) {
			return true
		}
	}
	return false
}
