package scev_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/scev"
	"github.com/facet/facet/ir/internal/irtest"
)

// analyse returns the loop "for (i = start; test; i = next) { body }" and its analysis.
func analyse(start, test, next, body string) (*ir.Func, *loops.Loop, *scev.Analysis) {
	f := irtest.Parse(fmt.Sprintf(`
declare i32 @llvm.smin.i32(i32, i32)
define void @f(i32 %%n, i32 %%m, ptr %%a) {
entry:
  br label %%L
L:
  %%i = phi i32 [ %s, %%entry ], [ %%next, %%body ]
  %%p = phi ptr [ %%a, %%entry ], [ %%q, %%body ]
  %%more = icmp %s
  br i1 %%more, label %%body, label %%exit
body:
  %s
  %%next = %s
  %%q = getelementptr inbounds { i32, double }, ptr %%p, i32 %%m, i32 1
  br label %%L
exit:
  ret void
}`, start, test, strings.ReplaceAll(body, ";", "\n"), next))
	d := dom.New(f)
	forest := loops.New(f, d)
	return f, forest.All[0], scev.New(f, d, forest)
}

func TestCounts(t *testing.T) {
	for _, c := range [][4]string{
		{"0", "slt i32 %i, %n", "add i32 %i, 1", "max(0, %n)"}, // the test rules out wrapping
		{"0", "sle i32 %i, %n", "add i32 %i, 1", "unknown"},
		{"0", "sle i32 %i, %n", "add nsw i32 %i, 1", "max(0, %n + 1)"},
		{"0", "ult i32 %i, %n", "add i32 %i, 1", "unsigned32(%n)"},
		{"%n", "sgt i32 %i, 0", "sub nsw i32 %i, 3", "max(0, floordiv(%n + 2, 3))"},
		{"%n", "ne i32 %i, %m", "add i32 %i, 1", "unsigned32(-1*%n + %m)"},
		{"0", "slt i32 %i, 10", "add i32 %i, 4", "3"},
		{"0", "slt i32 %i, %n", "add nsw i32 %i, %m", "unknown"},
	} {
		_, l, a := analyse(c[0], c[1], c[2], "")
		assert.Equal(t, c[3], a.BackedgeCount(l).String(), c)
	}
}

func TestDescriptions(t *testing.T) {
	for body, want := range map[string]string{
		"%x = sext i32 %i to i64":                          "#L",
		"%x = zext i32 %n to i64":                          "unsigned32(%n)",
		"%x = trunc i32 %i to i8":                          "signed8(#L)",
		"%y = shl i32 %i, 24; %x = ashr i32 %y, 24":        "signed8(#L)",
		"%y = shl nsw i32 %i, 1; %x = or i32 %y, 1":        "2*#L + 1",
		"%x = and i32 %i, 7":                               "mod(#L, 8)",
		"%x = srem i32 %n, 5":                              "rem(%n, 5)",
		"%x = sdiv i32 %i, 2":                              "floordiv(#L, 2)",
		"%x = call i32 @llvm.smin.i32(i32 %i, i32 %n)":     "min(#L, %n)",
		"%y = load i32, ptr %a; %x = add nsw i32 %y, %i":   "#L + %y",
		"%x = freeze i32 %i":                               "%x",
		"%y = mul nsw i32 %i, %i; %x = sub nsw i32 %y, %i": "-1*#L + #L*#L",
	} {
		f, _, a := analyse("0", "slt i32 %i, %n", "add nsw i32 %i, 1", body)
		a.Signed(irtest.Find(f, "i")) // fixes the order of the terms
		assert.Equal(t, want, a.Signed(irtest.Find(f, "x")).String(), body)
	}
}

func TestRecurrences(t *testing.T) {
	f, l, a := analyse("2", "slt i32 %i, 12", "add nsw i32 %i, 1", "%wraps = mul i32 %i, %n")
	address := a.Pointer(irtest.Find(f, "p"))
	require.Equal(t, ir.Value(f.Params[2]), address.Base)
	require.True(t, address.Exact)
	start, step, ok := a.Recurrence(address.Offset, l)
	require.True(t, ok)
	require.Equal(t, "0, 16*%m + 8", fmt.Sprint(start, ", ", step))
	require.False(t, step.VariesIn(l))
	require.Same(t, a.Signed(ir.Int(ir.I32, 10)), a.BackedgeCount(l))

	_, _, ok = a.Recurrence(a.Signed(irtest.Find(f, "wraps")), l)
	require.False(t, ok)
}

func TestLongChainsAndLargeCoefficients(t *testing.T) {
	f := ir.NewModule("long").NewFunc("f", ir.FuncType(ir.I64, ir.I64))
	b := ir.NewBuilder(f.NewBlock("entry"))
	var sum, power ir.Value = f.Params[0], f.Params[0]
	for range 50_000 {
		sum = b.AddNSW(sum, ir.Int(ir.I64, 1))
	}
	for range 200 {
		power = b.Mul(b.Add(power, ir.Int(ir.I64, 1<<40)), power)
	}
	b.Ret(sum)
	d := dom.New(f)
	a := scev.New(f, d, loops.New(f, d))
	require.Equal(t, "%arg0 + 50000", a.Signed(sum).String())
	require.Less(t, len(a.Signed(power).String()), 2000)
}
