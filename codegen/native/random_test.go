package native_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/codegen/internal/randfunc"
	"github.com/facet/facet/codegen/native"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/llvm"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the first random function")
	functions = flag.Uint64("functions", 80, "how many random functions to try")
)

func skipIfUnsupported(t testing.TB) {
	if _, err := native.Target(); errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
}

func load(t testing.TB, module *ir.Module, externals map[string]any) *native.Program {
	t.Helper()
	skipIfUnsupported(t)
	require.NoError(t, ir.Verify(module))
	program, err := native.Load(t.Context(), module, native.Options{Externals: externals})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, program.Close()) })
	return program
}

func parse(t testing.TB, text string) *ir.Module {
	t.Helper()
	module, err := llvm.Parse("test.ll", []byte(text))
	require.NoError(t, err)
	return module
}

func TestRandomCodeAgreesWithTheInterpreter(t *testing.T) {
	skipIfUnsupported(t)
	host, _ := native.Target()
	input := randfunc.Input(*firstSeed)
	for seed := *firstSeed; seed < *firstSeed+*functions; seed++ {
		module := ir.NewModule("random")
		generate := randfunc.New
		if host.WideBits > 0 {
			generate = []func(*ir.Module, string, uint64) randfunc.Func{randfunc.New, randfunc.NewWide, randfunc.NewPaired}[seed%3]
		}
		f := generate(module, fmt.Sprint("seed", seed), seed)
		machine, err := interp.New(module, interp.Options{})
		require.NoError(t, err)
		want := make([]byte, f.OutputBytes())
		_, err = machine.Call(f.Name(), interp.Slice(input), interp.Slice(want), interp.Int(randfunc.Trips))
		require.NoError(t, err)

		programs, err := native.LoadEachWay(t.Context(), module, seed%3 == 0 || host.WideBits == 0)
		require.NoError(t, err, "%s", f.Func)
		for way, program := range programs {
			got := make([]byte, len(want))
			_, err = program.Call(t.Context(), f.Name(), input, got, randfunc.Trips)
			require.NoError(t, err)
			require.NoError(t, f.Compare(want, got), way)
			require.NoError(t, program.Close())
		}
	}
}

func TestRandomNestsAgreeWithTheInterpreter(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*functions/2; seed++ {
		module := ir.NewModule("nests")
		f := randfunc.NewNest(module, seed)
		machine, err := interp.New(module, interp.Options{Externals: map[string]interp.External{
			"halve": func(_ *interp.Machine, args []interp.Value) (interp.Value, error) {
				return interp.Int(args[0].Int() >> 1), nil
			},
		}})
		require.NoError(t, err)
		want := make([]int32, 2*randfunc.NestElements)
		for i := range want {
			want[i] = int32(i * i)
		}
		got := slices.Clone(want)
		result, err := machine.Call(f.Name(),
			interp.Slice(want[:randfunc.NestElements]), interp.Int(randfunc.NestN), interp.Slice(want[randfunc.NestElements:]))
		require.NoError(t, err)

		program := load(t, module, map[string]any{"halve": func(x int32) int32 { return x >> 1 }})
		ours, err := program.Call(t.Context(), f.Name(), got, randfunc.NestN, got[randfunc.NestElements:])
		require.NoError(t, err)
		require.Equal(t, int32(result.Int()), ours, "%s", f)
		require.True(t, slices.Equal(want, got), "%s", f)
		require.NoError(t, program.Close())
	}
}
