/* Cholesky factor in place, one row after another. */
#include "harness.h"

KERNEL void factor(int n, double m[n][n]) {
  for (int r = 0; r < n; r++) {
    for (int c = 0; c < r; c++) {
      for (int t = 0; t < c; t++) m[r][c] -= m[r][t] * m[c][t];
      m[r][c] /= m[c][c];
    }
    for (int t = 0; t < r; t++) m[r][r] -= m[r][t] * m[r][t];
    m[r][r] = sqrt(m[r][r]);
  }
}

int main(void) {
  int n = size(1100);
  void *m = dominant(n);
  start();
  factor(n, m);
  stop();
  digest(m, sizeof(double) * n * n);
}
