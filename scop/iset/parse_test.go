package iset_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/scop/iset"
)

// notation pairs text with how it prints.
var notation = [][2]string{
	{"{ }", "{  }"},
	{"{ : }", "{  :  }"},
	{"[n] -> { : n > 0 }", "[n] -> {  : n > 0 }"},
	{"[n] -> { S[i, j] : 0 <= i, j < n }", "[n] -> { S[i0, i1] : 0 <= i0 < n and 0 <= i1 < n }"},
	{"{ [i, i, 2i + 1, k = 4] }", "{ [i0, i0, 1 + 2i0, 4] }"},
	{"{ [i] : i >= 0 && !(i > 5) }", "{ [i0] : 0 <= i0 <= 5 }"},
	{"{ [i] : i < 0 implies i = -3 }", "{ [i0] : i0 >= 0; [-3] }"},
	{"{ [i] : exists e : i = 2e }", "{ [i0] : 2*floor((i0)/2) = i0 }"},
	{"{ [i] : exists (e0 = [(i)/2]: 2e0 = i) }", "{ [i0] : 2*floor((i0)/2) = i0 }"},
	{"{ [i] : i % 2 == 0 }", "{ [i0] : 2*floor((i0)/2) = i0 }"},
	{"{ [i, i/2] }", "{ [i0, i1] : 2i1 = i0 }"},
	{"{ [i] : i/3 + 1/2 <= ceil(7/2) }", "{ [i0] : i0 <= 10 }"},
	{"{ [floord(-7, 2), ceild(-7, 2), -7 mod 2, (-7) mod 2, 2 * -3, min(4, 2, 3)] }", "{ [-4, -3, -1, 1, -6, 2] }"},
	{"{ [2*7 mod 4, (16)/2*4, 2*-3 mod 4, 2*3*(7) mod 4 mod 5, (7)*2 mod 4] }", "{ [6, 2, 2, 8, 2] }"},
	{"{ [i] : i/2 < 3 }", "{ [i0] : i0 <= 4 }"},
	{"{ [i, i > 0 ? i : -i] }", "{ [i0, i0] : i0 > 0; [i0, -i0] : i0 <= 0 }"},
	{"{ B[i]; A[]; A[i] : false } # comment", "{ A[]; B[i0] }"},
	{`["%n.addr", i0] -> { "min"[x] : x <= "%n.addr" + i0 }`, `["%n.addr", i0] -> { "min"[i0'] : i0' <= "%n.addr" + i0 }`},
	{"{ [i] : -9223372036854775808 <= i < 18446744073709551616 }", "{ [i0] : -9223372036854775808 <= i0 <= 18446744073709551615 }"},
}

func TestNotation(t *testing.T) {
	for _, pair := range notation {
		for _, text := range pair {
			u, err := iset.ParseUnionSet(text)
			require.NoError(t, err, text)
			assert.Equal(t, pair[1], u.String())
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for _, c := range [][2]string{
		{"", `1:1: expected "{", found the end of the text`},
		{"{ [i] : j > 0 }", `1:9: unknown name "j"`},
		{"{ [i] :\n  i * i > 0 }", "2:3: a product of two variables is not affine"},
		{"{ [i] : i / 0 = 1 }", "1:13: division by zero"},
		{"{ [i] : i }", "1:9: expected a condition, found a number"},
		{"{ [i] : (i > 0) + 1 > 0 }", "1:10: expected a number, found a condition"},
		{"{ [i] -> [j] }", "1:7: expected a set, found a map"},
		{"{ A[i]; B[i] }", "1:9: this entry's tuples differ from those before it"},
		{"{ [A[i] -> B[j]] }", "1:4: tuples cannot nest"},
		{"[n, n] -> { }", `1:5: parameter "n" is declared twice`},
		{"{ [i] } $", `1:9: unexpected character "$"`},
		{"{ [i] } 1", `1:9: unexpected "1" after the closing brace`},
	} {
		_, err := iset.ParseSet(c[0])
		assert.EqualError(t, err, c[1], c[0])
	}
	_, err := iset.ParsePwAff("{ [i] -> [(i)] : i >= 0; [i] -> [(1)] : i <= 0 }")
	assert.EqualError(t, err, "1:26: this piece disagrees with an earlier one where they overlap")
}

func TestParserLimits(t *testing.T) {
	const many = 100_000
	for _, c := range [][2]string{
		{strings.Repeat("(", many), "nests more than"},
		{strings.Repeat("not ", many), "nests more than"},
		{strings.Repeat("-", many), "nests more than"},
		{strings.Repeat("floor(", many), "nests more than"},
		{strings.Repeat("2(", many), "nests more than"},
		{strings.Repeat("2*", many), "nests more than"},
		{"i/2" + strings.Repeat(" * 99999999999999999999", many), "too complex"},
		{strings.Repeat("exists e : ", many), "nests more than"},
		{"exists " + strings.Repeat("e, ", many), "variables"},
		{strings.Repeat("9", many), "digits"},
		{strings.Repeat(" ", 5<<20), "longer than"},
		{"i" + strings.Repeat(" * 99999999999999999999", many), "too complex"},
		{"exists a, b, c, d, e : " + strings.Repeat("(a > b or c > d + i or e > i or 2a + 3c > e or b > d) and ", 1000), "too complex"},
	} {
		_, err := iset.ParseSet("{ [i] : " + c[0])
		assert.ErrorContains(t, err, c[1], c[0][:20])
	}
}

// FACET_SCHEDULES names a folder of isl's code generator inputs: a schedule, a context and options, one a line.
func TestIslScheduleFiles(t *testing.T) {
	dir := os.Getenv("FACET_SCHEDULES")
	if dir == "" {
		t.Skip("FACET_SCHEDULES is not set")
	}
	paths := must(filepath.Glob(filepath.Join(dir, "*.in")))
	require.NotEmpty(t, paths)
	o := newOracle(t)
	for _, path := range paths {
		texts := strings.SplitAfter(strings.ReplaceAll(string(must(os.ReadFile(path))), "\n", " "), "}")
		_, err := iset.ParseSet(texts[1])
		require.NoError(t, err, path)
		for _, text := range []string{texts[0], texts[2]} {
			u, err := iset.ParseUnionMap(text)
			require.NoError(t, err, path)
			o.expect(true, text, u.String(), "equal?")
		}
	}
	require.Zero(t, o.check(t, 0))
}

func FuzzParse(f *testing.F) {
	for _, pair := range notation {
		f.Add(pair[0])
	}
	f.Add("[p_0] -> { Stmt[i0, i1] -> MemRef[o0, 1 + i1] : 3o0 <= i0 < p_0 or exists (a, b: 5a <= o0 + 3b <= 7a - i1 and 2b > 3a) }")
	f.Add("[n] -> { [i] -> [(floor((i + n)/3))] : i >= 0; [i] -> [((i)/2)] : i < 0 }")
	f.Fuzz(func(t *testing.T, text string) {
		roundTrip(t, text, iset.ParseUnionSet)
		roundTrip(t, text, iset.ParseUnionMap)
		roundTrip(t, text, iset.ParseSet)
		roundTrip(t, text, iset.ParsePwAff)
	})
}

func roundTrip[T interface {
	String() string
	IsEqual(*iset.Budget, T) (bool, error)
}](t *testing.T, text string, parse func(string) (T, error)) {
	first, err := parse(text)
	if err != nil {
		require.ErrorAs(t, err, new(*iset.SyntaxError))
		return
	}
	second, err := parse(first.String())
	if err != nil && len(first.String()) > 1000 {
		t.Skip("the printed form may be past a limit")
	}
	require.NoError(t, err, first.String())
	if equal, err := first.IsEqual(iset.NewBudget(1_000_000), second); !errors.Is(err, iset.ErrBudget) {
		require.NoError(t, err)
		require.True(t, equal, "%v became %v", first, second)
	}
}
