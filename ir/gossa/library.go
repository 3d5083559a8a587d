package gossa

import (
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/facet/facet/internal/mathform"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// library lowers a call of a standard function that is known by name, and returns nil for any other.
func (f *function) library(fn *ssa.Function, args []ir.Value) ir.Value {
	if !token.IsExported(fn.Name()) {
		return nil
	}
	switch packagePath(fn) {
	case "math":
		return f.mathCall(fn, args)
	case "math/bits":
		return f.bitsCall(fn.Name(), args)
	}
	return nil
}

func (f *function) mathCall(fn *ssa.Function, args []ir.Value) ir.Value {
	results := fn.Signature.Results()
	switch name := fn.Name(); name {
	case "Sqrt", "Floor", "Ceil", "Trunc", "Copysign", "FMA":
		return f.b.Intrinsic(strings.ToLower(name), args...)
	case "Abs":
		return f.b.Apply(intrinsic.FAbs, args...)
	case "RoundToEven":
		return f.b.Apply(intrinsic.RoundEven, args...)
	case "Round":
		rounded := f.b.Apply(intrinsic.Round, args...)
		if f.prog.goarch == "arm64" {
			return rounded
		}
		// Without an instruction, the library works on the bits, and so leaves a signalling NaN as it is.
		return f.b.Select(f.b.FCmp(ir.FUNO, args[0], args[0]), args[0], rounded)
	case "Max", "Min":
		if result := f.extreme(map[string]intrinsic.ID{"Max": intrinsic.Maximum, "Min": intrinsic.Minimum}[name], args[0], args[1]); result != nil {
			return result
		}
	case "Float32bits", "Float64bits", "Float32frombits", "Float64frombits":
		return f.b.Cast(ir.OpBitcast, args[0], f.leaves(results)[0].typ)
	}
	// The rest must run the library's own code, which may be assembly, to give the same bits.
	if len(args) == 0 || results.Len() != 1 || results.At(0).Type() != types.Typ[types.Float64] ||
		slices.ContainsFunc(args, func(v ir.Value) bool { return v.Type() != ir.F64 }) {
		return nil
	}
	callee := f.module.ir.Declare(fn.String(), ir.FuncType(ir.F64, slices.Repeat([]ir.Type{ir.F64}, len(args))...))
	callee.Attrs = ir.Attrs{{Key: "nounwind"}, {Key: "willreturn"}, {Key: "speculatable"}, {Key: "memory", Value: "none"}}
	if form := f.prog.formOf(fn.Name()); form != "" {
		callee.Attrs = callee.Attrs.With(ir.Attr{Key: mathform.Attribute, Value: form})
	}
	return f.b.Call(callee, args...)
}

// The releases of Go against whose functions the forms were tested.
const (
	firstTestedGo = "go1.22"
	lastTestedGo  = "go1.27"
)

// formOf names the form that gives the bits of a function of package math, or returns "". Portable code may be built by any release.
func (p *program) formOf(function string) string {
	name := strings.ToLower(function) + "." + p.goarch
	release := version.Lang(p.tools.GOVERSION)
	isTested := version.Compare(firstTestedGo, release) <= 0 && version.Compare(release, lastTestedGo) <= 0
	isFused := p.goarch == "amd64" && p.tools.GOAMD64 >= "v3" && (function == "Tanh" || function == "Pow")
	if p.portable || !isTested || isFused || !mathform.Has(name) {
		return ""
	}
	return name
}

func (f *function) bitsCall(name string, args []ir.Value) ir.Value {
	x := args[0]
	count := func(id intrinsic.ID, more ...ir.Value) ir.Value {
		return f.b.IntCast(f.b.Apply(id, append([]ir.Value{x}, more...)...), f.intType, false)
	}
	switch strings.TrimRight(name, "123468") {
	case "OnesCount":
		return count(intrinsic.CtPop)
	case "LeadingZeros":
		return count(intrinsic.CtLZ, ir.Bool(false))
	case "TrailingZeros":
		return count(intrinsic.CtTZ, ir.Bool(false))
	case "Len":
		return f.b.Sub(f.int(int64(x.Type().Bits())), count(intrinsic.CtLZ, ir.Bool(false)))
	case "ReverseBytes":
		return f.b.Apply(intrinsic.BSwap, x)
	case "RotateLeft":
		return f.b.Apply(intrinsic.FShl, x, x, f.b.IntCast(args[1], x.Type(), true))
	}
	// The compiler has single instructions for these, which their Go bodies could not match.
	f.refuse("Call", "bits.%s cannot be inlined", name)
	return nil
}
