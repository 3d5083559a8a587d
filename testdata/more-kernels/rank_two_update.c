/* A symmetric update of a lower triangle, with the sum in the middle loop. */
#include "harness.h"

KERNEL void update(int n, int len, double scale, double s[n][n], double p[n][len], double q[n][len]) {
  for (int r = 0; r < n; r++) {
    for (int c = 0; c <= r; c++) s[r][c] *= 0.5;
    for (int t = 0; t < len; t++)
      for (int c = 0; c <= r; c++) s[r][c] += p[c][t] * scale * q[r][t] + q[c][t] * scale * p[r][t];
  }
}

int main(void) {
  int n = size(700), len = size(600);
  void *s = doubles(n * n), *p = doubles(n * len), *q = doubles(n * len);
  start();
  update(n, len, 1.5, s, p, q);
  stop();
  digest(s, sizeof(double) * n * n);
}
