package scop_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each main calls f, whose one region must give the same results, and pass its check so many times.
func TestChecksPassWhereTheyCan(t *testing.T) {
	const support = prelude + `int printf(const char *, ...); void opaque(void);
typedef struct Net { int *in, *mid; struct Net *next; } Net;
int pool[900];
#define MAIN(...) int main(void) { FOR(i, 900) pool[i] = i * 7 % 31; __VA_ARGS__; \
  unsigned hash = 0; FOR(i, 900) hash = hash * 33 + pool[i]; printf("%u\n", hash); }
`
	for name, c := range map[string]struct {
		source string
		runs   int
	}{
		"a field loaded twice": {`void f(int n, Net *net) {
  int *mid = net->next->mid;
  FOR(i, n) FOR(j, n) mid[i] += j;
  FOR(i, n) FOR(j, n) net->in[i] += net->next->mid[j];
} MAIN(Net net = {pool, pool + 50, &net}; f(9, &net))`, 1},
		"a field that changes": {`void f(int n, Net *net) {
  int *old = net->mid;
  net->mid = net->in;
  FOR(i, n) FOR(j, n) net->mid[i] += old[j];
} MAIN(Net net = {pool, pool + 50}; f(9, &net))`, 1},
		"a field that changes unseen": {`void f(int n, Net *net, char *low) {
  int *old = net->mid;
  *low ^= 4;
  FOR(i, n) FOR(j, n) net->mid[i] += old[j];
} MAIN(Net net = {pool, pool + 50}; char other; f(9, &net, &other); f(9, &net, (char *)&net.mid))`, 1},
		"the strides of a branch that is not taken": {`void f(int flip, int n, int m, int *c, int *b) {
  if (flip) FOR(i, n) FOR(j, m) c[i] += b[j * m + i]; else FOR(i, n) FOR(j, m) c[i] += b[i * m + j];
} MAIN(f(0, 3, 20, pool + 60, pool); f(1, 3, 20, pool + 60, pool); f(1, 3, 20, pool + 400, pool))`, 2},
		"an array that a flag leaves unused": {`void f(int both, int n, int *a, int *b) {
  FOR(i, n) FOR(j, n) { a[i * n + j] += 1; if (both) b[j * n + i] += 2; }
} MAIN(f(0, 9, pool, pool); f(1, 9, pool, pool); f(1, 9, pool, pool + 81))`, 2},
		"settings that hold together": {`void f(int p, int q, int n, int *a, int *b) {
  FOR(i, n) { if (p) a[i] += b[i]; if (q) a[i + 40] += b[i]; }
} MAIN(FOR(p, 2) FOR(q, 2) { f(p, q, 9, pool, pool + 44); f(p, q, 9, pool + 4, pool); f(p, q, 9, pool, pool + 20); })`, 7},
		"a difference for a stride": {`void f(int top, int left, int right, int n, int *a) {
  for (int x = left; x < right; x++) for (int y = top; y < n; y++) a[(y - top) * (right - left) + x - left] += x;
} MAIN(f(2, 3, 11, 9, pool))`, 1},
		"a difference that is stepped back": {`void f(long left, long right, long n, int *a) {
  for (long y = 0; y < n; y++, a -= right - left) for (long x = left; x < right; x++) a[x - left] += a[right - 1 - x];
} MAIN(f(3, 11, 9, pool + 400))`, 1},
		"a difference the other way round": {`void f(long right, long left, long w, long n, int *a) {
  FOR(y, n) FOR(x, w) a[y * (right - left) + x] += x;
  FOR(y, n) FOR(x, w) a[y * (right - left) + x] *= 3;
} MAIN(f(11, 3, 8, 9, pool))`, 1},
		"a choice between planes": {`void f(int count, int n, int *a) {
  FOR(l, count) { int *from = l < 2 ? a : a + l * n * n; FOR(i, n) FOR(j, n) a[(l + 1) * n * n + i * n + j] += from[j * n + i]; }
} MAIN(f(4, 5, pool))`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			text := raw.compile(t, support+c.source)
			module := raw.parse(t, text)
			scops, _ := models(module.Func("f"), forced)
			require.Len(t, scops, 1)
			kernel := regenerate(t, scops)[0]
			want, _ := runMain(t, parse(t, text))
			got, machine := runMain(t, module)
			assert.Equal(t, want, got)
			assert.Equal(t, c.runs, machine.Returns(kernel, true), "%v", scops[0].Assumptions())
		})
	}
}
