/* A matrix multiplied in place by the transpose of a unit triangle. */
#include "harness.h"

KERNEL void multiply(int n, int m, double l[n][n], double x[n][m]) {
  for (int r = 0; r < n; r++)
    for (int c = 0; c < m; c++) {
      for (int t = r + 1; t < n; t++) x[r][c] += l[t][r] * x[t][c];
      x[r][c] *= 0.25;
    }
}

int main(void) {
  int n = size(700), m = size(760);
  void *l = doubles(n * n), *x = doubles(n * m);
  start();
  multiply(n, m, l, x);
  stop();
  digest(x, sizeof(double) * n * m);
}
