// Package suggest finds the name that was probably meant by a mistyped one.
package suggest

import "strings"

// Closest returns the name that is most like word, or "" if none is near. Of equals the first wins.
func Closest(word string, names []string) string {
	best, limit := "", min(len(word)/3+1, 3)
	for _, name := range names {
		if abs(len(name)-len(word)) > limit {
			continue
		}
		if d := distance(word, name); d <= limit && d < len(word) {
			best, limit = name, d-1
		}
	}
	if best != "" || len(word) < 4 {
		return best
	}
	for _, name := range names {
		if strings.Contains(name, word) {
			return name
		}
	}
	return ""
}

func abs(n int) int { return max(n, -n) }

// distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			replace := old[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
