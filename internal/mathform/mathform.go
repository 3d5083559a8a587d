// Package mathform writes mathematical functions as IR without branches, for a double or for a vector of them.
package mathform

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/intrinsic"
	"github.com/facet/facet/ir/target"
)

// Attribute is the attribute by which a front end names the [Form] that gives the very bits of a declared function.
const Attribute = "facet-math-form"

// A Form is a function of one float, as arithmetic.
type Form struct {
	// Operations counts those that take about as long as a multiplication.
	Operations int
	emit       func(*ir.Builder, ir.Value) ir.Value
}

// The forms of Go's functions. Those that are written in Go are as they compile where nothing is fused.
var forms = map[string]*Form{
	"exp.amd64":  {32, keepingNaN(ExpByDoubling)},
	"exp.arm64":  {40, keepingNaN(ExpByQuotient)},
	"log.amd64":  {50, logByQuotient},
	"tanh.amd64": {80, tanh},
	"cosh.amd64": {50, cosh},
	"pow.amd64":  {9, square},
}

// The forms that stand in for C's functions where an approximation is allowed.
var approximations = map[string]*Form{"exp": forms["exp.amd64"], "tanh": forms["tanh.amd64"], "cosh": forms["cosh.amd64"]}

// Has reports whether there is a form of a name.
func Has(name string) bool { return forms[name] != nil }

// Of returns the form that may stand in for a call, or nil.
func Of(call *ir.Instr) *Form {
	callee := call.CalledFunc()
	if callee == nil || !hasOneOperand(call) || call.Type() != ir.F64 && call.Type() != ir.F32 {
		return nil
	}
	if name, isKnown := callee.Attrs.Get(Attribute); isKnown {
		return forms[name]
	}
	if !call.Flags.Has(ir.ApproxFunc) || call.Func() == nil || !hasFusedInstruction(call.Func()) || !effects.Of(call).Pure() {
		return nil
	}
	name, _ := effects.Libm(call)
	if id := call.Intrinsic(); id != intrinsic.None {
		name = id.String()
	}
	return approximations[name]
}

// hasOneOperand reports whether a call has one argument, or a second that is the exponent 2.
func hasOneOperand(call *ir.Instr) bool {
	params := len(call.CalledFunc().Params)
	return params == 1 || params == 2 && call.Arg(1) == ir.Value(ir.Float(ir.F64, 2))
}

// hasFusedInstruction reports whether the forms' multiply-adds would not be calls themselves.
func hasFusedInstruction(f *ir.Func) bool { return target.Lists(f, "+fma") || target.Lists(f, "+neon") }

// Emit applies the form to x. A float is widened, and the result rounded.
func (f *Form) Emit(b *ir.Builder, x ir.Value) ir.Value {
	if x.Type().Scalar() == ir.F64 {
		return f.emit(b, x)
	}
	return b.Cast(ir.OpFPTrunc, f.emit(b, b.Cast(ir.OpFPExt, x, x.Type().WithScalar(ir.F64))), x.Type())
}

// doubles builds arithmetic on values of one type: a double, or a vector of them.
type doubles struct {
	*ir.Builder
	typ ir.Type
}

func newDoubles(b *ir.Builder, like ir.Value) doubles { return doubles{b, like.Type()} }

func (b doubles) inEachLane(c ir.Value) ir.Value {
	if b.typ.IsVector() {
		return b.Splat(b.typ.Len(), c)
	}
	return c
}

func (b doubles) number(v float64) ir.Value { return b.inEachLane(ir.Float(ir.F64, v)) }
func (b doubles) integer(v int64) ir.Value  { return b.inEachLane(ir.Int(ir.I64, v)) }

func (b doubles) bits(x ir.Value) ir.Value     { return b.Cast(ir.OpBitcast, x, b.typ.WithScalar(ir.I64)) }
func (b doubles) fromBits(x ir.Value) ir.Value { return b.Cast(ir.OpBitcast, x, b.typ) }

func (b doubles) multiplyAdd(x, y, z ir.Value) ir.Value { return b.Apply(intrinsic.FMA, x, y, z) }

func (b doubles) limit(x ir.Value, beyond ir.Pred, bound float64) ir.Value {
	return b.Select(b.FCmp(beyond, b.number(bound), x), b.number(bound), x)
}

// polynomial goes by Horner's rule from the first coefficient, and rounds each product and each sum.
func (b doubles) polynomial(x, first ir.Value, others ...float64) ir.Value {
	for i, c := range others {
		if first = b.FAdd(first, b.number(c)); i < len(others)-1 {
			first = b.FMul(first, x)
		}
	}
	return first
}

// keepingNaN returns a NaN as it came, where arithmetic would make it a quiet one.
func keepingNaN(emit func(*ir.Builder, ir.Value) ir.Value) func(*ir.Builder, ir.Value) ir.Value {
	return func(b *ir.Builder, x ir.Value) ir.Value { return b.Select(b.FCmp(ir.FUNO, x, x), x, emit(b, x)) }
}
