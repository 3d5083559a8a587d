package htmlreport_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
	"github.com/facet/facet/cmd/facet/internal/htmlreport"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/detect"
	"github.com/facet/facet/scop/schedule"
)

const source = `// <script>alert("source")</script> é
for t in steps {
  for x in 1..n {
    a[x] = a[x-1] + a[x+1]
  }
}
done
for t in steps {
  for x in 1..n {
    a[x] = <b>unknown</b>(a[x-1] + a[x+1])
  }
}
`

// report optimizes the two nests of source, as if they came from the given file.
func report(t *testing.T, file string) *facet.Report {
	m := ir.NewModule("m")
	unknown := m.NewFunc("unknown", ir.FuncType(ir.F64, ir.F64))
	for i, name := range []string{"<img src=x>", "refused"} {
		b := m.Define(name, ir.Void, ir.I64, ir.I64, ir.Ptr)
		a, one, first := b.Array(ir.F64, b.Param(2)), ir.Int(ir.I64, 1), 2+6*i
		b.Pos = ir.Pos{File: file, Line: first}
		b.For(one, b.Param(0), func(ir.Value) {
			b.Pos.Line = first + 1
			b.For(one, b.Param(1), func(x ir.Value) {
				b.Pos.Line = first + 2
				sum := b.FAdd(a.Get(b.SubNSW(x, one)), a.Get(b.AddNSW(x, one)))
				if name == "refused" {
					sum = b.Call(unknown, sum)
				}
				a.Set(sum, x)
			})
		})
		b.Ret(nil)
	}
	r, err := facet.Optimize(t.Context(), m, facet.Options{Detect: detect.Options{ProcessUnprofitable: true}})
	require.NoError(t, err)
	require.Len(t, r.Scops, 1)
	nest := &r.Scops[0]
	stmt := nest.Model.Stmts[0].Name
	nest.Transformed = nest.Model
	nest.Schedule, err = nest.Model.Schedule.Apply(schedule.Skew(stmt, 1, 0, 1), schedule.Tile(stmt, 0, 32, 32))
	require.NoError(t, err)
	return r
}

func page(t *testing.T, r *facet.Report) string {
	var text strings.Builder
	require.NoError(t, htmlreport.Write(&text, r))
	return text.String()
}

func TestPage(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a é.arr")
	require.NoError(t, os.WriteFile(file, []byte(source), 0o600))
	r := report(t, file)
	text := page(t, r)

	var classes []string
	for _, match := range regexp.MustCompile(`data-line="\d+" class="([^"]*)"`).FindAllStringSubmatch(text, -1) {
		classes = append(classes, match[1])
	}
	assert.Equal(t, ",optimized,optimized,optimized,optimized,optimized,,refused,refused,refused obstacle,refused,refused", strings.Join(classes, ","))
	for _, want := range []string{
		"1 optimized, 0 left as written, 1 refused", "Loops before", "Loops after", "Checked at run time",
		`class="arrow flow"`, `class="borders"`, "their real size is 32", "In the way", "&lt;b&gt;unknown", "&lt;img src=x&gt;",
	} {
		assert.Contains(t, text, want)
	}
	assert.NotRegexp(t, `<script|<img|<b>|https?:|ZgotmplZ`, text)

	require.NoError(t, os.WriteFile(file, []byte("\ufeff"+strings.ReplaceAll(source, "\n", "\r\n")), 0o600))
	assert.Equal(t, text, page(t, r))
}

func TestPageWithoutSource(t *testing.T) {
	text := page(t, report(t, filepath.Join(t.TempDir(), "missing.arr")))
	assert.Contains(t, text, "The source could not be read")
	assert.Equal(t, 2, strings.Count(text, `<section class="card`))
	assert.Contains(t, page(t, &facet.Report{}), "no loops")
}
