package iset

import (
	"slices"

	"github.com/facet/facet/internal/num"
)

// mapValues applies f to every value; f must not stop using a local.
func (r relation) mapValues(f func(num.Vec) num.Vec) relation {
	parts := slices.Clone(r.parts)
	for i, c := range parts {
		values := make([]num.Vec, len(c.values))
		for k, v := range c.values {
			values[k] = f(v)
		}
		parts[i].values = values
	}
	return relation{r.space, parts}
}

func (r relation) scaled(factor num.Int) relation {
	r = r.mapValues(func(v num.Vec) num.Vec { return v.Scaled(factor) })
	if factor.Is(0) {
		return r.normalized()
	}
	return r
}

// zip calls op with each piece on which f and g both have one form, and those forms.
func (f PwAff) zip(g PwAff, op func(c basic, x, y num.Vec) basic) relation {
	a, b := unify(f.r, g.r)
	combine := func(c basic) basic { return op(c.withValues(), c.values[0], c.values[1]) }
	samePlace := func(c, d basic) bool { return c.withValues().isSame(d.withValues()) }
	if len(a.parts) < 2 || !slices.EqualFunc(a.parts, b.parts, samePlace) {
		return pairs(a, b, combine)
	}
	// Functions that are cut alike, as by one clamp, need no pairs of different pieces, whose emptiness may be hard to see.
	result := relation{space: a.space}
	for i, c := range a.parts {
		result.parts = appendSimplified(result.parts, combine(c.withValues(c.values[0], b.parts[i].values[0])))
	}
	return result
}

// Add returns f + g.
func (f PwAff) Add(g PwAff) PwAff {
	return PwAff{f.zip(g, func(c basic, x, y num.Vec) basic { return c.withValues(x.Add(y)) })}
}

// Sub returns f - g.
func (f PwAff) Sub(g PwAff) PwAff {
	return PwAff{f.zip(g, func(c basic, x, y num.Vec) basic { return c.withValues(x.Sub(y)) })}
}

// Neg returns -f.
func (f PwAff) Neg() PwAff { return f.Scale(-1) }

// AddConstant returns f + c.
func (f PwAff) AddConstant(c int64) PwAff {
	return PwAff{f.r.mapValues(func(v num.Vec) num.Vec { return v.Plus(c) })}
}

// Scale returns factor · f.
func (f PwAff) Scale(factor int64) PwAff { return PwAff{f.r.scaled(num.Of(factor))} }

// times returns f · g, if on each piece one of them is a constant.
func (f PwAff) times(g PwAff) (PwAff, bool) {
	isAffine := true
	product := f.zip(g, func(c basic, x, y num.Vec) basic {
		if y.Last() > 0 {
			x, y = y, x
		}
		isAffine = isAffine && (y.Last() <= 0 || c.isQuicklyEmpty())
		return c.withValues(x.Scaled(y.At(0)))
	})
	if !isAffine {
		return PwAff{}, false
	}
	return PwAff{product}, true
}

// divided returns whole·f + quotient·floor(f/d).
func (f PwAff) divided(d, whole, quotient num.Int) PwAff {
	if d.Sign() <= 0 {
		panic("iset: the divisor must be positive")
	}
	return PwAff{f.r.each(func(c basic) basic {
		c = c.withLocals(local{Num: c.values[0], Den: d})
		return c.withValues(num.Combine(whole, c.values[0], quotient, c.unit(c.width()-1)))
	})}
}

func (f PwAff) floorDiv(d num.Int) PwAff { return f.divided(d, num.Int{}, num.Of(1)) }
func (f PwAff) mod(d num.Int) PwAff      { return f.divided(d, num.Of(1), d.Neg()) }

// FloorDiv returns f / d rounded down; d must be positive.
func (f PwAff) FloorDiv(d int64) PwAff { return f.floorDiv(num.Of(d)) }

// Mod returns f modulo d, in [0, d); d must be positive.
func (f PwAff) Mod(d int64) PwAff { return f.mod(num.Of(d)) }

// Min returns the lesser of f and g.
func (f PwAff) Min(g PwAff) PwAff {
	first := f.zip(g, func(c basic, x, y num.Vec) basic { return c.with(y.Sub(x)).withValues(x) })
	second := f.zip(g, func(c basic, x, y num.Vec) basic { return c.with(y.Sub(x).Not()).withValues(y) })
	return PwAff{first.union(second)}
}

// Max returns the greater of f and g.
func (f PwAff) Max(g PwAff) PwAff { return f.Neg().Min(g.Neg()).Neg() }

// Eq returns the points at which f = g.
func (f PwAff) Eq(g PwAff) Set {
	return Set{f.zip(g, func(c basic, x, y num.Vec) basic { return c.withEqual(x.Sub(y)) })}
}

// Ne returns the points at which f and g are defined and differ.
func (f PwAff) Ne(g PwAff) Set { return f.Lt(g).Union(f.Gt(g)) }

// Ge returns the points at which f >= g.
func (f PwAff) Ge(g PwAff) Set {
	return Set{f.zip(g, func(c basic, x, y num.Vec) basic { return c.with(x.Sub(y)) })}
}

// Le returns the points at which f <= g.
func (f PwAff) Le(g PwAff) Set {
	return Set{f.zip(g, func(c basic, x, y num.Vec) basic { return c.with(y.Sub(x)) })}
}

// Gt returns the points at which f > g.
func (f PwAff) Gt(g PwAff) Set { return f.Ge(g.AddConstant(1)) }

// Lt returns the points at which f < g.
func (f PwAff) Lt(g PwAff) Set { return f.Le(g.AddConstant(-1)) }
