package poly

import (
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

const (
	// Cuts settle most programs at once, but each makes the numbers larger. Past these
	// limits on their count and denominator, the search branches instead.
	cutLimit            = 8
	cutDenominatorLimit = 64
	// branchesPerDoubt is how deep the search goes before it makes sure that there is an
	// integer point below, since it is only sure to end if there is.
	branchesPerDoubt = 24
)

// A lexSearch gives an inequality a row only once the vertex breaks it. A
// scheduler's programs have far more inequalities than variables, and few of them bind.
type lexSearch struct {
	lexTableau
	problem     Polyhedron
	branches    []num.Vec // the bounds that lead here
	fixed       int       // how many leading variables they fix
	cuts, depth int
}

// LexMin returns the lexicographically least integer point of p that has no negative coordinate,
// if there is one.
func (p Polyhedron) LexMin(b *budget.Budget) (point num.Vec, found bool, err error) {
	t, err := newLexTableau(b, Polyhedron{Vars: p.Vars, Eqs: p.Eqs}, 0, false)
	if err != nil {
		return point, false, err
	}
	return (&lexSearch{lexTableau: *t, problem: p}).run()
}

func (s *lexSearch) run() (point num.Vec, found bool, err error) {
	for ; ; s.cuts++ {
		if point, found, err = s.relax(); !found {
			return point, false, err
		}
		v := s.fractionalVariable()
		if v < 0 {
			return point.Divided(point.At(0)), true, nil
		}
		if s.cuts >= cutLimit || s.rows[v].At(denominator).Cmp(num.Of(cutDenominatorLimit)) > 0 {
			return s.branch(point.Divided(point.At(0)), v)
		}
		s.rows = append(s.rows, s.gomoryCut(v))
	}
}

// relax moves to the least rational point, and returns it over a common denominator.
func (s *lexSearch) relax() (point num.Vec, feasible bool, err error) {
	for next := 0; ; {
		r := slices.IndexFunc(s.rows, func(row num.Vec) bool { return row.Sign(s.constantColumn()) < 0 })
		if r < 0 {
			point = vertex(s.rows[:s.vars], s.constantColumn())
			broken := firstBroken(s.budget, s.problem.Ineqs, next, point)
			if broken < 0 {
				return point, true, nil
			}
			r = len(s.rows)
			next = broken + 1
			s.add(s.problem.Ineqs[broken])
		}
		c := s.pivotColumn(r)
		if c < 0 {
			return point, false, nil
		}
		if err := s.pivot(r, c); err != nil {
			return point, false, err
		}
	}
}

func (s *lexSearch) add(f num.Vec) {
	if g := f.GCD(1); g.Cmp(num.Of(1)) > 0 {
		f = f.Divided(g)
	}
	s.rows = append(s.rows, express(s.budget, f, s.rows[:s.vars], s.constantColumn()+1, s.constantColumn()))
}

// branch searches beyond a vertex whose first fractional variable is v, and which
// rounds down to floor. An integer point first exceeds floor in some variable up to
// v, and the later that is, the less the point.
func (s *lexSearch) branch(floor num.Vec, v int) (point num.Vec, found bool, err error) {
	s.depth++
	if s.depth%branchesPerDoubt == 0 {
		if empty, err := s.problem.And(s.branches...).IsEmpty(s.budget, orthant(s.vars)...); empty || err != nil {
			return point, false, err
		}
	}
	exceeds := func(k int) num.Vec { return num.Unit(1+s.vars, 1+k).With(0, floor.At(1+k).Plus(1).Neg()) }
	for k := v; k >= s.fixed && !found && err == nil; k-- {
		if !s.canGrow(s.rows[k]) {
			continue
		}
		child := *s
		child.rows = s.clonedRows()
		child.fixed = k
		child.branches = append(slices.Clip(s.branches), exceeds(k))
		for j := s.fixed; j < k; j++ {
			child.branches = append(child.branches, exceeds(j).Not())
			child.freeze(j)
		}
		child.add(exceeds(k))
		point, found, err = child.run()
	}
	return point, found, err
}

// freeze holds variable v at its value, once those before it are held. Its row is then
// the first of its columns, so they could only raise it, and must stay zero.
func (s *lexSearch) freeze(v int) {
	for c := 1; c <= s.vars; c++ {
		if s.rows[v].Has(c) {
			for i := range s.rows {
				s.rows[i].Set(c, num.Int{})
			}
		}
	}
}

// firstBroken returns the first row that is negative at x, going round from start, or -1.
func firstBroken(b *budget.Budget, rows []num.Vec, start int, x num.Vec) int {
	var support []int
	for i, w := range x.Clamped() {
		if w != 0 {
			support = append(support, i)
		}
	}
	broken, k := -1, 0
	for ; k < len(rows) && broken < 0; k++ {
		i := (start + k) % len(rows)
		var sum num.Int
		for _, c := range support {
			if rows[i].Has(c) {
				sum = sum.Add(rows[i].At(c).Mul(x.At(c)))
			}
		}
		if sum.Sign() < 0 {
			broken = i
		}
	}
	_ = b.Spend(x.Cost() + k*(1+len(support)/4)) // a spent budget stops the next pivot
	return broken
}

func orthant(vars int) []num.Vec {
	rows := make([]num.Vec, vars)
	for v := range rows {
		rows[v] = num.Unit(1+vars, 1+v)
	}
	return rows
}
