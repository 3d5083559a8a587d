package iset

import (
	"math/big"

	"github.com/facet/facet/internal/num"
)

func (p *parser) sum() operand {
	o := p.product()
	for p.at("+", "-") {
		p.accept("+") // a minus is read as the sign of the next term
		x, y, den := p.common(p.number(o), p.number(p.product()))
		o = o.withNumber(quotient{x.Add(y), den})
	}
	return o
}

// product reads a term of a sum. The precedence is isl's, which is not C's:
//
//	2i mod 4, 2*i mod 4   2·(i mod 4)   a coefficient applies last
//	i/2*4                 i/8           a divisor is a whole product of numbers
//	-i mod 4              -(i mod 4)
//
// Where isl's grammar ends, as before the mod of i*2 mod 4, operators apply from left to right.
func (p *parser) product() operand {
	o := operand{start: p.peek()}
	if p.accept("-") {
		defer p.nest()()
		return o.withNumber(p.number(p.product()).neg())
	}
	for o = p.factor(); p.at("*", "/", "mod"); {
		if p.at("*") && !p.atMultiplier() {
			p.next++
			o = p.multiply(o, p.factor())
		} else {
			o = p.suffixed(o)
		}
	}
	return o
}

// factor reads an atom or a coefficient times a factor, and then the suffixes.
func (p *parser) factor() operand {
	o := operand{start: p.peek()}
	if !p.numberAhead(0) {
		return p.suffixed(p.atom())
	}
	o = o.withNumber(whole(constant(Space{}, p.signedLiteral())))
	if p.accept("*") || p.peek().takesCoefficient() {
		defer p.nest()()
		o = p.multiply(o, p.factor())
	}
	return p.suffixed(o)
}

// takesCoefficient reports whether a number before t multiplies it, as in 2i.
func (t token) takesCoefficient() bool { return t.kind == nameToken || t.is("(", "floor", "ceil") }

// suffixed applies to o either a modulus, or multipliers and then a divisor, if any follow.
func (p *parser) suffixed(o operand) operand {
	if p.accept("mod") {
		q := p.number(o)
		return o.withNumber(quotient{q.f.mod(q.den.Mul(p.divisor())), q.den})
	}
	for p.atMultiplier() {
		p.next++
		o = p.multiply(o, o.withNumber(whole(constant(Space{}, p.signedLiteral()))))
	}
	if !p.accept("/") {
		return o
	}
	for {
		q := p.number(o)
		o = o.withNumber(quotient{q.f, q.den.Mul(p.divisor())})
		if !p.atMultiplier() {
			return o
		}
		p.next++
		if p.accept("-") {
			o = o.withNumber(o.number.neg())
		}
	}
}

// atMultiplier reports whether a star comes next, and then a number that is no coefficient.
func (p *parser) atMultiplier() bool {
	after := p.ahead(2)
	if p.ahead(1).is("-") {
		after = p.ahead(3)
	}
	return p.at("*") && p.numberAhead(1) && !after.takesCoefficient()
}

// numberAhead reports whether a number, with or without a sign, starts n tokens ahead.
func (p *parser) numberAhead(n int) bool {
	if p.ahead(n).is("-") {
		n++
	}
	return p.ahead(n).kind == numberToken
}

func (p *parser) signedLiteral() num.Int {
	if p.accept("-") {
		return p.literal().Neg()
	}
	return p.literal()
}

func (p *parser) multiply(left, right operand) operand {
	a := p.number(left)
	b := p.number(right)
	p.charge(a.f.r, b.f.r)
	f, isAffine := a.f.times(b.f)
	if !isAffine {
		p.failAt(left.start, "a product of two variables is not affine")
	}
	return left.withNumber(quotient{f, a.den.Mul(b.den)})
}

func (p *parser) literal() num.Int {
	t := p.peek()
	if t.kind != numberToken {
		p.fail("expected an integer, found %s", t)
	}
	if len(t.text) > maxDigits {
		p.fail("a number has more than %d digits", maxDigits)
	}
	p.next++
	v, _ := new(big.Int).SetString(t.text, 10)
	return num.OfBig(v)
}

func (p *parser) divisor() num.Int {
	t := p.peek()
	d := p.literal()
	if d.Is(0) {
		p.failAt(t, "division by zero")
	}
	return d
}

func (p *parser) atom() operand {
	t := p.peek()
	o := operand{start: t}
	switch {
	case p.accept("-"):
		defer p.nest()()
		return o.withNumber(p.number(p.factor()).neg())
	case t.kind == nameToken:
		index := p.lookup(t.text)
		if index < 0 {
			p.fail("unknown name %s", t)
		}
		p.next++
		return o.withNumber(whole(variable(index)))
	case p.accept("true"):
		return o.withCondition(Universe(Space{}))
	case p.accept("false"):
		return o.withCondition(Set{})
	case p.accept("("):
		o = p.formula()
		p.expect(")")
		return o
	case p.accept("["):
		q := p.number(p.formula())
		if p.at(",") || p.at("]") && p.ahead(1).is("->") {
			p.failAt(t, "tuples cannot nest")
		}
		p.expect("]")
		return o.withNumber(q.floor())
	case p.at("floor", "ceil", "floord", "ceild", "min", "max"):
		p.next++
		return o.withNumber(p.call(t.text))
	}
	p.fail("expected an expression, found %s", t)
	return o
}

func (p *parser) call(function string) quotient {
	p.expect("(")
	q := p.number(p.formula())
	switch function {
	case "min", "max":
		for p.accept(",") {
			x, y, den := p.common(q, p.number(p.formula()))
			if function == "min" {
				q = quotient{x.Min(y), den}
			} else {
				q = quotient{x.Max(y), den}
			}
		}
	case "floord", "ceild":
		p.expect(",")
		q.den = q.den.Mul(p.divisor())
	}
	p.expect(")")
	switch function {
	case "floor", "floord":
		return q.floor()
	case "ceil", "ceild":
		return q.ceil()
	}
	return q
}
