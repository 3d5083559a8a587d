/* A nine-point average in place. */
#include "harness.h"

KERNEL void smooth(int sweeps, int n, double u[n][n]) {
  for (int s = 0; s < sweeps; s++)
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++)
        u[y][x] = (u[y - 1][x - 1] + u[y - 1][x] + u[y - 1][x + 1] + u[y][x - 1] + u[y][x] + u[y][x + 1] +
                   u[y + 1][x - 1] + u[y + 1][x] + u[y + 1][x + 1]) / 9;
}

int main(void) {
  int sweeps = size(30), n = size(900);
  void *u = doubles(n * n);
  start();
  smooth(sweeps, n, u);
  stop();
  digest(u, sizeof(double) * n * n);
}
