package scop_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/schedule"
)

func isCall(op *scop.Op) bool { return op.Kind == scop.Compute && op.Instr.IsCall() }

func TestCutHandsValuesOnInScalars(t *testing.T) {
	s := onlyModel(t, `double pow(double, double);
void f(long n, double *restrict out, const double *in) { for (long i = 0; i < n; i++) out[i] = pow(in[i] / 3, 1.5) / in[i]; }`)
	cut, err := s.Cut(schedule.Cut{Stmt: "S0", Ops: []int{slices.IndexFunc(s.Stmts[0].Body, isCall)}})
	require.NoError(t, err)
	kinds := func(name string) (list []scop.ArrayKind) {
		for _, a := range cut.Stmt(name).Accesses {
			list = append(list, a.Array.Kind)
		}
		return list
	}
	assert.ElementsMatch(t, []scop.ArrayKind{scop.Memory, scop.Errno, scop.Scalar}, kinds("S0_head"))
	assert.ElementsMatch(t, []scop.ArrayKind{scop.Memory, scop.Scalar, scop.Memory}, kinds("S0_tail"))
	again, err := s.Under(nil, cut.Schedule)
	require.NoError(t, err)
	assert.Equal(t, cut.Schedule.String(), again.Schedule.String())
}

func TestCutKeepsTheOrderOfCallsAndAccesses(t *testing.T) {
	for _, body := range []string{"out[i] = pow(in[i], 1.5) / log(in[i]);", "double x = in[i]; out[i] = x; out[n + i] = x / log(out[k]);"} {
		s := onlyModel(t, `double pow(double, double), log(double);
void f(long n, long k, double *restrict out, const double *in) { for (long i = 0; i < n; i++) {`+body+`} }`)
		last := 0
		for i, op := range s.Stmts[0].Body {
			if isCall(op) {
				last = i
			}
		}
		for _, ops := range [][]int{{last}, {-1}, {99}, nil} {
			_, err := s.Cut(schedule.Cut{Stmt: "S0", Ops: ops})
			assert.ErrorIs(t, err, scop.ErrNoCut, "%s %v", body, ops)
		}
	}
}
