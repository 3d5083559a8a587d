package native_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
)

const heldVectors, heldLanes = 28, 16

// defineHolder defines a function that loads many vectors of 512 bits and compares some. After meanwhile it stores
// them back, each plus one, but for the lanes in which a comparison held.
func defineHolder(m *ir.Module, name string, meanwhile func(b *ir.Builder)) *ir.Func {
	t := ir.VectorType(heldLanes, ir.I32)
	b := m.Define(name, ir.Void, ir.Ptr)
	row := func(i int) ir.Value { return b.PtrAdd(b.Param(0), ir.Int(ir.I64, int64(4*heldLanes*i))) }
	var vectors, masks []ir.Value
	for i := range heldVectors {
		vectors = append(vectors, b.Load(t, row(i)))
	}
	for _, v := range vectors[:7] {
		masks = append(masks, b.ICmp(ir.SLT, v, ir.Zero(t)))
	}
	meanwhile(b)
	for i, v := range vectors {
		b.Store(b.Select(masks[i%len(masks)], v, b.Add(v, ir.Int(t, 1))), row(i))
	}
	b.Ret(nil)
	return b.Func()
}

func TestWideRegistersSurviveCallsAndPauses(t *testing.T) {
	m := ir.NewModule("held")
	leaf := defineHolder(m, "leaf", func(*ir.Builder) {})
	defineHolder(m, "calls", func(b *ir.Builder) {
		other := b.Alloca(ir.ArrayType(heldVectors*heldLanes, ir.I32))
		b.Call(leaf, other)
	})
	defineHolder(m, "pauses", func(b *ir.Builder) { b.Call(m.Declare("host", ir.FuncType(ir.Void))) })
	var host func() error
	program := load(t, m, map[string]any{"host": func() error { return host() }})
	host = func() error {
		_, err := program.Call(t.Context(), "leaf", make([]int32, heldVectors*heldLanes))
		return err
	}

	for _, name := range []string{"calls", "pauses"} {
		got := make([]int32, heldVectors*heldLanes)
		want := make([]int32, len(got))
		for i := range got {
			got[i] = int32(i*i%37 - 18)
			want[i] = got[i]
			if got[i%(7*heldLanes)] >= 0 {
				want[i]++
			}
		}
		_, err := program.Call(t.Context(), name, got)
		require.NoError(t, err)
		require.Equal(t, want, got, name)
	}
}
