/* QR factors by the modified Gram-Schmidt process. */
#include "harness.h"

KERNEL void factor(int h, int w, double a[h][w], double q[h][w], double r[w][w]) {
  for (int p = 0; p < w; p++) {
    double square = 0;
    for (int y = 0; y < h; y++) square += a[y][p] * a[y][p];
    r[p][p] = sqrt(square);
    for (int y = 0; y < h; y++) q[y][p] = a[y][p] / r[p][p];
    for (int c = p + 1; c < w; c++) {
      r[p][c] = 0;
      for (int y = 0; y < h; y++) r[p][c] += q[y][p] * a[y][c];
      for (int y = 0; y < h; y++) a[y][c] -= q[y][p] * r[p][c];
    }
  }
}

int main(void) {
  int w = size(500), h = w + size(100);
  void *a = doubles(h * w), *q = doubles(h * w), *r = doubles(w * w);
  start();
  factor(h, w, a, q, r);
  stop();
  digest(q, sizeof(double) * h * w);
  digest(r, sizeof(double) * w * w);
}
