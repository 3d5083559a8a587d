package num

import (
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
)

// edges lists the integers around each size at which a fast path ends.
func edges() []*big.Int {
	var list []*big.Int
	for _, bits := range []uint{0, 2, 15, 24, 30, 32, 46, 62, 63, 64} {
		for delta := int64(-1); delta <= 1; delta++ {
			v := new(big.Int).Lsh(big.NewInt(1), bits)
			v.Add(v, big.NewInt(delta))
			list = append(list, v, new(big.Int).Neg(v))
		}
	}
	return list
}

func requireIs(t *testing.T, want *big.Int, got Int) {
	t.Helper()
	if exact := OfBig(want); got.toBig().Cmp(want) != 0 || got.word != exact.word || (got.big == nil) != (exact.big == nil) {
		t.Fatalf("got %#v, want %v", got, want)
	}
}

func TestIntAgainstBig(t *testing.T) {
	requireIs(t, big.NewInt(math.MinInt64), Of(math.MinInt64))
	for _, a := range edges() {
		x := OfBig(a)
		v, fits := x.Int64()
		require.True(t, fits == a.IsInt64() && (!fits || v == a.Int64()) && x.Sign() == a.Sign(), a)
		for _, b := range edges() {
			y := OfBig(b)
			require.Equal(t, a.Cmp(b), x.Cmp(y))
			requireIs(t, new(big.Int).Add(a, b), x.Add(y))
			requireIs(t, new(big.Int).Sub(a, b), x.Sub(y))
			requireIs(t, new(big.Int).Mul(a, b), x.Mul(y))
			requireIs(t, new(big.Int).GCD(nil, nil, a, b), x.GCD(y))
			if a.IsInt64() && b.IsInt64() {
				_, sumFits := Add(a.Int64(), b.Int64())
				_, productFits := Mul(a.Int64(), b.Int64())
				require.Equal(t, new(big.Int).Add(a, b).IsInt64(), sumFits)
				require.Equal(t, new(big.Int).Mul(a, b).IsInt64(), productFits)
			}
			if b.Sign() != 0 {
				ratio := new(big.Rat).SetFrac(a, b)
				requireIs(t, new(big.Int).Div(ratio.Num(), ratio.Denom()), x.FloorDiv(y))
			}
		}
	}
}

func TestCombineAgainstBig(t *testing.T) {
	values := edges()
	v, w := Zeros(3), Zeros(3)
	v.Set(0, Of(3))
	w.Set(2, Of(-5))
	for _, a := range values {
		for _, x := range values {
			for _, y := range values {
				v.Set(1, OfBig(x))
				w.Set(1, OfBig(y))
				sum := Combine(OfBig(a), v, OfBig(a), w)
				requireIs(t, new(big.Int).Mul(a, big.NewInt(3)), sum.At(0))
				requireIs(t, new(big.Int).Mul(a, new(big.Int).Add(x, y)), sum.At(1))
				requireIs(t, new(big.Int).Mul(a, big.NewInt(-5)), sum.At(2))
				if sum.IsSmall() != (sum.At(0).big == nil && sum.At(1).big == nil && sum.At(2).big == nil) {
					t.Fatalf("IsSmall is wrong for %v·(%v + %v)", a, x, y)
				}
			}
		}
	}
}
