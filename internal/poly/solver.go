package poly

import (
	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

// A Solver answers a series of questions from one budget, and keeps the first error. After an
// error every polyhedron counts as empty, which winds the caller's loops down; the caller must
// then throw its result away. The zero Solver has no limit.
type Solver struct {
	Budget *budget.Budget
	Err    error
}

// Check records err, unless it is nil or there is an earlier one. It reports whether work may go on.
func (s *Solver) Check(err error) bool {
	if s.Err == nil {
		s.Err = err
	}
	return s.Err == nil
}

// Spend charges steps, and reports whether work may go on.
func (s *Solver) Spend(steps int) bool { return s.Err == nil && s.Check(s.Budget.Spend(steps)) }

// Hold charges for words of memory that stay in use, and reports whether work may go on.
func (s *Solver) Hold(words int) bool { return s.Err == nil && s.Check(s.Budget.Hold(words)) }

// IsEmpty reports whether p, with the extra inequalities, has no integer point.
func (s *Solver) IsEmpty(p Polyhedron, extra ...num.Vec) bool {
	e := s.newEliminator(p.Vars, 1)
	defer e.release()
	e.AddEq(p.Eqs...)
	e.AddIneq(extra...) // they are the likeliest to contradict another row
	e.AddIneq(p.Ineqs...)
	return e.isEmpty(s)
}

// IsEmpty is [Solver.IsEmpty] for a single question.
func (p Polyhedron) IsEmpty(b *budget.Budget, extra ...num.Vec) (bool, error) {
	s := Solver{Budget: b}
	empty := s.IsEmpty(p, extra...)
	return empty && s.Err == nil, s.Err
}

// LowerBound returns the minimum of f over the rational points of p, rounded up. It reports false
// if f has no lower bound there, or there is no such point.
func (s *Solver) LowerBound(p Polyhedron, f num.Vec) (value num.Int, bounded bool) {
	if s.Err != nil {
		return value, false
	}
	t, feasible, err := newTableau(s.Budget, p)
	if !s.Check(err) || !feasible {
		return value, false
	}
	least, bounded, err := t.minimize(f)
	if !s.Check(err) || !bounded {
		return value, false
	}
	return least.ceil(), true
}
