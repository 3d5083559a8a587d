package iset

import (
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
	s, err := Universe(s.Space()).Subtract(p.budget, s)
	p.check(err)
	return s
}

// common returns the numerators of a and b over one denominator.
func (p *parser) common(a, b quotient) (x, y PwAff, den num.Int) {
	p.charge(a.f.r, b.f.r)
	g := a.den.GCD(b.den)
	x = PwAff{a.f.r.scaled(b.den.FloorDiv(g))}
	y = PwAff{b.f.r.scaled(a.den.FloorDiv(g))}
	return x, y, a.den.FloorDiv(g).Mul(b.den)
}

// compare returns where a op b. As in isl, a < b means a + 1 <= b even if they are fractions.
func (p *parser) compare(a quotient, op string, b quotient) Set {
	x, y, one := p.common(a, b)
	less := func(x, y PwAff) Set { return x.Add(constant(Space{}, one)).Le(y) }
	switch op {
	case "<":
		return less(x, y)
	case "<=":
		return x.Le(y)
	case ">":
		return less(y, x)
	case ">=":
		return x.Ge(y)
	case "!=":
		return less(x, y).Union(less(y, x))
	}
	return x.Eq(y)
}

// nest counts one level of recursion, until the function that it returns is called.
func (p *parser) nest() func() {
	p.depth++
	if p.depth > maxNesting {
		p.fail("the formula nests more than %d deep", maxNesting)
	}
	return func() { p.depth-- }
}

// formula reads the loosest level: a condition, a number, or the choice c ? a : b.
func (p *parser) formula() operand {
	defer p.nest()()
	o := p.implications()
	if !p.accept("?") {
		return o
	}
	then := p.number(p.formula())
	p.expect(":")
	x, y, den := p.common(then, p.number(p.formula()))
	f, err := choose(p.budget, p.condition(o), x, y)
	p.check(err)
	return o.withNumber(quotient{f, den})
}

// required reads what can only be a condition, so that a comma in it cannot end a tuple's entry.
func (p *parser) required(read func() operand) Set {
	defer p.nest()()
	p.conditionStart = p.next
	return p.condition(read())
}

// implications group to the right.
func (p *parser) implications() operand { return p.implication(p.implications) }

// oneImplication leaves a second "implies" to the formula around it.
func (p *parser) oneImplication() operand { return p.implication(p.disjunction) }

func (p *parser) implication(consequence func() operand) operand {
	o := p.disjunction()
	if p.accept("implies") {
		return o.withCondition(p.or(p.not(p.condition(o)), p.required(consequence)))
	}
	return o
}

func (p *parser) disjunction() operand {
	o := p.conjunction()
	for p.accept("or") {
		o = o.withCondition(p.or(p.condition(o), p.required(p.conjunction)))
	}
	return o
}

func (p *parser) conjunction() operand {
	o := p.negation()
	for p.accept("and") {
		o = o.withCondition(p.and(p.condition(o), p.required(p.negation)))
	}
	return o
}

func (p *parser) negation() operand {
	o := operand{start: p.peek()}
	switch {
	case p.accept("not"):
		return o.withCondition(p.not(p.required(p.negation)))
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
	if !parenthesized {
		body = p.and(body, p.required(p.oneImplication))
	} else if !p.accept(")") {
		body = p.and(body, p.required(p.implications))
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
	required := p.next == p.conditionStart
	o := p.sum()
	if o.isCondition || !required && !p.at(comparisons...) && !p.listIsCompared() {
		return o
	}
	all := Universe(Space{})
	left := p.moreSums(o)
	if !p.at(comparisons...) {
		p.failAt(o.start, "expected a condition, found a number")
	}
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
