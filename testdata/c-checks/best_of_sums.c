/* Each row votes for the class with the highest score, and is added to that class's total. */
#include "harness.h"

KERNEL float vote(int rows, int classes, int n, int *votes, float *totals, const float *x, const float *weights) {
  float all = 0;
  for (int r = 0; r < rows; r++) {
    int best = 0;
    float top = -INFINITY;
    for (int c = 0; c < classes; c++) {
      float score = 0;
      for (int i = 0; i < n; i++) score += x[r * n + i] * (weights[c * n + i] - 0.5f);
      if (score > top) top = score, best = c;
    }
    votes[best]++;
    all += top;
    for (int i = 0; i < n; i++) totals[best * n + i] += x[r * n + i];
  }
  return all;
}

int main(void) {
  int rows = size(1100), classes = size(50), n = size(41);
  void *votes = ints(classes, 1), *totals = floats(classes * n);
  float all = vote(rows, classes, n, votes, totals, floats(rows * n), floats(classes * n));
  digest(&all, sizeof all);
  digest(votes, sizeof(int) * classes);
  digest(totals, sizeof(float) * classes * n);
}
