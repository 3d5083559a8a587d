package transform_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/internal/irtest"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/transform"
)

// A large is "i64 @f(i64 x, ptr p)" while it is built as a front end would. It returns sum.
type large struct {
	*ir.Builder
	x, p, sum ir.Value
}

func i64(v int) *ir.Const { return ir.Int(ir.I64, int64(v)) }

func (b large) get(slot ir.Value) ir.Value { return b.Load(ir.I64, slot) }
func (b large) add(slot, v ir.Value)       { b.Store(b.Add(b.get(slot), v), slot) }
func (b large) is(v int) ir.Value          { return b.ICmp(ir.EQ, b.x, i64(v)) }

func (b large) variable(initial ir.Value) ir.Value {
	slot := b.Alloca(ir.I64)
	b.Store(initial, slot)
	return slot
}

// when runs then if cond holds, and goes on at target, or after the conditional if that is nil.
func (b large) when(cond ir.Value, target *ir.Block, then func()) {
	arm, rest := b.NewBlock(""), b.NewBlock("")
	b.CondBr(cond, arm, rest)
	b.SetBlock(arm)
	then()
	if target == nil {
		target = rest
	}
	b.Br(target)
	b.SetBlock(rest)
}

// loop runs body at least once, and up to x times.
func (b large) loop(body func(i ir.Value)) {
	head, exit, i := b.NewBlock(""), b.NewBlock(""), b.variable(i64(0))
	b.Br(head)
	b.SetBlock(head)
	body(b.get(i))
	b.add(i, i64(1))
	b.CondBr(b.ICmp(ir.SLT, b.get(i), b.x), head, exit)
	b.SetBlock(exit)
}

func (b large) nest(depth int) {
	if depth > 0 {
		b.loop(func(i ir.Value) { b.add(b.sum, i); b.nest(depth - 1); b.add(b.p, b.get(b.sum)) })
	}
}

func (b large) cases(n int, arm func(i int)) {
	join := b.NewBlock("")
	choice := b.Switch(b.x, join)
	for i := range n {
		b.SetBlock(b.NewBlock(""))
		choice.AddCase(i64(i), b.Block())
		arm(i)
		b.Br(join)
	}
	b.SetBlock(join)
}

func times(n int, do func(i int)) {
	for i := range n {
		do(i)
	}
}

// largeShapes each emit code of a size proportional to n.
var largeShapes = map[string]func(b large, n int){
	"loops": func(b large, n int) {
		times(n, func(int) {
			b.loop(func(i ir.Value) { b.when(b.ICmp(ir.SLT, i, b.get(b.p)), nil, func() { b.add(b.sum, i) }) })
		})
	},
	"small loops": func(b large, n int) {
		b.loop(func(ir.Value) {
			times(n, func(int) { large{b.Builder, i64(2), b.p, b.sum}.loop(func(i ir.Value) { b.add(b.p, i) }) })
		})
	},
	"nest": func(b large, n int) { b.nest(n) },
	"chain of blocks": func(b large, n int) {
		times(n, func(i int) {
			next := b.NewBlock("")
			b.add(b.p, i64(i))
			b.Br(next)
			b.SetBlock(next)
		})
	},
	"expression": func(b large, n int) {
		b.loop(func(v ir.Value) {
			times(n, func(i int) { v = b.Xor(b.Mul(v, b.x), i64(i)) })
			b.Store(v, b.sum)
		})
	},
	"addresses": func(b large, n int) {
		b.loop(func(i ir.Value) {
			p := b.p
			times(n, func(int) { p = b.PtrAdd(p, i); b.add(p, i64(1)) })
		})
	},
	"switch":         func(b large, n int) { b.cases(n, func(i int) { b.Store(i64(i), b.sum) }) },
	"decided switch": func(b large, n int) { b.x = i64(1); b.cases(n, func(i int) { b.Store(i64(i), b.sum) }) },
	"two switches": func(b large, n int) {
		b.cases(n, func(i int) { b.Store(i64(i), b.sum) })
		b.x = b.get(b.sum)
		b.cases(n, func(i int) { b.add(b.p, i64(i)) })
	},
	"breaks": func(b large, n int) {
		out := b.NewBlock("")
		b.loop(func(ir.Value) {
			times(n, func(i int) { b.add(b.sum, b.x); b.when(b.is(i+2), out, func() { b.add(b.p, b.get(b.sum)) }) })
		})
		b.Br(out)
		b.SetBlock(out)
	},
	"conditionals": func(b large, n int) {
		var nest func(int)
		nest = func(i int) {
			if b.add(b.p, b.x); i < n {
				b.when(b.ICmp(ir.SGT, b.x, i64(-i)), nil, func() { b.add(b.sum, b.x); nest(i + 1) })
				b.add(b.p, b.get(b.sum))
			}
		}
		nest(0)
	},
	"variables": func(b large, n int) {
		var slots []ir.Value
		times(n, func(i int) { slots = append(slots, b.variable(i64(i))) })
		b.loop(func(ir.Value) {
			times(n, func(i int) { b.when(b.is(i), nil, func() { b.add(slots[i], b.get(slots[(i+1)%n])) }) })
		})
		times(n, func(i int) { b.add(b.sum, b.get(slots[i])) })
	},
	"variables in cases": func(b large, n int) {
		var slots []ir.Value
		times(n, func(i int) { slots = append(slots, b.variable(i64(i))) })
		b.cases(n, func(i int) { b.add(slots[i], b.x) })
		times(n, func(i int) { b.add(b.sum, b.get(slots[i])) })
	},
	"locals of cases": func(b large, n int) {
		b.loop(func(ir.Value) {
			b.cases(n, func(i int) {
				local := b.variable(b.get(b.p))
				b.when(b.is(i), nil, func() { b.add(local, b.x) })
				b.add(b.p, b.get(local))
			})
		})
	},
	"structs": func(b large, n int) {
		pair := ir.StructType(ir.I64, ir.I64)
		times(n, func(i int) {
			field := b.FieldAddr(pair, b.Alloca(pair), 1)
			b.Store(b.x, field)
			b.add(b.sum, b.get(field))
		})
	},
}

func buildLarge(shape string, n int) *ir.Func {
	f := ir.NewModule("large").NewFunc("f", ir.FuncType(ir.I64, ir.I64, ir.Ptr))
	b := large{Builder: ir.NewBuilder(f.NewBlock("entry")), x: f.Params[0], p: f.Params[1]}
	b.sum = b.variable(b.x)
	largeShapes[shape](b, n)
	b.Ret(b.get(b.sum))
	return f
}

var largePasses = append(slices.Clone(pipelines[0]), pass{"lcssa", transform.LCSSA})

func TestLargeFunctions(t *testing.T) {
	run := func(f *ir.Func) []int64 {
		machine, err := interp.New(f.Module(), interp.Options{})
		require.NoError(t, err)
		memory := []int64{3}
		result, err := machine.Call("f", interp.Int(1), interp.Slice(memory))
		require.NoError(t, err)
		return append(memory, result.Int())
	}
	for shape := range largeShapes {
		f := buildLarge(shape, 500)
		want := run(f)
		for _, p := range largePasses {
			p.run(f)
		}
		require.NoError(t, ir.VerifyFunc(f), shape)
		require.Equal(t, want, run(f), shape)
	}
}

func TestLimitsOnLargeFunctions(t *testing.T) {
	const n = 1000
	f := buildLarge("variables in cases", n)
	transform.Mem2Reg(f)
	counts := irtest.Count(f, false)
	require.Greater(t, counts["phi"], n/10)
	require.Greater(t, counts["alloca"], n/2, "as phis they would have n * n operands")

	f = buildLarge("breaks", n)
	transform.Cleanup(f)
	transform.LCSSA(f)
	checkForm(t, "lcssa", f)
	require.Less(t, irtest.Count(f, false)["phi"], 2*n, "a value needs a phi only at the exit that uses it")

	f = buildLarge("nest", 100)
	transform.Cleanup(f)
	transform.LICM(f, transform.LICMOptions{})
	require.Equal(t, 100-64+1, irtest.Count(f, false)["store"], "promotion ends after 64 levels")
}

// BenchmarkLargeFunctions shows that ten times the size costs about ten times as much.
func BenchmarkLargeFunctions(b *testing.B) {
	for _, shape := range slices.Sorted(maps.Keys(largeShapes)) {
		for _, n := range []int{2000, 20_000} {
			b.Run(fmt.Sprint(shape, "/", n), func(b *testing.B) {
				for b.Loop() {
					f := buildLarge(shape, n)
					for _, p := range largePasses {
						p.run(f)
					}
				}
			})
		}
	}
}
