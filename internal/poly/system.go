package poly

import (
	"slices"

	"github.com/facet/facet/internal/num"
)

// A System is a polyhedron that is simplified as it is built, a row at a time:
//
//  1. An equality with a coefficient of ±1 is solved for that column, which then leaves all other
//     rows. After j = i + 1, the row j - i is the constant 1.
//  2. A row is divided by the common factor of its coefficients, and its constant is rounded down,
//     which loses no integer point: 2i - 1 >= 0 becomes i - 1 >= 0, and 2i - 1 = 0 is false.
//  3. Of two parallel inequalities only the tighter stays. Two opposite ones may contradict each
//     other, or meet and become an equality.
//
// That settles many questions with no further work. A row must not be changed once it has been
// added, since systems share their rows.
type System struct {
	*Workspace
	width        int // columns, the constant included
	solvable     int // the first column that an equality may be solved for
	solved       []definition
	constraints  []constraint
	contradicted bool
	uses         []columnUse // of the constraints, if an eliminator needs them counted
}

// A Workspace is what the systems of one task share.
type Workspace struct {
	// Arena is where new rows come from. It may be nil.
	Arena *num.Arena

	steps   int          // taken since the last charge
	pending []constraint // a stack of rows that are being rewritten
}

// A definition is an equality whose coefficient in column is ±1. It uses no column that was
// defined before it.
type definition struct {
	column int
	row    num.Vec
}

// A constraint has coefficients without a common factor, and uses no defined column.
type constraint struct {
	row  num.Vec
	hash int64 // of the coefficients
	isEq bool
}

// NewSystem returns a system with the rows of p.
func (w *Workspace) NewSystem(p Polyhedron) *System {
	s := &System{Workspace: w, width: 1 + p.Vars, solvable: 1}
	s.Add(p)
	return s
}

// Width returns the number of columns, the constant included.
func (s *System) Width() int { return s.width }

// IsPlainlyEmpty reports whether a contradiction has come up. False proves nothing.
func (s *System) IsPlainlyEmpty() bool { return s.contradicted }

// Fork returns a copy of s with extra more columns.
func (s *System) Fork(extra int) *System {
	const room = 4
	fork := *s
	fork.width += extra
	fork.solved = slices.Clip(s.solved)
	fork.constraints = append(make([]constraint, 0, len(s.constraints)+room), s.constraints...)
	s.steps += 4 + len(s.constraints)
	return &fork
}

// Detach gives the rows of s storage of their own, so that keeping s does not keep the blocks of
// the arena. It returns the words that they take.
func (s *System) Detach() (words int) {
	rows := len(s.solved) + len(s.constraints)
	arena := num.NewArena(rows * s.width)
	s.solved = slices.Clone(s.solved)
	for i, d := range s.solved {
		s.solved[i].row = arena.Resized(d.row, s.width)
	}
	s.constraints = slices.Clone(s.constraints)
	for i, c := range s.constraints {
		s.constraints[i].row = arena.Resized(c.row, s.width)
	}
	return rows * (rowHeader + s.width)
}

// Add adds the rows of p.
func (s *System) Add(p Polyhedron) {
	s.AddEq(p.Eqs...)
	s.AddIneq(p.Ineqs...)
}

// AddEq adds equalities.
func (s *System) AddEq(rows ...num.Vec) {
	for _, r := range rows {
		s.add(r, true)
	}
}

// AddIneq adds inequalities.
func (s *System) AddIneq(rows ...num.Vec) {
	for _, r := range rows {
		s.add(r, false)
	}
}

// Reduce returns a row that has the value of r throughout s, and uses no defined column. It may be r itself.
func (s *System) Reduce(r num.Vec) num.Vec { return s.reduceBy(s.solved, r) }

func (s *System) reduceBy(definitions []definition, r num.Vec) num.Vec {
	isCopy := false
	for _, d := range definitions {
		if !r.Has(d.column) {
			continue
		}
		if !isCopy {
			r = s.Arena.Resized(r, s.width)
			isCopy = true
		}
		r.Eliminate(d.row, d.column)
		s.steps += r.Cost()
	}
	return r
}

func (s *System) add(r num.Vec, isEq bool) {
	if s.contradicted {
		return
	}
	r = s.Reduce(r)
	s.steps += r.Cost()
	switch g := r.GCD(1); {
	case g.Is(1):
	case g.Is(0):
		s.contradicted = r.Sign(0) < 0 || isEq && r.Has(0)
		return
	case isEq && !r.At(0).Mod(g).Is(0):
		s.contradicted = true
		return
	default:
		r = s.Arena.Resized(r, r.Len())
		r.FloorDiv(g)
	}
	for column := r.Len() - 1; isEq && column >= s.solvable; column-- {
		if r.IsUnit(column) {
			s.solve(r, column)
			return
		}
	}
	s.insert(constraint{r, r.Hash(1), isEq})
}

// solve makes an equality the definition of a column, and rewrites the rows that use that.
func (s *System) solve(eq num.Vec, column int) {
	s.solved = append(s.solved, definition{column, eq})
	s.putBack(s.takeOut(column))
}

// takeOut moves the constraints that use a column to the top of pending, and returns where they
// start. Adding rows leaves them there, but may move the stack.
func (s *System) takeOut(column int) (base int) {
	base = len(s.pending)
	s.steps += 2 + len(s.constraints)/4
	kept := 0
	for i := range s.constraints {
		if c := &s.constraints[i]; c.row.Has(column) {
			s.count(c, -1)
			s.pending = append(s.pending, *c)
		} else {
			s.constraints[kept] = *c
			kept++
		}
	}
	s.constraints = s.constraints[:kept]
	return base
}

// putBack adds the pending rows from base on, and pops them.
func (s *System) putBack(base int) {
	for i, end := base, len(s.pending); i < end; i++ {
		s.add(s.pending[i].row, s.pending[i].isEq)
	}
	s.pending = s.pending[:base]
}

// insert adds c, unless a constraint with the same or the opposite coefficients makes that needless.
func (s *System) insert(c constraint) {
	s.steps += 1 + len(s.constraints)/8
	weaker := -1
	for i := 0; i < len(s.constraints); i++ {
		old := &s.constraints[i]
		if old.hash != c.hash && old.hash != -c.hash {
			continue
		}
		// The two rows are related by c = gap + sign·old.
		var gap num.Int
		sign := 1
		switch {
		case old.hash == c.hash && c.row.Matches(old.row, 1, 1):
			gap = c.row.At(0).Sub(old.row.At(0))
		case c.row.Matches(old.row, 1, -1):
			gap = c.row.At(0).Add(old.row.At(0))
			sign = -1
		default:
			continue
		}
		switch {
		case old.isEq: // so c is gap
			s.contradicted = gap.Sign() < 0 || c.isEq && gap.Sign() > 0
			return
		case c.isEq: // so old is -sign·gap
			s.contradicted = s.contradicted || sign*gap.Sign() > 0
			s.count(old, -1)
			s.constraints = slices.Delete(s.constraints, i, i+1)
			i--
		case sign > 0 && gap.Sign() >= 0:
			return
		case sign > 0:
			weaker = i
		case gap.Sign() < 0:
			s.contradicted = true
			return
		case gap.Sign() == 0:
			s.add(old.row, true)
			return
		}
	}
	if weaker >= 0 {
		s.constraints[weaker] = c
		return
	}
	s.constraints = append(s.constraints, c)
	s.count(&c, 1)
}

// Unsolved returns the rows of s without its definitions. These only give values to columns that
// no other row uses, so the result has a point if s has, and bounds a reduced row as s does.
func (s *System) Unsolved() Polyhedron { return s.polyhedron(nil) }

// Polyhedron returns all the rows of s. Each defined column is in one row, with coefficient 1.
func (s *System) Polyhedron() Polyhedron { return s.polyhedron(s.solved) }

func (s *System) polyhedron(definitions []definition) Polyhedron {
	if s.contradicted {
		return contradiction(s.width - 1)
	}
	rows := make([]num.Vec, 0, len(definitions)+len(s.constraints))
	for i, d := range definitions {
		r := s.reduceBy(definitions[i+1:], d.row)
		if r.Sign(d.column) < 0 {
			r = r.Neg()
		}
		rows = append(rows, r)
	}
	collect := func(isEq bool) {
		for i := range s.constraints {
			if c := &s.constraints[i]; c.isEq == isEq {
				rows = append(rows, c.row)
			}
		}
	}
	collect(true)
	eqs := len(rows)
	collect(false)
	return fromRows(s.width-1, rows, eqs)
}

// Charge pays for the work done on the systems of w so far, and reports whether work may go on.
func (w *Workspace) Charge(s *Solver) bool {
	steps := w.steps
	w.steps = 0
	return s.Spend(steps)
}

// IsEmpty reports whether s, with the extra inequalities, has no integer point.
func (s *System) IsEmpty(solver *Solver, extra ...num.Vec) bool {
	if !s.Charge(solver) || s.contradicted {
		return true
	}
	e := solver.newEliminator(s.width-1, 1)
	defer e.release()
	e.constraints = append(e.constraints, s.constraints...)
	for i := range e.constraints {
		e.count(&e.constraints[i], 1)
	}
	e.steps += len(e.constraints) * (1 + s.width/8)
	for _, r := range extra {
		e.AddIneq(s.Reduce(r))
	}
	return e.isEmpty(solver)
}

// Implies reports whether r >= 0 at every integer point of s.
func (s *System) Implies(solver *Solver, r num.Vec) bool {
	r = s.Reduce(r)
	return r.IsConstant() && r.Sign(0) >= 0 || s.IsEmpty(solver, s.Arena.Not(r))
}
