/* A sparse matrix times a dense one, and rows blended from windows of their own lengths. */
#include "harness.h"

KERNEL void times(int m, int n, float *out, const int *begin, const int *column, const float *entry, const float *dense) {
  for (int r = 0; r < m; r++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = begin[r]; k < begin[r + 1]; k++) sum += entry[k] * dense[column[k] * n + j];
      out[r * n + j] = sum;
    }
}

KERNEL void blend(int m, int n, unsigned char *out, const int *first, const int *count, const unsigned char *in) {
  for (int j = 0; j < n; j++)
    for (int r = 0; r < m; r++) {
      int sum = 0;
      for (int k = 0; k < count[r]; k++) sum += (k + 1) * in[(first[r] + k) * n + j];
      out[r * n + j] = sum >> 6;
    }
}

int main(void) {
  int m = size(300), n = size(200), *begin = ints(m + 1, 12), *first = ints(m, m), *count = ints(m, 12);
  begin[0] = 0;
  for (int r = 0; r < m; r++) {
    begin[r + 1] += begin[r];
    if (count[r] > m - first[r]) count[r] = m - first[r];
  }
  void *out = floats(m * n), *in = bytes(m * n, 256), *blended = bytes(m * n, 1);
  times(m, n, out, begin, ints(begin[m], m), floats(begin[m]), floats(m * n));
  blend(m, n, blended, first, count, in);
  digest(out, sizeof(float) * m * n);
  digest(blended, m * n);
}
