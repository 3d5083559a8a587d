package scoptest

import "github.com/facet/facet/scop"

// A Kernel is a well-known nest, with counters that start at zero and accumulators in arrays, as
// the scheduler sees it.
type Kernel struct{ Name, Params, Text string }

// Model parses the kernel.
func (k Kernel) Model() *scop.Scop { return Parse(k.Params, k.Text) }

// Kernels lists nests from linear algebra, stencils and dynamic programming.
func Kernels() []Kernel {
	return []Kernel{
		{"product", "n m l", `
for i: 0 <= i < n
  for j: 0 <= j < m
    Z: c[i, j] =
    for k: 0 <= k < l
      U: c[i, j] = c[i, j] + a[i, k] b[k, j]`},
		{"scalar accumulator", "n", `
for i: 0 <= i < n
  for j: 0 <= j < n
    Z: s[] =
    for k: 0 <= k < n
      U: s[] = s[] + a[i, k] b[k, j]
    W: c[i, j] = s[]`},
		{"two products", "n", `
for i: 0 <= i < n
  for j: 0 <= j < n
    for k: 0 <= k < n
      U: t[i, j] = t[i, j] + a[i, k] b[k, j]
for i: 0 <= i < n
  for j: 0 <= j < n
    for k: 0 <= k < n
      V: d[i, j] = d[i, j] + t[i, k] c[k, j]`},
		{"cholesky", "n", `
for c: 0 <= c < n
  A: l[c, c] = m[c, c]
  for t: 0 <= t < c
    B: l[c, c] = l[c, c] - l[c, t] l[c, t]
  C: l[c, c] = l[c, c]
  for r: 0 <= r < n - c - 1
    D: l[r + c + 1, c] = m[r + c + 1, c]
    for t: 0 <= t < c
      E: l[r + c + 1, c] = l[r + c + 1, c] - l[r + c + 1, t] l[c, t]
    F: l[r + c + 1, c] = l[r + c + 1, c] / l[c, c]`},
		{"doolittle", "n", `
for p: 0 <= p < n
  for c: 0 <= c < n - p
    for t: 0 <= t < p
      U: m[p, c + p] = m[p, c + p] - m[p, t] m[t, c + p]
  for r: 0 <= r < n - p - 1
    for t: 0 <= t < p
      L: m[r + p + 1, p] = m[r + p + 1, p] - m[r + p + 1, t] m[t, p]
    D: m[r + p + 1, p] = m[r + p + 1, p] / m[p, p]`},
		{"back substitution", "n m", `
for s: 0 <= s < m
  for r: 0 <= r < n
    for c: 0 <= c < r
      U: x[n - 1 - r, s] = x[n - 1 - r, s] - u[n - 1 - r, n - 1 - c] x[n - 1 - c, s]
    D: x[n - 1 - r, s] = x[n - 1 - r, s] / u[n - 1 - r, n - 1 - r]`},
		{"elimination", "n", `
for p: 0 <= p < n
  for r: 0 <= r < n - p - 1
    F: f[p, r] = a[r + p + 1, p] / a[p, p]
    for c: 0 <= c < n - p
      U: a[r + p + 1, c + p] = a[r + p + 1, c + p] - f[p, r] a[p, c + p]`},
		{"intervals", "n", `
for s: 0 <= s < n - 2
  for l: 0 <= l < n - s - 2
    Z: c[l, l + s + 2] =
    for k: 0 <= k <= s
      U: c[l, l + s + 2] = c[l, l + s + 2] + c[l, l + k + 1] + c[l + k + 1, l + s + 2]
    F: c[l, l + s + 2] = c[l, l + s + 2] + w[l] w[l + s + 2]`},
		{"stencil with copy", "m n", `
for t: 0 <= t < m
  for y: 0 <= y < n - 2
    for x: 0 <= x < n - 2
      S: b[y + 1, x + 1] = a[y + 1, x + 1] + a[y, x + 1] + a[y + 2, x + 1] + a[y + 1, x] + a[y + 1, x + 2]
  for y: 0 <= y < n - 2
    for x: 0 <= x < n - 2
      C: a[y + 1, x + 1] = b[y + 1, x + 1]`},
		{"alternating stencil", "m n", `
for t: 0 <= t < m
  for z: 1 <= z < n - 1
    for y: 1 <= y < n - 1
      for x: 1 <= x < n - 1
        S: u[(t + 1) mod 2, z, y, x] = u[t mod 2, z, y, x] u[t mod 2, z - 1, y, x] u[t mod 2, z + 1, y, x] u[t mod 2, z, y - 1, x] u[t mod 2, z, y + 1, x] u[t mod 2, z, y, x - 1] u[t mod 2, z, y, x + 1]`},
		{"relaxation", "m n", `
for t: 0 <= t < m
  for y: 1 <= y < n - 1
    for x: 1 <= x < n - 1
      S: u[y, x] = u[y, x - 1] + u[y - 1, x] + u[y, x + 1] + u[y + 1, x]`},
		{"fields", "m n l", `
for t: 0 <= t < m
  for j: 0 <= j < l
    B: ey[0, j] = f[t]
  for i: 1 <= i < n
    for j: 0 <= j < l
      Y: ey[i, j] = ey[i, j] - hz[i, j] + hz[i - 1, j]
  for i: 0 <= i < n
    for j: 1 <= j < l
      X: ex[i, j] = ex[i, j] - hz[i, j] + hz[i, j - 1]
  for i: 0 <= i < n - 1
    for j: 0 <= j < l - 1
      H: hz[i, j] = hz[i, j] - ex[i, j + 1] + ex[i, j] - ey[i + 1, j] + ey[i, j]`},
		{"convolution", "m l n k", `
for o: 0 <= o < m
  for r: 0 <= r < n
    for c: 0 <= c < n
      Z: y[o, r, c] =
      for i: 0 <= i < l
        for p: 0 <= p < k
          for q: 0 <= q < k
            U: y[o, r, c] = y[o, r, c] + x[i, r + p, c + q] w[o, i, p, q]
      F: y[o, r, c] = y[o, r, c]`},
		{"box sum", "n", `
for r: 0 <= r < n
  for c: 0 <= c < n
    for p: 0 <= p < 3
      for q: 0 <= q < 3
        U: y[r, c] = y[r, c] + x[r + p, c + q]`},
		{"shortest paths", "n", `
for k: 0 <= k < n
  for i: 0 <= i < n
    for j: 0 <= j < n
      S: d[i, j] ?= d[i, k] + d[k, j] + d[i, j]`},
		{"edit distance", "n m", `
for i: 0 <= i <= n
  A: d[i, 0] =
for j: 0 <= j <= m
  B: d[0, j] =
for i: 0 <= i < n
  for j: 0 <= j < m
    S: d[i + 1, j + 1] = d[i, j + 1] + d[i + 1, j] + d[i, j]`},
		{"blur", "n m", `
for y: 0 <= y < n
  for x: 0 <= x < m - 2
    H: s[y, x + 1] = a[y, x] + a[y, x + 1] + a[y, x + 2]
for x: 0 <= x < m - 2
  for y: 0 <= y < n - 2
    V: b[y + 1, x + 1] = s[y, x + 1] + s[y + 1, x + 1] + s[y + 2, x + 1]`},
		{"pointwise chain", "n", `
for y: 0 <= y < n
  for x: 0 <= x < n
    P: b[y, x] = a[y, x]
for x: 0 <= x < n
  for y: 0 <= y < n
    Q: c[y, x] = b[y, x]
for y: 0 <= y < n
  for x: 0 <= x < n
    R: d[y, x] = a[y, x]`},
		{"two matrix-vector products", "n", `
for r: 0 <= r < n
  for c: 0 <= c < n
    S: p[r] = p[r] + m[r, c] x[c]
for c: 0 <= c < n
  for r: 0 <= r < n
    T: q[c] = q[c] + m[r, c] x[r]`},
		{"orthogonalization", "n m", `
for k: 0 <= k < n
  A: r[k, k] =
  for i: 0 <= i < m
    B: r[k, k] = r[k, k] + a[i, k]
  C: r[k, k] = r[k, k]
  for i: 0 <= i < m
    Q: q[i, k] = a[i, k] / r[k, k]
  for j: 0 <= j < n - k - 1
    Z: r[k, j + k + 1] =
    for i: 0 <= i < m
      R: r[k, j + k + 1] = r[k, j + k + 1] + q[i, k] a[i, j + k + 1]
    for i: 0 <= i < m
      U: a[i, j + k + 1] = a[i, j + k + 1] - q[i, k] r[k, j + k + 1]`},
		{"strides and gathers", "n", `
for i: 0 <= i < n
  for j: 0 <= j < n and j mod 2 = 0
    S: a[2i + 3j] = a[i + j] + a[floor(j/3)]
  G: h[*] ?= h[*] + a[3i]`},
	}
}

// Named returns the model of the kernel with the given name, or nil.
func Named(name string) *scop.Scop {
	for _, k := range Kernels() {
		if k.Name == name {
			return k.Model()
		}
	}
	return nil
}
