/* Rows of vectors with lengths of their own, walked by iterators and up to size(). */
#include <numeric>
#include <vector>
extern "C" {
#include "harness.h"
}

struct Tap {
  int from;
  float weight, unused;
};
using Taps = std::vector<std::vector<Tap>>;
using Rows = std::vector<std::vector<double>>;

KERNEL void by_iterators(float *out, const float *in, const Taps &taps, int n) {
  for (int j = 0; j < n; j++)
    for (size_t r = 0; r < taps.size(); r++) {
      float sum = 0;
      for (const Tap &tap : taps[r]) sum += tap.weight * in[tap.from * n + j];
      out[r * n + j] += sum;
    }
}

KERNEL void by_size(float *out, const float *in, const Taps &taps, int n) {
  for (size_t r = 0; r < taps.size(); r++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (size_t k = 0; k < taps[r].size(); k++) sum += taps[r][k].weight * in[taps[r][k].from * n + j];
      out[r * n + j] += sum;
    }
}

KERNEL void pairs(Rows &out, const Rows &a, const Rows &b) {
  for (size_t i = 0; i < a.size(); i++)
    for (size_t j = 0; j < b.size(); j++) out[i][j] = std::inner_product(a[i].begin(), a[i].end(), b[j].begin(), 0.0);
}

int main() {
  int m = size(200), n = size(300);
  Taps taps(m);
  Rows out, a, b;
  const double *some = (double *)doubles(2 * m);
  // Each short row lies just before one that is written.
  for (int r = 0; r < m; r++) {
    for (int k = 0; k < r * 7 % 19; k++) taps[r].push_back({(r + 3 * k) % m, 1.f / (k + 3), 0});
    a.emplace_back(some + r, some + r + r * 5 % m);
    out.emplace_back(m);
    b.emplace_back(some + r, some + r + m);
  }
  float *blended = (float *)floats(m * n), *in = (float *)floats(m * n);
  by_iterators(blended, in, taps, n);
  by_size(blended, in, taps, n);
  digest(blended, sizeof(float) * m * n);
  pairs(out, a, b);
  for (auto &row : out) digest(row.data(), sizeof(double) * m);
}
