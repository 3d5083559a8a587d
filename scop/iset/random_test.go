package iset_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
)

// rounds scales the number of random cases by FACET_SET_ROUNDS.
func rounds(t testing.TB, quick int) int {
	text := os.Getenv("FACET_SET_ROUNDS")
	if text == "" {
		return quick
	}
	factor, err := strconv.Atoi(text)
	if err != nil {
		t.Fatalf("FACET_SET_ROUNDS: %v", err)
	}
	return quick * factor
}

// A term is a random expression, as text and as plain Go.
type term struct {
	text string
	at   func(x []int64) int64
}

// A formula is a random condition, as text and as plain Go.
type formula struct {
	text string
	at   func(x []int64) bool
}

type generator struct {
	*rand.Rand
	huge bool // coefficients near 2^63, which only the text gets right
}

func newGenerator(seed int) generator { return generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1))} }

func floorDiv(a, d int64) int64 { return (a - (a%d+d)%d) / d }

func (g generator) coefficient() int64 {
	if g.huge && g.IntN(6) == 0 {
		return (1<<63 - 1 - g.Int64N(4)) >> g.IntN(2) * (1 - 2*g.Int64N(2))
	}
	return []int64{0, 0, 0, 1, 1, -1, -1, 2, -2, 3}[g.IntN(10)]
}

func (g generator) linear(names []string) term {
	constant := g.Int64N(9) - 4
	if g.huge && g.IntN(3) == 0 {
		constant = g.coefficient()
	}
	text := fmt.Sprint(constant)
	coefficients := make([]int64, len(names))
	for i, name := range names {
		if c := g.coefficient(); c > 0 {
			coefficients[i], text = c, fmt.Sprintf("%s + %d%s", text, c, name)
		} else if c < 0 {
			coefficients[i], text = c, fmt.Sprintf("%s - %d%s", text, -c, name)
		}
	}
	return term{text, func(x []int64) int64 {
		sum := constant
		for i, c := range coefficients {
			sum += c * x[i]
		}
		return sum
	}}
}

func (g generator) term(names []string) term {
	a := g.linear(names)
	d := 2 + g.Int64N(3)
	switch g.IntN(10) {
	case 0:
		b := g.term(names)
		return term{fmt.Sprintf("%s + floor((%s)/%d)", a.text, b.text, d),
			func(x []int64) int64 { return a.at(x) + floorDiv(b.at(x), d) }}
	case 1:
		return term{fmt.Sprintf("((%s) mod %d) - 1", a.text, d),
			func(x []int64) int64 { return a.at(x) - d*floorDiv(a.at(x), d) - 1 }}
	}
	return a
}

func (g generator) conjunction(names []string, atoms int) formula {
	var texts []string
	var tests []func([]int64) bool
	for range atoms {
		a := g.term(names)
		if g.IntN(7) == 0 {
			texts, tests = append(texts, a.text+" = 0"), append(tests, func(x []int64) bool { return a.at(x) == 0 })
		} else {
			texts, tests = append(texts, a.text+" >= 0"), append(tests, func(x []int64) bool { return a.at(x) >= 0 })
		}
	}
	return formula{strings.Join(texts, " and "), func(x []int64) bool {
		for _, test := range tests {
			if !test(x) {
				return false
			}
		}
		return true
	}}
}

// quantified sometimes puts a conjunction under a bounded existential.
func (g generator) quantified(names []string) formula {
	if g.IntN(4) > 0 {
		return g.conjunction(names, 1+g.IntN(3))
	}
	body := g.conjunction(append(names[:len(names):len(names)], "e"), 2+g.IntN(2))
	return formula{"exists (e: -3 <= e <= 3 and " + body.text + ")", func(x []int64) bool {
		x = append(x[:len(names):len(names)], 0)
		for e := int64(-3); e <= 3; e++ {
			if x[len(names)] = e; body.at(x) {
				return true
			}
		}
		return false
	}}
}

func (g generator) formula(names ...string) formula {
	a := g.quantified(names)
	if g.IntN(2) == 0 {
		return a
	}
	b := g.quantified(names)
	return formula{"(" + a.text + ") or (" + b.text + ")", func(x []int64) bool { return a.at(x) || b.at(x) }}
}
