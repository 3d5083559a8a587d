package num

import (
	"math"
	"slices"
)

// A Vec is a vector of exact integers, and the one type of row. As a row it stands for the affine
// function v[0] + v[1]·x₁ + v[2]·x₂ + …, so with columns (1, n, i) the row (-1, 1, -1) is n - i - 1.
//
// Entries past its length read as zero, so a row stays valid when variables are added after its
// own, and the zero Vec is the function 0.
//
// Like a slice it shares its storage when copied, so only the owner of a fresh vector may call the
// methods that have a pointer receiver.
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

// Words returns the entries for reading, or ErrOverflow if one does not fit a word or cannot be negated in one.
func (v Vec) Words() ([]int64, error) {
	if v.exact != nil {
		return nil, ErrOverflow
	}
	return v.words, nil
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

func (v Vec) word(i int) int64 {
	if uint(i) < uint(len(v.words)) {
		return v.words[i]
	}
	return 0
}

// At returns entry i.
func (v Vec) At(i int) Int {
	if v.exact != nil && i < len(v.words) {
		return (*v.exact)[i]
	}
	return Int{word: v.word(i)}
}

// Sign returns the sign of entry i.
func (v Vec) Sign(i int) int { return Int{word: v.word(i)}.Sign() }

// Has reports whether entry i is not zero.
func (v Vec) Has(i int) bool { return v.word(i) != 0 }

// IsUnit reports whether entry i is 1 or -1.
func (v Vec) IsUnit(i int) bool { return Abs(v.word(i)) == 1 }

// HasAny reports whether some entry in [from, to) is not zero.
func (v Vec) HasAny(from, to int) bool {
	for i := from; i < min(to, len(v.words)); i++ {
		if v.words[i] != 0 {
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

// IsZero reports whether every entry is zero.
func (v Vec) IsZero() bool { return v.Last() < 0 }

// IsConstant reports whether the row uses no variable.
func (v Vec) IsConstant() bool { return v.Last() <= 0 }

// Set changes entry i, which must be within the length.
func (v *Vec) Set(i int, x Int) {
	if v.exact == nil && x.big == nil {
		v.words[i] = x.word
		return
	}
	v.setExact(i, x)
}

// AddAt adds x to entry i, which must be within the length.
func (v *Vec) AddAt(i int, x Int) { v.Set(i, v.At(i).Add(x)) }

func (v *Vec) setExact(i int, x Int) {
	exact := v.promote()
	shrinks := exact[i].big != nil && x.big == nil
	exact[i] = x
	v.words[i] = x.word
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

// settle drops the exact entries if the words hold them all.
func (v *Vec) settle() {
	if !slices.ContainsFunc(*v.exact, func(x Int) bool { return x.big != nil }) {
		v.exact = nil
	}
}

// Paste copies w into v from entry at on, as far as v reaches.
func (v *Vec) Paste(at int, w Vec) {
	if v.exact == nil && w.exact == nil {
		copy(v.words[at:], w.words)
		return
	}
	for i := range min(len(w.words), len(v.words)-at) {
		v.Set(at+i, w.At(i))
	}
}

// Slice returns the entries in [from, to), without those past the length. It shares their storage.
func (v Vec) Slice(from, to int) Vec {
	to = min(to, len(v.words))
	from = min(from, to)
	part := Vec{words: v.words[from:to:to]}
	if v.exact != nil {
		exact := (*v.exact)[from:to:to]
		part.exact = &exact
		part.settle()
	}
	return part
}

// From returns the entries from the given one on. It shares their storage.
func (v Vec) From(from int) Vec { return v.Slice(from, len(v.words)) }

// Clone returns a copy of v.
func (v Vec) Clone() Vec { return v.Resized(len(v.words)) }

// Resized returns a copy of v, cut or padded with zeros to length n.
func (v Vec) Resized(n int) Vec {
	r := Zeros(n)
	r.Paste(0, v)
	return r
}

// Scattered returns a vector of length n to whose entry to[i] entry i of v has
// been added. Entries with a negative destination are dropped.
func (v Vec) Scattered(n int, to []int) Vec { return (*Arena)(nil).Scattered(v, n, to) }

// With returns a copy of v whose entry i is x.
func (v Vec) With(i int, x Int) Vec {
	r := v.Resized(max(len(v.words), i+1))
	r.Set(i, x)
	return r
}

// Equal reports whether v and w have the same entries.
func (v Vec) Equal(w Vec) bool { return v.Matches(w, 0, 1) }

// Matches reports whether v equals sign·w from index from on, where sign is ±1.
func (v Vec) Matches(w Vec, from int, sign int64) bool {
	xs, ys := v.words, w.words
	if len(xs) < len(ys) {
		xs, ys = ys, xs
	}
	// The last columns are the likeliest to differ.
	i := len(xs) - 1
	for ; i >= len(ys) && i >= from; i-- {
		if xs[i] != 0 {
			return false
		}
	}
	for ; i >= from; i-- {
		if xs[i] != sign*ys[i] {
			return false
		}
	}
	return v.exact == nil && w.exact == nil || v.hasMagnitudesOf(w, from)
}

func (v Vec) hasMagnitudesOf(w Vec, from int) bool {
	for i := from; i < len(v.words); i++ {
		if v.At(i).Abs().Cmp(w.At(i).Abs()) != 0 {
			return false
		}
	}
	return true
}

// Compare orders vectors lexicographically.
func (v Vec) Compare(w Vec) int {
	for i := range max(len(v.words), len(w.words)) {
		if order := v.At(i).Cmp(w.At(i)); order != 0 {
			return order
		}
	}
	return 0
}

// Hash returns a hash of the entries from index from on. Negating them negates it.
func (v Vec) Hash(from int) int64 {
	var h int64
	for i := len(v.words) - 1; i >= from; i-- {
		h = (h + v.words[i]) * 0x2545F4914F6CDD1D
	}
	return h
}
