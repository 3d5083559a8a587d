package poly

import (
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
)

// A Region is a part of the parameter space on which the lexicographic minimum
// has one form. Its rows have columns for 1, the parameters and Divs.
type Region struct {
	Divs  []Div
	Ineqs []num.Vec
	// Values has the minimum's coordinates, up to the first that has no lower bound.
	Values []num.Vec
}

// ParametricLexMin treats the first context.Vars variables of p as parameters
// that range over context, and returns the least integer value of the others. The
// regions are disjoint and not empty, and cover the parameters that have a point.
func (p Polyhedron) ParametricLexMin(b *budget.Budget, context Polyhedron) ([]Region, error) {
	if empty, err := context.IsEmpty(b); empty || err != nil {
		return nil, err
	}
	t, err := newLexTableau(b, p, context.Vars, true)
	if err != nil {
		return nil, err
	}
	var regions []Region
	s := parametricSearch{lexTableau: *t, problem: p, context: context, regions: &regions}
	err = s.run()
	return regions, err
}

// A parametricSearch pivots as a plain one does. Where the sign of a row depends
// on the parameters it splits the context, and follows both sides. For the least
// x with x >= 0 and x >= n, the row x - n is -n at x = 0: where n <= 0 that is the minimum, and
// where n >= 1 a pivot gives x = n. A cut that depends on the parameters needs a new one, a Div:
// the least x with 2x >= n is n - floor(n/2).
type parametricSearch struct {
	lexTableau
	problem, context Polyhedron
	divs             []Div
	conditions       []num.Vec
	nonNegative      []bool // for each row, whether the context is known to imply it
	cuts             int
	regions          *[]Region
}

func (s *parametricSearch) run() error {
	for {
		r, err := s.negativeRow()
		if err != nil {
			return err
		}
		if r < 0 {
			v := s.fractionalVariable()
			if v < 0 {
				s.record()
				return nil
			}
			s.cuts++
			if s.cuts%cutsBetweenChecks == 0 {
				if hopeless, err := s.isHopeless(); hopeless || err != nil {
					return err
				}
			}
			if r, err = s.cut(v); err != nil {
				return err
			}
			if r < 0 {
				continue
			}
		}
		c := s.pivotColumn(r)
		if c < 0 {
			return nil
		}
		for i := range s.nonNegative {
			if sign := s.rows[i].Sign(c); sign < 0 || i == r {
				s.nonNegative[i] = i == r
			}
		}
		if err := s.pivot(r, c); err != nil {
			return err
		}
	}
}

const cutsBetweenChecks = 6

// isHopeless reports whether no parameters in the context have an integer point.
func (s *parametricSearch) isHopeless() (bool, error) {
	vars := s.context.Vars + s.vars
	to := make([]int, 1+s.problem.Vars)
	for i := range to {
		to[i] = i
		if i > s.problem.Vars-s.vars {
			to[i] += len(s.divs)
		}
	}
	p := s.problem.Map(vars, func(r num.Vec) num.Vec { return r.Scattered(1+vars, to) })
	context := s.context.Map(vars, func(r num.Vec) num.Vec { return r.Resized(1 + vars) })
	return p.AndEqual(context.Eqs...).IsEmpty(s.budget, context.Ineqs...)
}

// parametric returns the part of a tableau row that is an affine function of the parameters.
func (s *parametricSearch) parametric(row num.Vec) num.Vec {
	f := num.Zeros(1 + s.context.Vars)
	for i := range f.Len() {
		f.Set(i, row.At(s.constantColumn()+i))
	}
	return f
}

// negativeRow returns a row that is negative throughout the context, or -1 if
// none is negative anywhere. It may first split off a part of the context.
func (s *parametricSearch) negativeRow() (int, error) {
	for len(s.nonNegative) < len(s.rows) {
		s.nonNegative = append(s.nonNegative, false)
	}
	if err := s.budget.Spend(len(s.rows)); err != nil {
		return 0, err
	}
	for r, row := range s.rows {
		sign := row.Sign(s.bigColumn())
		if sign == 0 && row.Last() <= s.constantColumn() {
			sign = 2*row.Sign(s.constantColumn()) + 1
		}
		if sign < 0 {
			return r, nil
		}
		s.nonNegative[r] = s.nonNegative[r] || sign > 0
	}
	for {
		split := -1
		for r, row := range s.rows {
			if s.nonNegative[r] {
				continue
			}
			f := s.parametric(row)
			holds, err := s.context.IsEmpty(s.budget, f.Not())
			if err != nil {
				return 0, err
			}
			s.nonNegative[r] = holds
			if holds {
				continue
			}
			if fails, err := s.context.IsEmpty(s.budget, f); fails || err != nil {
				return r, err
			}
			if !s.canGrow(row) { // no point lies on the other side
				s.assume(f)
				s.nonNegative[r] = true
				if split >= 0 {
					split = len(s.rows)
				}
			} else if split < 0 {
				split = r
			}
		}
		if split < 0 {
			return -1, nil
		}
		if split == len(s.rows) { // the context shrank after the row was chosen
			continue
		}
		f := s.parametric(s.rows[split])
		other := s.fork()
		other.assume(f)
		other.nonNegative[split] = true
		s.assume(f.Not())
		return split, other.run()
	}
}

func (s *parametricSearch) assume(f num.Vec) {
	s.context = s.context.And(f)
	s.conditions = append(slices.Clip(s.conditions), f)
}

func (s *parametricSearch) fork() *parametricSearch {
	other := *s
	other.rows = s.clonedRows()
	other.nonNegative = slices.Clone(s.nonNegative)
	return &other
}

// cut makes progress towards an integer value of variable v. It returns a new row
// that is nowhere positive, or -1 if the value is now an integer.
func (s *parametricSearch) cut(v int) (int, error) {
	cut := s.gomoryCut(v)
	den := cut.At(denominator)
	if numerator := s.parametric(cut).Neg(); numerator.Last() > 0 {
		g := numerator.GCD(1).GCD(den)
		column := s.constantColumn() + s.divColumn(Div{numerator.Divided(g), den.FloorDiv(g)})
		cut = cut.Resized(s.rows[v].Len())
		cut.Set(column, cut.At(column).Add(den))
	}
	// The cut's parametric part is now minus the value's distance from the next integer.
	f := s.parametric(cut)
	if !s.canGrow(cut) {
		if fails, err := s.context.IsEmpty(s.budget, f); fails || err != nil {
			s.rows = append(s.rows, cut)
			return len(s.rows) - 1, err
		}
		s.assume(f)
	} else if exact, err := s.context.IsEmpty(s.budget, f.Not()); !exact || err != nil {
		s.rows = append(s.rows, cut)
		s.nonNegative = append(s.nonNegative, false)
		return len(s.rows) - 1, err
	}
	for i := range f.Len() {
		c := s.constantColumn() + i
		s.rows[v].Set(c, s.rows[v].At(c).Sub(f.At(i)))
	}
	s.rows[v].Shorten()
	return -1, nil
}

// divColumn returns the context's column for d, adding one if needed.
func (s *parametricSearch) divColumn(d Div) int {
	width := 1 + s.context.Vars
	for i, known := range s.divs {
		if known.Equal(d) {
			return width - len(s.divs) + i
		}
	}
	d.Num = d.Num.Resized(width + 1)
	s.divs = append(slices.Clip(s.divs), d)
	s.context = s.context.Map(width, func(r num.Vec) num.Vec { return r.Resized(width + 1) }).And(d.Bounds(width))
	for i, row := range s.rows {
		s.rows[i] = row.Resized(row.Len() + 1)
	}
	_ = s.budget.Spend(s.context.Cost() + len(s.rows)*(4+s.rows[0].Cost())) // a spent budget stops the next step
	return width
}

func (s *parametricSearch) record() {
	width := 1 + s.context.Vars
	var region Region
	for _, d := range s.divs {
		region.Divs = append(region.Divs, Div{d.Num.Resized(width), d.Den})
	}
	for _, f := range s.conditions {
		region.Ineqs = append(region.Ineqs, f.Resized(width))
	}
	for _, row := range s.rows[:s.vars] {
		if row.At(s.bigColumn()).Cmp(row.At(denominator)) != 0 {
			break
		}
		region.Values = append(region.Values, s.parametric(row).Divided(row.At(denominator)))
	}
	*s.regions = append(*s.regions, region)
}
