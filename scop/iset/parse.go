package iset

import (
	"fmt"
	"slices"
	"strconv"
)

// Limits on set notation, all far above real use.
const (
	maxTextBytes = 1 << 22
	maxNesting   = 200
	maxVariables = 256 // parameters, dimensions and existentials in scope
	maxLocals    = 64  // floors and existentials in one conjunction
	maxDigits    = 1000
	parseSteps   = 30_000_000
)

// ParseSet reads a set in isl's notation. Tuples cannot nest. A name that is not
// an identifier is written as a quoted Go string. Errors are of type *SyntaxError.
func ParseSet(text string) (Set, error) { return asSet(parseOne(text, setKind)) }

// ParseMap reads a map in the notation of ParseSet.
func ParseMap(text string) (Map, error) { return asMap(parseOne(text, mapKind)) }

// ParsePwAff reads a function in the notation of ParseSet, such as
// "{ [i] -> [(i)] : i >= 0; [i] -> [(-i)] : i < 0 }".
func ParsePwAff(text string) (PwAff, error) { return asPwAff(parseOne(text, functionKind)) }

// ParseUnionSet reads sets with any tuples, in the notation of ParseSet.
func ParseUnionSet(text string) (UnionSet, error) { return asUnionSet(parseFamily(text, setKind)) }

// ParseUnionMap reads maps with any tuples, in the notation of ParseSet.
func ParseUnionMap(text string) (UnionMap, error) { return asUnionMap(parseFamily(text, mapKind)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic("iset: " + err.Error())
	}
	return v
}

// MustParseSet is ParseSet for constant text: it panics on an error.
func MustParseSet(text string) Set { return must(ParseSet(text)) }

// MustParseMap is ParseMap for constant text: it panics on an error.
func MustParseMap(text string) Map { return must(ParseMap(text)) }

// MustParsePwAff is ParsePwAff for constant text: it panics on an error.
func MustParsePwAff(text string) PwAff { return must(ParsePwAff(text)) }

// MustParseUnionSet is ParseUnionSet for constant text: it panics on an error.
func MustParseUnionSet(text string) UnionSet { return must(ParseUnionSet(text)) }

// MustParseUnionMap is ParseUnionMap for constant text: it panics on an error.
func MustParseUnionMap(text string) UnionMap { return must(ParseUnionMap(text)) }

func parseFamily(text string, k kind) (f family, err error) {
	err = parse(text, k, func(_ *parser, r relation) { f = f.add(r) })
	if err != nil {
		return nil, err
	}
	return f, nil
}

func parseOne(text string, k kind) (all relation, err error) {
	first := true
	err = parse(text, k, func(p *parser, r relation) {
		if first {
			all, first = r, false
			return
		}
		if compareTuples(r, all.space) != 0 {
			p.failAt(p.entryStart, "this entry's tuples differ from those before it")
		}
		if k == functionKind {
			p.charge(all, r)
			agree, err := PwAff{all}.Ne(PwAff{r}).IsEmpty(p.budget)
			p.check(err)
			if !agree {
				p.failAt(p.entryStart, "this piece disagrees with an earlier one where they overlap")
			}
		}
		p.check(p.budget.Spend(len(all.parts)))
		all = all.union(r)
	})
	if err != nil {
		return relation{}, err
	}
	return all, nil
}

// A parser builds sets and functions in which every variable is a parameter named
// by a number, and turns those into dimensions at the end of each entry. It
// unwinds by panicking with a *SyntaxError.
type parser struct {
	text       string
	tokens     []token
	next       int
	budget     *Budget
	depth      int
	scope      []string // the name of each variable; its index is its parameter's name
	entryStart token
	// conditionStart is the index of the last token at which only a condition could begin.
	conditionStart int
}

func parse(text string, k kind, yield func(*parser, relation)) (err error) {
	if len(text) > maxTextBytes {
		return errorAt(text, 0, fmt.Sprintf("the text is longer than %d bytes", maxTextBytes))
	}
	p := &parser{text: text, budget: NewBudget(parseSteps)}
	if p.tokens, err = tokenize(text); err != nil {
		return err
	}
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *SyntaxError:
			err = failure
		default:
			panic(failure)
		}
	}()
	if p.accept("[") {
		p.list("]", func() {
			if t := p.peek(); t.kind == nameToken && slices.Contains(p.scope, t.text) {
				p.fail("parameter %s is declared twice", t)
			}
			p.declare(p.name())
		})
		p.expect("->")
	}
	params := slices.Clone(p.scope)
	p.expect("{")
	for !p.accept("}") {
		p.entryStart = p.peek()
		yield(p, p.entry(k, params))
		if !p.at("}") {
			p.expect(";")
		}
	}
	if p.peek().kind != endToken {
		p.fail("unexpected %s after the closing brace", p.peek())
	}
	return nil
}

func (p *parser) peek() token { return p.ahead(0) }

func (p *parser) ahead(n int) token { return p.tokens[min(p.next+n, len(p.tokens)-1)] }

func (t token) is(symbols ...string) bool {
	return t.kind == symbolToken && slices.Contains(symbols, t.text)
}

func (p *parser) at(symbols ...string) bool { return p.peek().is(symbols...) }

func (p *parser) accept(symbol string) bool {
	found := p.at(symbol)
	if found {
		p.next++
	}
	return found
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.fail("expected %q, found %s", symbol, p.peek())
	}
}

func (p *parser) name() string {
	t := p.peek()
	if t.kind != nameToken {
		p.fail("expected a name, found %s", t)
	}
	p.next++
	return t.text
}

// list reads items separated by commas, up to and including end.
func (p *parser) list(end string, item func()) {
	if p.accept(end) {
		return
	}
	for item(); p.accept(","); {
		item()
	}
	p.expect(end)
}

func (p *parser) fail(format string, args ...any) { p.failAt(p.peek(), format, args...) }

func (p *parser) failAt(t token, format string, args ...any) {
	panic(errorAt(p.text, t.offset, fmt.Sprintf(format, args...)))
}

func (p *parser) check(err error) {
	if err != nil {
		p.fail("the formula is too complex")
	}
}

// charge pays for an operation on each pair of parts of a and b.
func (p *parser) charge(a, b relation) {
	factor := 1
	for _, c := range slices.Concat(a.parts, b.parts) {
		if len(c.locals) > maxLocals {
			p.fail("a conjunction has more than %d floors and existentials", maxLocals)
		}
		factor = max(factor, 1+len(c.locals)+c.size()/32)
		for _, r := range slices.Concat(c.values, c.eqs, c.ineqs) {
			if !r.IsSmall() {
				factor = max(factor, (1+len(c.locals))*r.Cost()/8)
			}
		}
	}
	p.check(p.budget.Spend(a.productCost(b)*factor + 4*len(p.scope)))
}

func (p *parser) declare(name string) PwAff {
	if len(p.scope) == maxVariables {
		p.fail("more than %d variables", maxVariables)
	}
	p.scope = append(p.scope, name)
	return variable(len(p.scope) - 1)
}

func variable(index int) PwAff { return Param(Space{}, strconv.Itoa(index)) }

// lookup returns the index of the innermost variable with the given name, or -1.
func (p *parser) lookup(name string) int {
	i := len(p.scope) - 1
	for i >= 0 && p.scope[i] != name {
		i--
	}
	return i
}

// numbers returns the parameter names of the variables from first on.
func (p *parser) numbers(first int) []string {
	var names []string
	for i := first; i < len(p.scope); i++ {
		names = append(names, strconv.Itoa(i))
	}
	return names
}

func (p *parser) entry(k kind, params []string) relation {
	p.scope = p.scope[:len(params)]
	space := Space{Params: params}
	where := Universe(Space{})
	var value quotient
	switch {
	case k == mapKind:
		space.In = p.tuple(&where)
		p.expect("->")
		space.Out = p.tuple(&where)
	case k == setKind && !p.at(":"):
		space.Out = p.tuple(&where)
		if p.at("->") {
			p.fail("expected a set, found a map")
		}
	case k == functionKind:
		if p.arrowFollows() {
			space.Out = p.tuple(&where)
			p.expect("->")
		}
		p.expect("[")
		value = p.number(p.formula())
		p.expect("]")
	}
	if p.accept(":") && !p.at(";", "}") {
		where = p.and(where, p.condition(p.formula()))
	}
	r := where.r
	if k == functionKind {
		p.charge(value.f.r, r)
		r = value.exact().IntersectDomain(where).r
	}
	p.charge(r, universe(space))
	return relation{space, r.at(ParamSpace(p.numbers(0)...), 0).normalized().parts}
}

func (p *parser) arrowFollows() bool {
	n := 0
	for p.ahead(n).kind != endToken && !p.ahead(n).is("->", ";", "}") {
		n++
	}
	return p.ahead(n).is("->")
}

// unnamed stands in the scope for a dimension that is given by an expression, or is free.
const unnamed = "\x00unnamed"

// tuple declares a variable for each entry, and adds to where what the entries say about them.
func (p *parser) tuple(where *Set) Tuple {
	var t Tuple
	if p.peek().kind == nameToken {
		t.Name = p.name()
	}
	p.expect("[")
	p.list("]", func() {
		t.Dims++
		name := unnamed
		if p.accept("*") {
			p.declare(name)
			return
		}
		if next := p.peek(); next.kind == nameToken && p.ahead(1).is("[") {
			p.fail("tuples cannot nest")
		} else if next.kind == nameToken && p.lookup(next.text) < 0 && p.ahead(1).is(",", "]", "=") {
			name = p.name()
			if !p.accept("=") {
				p.declare(name)
				return
			}
		}
		value := p.number(p.formula())
		*where = p.and(*where, p.compare(whole(p.declare(name)), "=", value))
	})
	return t
}
