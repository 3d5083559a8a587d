package poly

import "github.com/facet/facet/internal/num"

// Tidy returns the same integer points after the steps 2 and 3 of a [System], in fresh slices. It is
// plainly empty if they met a contradiction.
func (p Polyhedron) Tidy() Polyhedron {
	e := new(Solver).newEliminator(p.Vars, 1+p.Vars)
	defer e.release()
	e.Arena = nil // the few rows that change are part of the result
	e.Add(p)
	return e.Unsolved()
}

// Project removes the variables from column hidden on as far as that is exact and cheap. The
// result has the same projection onto the others. The columns stay, as zeros or with a new meaning.
// An equality uses at most one of them, which is then in no other row.
func (s *Solver) Project(p Polyhedron, hidden int) Polyhedron {
	e := s.newEliminator(p.Vars, hidden)
	defer e.release()
	e.Add(p)
	for e.stepExactly() {
	}
	return e.result(s)
}

// A Bridge takes over the condition that an integer lies between two bounds on a column, which a
// row cannot express: a·x + L >= 0 and -b·x + U >= 0 ask that floor(L/a) + floor(U/b) >= 0.
// The rows use no other hidden column, and are valid only during the call.
type Bridge func(lower, upper num.Vec, column int)

// relaxedRowLimit bounds the rows that pairing bounds may leave in Relax.
const relaxedRowLimit = 120

// Relax removes all the variables from column hidden on; their columns stay, as zeros. The result
// holds the projection of p, and if exact nothing else, given the conditions that went to bridge,
// which may be nil.
func (s *Solver) Relax(p Polyhedron, hidden int, bridge Bridge) (_ Polyhedron, exact bool) {
	e := s.newEliminator(p.Vars, hidden)
	defer e.release()
	e.bridge = bridge
	e.Add(p)
	for e.mayGoOn() {
		if e.stepExactly() {
			continue
		}
		column := e.leastHarmful()
		if column == 0 {
			break
		}
		limit := max(relaxedRowLimit, len(e.constraints))
		e.eliminate(column)
		for len(e.constraints) > limit {
			last := len(e.constraints) - 1
			e.count(&e.constraints[last], -1)
			e.constraints = e.constraints[:last]
			e.inexact = true
		}
	}
	return e.result(s), !e.inexact
}

// leastHarmful returns the hidden column with the fewest steep bounds on one side, and among those
// the one that adds the fewest rows. It returns 0 if none is in use.
func (e *eliminator) leastHarmful() (best int) {
	var least int
	for column := e.solvable; column < len(e.uses); column++ {
		use := e.uses[column]
		harm := use.growth() + relaxedRowLimit*relaxedRowLimit*int(min(use.steepLower, use.steepUpper))
		if use.lower+use.upper > 0 && (best == 0 || harm < least) {
			best, least = column, harm
		}
	}
	return best
}

// Shadow removes one variable over the rationals, so the result holds at least the projection of
// every integer point. The column stays, as zeros, and no row is redundant.
func (s *Solver) Shadow(p Polyhedron, column int) Polyhedron {
	e := s.newEliminator(p.Vars, 1+p.Vars)
	e.Arena = nil // so the result can share the rows that do not change
	e.Add(p)
	e.eliminate(column)
	e.Charge(s)
	shadow := e.Unsolved()
	e.release()
	if s.IsEmpty(shadow) {
		return contradiction(p.Vars)
	}
	return s.Gist(shadow, Polyhedron{})
}
