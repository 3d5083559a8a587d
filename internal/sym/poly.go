package sym

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/facet/facet/internal/num"
)

// A Poly is a constant plus a sum of multiples of atoms, over the mathematical integers.
// A product of atoms is itself an atom, so every polynomial is linear in this sense.
type Poly struct {
	Const int64
	Terms []Term // by atom number; no coefficient is zero
}

// A Term is a multiple of an atom.
type Term struct {
	Coef int64
	Atom *Atom
}

// Const returns the constant polynomial c.
func Const(c int64) Poly { return Poly{Const: c} }

// Poly returns the polynomial that is just the atom.
func (a *Atom) Poly() Poly { return Poly{Terms: []Term{{1, a}}} }

// multiplyAdd returns x + k·y, and whether that fits a word in which it can be negated.
func multiplyAdd(x, k, y int64) (int64, bool) {
	product, productFits := num.Mul(k, y)
	sum, sumFits := num.Add(x, product)
	return sum, productFits && sumFits && sum != math.MinInt64
}

// overflow stands for a combination of p and q that does not fit words. It is a new unknown, and
// fails the algebra: that of their atoms, or if they are constants the first that meets it.
func overflow(p, q Poly) Poly {
	for _, t := range slices.Concat(p.Terms, q.Terms) {
		if g := t.Atom.algebra; g != nil {
			g.solver.Check(num.ErrOverflow)
		}
	}
	return (&Atom{Kind: Unknown, Traits: Unresolved | overflowed}).Poly()
}

// AddScaled returns p + k*q.
func (p Poly) AddScaled(k int64, q Poly) Poly {
	constant, fits := multiplyAdd(p.Const, k, q.Const)
	if !fits {
		return overflow(p, q)
	}
	if k == 0 || q.IsConst() {
		return Poly{constant, p.Terms}
	}
	// The two lists of terms are merged in order.
	terms := make([]Term, 0, len(p.Terms)+len(q.Terms))
	rest := p.Terms
	for _, t := range q.Terms {
		for len(rest) > 0 && rest[0].Atom.id < t.Atom.id {
			terms = append(terms, rest[0])
			rest = rest[1:]
		}
		var coef int64
		if len(rest) > 0 && rest[0].Atom == t.Atom {
			coef = rest[0].Coef
			rest = rest[1:]
		}
		if coef, fits = multiplyAdd(coef, k, t.Coef); !fits {
			return overflow(p, q)
		}
		if coef != 0 {
			terms = append(terms, Term{coef, t.Atom})
		}
	}
	return Poly{constant, append(terms, rest...)}
}

// Add returns p + q.
func (p Poly) Add(q Poly) Poly { return p.AddScaled(1, q) }

// Sub returns p - q.
func (p Poly) Sub(q Poly) Poly { return p.AddScaled(-1, q) }

// Plus returns p + c.
func (p Poly) Plus(c int64) Poly { return p.Add(Const(c)) }

// Scale returns k*p.
func (p Poly) Scale(k int64) Poly { return Poly{}.AddScaled(k, p) }

// Neg returns -p.
func (p Poly) Neg() Poly { return p.Scale(-1) }

// Shrink divides p by a positive divisor of its coefficients, rounding the constant down.
func (p Poly) Shrink(d int64) Poly {
	if d == 1 {
		return p
	}
	q := Poly{num.FloorDiv(p.Const, d), slices.Clone(p.Terms)}
	for i := range q.Terms {
		q.Terms[i].Coef /= d
	}
	return q
}

// Content returns the greatest common divisor of the coefficients, or zero for a constant.
func (p Poly) Content() int64 {
	var g int64
	for _, t := range p.Terms {
		g = num.GCD(g, t.Coef)
	}
	return g
}

// Magnitude returns the greatest magnitude among the constant and the coefficients.
func (p Poly) Magnitude() int64 {
	m := num.Abs(p.Const)
	for _, t := range p.Terms {
		m = max(m, num.Abs(t.Coef))
	}
	return m
}

// CommonFactor returns the greatest divisor of the coefficients and the constant.
func (p Poly) CommonFactor() int64 { return num.GCD(p.Content(), p.Const) }

// Size counts the atoms of p at any depth, each as often as it occurs.
func (p Poly) Size() int {
	size := 0
	for _, t := range p.Terms {
		size += 1 + t.Atom.size
	}
	return size
}

// IsConst reports whether p has no atoms.
func (p Poly) IsConst() bool { return len(p.Terms) == 0 }

// Is reports whether p is the constant c.
func (p Poly) Is(c int64) bool { return p.IsConst() && p.Const == c }

// Equal reports whether p and q are the same polynomial.
func (p Poly) Equal(q Poly) bool { return p.Const == q.Const && p.Parallel(q) }

// Parallel reports whether p and q differ by a constant.
func (p Poly) Parallel(q Poly) bool { return slices.Equal(p.Terms, q.Terms) }

// opposes reports whether p + q is a constant.
func (p Poly) opposes(q Poly) bool {
	return slices.EqualFunc(p.Terms, q.Terms, func(s, t Term) bool { return s.Atom == t.Atom && s.Coef == -t.Coef })
}

// Coef returns the coefficient of the atom itself, not counting those that contain it.
func (p Poly) Coef(a *Atom) int64 {
	for _, t := range p.Terms {
		if t.Atom == a {
			return t.Coef
		}
	}
	return 0
}

// Without drops the term of an atom.
func (p Poly) Without(a *Atom) Poly {
	_, rest := p.Split(func(b *Atom) bool { return a == b })
	return rest
}

// Split returns the terms whose atoms are picked, and the rest with the constant.
func (p Poly) Split(pick func(*Atom) bool) (picked, rest Poly) {
	rest.Const = p.Const
	for _, t := range p.Terms {
		if pick(t.Atom) {
			picked.Terms = append(picked.Terms, t)
		} else {
			rest.Terms = append(rest.Terms, t)
		}
	}
	return picked, rest
}

// Traits returns the traits of all atoms together.
func (p Poly) Traits() Traits {
	var all Traits
	for _, t := range p.Terms {
		all |= t.Atom.Traits
	}
	return all
}

// Varies reports whether p may change while the region runs.
func (p Poly) Varies() bool { return p.Traits()&Varying != 0 }

// Any reports whether test holds for some atom of p, at any depth.
func (p Poly) Any(test func(*Atom) bool) bool {
	for _, t := range p.Terms {
		if t.Atom.Any(test) {
			return true
		}
	}
	return false
}

// Involves reports whether the atom occurs in p, at any depth.
func (p Poly) Involves(a *Atom) bool { return p.Any(func(b *Atom) bool { return a == b }) }

// LinearIn reports whether the atom occurs only as a term of its own, if at all.
func (p Poly) LinearIn(a *Atom) bool {
	for _, t := range p.Terms {
		if t.Atom != a && t.Atom.Any(func(b *Atom) bool { return a == b }) {
			return false
		}
	}
	return true
}

// key returns a string that only equal polynomials share.
func (p Poly) key() string { return string(p.appendKey(nil)) }

func (p Poly) appendKey(key []byte) []byte {
	key = binary.AppendVarint(key, p.Const)
	for _, t := range p.Terms {
		key = binary.AppendUvarint(binary.AppendVarint(key, t.Coef), uint64(t.Atom.id))
	}
	return append(key, 0)
}
