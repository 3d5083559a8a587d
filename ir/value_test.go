package ir_test

import (
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
)

func TestInterning(t *testing.T) {
	build := func() *ir.Const {
		return ir.Aggregate(ir.StructType(ir.VectorType(2, ir.F32), ir.I64), ir.Float(ir.VectorType(2, ir.F32), 0.1), ir.Int(ir.I64, 1e9))
	}
	first := build()
	runtime.GC()
	assert.Same(t, first, build())
	assert.Same(t, ir.Int(ir.I8, -1), ir.Int(ir.I8, 255))
	assert.Same(t, ir.Zero(ir.VectorType(4, ir.I32)), ir.Int(ir.VectorType(4, ir.I32), 0))
	assert.False(t, ir.Float(ir.F64, math.Copysign(0, -1)).IsZero())
	assert.True(t, ir.NamedStructType("a", false, ir.I8) != ir.StructType(ir.I8))
}

func TestNumbersEqualAggregates(t *testing.T) {
	table := ir.Numbers(ir.I8, []int64{1, 255})
	assert.Same(t, table, ir.Aggregate(table.Type(), ir.Int(ir.I8, 1), ir.Int(ir.I8, -1)))
	assert.Same(t, ir.Int(ir.I8, -1), table.Member(1))
	assert.Equal(t, "[2 x i8] [i8 1, i8 -1]", table.String())
	assert.Same(t, ir.Float(ir.F32, 0.1), ir.Numbers(ir.F32, []float64{0.1}).Member(0))
	assert.Same(t, ir.Zero(table.Type()), ir.Numbers(ir.I8, []int64{0, 256}))
}

func TestLayout(t *testing.T) {
	const amd64, i386 = "e-i64:64-i128:128-f80:128", "e-p:32:32-f64:32:64-f80:32"
	record := ir.StructType(ir.I8, ir.F64, ir.Ptr, ir.I16)
	for _, c := range []struct {
		layout      string
		typ         ir.Type
		size, align int64
	}{
		{"", record, 32, 8},
		{"", ir.IntType(128), 16, 16},
		{"e-i64:64", ir.IntType(128), 16, 8},
		{"e-i64:64-i128:128-i256:256", ir.IntType(200), 32, 32},
		{"e-i32:16", ir.IntType(24), 4, 2},
		{"e-a:0:32", ir.StructType(ir.I8), 1, 1},
		{"e-a:32", ir.StructType(ir.I8), 4, 4},
		{i386, record, 20, 4},
		{i386, ir.I64, 8, 4},
		{i386, ir.OtherType("x86_fp80"), 12, 4},
		{amd64, ir.OtherType("x86_fp80"), 16, 16},
		{amd64, ir.I1, 1, 1},
		{amd64, ir.IntType(24), 4, 4},
		{amd64, ir.IntType(63), 8, 8},
		{amd64, ir.IntType(256), 32, 16},
		{amd64, ir.VectorType(3, ir.F32), 16, 16},
		{amd64, ir.ArrayType(3, ir.NamedStructType("", true, ir.I8, ir.I32)), 15, 1},
	} {
		layout, err := ir.ParseLayout(c.layout)
		require.NoError(t, err)
		assert.Equal(t, [2]int64{c.size, c.align}, [2]int64{layout.SizeOf(c.typ), layout.AlignOf(c.typ)}, "%s in %s", c.typ, c.layout)
	}
	assert.EqualValues(t, 24, ir.Layout{}.FieldOffset(record, 3))
}

// Whatever is folded, with either operand or both constant, must be what the interpreter computes.
func TestFoldingAgreesWithInterpreter(t *testing.T) {
	var emitters []func(b *ir.Builder, x, y ir.Value) ir.Value
	for op := ir.OpAdd; op <= ir.OpXor; op++ {
		emitters = append(emitters, func(b *ir.Builder, x, y ir.Value) ir.Value { return b.Binary(op, 0, x, y) })
	}
	for p := ir.EQ; p <= ir.SLE; p++ {
		emitters = append(emitters, func(b *ir.Builder, x, y ir.Value) ir.Value {
			if _, constant := x.(*ir.Const); constant {
				return b.IntCast(b.Not(b.ICmp(p.Swapped().Inverse(), y, x)), ir.I8, false)
			}
			return b.IntCast(b.ICmp(p, x, y), ir.I8, false)
		})
	}
	run := func(emit func(*ir.Builder, ir.Value, ir.Value) ir.Value, x, y int64, constants int) (int64, error) {
		m := ir.NewModule("")
		b := m.Define("f", ir.I8, ir.I8, ir.I8)
		args := []ir.Value{b.Param(0), b.Param(1)}
		for i, v := range []int64{x, y} {
			if constants>>i&1 != 0 {
				args[i] = ir.Int(ir.I8, v)
			}
		}
		b.Ret(emit(b, args[0], args[1]))
		machine, err := interp.New(m, interp.Options{})
		require.NoError(t, err)
		v, err := machine.Call("f", interp.Int(x), interp.Int(y))
		return v.Int(), err
	}
	values := []int64{-128, -3, -1, 0, 1, 5, 127}
	for i, emit := range emitters {
		for _, x := range values {
			for _, y := range values {
				want, undefined := run(emit, x, y, 0)
				for constants := 1; constants < 4 && undefined == nil; constants++ {
					got, err := run(emit, x, y, constants)
					require.NoError(t, err)
					require.Equal(t, want, got, "operation %d of %d and %d", i, x, y)
				}
			}
		}
	}
}
