// Package rounding keeps the bits of floating-point results the same in code that LLVM compiles.
//
// llvm.fmuladd(x, y, z) may round once or twice. A back end always makes the same choice for a
// processor, but LLVM's optimizer makes its own where operands are constants. So 1 - rate*dt can change
// when inlining or unrolling shows it what rate and dt are. [Pin] writes down the back end's choice.
package rounding

import (
	"slices"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// A habit is how the code for one processor computes llvm.fmuladd of one type.
type habit uint8

const (
	unknown habit = iota
	once
	twice
)

// A processor is what a function's module and attributes say about the machine.
type processor struct {
	arch     string
	features []string
}

func processorOf(f *ir.Func) processor {
	arch, _, _ := strings.Cut(f.Module().Triple, "-")
	features, _ := f.Attrs.Get("target-features")
	return processor{arch, strings.Split(features, ",")}
}

func (p processor) is(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(p.arch, prefix) })
}

func (p processor) lists(features ...string) bool {
	return slices.ContainsFunc(features, func(feature string) bool { return slices.Contains(p.features, feature) })
}

func (p processor) is32BitX86() bool { return p.is("i386", "i486", "i586", "i686") }

// usesX87 reports whether floats and doubles keep extra bits until they happen to be stored.
func (p processor) usesX87() bool {
	return p.is32BitX86() && !p.lists("+sse2") || p.is("x86_64") && p.lists("-sse2")
}

func onceIf(fused bool) habit {
	if fused {
		return once
	}
	return twice
}

func (p processor) habit(t ir.Type) habit {
	isX86 := p.is32BitX86() || p.is("x86_64")
	if t != ir.F32 && t != ir.F64 {
		// Of the long doubles, those of x86 have no fused instruction, and these others no hardware at all.
		if t.Bits() > 64 && (isX86 || p.is("aarch64", "arm64", "riscv", "loongarch", "wasm")) {
			return twice
		}
		return unknown
	}
	switch {
	case p.lists("+soft-float"):
		return twice
	case isX86:
		return onceIf(p.lists("+fma", "+fma4"))
	case p.is("aarch64", "arm64"):
		return onceIf(!p.lists("-fp-armv8"))
	case p.is("powerpc64", "ppc64", "s390x") && !p.lists("-hard-float"):
		return once
	case p.is("riscv", "loongarch") && t == ir.F32:
		return onceIf(p.lists("+f", "+zfinx"))
	case p.is("riscv", "loongarch"):
		return onceIf(p.lists("+d", "+zdinx"))
	case p.is("wasm") && !p.lists("+relaxed-simd"):
		return twice
	case p.is("arm", "thumb") && !p.lists("+vfp4", "+vfp4d16", "+vfp4d16sp", "+vfp4sp"):
		return twice // with those, it depends on how the processor is tuned
	}
	return unknown
}

// isLoose reports whether in is a multiply-add whose rounding matters and is left open.
func isLoose(in *ir.Instr) bool {
	return in.Intrinsic() == intrinsic.FMulAdd && !in.Flags.Has(ir.Contract)
}

// Obstacle returns an instruction of f whose result might change with any change to f, and says why.
// It returns nil if there is none.
func Obstacle(f *ir.Func) (*ir.Instr, string) {
	p := processorOf(f)
	if p.arch == "" {
		return nil, "" // a front end that names no processor accepts either rounding
	}
	x87 := p.usesX87()
	for in := range f.Instrs() {
		t := in.Type().Scalar()
		if x87 && (t == ir.F32 || t == ir.F64) && in.Op != ir.OpLoad && in.Op != ir.OpPhi {
			return in, "on the x87, moving this would change how it is rounded; compile with -msse2 -mfpmath=sse"
		}
		if isLoose(in) && p.habit(t) == unknown {
			return in, "it is not known whether this processor fuses this product and sum; compile with -ffp-contract=off"
		}
	}
	return nil, ""
}

// Pin replaces each llvm.fmuladd of f by what the back end makes of it, where that is known.
func Pin(f *ir.Func) {
	p := processorOf(f)
	for in := range f.Instrs() {
		if !isLoose(in) {
			continue
		}
		b := ir.BuilderBefore(in)
		operands := in.CallArgs()
		var result ir.Value
		switch p.habit(in.Type().Scalar()) {
		case unknown:
			continue
		case once:
			fused := b.Apply(intrinsic.FMA, operands...)
			fused.Flags = in.Flags
			result = fused
		case twice:
			product := b.Binary(ir.OpFMul, in.Flags, operands[0], operands[1])
			result = b.Binary(ir.OpFAdd, in.Flags, product, operands[2])
		}
		in.ReplaceAllUsesWith(result)
		in.Erase()
	}
}
