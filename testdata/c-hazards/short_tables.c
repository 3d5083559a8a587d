/* A careless optimizer reads a whole table of subscripts before the loops. Each table here has only the entries that the
   program reads, and ends at a page that cannot be read. */
#include <setjmp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define FOR(i, n) for (int i = 0; i < (n); i++)
#define KERNEL __attribute__((noinline))

/* Passes a value through a volatile, so it is known only at run time. */
static int opaque(int value) {
  volatile int box = value;
  return box;
}

enum { N = 20, ENTRIES = 3 };
static int source[N * N], target[N * N];

static void report(const char *label) {
  unsigned hash = 0;
  FOR(i, N * N) hash = hash * 31 + target[i];
  printf("%-20s %08x\n", label, hash);
}

static jmp_buf recovery;

KERNEL _Noreturn static void fail(void) { longjmp(recovery, 1); }

KERNEL void mirrored_edges(int n, int *out, const int *in, const unsigned *rows) {
  FOR(i, n) {
    if (i < ENTRIES || i >= n - ENTRIES)
      FOR(j, n) out[i * n + j] += in[rows[i < ENTRIES ? i : n - 1 - i] * n + j];
  }
}

KERNEL void fails_at_bad_entry(int n, int limit, int *out, const int *in, const int *rows) {
  FOR(i, n) {
    int row = rows[i];
    if (row >= limit)
      fail();
    FOR(j, n) out[i * n + j] += in[row * n + j];
  }
}

KERNEL void fails_after_row(int n, int limit, int *out, const int *in, const unsigned *rows) {
  FOR(i, n) {
    unsigned row = rows[i];
    FOR(j, n) out[i * n + j] += in[row * n + j];
    if (i + 1 >= limit)
      fail();
  }
}

KERNEL void gather_over_count(int n, const int *count, int *out, const int *in, const unsigned *rows) {
  FOR(i, *count) {
    unsigned row = rows[i];
    FOR(j, n) out[i * n + j] = in[row * n + j];
  }
}

KERNEL void scatter_over_count(int n, const int *count, int *out, const int *in, const int *rows) {
  FOR(i, *count) {
    int row = rows[i];
    FOR(j, n) out[row * n + j] = in[i * n + j];
  }
}

KERNEL void rows_over_count(int n, const int *count, int **out, const int *in) {
  FOR(i, *count) FOR(j, n) out[i][j] = in[i * n + j];
}

KERNEL void two_tables(int n, const int *count, int **left, int **right, const int *in) {
  FOR(i, *count) FOR(j, n) {
    left[i][j] = in[i * n + j] + 1;
    right[i][j] = in[i * n + j];
  }
}

KERNEL void table_after_table(int n, const int *count, int **left, int **right, const int *in) {
  FOR(i, *count) FOR(j, n) {
    if (i > 0)
      left[i - 1][j] = in[i * n + j] + 1;
    right[i][j] = in[i * n + j];
  }
}

KERNEL void rows_over_chosen_count(int n, int which, const int *counts, int **out, const int *in) {
  FOR(i, counts[which]) FOR(j, n) out[i][j] = in[i * n + j];
}

KERNEL void rows_backwards(int n, const int *count, int **out, const int *in) {
  FOR(i, *count) FOR(j, n) out[-i][j] = in[i * n + j];
}

KERNEL void planes_over_count(int n, const int *count, int ***out, const int *in) {
  FOR(i, *count) FOR(p, n / 10) FOR(j, n) out[p][i][j] = in[i * n + j];
}

KERNEL void rows_over_limit(int n, const int *limit, int **left, int **right, const int *in) {
  FOR(i, n) {
    if (i >= *limit)
      fail();
    FOR(j, n) left[i][j] = in[i * n + j] + 1;
    FOR(j, n) right[i][j] = in[i * n + j];
  }
}

int main(void) {
  long page = sysconf(_SC_PAGESIZE);
  char *pages = mmap(0, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages += page, page, PROT_READ | PROT_WRITE))
    return 1;
  unsigned *rows = (unsigned *)(pages + page) - ENTRIES;
  FOR(i, ENTRIES) rows[i] = i;
  FOR(i, N * N) source[i] = i % 7 + 1;

  mirrored_edges(opaque(N), target, source, rows);
  report("mirrored edges");
  if (!setjmp(recovery))
    fails_at_bad_entry(opaque(N), opaque(ENTRIES - 1), target, source, (int *)rows);
  report("fails at bad entry");
  if (!setjmp(recovery))
    fails_after_row(opaque(N), opaque(ENTRIES), target, source, rows);
  report("fails after row");
  target[0] = N;
  gather_over_count(opaque(N), target, target, source, rows);
  report("gather over count");
  target[0] = N;
  scatter_over_count(opaque(N), target, target, source, (int *)rows);
  report("scatter over count");
  int **table = (int **)(pages + page) - 1;
  table[0] = target;
  target[0] = N;
  rows_over_count(opaque(N), target, table, source);
  report("rows over count");
  target[0] = N;
  rows_over_chosen_count(opaque(N), opaque(0), target, table, source);
  report("chosen count");
  int **first = (int **)pages;
  first[0] = target;
  target[0] = N;
  rows_backwards(opaque(N), target, first, source);
  report("rows backwards");

  /* From here on the short table is harmless, and the other one overwrites the count. */
  int *other[N];
  FOR(i, N) other[i] = target + i * N;
  static int spare[N];
  table[0] = spare;
  target[0] = N;
  two_tables(opaque(N), target, table, other, source);
  report("two tables");
  target[0] = N;
  table_after_table(opaque(N), target, table, other, source);
  report("table after table");
  int **planes[] = {table, other};
  target[0] = N;
  planes_over_count(opaque(N), target, planes, source);
  report("planes over count");
  target[0] = N;
  if (!setjmp(recovery))
    rows_over_limit(opaque(N), target, table, other, source);
  report("rows over limit");
  return 0;
}
