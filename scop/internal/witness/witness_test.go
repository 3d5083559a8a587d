package witness

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/facet/facet/internal/interval"
)

func TestFind(t *testing.T) {
	var s System
	size := func() Term { return s.Size(interval.Signed(64)) }
	n, m, length := size(), size(), size()
	area := s.Apply(Mul, n, m)
	large := s.LE(s.Const(1e6), area)
	volume := s.Const(1)
	for range 4 {
		volume = s.Apply(Mul, volume, s.Apply(Max, s.Apply(Sub, size(), size()), s.Const(0)))
	}
	row := s.Apply(Sub, s.Address(), s.Address())
	eighths := s.Apply(Mul, s.Const(8), s.Apply(FloorDiv, n, s.Const(8)))
	for name, c := range map[string]struct {
		conditions []Term
		want       Outcome
	}{
		"a length follows":            {[]Term{s.LE(area, length), large}, Found},
		"one size is small":           {[]Term{s.LE(area, length), large, s.LE(n, s.Const(3))}, Found},
		"an equation and a remainder": {[]Term{s.EQ(m, s.Apply(Mul, n, s.Const(3))), s.EQ(s.Apply(Sub, n, eighths), s.Const(5)), large}, Found},
		"all factors are differences": {[]Term{s.LE(s.Const(1e6), volume)}, Found},
		"a length between addresses":  {[]Term{s.LE(s.Const(100), row), s.LE(row, s.Const(1e5))}, Found},
		"a matrix within one row":     {[]Term{s.LE(area, n), s.LE(s.Const(2), m), s.LE(s.Const(1), n)}, NotFound},
		"a remainder is large":        {[]Term{s.LE(s.Const(96), s.Apply(Sub, n, eighths))}, NotFound},
		"beyond a type":               {[]Term{s.LE(s.Const(200), s.Size(interval.Signed(8)))}, NotFound},
	} {
		got, _ := s.Find(c.conditions)
		assert.Equal(t, c.want, got, name)
	}
}
