package num

// Plus returns a copy of v with c added to entry 0.
func (v Vec) Plus(c int64) Vec { return v.With(0, v.At(0).Plus(c)) }

// Neg returns -v.
func (v Vec) Neg() Vec {
	r := v.Clone()
	r.Negate()
	return r
}

// Negate replaces v by -v.
func (v *Vec) Negate() {
	for i, w := range v.words {
		v.words[i] = -w
	}
	if v.exact != nil {
		for i, x := range *v.exact {
			(*v.exact)[i] = x.Neg()
		}
	}
}

// Not returns -v - 1, the row that is non-negative exactly where v is negative.
func (v Vec) Not() Vec { return (*Arena)(nil).Not(v) }

// Scaled returns a·v.
func (v Vec) Scaled(a Int) Vec { return Combine(a, v, Int{}, v) }

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Combine(Of(1), v, Of(1), w) }

// Sub returns v - w.
func (v Vec) Sub(w Vec) Vec { return Combine(Of(1), v, Of(-1), w) }

// Combine returns a·v + b·w.
func Combine(a Int, v Vec, b Int, w Vec) Vec {
	r := v.Resized(max(len(v.words), len(w.words)))
	r.Combine(a, b, w)
	return r
}

// Combine replaces v by a·v + b·w. It must be long enough for that.
func (v *Vec) Combine(a, b Int, w Vec) {
	// The constant comes last, because the limits of integer types often make it large.
	i := len(v.words) - 1
	for ; i >= len(w.words); i-- {
		if v.words[i] != 0 {
			v.Set(i, a.Mul(v.At(i)))
		}
	}
	// With factors below 2^15 and entries below 2^46, or all below 2^30, no sum can overflow.
	if factors := magnitude(a.word) | magnitude(b.word); v.exact == nil && w.exact == nil && factors < 1<<30 {
		limit := int64(1 << 30)
		if factors < 1<<15 {
			limit = 1 << 46
		}
		xs := v.words[:i+1]
		ys := w.words[:i+1]
		for i = len(xs) - 1; i >= 0; i-- {
			x, y := xs[i], ys[i]
			if x|y == 0 {
				continue
			}
			if uint64(x+limit)|uint64(y+limit) >= uint64(2*limit) {
				break
			}
			xs[i] = a.word*x + b.word*y
		}
	}
	for ; i >= 0; i-- {
		if v.words[i]|w.words[i] != 0 {
			v.Set(i, a.Mul(v.At(i)).Add(b.Mul(w.At(i))))
		}
	}
}

// Eliminated returns the least positive multiple of v plus the multiple of pivot that makes entry i
// zero. Eliminating x from 2x + y through -3x + 1 gives 3y + 2.
func (v Vec) Eliminated(pivot Vec, i int) Vec {
	r := v.Resized(max(len(v.words), len(pivot.words)))
	r.Eliminate(pivot, i)
	return r
}

// Eliminate is Eliminated in place. The vector must be long enough for that.
func (v *Vec) Eliminate(pivot Vec, i int) {
	a := pivot.At(i)
	b := v.At(i)
	if a.Sign() < 0 {
		a = a.Neg()
	} else {
		b = b.Neg()
	}
	if !a.Is(1) {
		g := b.GCD(a)
		a = a.FloorDiv(g)
		b = b.FloorDiv(g)
	}
	v.Combine(a, b, pivot)
}

// GCD returns the greatest common divisor of the entries from index from on.
func (v Vec) GCD(from int) Int {
	if v.exact != nil {
		var g Int
		for _, x := range (*v.exact)[from:] {
			g = g.GCD(x)
		}
		return g
	}
	var g int64
	for _, w := range v.words[min(from, len(v.words)):] {
		switch {
		case w == 0 || w == g || w == -g:
			continue
		case g == 0 || w == 1 || w == -1:
			g = Abs(w)
		default:
			g = GCD(g, w)
		}
		if g == 1 {
			break
		}
	}
	return Int{word: g}
}

// FloorDiv divides every entry by d, rounding down.
func (v *Vec) FloorDiv(d Int) {
	for i, w := range v.words {
		switch {
		case w == 0:
		case v.exact == nil && d.big == nil:
			v.words[i] = FloorDiv(w, d.word)
		default:
			v.Set(i, v.At(i).FloorDiv(d))
		}
	}
}

// Divided returns v with every entry divided by d and rounded down.
func (v Vec) Divided(d Int) Vec {
	r := v.Clone()
	r.FloorDiv(d)
	return r
}

// Shorten divides v by the common factor of all its entries.
func (v *Vec) Shorten() {
	if g := v.GCD(0); g.word > 1 {
		v.FloorDiv(g)
	}
}

// Dot returns the inner product of v and w.
func (v Vec) Dot(w Vec) Int {
	n := min(len(v.words), len(w.words))
	// No sum of fewer than 2^15 products of entries below 2^24 can overflow.
	const limit = 1 << 24
	var wordSum int64
	var sizes uint64
	for i, x := range v.words[:n] {
		y := w.words[i]
		wordSum += x * y
		sizes |= uint64(x+limit) | uint64(y+limit)
	}
	if sizes < 2*limit && n < 1<<15 {
		return Int{word: wordSum}
	}
	var sum Int
	for i := range n {
		sum = sum.Add(v.At(i).Mul(w.At(i)))
	}
	return sum
}

// Norm returns the sum of the magnitudes of the entries.
func (v Vec) Norm() Int {
	var sum Int
	for i, w := range v.words {
		if w != 0 {
			sum = sum.Add(v.At(i).Abs())
		}
	}
	return sum
}
