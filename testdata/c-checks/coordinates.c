/* Resampling at places that are computed in floating point, and coordinates that outgrow 32 bits. */
#include "harness.h"

KERNEL void resample(long w, long h, long pitch, double across, double shift, uint8_t *out, const uint8_t *in) {
  for (long y = 0; y < h; y++) {
    long row = y * (across / 2);
    for (long x = 0; x < w; x++) {
      double at = x * across + shift;
      long left = (long)at < pitch - 2 ? (long)at : pitch - 2;
      double part = (at - left) / (1 + shift);
      out[y * w + x] = (int)((1 - part) * in[row * pitch + left] + part * in[row * pitch + left + 1]);
    }
  }
}

int main(void) {
  int w = size(400), h = size(100);
  void *out = bytes(w * h, 1), *in = bytes(2 * w * h, 256);
  resample(w, h, 2 * w, 1.9, 0, out, in);
  digest(out, w * h);
  resample(w, h, 2 * w, 1.9, 2147483648.0 - w, out, in);
  digest(out, w * h);
}
