package formula

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/scop"
)

func TestConstantsFold(t *testing.T) {
	n := Param(0, Values{10, 20, 30})
	value, constant := Const(13).CeilDiv(4).Scale(2).Plus(n.Times(Zero), n.Minus(n)).Constant()
	assert.True(t, constant)
	assert.InDelta(t, 8, value, 0)
	assert.Equal(t, Values{2, 0, 2}, n.Mod(4).Values())
	assert.Equal(t, []int{0}, n.Times(n).Params())
}

func TestAssumedConditionsHoldOnlyInTheSamples(t *testing.T) {
	flag := Param(0, Values{}).Exceeds(0).Assumed()
	assert.Equal(t, One.Values(), flag.Values())
	assert.InDelta(t, 0, flag.Func()([]int64{0}), 0)
	assert.InDelta(t, 1, flag.Func()([]int64{7}), 0)
}

// random returns a positive formula in two parameters.
func random(r *rand.Rand, depth int) *Expr {
	if depth == 0 {
		return []*Expr{Param(0, Values{}), Param(1, Values{}), Param(0, Values{}).CeilDiv(4), Const(1 + 3*r.Float64())}[r.IntN(4)]
	}
	x := random(r, depth-1)
	y := random(r, depth-1)
	return []*Expr{x.Plus(y), x.Times(y), x.Min(y), x.Max(y), x.Over(Param(1, Values{})).Plus(y),
		Param(0, Values{}).Exceeds(20).Times(x).Plus(y)}[r.IntN(6)]
}

func evaluate(e *scop.Expr) int64 {
	if e.Op == scop.ExprConst {
		return e.Int
	}
	x := evaluate(e.Args[0])
	y := evaluate(e.Args[1])
	switch e.Op {
	case scop.ExprAdd:
		return x + y
	case scop.ExprSub:
		return x - y
	case scop.ExprMul:
		return x * y
	case scop.ExprFloorDiv:
		return x / y
	case scop.ExprMin:
		return min(x, y)
	case scop.ExprSelect:
		return evaluate(e.Args[2-x])
	case scop.ExprLE:
		return min(max(y-x+1, 0), 1)
	}
	return max(x, y)
}

func TestIntegerTestsAgreeWithTheFormula(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		e := random(r, 3)
		sizes := []int64{1 + r.Int64N(40), 1 + r.Int64N(40)}
		w := NewWriter([]*scop.Expr{{Op: scop.ExprConst, Int: sizes[0]}, {Op: scop.ExprConst, Int: sizes[1]}})
		value := e.Func()(sizes)
		require.EqualValues(t, 1, evaluate(w.AtMost(e, Const(1.03*value))), "%v at %v", value, sizes)
		require.EqualValues(t, 0, evaluate(w.AtMost(e, Const(0.97*value))), "%v at %v", value, sizes)
	}
}
