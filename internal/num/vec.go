package num

import (
	"math"
	"slices"
)

// A Vec is a vector of exact integers. Like a slice it shares its storage when
// copied, so only the owner of a fresh vector may call the pointer methods.
type Vec struct {
	words []int64 // every entry, clamped as in Int
	exact *[]Int  // every entry, or nil if none had to be clamped
}

// Zeros returns a vector of n zeros.
func Zeros(n int) Vec { return Vec{words: make([]int64, n)} }

// Unit returns the vector of length n that is 1 at i and 0 elsewhere.
func Unit(n, i int) Vec {
	v := Zeros(n)
	v.words[i] = 1
	return v
}

// View returns a vector that may share the storage of words.
func View(words []int64) Vec {
	if !slices.Contains(words, math.MinInt64) {
		return Vec{words: words}
	}
	v := Zeros(len(words))
	for i, w := range words {
		v.Set(i, Of(w))
	}
	return v
}

// Len returns the number of entries.
func (v Vec) Len() int { return len(v.words) }

// Clamped returns the entries clamped to ±MaxInt64, for reading. Signs, zeros
// and comparisons with smaller constants are exact.
func (v Vec) Clamped() []int64 { return v.words }

// IsSmall reports whether Clamped is exact.
func (v Vec) IsSmall() bool { return v.exact == nil }

// Cost returns the number of budget steps that one operation on v takes.
func (v Vec) Cost() int {
	if v.exact == nil {
		return 2 + len(v.words)/5
	}
	return v.exactCost()
}

func (v Vec) exactCost() int {
	cost := 20
	for _, x := range *v.exact {
		w := x.Words()
		cost += 4 + (w-1)*(60+4*w)
	}
	return cost
}

// At returns entry i.
func (v Vec) At(i int) Int {
	if v.exact != nil {
		return (*v.exact)[i]
	}
	return Int{word: v.words[i]}
}

// Sign returns the sign of entry i.
func (v Vec) Sign(i int) int { return Int{word: v.words[i]}.Sign() }

// Has reports whether entry i is not zero.
func (v Vec) Has(i int) bool { return v.words[i] != 0 }

// IsUnit reports whether entry i is 1 or -1.
func (v Vec) IsUnit(i int) bool { return v.words[i] == 1 || v.words[i] == -1 }

// HasAny reports whether some entry in [from, to) is not zero.
func (v Vec) HasAny(from, to int) bool {
	for _, w := range v.words[from:to] {
		if w != 0 {
			return true
		}
	}
	return false
}

// Last returns the index of the last entry that is not zero, or -1.
func (v Vec) Last() int {
	i := len(v.words) - 1
	for i >= 0 && v.words[i] == 0 {
		i--
	}
	return i
}

// Set changes entry i.
func (v *Vec) Set(i int, x Int) {
	if v.exact == nil && x.big == nil {
		v.words[i] = x.word
		return
	}
	v.setExact(i, x)
}

func (v *Vec) setExact(i int, x Int) {
	exact := v.promote()
	shrinks := exact[i].big != nil && x.big == nil
	exact[i], v.words[i] = x, x.word
	if shrinks {
		v.settle()
	}
}

func (v *Vec) promote() []Int {
	if v.exact == nil {
		exact := make([]Int, len(v.words))
		for i, w := range v.words {
			exact[i].word = w
		}
		v.exact = &exact
	}
	return *v.exact
}

// settle restores the invariant after the exact entries have changed.
func (v *Vec) settle() {
	small := true
	for i, x := range *v.exact {
		v.words[i] = x.word
		small = small && x.big == nil
	}
	if small {
		v.exact = nil
	}
}

// Clone returns a copy of v.
func (v Vec) Clone() Vec { return v.Resized(len(v.words)) }

// Resized returns a copy of v, cut or padded with zeros to length n.
func (v Vec) Resized(n int) Vec {
	words := make([]int64, n)
	copy(words, v.words)
	r := Vec{words: words}
	if v.exact != nil {
		exact := make([]Int, n)
		copy(exact, *v.exact)
		r.exact = &exact
		r.settle()
	}
	return r
}

// Scattered returns a vector of length n to whose entry to[i] entry i of v has
// been added. Entries with a negative destination are dropped.
func (v Vec) Scattered(n int, to []int) Vec { return v.ScatteredInto(make([]int64, n), to) }

// ScatteredInto is Scattered with zeroed storage for the result.
func (v Vec) ScatteredInto(zeros []int64, to []int) Vec {
	r := Vec{words: zeros}
	for i, w := range v.words {
		if w == 0 || to[i] < 0 {
			continue
		}
		if j := to[i]; v.exact == nil && r.exact == nil && zeros[j] == 0 {
			zeros[j] = w
		} else {
			r.Set(j, r.At(j).Add(v.At(i)))
		}
	}
	return r
}

// With returns a copy of v whose entry i is x.
func (v Vec) With(i int, x Int) Vec {
	r := v.Clone()
	r.Set(i, x)
	return r
}

// Plus returns a copy of v with c added to entry 0.
func (v Vec) Plus(c int64) Vec { return v.With(0, v.At(0).Plus(c)) }

// Neg returns -v.
func (v Vec) Neg() Vec { return v.Scaled(Of(-1)) }

// Not returns -v - 1, the row that is non-negative exactly where v is negative.
func (v Vec) Not() Vec {
	r := v.Neg()
	r.Set(0, r.At(0).Plus(-1))
	return r
}

// Scaled returns a·v.
func (v Vec) Scaled(a Int) Vec { return Combine(a, v, Int{}, v) }

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Combine(Of(1), v, Of(1), w) }

// Sub returns v - w.
func (v Vec) Sub(w Vec) Vec { return Combine(Of(1), v, Of(-1), w) }

// Combine returns a·v + b·w.
func Combine(a Int, v Vec, b Int, w Vec) Vec {
	r := v.Clone()
	r.Combine(a, b, w)
	return r
}

// Combine replaces v by a·v + b·w.
func (v *Vec) Combine(a, b Int, w Vec) {
	i := 0
	// With factors below 2^15 and entries below 2^46, or all below 2^30, no sum can overflow.
	if factors := magnitude(a.word) | magnitude(b.word); v.exact == nil && w.exact == nil && factors < 1<<30 {
		limit := int64(1 << 30)
		if factors < 1<<15 {
			limit = 1 << 46
		}
		xs := v.words
		ys := w.words[:len(xs)]
		for ; i < len(xs) && uint64(xs[i]+limit)|uint64(ys[i]+limit) < uint64(2*limit); i++ {
			xs[i] = a.word*xs[i] + b.word*ys[i]
		}
	}
	for ; i < len(v.words); i++ {
		if v.words[i]|w.words[i] != 0 {
			v.Set(i, a.Mul(v.At(i)).Add(b.Mul(w.At(i))))
		}
	}
}

// Eliminated returns a positive multiple of v plus the multiple of pivot that makes entry i zero.
func (v Vec) Eliminated(pivot Vec, i int) Vec {
	a, b := pivot.At(i), v.At(i)
	if a.Sign() < 0 {
		a = a.Neg()
	} else {
		b = b.Neg()
	}
	g := b.GCD(a)
	return Combine(a.FloorDiv(g), v, b.FloorDiv(g), pivot)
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
	for _, w := range v.words[from:] {
		if w != 0 && w != g && w != -g {
			if g = GCD(g, w); g == 1 {
				break
			}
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

// Dot returns the inner product of v and w, which must be at least as long.
func (v Vec) Dot(w Vec) Int {
	var sum Int
	for i, x := range v.words {
		if x != 0 {
			sum = sum.Add(v.At(i).Mul(w.At(i)))
		}
	}
	return sum
}

// Equal reports whether v and w are the same.
func (v Vec) Equal(w Vec) bool { return len(v.words) == len(w.words) && v.Matches(w, 0, 1) }

// Matches reports whether v equals sign·w from index from on, where sign is ±1.
func (v Vec) Matches(w Vec, from int, sign int64) bool {
	for i := from; i < len(v.words); i++ {
		if v.words[i] != sign*w.words[i] {
			return false
		}
	}
	if v.exact != nil || w.exact != nil {
		for i := from; i < len(v.words); i++ {
			if v.At(i).Abs().Cmp(w.At(i).Abs()) != 0 {
				return false
			}
		}
	}
	return true
}

// Hash returns a hash of words such that negating them negates the hash.
func Hash(words []int64) int64 {
	var h int64
	for _, w := range words {
		h = h*0x2545F4914F6CDD1D + w
	}
	return h
}
