package num

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDotAgainstBig(t *testing.T) {
	for _, x := range edges() {
		for _, y := range edges() {
			v, w := Zeros(2).With(1, OfBig(x)), Unit(3, 2).With(1, OfBig(y))
			requireIs(t, new(big.Int).Mul(x, y), v.Dot(w))
		}
	}
}

func TestRowsReadAsZeroPastTheirLength(t *testing.T) {
	short, long := View([]int64{1, -2}), View([]int64{1, -2, 0, 0})
	assert.True(t, short.Equal(long) && long.Equal(short) && short.Hash(1) == long.Hash(1) && short.Compare(long) == 0)
	assert.False(t, short.Has(3) || short.Equal(long.With(3, Of(1))))
	assert.Equal(t, []int64{1, -2, 0, 1}, short.Add(Unit(4, 3)).Clamped())
	assert.Equal(t, []int64{-1}, Vec{}.Not().Clamped())
}

func TestLargeEntriesSurviveCopying(t *testing.T) {
	large := Of(1 << 62).Mul(Of(8))
	v := View([]int64{5, 0, 7}).With(1, large)
	_, err := v.Words()
	require.ErrorIs(t, err, ErrOverflow)
	assert.True(t, v.From(2).IsSmall() && v.Resized(1).IsSmall())
	assert.False(t, v.Equal(v.With(1, large.Plus(1))))

	var arena Arena
	moved := arena.Zeros(4)
	moved.Paste(2, v.From(1))
	moved.Negate()
	assert.True(t, moved.Matches(v.Scattered(4, []int{-1, 2, 3}), 0, -1))
	assert.Zero(t, v.At(1).Cmp(large))
	arena.Reset()
	assert.True(t, arena.Zeros(4).IsZero())
}
