/* Products in which a loop of one trip makes one counter stand for another, so that a tile's side has no extent. */
#include <stdio.h>

#define N 40
static unsigned a[N][N + 9], b[N][N + 9];

__attribute__((noinline)) void mark(int n, unsigned (*to)[N + 9], unsigned (*from)[N + 9]) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < i + 1; j++)
      for (int k = 0; k < i; k++)
        if (from[j][1] != to[i][j]) to[i][j] = 1;
}

__attribute__((noinline)) void diagonal(int n, unsigned (*to)[N + 9], unsigned (*from)[N + 9]) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < i + 1; j++)
      for (int k = 0; k < n; k++) to[i][j] += from[i][k] * from[k][j];
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = (i * 7 + j) % 5, b[i][j] = (i + j * 3) % 4;
  mark(N, a, b);
  diagonal(N, a, b);
  for (int i = 0; i < N; i++) printf("%u %u\n", a[i][i], a[i][i + 1]);
}
