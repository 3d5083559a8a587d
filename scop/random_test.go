package scop_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
)

// A tangle writes C functions that are hard on if-conversion and on the sharing of scalars:
// variables that are swapped and assigned under all kinds of branches, in all kinds of loops.
type tangle struct {
	*rand.Rand
	counters []string
}

func (g *tangle) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *tangle) scalar() string { return g.pick("x", "y", "z") }

func (g *tangle) counter() string {
	if len(g.counters) == 0 {
		return g.pick("1", "n")
	}
	return g.pick(g.counters...)
}

func (g *tangle) element() string {
	column := g.pick(g.counter(), g.counter(), g.counter()+" + 1", g.counter()+" / 2", "0", "m")
	return g.pick(
		fmt.Sprintf("a[%s * 16 + %s]", g.counter(), column), fmt.Sprintf("b[%s * w + %s]", g.counter(), column),
		fmt.Sprintf("c[%s]", column), fmt.Sprintf("c[%s]", g.pick("k & 15", "3", column)))
}

func (g *tangle) value(depth int) string {
	if depth == 0 {
		return g.pick(g.scalar(), g.scalar(), g.element(), g.counter(), "7u", "k")
	}
	x, y := g.value(depth-1), g.value(g.IntN(depth))
	return g.pick(x, "("+x+" + "+y+")", "("+x+" * 3u ^ "+y+")", "("+g.test()+" ? "+x+" : "+y+")", "("+x+" / ("+y+" | 1u))")
}

func (g *tangle) affineTest() string {
	return g.counter() + g.pick(" < ", " == ", " >= ", " != ", " % 3 == ") + g.pick(g.counter(), "2", "m", "n - 2")
}

func (g *tangle) test() string {
	one := func() string {
		return g.pick(g.affineTest(), "("+g.value(0)+" & 2)", g.scalar()+" < "+g.value(0), "m > 3")
	}
	return g.pick(one(), one(), one(), one()+" && "+one(), "("+one()+" || "+one()+")")
}

func (g *tangle) block(depth int) string {
	var text strings.Builder
	for range 1 + g.IntN(4) {
		text.WriteString(g.statement(depth) + "\n")
	}
	return "{\n" + text.String() + "}"
}

func (g *tangle) statement(depth int) string {
	switch choice := g.IntN(14); {
	case (choice < 2 || choice > 11) && depth > 0 && len(g.counters) < 3:
		return g.loop(depth)
	case (choice == 2 || choice == 3) && depth > 0:
		return "if (" + g.test() + ") " + g.block(depth-1)
	case choice == 4 && depth > 0:
		return "if (" + g.test() + ") " + g.block(depth-1) + " else " + g.block(depth-1)
	case choice == 5 && depth > 0 && g.IntN(3) == 0:
		return fmt.Sprintf("switch (%s) { case 0: %s case 2: %s = 5; break; default: %s }",
			g.pick(g.scalar()+" & 3", g.counter()), g.statement(0), g.scalar(), g.statement(0))
	case choice == 6 && len(g.counters) > 0:
		return g.pick("if ("+g.test()+") continue;", "if ("+g.affineTest()+") break;", "k++;", "k += 2;")
	case choice == 7:
		x, y := g.scalar(), g.scalar()
		return fmt.Sprintf("{ unsigned t = %s; %s = %s; %s = t; }", x, x, y, y)
	case choice < 11:
		return g.scalar() + g.pick(" = ", " += ") + g.value(g.IntN(2)) + ";"
	}
	return g.element() + g.pick(" = ", " += ") + g.value(1) + ";"
}

func (g *tangle) loop(depth int) string {
	i, from, to := fmt.Sprintf("i%d", len(g.counters)), g.pick("0", "0", "1", g.counter()), g.pick("n", "m", "4", g.counter())
	g.counters = append(g.counters, i)
	body := g.block(depth - 1)
	g.counters = g.counters[:len(g.counters)-1]
	return strings.NewReplacer("@", i, "FROM", from, "TO", to).Replace(g.pick(
		"for (int @ = FROM; @ < TO; @++) ", "for (int @ = FROM; @ < TO; @++) ", "for (long @ = TO; @ > FROM; @--) ",
		"for (int @ = FROM; @ <= TO; @ += 2) ", "for (unsigned @ = 0; @ != TO; @++) ", "for (int @ = FROM; @ < TO && @ < 5; @++) ",
	)) + body
}

func (g *tangle) function(name string) string {
	return fmt.Sprintf(`void %s(int n, int m, int w, unsigned *a, unsigned *b, unsigned *c, unsigned *out) {
unsigned x = 1, y = out[0], z = 9; int k = 0;
%s
%s
out[0] = x; out[1] = y; out[2] = %s;
}
`, name, g.loop(4), g.pick("", g.statement(3)), g.pick("z", "k", "0"))
}

func runTangle(t *testing.T, machine *interp.Machine, name string, n, m, overlap int) []uint32 {
	t.Helper()
	memory := make([]uint32, 700)
	for i := range memory {
		memory[i] = uint32(i) * 2654435761 >> 7
	}
	_, err := machine.Call(name, interp.Int(n), interp.Int(m), interp.Int(13),
		interp.Slice(memory[:300]), interp.Slice(memory[300-overlap:600]), interp.Slice(memory[600:650]), interp.Slice(memory[650:]))
	require.NoError(t, err, name)
	return memory
}

func newMachine(t testing.TB, m *ir.Module) *interp.Machine {
	t.Helper()
	machine, err := interp.New(m, interp.Options{MaxSteps: 1e9})
	require.NoError(t, err)
	return machine
}

// FACET_TANGLES and FACET_TANGLE_SEED choose more or other functions.
func TestRandomTanglesKeepTheirResults(t *testing.T) {
	count, err := strconv.Atoi(cmp.Or(os.Getenv("FACET_TANGLES"), "16"))
	require.NoError(t, err)
	seed, err := strconv.Atoi(cmp.Or(os.Getenv("FACET_TANGLE_SEED"), "0"))
	require.NoError(t, err)
	sources := make([]string, count)
	for i := range sources {
		sources[i] = (&tangle{Rand: rand.New(rand.NewPCG(uint64(seed+i), 0))}).function(fmt.Sprint("f", seed+i))
	}
	for _, form := range forms {
		t.Run(form.name, func(t *testing.T) {
			text := form.compile(t, strings.Join(sources, ""))
			module, generated := form.parse(t, text), make([][]string, count)
			for i := range sources {
				scops, rejections := models(module.Func(fmt.Sprint("f", seed+i)), forced)
				for _, r := range rejections {
					t.Logf("f%d: %s: %v", seed+i, r.Kind, r)
				}
				generated[i] = regenerate(t, scops)
			}
			before, after := newMachine(t, parse(t, text)), newMachine(t, module)
			ran := 0
			for i, source := range sources {
				name := fmt.Sprint("f", seed+i)
				for _, size := range [][3]int{{6, 4, 0}, {3, 7, 0}, {0, 2, 0}, {1, 0, 0}, {5, 5, 290}} {
					require.Equal(t, runTangle(t, before, name, size[0], size[1], size[2]), runTangle(t, after, name, size[0], size[1], size[2]),
						"sizes %v of\n%s", size, source)
				}
				if len(generated[i]) > 0 && after.Returns(generated[i][0], true) > 0 {
					ran++
				}
			}
			t.Logf("generated code ran in %d of %d", ran, count)
			assert.Greater(t, ran, count/2)
		})
	}
}
