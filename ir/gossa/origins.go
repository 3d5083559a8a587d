package gossa

import (
	"math"
	"slices"

	"github.com/facet/facet/ir"
)

// origins bounds what the Go compiler can find out about a value of a lowered loop, once it has inlined the loop's
// function and its callees, propagated constants and forwarded stores to loads.
type origins struct {
	*module
	storesProduct bool // so that any load may give one
	invariants    map[ir.Value]bool
	products      map[ir.Value]bool
}

func newOrigins(m *module) *origins {
	o := &origins{module: m, invariants: map[ir.Value]bool{}, products: map[ir.Value]bool{}}
	for _, fn := range m.ir.Funcs() {
		for in := range fn.Instrs() {
			if in.Op == ir.OpStore && in.Arg(0).Type().IsFloat() && o.mayBeProduct(in.Arg(0)) {
				o.storesProduct = true
			}
		}
	}
	clear(o.products)
	return o
}

// remembered calls find once for each value. One that depends on itself gets false.
func remembered[K comparable](known map[K]bool, v K, find func() bool) bool {
	if _, ok := known[v]; !ok {
		known[v] = false
		known[v] = find()
	}
	return known[v]
}

// atSomeCall tests what is passed for a parameter. The loop's own may be anything.
func atSomeCall(param *ir.Param, test func(ir.Value) bool) bool {
	calls := param.Func().Uses()
	return len(calls) == 0 || slices.ContainsFunc(calls, func(call ir.Use) bool { return test(call.User.Arg(param.Index())) })
}

func (o *origins) invariant(v ir.Value) bool {
	return remembered(o.invariants, v, func() bool {
		switch v := v.(type) {
		case *ir.Param:
			return atSomeCall(v, o.invariant)
		case *ir.Instr:
			return !o.carried[v] && !slices.ContainsFunc(v.Args(), func(arg ir.Value) bool { return !o.invariant(arg) })
		}
		return true
	})
}

func (o *origins) mayBeProduct(v ir.Value) bool {
	return remembered(o.products, v, func() bool {
		switch v := v.(type) {
		case *ir.Param:
			return atSomeCall(v, o.mayBeProduct)
		case *ir.Instr:
			return o.mayGiveProduct(v)
		}
		return false
	})
}

func (o *origins) mayGiveProduct(in *ir.Instr) bool {
	if p, ok := asScaling(in); ok {
		for i, factor := range p.factors {
			if k, _ := ir.AsFloat(factor); slices.Contains(folded, k) {
				return math.Abs(k) == 1 && o.mayBeProduct(p.factors[1-i])
			}
		}
		return true
	}
	switch in.Op {
	case ir.OpFNeg, ir.OpPhi:
		return !o.carried[in] && slices.ContainsFunc(in.Args(), o.mayBeProduct)
	case ir.OpFDiv: // by what may turn out to be a power of two
		divisor, isConstant := ir.AsFloat(in.Arg(1))
		fraction, _ := math.Frexp(divisor)
		return o.invariant(in.Arg(1)) && (!isConstant || math.Abs(fraction) == 0.5)
	case ir.OpLoad:
		return o.storesProduct || o.invariant(in)
	case ir.OpCall:
		return slices.ContainsFunc(in.CalledFunc().Blocks(), func(b *ir.Block) bool {
			return b.Term().Op == ir.OpRet && o.mayBeProduct(b.Term().Arg(0))
		})
	default:
		return in.Op == ir.OpBitcast
	}
}
