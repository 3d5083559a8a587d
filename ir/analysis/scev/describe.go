package scev

import (
	"math/bits"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// models reports whether in is worth looking into.
func (a *Analysis) models(in *ir.Instr) bool {
	narrow := func(v ir.Value) bool { return v.Type().IsPtr() || v.Type().IsInt() && v.Type().Bits() <= 64 }
	switch in.Op {
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpPtrToInt:
		return narrow(in) && narrow(in.Arg(0))
	case ir.OpGEP, ir.OpPhi:
		return narrow(in)
	case ir.OpCall:
		switch in.Intrinsic() {
		case intrinsic.SMin, intrinsic.SMax, intrinsic.UMin, intrinsic.UMax, intrinsic.USubSat, intrinsic.Abs:
			return narrow(in)
		}
	}
	return in.Op >= ir.OpAdd && in.Op <= ir.OpXor && narrow(in)
}

// operands returns the values that describe needs for in.
func (a *Analysis) operands(in *ir.Instr) []ir.Value {
	if in.Op != ir.OpPhi {
		return in.Args()
	}
	if a.loops.IsHeader(in.Block()) {
		return a.chainOf(in).operands()
	}
	return in.Args()
}

// describe returns the zero form if it cannot see through in.
func (a *Analysis) describe(in *ir.Instr) form {
	switch in.Op {
	case ir.OpPhi:
		return a.phi(in)
	case ir.OpGEP:
		return a.address(in.Args(), in.ElemType, in.Flags)
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpOr:
		return a.arithmetic(in)
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpPtrToInt:
		return a.cast(in)
	case ir.OpCall:
		return a.intrinsic(in)
	case ir.OpAnd:
		return a.mask(in)
	case ir.OpXor:
		if c, _ := ir.AsInt(in.Arg(1)); c == -1 {
			return form{modular: a.sub(a.constant(-1), a.modular(in.Arg(0))), signed: a.sub(a.constant(-1), a.form(in.Arg(0)).signed)}
		}
		return form{}
	}
	return a.quotient(in)
}

// exact returns the form of a value of which one reading is e.
func (a *Analysis) exact(reading atomKind, in *ir.Instr, e *Expr) form {
	if reading == asSigned {
		return form{modular: a.unwrap(e, a.bits(in)), signed: e}
	}
	return form{modular: a.unwrap(e, a.bits(in)), unsigned: e}
}

func (a *Analysis) arithmetic(in *ir.Instr) form {
	x, y, flags := in.Arg(0), in.Arg(1), in.Flags
	combine := a.add
	switch in.Op {
	case ir.OpSub:
		combine = a.sub
	case ir.OpMul:
		combine = a.mul
	case ir.OpShl:
		factor, ok := powerOfTwo(y)
		if !ok {
			return form{}
		}
		combine = func(x, _ *Expr) *Expr { return a.scale(x, factor) }
	case ir.OpOr:
		if !flags.Has(ir.Disjoint) && !a.fitsBelow(y, x) {
			return form{}
		}
		flags = ir.NSW | ir.NUW
	}
	flags |= a.guardedFlags(in)
	f := form{modular: combine(a.modular(x), a.modular(y))}
	if flags.Has(ir.NSW) {
		f.signed = combine(a.read(asSigned, x), a.read(asSigned, y))
	}
	if flags.Has(ir.NUW) {
		f.unsigned = combine(a.read(asUnsigned, x), a.read(asUnsigned, y))
	}
	return f
}

// powerOfTwo returns 2 to the power of a constant shift.
func powerOfTwo(shift ir.Value) (int64, bool) {
	n, ok := ir.AsInt(shift)
	if !ok || n < 0 || n >= int64(min(shift.Type().Bits(), 63)) {
		return 0, false
	}
	return 1 << n, true
}

// fitsBelow reports whether low is a constant whose bits are all zero in v.
func (a *Analysis) fitsBelow(low, v ir.Value) bool {
	c, ok := ir.AsInt(low)
	if !ok || c < 0 || c >= 1<<31 {
		return false
	}
	e, unit := a.modular(v), int64(1)<<bits.Len64(uint64(c))
	return e.constant%unit == 0 && a.divideTerms(e, unit) != nil
}

func (a *Analysis) cast(in *ir.Instr) form {
	x := in.Arg(0)
	switch {
	case in.Op == ir.OpSExt, in.Op == ir.OpZExt && in.Flags.Has(ir.NonNeg):
		f := a.exact(asSigned, in, a.read(asSigned, x))
		if in.Op == ir.OpZExt {
			f.unsigned = f.signed
		}
		return f
	case a.bits(in) > a.bits(x):
		e := a.read(asUnsigned, x)
		return form{modular: e, signed: e, unsigned: e}
	}
	f := form{modular: a.unwrap(a.modular(x), a.bits(in))}
	if in.Flags.Has(ir.NSW) {
		f.signed = a.read(asSigned, x)
	}
	if in.Flags.Has(ir.NUW) {
		f.unsigned = a.read(asUnsigned, x)
	}
	return f
}

func (a *Analysis) quotient(in *ir.Instr) form {
	reading, kind := asUnsigned, floorDiv
	switch in.Op {
	case ir.OpURem:
		kind = floorMod
	case ir.OpSDiv:
		reading, kind = asSigned, truncDiv
	case ir.OpSRem:
		reading, kind = asSigned, truncRem
	case ir.OpAShr:
		reading = asSigned
	}
	x, y := a.read(reading, in.Arg(0)), a.read(reading, in.Arg(1))
	if in.Op == ir.OpAShr || in.Op == ir.OpLShr {
		factor, ok := powerOfTwo(in.Arg(1))
		if !ok {
			return form{}
		}
		// Shifting left and back extends the low bits.
		if low := a.modular(in.Arg(0)); x.wraps > 0 && low.constant%factor == 0 && a.divideTerms(low, factor) != nil {
			width := a.bits(in) - bits.TrailingZeros64(uint64(factor))
			return a.exact(reading, in, a.wrap(reading, width, a.divideTerms(low, factor)))
		}
		y = a.constant(factor)
	}
	return a.exact(reading, in, a.binary(kind, x, y))
}

// mask describes x & c where the bits of c are one run.
func (a *Analysis) mask(in *ir.Instr) form {
	c, ok := ir.AsInt(in.Arg(1))
	low := c & -c
	high, fits := num.Add(c, low)
	if !ok || low <= 0 || !fits || high&(high-1) != 0 {
		return form{}
	}
	x := a.modular(in.Arg(0))
	if high == 0 { // the run reaches the sign bit, so this rounds down
		roundDown := func(e *Expr) *Expr { return a.scale(a.divide(floorDiv, e, low), low) }
		f := a.form(in.Arg(0))
		return form{modular: roundDown(x), signed: roundDown(f.signed), unsigned: roundDown(f.unsigned)}
	}
	e := a.scale(a.divide(floorDiv, a.divide(floorMod, x, high), low), low)
	return form{modular: e, signed: e, unsigned: e}
}

func (a *Analysis) intrinsic(call *ir.Instr) form {
	name, reading := call.Intrinsic(), asUnsigned
	if name == intrinsic.SMin || name == intrinsic.SMax || name == intrinsic.Abs {
		reading = asSigned
	}
	x, y := a.read(reading, call.Arg(0)), a.read(reading, call.Arg(1))
	switch name {
	case intrinsic.Abs: // of the least integer, it is right only when read as unsigned
		return a.exact(asUnsigned, call, a.binary(maxOf, x, a.scale(x, -1)))
	case intrinsic.USubSat:
		return a.exact(asUnsigned, call, a.binary(maxOf, a.sub(x, y), a.constant(0)))
	case intrinsic.SMin, intrinsic.UMin:
		return a.exact(reading, call, a.binary(minOf, x, y))
	}
	return a.exact(reading, call, a.binary(maxOf, x, y))
}

// address describes a getelementptr.
func (a *Analysis) address(args []ir.Value, t ir.Type, flags ir.Flags) form {
	f, offset := a.form(args[0]), a.offset(args, t)
	sum := form{modular: a.add(f.modular, offset.modular), base: f.base}
	if flags&(ir.InBounds|ir.NUSW) != 0 {
		sum.signed = a.add(f.signed, offset.signed)
	}
	return sum
}

// offset returns the bytes that a getelementptr adds. The signed reading presumes no overflow.
func (a *Analysis) offset(args []ir.Value, t ir.Type) form {
	sum := form{modular: a.constant(0), signed: a.constant(0)}
	width := a.bits(args[0])
	for i, index := range args[1:] {
		var bytes *Expr
		if field, _ := ir.AsInt(index); i > 0 && t.Kind() == ir.KindStruct {
			bytes, t = a.constant(a.layout.FieldOffset(t, int(field))), t.Member(int(field))
		} else {
			if i > 0 {
				t = t.Elem()
			}
			if a.layout.SizeOf(t) == 0 && t.Kind() != ir.KindArray || a.bits(index) > width {
				return form{}
			}
			bytes = a.scale(a.read(asSigned, index), a.layout.SizeOf(t))
		}
		sum.modular, sum.signed = a.add(sum.modular, a.unwrap(bytes, width)), a.add(sum.signed, bytes)
	}
	return sum
}
