package scev

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/ir/analysis/loops"
)

// maxSize bounds the atoms of an expression, and with that the cost of every operation and the
// depth of every recursion. Larger values stay opaque.
const maxSize = 96

// constant returns the constant c.
func (a *Analysis) constant(c int64) *Expr { return a.polynomial(c, nil) }

// product returns coef times the product of the atoms, or nil if that is too large.
func (a *Analysis) product(coef int64, atoms ...*atom) *Expr {
	if len(atoms) == 0 {
		return a.constant(coef)
	}
	return a.polynomial(0, []term{{coef, slices.SortedFunc(slices.Values(atoms), compareAtoms)}})
}

// add returns x + y. Like sub, mul and scale, it returns nil if an operand is nil, if a
// coefficient overflows or if the result is too large.
func (a *Analysis) add(x, y *Expr) *Expr {
	if x == nil || y == nil {
		return nil
	}
	c, ok := num.Add(x.constant, y.constant)
	if !ok {
		return nil
	}
	return a.polynomial(c, slices.Concat(x.terms, y.terms))
}

// sub returns x - y.
func (a *Analysis) sub(x, y *Expr) *Expr { return a.add(x, a.scale(y, -1)) }

// scale returns c times x.
func (a *Analysis) scale(x *Expr, c int64) *Expr {
	if c == 1 {
		return x
	}
	return a.mul(x, a.constant(c))
}

// mul returns x times y.
func (a *Analysis) mul(x, y *Expr) *Expr {
	if x == nil || y == nil || len(x.terms)*len(y.terms) > maxSize {
		return nil
	}
	c, ok := num.Mul(x.constant, y.constant)
	var terms []term
	emit := func(s, t term) {
		coef, fits := num.Mul(s.coef, t.coef)
		if ok = ok && fits; coef == 0 {
			return
		}
		atoms := s.atoms
		if len(t.atoms) > 0 {
			atoms = slices.Concat(s.atoms, t.atoms)
			slices.SortFunc(atoms, compareAtoms)
		}
		terms = append(terms, term{coef, atoms})
	}
	for _, s := range x.terms {
		emit(s, term{coef: y.constant})
		for _, t := range y.terms {
			emit(s, t)
		}
	}
	for _, t := range y.terms {
		emit(t, term{coef: x.constant})
	}
	if !ok {
		return nil
	}
	return a.polynomial(c, terms)
}

func compareAtoms(x, y *atom) int { return int(x.id - y.id) }

// polynomial interns c plus the terms, which it sorts and merges in place.
func (a *Analysis) polynomial(c int64, terms []term) *Expr {
	slices.SortFunc(terms, func(s, t term) int { return slices.CompareFunc(s.atoms, t.atoms, compareAtoms) })
	merged := terms[:0]
	for _, t := range terms {
		last := len(merged) - 1
		if last < 0 || !slices.Equal(merged[last].atoms, t.atoms) {
			merged = append(merged, t)
			continue
		}
		var ok bool
		if merged[last].coef, ok = num.Add(merged[last].coef, t.coef); !ok {
			return nil
		}
	}
	merged = slices.DeleteFunc(merged, func(t term) bool { return t.coef == 0 })

	a.key = binary.AppendVarint(a.key[:0], c)
	for _, t := range merged {
		a.key = binary.AppendVarint(a.key, t.coef)
		for _, x := range t.atoms {
			a.key = binary.AppendUvarint(a.key, uint64(x.id))
		}
		a.key = append(a.key, 0)
	}
	if e := a.exprs[string(a.key)]; e != nil {
		return e
	}
	e := &Expr{constant: c, terms: slices.Clip(merged), id: int32(len(a.exprs)), bounds: interval.Point(c)}
	for _, t := range merged {
		bounds := interval.Point(t.coef)
		for _, x := range t.atoms {
			bounds = bounds.Mul(x.bounds)
			e.count(x)
		}
		e.bounds = e.bounds.Add(bounds)
	}
	if e.size > maxSize {
		return nil
	}
	a.exprs[string(a.key)] = e
	return e
}

func (e *Expr) count(x *atom) {
	e.size++
	if x.kind == asSigned || x.kind == asUnsigned {
		e.wraps++
	}
	for _, operand := range [2]*Expr{x.left, x.right} {
		if operand != nil {
			e.size += operand.size
			e.wraps += operand.wraps
		}
	}
}

// atom interns x, whose bounds follow from its other fields.
func (a *Analysis) atom(x atom) *atom {
	found := a.atoms[x]
	if found == nil {
		found = new(atom)
		*found = x
		found.id = int32(len(a.atoms) + 1)
		a.atoms[x] = found
	}
	return found
}

func (a *Analysis) single(x atom) *Expr { return a.polynomial(0, []term{{1, []*atom{a.atom(x)}}}) }

// counter returns the number of the current iteration of l.
func (a *Analysis) counter(l *loops.Loop) *Expr {
	return a.single(atom{kind: ofCounter, loop: l, bounds: interval.AtLeast(0)})
}

// wrap returns e wrapped into the given width and reading.
func (a *Analysis) wrap(reading atomKind, bits int, e *Expr) *Expr {
	bounds := typeRange(reading, bits)
	if e == nil || fits(e.bounds, bounds) {
		return e
	}
	if e = a.unwrap(e, bits); fits(e.bounds, bounds) {
		return e
	}
	if c, ok := e.IsConst(); ok && reading == asSigned {
		return a.constant(c << (64 - bits) >> (64 - bits))
	} else if ok && bits < 64 {
		return a.constant(c & bounds.High())
	}
	return a.single(atom{kind: reading, bits: bits, left: e, bounds: bounds})
}

// unwrap drops the wrapping that does not change e modulo 2^bits.
func (a *Analysis) unwrap(e *Expr, bits int) *Expr {
	if e == nil || e.wraps == 0 {
		return e
	}
	plain := a.rewrite(e, func(x *atom) *Expr {
		if (x.kind == asSigned || x.kind == asUnsigned) && x.bits >= bits {
			return a.unwrap(x.left, bits)
		}
		return a.product(1, x)
	})
	if plain == nil {
		return e
	}
	return plain
}

// rewrite replaces the outermost atoms of e.
func (a *Analysis) rewrite(e *Expr, replace func(*atom) *Expr) *Expr {
	sum := a.constant(e.constant)
	for _, t := range e.terms {
		product := a.constant(t.coef)
		for _, x := range t.atoms {
			product = a.mul(product, replace(x))
		}
		sum = a.add(sum, product)
	}
	return sum
}

// substitute replaces the counters for which value returns an expression, at any depth.
func (a *Analysis) substitute(e *Expr, value func(*loops.Loop) *Expr) *Expr {
	return a.rewrite(e, func(x *atom) *Expr {
		switch x.kind {
		case ofValue:
		case ofCounter:
			if v := value(x.loop); v != nil {
				return v
			}
		case asSigned, asUnsigned:
			return a.wrap(x.kind, x.bits, a.substitute(x.left, value))
		default:
			return a.binary(x.kind, a.substitute(x.left, value), a.substitute(x.right, value))
		}
		return a.product(1, x)
	})
}

// binary returns the minimum, maximum, quotient or remainder of x and y.
func (a *Analysis) binary(kind atomKind, x, y *Expr) *Expr {
	if x == nil || y == nil {
		return nil
	}
	if kind == minOf || kind == maxOf {
		if gap := a.sub(y, x); gap != nil && (gap.bounds.Low() >= 0 || gap.bounds.High() <= 0) {
			if (gap.bounds.Low() >= 0) == (kind == minOf) {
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
	return a.single(atom{kind: kind, left: x, right: y, bounds: binaryRange(kind, x.bounds, y.bounds)})
}

// divide is binary for a constant divisor.
func (a *Analysis) divide(kind atomKind, x *Expr, c int64) *Expr {
	switch {
	case x == nil || c == 0 || c == math.MinInt64 || c < 0 && (kind == floorDiv || kind == floorMod):
		return nil
	case c < 0 && kind == truncDiv:
		return a.scale(a.divide(truncDiv, x, -c), -1)
	case c < 0:
		return a.divide(truncRem, x, -c)
	}
	quotient := kind == truncDiv || kind == floorDiv
	floors := kind == floorDiv || kind == floorMod || x.bounds.Low() >= 0
	if floors {
		kind = floorMod
		if quotient {
			kind = floorDiv
		}
	}
	if value, ok := x.IsConst(); ok && !floors {
		if quotient {
			return a.constant(value / c)
		}
		return a.constant(value % c)
	}
	var whole *Expr // the quotient, where it is a polynomial
	if fits(x.bounds, interval.Of(0, c-1)) {
		whole = a.constant(0)
	} else if floors || x.constant%c == 0 {
		whole = a.divideTerms(x, c)
	}
	switch {
	case whole != nil && quotient:
		return whole
	case whole != nil:
		return a.sub(x, a.scale(whole, c))
	}
	return a.single(atom{kind: kind, left: x, right: a.constant(c), bounds: binaryRange(kind, x.bounds, interval.Point(c))})
}

// divideTerms returns x / c rounded down if c, which is positive, divides every coefficient.
func (a *Analysis) divideTerms(x *Expr, c int64) *Expr {
	if x == nil || slices.ContainsFunc(x.terms, func(t term) bool { return t.coef%c != 0 }) {
		return nil
	}
	terms := slices.Clone(x.terms)
	for i := range terms {
		terms[i].coef /= c
	}
	return a.polynomial(num.FloorDiv(x.constant, c), terms)
}
