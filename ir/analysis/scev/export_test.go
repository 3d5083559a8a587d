package scev

import (
	"math/big"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// Evaluate returns e for the given values, read as signed, and iterations.
func (e *Expr) Evaluate(value func(ir.Value) int64, counters map[*loops.Loop]int64) *big.Int {
	sum := big.NewInt(e.constant)
	for _, t := range e.terms {
		product := big.NewInt(t.coef)
		for _, a := range t.atoms {
			product.Mul(product, a.evaluate(value, counters))
		}
		sum.Add(sum, product)
	}
	return sum
}

func (x *atom) evaluate(value func(ir.Value) int64, counters map[*loops.Loop]int64) *big.Int {
	switch x.kind {
	case ofValue:
		return big.NewInt(value(x.value))
	case ofCounter:
		return big.NewInt(counters[x.loop])
	case asSigned, asUnsigned:
		v, modulus := x.left.Evaluate(value, counters), new(big.Int).Lsh(big.NewInt(1), uint(x.bits))
		if v.Mod(v, modulus); x.kind == asSigned && v.Bit(x.bits-1) == 1 {
			v.Sub(v, modulus)
		}
		return v
	}
	v, w := x.left.Evaluate(value, counters), x.right.Evaluate(value, counters)
	if x.kind == minOf || x.kind == maxOf {
		if (v.Cmp(w) < 0) == (x.kind == minOf) {
			return v
		}
		return w
	}
	return map[atomKind]func(x, y *big.Int) *big.Int{truncDiv: v.Quo, truncRem: v.Rem, floorDiv: v.Div, floorMod: v.Mod}[x.kind](v, w)
}
