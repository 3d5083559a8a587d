package iset_test

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/scop/iset"
)

// An oracle collects questions for testdata/isl_driver.c, with the answers that this package gave.
type oracle struct {
	driver    string
	questions []string
	expected  []bool
}

func newOracle(t *testing.T) *oracle {
	o := &oracle{driver: filepath.Join(t.TempDir(), "isl")}
	output, err := exec.CommandContext(t.Context(), testkit.Clang(t), "-o", o.driver, "testdata/isl_driver.c", "-lisl").CombinedOutput()
	if strings.Contains(string(output), "file not found") {
		testkit.Missing(t, "isl (Debian's libisl-dev)")
	}
	require.NoError(t, err, "%s", output)
	return o
}

func (o *oracle) expect(answer bool, program ...string) {
	o.questions, o.expected = append(o.questions, strings.Join(program, "\n")+"\n"), append(o.expected, answer)
}

// check asks the questions, and returns how many isl could not answer within limit operations.
func (o *oracle) check(t *testing.T, limit int) (unknown int) {
	answers := strings.Fields(testkit.Run(t, strings.Join(o.questions, ""), o.driver, fmt.Sprint(limit)))
	require.Len(t, answers, len(o.questions))
	for i, answer := range answers {
		if answer == "unknown" {
			unknown++
		} else {
			assert.Equal(t, answer, fmt.Sprint(o.expected[i]), o.questions[i])
		}
	}
	t.Logf("%d questions, of which isl left %d open", len(answers), unknown)
	return unknown
}

// Unlike those of the enumerating tests, these maps are unbounded.
func TestRandomMapsAgainstIsl(t *testing.T) {
	t.Parallel()
	for _, huge := range []bool{false, true} {
		t.Run(fmt.Sprint("huge=", huge), func(t *testing.T) {
			o, open := newOracle(t), 0
			for seed := range rounds(t, 15) {
				g := newGenerator(seed)
				g.huge = huge
				open += askAboutMaps(t, o, g)
			}
			t.Logf("the budget ran out %d times", open)
			require.Less(t, open+o.check(t, 20_000), len(o.questions)/5)
		})
	}
}

func askAboutMaps(t *testing.T, o *oracle, g generator) (open int) {
	random := func() (string, iset.Map) {
		text := "[n] -> { [i] -> [j] : " + g.formula("n", "i", "j").text + " }"
		return text, iset.MustParseMap(text)
	}
	textA, a := random()
	textB, b := random()
	limit := func() *iset.Budget { return iset.NewBudget(1_000_000) }
	answered := func(err error) bool {
		if errors.Is(err, iset.ErrBudget) {
			open++
			return false
		}
		require.NoError(t, err, "%s\n%s", textA, textB)
		return true
	}
	same := func(m iset.Map, err error) func(...string) {
		return func(program ...string) {
			if answered(err) {
				o.expect(true, append(program, m.String(), "equal?")...)
			}
		}
	}
	ofSet := func(s iset.Set) iset.Map { return s.Unwrap(iset.Tuple{}, s.Tuple()) }
	same(a, nil)(textA)
	same(a.Intersect(b), nil)(textA, textB, "intersect")
	same(a.ApplyRange(b.Reverse()), nil)(textA, textB, "reverse", "apply")
	same(ofSet(a.Domain()), nil)(textA, "domain")
	same(a.Subtract(limit(), b))(textA, textB, "subtract")
	same(a.Union(b).Coalesce(limit()))(textA, textB, "union")
	if gist, err := a.Gist(limit(), b); answered(err) {
		o.expect(true, textA, textB, "intersect", gist.String(), textB, "intersect", "equal?")
	}
	const above, below = "{ [i] -> [j] : j >= -i }", "{ [i] -> [j] : j <= 3i }"
	same(a.Intersect(iset.MustParseMap(above)).LexMin(limit()))(textA, above, "intersect", "lexmin")
	same(a.Intersect(iset.MustParseMap(below)).LexMax(limit()))(textA, below, "intersect", "lexmax")
	if empty, err := a.Intersect(b).ApplyRange(a).IsEmpty(limit()); answered(err) {
		o.expect(empty, textA, textB, "intersect", textA, "apply", "empty?")
	}
	if subset, err := a.IsSubset(limit(), b); answered(err) {
		o.expect(subset, textA, textB, "subset?")
	}
	return open
}
