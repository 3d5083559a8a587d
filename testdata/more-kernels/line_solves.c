/* Implicit diffusion: a tridiagonal solve down each column, then along each row. */
#include "harness.h"

KERNEL void diffuse(int steps, int n, double u[n][n], double v[n][n], double gain[n][n], double rest[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int x = 1; x < n - 1; x++) {
      gain[x][0] = 0;
      rest[x][0] = v[0][x] = v[n - 1][x] = 1;
      for (int y = 1; y < n - 1; y++) {
        gain[x][y] = 0.3 / (1.6 - 0.3 * gain[x][y - 1]);
        rest[x][y] = (0.3 * (u[y][x - 1] + u[y][x + 1] + rest[x][y - 1]) + 0.4 * u[y][x]) / (1.6 - 0.3 * gain[x][y - 1]);
      }
      for (int y = n - 2; y >= 1; y--) v[y][x] = gain[x][y] * v[y + 1][x] + rest[x][y];
    }
    for (int y = 1; y < n - 1; y++) {
      gain[y][0] = 0;
      rest[y][0] = u[y][0] = u[y][n - 1] = 1;
      for (int x = 1; x < n - 1; x++) {
        gain[y][x] = 0.3 / (1.6 - 0.3 * gain[y][x - 1]);
        rest[y][x] = (0.3 * (v[y - 1][x] + v[y + 1][x] + rest[y][x - 1]) + 0.4 * v[y][x]) / (1.6 - 0.3 * gain[y][x - 1]);
      }
      for (int x = n - 2; x >= 1; x--) u[y][x] = gain[y][x] * u[y][x + 1] + rest[y][x];
    }
  }
}

int main(void) {
  int steps = size(20), n = size(700);
  void *u = doubles(n * n), *v = doubles(n * n), *gain = doubles(n * n), *rest = doubles(n * n);
  start();
  diffuse(steps, n, u, v, gain, rest);
  stop();
  digest(u, sizeof(double) * n * n);
}
