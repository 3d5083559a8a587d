/* A matrix times a vector, and its transpose times the result: bound by memory. */
#include "harness.h"

KERNEL void apply(int h, int w, double m[h][w], const double *x, double *mid, double *out) {
  for (int c = 0; c < w; c++) out[c] = 0;
  for (int r = 0; r < h; r++) {
    mid[r] = 0;
    for (int c = 0; c < w; c++) mid[r] += m[r][c] * x[c];
    for (int c = 0; c < w; c++) out[c] += m[r][c] * mid[r];
  }
}

int main(void) {
  int h = size(2000), w = size(2100);
  void *m = doubles(h * w), *x = doubles(w), *mid = doubles(h), *out = doubles(w);
  start();
  for (int round = 0; round < 40; round++) apply(h, w, m, x, mid, out);
  stop();
  digest(out, sizeof(double) * w);
}
