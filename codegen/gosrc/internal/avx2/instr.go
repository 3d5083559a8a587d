package avx2

import (
	"slices"
	"strings"

	"github.com/facet/facet/ir"
)

// Supports reports whether Compile can translate in.
func Supports(in *ir.Instr) bool {
	args := in.Args()
	if in.Op == ir.OpCall || in.Op == ir.OpShuffleVector {
		args = args[:len(args)-1] // without the callee or the lanes to pick
	}
	if in.Type() != ir.Void && !fits(in.Type()) || slices.ContainsFunc(args, func(v ir.Value) bool { return !isOperand(v) }) {
		return false
	}
	isMask := func(t ir.Type) bool { return t.IsVector() && t.Elem() == ir.I1 }
	switch in.Op {
	case ir.OpFRem, ir.OpIntToPtr, ir.OpPtrToInt, ir.OpAddrSpaceCast:
		return false
	case ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem, ir.OpShl, ir.OpLShr, ir.OpAShr:
		return in.Type().Scalar() != ir.I1
	case ir.OpBitcast:
		return !isMask(in.Type()) && (!isMask(args[0].Type()) || in.Type().IsInt())
	case ir.OpLoad:
		return !isMask(in.Type())
	case ir.OpStore: // a pointer would need the collector's write barrier
		return !isMask(args[0].Type()) && !args[0].Type().IsPtr()
	case ir.OpExtractElement, ir.OpInsertElement:
		lane, ok := ir.AsInt(args[len(args)-1])
		if !ok {
			return in.Op == ir.OpExtractElement
		}
		return uint64(lane) < uint64(args[0].Type().Len())
	case ir.OpGEP:
		return in.ElemType == ir.I8 && len(args) == 2 && args[1].Type() == ir.I64
	case ir.OpCall:
		return supportsIntrinsic(in.Intrinsic().String(), in.Type(), args)
	case ir.OpFNeg, ir.OpFreeze, ir.OpICmp, ir.OpFCmp, ir.OpSelect, ir.OpShuffleVector, ir.OpPhi, ir.OpBr, ir.OpCondBr:
		return true
	}
	return in.Op.IsBinary() || in.Op.IsCast()
}

func isOperand(v ir.Value) bool {
	k, isConst := v.(*ir.Const)
	return fits(v.Type()) && (!isConst || hasKnownBits(k))
}

// hasKnownBits is false for a constant that holds an address.
func hasKnownBits(k *ir.Const) bool {
	if k.Kind() != ir.ConstAggregate {
		return k.Kind() == ir.ConstInt || k.Kind() == ir.ConstFloat || k.IsZero() || k.IsUndef()
	}
	return !slices.ContainsFunc(k.Elems(), func(v ir.Value) bool {
		lane, isConst := v.(*ir.Const)
		return !isConst || !hasKnownBits(lane)
	})
}

func fits(t ir.Type) bool {
	if n := t.Len(); t.IsVector() && (n < 2 || n > 32 || n&(n-1) != 0 || t.Elem().IsPtr() || t.Bits() > 256) {
		return false
	}
	return slices.Contains([]ir.Type{ir.I1, ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64, ir.Ptr}, t.Scalar())
}

func supportsIntrinsic(name string, t ir.Type, args []ir.Value) bool {
	switch name {
	case "masked.store":
		t = args[0].Type()
	case "masked.load", "abs", "ctpop", "ctlz", "cttz", "bswap", "fshl", "fshr", "uadd.sat", "usub.sat", "fmuladd", "fma",
		"sqrt", "fabs", "copysign", "floor", "ceil", "trunc", "rint", "nearbyint", "roundeven", "round":
	default:
		_, ok := combiner(strings.TrimPrefix(name, "vector.reduce."))
		return ok
	}
	return t.Scalar() != ir.I1
}

func (c *compiler) instr(in *ir.Instr) value {
	if in.Op.IsBinary() {
		return c.binary(in.Op, c.use(in.Arg(0)), c.use(in.Arg(1)))
	}
	if in.Op == ir.OpBitcast && shapeOf(in.Arg(0).Type()).isMask() {
		return c.maskBits(c.computed(unpadded(in.Arg(0)))).with(shapeOf(in.Type()))
	}
	if in.Op.IsCast() {
		return c.settled(c.convert(in.Op, c.use(in.Arg(0)), shapeOf(in.Type())))
	}
	switch in.Op {
	case ir.OpFNeg:
		return c.negate(c.use(in.Arg(0)))
	case ir.OpFreeze:
		return c.computed(in.Arg(0))
	case ir.OpICmp, ir.OpFCmp:
		return c.compare(in.Pred, c.use(in.Arg(0)), c.use(in.Arg(1)))
	case ir.OpSelect:
		x, y := c.use(in.Arg(1)), c.use(in.Arg(2))
		if x.isGeneral() {
			test, cond := c.condition(in.Arg(0), in.Block())
			return c.moveIf(test, cond, x, y)
		}
		return c.choose(c.computed(in.Arg(0)), x, y)
	case ir.OpGEP:
		return c.binary(ir.OpAdd, c.use(in.Arg(0)), c.use(in.Arg(1)))
	case ir.OpExtractElement:
		lane, isConstant := ir.AsInt(in.Arg(1))
		if !isConstant {
			return c.extractAt(c.computed(in.Arg(0)), c.computed(in.Arg(1)))
		}
		return c.extract(c.computed(in.Arg(0)), int(lane))
	case ir.OpInsertElement:
		return c.insertChain(in)
	case ir.OpShuffleVector:
		if x := splatOf(in); x != nil {
			if load := c.waitingLoad(x); load != nil {
				return c.broadcast(c.inMemory(load), shapeOf(in.Type()))
			}
			return c.broadcast(c.computed(x), shapeOf(in.Type()))
		}
		return c.shuffle(c.computed(in.Arg(0)), c.computed(in.Arg(1)), in.Mask())
	case ir.OpLoad:
		return c.inRegister(c.inMemory(in))
	case ir.OpStore:
		c.store(c.computed(in.Arg(0)), c.address(in.Addr(), in.Block()))
		return value{}
	default:
		return c.intrinsic(in)
	}
}

func (c *compiler) intrinsic(in *ir.Instr) value {
	name, args := in.Intrinsic().String(), in.CallArgs()
	last := len(args) - 1
	switch name {
	case "masked.load":
		return c.maskedLoad(c.address(args[0], in.Block()), c.computed(args[last-1]), c.computed(args[last]))
	case "masked.store":
		c.maskedStore(c.computed(args[0]), c.address(args[1], in.Block()), c.computed(args[last]))
		return value{}
	case "fmuladd", "fma":
		return c.fusedMultiplyAdd(c.use(args[0]), c.use(args[1]), c.computed(args[2]))
	}
	x := make([]value, len(args))
	for i, arg := range args {
		x[i] = c.computed(arg)
	}
	if op, ok := strings.CutPrefix(name, "vector.reduce."); ok {
		return c.reduce(op, x)
	}
	if combine, ok := combiner(name); ok {
		return combine(c, x[0], x[1])
	}
	if x[0].kind == float {
		return c.floatIntrinsic(name, x)
	}
	return c.integerIntrinsic(name, x)
}

// combiner returns the operation of a reduction, or of a minimum or maximum intrinsic, with the given name.
func combiner(name string) (func(c *compiler, x, y value) value, bool) {
	switch name {
	case "smin", "smax", "umin", "umax":
		return func(c *compiler, x, y value) value { return c.extreme(name, x, y) }, true
	case "minimum", "fminimum":
		return (*compiler).minimum, true
	case "maximum", "fmaximum":
		return func(c *compiler, x, y value) value { return c.negate(c.minimum(c.negate(x), c.negate(y))) }, true
	case "minnum", "fmin":
		return func(c *compiler, x, y value) value { return c.preferNumber("VMIN", x, y) }, true
	case "maxnum", "fmax":
		return func(c *compiler, x, y value) value { return c.preferNumber("VMAX", x, y) }, true
	}
	for _, op := range []ir.Op{ir.OpAdd, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpFAdd, ir.OpFMul} {
		if op.String() == name {
			return func(c *compiler, x, y value) value { return c.binary(op, x, y) }, true
		}
	}
	return nil, false
}

func (c *compiler) binary(op ir.Op, x, y value) value {
	switch {
	case op >= ir.OpFAdd:
		return c.floatBinary(op, x, y)
	case op >= ir.OpUDiv && op <= ir.OpSRem:
		return c.divide(op, c.settled(x), c.settled(y))
	case x.isGeneral():
		return c.scalarBinary(op, x, y)
	}
	return c.vectorBinary(op, x, y)
}

// binaryK is binary with a constant.
func (c *compiler) binaryK(op ir.Op, x value, k int64) value {
	return c.binary(op, x, splat(x.shape, k))
}

func (c *compiler) compare(p ir.Pred, x, y value) value {
	switch {
	case x.kind == float:
		return c.floatCompare(p, x, y)
	case x.isVector():
		return c.vectorCompare(p, x, y)
	}
	return c.flagValue(c.scalarCompare(p, x, y))
}
