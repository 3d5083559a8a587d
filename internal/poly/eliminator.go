package poly

import (
	"slices"
	"sync"

	"github.com/facet/facet/internal/num"
)

// An eliminator removes the hidden variables of a System, which are those that it may solve for.
// It follows Pugh, "The Omega test" (1991), and has two kinds of step.
//
// An equality is reduced. A change of the hidden variables that maps the integers onto themselves
// leaves just one of them in it (see isolate). That one is solved for if its coefficient is ±1.
// Otherwise the equality is a stride: in 2x = n, x leaves all other rows but stays in this one.
//
// Bounds are paired (Fourier-Motzkin). From a lower bound a·x >= L and an upper bound b·x <= U
// follows their shadow b·L <= a·U, which holds where a rational x lies between them. The shadow is
// exact if an integer then does too. It is if a or b is 1, since that bound is itself an integer:
// i <= x and 2x <= n leave 2i <= n. It also is if the bounds are parallel and far enough apart, as
// in n - 3 <= 4x <= n. But n <= 2x <= m has no x at n = m = 1, where its shadow n <= m holds.
type eliminator struct {
	System
	workspace Workspace
	arena     num.Arena
	limit     int64 // of steps
	inexact   bool
	bridge    Bridge
}

// columnUse counts the constraints that bound a variable. An equality counts on both sides, and a
// steep bound has a coefficient other than ±1.
type columnUse struct{ lower, upper, steepLower, steepUpper, eqs int32 }

// growth is the number of rows that pairing the bounds adds.
func (u columnUse) growth() int { return int(u.lower)*int(u.upper) - int(u.lower+u.upper) }

func (s *System) count(c *constraint, delta int32) {
	if len(s.uses) == 0 {
		return
	}
	words := c.row.Clamped()
	for column := s.solvable; column < len(words); column++ {
		w := words[column]
		if w == 0 {
			continue
		}
		use := &s.uses[column]
		var steep int32
		if num.Abs(w) > 1 {
			steep = delta
		}
		if w > 0 || c.isEq {
			use.lower += delta
			use.steepLower += steep
		}
		if w < 0 || c.isEq {
			use.upper += delta
			use.steepUpper += steep
		}
		if c.isEq {
			use.eqs += delta
		}
	}
}

// Eliminators are reused, so that most questions allocate nothing.
var eliminators = sync.Pool{New: func() any { return new(eliminator) }}

// newEliminator returns one without rows, whose columns from hidden on are to be removed.
func (s *Solver) newEliminator(vars, hidden int) *eliminator {
	e := eliminators.Get().(*eliminator)
	e.Workspace = &e.workspace
	e.Arena = &e.arena
	e.steps = 8
	e.limit = s.Budget.Left()
	e.width = 1 + vars
	e.solvable = hidden
	e.contradicted = s.Err != nil
	e.inexact = false
	if hidden <= vars {
		e.uses = slices.Grow(e.uses, e.width)[:e.width]
		clear(e.uses)
	}
	return e
}

// release gives e up, with all the rows that it made.
func (e *eliminator) release() {
	e.arena.Reset()
	e.solved = e.solved[:0]
	e.constraints = e.constraints[:0]
	e.uses = e.uses[:0]
	e.bridge = nil
	eliminators.Put(e)
}

func (e *eliminator) mayGoOn() bool { return !e.contradicted && int64(e.steps) <= e.limit }

// isEmpty decides a system whose columns are all hidden. Exact steps settle nearly all questions
// about loops, and what they leave goes to the search for a point.
func (e *eliminator) isEmpty(s *Solver) bool {
	// A single row has a point, because its coefficients have no common factor.
	for len(e.constraints) > 1 && e.stepExactly() {
	}
	if !e.Charge(s) || e.contradicted {
		return true
	}
	if len(e.constraints) <= 1 {
		return false
	}
	_, found, err := e.Unsolved().Compact(1).Sample(s.Budget)
	s.Check(err)
	return !found
}

// rowGrowthLimit is the number of rows that an exact step may add.
const rowGrowthLimit = 12

// stepExactly takes a step that keeps the projection of the integer points, if there is a cheap one.
func (e *eliminator) stepExactly() bool {
	if !e.mayGoOn() {
		return false
	}
	e.solved = e.solved[:0] // their columns are gone, and no more rows come from outside
	e.steps += 2 + len(e.uses)/4
	best := 0
	growth := rowGrowthLimit + 1
	for column := e.solvable; column < len(e.uses); column++ {
		switch use := e.uses[column]; {
		case use.lower+use.upper == 0:
		case use.eqs > 0:
			if e.reduceEquality(column) {
				return true
			}
		case use.growth() < growth && (use.steepLower == 0 || use.steepUpper == 0 || e.hasExactShadow(column)):
			best = column
			growth = use.growth()
		}
	}
	if best > 0 {
		e.pairBounds(best)
	}
	return best > 0
}

// reduceEquality works on the simplest equality that uses a column. It reports false if that is a
// stride already, and the only row with the column.
func (e *eliminator) reduceEquality(column int) bool {
	eq := e.pivotFor(column)
	if e.isOnlyHidden(eq, column) {
		if use := e.uses[column]; use.lower+use.upper == 2 {
			return false
		}
		e.substitute(eq, column)
		e.AddEq(eq)
		return true
	}
	old := slices.Clone(e.constraints)
	rows := make([]num.Vec, 0, 1+len(old))
	rows = append(rows, e.Arena.Resized(eq, e.width))
	for _, c := range old {
		rows = append(rows, e.Arena.Resized(c.row, e.width))
	}
	column, steps := isolate(rows, e.solvable)
	e.steps += steps
	e.constraints = e.constraints[:0]
	clear(e.uses)
	Substitute(rows[1:], rows[0], column)
	e.AddEq(rows[0])
	for i, c := range old {
		e.add(rows[1+i], c.isEq)
	}
	return true
}

// isOnlyHidden reports whether r uses no hidden column but the given one.
func (e *eliminator) isOnlyHidden(r num.Vec, column int) bool {
	return !r.HasAny(e.solvable, column) && !r.HasAny(column+1, e.width)
}

// pivotFor returns the equality with the least coefficient in a column, or else the zero row.
func (e *eliminator) pivotFor(column int) (pivot num.Vec) {
	for _, c := range e.constraints {
		if c.isEq && c.row.Has(column) && (!pivot.Has(column) || c.row.At(column).Abs().Cmp(pivot.At(column).Abs()) < 0) {
			pivot = c.row
		}
	}
	return pivot
}

// substitute removes a column through one of the equalities, which goes too.
func (e *eliminator) substitute(eq num.Vec, column int) {
	base := e.takeOut(column)
	for i := base; i < len(e.pending); i++ {
		e.pending[i].row = e.combine(e.pending[i].row, eq, column)
	}
	e.putBack(base)
}

func (e *eliminator) combine(r, pivot num.Vec, column int) num.Vec {
	r = e.Arena.Resized(r, e.width)
	r.Eliminate(pivot, column)
	e.steps += r.Cost()
	return r
}

// isolate changes the variables from column first on, in all rows, until rows[0] uses at most one
// of them. It returns that column, or 0. The rows must have one length, and are changed in place.
//
// This is Euclid's algorithm on the coefficients. Subtracting q times column x from column y
// renames x + q·y to x, which maps the integers onto themselves. So 6x + 10y becomes 6x + 4y, then
// 2x + 4y and then 2x.
func isolate(rows []num.Vec, first int) (column, steps int) {
	eq := &rows[0]
	for changed := true; changed; {
		column, changed = 0, false
		for c := first; c < eq.Len(); c++ {
			if eq.Has(c) && (column == 0 || eq.At(c).Abs().Cmp(eq.At(column).Abs()) <= 0) {
				column = c
			}
		}
		for c := first; c < eq.Len(); c++ {
			if c == column || !eq.Has(c) {
				continue
			}
			q := eq.At(c).FloorDiv(eq.At(column)).Neg()
			for i := range rows {
				if r := &rows[i]; r.Has(column) {
					r.AddAt(c, q.Mul(r.At(column)))
				}
			}
			steps += len(rows) + eq.Cost()
			changed = true
		}
	}
	return column, steps
}

// isExactPair reports whether an integer lies between two bounds wherever a rational does.
func isExactPair(lower, upper num.Vec, column int) bool {
	if lower.IsUnit(column) || upper.IsUnit(column) {
		return true
	}
	// Any a consecutive values of a·x hold a multiple of a.
	return lower.Matches(upper, 1, -1) && lower.At(0).Add(upper.At(0)).Plus(1).Cmp(lower.At(column)) >= 0
}

func (e *eliminator) hasExactShadow(column int) bool {
	for _, lower := range e.constraints {
		if lower.row.Sign(column) <= 0 || lower.row.IsUnit(column) {
			continue
		}
		e.steps += 1 + len(e.constraints)/4
		for _, upper := range e.constraints {
			if upper.row.Sign(column) < 0 && !isExactPair(lower.row, upper.row, column) {
				return false
			}
		}
	}
	return true
}

// pairBounds replaces the bounds on a column, which must be in no equality, by their shadows.
func (e *eliminator) pairBounds(column int) {
	base := e.takeOut(column)
	bounds := e.pending[base:]
	for _, lower := range bounds {
		if lower.row.Sign(column) < 0 {
			continue
		}
		for _, upper := range bounds {
			if upper.row.Sign(column) > 0 || !e.mayGoOn() {
				continue
			}
			if isExactPair(lower.row, upper.row, column) || !e.bridges(lower.row, upper.row, column) {
				e.add(e.combine(lower.row, upper.row, column), false)
			}
		}
	}
	e.pending = e.pending[:base]
}

// bridges offers a pair without an exact shadow to the bridge. If that declines, exactness is lost.
func (e *eliminator) bridges(lower, upper num.Vec, column int) bool {
	if e.bridge != nil && e.isOnlyHidden(lower, column) && e.isOnlyHidden(upper, column) {
		e.bridge(lower, upper, column)
		return true
	}
	e.inexact = true
	return false
}

// eliminate removes a column over the rationals, which may add integer points.
func (e *eliminator) eliminate(column int) {
	eq := e.pivotFor(column)
	switch {
	case !eq.Has(column):
		e.pairBounds(column)
		return
	case eq.Sign(column) < 0:
		eq = eq.Neg()
	}
	// All that substitution forgets is that the column's value is an integer.
	if !eq.IsUnit(column) {
		e.bridges(eq, eq.Neg(), column)
	}
	e.substitute(eq, column)
}

// result returns what is left in storage of its own, or a contradiction after an error.
func (e *eliminator) result(s *Solver) Polyhedron {
	if !e.Charge(s) {
		return contradiction(e.width - 1)
	}
	p := e.Unsolved()
	arena := num.NewArena(p.rows() * e.width)
	for _, rows := range [...][]num.Vec{p.Eqs, p.Ineqs} {
		for i, r := range rows {
			rows[i] = arena.Resized(r, e.width)
		}
	}
	return p
}
