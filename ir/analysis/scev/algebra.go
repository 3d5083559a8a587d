package scev

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/facet/facet/ir/analysis/loops"
)

// maxSize bounds the atoms of an expression, and with that the cost of every operation and the
// depth of every recursion. Larger values stay opaque.
const maxSize = 96

// Const returns the constant c.
func (a *Analysis) Const(c int64) *Expr { return a.polynomial(c, nil) }

// Product returns coef times the product of the atoms, or nil if that is too large.
func (a *Analysis) Product(coef int64, atoms ...*Atom) *Expr {
	if len(atoms) == 0 {
		return a.Const(coef)
	}
	return a.polynomial(0, []Term{{coef, slices.SortedFunc(slices.Values(atoms), compareAtoms)}})
}

// Add returns x + y. Like Sub, Mul and Scale, it returns nil if an operand is nil, if a
// coefficient overflows or if the result is too large.
func (a *Analysis) Add(x, y *Expr) *Expr {
	if x == nil || y == nil {
		return nil
	}
	c, ok := add(x.Const, y.Const)
	if !ok {
		return nil
	}
	return a.polynomial(c, slices.Concat(x.Terms, y.Terms))
}

// Sub returns x - y.
func (a *Analysis) Sub(x, y *Expr) *Expr { return a.Add(x, a.Scale(y, -1)) }

// Scale returns c times x.
func (a *Analysis) Scale(x *Expr, c int64) *Expr {
	if c == 1 {
		return x
	}
	return a.Mul(x, a.Const(c))
}

// Mul returns x times y.
func (a *Analysis) Mul(x, y *Expr) *Expr {
	if x == nil || y == nil || len(x.Terms)*len(y.Terms) > maxSize {
		return nil
	}
	c, ok := mul(x.Const, y.Const)
	var terms []Term
	emit := func(s, t Term) {
		coef, fits := mul(s.Coef, t.Coef)
		if ok = ok && fits; coef == 0 {
			return
		}
		atoms := s.Atoms
		if len(t.Atoms) > 0 {
			atoms = slices.Concat(s.Atoms, t.Atoms)
			slices.SortFunc(atoms, compareAtoms)
		}
		terms = append(terms, Term{coef, atoms})
	}
	for _, s := range x.Terms {
		emit(s, Term{Coef: y.Const})
		for _, t := range y.Terms {
			emit(s, t)
		}
	}
	for _, t := range y.Terms {
		emit(t, Term{Coef: x.Const})
	}
	if !ok {
		return nil
	}
	return a.polynomial(c, terms)
}

func compareAtoms(x, y *Atom) int { return int(x.id - y.id) }

// polynomial interns c plus the terms, which it sorts and merges in place.
func (a *Analysis) polynomial(c int64, terms []Term) *Expr {
	slices.SortFunc(terms, func(s, t Term) int { return slices.CompareFunc(s.Atoms, t.Atoms, compareAtoms) })
	merged := terms[:0]
	for _, t := range terms {
		last := len(merged) - 1
		if last < 0 || !slices.Equal(merged[last].Atoms, t.Atoms) {
			merged = append(merged, t)
			continue
		}
		var ok bool
		if merged[last].Coef, ok = add(merged[last].Coef, t.Coef); !ok {
			return nil
		}
	}
	merged = slices.DeleteFunc(merged, func(t Term) bool { return t.Coef == 0 })

	a.key = binary.AppendVarint(a.key[:0], c)
	for _, t := range merged {
		a.key = binary.AppendVarint(a.key, t.Coef)
		for _, x := range t.Atoms {
			a.key = binary.AppendUvarint(a.key, uint64(x.id))
		}
		a.key = append(a.key, 0)
	}
	if e := a.exprs[string(a.key)]; e != nil {
		return e
	}
	e := &Expr{Const: c, Terms: slices.Clip(merged), id: int32(len(a.exprs)), bounds: point(c)}
	for _, t := range merged {
		bounds := point(t.Coef)
		for _, x := range t.Atoms {
			bounds = bounds.times(x.bounds)
			e.count(x)
		}
		e.bounds = e.bounds.plus(bounds)
	}
	if e.size > maxSize {
		return nil
	}
	a.exprs[string(a.key)] = e
	return e
}

func (e *Expr) count(x *Atom) {
	e.size++
	if x.Kind == Signed || x.Kind == Unsigned {
		e.wraps++
	}
	for _, operand := range [2]*Expr{x.X, x.Y} {
		if operand != nil {
			e.size += operand.size
			e.wraps += operand.wraps
		}
	}
}

// atom interns x, whose bounds follow from its other fields.
func (a *Analysis) atom(x Atom) *Atom {
	found := a.atoms[x]
	if found == nil {
		found = new(Atom)
		*found = x
		found.id = int32(len(a.atoms) + 1)
		a.atoms[x] = found
	}
	return found
}

func (a *Analysis) single(x Atom) *Expr { return a.polynomial(0, []Term{{1, []*Atom{a.atom(x)}}}) }

// Counter returns the number of the current iteration of l.
func (a *Analysis) Counter(l *loops.Loop) *Expr {
	return a.single(Atom{Kind: Counter, Loop: l, bounds: naturals})
}

// wrap returns e wrapped into the given width and reading.
func (a *Analysis) wrap(reading Kind, bits int, e *Expr) *Expr {
	bounds := typeRange(reading, bits)
	if e == nil || e.bounds.within(bounds) {
		return e
	}
	if e = a.unwrap(e, bits); e.bounds.within(bounds) {
		return e
	}
	if c, ok := e.IsConst(); ok && reading == Signed {
		return a.Const(c << (64 - bits) >> (64 - bits))
	} else if ok && bits < 64 {
		return a.Const(c & bounds.hi)
	}
	return a.single(Atom{Kind: reading, Bits: bits, X: e, bounds: bounds})
}

// unwrap drops the wrapping that does not change e modulo 2^bits.
func (a *Analysis) unwrap(e *Expr, bits int) *Expr {
	if e == nil || e.wraps == 0 {
		return e
	}
	plain := a.rewrite(e, func(x *Atom) *Expr {
		if (x.Kind == Signed || x.Kind == Unsigned) && x.Bits >= bits {
			return a.unwrap(x.X, bits)
		}
		return a.Product(1, x)
	})
	if plain == nil {
		return e
	}
	return plain
}

// rewrite replaces the outermost atoms of e.
func (a *Analysis) rewrite(e *Expr, replace func(*Atom) *Expr) *Expr {
	sum := a.Const(e.Const)
	for _, t := range e.Terms {
		product := a.Const(t.Coef)
		for _, x := range t.Atoms {
			product = a.Mul(product, replace(x))
		}
		sum = a.Add(sum, product)
	}
	return sum
}

// substitute replaces the counters for which value returns an expression, at any depth.
func (a *Analysis) substitute(e *Expr, value func(*loops.Loop) *Expr) *Expr {
	return a.rewrite(e, func(x *Atom) *Expr {
		switch x.Kind {
		case Value:
		case Counter:
			if v := value(x.Loop); v != nil {
				return v
			}
		case Signed, Unsigned:
			return a.wrap(x.Kind, x.Bits, a.substitute(x.X, value))
		default:
			return a.binary(x.Kind, a.substitute(x.X, value), a.substitute(x.Y, value))
		}
		return a.Product(1, x)
	})
}

// binary returns the minimum, maximum, quotient or remainder of x and y.
func (a *Analysis) binary(kind Kind, x, y *Expr) *Expr {
	if x == nil || y == nil {
		return nil
	}
	if kind == Min || kind == Max {
		if gap := a.Sub(y, x); gap != nil && (gap.bounds.lo >= 0 || gap.bounds.hi <= 0) {
			if (gap.bounds.lo >= 0) == (kind == Min) {
				return x
			}
			return y
		}
		if x.id > y.id {
			x, y = y, x
		}
	} else if c, ok := y.IsConst(); ok {
		return a.divide(kind, x, c)
	}
	return a.single(Atom{Kind: kind, X: x, Y: y, bounds: binaryRange(kind, x.bounds, y.bounds)})
}

// divide is binary for a constant divisor.
func (a *Analysis) divide(kind Kind, x *Expr, c int64) *Expr {
	switch {
	case x == nil || c == 0 || c == math.MinInt64 || c < 0 && (kind == FloorDiv || kind == Mod):
		return nil
	case c < 0 && kind == Div:
		return a.Scale(a.divide(Div, x, -c), -1)
	case c < 0:
		return a.divide(Rem, x, -c)
	}
	quotient := kind == Div || kind == FloorDiv
	floors := kind == FloorDiv || kind == Mod || x.bounds.lo >= 0
	if floors {
		kind = Mod
		if quotient {
			kind = FloorDiv
		}
	}
	if value, ok := x.IsConst(); ok && !floors {
		if quotient {
			return a.Const(value / c)
		}
		return a.Const(value % c)
	}
	var whole *Expr // the quotient, where it is a polynomial
	if x.bounds.within(interval{hi: c - 1}) {
		whole = a.Const(0)
	} else if floors || x.Const%c == 0 {
		whole = a.divideTerms(x, c)
	}
	switch {
	case whole != nil && quotient:
		return whole
	case whole != nil:
		return a.Sub(x, a.Scale(whole, c))
	}
	return a.single(Atom{Kind: kind, X: x, Y: a.Const(c), bounds: binaryRange(kind, x.bounds, point(c))})
}

// divideTerms returns x / c rounded down if c, which is positive, divides every coefficient.
func (a *Analysis) divideTerms(x *Expr, c int64) *Expr {
	if x == nil || slices.ContainsFunc(x.Terms, func(t Term) bool { return t.Coef%c != 0 }) {
		return nil
	}
	terms := slices.Clone(x.Terms)
	for i := range terms {
		terms[i].Coef /= c
	}
	return a.polynomial(floorDiv(x.Const, c), terms)
}

// Range returns bounds on e. The extreme values of int64 mean that there may be none.
func (a *Analysis) Range(e *Expr) (lo, hi int64) { return e.bounds.lo, e.bounds.hi }

// Recurrence splits e into start + step·Counter(l), neither of which varies in l.
func (a *Analysis) Recurrence(e *Expr, l *loops.Loop) (start, step *Expr, ok bool) {
	if e == nil {
		return nil, nil, false
	}
	start, step = a.Const(e.Const), a.Const(0)
	for _, t := range e.Terms {
		at := slices.IndexFunc(t.Atoms, func(x *Atom) bool { return x.Loop == l })
		if at < 0 {
			start = a.Add(start, a.Product(t.Coef, t.Atoms...))
		} else {
			step = a.Add(step, a.Product(t.Coef, slices.Concat(t.Atoms[:at], t.Atoms[at+1:])...))
		}
	}
	if start == nil || step == nil || start.VariesIn(l) || step.VariesIn(l) {
		return nil, nil, false
	}
	return start, step, true
}
