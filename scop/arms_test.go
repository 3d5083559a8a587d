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

	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/scop"
)

func TestArmsOfABranchAreMerged(t *testing.T) {
	for body, want := range map[string]string{
		"if (c[i]) a[i] += b[i] * b[i]; else a[i] += b[i] * d[i];":                                  "loads 4, 1 guarded; stores 1, 0 guarded",
		"if (c[i] && d[i]) a[i] += b[i]; else a[i] -= b[i];":                                        "loads 4, 1 guarded; stores 1, 0 guarded",
		"if (c[i] > 9) a[i] = 1; else if (c[i] < 0) a[i] = b[i]; else a[i] *= 2;":                   "loads 3, 1 guarded; stores 1, 0 guarded",
		"switch (c[i]) { case 1: a[i] += 1; break; case 4: a[i] += b[i]; break; default: a[i]--; }": "loads 3, 1 guarded; stores 1, 0 guarded",
		"if (c[i]) { a[i] += b[i]; d[i] += b[i]; } else { a[i] -= b[i]; d[i] = b[i]; }":             "loads 4, 0 guarded; stores 2, 0 guarded",
		"a[i] = 0; if (c[i]) a[i] = b[i];":                                                          "loads 2, 1 guarded; stores 1, 0 guarded",
		// Nothing is touched where the source does not touch it.
		"if (c[i] > 9) a[i] = b[i]; else if (c[i] < 0) a[i] = -b[i];": "loads 3, 2 guarded; stores 1, 1 guarded",
		"if (c[i]) a[i] = 1; else a[i + 1] = 2;":                      "loads 1, 0 guarded; stores 2, 2 guarded",
		// The first store is read.
		"a[i] = 1; if (c[i]) a[i] = a[n - i];": "loads 2, 1 guarded; stores 2, 1 guarded",
	} {
		f := raw.parse(t, raw.compile(t, prelude+"void f(int n, int *a, int *b, int *restrict c, int *d) { FOR(i, n) { "+body+" } }")).Func("f")
		all, guarded := map[scop.OpKind]int{}, map[scop.OpKind]int{}
		for _, stmt := range only(t, f, forced).Stmts {
			for _, op := range stmt.Body {
				all[op.Kind]++
				if op.Guard != nil {
					guarded[op.Kind]++
				}
			}
		}
		got := fmt.Sprintf("loads %d, %d guarded; stores %d, %d guarded", all[scop.Load], guarded[scop.Load], all[scop.Store], guarded[scop.Store])
		assert.Equal(t, want, got, body)
	}
}

// branches returns random statements on a few elements. Where far[i] is accessed, i is below what it has room for.
func branches(r *rand.Rand, depth int, hasRoom bool) string {
	element := func() string {
		if hasRoom && r.IntN(2) == 0 {
			return "far[i]"
		}
		return []string{"a[i]", "a[i]", "a[i]", "b[i]", "b[i]", "a[i + 1]", "a[20 - i]"}[r.IntN(7)]
	}
	arm := func(hasRoom bool) string { return "{" + branches(r, depth-1, hasRoom) + "}" }
	test := func() string { return fmt.Sprintf("%s & %d", element(), 1<<r.IntN(4)) }
	var text strings.Builder
	for range 1 + r.IntN(2) {
		switch kind := r.IntN(8); {
		case depth == 0 || kind == 0:
			target := strings.Replace(element(), "b", "a", r.IntN(4))
			fmt.Fprintf(&text, "%s %s %s + %d;", target, []string{"=", "+="}[r.IntN(2)], element(), r.IntN(9))
		case kind == 1:
			fmt.Fprintf(&text, "if (room[i]) %s else %s", arm(true), arm(false))
		case kind == 2:
			fmt.Fprintf(&text, "if (%s) %s", test(), arm(hasRoom))
		case kind == 3:
			fmt.Fprintf(&text, "if (%s %s %s) %s else %s", test(), []string{"&&", "||"}[r.IntN(2)], test(), arm(hasRoom), arm(hasRoom))
		case kind == 4:
			fmt.Fprintf(&text, "switch (%s & 3) { case 0: %s break; case 1: %s case 2: %s }", element(), arm(hasRoom), arm(hasRoom), arm(hasRoom))
		default:
			fmt.Fprintf(&text, "if (%s) %s else %s", test(), arm(hasRoom), arm(hasRoom))
		}
	}
	return text.String()
}

// FACET_TANGLES chooses more functions.
func TestRandomBranchesKeepTheirResults(t *testing.T) {
	count, err := strconv.Atoi(cmp.Or(os.Getenv("FACET_TANGLES"), "60"))
	require.NoError(t, err)
	sources := make([]string, count)
	for i := range sources {
		body := branches(rand.New(rand.NewPCG(uint64(i), 1)), 1+i%2, false)
		sources[i] = fmt.Sprintf("void f%d(int n, unsigned *a, unsigned *b, unsigned *room, unsigned *far) { FOR(i, n) { %s } }\n", i, body)
	}
	run := func(machine *interp.Machine, i int, inPlace bool) [][]uint32 {
		a, b, room, far := make([]uint32, 24), make([]uint32, 24), make([]uint32, 24), make([]uint32, 9)
		for k := range a {
			a[k] = uint32(k+i) * 2654435761 >> 9
			b[k] = uint32(k+i) * 40503 >> 3
		}
		for k := range far {
			room[k] = 1
		}
		first := interp.Slice(a)
		second := interp.Slice(b)
		if inPlace {
			second = first
		}
		_, err := machine.Call(fmt.Sprint("f", i), interp.Int(20), first, second, interp.Slice(room), interp.Slice(far))
		require.NoError(t, err, sources[i])
		return [][]uint32{a, b, far}
	}
	text := raw.compile(t, prelude+strings.Join(sources, ""))
	module := raw.parse(t, text)
	generated := make([][]string, count)
	for i := range sources {
		scops, _ := models(module.Func(fmt.Sprint("f", i)), forced)
		generated[i] = regenerate(t, scops)
	}
	before, after := newMachine(t, parse(t, text)), newMachine(t, module)
	ran := 0
	for i, source := range sources {
		for _, inPlace := range []bool{false, true} {
			require.Equal(t, run(before, i, inPlace), run(after, i, inPlace), source)
		}
		if len(generated[i]) > 0 && after.Returns(generated[i][0], true) > 0 {
			ran++
		}
	}
	assert.Greater(t, ran, count*3/4)
}
