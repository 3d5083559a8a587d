package check

import (
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/facet/facet/codegen/internal/rtcall"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// compile returns a machine for an i1 function f whose body is the check that write emits.
func compile(t require.TestingT, params []ir.Type, write func(w *Writer, args []*scop.Expr)) *interp.Machine {
	m := ir.NewModule("")
	b := m.Define("f", ir.I1, params...)
	fail := b.NewBlock("fail")
	ir.NewBuilder(fail).Ret(ir.Bool(false))
	w := NewWriter(b, func(v ir.Value) ir.Value { return v }, fail, true)
	var args []*scop.Expr
	for i := range params {
		args = append(args, &scop.Expr{Op: scop.ExprValue, Value: b.Param(i)})
	}
	write(w, args)
	w.Flush()
	b.Ret(ir.Bool(true))
	require.NoError(t, ir.Verify(m))
	machine, err := interp.New(m, interp.Options{MaxSteps: 1e6})
	require.NoError(t, err)
	return machine
}

func passes(t require.TestingT, machine *interp.Machine, args ...interp.Value) bool {
	result, err := machine.Call("f", args...)
	require.NoError(t, err)
	return result.Bool()
}

// exact evaluates e without overflow, and notes whether any part leaves 64 bits.
func exact(e *scop.Expr, leaves map[*scop.Expr]int64, overflow *bool) *big.Int {
	if len(e.Args) == 0 {
		return big.NewInt(e.Int + leaves[e])
	}
	x, y := exact(e.Args[0], leaves, overflow), exact(e.Args[1], leaves, overflow)
	switch e.Op {
	case scop.ExprAdd:
		x.Add(x, y)
	case scop.ExprSub:
		x.Sub(x, y)
	case scop.ExprMul:
		x.Mul(x, y)
	case scop.ExprFloorDiv:
		x.Div(x, y)
	default:
		if (x.Cmp(y) > 0) == (e.Op == scop.ExprMin) {
			x = y
		}
	}
	*overflow = *overflow || !x.IsInt64()
	return x
}

func TestExpressionsAreExactOrFail(t *testing.T) {
	integers := rapid.OneOf(rapid.Int64Range(-9, 9), rapid.Int64(), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64, math.MinInt32, 1 << 31, 1 << 32}))
	rapid.Check(t, func(t *rapid.T) {
		var pool []*scop.Expr
		var floor int64
		machine := compile(t, []ir.Type{ir.I32, ir.I64, ir.I64, ir.Ptr}, func(w *Writer, args []*scop.Expr) {
			floor = integers.Draw(t, "floor")
			w.Require(apply(scop.ExprLE, constant(floor), args[1]))
			w.Flush()
			pool = append(args[:3:3], constant(integers.Draw(t, "constant")))
			for range 4 {
				op := scop.ExprOp(rapid.IntRange(int(scop.ExprAdd), int(scop.ExprMax)).Draw(t, "op"))
				x, y := rapid.SampledFrom(pool).Draw(t, "x"), rapid.SampledFrom(pool).Draw(t, "y")
				if op == scop.ExprFloorDiv {
					y = apply(scop.ExprMax, y, constant(1))
				}
				pool = append(pool, apply(op, x, y))
			}
			w.b.Store(w.Eval(pool[len(pool)-1]), args[3].Value)
		})
		for range 30 {
			x, y, z := int64(int32(integers.Draw(t, "x"))), integers.Draw(t, "y"), integers.Draw(t, "z")
			overflow, got := false, []int64{0}
			want := exact(pool[len(pool)-1], map[*scop.Expr]int64{pool[0]: x, pool[1]: y, pool[2]: z}, &overflow)
			ok := passes(t, machine, interp.Int(x), interp.Int(y), interp.Int(z), interp.Slice(got))
			require.Equal(t, !overflow && y >= floor, ok)
			if ok {
				require.Equal(t, want.Int64(), got[0])
			}
		}
	})
}

func TestApartAgreesWithComparingAllPairs(t *testing.T) {
	// f(memory, written, count, read, count), where the tables hold pairs of offsets.
	machine := compile(t, []ir.Type{ir.Ptr, ir.Ptr, ir.I64, ir.Ptr, ir.I64}, func(w *Writer, args []*scop.Expr) {
		var spans []scop.Span
		for i := 1; i < len(args); i += 2 {
			word := func(at int64) *scop.Expr {
				offset := linear([]int64{at, 16}, []*scop.Expr{{Op: scop.ExprIndex}})
				return &scop.Expr{Op: scop.ExprLoad, Type: ir.I64, Args: []*scop.Expr{args[i], offset}}
			}
			rows := []scop.Range{{Lo: constant(0), Hi: apply(scop.ExprSub, args[i+1], constant(1))}}
			spans = append(spans, scop.Span{Over: rows, Base: args[0], Lo: word(0), Hi: word(8), Written: i == 1})
		}
		w.Assume(&scop.Assumption{Apart: spans}, w.b.Module().NewFunc)
	})
	memory := make([]byte, 1)
	outcomes := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			var words []int64
			for range rapid.IntRange(0, 14).Draw(t, "spans") {
				lo := int64(rapid.Uint64().Draw(t, "start") * 0x9E3779B97F4A7C15 >> 57)
				words = append(words, lo, lo+rapid.Int64Range(-1, 4).Draw(t, "length"))
			}
			written := 2 * rapid.IntRange(0, len(words)/2).Draw(t, "written")
			want := true
			for i := 0; i < written; i += 2 {
				for j := i + 2; j < len(words); j += 2 {
					want = want && max(words[i], words[j]) >= min(words[i+1], words[j+1])
				}
			}
			outcomes[want]++
			require.Equal(t, want, passes(t, machine, interp.Slice(memory),
				interp.Slice(words[:written]), interp.Int(written/2), interp.Slice(words[written:]), interp.Int((len(words)-written)/2)))
		}
	})
	assert.Len(t, outcomes, 2)

	huge := []int64{math.MinInt64, math.MaxInt64}
	assert.False(t, passes(t, machine, interp.Slice(memory), interp.Slice(huge), interp.Int(1), interp.Value{}, interp.Int(0)))
	assert.False(t, passes(t, machine, interp.Slice(memory), interp.Value{}, interp.Int(math.MaxInt64), interp.Value{}, interp.Int(0)))
	assert.Equal(t, machine.Calls(rtcall.AllocName), machine.Calls(rtcall.FreeName))
}

func TestHoistRunsOnlyWhenTheRegionWould(t *testing.T) {
	machine := compile(t, []ir.Type{ir.Ptr, ir.I32}, func(w *Writer, args []*scop.Expr) {
		load := ir.NewInstr(ir.OpLoad, ir.I32)
		w.Hoist(&scop.Hoist{
			Instr: load, When: apply(scop.ExprLE, constant(1), args[1]),
			Value: &scop.Expr{Op: scop.ExprLoad, Type: ir.I32, Args: []*scop.Expr{args[0], constant(4)}},
		})
		w.Require(apply(scop.ExprEQ, &scop.Expr{Op: scop.ExprValue, Value: load}, args[1]))
	})
	assert.True(t, passes(t, machine, interp.Value{}, interp.Int(0)))
	assert.True(t, passes(t, machine, interp.Slice([]int32{0, 7}), interp.Int(7)))
	assert.False(t, passes(t, machine, interp.Slice([]int32{7, 0}), interp.Int(7)))
}

func model(values []*scop.Expr, domains ...string) *scop.Scop {
	s := &scop.Scop{Params: []string{"n", "m"}, ParamValues: values}
	for _, domain := range domains {
		s.Stmts = append(s.Stmts, &scop.Stmt{Domain: iset.MustParseSet("[n, m] -> { " + domain + " }")})
	}
	return s
}

func TestTempsHoldTheirAccesses(t *testing.T) {
	machine := compile(t, []ir.Type{ir.I64, ir.I64, ir.Ptr}, func(w *Writer, args []*scop.Expr) {
		s := model(args[:2], "S[i, j] : 0 <= i < n and 0 <= j < m")
		for _, name := range []string{"A", "B"} {
			array := &scop.Array{Name: name, Kind: scop.Temp, Dims: 2, Elem: ir.F64}
			relation := iset.MustParseMap("[n, m] -> { S[i, j] -> " + name + "[i - 5, j - i] }")
			s.Arrays, s.Stmts[0].Accesses = append(s.Arrays, array), append(s.Stmts[0].Accesses, &scop.Access{Array: array, Relation: relation})
		}
		temps, total, err := w.PlaceTemps(nil, s, nil)
		require.NoError(t, err)
		for i, v := range []ir.Value{total, temps[0].Offset, temps[0].Strides[0], temps[1].Offset, temps[1].Strides[0]} {
			w.b.Array(ir.I64, args[2].Value).Set(v, number(int64(i)))
		}
	})
	out := make([]int64, 5)
	for _, size := range [][2]int64{{1, 1}, {3, 40}, {17, 2}} {
		require.True(t, passes(t, machine, interp.Int(size[0]), interp.Int(size[1]), interp.Slice(out)))
		taken := map[int64]bool{}
		for _, place := range [][]int64{out[1:], out[3:]} {
			for i := range size[0] {
				for j := range size[1] {
					at := place[0] + (i-5)*place[1] + (j-i)*8
					require.True(t, at >= 0 && at+8 <= out[0] && at%8 == 0 && !taken[at])
					taken[at] = true
				}
			}
		}
	}
	assert.True(t, passes(t, machine, interp.Int(0), interp.Int(-3), interp.Slice(out)))
	assert.False(t, passes(t, machine, interp.Int(10_000), interp.Int(10_000), interp.Slice(out)))
	assert.False(t, passes(t, machine, interp.Int(1<<32), interp.Int(1<<32), interp.Slice(out)))
}
