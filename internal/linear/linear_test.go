package linear

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/num"
)

func TestNormal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.SliceOfN(rapid.Int64Range(-5, 5), 4, 4), 0, 3).Draw(t, "rows")
		var b Basis
		for _, row := range rows {
			b.Add(row)
		}
		normal := b.Normal(4)
		for _, row := range rows {
			require.Zero(t, Dot(row, normal))
			require.False(t, b.Add(row))
		}
		require.True(t, b.Add(normal))
	})
}

func TestOverflowIsAnError(t *testing.T) {
	dot := func(a, b []int64) (_ int64, err error) {
		defer bail.Catch(&err)
		return Dot(a, b), nil
	}
	sum, err := dot([]int64{1 << 31, 1}, []int64{1 << 31, -1})
	require.NoError(t, err)
	require.Equal(t, int64(1<<62-1), sum)
	for _, b := range [][]int64{{2, 0}, {1, 1}} {
		_, err = dot([]int64{math.MaxInt64, 1}, b)
		require.ErrorIs(t, err, num.ErrOverflow)
	}
}
