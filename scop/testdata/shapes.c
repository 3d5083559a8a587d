/* Loop nests that must each be modelled whole. KERNEL gives the depth that the model must have. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL(depth, name) __attribute__((noinline)) void name(int n, int m, unsigned *a, unsigned *b, unsigned *c)
#define FOR(i, from, to) for (int i = from; i < to; i++)
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define MAX(x, y) ((x) > (y) ? (x) : (y))

KERNEL(2, running_offset) {
  int k = 0;
  FOR(i, 0, n) FOR(j, 0, m) a[k++] += b[j * n + i];
}

KERNEL(2, walking_pointers) {
  FOR(i, 0, n) {
    const unsigned *from = b + i;
    FOR(j, 0, m) *a++ += *from, from += n;
  }
}

KERNEL(2, pointer_bounds) {
  for (unsigned *row = a; row != a + n * 16; row += 16)
    for (unsigned *p = row, *end = row + m; p < end; p++) *p = *p * 3 + 1;
}

KERNEL(2, symbolic_step) {
  FOR(i, 0, n) for (int j = 0; j < 12; j += m + 1) a[i * 16 + j] += i;
}

KERNEL(4, tiled_by_hand) {
  for (int ii = 0; ii < n; ii += 4)
    for (int jj = 0; jj < m; jj += 4) FOR(i, ii, MIN(ii + 4, n)) FOR(j, jj, MIN(jj + 4, m)) a[i * m + j] += b[j * n + i];
}

KERNEL(2, remainder_loop) {
  FOR(i, 0, n) {
    int j = 0;
    for (; j + 1 < m; j += 2) a[i * m + j] += b[j], a[i * m + j + 1] += b[j + 1];
    for (; j < m; j++) a[i * m + j] += b[j];
  }
}

KERNEL(2, band) {
  FOR(i, 0, n) FOR(j, MAX(0, i - 2), MIN(n, i + 3)) a[i] += b[i * n + j] * c[j];
}

KERNEL(2, reversed_rows) {
  FOR(i, 0, n) FOR(j, 0, n) a[i * n + n - 1 - j] += a[i * n + j];
}

KERNEL(2, diagonals) {
  FOR(i, 0, n) FOR(j, 0, n) a[i * n + j] += a[i * n + i] + a[j * n + n - 1 - j];
}

KERNEL(2, sub_matrix) {
  unsigned *block = a + m * 20 + m;
  FOR(j, 0, n) FOR(i, 0, n) block[i * 20 + j] += b[(i + m) * (n + m) + j + m];
}

KERNEL(4, zero_padding) {
  FOR(y, 0, n) FOR(x, 0, m) {
    unsigned sum = 0;
    FOR(dy, -m, 2) FOR(dx, -n, 2) if (y + dy >= 0 && y + dy < n && (unsigned)(x + dx) < (unsigned)m) sum += b[(y + dy) * m + x + dx];
    a[y * m + x] = sum;
  }
}

KERNEL(2, clamped) {
  FOR(y, 0, n) FOR(x, 0, m) a[y * m + x] = b[MAX(y - 1, 0) * m + MIN(x + 1, m - 1)];
}

KERNEL(2, periodic) {
  FOR(y, 0, n) FOR(x, 0, m) {
    a[y * m + (x + 1) % m] = b[(y + n - 1) % n * m + x] + b[y * m + ((x - 1) % m + m) % m];
    c[y * m + x] += (x + m + 1) % m;
  }
}

KERNEL(2, cleared_flat) {
  FOR(k, 0, m * 16) a[k] = k;
  FOR(i, 0, n) FOR(j, 0, m) a[i * 16 + j] += b[j];
}

KERNEL(3, workspace) {
  unsigned *right = a + n * n, *out = right + n * m;
  FOR(i, 0, n) FOR(j, 0, m) FOR(k, 0, n) out[i * m + j] += a[i * n + k] * right[k * m + j];
}

KERNEL(2, reloaded) {
  FOR(i, 0, n) {
    unsigned old = c[i];
    FOR(j, 0, m) c[i] += b[j * n + i];
    a[i] = c[i] - old;
    if (c[i] != old) a[n + i] += 1;
  }
}

KERNEL(2, edge_select) {
  FOR(y, 0, n) FOR(x, 0, m) a[y * m + x] += x > 0 ? b[y * m + x - 1] : 7;
}

KERNEL(2, guarded_loop) {
  FOR(i, 0, n) if (c[i] & 4) {
    unsigned sum = 0;
    FOR(j, 0, m) sum += b[i * m + j];
    a[i] = sum;
  }
}

KERNEL(2, arg_max) {
  FOR(i, 0, n) {
    unsigned best = 0, at = 0;
    FOR(j, 0, m) if (b[i * m + j] > best) best = b[i * m + j], at = j;
    a[i] = at;
  }
}

KERNEL(2, guarded_division) {
  FOR(i, 0, n) FOR(j, 0, m) if (b[j] & 3) a[i * m + j] /= b[j] & 3;
}

KERNEL(2, do_while) {
  int i = 0;
  do {
    int j = 0;
    do a[i * 16 + j] += i ^ j; while (++j < i);
  } while (++i < n);
}

KERNEL(2, count_down_unsigned) {
  for (size_t i = n; i-- > 0;)
    for (size_t j = m; j; j--) a[i * m + j - 1] += b[j];
}

KERNEL(2, two_exits) {
  FOR(i, 0, n) {
    FOR(j, 0, m) {
      if (i + j > 8) goto done;
      a[i * m + j] += 1;
    }
    b[i] += 1;
  }
done:;
}

KERNEL(2, skip_diagonal) {
  FOR(i, 0, n) FOR(j, 0, n) {
    if (j == i) continue;
    if (j == m) break;
    a[i] += b[j];
  }
}

KERNEL(2, affine_switch) {
  FOR(i, 0, n) FOR(j, 0, m) switch (j % 4) {
    case 0: a[i * m + j] += 1; break;
    case 1: a[i * m + j] ^= 5;
    case 3: b[i * m + j] += 2; break;
  }
}

KERNEL(2, data_switch) {
  FOR(i, 0, n) FOR(j, 0, m) switch (c[j] & 3) {
    case 0: a[i * m + j] += 1; break;
    case 1: a[i * m + j] ^= 5;
    case 3: b[i * m + j] += 2; break;
  }
}

KERNEL(2, transfers) {
  FOR(i, 0, n) {
    memset(a + i * m, 0, m * sizeof *a);
    FOR(j, 0, m) a[i * m + j] += b[j] * i;
    memcpy(c + i * m, a + i * m, m * sizeof *a);
  }
}

KERNEL(2, mixed_widths) {
  FOR(i, 0, n) FOR(j, 0, m) a[i * m + j] += ((unsigned char *)a)[4 * (i * m + j) + 1];
}

KERNEL(2, byte_pitch) {
  size_t pitch = 4 * (size_t)m + 8;
  FOR(i, 0, n) FOR(j, 0, m) ((unsigned *)((char *)a + i * pitch))[j] += j;
}

KERNEL(2, table_lookup) {
  FOR(i, 0, n) FOR(j, 0, m) a[i * m + j] = c[(unsigned char)b[j * n + i]] + c[b[j] >> 4 & 15];
}

KERNEL(2, asserted) {
  FOR(i, 0, n) FOR(j, 0, m) {
    if (i * m + j >= 400) abort();
    a[i * m + j] += 1;
  }
}

KERNEL(2, verbose) {
  FOR(i, 0, n) {
    if (m > 100) printf("%d\n", i);
    FOR(j, 0, m) a[i * m + j] += 1;
  }
}

KERNEL(2, libm) {
  FOR(i, 0, n) FOR(j, 0, m) a[i * m + j] = exp(b[j] % 9) + sqrt(b[i]);
}

KERNEL(2, loaded_bounds) {
  for (int i = 0; i < (int)(c[0] & 3 | 4); i++)
    for (int j = 0; j < n / (int)(c[1] % 3 + 1); j++) a[i * n + j] += 1;
}

KERNEL(2, ring_buffer) {
  FOR(t, 0, n) FOR(j, 0, m) a[(t + 1 & 1) * m + j] += a[(t & 1) * m + j] + b[t * 32 + j % 8];
}

KERNEL(3, channels) {
  FOR(y, 0, n) FOR(x, 0, n) FOR(k, 0, m) a[(y * n + x) * m + k] += b[(k * n + y) * n + x];
}

KERNEL(2, fortran_size) {
  long rows = MAX(m, 0);
  for (long j = 1; j <= n; j++)
    for (long i = 1; i <= m; i++) a[(j - 1) * rows + i - 1] += b[i - 1];
}

KERNEL(2, two_strides) {
  FOR(i, 0, n) FOR(j, 0, m) a[i * (m * n + m) + j * n] += 1;
}

struct image { int width, height; unsigned pixels[400]; unsigned gain; };

KERNEL(2, inline_array) {
  struct image *p = (struct image *)a;
  for (int y = 0; y < p->height; y++)
    for (int x = 0; x < p->width; x++) p->pixels[y * p->width + x] += x;
}

static unsigned *rows[16], **planes[4], *marks[8];

KERNEL(2, reloaded_pointer) {
  FOR(i, 0, n) {
    unsigned *old = marks[i];
    FOR(j, 0, m) marks[j] = b + i;
    a[i] += marks[i] != old;
  }
}

KERNEL(2, pointers_in_rows) {
  FOR(i, 0, n) for (unsigned *row = rows[i], *p = row; p < row + m; p++) *p += 3;
}

KERNEL(2, row_triangle) {
  FOR(i, 0, n) FOR(j, 0, i) rows[i][j] += rows[0][j] + rows[i - 1][j];
}

KERNEL(3, planes_of_rows) {
  FOR(k, 0, n / 2) FOR(i, 0, m / 2) FOR(j, 0, m) planes[k][i][j] += b[j];
}

static unsigned pool[3 * 800];

static void run(const char *name, void (*kernel)(int, int, unsigned *, unsigned *, unsigned *)) {
  static const int sizes[][2] = {{7, 5}, {4, 8}, {1, 1}, {0, 3}, {3, 0}};
  uint32_t hash = 0;
  FOR(s, 0, 5) {
    pool[0] = sizes[s][0], pool[1] = sizes[s][1];
    kernel(sizes[s][0], sizes[s][1], pool, pool + 800, pool + 1600);
  }
  FOR(i, 0, 3 * 800) hash = hash * 31 + pool[i];
  printf("%s %08x\n", name, hash);
}

#define RUN(name) run(#name, name)

int main(void) {
  FOR(i, 0, 3 * 800) pool[i] = (i + 5) * 2654435761u >> 9;
  FOR(i, 0, 16) rows[i] = pool + 10 * (i * 5 % 16);
  FOR(k, 0, 4) planes[k] = rows + 4 * k;
  RUN(running_offset);
  RUN(walking_pointers);
  RUN(pointer_bounds);
  RUN(symbolic_step);
  RUN(tiled_by_hand);
  RUN(remainder_loop);
  RUN(band);
  RUN(reversed_rows);
  RUN(diagonals);
  RUN(sub_matrix);
  RUN(zero_padding);
  RUN(clamped);
  RUN(periodic);
  RUN(cleared_flat);
  RUN(workspace);
  RUN(reloaded);
  RUN(edge_select);
  RUN(guarded_loop);
  RUN(arg_max);
  RUN(guarded_division);
  RUN(do_while);
  RUN(count_down_unsigned);
  RUN(two_exits);
  RUN(skip_diagonal);
  RUN(affine_switch);
  RUN(data_switch);
  RUN(transfers);
  RUN(mixed_widths);
  RUN(byte_pitch);
  RUN(table_lookup);
  RUN(asserted);
  RUN(verbose);
  RUN(libm);
  RUN(loaded_bounds);
  RUN(ring_buffer);
  RUN(channels);
  RUN(fortran_size);
  RUN(two_strides);
  RUN(inline_array);
  RUN(reloaded_pointer);
  RUN(pointers_in_rows);
  RUN(row_triangle);
  RUN(planes_of_rows);
}
