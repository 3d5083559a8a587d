/* Electric and magnetic fields on a staggered grid, driven from one edge. */
#include "harness.h"

KERNEL void advance(int steps, int h, int w, double ex[h][w], double ey[h][w], double b[h][w], const double *drive) {
  for (int t = 0; t < steps; t++) {
    for (int x = 0; x < w; x++) ey[0][x] = drive[t];
    for (int y = 1; y < h; y++)
      for (int x = 0; x < w; x++) ey[y][x] -= 0.4 * (b[y][x] - b[y - 1][x]);
    for (int y = 0; y < h; y++)
      for (int x = 1; x < w; x++) ex[y][x] -= 0.4 * (b[y][x] - b[y][x - 1]);
    for (int y = 0; y < h - 1; y++)
      for (int x = 0; x < w - 1; x++) b[y][x] -= 0.6 * (ex[y][x + 1] - ex[y][x] + ey[y + 1][x] - ey[y][x]);
  }
}

int main(void) {
  int steps = size(80), h = size(1400), w = size(1500);
  void *ex = doubles(h * w), *ey = doubles(h * w), *b = doubles(h * w), *drive = doubles(steps);
  start();
  advance(steps, h, w, ex, ey, b, drive);
  stop();
  digest(ex, sizeof(double) * h * w);
  digest(ey, sizeof(double) * h * w);
  digest(b, sizeof(double) * h * w);
}
