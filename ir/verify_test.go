package ir_test

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
)

func TestVerifyRefuses(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	const deep = 50_000
	for want, spoil := range map[string]func(m *ir.Module){
		"cannot hold a <past the limits of 500 levels": func(m *ir.Module) {
			typ := ir.I8
			for range deep {
				typ = ir.StructType(ir.ArrayType(1, typ))
			}
			m.NewGlobal("g", typ, ir.Zero(typ))
			assert.Zero(t, m.Layout.SizeOf(typ))
		},
		"nested more deeply than the limit of 500": func(m *ir.Module) {
			c := ir.Zero(ir.Ptr)
			for range deep {
				var err error
				c, err = ir.Expr(ir.OpGEP, 0, ir.Ptr, ir.I8, c, ir.Int(ir.I64, 1))
				require.NoError(t, err)
			}
			m.NewGlobal("g", ir.Ptr, c)
		},
		"a function cannot have type i32": func(m *ir.Module) { m.NewFunc("f", ir.I32) },
		"@f must be passed to Pin":        func(m *ir.Module) { m.NewGlobal("g", ir.Ptr, nil).Init = m.NewFunc("f", ir.FuncType(ir.Void)) },
		"the phi has different values": func(m *ir.Module) {
			b := m.Define("f", ir.I32, ir.I1, ir.I32, ir.I32)
			b.Func().Params[1].Name, b.Func().Params[2].Name = "x", "x"
			entry, next := b.Block(), b.NewBlock("next")
			b.CondBr(b.Param(0), next, next)
			b.SetBlock(next)
			phi := b.Phi(ir.I32)
			phi.AddIncoming(b.Param(1), entry)
			phi.AddIncoming(b.Param(2), entry)
			b.Ret(phi)
		},
	} {
		m := ir.NewModule("")
		spoil(m)
		assert.ErrorContains(t, ir.Verify(m), want)
		assert.NotEmpty(t, m.String())
	}
}
