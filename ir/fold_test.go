package ir_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/facet/facet/ir"
)

func TestVectorShiftsByZeroAreFolded(t *testing.T) {
	lanes := ir.VectorType(4, ir.I32)
	b := ir.NewBuilder(ir.NewModule("").NewFunc("f", ir.FuncType(lanes, lanes)).NewBlock("entry"))
	x := b.Param(0)
	for _, op := range []ir.Op{ir.OpShl, ir.OpLShr, ir.OpAShr} {
		assert.Same(t, x, b.Binary(op, 0, x, b.Splat(4, ir.Int(ir.I32, 0))))
		assert.NotSame(t, x, b.Binary(op, 0, x, b.Splat(4, ir.Int(ir.I32, 1))))
	}
}
