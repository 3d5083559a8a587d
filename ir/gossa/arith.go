package gossa

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/facet/facet/ir"
)

func (f *function) binary(op *ssa.BinOp) []ir.Value {
	t := op.X.Type()
	info := basicInfo(t)
	if info&types.IsString != 0 {
		f.refuse("String", "operator %s is applied to strings", op.Op)
	}
	x, y := f.value(op.X), f.value(op.Y)
	var result ir.Value
	switch {
	case op.Op == token.EQL || op.Op == token.NEQ:
		result = f.equality(op, x, y)
	case info&types.IsComplex != 0:
		return f.complexBinary(op, x, y)
	case info&types.IsFloat != 0:
		result = f.floatBinary(op.Op, x[0], y[0], op)
	case op.Op == token.SHL || op.Op == token.SHR:
		result = f.shift(op, x[0], y[0])
	case op.Op == token.QUO || op.Op == token.REM:
		result = f.divide(op.Op, x[0], y[0], isSigned(t))
	default:
		result = f.intBinary(op.Op, x[0], y[0], isSigned(t))
	}
	return []ir.Value{result}
}

func (f *function) equality(op *ssa.BinOp, x, y []ir.Value) ir.Value {
	isNil := func(v ssa.Value) bool { c, ok := v.(*ssa.Const); return ok && c.IsNil() }
	if isNil(op.X) || isNil(op.Y) {
		x, y = x[:1], y[:1]
	} else if !comparesByLeaves(op.X.Type()) {
		f.refuse("Interface", "comparing values of type %s calls the runtime", f.describe(op.X.Type()))
	}
	equal := op.Op == token.EQL
	var result ir.Value = ir.Bool(equal)
	for i := range x {
		var part ir.Value
		if x[i].Type().IsFloat() {
			part = f.b.FCmp(choose(equal, ir.FOEQ, ir.FUNE), x[i], y[i])
		} else {
			part = f.b.ICmp(choose(equal, ir.EQ, ir.NE), x[i], y[i])
		}
		result = f.b.Binary(choose(equal, ir.OpAnd, ir.OpOr), 0, part, result)
	}
	return result
}

func comparesByLeaves(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Array:
		return comparesByLeaves(u.Elem())
	case *types.Struct:
		for field := range u.Fields() {
			if field.Name() == "_" || !comparesByLeaves(field.Type()) {
				return false
			}
		}
	case *types.Interface:
		return false
	}
	return basicInfo(t)&types.IsString == 0
}

func (f *function) intBinary(op token.Token, x, y ir.Value, signed bool) ir.Value {
	switch op {
	case token.ADD:
		return f.b.Add(x, y)
	case token.SUB:
		return f.b.Sub(x, y)
	case token.MUL:
		return f.b.Mul(x, y)
	case token.AND:
		return f.b.And(x, y)
	case token.OR:
		return f.b.Or(x, y)
	case token.XOR:
		return f.b.Xor(x, y)
	case token.AND_NOT:
		return f.b.And(x, f.b.Not(y))
	case token.LSS:
		return f.b.ICmp(choose(signed, ir.SLT, ir.ULT), x, y)
	case token.LEQ:
		return f.b.ICmp(choose(signed, ir.SLE, ir.ULE), x, y)
	case token.GTR:
		return f.b.ICmp(choose(signed, ir.SGT, ir.UGT), x, y)
	default:
		return f.b.ICmp(choose(signed, ir.SGE, ir.UGE), x, y)
	}
}

func (f *function) floatBinary(op token.Token, x, y ir.Value, source *ssa.BinOp) ir.Value {
	switch op {
	case token.ADD:
		return f.noteSource(f.b.FAdd(x, y), source)
	case token.SUB:
		return f.noteSource(f.b.FSub(x, y), source)
	case token.MUL:
		return f.noteSource(f.b.FMul(x, y), source)
	case token.QUO:
		return f.noteSource(f.b.FDiv(x, y), source)
	case token.LSS:
		return f.b.FCmp(ir.FOLT, x, y)
	case token.LEQ:
		return f.b.FCmp(ir.FOLE, x, y)
	case token.GTR:
		return f.b.FCmp(ir.FOGT, x, y)
	default:
		return f.b.FCmp(ir.FOGE, x, y)
	}
}

// complexBinary multiplies in float64 at either size, as the Go compiler does.
func (f *function) complexBinary(op *ssa.BinOp, x, y []ir.Value) []ir.Value {
	switch op.Op {
	case token.QUO:
		f.refuse("Call", "complex division calls the runtime")
	case token.ADD, token.SUB:
		return []ir.Value{f.floatBinary(op.Op, x[0], y[0], op), f.floatBinary(op.Op, x[1], y[1], op)}
	}
	half, source := x[0].Type(), op
	if half == ir.F32 {
		source = nil // the wider products are exact, so fusing them changes nothing
	}
	as := func(t ir.Type, v ir.Value) ir.Value { return f.convertScalar(v, t, true, true) }
	times := func(a, b ir.Value) ir.Value { return f.floatBinary(token.MUL, as(ir.F64, a), as(ir.F64, b), source) }
	re := f.floatBinary(token.SUB, times(x[0], y[0]), times(x[1], y[1]), source)
	im := f.floatBinary(token.ADD, times(x[0], y[1]), times(x[1], y[0]), source)
	return []ir.Value{as(half, re), as(half, im)}
}

// shift defines every count, where the IR leaves one of the width or more undefined. It uses a mask, as the compiler
// does: a select could become a branch on the count.
func (f *function) shift(op *ssa.BinOp, x, count ir.Value) ir.Value {
	if isSigned(op.Y.Type()) {
		f.require(f.b.ICmp(ir.SGE, count, ir.Zero(count.Type())))
	}
	t := x.Type()
	last := int64(t.Bits() - 1)
	within := f.b.IntCast(f.b.ICmp(ir.ULE, count, ir.Int(count.Type(), last)), t, true)
	count = f.b.IntCast(count, t, false)
	if op.Op == token.SHR && isSigned(op.X.Type()) {
		return f.b.AShr(x, f.b.And(f.b.Or(count, f.b.Not(within)), ir.Int(t, last)))
	}
	shifted := f.b.Binary(choose(op.Op == token.SHL, ir.OpShl, ir.OpLShr), 0, x, f.b.And(count, ir.Int(t, last)))
	return f.b.And(shifted, within)
}

// divide wraps the least integer divided by -1, which the IR leaves undefined.
func (f *function) divide(op token.Token, x, y ir.Value, signed bool) ir.Value {
	t := x.Type()
	f.require(f.b.ICmp(ir.NE, y, ir.Zero(t)))
	if !signed {
		return f.b.Binary(choose(op == token.QUO, ir.OpUDiv, ir.OpURem), 0, x, y)
	}
	minusOne := f.b.ICmp(ir.EQ, y, ir.Int(t, -1))
	y = f.b.Select(minusOne, ir.Int(t, 1), y)
	if op == token.REM {
		return f.b.SRem(x, y)
	}
	if minusOne == ir.Value(ir.Bool(false)) {
		return f.b.SDiv(x, y)
	}
	return f.b.Select(minusOne, f.b.Neg(x), f.b.SDiv(x, y))
}
