package deps

import (
	"math/bits"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

type row = poly.Row

// A solver carries the budget, and the memory from which rows are cut.
type solver struct {
	budget *budget.Budget
	arena  []int64
}

func (sv *solver) newRow(width int) row {
	if len(sv.arena) < width {
		sv.arena = make([]int64, max(width, 2048))
		// Every row is worked on a few times. A spent budget stays so, and stops the next test.
		_ = sv.budget.Spend(len(sv.arena))
	}
	r := sv.arena[:width:width]
	sv.arena = sv.arena[width:]
	return r
}

func (sv *solver) copyRow(r row, width int) row {
	c := sv.newRow(width)
	copy(c, r)
	return c
}

func (sv *solver) negated(r row) row {
	n := sv.newRow(len(r))
	for i, v := range r {
		n[i] = -v
	}
	return n
}

// opposite returns the inequality that holds exactly where r >= 0 does not.
func (sv *solver) opposite(r row) row {
	n := sv.negated(r)
	n[0]--
	return n
}

// positive returns the inequality r >= 1.
func (sv *solver) positive(r row) row {
	p := sv.copyRow(r, len(r))
	p[0]--
	return p
}

func at(r row, col int) int64 {
	if col < len(r) {
		return r[col]
	}
	return 0
}

// largest bounds every entry of a row, which leaves room to negate it or to add two of them.
const largest = 1<<62 - 1

func inRange(rows ...row) bool {
	for _, r := range rows {
		for _, v := range r {
			if v > largest || v < -largest {
				return false
			}
		}
	}
	return true
}

// addMultiple adds factor·src to dst, and reports whether the result is in range.
func addMultiple(dst row, factor int64, src row) bool {
	for i, v := range src {
		if v == 0 {
			continue
		}
		if hi, lo := bits.Mul64(uint64(num.Abs(v)), uint64(num.Abs(factor))); hi != 0 || lo > largest {
			return false
		}
		if dst[i] += factor * v; num.Abs(dst[i]) > largest {
			return false
		}
	}
	return true
}

// normalize divides r by the gcd of its coefficients, rounding the constant down, and reports
// whether that was exact.
func normalize(r row) bool {
	var g int64
	for _, v := range r[1:] {
		if g = num.GCD(num.Abs(v), g); g == 1 {
			return true
		}
	}
	if g == 0 {
		return true
	}
	rest := (r[0]%g + g) % g
	r[0] -= rest
	for i := range r {
		r[i] /= g
	}
	return rest == 0
}

// direction returns 1 if a and b have the same coefficients, -1 if opposite ones, and else 0.
func direction(a, b row) int {
	if len(a) < len(b) {
		a, b = b, a
	}
	same, opposite := true, true
	for i := len(a) - 1; i > 0; i-- {
		u, v := a[i], at(b, i)
		same, opposite = same && u == v, opposite && u == -v
		if !same && !opposite {
			return 0
		}
	}
	if same {
		return 1
	}
	return -1
}

// A span says where some consecutive columns of a row go.
type span struct{ count, to int }

// place copies r into a row of the given width: the first fixed columns stay, and the others
// move as the spans say.
func (sv *solver) place(r row, width, fixed int, spans ...span) row {
	placed := sv.newRow(width)
	copy(placed, r[:fixed])
	r = r[fixed:]
	for _, sp := range spans {
		n := min(sp.count, len(r))
		copy(placed[sp.to:], r[:n])
		r = r[n:]
	}
	return placed
}
