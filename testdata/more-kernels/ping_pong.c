/* A five-point average that goes from one grid to the other and back. */
#include "harness.h"

KERNEL void smooth(int steps, int n, double a[n][n], double b[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++) b[y][x] = (a[y][x] + a[y - 1][x] + a[y + 1][x] + a[y][x - 1] + a[y][x + 1]) * 0.2;
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++) a[y][x] = (b[y][x] + b[y - 1][x] + b[y + 1][x] + b[y][x - 1] + b[y][x + 1]) * 0.2;
  }
}

int main(void) {
  int steps = size(80), n = size(1700);
  void *a = doubles(n * n), *b = doubles(n * n);
  start();
  smooth(steps, n, a, b);
  stop();
  digest(a, sizeof(double) * n * n);
}
