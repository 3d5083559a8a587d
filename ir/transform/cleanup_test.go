package transform_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/internal/irtest"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/ir/transform"
)

func parse(t *testing.T, text string) *ir.Module {
	m, err := llvm.Parse("test.ll", []byte(text))
	require.NoError(t, err)
	return m
}

func runMain(t *testing.T, m *ir.Module) string {
	var out strings.Builder
	machine, err := interp.New(m, interp.Options{Stdout: &out, Externals: map[string]interp.External{
		"fflush": func(*interp.Machine, []interp.Value) (interp.Value, error) { return interp.Value{}, nil },
	}})
	require.NoError(t, err)
	_, err = machine.Call("main")
	require.NoError(t, err)
	return out.String()
}

const shapes = `
#include <stdio.h>
#include <string.h>
int scopes(int n, int *a) {
  for (int i = 0; i < n && a[i] != 9; i++) {
    int x = a[i];
    for (int j = 0; j < n; j++) {
      int y = x + a[j];
      if (y == 3) continue;
      if (y == 7) break;
      if (y == 12) return -1;
      a[j] = y % 7;
    }
  }
  return a[0];
}
int least(int *a, int *b, int i) { return a[i] < b[i] ? a[i] : b[i]; }
float larger(float a, float b) { return a > b ? a : b; }
typedef struct { char tag; int x; double d; } Record;
typedef struct { float re, im; } Complex;
typedef struct { int x, y; } Point;
int records(Record *in, Record *out) { Record r = *in, s = r, z = {0}; s.x += z.x + 1; *out = s; return r.tag; }
Complex conjugate(Complex c) { c.im = -c.im; return c; }
Point flip(Point p) { Point q = {p.y, p.x}; return q; }
typedef union { struct { char c; long l; } s; short h[5]; } Punned;
void padding(Punned *in, Punned *out) { Punned p = *in; p.s.c = 1; *out = p; }
unsigned bits(float f) { unsigned u; memcpy(&u, &f, 4); return u + 1; }
int sticky(volatile int *v, int *p) { volatile int local = 1; int x = *p; __atomic_thread_fence(5); return x + *p + *v + *v + local; }
int reloads(int *p, int *q, float *r) { int x = *p; *r = 1; x += *p; if (x) *q = 2; return x + *p; }
extern void absent(void) __attribute__((weak));
int nulls(void) { Point p = {1, 2}; int *y = &p.y; return y ? *y : 0; }
int weak(void) { return &absent != 0; }
void taps(int n, int (*out)[8], int (*in)[8]) {
  static const int weight[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
  for (int x = 0; x < n; x++) {
    int sum = 0;
    for (int r = 0; r < 3; r++)
      for (unsigned char c = 0; c < 3; c++) sum += weight[r][c] * in[r][x + c];
    out[0][x] = sum;
  }
}
void untouched(int n, int *a) {
  for (int i = 0; i < 3; i++) a[i]++;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < 8; j++) a[j]++;
#pragma nounroll
    for (int j = 0; j < 3; j++) a[j]++;
  }
}
int main(void) {
  int a[3][8] = {{1, 2, 5, 4, 6, 0, 3, 1}, {6, 6, 2}, {4, 1, 9}};
  Record r = {3, 4, 5.5}, s;
  Punned p = {.h = {1, 2, 3, 4, 5}}, q;
  float f;
  padding(&p, &q);
  printf("%d %d %d %g\n", scopes(8, a[0]), scopes(3, a[1]), least(a[0], a[2], 1), larger(1, 2));
  printf("%d %g %d %d %u\n", records(&r, &s), conjugate((Complex){1, 2}).im, flip((Point){1, 2}).x, q.h[2], bits(1));
  taps(6, a, a);
  untouched(2, a[1]);
  printf("%d %d %d %d\n", s.x, a[0][5], a[1][2], reloads(a[0], a[0], &f));
}`

func TestCleanupOfC(t *testing.T) {
	m := parse(t, testkit.CompileC(t, shapes, testkit.RawDebug))
	before := runMain(t, m)
	for _, f := range m.Funcs() {
		transform.Cleanup(f)
	}
	for name, want := range map[string]map[string]int{
		"scopes":    {"alloca": 0, "switch": 0, "lifetime.end": 0, "select": 0},
		"least":     {"smin": 1, "load": 2, "br": 0},
		"larger":    {"select": 1, "br": 0, "maxnum": 0},
		"records":   {"alloca": 0, "memcpy": 0, "memset": 0},
		"conjugate": {"alloca": 0},
		"flip":      {"alloca": 0},
		"padding":   {"alloca": 0},
		"bits":      {"alloca": 0, "bitcast": 1},
		"nulls":     {"alloca": 0, "icmp": 0},
		"weak":      {"icmp": 1},
		"sticky":    {"alloca": 1, "load": 5},
		"reloads":   {"load": 2},
	} {
		counts := irtest.Count(m.Func(name), false)
		for what, count := range want {
			assert.Equal(t, count, counts[what], "%s in\n%v", what, m.Func(name))
		}
	}
	require.Contains(t, m.Func("scopes").String(), "#dbg_value(i32 0,")

	taps := m.Func("taps")
	removed := transform.UnrollSmallLoops(taps)
	require.Len(t, removed, 2)
	require.Equal(t, removed[1].Line+1, removed[0].Line)
	require.Len(t, loops.New(taps, dom.New(taps)).All, 1)
	require.Equal(t, 9, irtest.Count(taps, false)["load"], "the weights are constants")
	require.Empty(t, transform.UnrollSmallLoops(m.Func("untouched")))

	require.Equal(t, before, runMain(t, m))
	testkit.VerifyLLVM(t, m.String())
}

func applyAll(t *testing.T, m *ir.Module) {
	for _, f := range m.Funcs() {
		for _, p := range append(pipelines[0], pass{"lcssa", transform.LCSSA}) {
			p.run(f)
		}
	}
	require.NoError(t, ir.Verify(m))
}

func TestHazardsKeepTheirOutput(t *testing.T) {
	for _, name := range []string{"escaping_scalars", "inlined_helpers", "invariant_load", "math_errno", "scoped_scratch"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := parse(t, testkit.CompileFile(t, testkit.Testdata("c-hazards", name+".c"), testkit.RawDebug))
			before := runMain(t, m)
			applyAll(t, m)
			require.Equal(t, before, runMain(t, m))
		})
	}
}

func TestExceptionsAndComputedGotos(t *testing.T) {
	dir := testkit.WriteFiles(t, map[string]string{"main.cpp": `
extern "C" int printf(const char *, ...);
struct Guard { int id; ~Guard() { printf("~%d ", id); } };
int risky(int x) { if (x % 5 == 4) throw x; return x; }
int total;
int sum(int n) {
  int kept = 0;
  try {
    for (int i = 0; i < n; i++) {
      Guard guard{i};
      total += i;
      if (i == 1) continue;
      kept += risky(i);
      if (kept > n) break;
    }
  } catch (int x) { kept += 100 * x; }
  return kept;
}
int machine(int n) {
  static void *steps[] = {&&twice, &&once, &&stop, &&never};
  int i = 0, x = 1;
twice: x *= 2; goto *steps[++i < n ? i % 2 : 2];
once: x += 1; goto *steps[++i < n ? 0 : 2];
never: x = 0;
stop: return x;
}
int main() { for (int n = 0; n < 7; n++) printf("%d %d %d\n", sum(n), total, machine(n)); }`})
	text := testkit.CompileFile(t, filepath.Join(dir, "main.cpp"), testkit.RawDebug)
	m := parse(t, text)
	applyAll(t, m)
	testkit.VerifyLLVM(t, m.String())
	run := func(text string) string { return testkit.Run(t, "", testkit.BuildLLVM(t, text, "-O0", "-lstdc++")) }
	require.Equal(t, run(text), run(m.String()))
}

func TestLeavesOptnoneAlone(t *testing.T) {
	require.False(t, transform.Cleanup(irtest.Parse("define void @f() noinline optnone {\n %x = alloca i8\n ret void\n}")))
}

func TestLeavesFuncletsAlone(t *testing.T) {
	require.False(t, transform.Cleanup(irtest.Parse(`
declare i32 @__CxxFrameHandler3(...)
define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  %unused = alloca i8
  invoke void @f() to label %done unwind label %pad
pad:
  %token = cleanuppad within none []
  cleanupret from %token unwind to caller
done:
  ret void
}`)))
}
