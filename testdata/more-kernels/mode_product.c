/* The last index of a tensor multiplied in place, through a row of scratch space. */
#include "harness.h"

KERNEL void transform(int n, int m, double t[n][n][m], double u[m][m], double *row) {
  for (int a = 0; a < n; a++)
    for (int b = 0; b < n; b++) {
      for (int c = 0; c < m; c++) {
        row[c] = 0;
        for (int e = 0; e < m; e++) row[c] += t[a][b][e] * u[e][c];
      }
      for (int c = 0; c < m; c++) t[a][b][c] = row[c];
    }
}

int main(void) {
  int n = size(100), m = size(170);
  void *t = doubles(n * n * m), *u = doubles(m * m), *row = doubles(m);
  start();
  transform(n, m, t, u, row);
  stop();
  digest(t, sizeof(double) * n * n * m);
}
