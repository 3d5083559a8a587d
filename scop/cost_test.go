package scop_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/scop/detect"
	"github.com/facet/facet/scop/rules"
)

// Each of these is small as a graph, and astronomical as a tree.
func TestSharedPartsAreNotWalkedAsTrees(t *testing.T) {
	var jumps strings.Builder
	for k := range 60 {
		fmt.Fprintf(&jumps, "l%d: a[j] += %[1]d; if (j == i + %[1]d) goto l%d; ", k, k+2)
	}
	module := raw.parse(t, raw.compile(t, prelude+`
void value(int n, int *a) { FOR(i, n) FOR(j, n) { int k = j; `+strings.Repeat("k = (k >> 1) + k / 3; ", 40)+`a[j] += k; } }
void guard(int n, int m, int *a, int *b) {
  FOR(i, n) { int k = i + m; `+strings.Repeat("k = k * 3 - k * 2; ", 60)+`FOR(j, n) if (b[j] > k) a[j] = 0; }
}
void paths(int n, int *a) { FOR(i, n) FOR(j, n) { `+jumps.String()+"l60: l61:; } }"))
	assert.Equal(t, "2/1 a[i1] a[i1]=", outline(only(t, module.Func("value"), forced)))
	assert.Equal(t, 2, only(t, module.Func("guard"), forced).Depth)
	scops, rejections := models(module.Func("paths"), forced)
	assert.Empty(t, scops)
	require.NotEmpty(t, rejections)
	assert.Contains(t, []rules.Kind{rules.ComplexControl, rules.Budget}, rejections[0].Kind)
}

func TestEarlyReturnsCostNoMoreThanTheirNumber(t *testing.T) {
	cost := func(returns int) float64 {
		f := raw.parse(t, raw.compile(t, prelude+"int fails(void); void f(int n, int *a) { "+
			strings.Repeat("if (fails()) return; ", returns)+strings.Repeat("FOR(i, n) FOR(j, n) a[j] += i; ", 2)+"}")).Func("f")
		return testing.AllocsPerRun(1, func() {
			found := detect.Find(f, detect.Analyses{}, detect.Options{})
			require.Len(t, found.Regions, 1)
			assert.Len(t, found.Regions[0].Loops, 4)
		})
	}
	assert.Less(t, cost(2000), 12*cost(200))
}
