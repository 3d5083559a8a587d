/* Standardize the columns, then fill in both halves of their correlation matrix. */
#include "harness.h"

KERNEL void correlate(int samples, int vars, double x[samples][vars], double out[vars][vars], double *mean, double *spread) {
  for (int v = 0; v < vars; v++) {
    mean[v] = 0;
    for (int i = 0; i < samples; i++) mean[v] += x[i][v];
    mean[v] /= samples;
  }
  for (int v = 0; v < vars; v++) {
    spread[v] = 0;
    for (int i = 0; i < samples; i++) spread[v] += (x[i][v] - mean[v]) * (x[i][v] - mean[v]);
    spread[v] = sqrt(spread[v]);
    spread[v] = spread[v] < 1e-9 ? 1 : spread[v];
  }
  for (int i = 0; i < samples; i++)
    for (int v = 0; v < vars; v++) x[i][v] = (x[i][v] - mean[v]) / spread[v];
  for (int v = 0; v < vars; v++) {
    out[v][v] = 1;
    for (int w = v + 1; w < vars; w++) {
      out[v][w] = 0;
      for (int i = 0; i < samples; i++) out[v][w] += x[i][v] * x[i][w];
      out[w][v] = out[v][w];
    }
  }
}

int main(void) {
  int samples = size(800), vars = size(700);
  void *x = doubles(samples * vars), *out = doubles(vars * vars), *mean = doubles(vars), *spread = doubles(vars);
  start();
  correlate(samples, vars, x, out, mean, spread);
  stop();
  digest(out, sizeof(double) * vars * vars);
}
