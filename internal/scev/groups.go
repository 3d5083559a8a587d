package scev

import (
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// divideEvenly describes the number of a group, or returns nil. In
//
//	for (at = 0; at < n; at += size) … scales[(row*n + at) / size]
//
// at is size·k. If a row holds whole groups, which the check confirms, the subscript is row·(n/size) + k.
func (ev *Evaluator) divideEvenly(in *ir.Instr, x *Value, at *flow.Node) *Value {
	if in.Op != ir.OpSDiv && (in.Op != ir.OpUDiv || ev.options.NoUnsigned) || !x.Poly.Varies() || isData(x) {
		return nil
	}
	divisor := ev.positiveDivisor(in.Arg(1))
	if _, isConstant := ir.AsInt(divisor); isConstant || ev.Invariant(divisor) == nil {
		return nil
	}
	size := ev.ValueAt(divisor, at)
	fixed, factors, ok := ev.Coefficients(x.Poly)
	if size == nil || size.Poly.IsConst() && size.Poly.Const < 1 || !ok || !fixed.Is(0) ||
		!slices.ContainsFunc(factors, func(f sym.Factor) bool { return f.Coef.Equal(size.Poly) }) {
		return nil
	}
	width := in.Type().Bits()
	size = asSigned(size, width)
	if in.Op == ir.OpSDiv {
		x = asSigned(x, width)
	} else {
		x = asUnsigned(x, width)
	}
	quotient := &Value{Needs: Union(Union(x.Needs, size.Needs), []*Need{nonNegative(size.Poly.Plus(-1))}), signed: in.Op == ir.OpSDiv, unsigned: x.unsigned}
	for _, f := range factors {
		groups := sym.Const(1)
		if !f.Coef.Equal(size.Poly) {
			if f.Coef.IsConst() { // it walks within a group
				return nil
			}
			groups = ev.Quotient(f.Coef, size.Poly)
			whole := &Need{Guard: sym.True, Poly: f.Coef.Sub(ev.Mul(groups, size.Poly)), Range: interval.Point(0)}
			quotient.Needs = Union(quotient.Needs, []*Need{whole})
			ev.NoteStride(groups)
		}
		quotient.Poly = quotient.Poly.Add(ev.Mul(groups, f.Atom.Poly()))
	}
	return quotient
}
