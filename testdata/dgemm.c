/* The product of c-kernels/matmul.c, by a BLAS, whose sums round differently: it prints no digest. */
#include "harness.h"

#include <cblas.h>

int main(void) {
  int n = size(700);
  void *out = doubles(n * n), *a = doubles(n * n), *b = doubles(n * n);
  start();
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 1, out, n);
  stop();
}
