// Package loops says beside each outermost loop how its variables pass, or why it has no IR.
package loops

import (
	"bytes"
	"fmt"
	"os"
	"unicode"
)

func modes(s, t []int, n int, table [4]int) (sum int) {
	seen := 0
	show := func() int { return seen }
	for range n { // n:read sum:updated s:read t:advanced table:shared seen:shared
		sum += s[0] + t[0] + table[1]
		seen++
		t = t[1:]
	}
	return sum + show()
}

func addressed(s []int, n int) *int {
	for i := range n { // n:shared s:read
		s[i] = 0
	}
	return &n
}

func counters(s []int, n int) int {
	var i, j int
	for i = 0; i < n; i++ { // n:read s:read
		s[i] = 0
	}
	for j = 0; j < n; j++ { // j:updated n:read s:read
		s[j] = 0
	}
	return j
}

func helper(s []int, n int) {
	at := func(i int) int { return s[i*n] }
	for i := range 9 { // s:read n:read
		s[i] = at(i)
	}
}

func generic[T int8 | float64](s []T) {
	for i := range s { // s:read
		s[i] *= 2
	}
}

var _ = []any{generic[int8], generic[float64]}

func at(s []int, i int) (int, error) {
	if i >= len(s) {
		return 0, fmt.Errorf("no element %d", i)
	}
	return s[i], nil
}

func failing(s, t []int) (sum int, err error) {
	for i := range s { // s:read t:read sum:updated
		v, err := at(t, i)
		if err != nil {
			return sum, fmt.Errorf("failing: %w", err)
		}
		sum += v
	}
	return sum, nil
}

func next(s []int) int { s[0]++; return s[0] }

func depth(n int) int {
	if n == 0 {
		return 0
	}
	return depth(n-1) + 1
}

//facet:off
func off(s []int) {
	for i := range s { // OptedOut
		s[i] = 0
	}
}

func refused(s []int, rows [][]int, f func(), m map[int]int, text string, buffers []bytes.Buffer) {
	for i := range s { // EarlyExit
		if s[i] == 0 {
			return
		}
	}
	for range s { // DynamicCall
		f()
	}
	for i := range s { // Map
		s[i] = m[i]
	}
	for i, r := range text { // String
		s[i] = int(r)
	}
	for i := range rows { // PointerStore
		rows[i] = s
	}
	for i := range s { // Allocation
		s[i] = len(append(s, 1))
	}
	for i := range s { // Call
		s[i] = depth(i)
	}
	for i := range s { // EvaluationOrder
		s[i] = s[0] + next(s)
	}
	for i := range s { // s:read
		s[i] = len(os.Args)
	}
	for i := range s { // ForeignVariable
		if unicode.IsGraphic(rune(i)) {
			s[i] = 0
		}
	}
	for i := range s { // ForeignLayout
		s[i] = buffers[i].Len()
	}
	for i, last := 0, &s[0]; i < len(s); i++ { // Allocation
		fresh := i
		s[i], last = *last, &fresh
	}
}

func exchanges(a, b, c []int, n int) {
	for range n { // n:read a:exchanged b:exchanged
		a, b = b, a
	}
	for range n { // PointerStore
		a = c
	}
	for range n { // PointerStore
		shorter := a[:n]
		a, b = b, shorter
	}
}
