package iset_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/scop/iset"
)

// A babbler strings operators together with no thought of what they mean, and few parentheses.
type babbler struct{ *rand.Rand }

func (b babbler) oneOf(choices ...string) string { return choices[b.IntN(len(choices))] }

func (b babbler) number() string { return fmt.Sprint(2 + b.IntN(4)) }

func (b babbler) atom(depth int) string {
	if depth == 0 || b.IntN(3) > 0 {
		return b.oneOf("i", "j", "i", "j", b.number())
	}
	inner := b.sum(depth - 1)
	return fmt.Sprintf(b.oneOf("(%s)", "floor(%s)", "ceil(%s)", "[%s]", "floord(%s, 3)", "min(floor(%s), j)"), inner)
}

func (b babbler) term(depth int) string {
	var text strings.Builder
	text.WriteString(b.oneOf("", "", "", "-"))
	for b.IntN(3) == 0 {
		text.WriteString(b.number() + b.oneOf("*", "*", "*-", " "))
	}
	text.WriteString(b.atom(depth))
	for b.IntN(2) == 0 {
		text.WriteString(b.oneOf("*", "*", "*-", "/", "/", " mod ", " % ") + b.number())
	}
	return text.String()
}

func (b babbler) sum(depth int) string {
	text := b.term(depth)
	for b.IntN(4) == 0 {
		text += b.oneOf(" + ", " - ", " -") + b.term(depth)
	}
	return text
}

func (b babbler) comparison() string {
	side := func() string { return b.oneOf("i", "j", "i + j", "i, j", "(i)", "j/2", "2j", "-1", b.number()) }
	relation := func() string { return b.oneOf(" < ", " <= ", " > ", " >= ", " = ", " != ") }
	text := side() + relation() + side()
	if b.IntN(5) == 0 {
		text += relation() + side()
	}
	return text
}

func (b babbler) formula(depth int) string {
	text := b.oneOf("", "", "", "not ")
	switch choice := b.IntN(6); {
	case depth == 0 || choice > 1:
		text += b.comparison()
	case choice == 0:
		text += "(" + b.formula(depth-1) + ")"
	default:
		text += fmt.Sprintf(b.oneOf("exists e : i = 2e and %s", "exists (e : j = 3e and %s)"), b.formula(depth-1))
	}
	if depth > 0 && b.IntN(4) > 0 {
		text += b.oneOf(" and ", " and ", " or ", " or ", " implies ") + b.formula(depth-1)
	}
	return text
}

// Whatever isl reads, this package must read too, and with the same meaning.
func TestPrecedenceAgainstIsl(t *testing.T) {
	t.Parallel()
	o := newOracle(t)
	const refused = "{ refused[] -> [] }" // differs from whatever isl makes of the text
	for seed := range rounds(t, 400) {
		b := babbler{rand.New(rand.NewPCG(uint64(seed), 7))}
		for _, text := range []string{
			"{ [i, j] -> [x] : x = " + b.sum(1) + " }",
			"{ [i, j] -> [" + b.sum(1) + "] }",
			"{ [i] -> [j] : " + b.formula(3) + " }",
			"{ [i, j] -> [i > 0 " + b.oneOf("and ", "or ") + b.formula(1) + " ? j : i < j ? 1 : " + b.term(0) + "] }",
		} {
			ours := refused
			if m, err := iset.ParseMap(text); err == nil {
				ours = m.String()
			}
			o.expect(true, text, ours, "equal?")
		}
	}
	require.Less(t, o.check(t, 200_000), len(o.questions)/2)
}
