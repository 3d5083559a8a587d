package interp

import (
	"math"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
)

// The mathematical functions are Go's. Those that are not exactly rounded may differ from a C library's in the last bit.

func unaryMath(name string) func(float64) float64 {
	switch name {
	case "sqrt":
		return math.Sqrt
	case "cbrt":
		return math.Cbrt
	case "fabs":
		return math.Abs
	case "floor":
		return math.Floor
	case "ceil":
		return math.Ceil
	case "trunc":
		return math.Trunc
	case "round":
		return math.Round
	case "rint", "nearbyint", "roundeven":
		return math.RoundToEven
	case "exp":
		return math.Exp
	case "exp2":
		return math.Exp2
	case "exp10":
		return func(x float64) float64 { return math.Pow(10, x) }
	case "expm1":
		return math.Expm1
	case "log":
		return math.Log
	case "log2":
		return math.Log2
	case "log10":
		return math.Log10
	case "log1p":
		return math.Log1p
	case "logb":
		return math.Logb
	case "sin":
		return math.Sin
	case "cos":
		return math.Cos
	case "tan":
		return math.Tan
	case "asin":
		return math.Asin
	case "acos":
		return math.Acos
	case "atan":
		return math.Atan
	case "sinh":
		return math.Sinh
	case "cosh":
		return math.Cosh
	case "tanh":
		return math.Tanh
	case "asinh":
		return math.Asinh
	case "acosh":
		return math.Acosh
	case "atanh":
		return math.Atanh
	case "erf":
		return math.Erf
	case "erfc":
		return math.Erfc
	case "tgamma":
		return math.Gamma
	}
	return nil
}

func binaryMath(name string) func(x, y float64) float64 {
	switch name {
	case "pow":
		return math.Pow
	case "atan2":
		return math.Atan2
	case "hypot":
		return math.Hypot
	case "fmod":
		return math.Mod
	case "remainder":
		return math.Remainder
	case "copysign":
		return math.Copysign
	case "fdim":
		return math.Dim
	case "fmin":
		return preferNumbers(math.Min)
	case "fmax":
		return preferNumbers(math.Max)
	}
	return nil
}

func preferNumbers(f func(x, y float64) float64) func(x, y float64) float64 {
	return func(x, y float64) float64 {
		switch {
		case math.IsNaN(x):
			return y
		case math.IsNaN(y):
			return x
		}
		return f(x, y)
	}
}

// goMath calls a function of Go's package math.
func goMath(name string, t ir.Type, x []float64) (uint64, bool) {
	switch name = strings.ToLower(name); {
	case name == "min" && len(x) == 2:
		return fromFloat(t, math.Min(x[0], x[1])), true
	case name == "max" && len(x) == 2:
		return fromFloat(t, math.Max(x[0], x[1])), true
	case name == "abs" || name == "mod" || name == "dim":
		name = "f" + name
	case name == "roundtoeven":
		name = "roundeven"
	case name == "gamma":
		name = "tgamma"
	}
	return callMath(name, t, x)
}

func callMath(name string, t ir.Type, x []float64) (uint64, bool) {
	if f := unaryMath(name); f != nil && len(x) == 1 {
		return fromFloat(t, f(x[0])), true
	}
	if f := binaryMath(name); f != nil && len(x) == 2 {
		return fromFloat(t, f(x[0], x[1])), true
	}
	if name == "fma" && len(x) == 3 {
		return fusedMultiplyAdd(t, x[0], x[1], x[2]), true
	}
	return 0, false
}

// libm calls a function whose arguments and result have type t, if it knows one by that name.
func (m *Machine) libm(name string, t ir.Type, args []uint64) (uint64, bool) {
	x := make([]float64, len(args))
	for i, arg := range args {
		x[i] = toFloat(t, arg)
	}
	if name, isGo := strings.CutPrefix(name, "math."); isGo {
		return goMath(name, t, x)
	}
	if t == ir.F32 {
		name = strings.TrimSuffix(name, "f")
	}
	result, ok := callMath(name, t, x)
	const outOfDomain, outOfRange = 33, 34
	switch value := toFloat(t, result); {
	case math.IsNaN(value) && !slices.ContainsFunc(x, math.IsNaN):
		m.storeWord(m.errnoAddress(), 4, outOfDomain)
	case math.IsInf(value, 0) && !slices.ContainsFunc(x, func(x float64) bool { return math.IsInf(x, 0) }):
		m.storeWord(m.errnoAddress(), 4, outOfRange)
	}
	return result, ok
}
