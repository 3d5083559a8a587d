package gocmd

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
)

// In each call that main makes, only one trip of the outer loop has operands that overlap.
const compositeLoops = `package main

func product(a, factors []float64, n int) {
	for k := range n {
		for i := range n {
			for j := range n {
				a[j*n+i] += factors[k*n+j] * factors[k*n+i]
			}
		}
		for i := range n {
			a[n*n+k*n+i] = 1
		}
	}
}

func update(a, x []float64, n int) {
	for i := range n {
		for j := range n {
			a[j*n+i] += x[j] * x[i]
		}
	}
}

func calling(a, factors []float64, n int) {
	for k := range n {
		update(a, factors[k*n:], n)
	}
}

func unrelated(a, b, c, d []float64, n, steps int) {
	for t := range steps {
		for i := range n {
			for j := range n {
				a[(t*n+j)*n+i] += b[(t*n+j)*n+i]
			}
		}
		for i := range n {
			for j := range n {
				c[(t*n+j)*n+i] += d[(t*n+j)*n+i]
			}
		}
	}
}

func main() {
	const n = 64
	a := make([]float64, 3*n*n)
	for i := range a {
		a[i] = 1 / float64(i+1000)
	}
	calling(a, a[n*n-n:], n)
	product(a, a[n*n-n:], n)
	sum := 0.0
	for _, x := range a {
		sum += x
	}
	println("sum", sum)
}
`

func TestPartsRunWhenTheCheckOfTheWholeFails(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(), map[string]string{"go.mod": currentModule, "main.go": compositeLoops})
	got := succeed(t, Go(), "-codegen-perf-monitoring", "run", "-C", dir, ".").stderr
	assert.Contains(t, got, plainGo(t, dir, nil, "run", "."))
	for _, line := range []string{
		"calling line25 optimized=0 original=1", "update line17 optimized=32 original=1",
		"product line4 optimized=0 original=1", "product line5 optimized=32 original=1",
	} {
		assert.Regexp(t, regexp.QuoteMeta(line), got)
	}
}

// With a constant count, the loop begins with the callee's first branch.
func TestALoopAroundOneCallIsComparedWithTheCallee(t *testing.T) {
	const source = `package main

func update(a, x []float64, n int) {
	for i := range n {
		for j := range n {
			a[i*n+j] = a[i*n+j]*x[j] + 1
		}
		x[i] = a[i*n+i]
	}
}

var n = 64

func main() {
	a, x, n := make([]float64, n*n), make([]float64, n), n
	for range 14 {
		update(a, x, n)
	}
}
`
	t.Chdir(writeFiles(t, t.TempDir(), map[string]string{"go.mod": currentModule, "main.go": source}))
	report, err := Report(t.Context(), facet.Options{}, []string{"."})
	require.NoError(t, err)
	reasons := map[int]string{}
	for _, s := range report.Scops {
		reasons[s.Line] = s.Reason
	}
	assert.Equal(t, map[int]string{4: "", 16: "the nests inside gain as much on their own"}, reasons)
}

func TestAWholeMustBeatItsParts(t *testing.T) {
	t.Chdir(writeFiles(t, t.TempDir(), map[string]string{"go.mod": currentModule, "main.go": compositeLoops}))
	report, err := Report(t.Context(), facet.Options{}, []string{"."})
	require.NoError(t, err)
	reasons := map[int]string{}
	for _, s := range report.Scops {
		if s.Function == "unrelated" {
			reasons[s.Line] = s.Reason
		}
	}
	assert.Equal(t, map[int]string{31: "the nests inside gain as much on their own", 32: "", 37: ""}, reasons)
}
