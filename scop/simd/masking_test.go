package simd

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

func TestAGateGuardsEveryEffect(t *testing.T) {
	this, that := &scop.Op{}, &scop.Op{}
	store := func(guard *scop.Op) *scop.Op { return &scop.Op{Kind: scop.Store, Guard: guard} }
	compute := func(op ir.Op) *scop.Op {
		b := ir.NewModule("m").Define("f", ir.Void, ir.I64)
		return &scop.Op{Kind: scop.Compute, Instr: ir.NewInstr(op, ir.I64, b.Param(0), b.Param(0))}
	}
	gate := func(body ...*scop.Op) *scop.Op { return Gate(&scop.Stmt{Body: body}) }
	assert.Same(t, this, gate(compute(ir.OpAdd), store(this), store(this)))
	assert.Nil(t, gate(store(this), store(that)))
	assert.Nil(t, gate(store(this), store(nil)))
	assert.Nil(t, gate(compute(ir.OpSDiv), store(this)))
}
