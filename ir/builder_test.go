package ir_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
)

func TestStructuredControl(t *testing.T) {
	m := ir.NewModule("")
	b := m.Define("digits", ir.I64, ir.I64)
	number := func(n int64) ir.Value { return ir.Int(ir.I64, n) }
	digits := b.Var(number(0))
	push := func(d ir.Value) { digits.Set(b.Add(b.Mul(digits.Get(), number(10)), d)) }
	b.If(b.ICmp(ir.SLT, b.Param(0), number(0)), func() { b.Ret(number(-1)) })
	b.ForStep(b.Param(0), number(0), -3, func(i ir.Value) {
		b.IfElse(b.ICmp(ir.EQ, i, number(5)), func() { b.For(number(0), number(2), push) }, func() { push(i) })
	})
	b.Ret(digits.Get())
	require.NoError(t, ir.Verify(m))

	machine, err := interp.New(m, interp.Options{})
	require.NoError(t, err)
	for n, want := range map[int64]int64{-4: -1, 0: 0, 7: 741, 8: 8012} {
		got, err := machine.Call("digits", interp.Int(n))
		require.NoError(t, err)
		assert.Equal(t, want, got.Int())
	}
}

func TestMisuse(t *testing.T) {
	one := ir.Int(ir.I64, 1)
	for want, misuse := range map[string]func(b *ir.Builder){
		"1 has type i64, but i32 is needed, in `%v2 = add i32 %arg0, 1` of @f": func(b *ir.Builder) { b.Add(b.Param(0), one) },
		"fmul needs floating-point operands":                                   func(b *ir.Builder) { b.FMul(one, one) },
		"operand 1 is not a value":                                             func(b *ir.Builder) { b.Add(nil, one) },
		"0 arguments are passed to a function that takes 2":                    func(b *ir.Builder) { b.Call(b.Func()) },
		"already ends with a terminator":                                       func(b *ir.Builder) { b.Ret(nil); b.Ret(nil) },
		"but double is needed, in `store i64 1":                                func(b *ir.Builder) { b.Array(ir.F64, b.Param(1)).Set(one, one) },
		"one index for each":                                                   func(b *ir.Builder) { b.Array(ir.F64, b.Param(1), one).Get(one) },
		"no such parameter":                                                    func(b *ir.Builder) { b.Param(2) },
		"needs integer bounds":                                                 func(b *ir.Builder) { b.For(b.Param(1), one, nil) },
		"a block is missing":                                                   func(b *ir.Builder) { b.Br(nil) },
		"fits their type":                                                      func(b *ir.Builder) { b.ForStep(b.Param(0), b.Param(0), 1<<32, nil) },
		"add is not a conversion":                                              func(b *ir.Builder) { b.Cast(ir.OpAdd, one, ir.I64) },
		"select is not a binary operation":                                     func(b *ir.Builder) { b.Binary(ir.OpSelect, 0, one, one) },
		"llvm.abs cannot have type i64 (i64)":                                  func(b *ir.Builder) { b.Intrinsic("abs", one) },
		"an integer constant cannot have type double":                          func(b *ir.Builder) { b.FNeg(ir.Int(ir.F64, 1)) },
		"a floating-point constant cannot have type i32":                       func(b *ir.Builder) { b.Add(b.Param(0), ir.Float(ir.I32, 1)) },
		"has 2 members, not 1":                                                 func(b *ir.Builder) { b.Freeze(ir.Aggregate(ir.ArrayType(2, ir.I64), one)) },
		"%arg0 is not a constant":                                              func(b *ir.Builder) { b.Freeze(ir.Aggregate(ir.StructType(ir.I32), b.Param(0))) },
		"a []float64 cannot fill a [1 x i8]":                                   func(b *ir.Builder) { b.Freeze(ir.Numbers(ir.I8, []float64{1})) },
		"no function to call":                                                  func(b *ir.Builder) { b.Call(b.Module().Func("absent")) },
	} {
		m := ir.NewModule("")
		b := m.Define("f", ir.Void, ir.I32, ir.Ptr)
		b.Pos = ir.Pos{File: "prog.x", Line: 3, Col: 9}
		misuse(b)
		assert.ErrorContains(t, b.Err(), want)
		assert.ErrorContains(t, ir.Verify(m), "prog.x:3:9: ")
	}
}

func TestUnsignedDivision(t *testing.T) {
	b := ir.NewModule("").Define("f", ir.Void)
	x, y := ir.Int(ir.I8, 250), ir.Int(ir.I8, 7)
	assert.Same(t, ir.Int(ir.I8, 35), b.UDiv(x, y))
	assert.Same(t, ir.Int(ir.I8, 5), b.URem(x, y))
}

func TestMaskedAccessFollowsTheModule(t *testing.T) {
	m := parse(t, "declare void @llvm.masked.store.v2f64.p0(<2 x double>, ptr, <2 x i1>)")
	b := m.Define("f", ir.Void, ir.Ptr, ir.VectorType(2, ir.I1))
	loaded := b.MaskedLoad(b.Param(0), b.Param(1), ir.Zero(ir.VectorType(2, ir.F64)))
	stored := b.MaskedStore(loaded, b.Param(0), b.Param(1))
	require.NoError(t, b.Err())
	assert.Contains(t, loaded.String(), "(ptr %arg0, i32 1, <2 x i1> %arg1, <2 x double> zeroinitializer)")
	assert.Contains(t, stored.String(), "ptr align 1 %arg0, <2 x i1> %arg1)")
}

func Example() {
	m := ir.NewModule("scale.x")
	b := m.Define("scale", ir.Void, ir.I64, ir.Ptr)
	values := b.Array(ir.F64, b.Param(1))
	b.For(ir.Int(ir.I64, 0), b.Param(0), func(i ir.Value) {
		values.Set(b.FMul(values.Get(i), ir.Float(ir.F64, 2)), i)
	})
	b.Ret(nil)
	fmt.Println(ir.Verify(m))
	fmt.Print(b.Func())
	// Output:
	// <nil>
	// define void @scale(i64 %0, ptr %1) {
	// entry:
	//   br label %while
	//
	// while:
	//   %2 = phi i64 [ 0, %entry ], [ %8, %while.body ]
	//   %3 = icmp slt i64 %2, %0
	//   br i1 %3, label %while.body, label %while.end
	//
	// while.body:
	//   %4 = getelementptr inbounds double, ptr %1, i64 %2
	//   %5 = load double, ptr %4, align 8
	//   %6 = fmul double %5, 2.000000e+00
	//   %7 = getelementptr inbounds double, ptr %1, i64 %2
	//   store double %6, ptr %7, align 8
	//   %8 = add nsw i64 %2, 1
	//   br label %while
	//
	// while.end:
	//   ret void
	// }
}

func ExampleInstr_SetTemplate() {
	b := ir.NewModule("").Define("count", ir.I64, ir.Ptr)
	add := ir.NewInstr(ir.OpOther, ir.I64, b.Param(0), ir.Int(ir.I64, 1))
	add.SetTemplate("atomicrmw add ptr " + ir.OperandMark + ", i64 " + ir.OperandMark + " monotonic")
	b.Ret(b.Insert(add))
	fmt.Print(b.Func())
	// Output:
	// define i64 @count(ptr %0) {
	// entry:
	//   %1 = atomicrmw add ptr %0, i64 1 monotonic
	//   ret i64 %1
	// }
}

// A pass that turns multiplications by 8 into shifts.
func ExampleBuilderBefore() {
	b := ir.NewModule("").Define("f", ir.I32, ir.I32)
	b.Ret(b.Mul(b.Param(0), ir.Int(ir.I32, 8)))

	for in := range b.Func().Instrs() {
		if in.Op == ir.OpMul && in.Arg(1) == ir.Int(in.Type(), 8) {
			in.ReplaceAllUsesWith(ir.BuilderBefore(in).Shl(in.Arg(0), ir.Int(in.Type(), 3)))
			in.Erase()
		}
	}
	fmt.Print(b.Func())
	// Output:
	// define i32 @f(i32 %0) {
	// entry:
	//   %1 = shl i32 %0, 3
	//   ret i32 %1
	// }
}
