package facet_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
	"github.com/facet/facet/codegen/native"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop/detect"
)

func compile(t *testing.T, module *ir.Module, options facet.Options) *facet.Program {
	t.Helper()
	program, err := facet.Compile(t.Context(), module, options)
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	require.NoError(t, err)
	require.Empty(t, program.Report.Errors)
	t.Cleanup(func() { require.NoError(t, program.Close()) })
	return program
}

// eachElement defines f(n, p), which changes each element of an n by n matrix, column by column.
func eachElement(elem ir.Type, change func(b *ir.Builder, x ir.Value) ir.Value) *ir.Module {
	b := ir.NewModule("m").Define("f", ir.Void, ir.I64, ir.Ptr)
	p := b.Array(elem, b.Param(1), b.Param(0))
	b.Pos = ir.Pos{File: "f.src", Line: 1, Col: 1}
	b.For(i64(0), b.Param(0), func(j ir.Value) {
		b.For(i64(0), b.Param(0), func(i ir.Value) {
			x := p.Get(i, j)
			b.Pos.Line = 2
			x = change(b, x)
			b.Pos.Line = 3
			p.Set(x, i, j)
		})
	})
	b.Ret(nil)
	return b.Module()
}

func TestFaultsKeepTheirPlacesThroughOptimization(t *testing.T) {
	divide := func(b *ir.Builder, x ir.Value) ir.Value { return b.SDiv(i64(100), x) }
	stop := func(b *ir.Builder, x ir.Value) ir.Value {
		b.If(b.ICmp(ir.EQ, x, i64(0)), func() { b.Unreachable() })
		return x
	}
	divideByConstant := func(b *ir.Builder, x ir.Value) ir.Value { return b.URem(x, b.Sub(x, x)) }
	for _, c := range []struct {
		change func(*ir.Builder, ir.Value) ir.Value
		want   error
	}{{divide, native.ErrDivisionByZero}, {stop, native.ErrUnreachable}, {divideByConstant, native.ErrDivisionByZero}} {
		for _, threads := range []bool{false, true} {
			options := facet.Options{Detect: detect.Options{ProcessUnprofitable: true}, ForceParallel: threads}
			data := make([]int64, 40*40)
			for i := range data {
				data[i] = int64(i - 777)
			}
			_, err := compile(t, eachElement(ir.I64, c.change), options).Call("f", 40, data)
			require.ErrorIs(t, err, c.want)
			fault, _ := errors.AsType[*facet.Fault](err)
			assert.Equal(t, "f.src:2:1", fault.Pos.String())
			assert.Equal(t, "f", fault.Func)
		}
	}
}

func TestMathIsPureAndCanBeReplaced(t *testing.T) {
	for name, externals := range map[string]map[string]any{"math.Exp": nil, "math.Sin": nil, "math.Cos": {"math.Cos": math.Cbrt}} {
		module := eachElement(ir.F64, func(b *ir.Builder, x ir.Value) ir.Value {
			return b.Call(b.Module().Declare(name, ir.FuncType(ir.F64, ir.F64)), x)
		})
		program := compile(t, module, facet.Options{Externals: externals, Detect: detect.Options{ProcessUnprofitable: true}})
		assert.Equal(t, externals == nil, program.Report.Optimized() == 1, name)
		data, want := make([]float64, 30*30), make([]float64, 30*30)
		for i := range data {
			data[i] = float64(i)*1.7 - 760
			want[i] = map[string]func(float64) float64{"math.Exp": math.Exp, "math.Sin": math.Sin, "math.Cos": math.Cbrt}[name](data[i])
		}
		_, err := program.Call("f", 30, data)
		require.NoError(t, err)
		assert.Equal(t, want, data, name)
	}
}

// The vectors of such a loop go in groups, then one by one, and scalars end it.
func TestLongChainsAtEveryLength(t *testing.T) {
	b := ir.NewModule("m").Define("f", ir.Void, ir.I64, ir.Ptr)
	p := b.Array(ir.F64, b.Param(1))
	exp := b.Module().Declare("math.Exp", ir.FuncType(ir.F64, ir.F64))
	b.For(i64(0), b.Param(0), func(i ir.Value) {
		p.Set(b.Call(exp, b.FSub(p.Get(i), b.Cast(ir.OpSIToFP, i, ir.F64))), i)
	})
	b.Ret(nil)
	program := compile(t, b.Module(), facet.Options{Detect: detect.Options{ProcessUnprofitable: true}})
	for n := range 70 {
		data := make([]float64, 100)
		want := make([]float64, 100)
		for i := range n {
			data[i] = float64(i*i) / 50
			want[i] = math.Exp(data[i] - float64(i))
		}
		_, err := program.Call("f", n, data)
		require.NoError(t, err)
		require.Equal(t, want, data, n)
	}
}

func TestCompileRefusesWhatItCannotHonour(t *testing.T) {
	same := func(_ *ir.Builder, x ir.Value) ir.Value { return x }
	program := compile(t, eachElement(ir.I8, same), facet.Options{})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := program.CallContext(cancelled, "f", 0, nil)
	assert.Equal(t, context.Canceled, err)
	_, err = facet.Compile(cancelled, eachElement(ir.I8, same), facet.Options{})
	assert.ErrorIs(t, err, context.Canceled)

	wide, err := target.Named("avx512")
	require.NoError(t, err)
	wide.VectorBits = 1024
	_, err = facet.Compile(t.Context(), eachElement(ir.I8, same), facet.Options{Target: &wide})
	assert.ErrorContains(t, err, "Options.Target has vectors of 1024 bits")
	_, err = facet.Compile(t.Context(), eachElement(ir.I8, same), facet.Options{PerfMonitoring: true})
	assert.ErrorContains(t, err, "Options.PerfMonitoring")
}
