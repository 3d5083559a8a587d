package alias_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/internal/irtest"
	"github.com/facet/facet/ir/transform"
)

// Each function ends in two stores, or in a store and a call, and its name gives the answer.
const cases = `
#include <math.h>
#include <stdlib.h>
#include <string.h>
int g, h[4];
extern int twin __attribute__((alias("g")));
typedef struct { int x, y; double d; } S;
typedef struct { int x; } T;
typedef struct { long pad; S s; } Outer;
typedef union { int i; float f; } U;
void keep(void *), unknown(void);
void f(void) {}
void may_params(int *p, int *q) { *p = 1; *q = 2; }
void may_global(int *p) { *p = 1; g = 2; }
void may_alias(void) { twin = 1; g = 2; }
void may_char(char *p, double *q) { *p = 1; *q = 2; }
void may_member(S *p, int *q) { p->y = 1; *q = 2; }
void may_nested(Outer *p, S *q) { p->s.y = 1; q->y = 2; }
void may_union(U *p, U *q) { p->i = 1; q->f = 2; }
void may_wrap(int *p, unsigned i) { p[i] = 1; p[i + 1] = 2; }
void may_captured(int **p) { int x; keep(&x); x = 1; **p = 2; }
void may_chosen(int *restrict p, int *q, int c) { *p = 1; *(c ? p : q) = 2; }
void must_same(S *p) { p[1].x = 1; *(int *)((char *)p + 16) = 2; }
void no_globals(int i) { g = 1; h[i] = 2; }
void no_restrict(int *restrict p, int **q) { *p = 1; **q = 2; }
void no_malloc(int *p) { int *q = malloc(4); *p = 1; *q = 2; }
void no_types(int *p, float *q) { *p = 1; *q = 2; }
void no_members(S *p, S *q) { p->x = 1; q->y = 2; }
void no_structs(S *p, T *q) { p->x = 1; q->x = 2; }
void no_neighbours(int *p, int i) { p[i] = 1; p[i + 1] = 2; }
void no_walk(int *restrict p, int *q) { while (*p) p++; *p = 1; *q = 2; }
void mod_unknown(int *p) { *p = 1; unknown(); }
void mod_errno(int *p, double x) { *p = 1; sqrt(x); }
void ref_copy(S *restrict p, S *q) { p->x = 1; memcpy(q, p, 8); }
void none_private(int i) { int a[100]; a[i] = 1; unknown(); }
void none_errno(double *p, double x) { *p = 1; sqrt(x); }
void none_past(int *p) { p[2] = 1; memset(p, 0, 8); }`

func TestQueriesOnC(t *testing.T) {
	checked := 0
	for _, f := range irtest.Parse(testkit.CompileC(t, cases, testkit.Raw)).Module().Funcs() {
		transform.Cleanup(f)
		var last [2]*ir.Instr
		for in := range f.Instrs() {
			if in.Op == ir.OpStore || in.Op == ir.OpCall && !effects.IsMarker(in) {
				last = [2]*ir.Instr{last[1], in}
			}
		}
		if last[0] == nil {
			continue
		}
		checked++
		a := alias.New(f)
		answer := [...]string{"none", "ref", "mod", "mod"}[a.ModRef(last[1], a.LocationOf(last[0]))]
		if last[1].Op == ir.OpStore {
			x, y := a.LocationOf(last[0]), a.LocationOf(last[1])
			assert.Equal(t, a.Alias(x, y), a.Alias(y, x))
			answer = [...]string{alias.May: "may", alias.No: "no", alias.Must: "must"}[a.Alias(x, y)]
		}
		assert.Regexp(t, "^"+answer+"_", f.Name())
	}
	assert.Equal(t, 25, checked)
}

func TestReadable(t *testing.T) {
	f := irtest.Parse(`
@weak = extern_weak global i32
define void @f(ptr align 4 dereferenceable(8) %a, ptr %b) {
  %second = getelementptr i32, ptr %a, i64 1
  ret void
}`)
	a, second := alias.New(f), irtest.Find(f, "second")
	assert.True(t, a.Readable(second, 4, 4))
	assert.False(t, a.Readable(second, 4, 8))
	assert.False(t, a.Readable(second, 5, 1))
	assert.False(t, a.Readable(f.Params[1], 1, 1))
	assert.False(t, a.Readable(f.Module().Global("weak"), 1, 1))
}
