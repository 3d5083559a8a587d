package deps_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/ir/transform"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/detect"
	"github.com/facet/facet/scop/jscop"
	"github.com/facet/facet/scop/schedule"
)

// program defines f(n, a, c), one of three nests over two n by n matrices of integers.
func program(which uint64) (*ir.Module, *ir.Func) {
	m := ir.NewModule("m")
	b := m.Define("f", ir.Void, ir.I64, ir.Ptr, ir.Ptr)
	n, zero, one := b.Param(0), ir.Int(ir.I64, 0), ir.Int(ir.I64, 1)
	a, c := b.Array(ir.I32, b.Param(1), n), b.Array(ir.I32, b.Param(2), n)
	b.For(one, n, func(i ir.Value) {
		switch which % 3 {
		case 0:
			b.For(zero, n, func(j ir.Value) {
				b.For(zero, i, func(k ir.Value) { c.Set(b.Add(c.Get(i, j), b.Mul(a.Get(i, k), a.Get(j, k))), i, j) })
			})
		case 1:
			b.For(one, n, func(j ir.Value) { c.Set(b.Add(a.Get(b.SubNSW(i, one), j), a.Get(i, b.SubNSW(j, one))), i, j) })
			b.For(one, n, func(j ir.Value) { a.Set(b.Xor(c.Get(i, j), a.Get(i, j)), i, j) })
		default:
			b.For(zero, n, func(j ir.Value) {
				c.Set(a.Get(j, i), i, j)
				b.For(j, n, func(k ir.Value) { c.Set(b.Sub(c.Get(i, j), c.Get(b.SubNSW(i, one), k)), i, j) })
			})
		}
	})
	b.Ret(nil)
	transform.Cleanup(b.Func())
	return m, b.Func()
}

func results(t *testing.T, m *ir.Module) (data []int32, fast int) {
	const n = 11
	for i := range int32(2 * n * n) {
		data = append(data, i*i%23)
	}
	machine, err := interp.New(m, interp.Options{ReverseParallel: true})
	require.NoError(t, err)
	_, err = machine.Call("f", interp.Int(n), interp.Slice(data[:n*n]), interp.Slice(data[n*n:]))
	require.NoError(t, err)
	return data, machine.Returns("f.facet", true)
}

// Every accepted series of edits, also by way of a JSCoP file, must give code with the same results.
func TestEditedSchedulesRun(t *testing.T) {
	machine, err := target.Named("sse2")
	require.NoError(t, err)
	accepted := 0
	for seed := range *seeds / 2 {
		m, f := program(seed)
		want, _ := results(t, m)
		s, err := scop.Build(nil, detect.Find(f, detect.Analyses{}, detect.Options{ProcessUnprofitable: true}).Regions[0])
		require.NoError(t, err)
		set, err := deps.Compute(nil, s)
		require.NoError(t, err)

		tree, r := s.Schedule, rand.New(rand.NewPCG(seed, 2))
		for step := range 12 {
			edit, stmt := randomEdit(r, s), s.Stmts[r.IntN(len(s.Stmts))].Name
			if step >= 5 {
				edit = []schedule.Edit{schedule.Parallelize(stmt, r.IntN(5)), schedule.Vectorize(stmt, 1+r.IntN(4), 4)}[min(step-5, 1)]
			}
			if next, err := set.Apply(nil, tree, edit); err == nil {
				tree = next
				accepted++
			}
		}
		if seed%2 == 1 {
			file, err := jscop.Export(s, tree)
			require.NoError(t, err)
			tree, err = jscop.Import(nil, s, file)
			require.NoError(t, err, string(file))
		}
		code, err := codegen.Generate(nil, s, tree, codegen.Options{Target: machine})
		require.NoError(t, err, tree)
		require.NoError(t, codegen.Install(code))
		got, fast := results(t, m)
		require.Equal(t, 1, fast)
		require.Equal(t, want, got, "seed %d\n%s%s", seed, tree, code.Loops)
	}
	assert.Greater(t, accepted, 50)
}

// A vector loop may carry a reduction, but only one into a single element can be kept in lanes.
func TestLanesThatShareSomeElements(t *testing.T) {
	machine, err := target.Named("sse2")
	require.NoError(t, err)
	b := ir.NewModule("m").Define("f", ir.Void, ir.I64, ir.Ptr, ir.Ptr)
	a, c := b.Array(ir.I32, b.Param(1)), b.Array(ir.I32, b.Param(2))
	b.For(ir.Int(ir.I64, 0), b.Param(0), func(i ir.Value) {
		half := b.Binary(ir.OpSDiv, 0, i, ir.Int(ir.I64, 2))
		c.Set(b.Add(c.Get(half), a.Get(i)), half)
	})
	b.Ret(nil)
	transform.Cleanup(b.Func())
	want, _ := results(t, b.Module())

	s, err := scop.Build(nil, detect.Find(b.Func(), detect.Analyses{}, detect.Options{ProcessUnprofitable: true}).Regions[0])
	require.NoError(t, err)
	set, err := deps.Compute(nil, s)
	require.NoError(t, err)
	tree, err := set.Apply(nil, s.Schedule, schedule.Vectorize("S0", 0, 4))
	require.NoError(t, err)
	code, err := codegen.Generate(nil, s, tree, codegen.Options{Target: machine})
	require.NoError(t, err)
	require.NoError(t, codegen.Install(code))
	got, fast := results(t, b.Module())
	assert.Equal(t, 1, fast)
	assert.Equal(t, want, got)
}
