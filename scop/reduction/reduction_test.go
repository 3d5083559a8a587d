package reduction_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/reduction"
)

// A body is a statement under construction that has loaded a[i] and some other value.
type body struct {
	scop.Stmt
	array   *scop.Array
	acc, x  *scop.Op
	element ir.Type
}

func (b *body) add(op *scop.Op) *scop.Op {
	op.Type = b.element
	b.Body = append(b.Body, op)
	return op
}

func (b *body) access(kind scop.OpKind, subscript string, args ...*scop.Op) *scop.Op {
	f := iset.MustParsePwAff("{ S[i, j] -> [(" + subscript + ")] }")
	return b.add(&scop.Op{Kind: kind, Args: args, Access: &scop.Access{Array: b.array, Subscripts: []iset.PwAff{f}}})
}

func (b *body) do(op ir.Op, args ...*scop.Op) *scop.Op {
	return b.add(&scop.Op{Kind: scop.Compute, Args: args, Instr: ir.NewInstr(op, b.element)})
}

func (b *body) less(x, y *scop.Op) *scop.Op {
	op := b.do(ir.OpICmp, x, y)
	op.Instr.Pred = ir.SLT
	return op
}

func (b *body) call(name string, args ...*scop.Op) *scop.Op {
	one := ir.Zero(b.element)
	f := ir.NewModule("m").NewFunc("f", ir.FuncType(ir.Void))
	op := b.do(ir.OpCall, args...)
	op.Instr = ir.NewBuilder(f.NewBlock("entry")).Intrinsic(name, []ir.Value{one, one, one}[:len(args)]...)
	return op
}

func operator(element ir.Type, reassociate bool, value func(*body) *scop.Op) string {
	b := &body{array: &scop.Array{}, element: element}
	b.acc, b.x = b.access(scop.Load, "i"), b.access(scop.Load, "j")
	b.x.Access.Array = &scop.Array{}
	b.access(scop.Store, "i", value(b))
	if found := reduction.Find(&b.Stmt, reassociate); len(found) == 1 {
		return strings.TrimPrefix(found[0].Op.String(), "vector.reduce.")
	}
	return "none"
}

func TestIntegers(t *testing.T) {
	for i, c := range []struct {
		want  string
		value func(*body) *scop.Op
	}{
		{"add", func(b *body) *scop.Op { return b.do(ir.OpSub, b.do(ir.OpAdd, b.x, b.acc), b.x) }},
		{"xor", func(b *body) *scop.Op { return b.do(ir.OpSelect, b.less(b.x, b.x), b.do(ir.OpXor, b.acc, b.x), b.acc) }},
		{"smin", func(b *body) *scop.Op { return b.do(ir.OpSelect, b.less(b.x, b.acc), b.x, b.acc) }},
		{"smax", func(b *body) *scop.Op { return b.do(ir.OpSelect, b.less(b.x, b.acc), b.acc, b.x) }},
		{"umax", func(b *body) *scop.Op { return b.call("umax", b.x, b.acc) }},
		{"none", func(b *body) *scop.Op { return b.acc }},
		{"none", func(b *body) *scop.Op { return b.do(ir.OpSub, b.x, b.acc) }},
		{"none", func(b *body) *scop.Op { return b.do(ir.OpAdd, b.acc, b.acc) }},
		{"none", func(b *body) *scop.Op { return b.do(ir.OpAdd, b.do(ir.OpMul, b.acc, b.x), b.x) }},
		{"none", func(b *body) *scop.Op { return b.do(ir.OpAdd, b.access(scop.Load, "i + 1"), b.x) }},
		{"none", func(b *body) *scop.Op { return b.do(ir.OpSelect, b.less(b.x, b.x), b.do(ir.OpAdd, b.acc, b.x), b.x) }},
		{"none", func(b *body) *scop.Op {
			return b.do(ir.OpSelect, b.less(b.x, b.acc), b.do(ir.OpAdd, b.acc, b.x), b.acc)
		}},
		{"none", func(b *body) *scop.Op { // a prefix sum
			sum := b.do(ir.OpAdd, b.acc, b.x)
			b.access(scop.Store, "j", sum)
			return sum
		}},
	} {
		assert.Equal(t, c.want, operator(ir.I32, false, c.value), "case %d", i)
	}
}

func TestFloatsNeedPermission(t *testing.T) {
	dot := func(b *body) *scop.Op { return b.call("fmuladd", b.x, b.x, b.acc) }
	assert.Equal(t, "none", operator(ir.F64, false, dot))
	assert.Equal(t, "fadd", operator(ir.F64, true, dot))
	assert.Equal(t, "none", operator(ir.F64, true, func(b *body) *scop.Op { return b.call("fmuladd", b.acc, b.x, b.x) }))
	assert.Equal(t, "fmul", operator(ir.F64, false, func(b *body) *scop.Op {
		product := b.do(ir.OpFMul, b.acc, b.x)
		product.Instr.Flags = ir.Reassoc
		return product
	}))
}
