/* A careless optimizer keeps in variables the pointers that a loop exchanges in memory. Here they may be one and the same, not
   there at all, overwritten by the loop, or needed by its test. */
#include <setjmp.h>
#include <stdio.h>

#define KERNEL __attribute__((noinline))
#define STEP(to, from) for (int x = 1; x < n - 1; x++) (to)[x] = (from)[x - 1] + 2 * (from)[x + 1]
#define SWAP(a, b) { void *spare = a; a = b; b = spare; }

/* Passes a value through a volatile, so it is known only at run time. */
static int opaque(int value) {
  volatile int box = value;
  return box;
}

enum { N = 50 };
static unsigned grids[3][N];
static struct state { unsigned *old, *now, *next; } state;

static void report(const char *label) {
  unsigned hash = 0;
  for (int i = 0; i < 3 * N; i++) hash = hash * 31 + grids[i / N][i % N];
  printf("%-12s %d %d %08x\n", label, state.now == grids[0], state.next == grids[0], hash);
}

static jmp_buf recovery;

KERNEL _Noreturn static void fail(void) { longjmp(recovery, 1); }

KERNEL void fields(int steps, int n, struct state *s) {
  for (int t = 0; t < steps; t++) {
    STEP(s->next, s->now);
    SWAP(s->now, s->next);
  }
}

KERNEL void pair(int steps, int n, unsigned **a, unsigned **b) {
  for (int t = 0; t < steps; t++) {
    STEP(*b, *a);
    SWAP(*a, *b);
  }
}

KERNEL void triple(int steps, int n, unsigned **a, unsigned **b, unsigned **c) {
  for (int t = 0; t < steps; t++) {
    STEP(*b, *a);
    unsigned *spare = *a;
    *a = *b;
    *b = *c;
    *c = spare;
  }
}

KERNEL unsigned *tested(int steps, int n, struct state *s) {
  unsigned *last;
  for (int t = 0; last = s->now, t < steps; t++) {
    STEP(s->next, s->now);
    SWAP(s->now, s->next);
  }
  return last;
}

KERNEL void failing(int steps, int n, int limit) {
  for (int t = 0; t < steps; t++) {
    if (t >= limit)
      fail();
    STEP(state.next, state.now);
    SWAP(state.now, state.next);
  }
}

KERNEL void in_turn(int steps, int n) {
  unsigned *rows[] = {state.old, state.now, state.next};
  for (int t = 1; t <= steps; t++) {
    unsigned *from = rows[t % 3], *to = rows[(t + 1) % 3];
    STEP(to, from);
  }
}

int main(void) {
  int n = opaque(N);
  for (int i = 0; i < 3 * N; i++) grids[i / N][i % N] = i;
  fields(opaque(0), n, 0);
  pair(opaque(-1), n, 0, 0);
  for (int steps = 0; steps < opaque(8); steps++) {
    state = (struct state){grids[2], grids[0], grids[1]};
    fields(steps, n, &state);
    report("fields");
    pair(steps, n, &state.now, &state.next);
    pair(steps, n, &state.now, &state.now);
    report("pair");
    printf("%d\n", tested(steps, n, &state) == grids[0]);
    if (!setjmp(recovery))
      failing(steps, n, opaque(5));
    report("failing");
    in_turn(steps, n);
    triple(steps, n, &state.old, &state.now, &state.next);
    triple(steps, n, &state.old, &state.now, &state.old);
    report("triple");
  }
  return 0;
}
