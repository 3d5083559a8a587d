package scoptest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

type generator struct {
	*rand.Rand
	text  strings.Builder
	stmts int
}

// Random returns a small nest over the parameters n and m, the same for the same seed.
func Random(seed uint64) Kernel {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.block(nil)
	return Kernel{fmt.Sprint("seed ", seed), "n m", g.text.String()}
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) block(counters []string) {
	margin := strings.Repeat("  ", len(counters))
	for first := true; first || g.stmts < 4 && g.IntN(3) == 0; first = false {
		if len(counters) == 0 || len(counters) < 3 && g.IntN(3) > 0 {
			counter := []string{"i", "j", "k"}[len(counters)]
			lower, upper := g.pick(append([]string{"0", "0", "1"}, counters...)...), g.pick(append([]string{"n", "n", "m", "3"}, counters...)...)
			fmt.Fprintf(&g.text, "%sfor %s: %s <= %s <= %s\n", margin, counter, lower, counter, upper)
			g.block(append(counters[:len(counters):len(counters)], counter))
			continue
		}
		fmt.Fprintf(&g.text, "%sS%d: %s %s %s %s", margin, g.stmts, g.access(counters), g.pick("=", "=", "=", "=", "?="), g.access(counters), g.access(counters))
		if c := g.pick(counters...); g.IntN(6) == 0 {
			g.text.WriteString(" if " + g.pick(c+" mod 2 = 0", c+" != 2", "2"+c+" >= n", c+" = m"))
		}
		g.text.WriteString("\n")
		g.stmts++
	}
}

func (g *generator) access(counters []string) string {
	switch g.IntN(10) {
	case 0:
		return "s[]"
	case 1, 2, 3:
		return "v[" + g.subscript(counters) + "]"
	}
	return g.pick("a", "b") + "[" + g.subscript(counters) + ", " + g.subscript(counters) + "]"
}

func (g *generator) subscript(counters []string) string {
	c, d := g.pick(counters...), g.pick(counters...)
	if g.IntN(5) == 0 {
		return g.pick("0", "m", "2"+c, c+" + "+d, "n - "+c, c+" mod 2", "floor("+c+"/2)", "2"+c+" + 3"+d)
	}
	return c + g.pick("", "", "", " + 1", " - 1")
}
