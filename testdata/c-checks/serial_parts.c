/* Much arithmetic around what must go one element at a time: calls that set errno, and running values. */
#include <errno.h>
#include <stdio.h>

#include "harness.h"

KERNEL void powers(int h, int w, double *out, const double *in) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      double u = in[y * w + x], base = (u * u + 2) / (u + 1.5) - 1.4 / (u + 1);
      out[y * w + x] = (u < 0.5 ? pow(base * 1e200, 2 + u) : log(1.3 - base)) > u ? u / (base + 2) : base / (u + 3);
    }
}

KERNEL void smooth(int n, float *out, const float *in) {
  float level = 0;
  for (int i = 0; i < n; i++) {
    level = 0.5f * level + in[i] / (in[i] + 1) + 2 / (in[i] + 3);
    out[i] = level / (in[i] + 2) + in[i] / (level + 1);
  }
}

int main(void) {
  int h = size(60), w = size(5000);
  void *out = doubles(h * w), *levels = floats(h * w);
  powers(h, w, out, doubles(h * w));
  printf("%d\n", errno);
  smooth(h * w, levels, floats(h * w));
  smooth(h * w, levels, levels);
  digest(out, sizeof(double) * h * w);
  digest(levels, sizeof(float) * h * w);
}
