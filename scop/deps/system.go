package deps

import (
	"slices"

	"github.com/facet/facet/internal/linear"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/scop/iset"
)

// A system is a conjunction kept in solved form: each equality with a unit coefficient defines
// one column, which no later row mentions. Most questions about dependences are then settled
// without a solver, because a distance reduces to a constant or two bounds contradict each other.
//
// Rows are never changed once they are in a system, and may be shorter than its width.
type system struct {
	width      int // columns, the constant included
	solved     []definition
	eqs, ineqs []row
	empty      bool // a contradiction was seen; false proves nothing
	overflow   bool // a row was lost, so the system means nothing
}

// A definition is an equality whose coefficient in column col is 1.
type definition struct {
	col int
	row row
}

// fork returns a copy of s with extra more columns.
func (s *system) fork(extra int) *system {
	c := *s
	c.width += extra
	c.solved, c.eqs = slices.Clip(s.solved), slices.Clip(s.eqs)
	c.ineqs = append(make([]row, 0, len(s.ineqs)+8), s.ineqs...)
	return &c
}

// reduce returns a copy of r in which no defined column appears.
func (sv *solver) reduce(s *system, r row) row {
	r = sv.copyRow(r, max(s.width, len(r)))
	for _, d := range s.solved {
		if c := r[d.col]; c != 0 && !addMultiple(r, -c, d.row) {
			s.overflow = true
		}
	}
	return r
}

func (sv *solver) addEq(s *system, r row) {
	if s.empty {
		return
	}
	r = sv.reduce(s, r)
	if linear.IsZero(r[1:]) {
		s.empty = r[0] != 0
		return
	}
	if !normalize(r) {
		s.empty = true
		return
	}
	col := len(r) - 1
	for col > 0 && num.Abs(r[col]) != 1 {
		col--
	}
	if col == 0 {
		s.eqs = append(s.eqs, r)
		return
	}
	if r[col] < 0 {
		r = sv.negated(r)
	}
	s.solved = append(s.solved, definition{col, r})
	var eqs, ineqs []row
	s.eqs, eqs = partition(slices.Clone(s.eqs), col)
	s.ineqs, ineqs = partition(s.ineqs, col)
	sv.addAll(s, eqs, ineqs)
}

// partition moves the rows that mention col out of rows.
func partition(rows []row, col int) (without, with []row) {
	without = rows[:0]
	for _, r := range rows {
		if at(r, col) == 0 {
			without = append(without, r)
		} else {
			with = append(with, r)
		}
	}
	return without, with
}

func (sv *solver) addIneq(s *system, r row) {
	if s.empty {
		return
	}
	r = sv.reduce(s, r)
	if linear.IsZero(r[1:]) {
		s.empty = r[0] < 0
		return
	}
	normalize(r)
	weaker := -1
	for i, old := range s.ineqs {
		switch direction(old, r) {
		case 1:
			if old[0] <= r[0] {
				return
			}
			weaker = i
		case -1:
			if slack := old[0] + r[0]; slack < 0 {
				s.empty = true
				return
			} else if slack == 0 {
				s.ineqs = slices.DeleteFunc(s.ineqs, func(o row) bool { return direction(o, r) != 0 })
				sv.addEq(s, r)
				return
			}
		}
	}
	if weaker >= 0 {
		s.ineqs[weaker] = r
	} else {
		s.ineqs = append(s.ineqs, r)
	}
}

func (sv *solver) addAll(s *system, eqs, ineqs []row) {
	for _, r := range eqs {
		sv.addEq(s, r)
	}
	for _, r := range ineqs {
		sv.addIneq(s, r)
	}
}

// with returns s with one more inequality.
func (sv *solver) with(s *system, ineq row) *system {
	s = s.fork(0)
	sv.addIneq(s, ineq)
	return s
}

// isEmpty is exact over the integers.
func (sv *solver) isEmpty(s *system) (bool, error) {
	if s.overflow {
		return false, iset.ErrOverflow
	}
	if err := sv.budget.Spend(20 + len(s.ineqs)*s.width/4); err != nil || s.empty {
		return s.empty, err
	}
	// A column that is bounded on one side only can always be chosen to satisfy its rows.
	const below, above = 1, 2
	sides := make([]uint8, s.width)
	ineqs := slices.Clone(s.ineqs)
	for {
		clear(sides)
		for _, r := range s.eqs {
			for col, v := range r {
				if v != 0 {
					sides[col] = below | above
				}
			}
		}
		for _, r := range ineqs {
			for col, v := range r {
				if v > 0 {
					sides[col] |= below
				} else if v < 0 {
					sides[col] |= above
				}
			}
		}
		before := len(ineqs)
		ineqs = slices.DeleteFunc(ineqs, func(r row) bool {
			for col := 1; col < len(r); col++ {
				if r[col] != 0 && sides[col] != below|above {
					return true
				}
			}
			return false
		})
		if len(ineqs) == before {
			break
		}
	}
	if len(ineqs)+len(s.eqs) == 0 {
		return false, nil
	}
	return sv.compact(s.eqs, ineqs, 1, s.width).IsEmpty(sv.budget)
}

// compact returns the rows as a system without those columns, from first on, that none mentions.
func (sv *solver) compact(eqs, ineqs []row, first, width int) poly.System {
	cols := make([]int, 0, width)
	for col := range width {
		mentions := func(r row) bool { return at(r, col) != 0 }
		if col < first || slices.ContainsFunc(ineqs, mentions) || slices.ContainsFunc(eqs, mentions) {
			cols = append(cols, col)
		}
	}
	pick := func(rows []row) []row {
		picked := make([]row, len(rows))
		for i, r := range rows {
			picked[i] = sv.newRow(len(cols))
			for to, from := range cols {
				picked[i][to] = at(r, from)
			}
		}
		return picked
	}
	return poly.System{Vars: len(cols) - 1, Eqs: pick(eqs), Ineqs: pick(ineqs)}
}

// implies reports whether r >= 0 throughout s.
func (sv *solver) implies(s *system, r row) (bool, error) {
	r = sv.reduce(s, r)
	if s.overflow {
		return false, iset.ErrOverflow
	}
	if linear.IsZero(r[1:]) && r[0] >= 0 {
		return true, nil
	}
	for _, old := range s.ineqs {
		if old[0] <= r[0] && direction(old, r) == 1 {
			return true, nil
		}
	}
	return sv.isEmpty(sv.with(s, sv.opposite(r)))
}

// impliesZero reports whether r == 0 throughout s.
func (sv *solver) impliesZero(s *system, r row) (bool, error) {
	if ok, err := sv.implies(s, sv.negated(r)); !ok || err != nil {
		return false, err
	}
	return sv.implies(s, r)
}

// equalities lists the solved and the unsolved ones.
func (s *system) equalities() []row {
	eqs := make([]row, 0, len(s.solved)+len(s.eqs))
	for _, d := range s.solved {
		eqs = append(eqs, d.row)
	}
	return append(eqs, s.eqs...)
}

// load puts a plain system into solved form.
func (sv *solver) load(p poly.System) *system {
	s := &system{width: 1 + p.Vars}
	sv.addAll(s, p.Eqs, p.Ineqs)
	return s
}

// constraints returns the rows of c, the bounds of its divs included.
func (sv *solver) constraints(c iset.Conjunction, visible int) (eqs, ineqs []row, err error) {
	width := visible + len(c.Divs)
	for _, r := range c.Eqs {
		eqs = append(eqs, r)
	}
	for _, r := range c.Ineqs {
		ineqs = append(ineqs, r)
	}
	for i, div := range c.Divs {
		if div.Den != 0 {
			lower, upper := sv.divBounds(div, visible+i, width)
			ineqs = append(ineqs, lower, upper)
		}
	}
	if !inRange(eqs...) || !inRange(ineqs...) {
		return nil, nil, iset.ErrOverflow
	}
	return eqs, ineqs, nil
}

// divBounds returns the two inequalities that make column col equal to div.
func (sv *solver) divBounds(div iset.Div, col, width int) (lower, upper row) {
	upper = sv.copyRow(div.Num, width)
	upper[col] = -div.Den
	lower = sv.negated(upper)
	lower[0] += div.Den - 1
	return lower, upper
}
