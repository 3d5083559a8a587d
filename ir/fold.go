package ir

import "slices"

// Fold returns a constant or an existing value that equals the instruction, or nil. It knows integer arithmetic on
// constants and the identities of one operation, and never folds floating-point arithmetic.
func (in *Instr) Fold() Value { return fold(in.Op, in.Pred, in.typ, in.args) }

func fold(op Op, pred Pred, t Type, args []Value) Value {
	switch {
	case slices.ContainsFunc(args, isUnusable):
	case op >= OpAdd && op <= OpXor:
		if t.IsInt() && t.Bits() <= 64 && args[0].Type() == t && args[1].Type() == t {
			return foldArithmetic(op, t, args[0], args[1])
		}
		if op >= OpShl && op <= OpAShr && t.IsVector() && args[0].Type() == t && args[1] == Value(Zero(t)) {
			return args[0]
		}
	case op.IsCast():
		return foldCast(op, t, args[0])
	case op == OpICmp:
		if xt := args[0].Type(); t == I1 && xt == args[1].Type() && xt.Bits() <= 64 && !xt.IsFloat() {
			return foldCompare(pred, args[0], args[1])
		}
	case op == OpSelect && args[1].Type() == args[2].Type():
		switch {
		case args[0] == Value(Bool(true)) || args[1] == args[2]:
			return args[1]
		case args[0] == Value(Bool(false)):
			return args[2]
		case args[1] == Value(Bool(true)) && args[2] == Value(Bool(false)) && args[0].Type() == I1:
			return args[0]
		}
	case op == OpGEP && t == args[0].Type() && t.IsPtr():
		for _, index := range args[1:] {
			if v, ok := AsInt(index); !ok || v != 0 {
				return nil
			}
		}
		return args[0]
	}
	return nil
}

// isUnusable reports whether an operand is a mistake, which folding must not hide.
func isUnusable(v Value) bool {
	c, isConst := v.(*Const)
	return isNil(v) || isConst && c.faulty
}

func intConst(v Value) *Const {
	if c, ok := v.(*Const); ok && c.kind == ConstInt {
		return c
	}
	return nil
}

func foldArithmetic(op Op, t Type, x, y Value) Value {
	cx, cy := intConst(x), intConst(y)
	if cx != nil && cy != nil {
		if v, ok := evaluate(op, cx, cy); ok {
			return Int(t, v)
		}
		return nil
	}
	if cx != nil && op.IsCommutative() {
		x, y, cy = y, x, cx
	}
	switch {
	case x == y && (op == OpSub || op == OpXor):
		return Int(t, 0)
	case x == y && (op == OpAnd || op == OpOr):
		return x
	case cy == nil:
	case cy.IsZero() && (op == OpMul || op == OpAnd), cy.Int() == -1 && op == OpOr:
		return y
	case cy.IsZero() && (op < OpUDiv || op > OpSRem), cy.Int() == -1 && op == OpAnd:
		return x
	case cy.Int() == 1 && (op == OpMul || op == OpUDiv || op == OpSDiv):
		return x
	case cy.Int() == 1 && (op == OpURem || op == OpSRem):
		return Int(t, 0)
	}
	return nil
}

// evaluate declines what is undefined, or may be.
func evaluate(op Op, x, y *Const) (int64, bool) {
	a, b := x.Int(), y.Int()
	switch {
	case op.IsDivision() && b == 0,
		(op == OpSDiv || op == OpSRem) && b == -1 && a == -1<<(x.typ.Bits()-1),
		op >= OpShl && op <= OpAShr && y.Uint() >= uint64(x.typ.Bits()):
		return 0, false
	}
	switch op {
	case OpAdd:
		return a + b, true
	case OpSub:
		return a - b, true
	case OpMul:
		return a * b, true
	case OpUDiv:
		return int64(x.Uint() / y.Uint()), true
	case OpSDiv:
		return a / b, true
	case OpURem:
		return int64(x.Uint() % y.Uint()), true
	case OpSRem:
		return a % b, true
	case OpShl:
		return a << y.Uint(), true
	case OpLShr:
		return int64(x.Uint() >> y.Uint()), true
	case OpAShr:
		return a >> y.Uint(), true
	case OpAnd:
		return a & b, true
	case OpOr:
		return a | b, true
	}
	return a ^ b, true
}

func foldCast(op Op, t Type, x Value) Value {
	if x.Type() == t && (op <= OpFPExt || op == OpBitcast) {
		return x
	}
	c := intConst(x)
	if c == nil || c.typ.Bits() > 64 || t.Bits() > 64 {
		return nil
	}
	switch {
	case t.IsInt() && (op == OpTrunc || op == OpSExt):
		return Int(t, c.Int())
	case t.IsInt() && op == OpZExt:
		return Int(t, int64(c.Uint()))
	case t == F64 && op == OpSIToFP:
		return Float(t, float64(c.Int()))
	case t == F32 && op == OpSIToFP:
		return Float(t, float64(float32(c.Int())))
	}
	return nil
}

func foldCompare(p Pred, x, y Value) Value {
	cx, cy := intConst(x), intConst(y)
	if p < EQ || p > SLE || x != y && (cx == nil || cy == nil) {
		return nil
	}
	less := x != y && (p.IsSigned() && cx.Int() < cy.Int() || !p.IsSigned() && cx.Uint() < cy.Uint())
	switch p {
	case EQ:
		return Bool(x == y)
	case NE:
		return Bool(x != y)
	case ULT, SLT:
		return Bool(less)
	case ULE, SLE:
		return Bool(less || x == y)
	case UGE, SGE:
		return Bool(!less)
	}
	return Bool(!less && x != y)
}
