/* LU factors in place, one row after another. */
#include "harness.h"

KERNEL void factor(int n, double m[n][n]) {
  for (int r = 0; r < n; r++) {
    for (int c = 0; c < r; c++) {
      for (int t = 0; t < c; t++) m[r][c] -= m[r][t] * m[t][c];
      m[r][c] /= m[c][c];
    }
    for (int c = r; c < n; c++)
      for (int t = 0; t < r; t++) m[r][c] -= m[r][t] * m[t][c];
  }
}

int main(void) {
  int n = size(900);
  void *m = dominant(n);
  start();
  factor(n, m);
  stop();
  digest(m, sizeof(double) * n * n);
}
