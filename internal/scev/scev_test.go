package scev_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/scev"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/region"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/llvm"
)

// A loop is "before; for (i = start; test; i = next) body", in a function that returns how often it went round.
type loop struct{ before, start, test, next, body, typ string }

func (l loop) parse(t *testing.T) (*ir.Func, *loops.Forest) {
	t.Helper()
	text := fmt.Sprintf(`
define i32 @f(i32 %%n, i32 %%m, i64 %%k, ptr %%a) {
entry:
  %s
  br label %%head
head:
  %%i = phi T [ %s, %%entry ], [ %%next, %%body ]
  %%count = phi i32 [ 0, %%entry ], [ %%more, %%body ]
  %%offset = phi i32 [ 3, %%entry ], [ %%further, %%body ]
  %%again = icmp %s
  br i1 %%again, label %%body, label %%exit
body:
  %s
  %%next = %s
  %%more = add i32 %%count, 1
  %%further = add nsw i32 %%offset, %%m
  br label %%head
exit:
  ret i32 %%count
}`, l.before, l.start, l.test, l.body, l.next)
	module, err := llvm.Parse("f.ll", []byte(strings.NewReplacer(";", "\n", "T", l.typ).Replace(text)))
	require.NoError(t, err, text)
	f := module.Func("f")
	return f, loops.New(f, dom.New(f))
}

func count(f *ir.Func, forest *loops.Forest) (int64, bool) {
	return scev.BackedgeCount(forest, forest.All[0], f.Blocks()[3], 7)
}

func TestCountsThatStartAtAParameter(t *testing.T) {
	const none = -1
	const row = "%p = getelementptr i32, ptr %a, i64 %k; %end = getelementptr i32, ptr %p, i64 3"
	for l, want := range map[loop]int64{
		{"%end = add nsw i32 %n, 3", "%n", "slt T %i, %end", "add nsw T %i, 1", "", "i32"}: 3,
		{"%end = add nsw i32 %n, 1", "%n", "sle T %i, %end", "add nsw T %i, 1", "", "i32"}: 2,
		{"%end = add i32 %n, 3", "%n", "slt T %i, %end", "add T %i, 1", "", "i32"}:         none, // the limit may wrap
		{"%end = add i32 %n, 3", "%n", "ne T %i, %end", "add T %i, 1", "", "i32"}:          3,
		{"%end = add i32 %n, 3", "%n", "ne T %i, %end", "add T %i, 2", "", "i32"}:          none, // they never meet
		{"%end = add nsw i32 %n, 8", "%n", "slt T %i, %end", "add nsw T %i, 1", "", "i32"}: none, // beyond the limit
		{"", "0", "slt T %i, %n", "add nsw T %i, 1", "", "i32"}:                            none,
		{row, "%p", "ne T %i, %end", "getelementptr i32, ptr %i, i64 1", "", "ptr"}:        3,
	} {
		got, ok := count(l.parse(t))
		if !ok {
			got = none
		}
		assert.Equal(t, want, got, "%+v", l)
	}
}

func TestCountsNearTheEndsOfATypeMatchTheInterpreter(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	preds := strings.Fields("eq ne slt sle sgt sge ult ule ugt uge")
	counted := 0
	for range 3000 {
		bits := []int{8, 32}[r.IntN(2)]
		around := []int64{0, 1 << (bits - 1)}[r.IntN(2)]
		near := func() string { return fmt.Sprint((around + r.Int64N(17) - 8) << (64 - bits) >> (64 - bits)) }
		l := loop{
			start: near(), test: preds[r.IntN(len(preds))] + " T %i, " + near(),
			next: fmt.Sprint("add T %i, ", r.IntN(7)-3), typ: fmt.Sprint("i", bits),
		}
		f, forest := l.parse(t)
		got, ok := count(f, forest)
		if !ok {
			continue
		}
		counted++
		machine, err := interp.New(f.Module(), interp.Options{MaxSteps: 1000})
		require.NoError(t, err)
		want, err := machine.Call("f", make([]interp.Value, 4)...)
		require.NoError(t, err, "%+v", l)
		require.Equal(t, want.Int(), got, "%+v", l)
	}
	assert.Greater(t, counted, 500)
}

func TestDescriptions(t *testing.T) {
	for body, c := range map[string]struct {
		want  func(g *sym.Algebra, i, m sym.Poly) sym.Poly // nil if there is no description
		needs int
	}{
		"%x = sext i32 %i to i64":                      {func(_ *sym.Algebra, i, _ sym.Poly) sym.Poly { return i }, 0},
		"%y = add i32 %i, %m; %x = zext i32 %y to i64": {func(_ *sym.Algebra, i, m sym.Poly) sym.Poly { return i.Add(m) }, 1},
		"%x = and i32 %i, 7":                           {func(g *sym.Algebra, i, _ sym.Poly) sym.Poly { return g.Mod(i, 8) }, 0},
		"%x = sdiv i32 %i, 2":                          {func(g *sym.Algebra, i, _ sym.Poly) sym.Poly { return g.Div(i, 2) }, 0},
		"%x = add i32 %offset, 0":                      {func(g *sym.Algebra, i, m sym.Poly) sym.Poly { return g.Mul(m, i.Plus(-2)).Plus(3) }, 0},
		"%x = xor i32 %i, %m":                          {},
	} {
		f, forest := loop{"", "2", "slt T %i, %n", "add nsw T %i, 1", body, "i32"}.parse(t)
		algebra := sym.New(nil)
		graph, _ := flow.Build(algebra, forest, region.New(f, forest, false).Whole(), flow.Options{})
		values := scev.New(algebra, graph, scev.Options{})
		for in := range f.Instrs() {
			if in.Name != "x" {
				continue
			}
			x := values.ValueAt(in, graph.NodeOf(in))
			if c.want == nil {
				assert.Nil(t, x, body)
				continue
			}
			require.NotNil(t, x, body)
			assert.True(t, x.Poly.Equal(c.want(algebra, graph.Loops[0].Dim.Poly(), algebra.Param(f.Params[1]).Poly())), body)
			assert.Len(t, x.Needs, c.needs, body)
		}
	}
}
