package effects_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/internal/irtest"
	"github.com/facet/facet/ir/transform"
)

func TestInfer(t *testing.T) {
	const ref, mod, both = effects.Ref, effects.Mod, effects.ModRefBoth
	m := irtest.Parse(testkit.CompileC(t, `
#include <math.h>
#include <string.h>
int global;
static const int table[] = {1, 2, 3};
int f(int i) { int scratch[100] = {0}; scratch[i] = table[i]; return scratch[1]; }
int reads(int *p) { return *p; }
void copies(int *p, int *q) { memcpy(p, q, 400); }
int local(int i) { int x[100]; x[i] = 1; return reads(x); }
int passes(void) { return reads(&global); }
void deep(int **p) { **p = 1; }
float math(float x) { return expf(x) + floorf(x); }
void spins(int x) { while (x) {} }
void recurses(int *p) { if (*p) recurses(&global); }
double sign(double x) { return lgamma(x); }
int sticky(volatile int *p) { return *p; }
__attribute__((weak)) int replaceable(void) { return 1; }`, testkit.Raw)).Module()
	for _, f := range m.Funcs() {
		transform.Cleanup(f)
		effects.Infer([]*ir.Func{f})
		assert.False(t, effects.Infer([]*ir.Func{f}), f.Name())
	}
	anything := effects.Effects{Args: both, Errno: both, Hidden: both, Other: both, MayNotReturn: true}
	for name, want := range map[string]effects.Effects{
		"f":           {},
		"reads":       {Args: ref},
		"copies":      {Args: both},
		"local":       {},
		"passes":      {Errno: ref, Other: ref},
		"deep":        {Args: both, Errno: mod, Other: mod},
		"math":        {Errno: mod},
		"spins":       {MayNotReturn: true},
		"recurses":    {Args: ref, Errno: ref, Other: ref, MayNotReturn: true},
		"sign":        anything,
		"sticky":      anything,
		"replaceable": anything,
	} {
		assert.Equal(t, want, effects.OfFunc(m.Func(name)), name)
	}
	testkit.VerifyLLVM(t, m.String())
}

func TestLibmIsRecognisedOnlyAsItself(t *testing.T) {
	f := irtest.Parse(`
declare float @erff(float)
declare double @erf(double)
declare float @sin(float)
declare double @pow(double)
define double @cos(double %x) { ret double %x }
define void @f(float %x, double %y) {
  %single = call float @erff(float %x)
  %double = call double @erf(double %y)
  %forbidden = call double @erf(double %y) nobuiltin
  %mistyped = call float @sin(float %x)
  %short = call double @pow(double %y)
  %own = call double @cos(double %y)
  ret void
}`)
	for in := range f.Instrs() {
		name, ok := effects.Libm(in)
		assert.Equal(t, in.Name == "single" || in.Name == "double", ok && name == "erf", in.Name)
		assert.Equal(t, ok, effects.Of(in).OnlyErrno(), in.Name)
	}
}
