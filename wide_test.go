package facet_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
	"github.com/facet/facet/codegen/native"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/scop/detect"
)

// busyLoops are the bodies of loops over i that read in and write out, and do enough arithmetic for wide registers.
var busyLoops = map[string]func(b *ir.Builder, out, in, i ir.Value){
	"sum of bytes": func(b *ir.Builder, out, in, i ir.Value) {
		sum := b.Array(ir.I32, out)
		sum.Set(b.Add(sum.Get(i64(0)), b.IntCast(b.Array(ir.I8, in).Get(i), ir.I32, false)), i64(0))
	},
	"greatest word": func(b *ir.Builder, out, in, i ir.Value) {
		top := b.Array(ir.I16, out)
		top.Set(b.Intrinsic("smax", top.Get(i64(0)), b.Array(ir.I16, in).Get(i)), i64(0))
	},
	"mean of three bytes": func(b *ir.Builder, out, in, i ir.Value) {
		tap := func(k int) ir.Value { return b.IntCast(b.Array(ir.I8, in).Get(b.AddNSW(i, i64(k))), ir.I32, false) }
		b.Array(ir.I8, out).Set(b.IntCast(b.UDiv(b.Add(b.Add(tap(0), tap(1)), tap(2)), ir.Int(ir.I32, 3)), ir.I8, false), i)
	},
	"guarded bytes": func(b *ir.Builder, out, in, i ir.Value) {
		x := b.Array(ir.I8, in).Get(i)
		b.If(b.ICmp(ir.SGT, x, ir.Int(ir.I8, 9)), func() {
			b.Array(ir.I8, out).Set(b.Xor(b.Mul(x, x), b.LShr(x, ir.Int(ir.I8, 3))), i)
		})
	},
	"ramp of doubles": func(b *ir.Builder, out, in, i ir.Value) {
		x := b.Cast(ir.OpSIToFP, b.Array(ir.I32, in).Get(i), ir.F64)
		b.Array(ir.F64, out).Set(b.FAdd(b.FMul(x, x), b.Cast(ir.OpSIToFP, i, ir.F64)), i)
	},
}

func TestBusyLoopsAtEveryLength(t *testing.T) {
	const longest = 400
	random := rand.New(rand.NewPCG(1, 2))
	input := make([]uint64, longest)
	for i := range input {
		input[i] = random.Uint64()
	}
	for name, body := range busyLoops {
		t.Run(name, func(t *testing.T) {
			build := func() *ir.Module {
				b := ir.NewModule("m").Define("f", ir.Void, ir.I64, ir.Ptr, ir.Ptr)
				b.For(i64(0), b.Param(0), func(i ir.Value) { body(b, b.Param(1), b.Param(2), i) })
				b.Ret(nil)
				return b.Module()
			}
			module := build()
			program := compile(t, module, facet.Options{Detect: detect.Options{ProcessUnprofitable: true}})
			isWide := func(in *ir.Instr) bool { return in.Type().IsVector() && in.Type().Bits() == 512 }
			host, _ := native.Target()
			require.Equal(t, host.WideBits > 0, slices.ContainsFunc(slices.Collect(module.Func("f.facet").Instrs()), isWide))

			reference, err := interp.New(build(), interp.Options{})
			require.NoError(t, err)
			for n := range int64(longest) {
				want := slices.Clone(input)
				got := slices.Clone(input)
				_, err = reference.Call("f", interp.Int(n), interp.Slice(want), interp.Slice(input))
				require.NoError(t, err)
				_, err = program.Call("f", n, got, input)
				require.NoError(t, err)
				require.Equal(t, want, got, n)
			}
		})
	}
}

func TestExtremesOfFloatsKeepTheirBits(t *testing.T) {
	const length = 150
	nan := float32(math.NaN())
	odd := []float32{nan, float32(math.Inf(1)), float32(math.Inf(-1)), 0, float32(math.Copysign(0, -1)), 1e9, -1e9}
	for name, want := range map[string]func(x, y float32) float32{
		"maximum": func(x, y float32) float32 { return max(x, y) },
		"minimum": func(x, y float32) float32 { return min(x, y) },
	} {
		module := ir.NewModule("m")
		b := module.Define("f", ir.F32, ir.I64, ir.Ptr, ir.F32)
		best := b.Var(b.Param(2))
		b.For(i64(0), b.Param(0), func(i ir.Value) { best.Set(b.Intrinsic(name, best.Get(), b.Array(ir.F32, b.Param(1)).Get(i))) })
		b.Ret(best.Get())
		program := compile(t, module, facet.Options{Detect: detect.Options{ProcessUnprofitable: true}})
		require.NotNil(t, module.Func("f.facet"))
		random := rand.New(rand.NewPCG(3, 4))
		for range 1000 {
			data := make([]float32, 1+random.IntN(length))
			shift := float32(random.IntN(3) - 1)
			for i := range data {
				data[i] = random.Float32() - 0.5 + shift
			}
			for range random.IntN(3) {
				data[random.IntN(len(data))] = odd[random.IntN(len(odd))]
			}
			result := data[0]
			for _, x := range data[1:] {
				result = want(result, x)
			}
			got, err := program.Call("f", len(data)-1, data[1:], data[0])
			require.NoError(t, err)
			if bothNaN := math.IsNaN(float64(result)) && math.IsNaN(float64(got.(float32))); !bothNaN {
				require.Equal(t, math.Float32bits(result), math.Float32bits(got.(float32)), "%s of %v", name, data)
			}
		}
	}
}
