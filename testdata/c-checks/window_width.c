/* A window is scaled column by column into a tight buffer, whose row length is right - left. */
#include "harness.h"
#define WIDTH (right - left)

KERNEL void crop(int left, int right, int top, int bottom, int pitch, float *out, const float *in) {
  for (int x = left; x < right; x++)
    for (int y = top; y < bottom; y++) out[(y - top) * WIDTH + (x - left)] = 2 * in[y * pitch + x];
}

int main(void) {
  int w = size(2000), h = size(1500);
  float *out = floats(w * h), *in = floats(w * h);
  start();
  for (int turn = 0; turn < 10; turn++) crop(size(5), w - 2, size(3), h - 1, w, out, in);
  stop();
  digest(out, w * h * sizeof(float));
}
