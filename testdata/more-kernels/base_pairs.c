/* The most nested pairs in a strand: a maximum over splits, with the rows counting down. */
#include "harness.h"

static int most(int a, int b) { return a > b ? a : b; }

KERNEL void fold(int n, const uint8_t *strand, int best[n][n]) {
  for (int lo = n - 2; lo >= 0; lo--)
    for (int hi = lo + 1; hi < n; hi++) {
      best[lo][hi] = most(best[lo][hi - 1], best[lo + 1][hi]);
      if (lo + 1 < hi) best[lo][hi] = most(best[lo][hi], best[lo + 1][hi - 1] + (strand[lo] + strand[hi] == 3));
      for (int cut = lo + 1; cut < hi; cut++) best[lo][hi] = most(best[lo][hi], best[lo][cut] + best[cut + 1][hi]);
    }
}

int main(void) {
  int n = size(1300);
  void *strand = bytes(n, 4), *best = ints(n * n, 1);
  start();
  fold(n, strand, best);
  stop();
  digest(best, sizeof(int) * n * n);
}
