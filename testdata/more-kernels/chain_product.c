/* A scaled product of three matrices, through a temporary. */
#include "harness.h"

KERNEL void chain(int n, int m, double scale, double keep, double out[n][n], double mid[n][m], double a[n][n],
                  double b[n][m], double c[m][n]) {
  for (int r = 0; r < n; r++)
    for (int q = 0; q < m; q++) {
      mid[r][q] = 0;
      for (int t = 0; t < n; t++) mid[r][q] += scale * a[r][t] * b[t][q];
    }
  for (int r = 0; r < n; r++)
    for (int q = 0; q < n; q++) {
      out[r][q] *= keep;
      for (int t = 0; t < m; t++) out[r][q] += mid[r][t] * c[t][q];
    }
}

int main(void) {
  int n = size(500), m = size(540);
  void *out = doubles(n * n), *mid = doubles(n * m), *a = doubles(n * n), *b = doubles(n * m), *c = doubles(m * n);
  start();
  chain(n, m, 1.25, 0.75, out, mid, a, b, c);
  stop();
  digest(out, sizeof(double) * n * n);
  digest(mid, sizeof(double) * n * m);
}
