package scoptest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/ir/transform"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/detect"
)

// FromC returns the model of a function body, which has the size n and the arrays a, b and c of double[64][64].
func FromC(t testing.TB, body string) *scop.Scop {
	t.Helper()
	const head = `#define FOR(i, n) for (long i = 0; i < (n); i++)
void f(long n, double a[restrict][64], double b[restrict][64], double c[restrict][64]) {`
	module, err := llvm.Parse("f.ll", []byte(testkit.CompileC(t, head+body+"}", testkit.Raw, "-fno-discard-value-names")))
	require.NoError(t, err)
	f := module.Func("f")
	transform.Cleanup(f)
	regions := detect.Find(f, detect.Analyses{}, detect.Options{ProcessUnprofitable: true}).Regions
	require.Len(t, regions, 1)
	s, err := scop.Build(nil, regions[0])
	require.NoError(t, err)
	return s
}
