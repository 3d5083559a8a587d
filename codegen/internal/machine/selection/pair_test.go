package selection_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
	"github.com/facet/facet/codegen/internal/machine/selection"
	"github.com/facet/facet/codegen/internal/randfunc"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/ir/target"
)

func pairs(t *testing.T, f *ir.Func) bool {
	selection.PairVectors(f)
	require.NoError(t, ir.Verify(f.Module()))
	return slices.ContainsFunc(slices.Collect(f.Instrs()), func(in *ir.Instr) bool { return in.Type().IsVector() && in.Type().Bits() == 512 })
}

func TestPairingKeepsResults(t *testing.T) {
	const functions = 200
	input := randfunc.Input(0)
	paired := 0
	for seed := range uint64(functions) {
		f := randfunc.NewPaired(ir.NewModule("pairs"), fmt.Sprint("seed", seed), seed)
		run := func() []byte {
			machine, err := interp.New(f.Module(), interp.Options{})
			require.NoError(t, err)
			output := make([]byte, f.OutputBytes())
			_, err = machine.Call(f.Name(), interp.Slice(input), interp.Slice(output), interp.Int(randfunc.Trips))
			require.NoError(t, err)
			return output
		}
		want := run()
		if pairs(t, f.Func) {
			paired++
		}
		require.NoError(t, f.Compare(want, run()))
	}
	assert.Greater(t, paired, functions/5)
	assert.Less(t, paired, functions)
}

func TestPairingKeepsTheOrderOfAccesses(t *testing.T) {
	const (
		loadUpper = "%y = load <8 x float>, ptr %p1\n %y1 = fmul <8 x float> %y, %y\n %y2 = fmul <8 x float> %y1, %y\n" +
			"%y3 = fmul <8 x float> %y2, %y\n %y4 = fmul <8 x float> %y3, %y\n"
		storeLower = "store <8 x float> %x4, ptr %q0\n"
	)
	for middle, want := range map[string]bool{loadUpper + storeLower: true, storeLower + loadUpper: false} {
		module, err := llvm.Parse("order.ll", []byte(`
define void @f(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %p0 = getelementptr i8, ptr %p, i64 %i
  %p1 = getelementptr i8, ptr %p0, i64 32
  %q0 = getelementptr i8, ptr %q, i64 %i
  %q1 = getelementptr i8, ptr %q0, i64 32
  %x = load <8 x float>, ptr %p0
  %x1 = fmul <8 x float> %x, %x
  %x2 = fmul <8 x float> %x1, %x
  %x3 = fmul <8 x float> %x2, %x
  %x4 = fmul <8 x float> %x3, %x
  `+middle+`
  store <8 x float> %y4, ptr %q1
  %next = add i64 %i, 64
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}`))
		require.NoError(t, err)
		assert.Equal(t, want, pairs(t, module.Func("f")), middle)
	}
}

func TestTheTileOfAProductIsPaired(t *testing.T) {
	module := ir.NewModule("m")
	b := module.Define("product", ir.Void, ir.I64, ir.Ptr, ir.Ptr, ir.Ptr)
	each := func(body func(ir.Value)) { b.For(ir.Int(ir.I64, 0), b.Param(0), body) }
	matrix := func(i int) ir.Array { return b.Array(ir.F32, b.Param(i), b.Param(0)) }
	each(func(i ir.Value) {
		each(func(j ir.Value) {
			each(func(k ir.Value) {
				matrix(1).Set(b.FAdd(matrix(1).Get(i, j), b.FMul(matrix(2).Get(i, k), matrix(3).Get(k, j))), i, j)
			})
		})
	})
	b.Ret(nil)
	machine := target.InMemoryAVX512()
	_, err := facet.Optimize(t.Context(), module, facet.Options{Target: &machine})
	require.NoError(t, err)
	assert.True(t, pairs(t, module.Func("product.facet")))
}
