void product(long n, double c[restrict 64][64], double a[restrict 64][64], double b[restrict 64][64]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      c[i][j] = 0;
      for (long k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
    }
}
