// A matrix product, smoothed along its columns.
size n = 60

array A[i < n, j < n] = (i + 1) / (j + 3)
array B[i < n, j < n] = (i - j) * 0.25
array C[i < n, j < n] = sum(k < n) A[i, k] * B[k, j]
array D[i < n - 2, j < n] = (C[i, j] + C[i + 1, j] + C[i + 2, j]) / 3

result sum(i < n - 2, j < n) D[i, j] * D[i, j]
