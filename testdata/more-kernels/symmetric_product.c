/* A product with a symmetric matrix of which only the lower half is stored. */
#include "harness.h"

KERNEL void multiply(int n, int m, double out[n][m], double s[n][n], double x[n][m]) {
  for (int r = 0; r < n; r++)
    for (int c = 0; c < m; c++) {
      double left = 0;
      for (int t = 0; t < r; t++) {
        out[t][c] += x[r][c] * s[r][t];
        left += x[t][c] * s[r][t];
      }
      out[r][c] = 0.5 * out[r][c] + x[r][c] * s[r][r] + left;
    }
}

int main(void) {
  int n = size(600), m = size(660);
  void *out = doubles(n * m), *s = doubles(n * n), *x = doubles(n * m);
  start();
  multiply(n, m, out, s, x);
  stop();
  digest(out, sizeof(double) * n * m);
}
