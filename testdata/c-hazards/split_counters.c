/* A careless optimizer takes a counter that is divided for a whole nest of loops. These start and end within rows, go below
   zero, have negative widths and products that wrap, or overwrite their widths. */
#include <stdio.h>

#define KERNEL __attribute__((noinline))

/* Passes a value through a volatile, so it is known only at run time. */
static int opaque(int value) {
  volatile int box = value;
  return box;
}

enum { N = 24, CELLS = 4 * N * N };
static int source[CELLS], target[CELLS];

static void report(const char *label, long result) {
  unsigned hash = 0;
  for (int i = 0; i < CELLS; i++) hash = hash * 31 + target[i];
  printf("%-12s %ld %08x\n", label, result, hash);
}

KERNEL int part(int first, int last, int w, int *out, const int *in) {
  int i, sum = 0;
  for (i = first; i <= last; i++) sum += out[i] = in[i / w] + in[i % w];
  return i + sum;
}

KERNEL void whole(int h, int w, int *out, const int *in) {
  for (int i = 0; i < h * w; i++) out[i] += in[i / w] - in[i - i / w * w];
}

KERNEL void planes(unsigned d, unsigned h, unsigned w, int *out, const int *in) {
  for (unsigned i = 0; i != d * h * w; i++) out[i] += in[i % w] + 3 * in[i / w % h] + 5 * in[i / w / h];
}

KERNEL long narrowed(long first, long end, int w, int *out, const int *in) {
  long i = first;
  do
    out[i - first] += in[(int)i % w] + (int)i / w % 7;
  while (++i < end);
  return i;
}

KERNEL void loaded_width(int n, const int *w, int *out, const int *in) {
  for (int i = 0; i < n; i++) out[i] = in[i / *w] + in[i % *w];
}

KERNEL void seldom_divided(int n, int w, int *out, const int *in) {
  for (int i = 0; i < n; i++)
    if (w != 0)
      out[i] += in[i % w];
}

int main(void) {
  for (int i = 0; i < CELLS; i++) source[i] = i % 7 + 1;
  int *out = target + CELLS / 2, *in = source + CELLS / 2;
  const int widths[] = {1, 2, 7, N, N * N, -1, -7};
  const int ends[][2] = {{0, N * N - 1}, {3, 5}, {13, 400}, {-30, 100}, {9, 2}};
  for (int k = 0; k < 7; k++) {
    int w = opaque(widths[k]);
    for (int e = 0; e < 5; e++) report("part", part(opaque(ends[e][0]), opaque(ends[e][1]), w, out, in));
    whole(opaque(N * N / w), w, out, in);
    report("narrowed", narrowed(opaque(5), opaque(300), w, out, in));
    report("wrapping", narrowed((1L << 32) - opaque(50), (1L << 32) + opaque(50), w, out, in));
    loaded_width(opaque(N * N), &w, out, in);
    out[N] = w;
    loaded_width(opaque(N * N), out + N, out, in);
    seldom_divided(opaque(N * N), w - 1, out, in);
    report("others", w);
  }
  planes(opaque(3), opaque(9), opaque(N), out, in);
  planes(opaque(3), opaque(-N), opaque(-9), out, in);
  planes(opaque(5), opaque(0x7fffffff) + 11u, opaque(2), out, in);
  report("planes", 0);
  return 0;
}
