package scev

import (
	"math/bits"
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// arithmetic describes the result of a cast, a binary operation or an address computation.
func (ev *Evaluator) arithmetic(in *ir.Instr, at *flow.Node) *Value {
	switch {
	case in.Op == ir.OpGEP:
		return ev.address(in.ElemType, in.Args(), at)
	case in.Op == ir.OpZExt && in.Arg(0).Type() == ir.I1:
		t := ev.Condition(in.Arg(0), true, at, false)
		return with(ev.choose(t.Cond, ev.value(ir.Int(in.Type(), 1)), ev.value(ir.Int(in.Type(), 0))), t.Needs)
	case in.Type() == ir.I1:
		return nil
	case in.Op.IsCast() || in.Op == ir.OpFreeze:
		if x := ev.ValueAt(in.Arg(0), at); x != nil {
			return ev.cast(in, x)
		}
	case in.Op.IsBinary():
		if x := ev.ValueAt(in.Arg(0), at); x != nil {
			if y := ev.ValueAt(in.Arg(1), at); y != nil {
				return ev.binary(in, x, y, at)
			}
		}
	}
	return nil
}

func isData(x *Value) bool { return x.Poly.Traits()&sym.FromData != 0 }

func (ev *Evaluator) cast(in *ir.Instr, x *Value) *Value {
	width := in.Arg(0).Type().Bits()
	switch in.Op {
	case ir.OpFreeze:
		return &Value{Base: x.Base, Poly: x.Poly, Needs: x.Needs}
	case ir.OpTrunc:
		return &Value{
			Poly: x.Poly, Needs: x.Needs,
			signed: x.signed && in.Flags.Has(ir.NSW), unsigned: x.unsigned && in.Flags.Has(ir.NUW),
		}
	case ir.OpSExt:
		if width == 1 {
			return nil
		}
		x = asSigned(x, width)
		return &Value{Poly: x.Poly, Needs: x.Needs, signed: true, unsigned: x.unsigned}
	case ir.OpZExt:
		nonNegative := in.Flags.Has(ir.NonNeg)
		if ev.options.NoUnsigned && !nonNegative || !x.unsigned && width <= 16 && x.Poly.Traits()&sym.Loaded != 0 {
			return nil
		}
		if !nonNegative || !x.signed {
			x = asUnsigned(x, width)
		}
		return &Value{Poly: x.Poly, Needs: x.Needs, signed: true, unsigned: true}
	}
	return nil
}

func (ev *Evaluator) binary(in *ir.Instr, x, y *Value, at *flow.Node) *Value {
	// Sums and products keep congruence. Their result is exact too if the flags rule out wrapping.
	ring := func(p sym.Poly, flags ir.Flags) *Value {
		return &Value{
			Poly: p, Needs: Union(x.Needs, y.Needs),
			signed: x.signed && y.signed && flags.Has(ir.NSW), unsigned: x.unsigned && y.unsigned && flags.Has(ir.NUW),
		}
	}
	// A constant that comes out of arithmetic is only congruent to the operand.
	excess := 64 - in.Type().Bits()
	c := y.Poly.Const << excess >> excess
	isConst := y.Poly.IsConst()
	switch in.Op {
	case ir.OpAdd:
		return ring(x.Poly.Add(y.Poly), in.Flags)
	case ir.OpSub:
		return ring(x.Poly.Sub(y.Poly), in.Flags)
	case ir.OpMul:
		if p, ok := ev.times(x.Poly, y.Poly); ok {
			return ring(p, in.Flags)
		}
	case ir.OpShl:
		if isConst && c >= 0 && c <= 40 {
			if p, ok := ev.times(x.Poly, sym.Const(1<<c)); ok {
				return ring(p, in.Flags)
			}
		}
	case ir.OpOr:
		if in.Flags.Has(ir.Disjoint) || isConst && c >= 0 && bits.Len64(uint64(c)) <= alignment(x.Poly) {
			return ring(x.Poly.Add(y.Poly), ir.NSW|ir.NUW)
		}
	case ir.OpXor:
		if y.Poly.Is(-1) {
			return ring(x.Poly.Neg().Plus(-1), ir.NSW) // ~x is -x - 1
		}
		if y.Poly.Is(1) && !isData(x) {
			// x ^ 1 is x + 1 for an even x, and x - 1 for an odd one.
			return ring(x.Poly.Plus(1).AddScaled(-2, ev.Mod(x.Poly, 2)), ir.NSW|ir.NUW)
		}
	case ir.OpAnd:
		if isConst && !isData(x) {
			return with(ev.mask(x, c), y.Needs)
		}
	default:
		if quotient := ev.divideEvenly(in, x, at); quotient != nil {
			return quotient
		}
		if isConst {
			return with(ev.divide(in, x, c), y.Needs)
		}
		if in.Op == ir.OpSRem || in.Op == ir.OpURem && !ev.options.NoUnsigned {
			if size := ev.ValueAt(ev.positiveDivisor(in.Arg(1)), at); size != nil && ev.wrapsAround(x.Poly, size.Poly, at) {
				return ev.wrapAround(in, x, size)
			}
		}
	}
	return nil
}

// alignment counts the low bits of p that are always zero.
func alignment(p sym.Poly) int { return bits.TrailingZeros64(uint64(p.CommonFactor())) }

// times returns p·q, and whether that is small enough to go on with.
func (ev *Evaluator) times(p, q sym.Poly) (sym.Poly, bool) {
	if bits.Len64(uint64(p.Magnitude()))+bits.Len64(uint64(q.Magnitude())) > 56 || len(p.Terms)*len(q.Terms) > 64 {
		return sym.Poly{}, false
	}
	for _, factor := range [...]sym.Poly{p, q} {
		if !factor.IsConst() && !factor.Varies() && (p.Varies() || q.Varies()) {
			ev.NoteStride(factor)
		}
	}
	product := ev.Mul(p, q)
	const maxDegree = 8
	return product, !slices.ContainsFunc(product.Terms, func(t sym.Term) bool { return len(t.Atom.Factors) > maxDegree })
}

// mask describes x & c where the set bits of c are contiguous. Those from 2^a up to but excluding 2^b leave
// 2^a·floor(x/2^a) - 2^b·floor(x/2^b), so x & 12 is 4·floor(x/4) - 16·floor(x/16). A negative c has no second term.
func (ev *Evaluator) mask(x *Value, c int64) *Value {
	low := c & -c
	if c == 0 || c > 0 && (c+low)&(c+low-1) != 0 || c < 0 && c != -low {
		return nil
	}
	if c < 0 {
		return &Value{Poly: ev.Div(x.Poly, low).Scale(low), Needs: x.Needs, signed: x.signed, unsigned: x.unsigned}
	}
	// A mask this wide narrows an index, which is then assumed to fit, as when it is cast.
	if top := c + low; top >= 1<<31 {
		x = within(x, interval.Of(0, top-1))
		return &Value{Poly: ev.Div(x.Poly, low).Scale(low), Needs: x.Needs, signed: true, unsigned: true}
	}
	kept := ev.Div(x.Poly, low).Scale(low).AddScaled(-(c + low), ev.Div(x.Poly, c+low))
	return &Value{Poly: kept, Needs: x.Needs, signed: true, unsigned: true}
}

// divide describes a division, remainder or right shift by the constant c.
func (ev *Evaluator) divide(in *ir.Instr, x *Value, c int64) *Value {
	width := in.Type().Bits()
	if in.Op == ir.OpAShr || in.Op == ir.OpLShr {
		if c < 0 || c > 40 || c >= int64(width) {
			return nil
		}
		c = 1 << c
	}
	switch in.Op {
	case ir.OpAShr:
		x = asSigned(x, width)
		return &Value{Poly: ev.Div(x.Poly, c), Needs: x.Needs, signed: true, unsigned: x.unsigned}
	case ir.OpLShr, ir.OpUDiv, ir.OpURem:
		if c <= 0 || ev.options.NoUnsigned || isData(x) && (in.Op == ir.OpURem || !x.unsigned) {
			return nil
		}
		x = asUnsigned(x, width)
		if in.Op == ir.OpURem {
			return &Value{Poly: ev.Mod(x.Poly, c), Needs: x.Needs, signed: true, unsigned: true}
		}
		return &Value{Poly: ev.Div(x.Poly, c), Needs: x.Needs, signed: c > 1, unsigned: true}
	case ir.OpSDiv, ir.OpSRem:
		if c == 0 || c == -1 {
			return nil
		}
		x = asSigned(x, width)
		d := num.Abs(c)
		quotient := ev.Div(x.Poly, d)
		if !x.unsigned && !x.Poly.NonNegative() && !in.Flags.Has(ir.Exact) {
			// The instruction rounds towards zero, which for a negative x is up.
			quotient = ev.Select(ev.GE(x.Poly), quotient, ev.Div(x.Poly.Plus(d-1), d))
		}
		if in.Op == ir.OpSRem {
			return &Value{Poly: x.Poly.AddScaled(-d, quotient), Needs: x.Needs, signed: true}
		}
		return &Value{Poly: quotient.Scale(c / d), Needs: x.Needs, signed: true}
	}
	return nil
}

// positiveDivisor returns a value that equals v if it is positive. It looks through the select
// with which a front end keeps -1 out of a division.
func (ev *Evaluator) positiveDivisor(v ir.Value) ir.Value {
	if choice := ir.AsInstr(v, ir.OpSelect); choice != nil && ev.mayFollow(choice) {
		test := ir.AsInstr(choice.Arg(0), ir.OpICmp)
		if test != nil && test.Pred == ir.EQ && test.Arg(0) == choice.Arg(2) && test.Arg(1) == ir.Value(ir.Int(v.Type(), -1)) {
			return choice.Arg(2)
		}
	}
	return v
}

// wrapsAround reports whether x % size looks like a periodic boundary: x follows a counter that
// runs up to about size.
func (ev *Evaluator) wrapsAround(x, size sym.Poly, at *flow.Node) bool {
	isSize := func(v ir.Value) bool {
		if ev.Invariant(v) == nil {
			return false
		}
		limit := ev.ValueAt(v, at)
		return limit != nil && limit.Poly.Parallel(size)
	}
	if size.Varies() || x.Traits()&sym.NotAffine != 0 {
		return false
	}
	for l := at.Loop; !l.IsRoot(); l = l.Parent {
		for _, exit := range l.Exits {
			if term := exit.Preds[0].Origin.Term(); term.Op == ir.OpCondBr && x.Involves(l.Dim) {
				if test := ir.AsInstr(term.Arg(0), ir.OpICmp); test != nil && slices.ContainsFunc(test.Args(), isSize) {
					return true
				}
			}
		}
	}
	return false
}

// wrapAround describes x % size, given that -size < x < 3*size, as in (i + size + 1) % size.
func (ev *Evaluator) wrapAround(in *ir.Instr, x, size *Value) *Value {
	width := in.Type().Bits()
	x = asSigned(x, width)
	size = asSigned(size, width)
	if in.Op == ir.OpURem {
		x = asUnsigned(x, width)
	}
	p, s := x.Poly, size.Poly
	needs := Union(Union(x.Needs, size.Needs), []*Need{nonNegative(p.Add(s).Plus(-1)), nonNegative(s.Scale(3).Sub(p).Plus(-1))})
	once := p.Sub(s)
	twice := p.AddScaled(-2, s)
	remainder := ev.Select(ev.GE(once), ev.Select(ev.GE(twice), twice, once), p)
	return &Value{Poly: remainder, Needs: needs, signed: true, unsigned: x.unsigned}
}

func (ev *Evaluator) intrinsic(call *ir.Instr, at *flow.Node) *Value {
	name := call.Intrinsic()
	width := call.Type().Bits()
	read := asSigned
	switch name {
	case intrinsic.SMin, intrinsic.SMax, intrinsic.Abs:
	case intrinsic.UMin, intrinsic.UMax, intrinsic.USubSat:
		if ev.options.NoUnsigned {
			return nil
		}
		read = asUnsigned
	default:
		return nil
	}
	x := read(ev.ValueAt(call.Arg(0), at), width)
	if x == nil {
		return nil
	}
	if name == intrinsic.Abs {
		return &Value{Poly: ev.Max(x.Poly, x.Poly.Neg()), Needs: x.Needs, unsigned: true}
	}
	y := read(ev.ValueAt(call.Arg(1), at), width)
	if y == nil {
		return nil
	}
	result := &Value{Needs: Union(x.Needs, y.Needs), signed: x.signed && y.signed, unsigned: x.unsigned && y.unsigned}
	switch name {
	case intrinsic.SMin, intrinsic.UMin:
		result.Poly = ev.Min(x.Poly, y.Poly)
	case intrinsic.USubSat:
		result.Poly = ev.Max(x.Poly.Sub(y.Poly), sym.Const(0))
	default:
		result.Poly = ev.Max(x.Poly, y.Poly)
	}
	return result
}

// address describes a getelementptr, whose operands are args.
func (ev *Evaluator) address(elem ir.Type, args []ir.Value, at *flow.Node) *Value {
	base := ev.ValueAt(args[0], at)
	if base == nil {
		return nil
	}
	result := &Value{Base: base.Base, Poly: base.Poly, Needs: base.Needs}
	layout := ev.layout()
	for i, arg := range args[1:] {
		if i > 0 && elem.Kind() == ir.KindStruct {
			field, _ := ir.AsInt(arg)
			result.Poly = result.Poly.Plus(layout.FieldOffset(elem, int(field)))
			elem = elem.Fields()[field]
			continue
		}
		if i > 0 {
			elem = elem.Elem()
		}
		index := ev.ValueAt(arg, at)
		if width := arg.Type().Bits(); width < 64 {
			index = asSigned(index, width)
		}
		if index == nil || elem.Kind() == ir.KindOther {
			return nil
		}
		offset, ok := ev.times(index.Poly, sym.Const(layout.SizeOf(elem)))
		if !ok {
			return nil
		}
		result.Poly = result.Poly.Add(offset)
		result.Needs = Union(result.Needs, index.Needs)
	}
	return result
}
