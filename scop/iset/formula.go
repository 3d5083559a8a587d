package iset

import (
	"math/big"

	"github.com/facet/facet/internal/num"
)

// A quotient is the rational function f / den.
type quotient struct {
	f   PwAff
	den num.Int
}

func whole(f PwAff) quotient { return quotient{f, num.Of(1)} }

func (q quotient) neg() quotient   { return quotient{q.f.Neg(), q.den} }
func (q quotient) floor() quotient { return whole(q.f.floorDiv(q.den)) }
func (q quotient) ceil() quotient  { return q.neg().floor().neg() }

// exact returns q where it is an integer.
func (q quotient) exact() PwAff {
	if q.den.Is(1) {
		return q.f
	}
	return q.floor().f.IntersectDomain(q.f.mod(q.den).Eq(Constant(Space{}, 0)))
}

// An operand is a number or a condition. One grammar reads both, because an
// opening parenthesis does not tell which is coming.
type operand struct {
	start       token
	isCondition bool
	number      quotient
	condition   Set
}

func (o operand) withNumber(q quotient) operand { return operand{start: o.start, number: q} }

func (o operand) withCondition(s Set) operand {
	return operand{start: o.start, isCondition: true, condition: s}
}

func (p *parser) number(o operand) quotient {
	if o.isCondition {
		p.failAt(o.start, "expected a number, found a condition")
	}
	p.charge(o.number.f.r, universe(Space{}))
	p.check(p.budget.Spend(o.number.den.Words() * o.number.den.Words()))
	return o.number
}

func (p *parser) condition(o operand) Set {
	if !o.isCondition {
		p.failAt(o.start, "expected a condition, found a number")
	}
	return o.condition
}

func (p *parser) and(a, b Set) Set {
	p.charge(a.r, b.r)
	return a.Intersect(b)
}

func (p *parser) or(a, b Set) Set {
	p.charge(a.r, universe(Space{}))
	return a.Union(b)
}

func (p *parser) not(s Set) Set {
	s, err := s.Complement(p.budget)
	p.check(err)
	return s
}

// common returns the numerators of a and b over one denominator.
func (p *parser) common(a, b quotient) (x, y PwAff, den num.Int) {
	p.charge(a.f.r, b.f.r)
	g := a.den.GCD(b.den)
	x, y = PwAff{a.f.r.scaled(b.den.FloorDiv(g))}, PwAff{b.f.r.scaled(a.den.FloorDiv(g))}
	return x, y, a.den.FloorDiv(g).Mul(b.den)
}

func (p *parser) compare(a quotient, op string, b quotient) Set {
	x, y, _ := p.common(a, b)
	switch op {
	case "<":
		return x.Lt(y)
	case "<=":
		return x.Le(y)
	case ">":
		return x.Gt(y)
	case ">=":
		return x.Ge(y)
	case "!=":
		return x.Ne(y)
	}
	return x.Eq(y)
}

// nest counts one level of recursion, until the function that it returns is called.
func (p *parser) nest() func() {
	if p.depth++; p.depth > maxNesting {
		p.fail("the formula nests more than %d deep", maxNesting)
	}
	return func() { p.depth-- }
}

func (p *parser) formula() operand {
	defer p.nest()()
	o := p.disjunction()
	switch {
	case p.accept("implies"):
		return o.withCondition(p.or(p.not(p.condition(o)), p.condition(p.formula())))
	case p.accept("?"):
		then := p.number(p.formula())
		p.expect(":")
		x, y, den := p.common(then, p.number(p.formula()))
		f, err := choose(p.budget, p.condition(o), x, y)
		p.check(err)
		return o.withNumber(quotient{f, den})
	}
	return o
}

func (p *parser) disjunction() operand {
	o := p.conjunction()
	for p.accept("or") {
		o = o.withCondition(p.or(p.condition(o), p.condition(p.conjunction())))
	}
	return o
}

func (p *parser) conjunction() operand {
	o := p.negation()
	for p.accept("and") {
		o = o.withCondition(p.and(p.condition(o), p.condition(p.negation())))
	}
	return o
}

func (p *parser) negation() operand {
	o := operand{start: p.peek()}
	switch {
	case p.accept("not"):
		defer p.nest()()
		return o.withCondition(p.not(p.condition(p.negation())))
	case p.accept("exists"):
		return o.withCondition(p.exists())
	}
	return p.comparison()
}

func (p *parser) exists() Set {
	outer := len(p.scope)
	parenthesized := p.accept("(")
	body := Universe(Space{})
	p.list(":", func() {
		name := p.name()
		if !p.accept("=") {
			p.declare(name)
			return
		}
		value := p.number(p.sum())
		body = p.and(body, p.compare(whole(p.declare(name)), "=", value))
	})
	if !parenthesized || !p.at(")") {
		body = p.and(body, p.condition(p.formula()))
	}
	if parenthesized {
		p.expect(")")
	}
	hidden := p.numbers(outer)
	p.scope = p.scope[:outer]
	for range hidden {
		p.charge(body.r, universe(Space{}))
	}
	return body.ProjectParams(hidden...)
}

var comparisons = []string{"<", "<=", ">", ">=", "=", "!="}

// comparison reads a chain such as 0 <= i, j < n, or a lone sum.
func (p *parser) comparison() operand {
	o := p.sum()
	if o.isCondition || !p.at(comparisons...) && !p.listIsCompared() {
		return o
	}
	all := Universe(Space{})
	left := p.moreSums(o)
	for p.at(comparisons...) {
		op := p.peek().text
		p.next++
		right := p.moreSums(p.sum())
		for _, a := range left {
			for _, b := range right {
				all = p.and(all, p.compare(a, op, b))
			}
		}
		left = right
	}
	return o.withCondition(all)
}

func (p *parser) moreSums(first operand) []quotient {
	list := []quotient{p.number(first)}
	for p.accept(",") {
		list = append(list, p.number(p.sum()))
	}
	return list
}

// listIsCompared reports whether a comma comes next and the list that it continues ends in a comparison.
func (p *parser) listIsCompared() bool {
	if !p.at(",") {
		return false
	}
	for n, depth := 0, 0; ; n++ {
		p.check(p.budget.Spend(2))
		switch t := p.ahead(n); {
		case t.is("(", "["):
			depth++
		case depth > 0 && t.is(")", "]"):
			depth--
		case depth == 0 && t.is(comparisons...):
			return !p.inTuple(n)
		case t.kind == endToken || t.is(")", "]", ";", "}"):
			return false
		}
	}
}

// inTuple reports whether the next closing bracket at this level, from n tokens ahead, is square.
func (p *parser) inTuple(n int) bool {
	for depth := 0; ; n++ {
		p.check(p.budget.Spend(2))
		switch t := p.ahead(n); {
		case t.is("(", "["):
			depth++
		case depth > 0 && t.is(")", "]"):
			depth--
		case t.kind == endToken || t.is(")", "]", ";", "}"):
			return t.is("]")
		}
	}
}

func (p *parser) sum() operand {
	o := p.product()
	for p.at("+", "-") {
		p.accept("+") // a minus is read as the sign of the next term
		x, y, den := p.common(p.number(o), p.number(p.product()))
		o = o.withNumber(quotient{x.Add(y), den})
	}
	return o
}

func (p *parser) product() operand {
	o := operand{start: p.peek()}
	if p.accept("-") {
		defer p.nest()()
		return o.withNumber(p.number(p.product()).neg())
	}
	for o = p.factor(); ; {
		switch {
		case p.accept("*"):
			o = p.multiply(o, p.signedFactor())
		case p.accept("/"):
			q := p.number(o)
			o = o.withNumber(quotient{q.f, q.den.Mul(p.divisor())})
		case p.accept("mod"):
			q := p.number(o)
			o = o.withNumber(quotient{q.f.mod(q.den.Mul(p.divisor())), q.den})
		default:
			return o
		}
	}
}

func (p *parser) signedFactor() operand {
	if o := (operand{start: p.peek()}); p.accept("-") {
		return o.withNumber(p.number(p.factor()).neg())
	}
	return p.factor()
}

func (p *parser) multiply(left, right operand) operand {
	a, b := p.number(left), p.number(right)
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

func (p *parser) factor() operand {
	t := p.peek()
	o := operand{start: t}
	switch {
	case t.kind == numberToken:
		o = o.withNumber(whole(constant(Space{}, p.literal())))
		if p.peek().kind == nameToken || p.at("(", "floor", "ceil") {
			return p.multiply(o, p.factor())
		}
		return o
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
