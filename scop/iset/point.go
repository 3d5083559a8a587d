package iset

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
)

// A Point gives a value to each parameter and dimension. The coordinates of a
// set's point, and the arguments of a function, are Out.
type Point struct {
	Params  map[string]int64
	In, Out []int64
}

// Sample returns some point of s, if it has one.
func (s Set) Sample(b *Budget) (Point, bool, error) { return s.r.sample(b) }

// Sample returns some pair of m, if it has one.
func (m Map) Sample(b *Budget) (Point, bool, error) { return m.r.sample(b) }

// Contains reports whether p is in s. It needs a value for each parameter that s uses.
func (s Set) Contains(b *Budget, p Point) (bool, error) { return Map(s).Contains(b, p) }

// Contains reports whether p is in m. It needs a value for each parameter that m uses.
func (m Map) Contains(b *Budget, p Point) (bool, error) {
	_, found, err := m.r.locate(b, p)
	return found, err
}

// Eval returns the value of f at p, if it has one.
func (f PwAff) Eval(b *Budget, p Point) (value int64, defined bool, err error) {
	values, defined, err := f.r.locate(b, p)
	if !defined {
		return 0, false, err
	}
	value, fits := values[0].Int64()
	if !fits {
		return 0, false, ErrOverflow
	}
	return value, true, nil
}

func (r relation) sample(b *Budget) (Point, bool, error) {
	for _, c := range r.parts {
		x, found, err := c.polyhedron().Sample(b)
		if err != nil {
			return Point{}, false, err
		}
		if !found {
			continue
		}
		words, err := toWords(x.Slice(1, 1+c.vars))
		if err != nil {
			return Point{}, false, err
		}
		p := Point{Params: map[string]int64{}}
		for i, name := range r.space.Params {
			p.Params[name] = words[i]
		}
		words = words[len(r.space.Params):]
		p.In = slices.Clip(words[:r.space.In.Dims])
		p.Out = words[r.space.In.Dims:]
		return p, true, nil
	}
	return Point{}, false, nil
}

// toWords copies coordinates, which unlike coefficients may be the least int64.
func toWords(x num.Vec) ([]int64, error) {
	words := make([]int64, x.Len())
	for i := range words {
		var fits bool
		if words[i], fits = x.At(i).Int64(); !fits {
			return nil, ErrOverflow
		}
	}
	return words, nil
}

// locate returns the values at p of the first part that holds it.
func (r relation) locate(b *Budget, p Point) (values []num.Int, found bool, err error) {
	checkDims(len(p.In), r.space.In.Dims)
	checkDims(len(p.Out), r.space.Out.Dims)
	words := []int64{1}
	for i, name := range r.space.Params {
		v, given := p.Params[name]
		if !given && r.uses(1+i) {
			return nil, false, fmt.Errorf("parameter %s has no value", name)
		}
		words = append(words, v)
	}
	given := num.View(slices.Concat(words, p.In, p.Out))
	for _, c := range r.parts {
		x := given.Resized(c.width())
		for i, l := range c.locals {
			if isDiv(l) {
				x.Set(c.localColumn(i), l.Num.Dot(x).FloorDiv(l.Den))
			}
		}
		if found, err = c.holds(b, x); err != nil {
			return nil, false, err
		}
		if found {
			for _, v := range c.values {
				values = append(values, v.Dot(x))
			}
			return values, true, nil
		}
	}
	return nil, false, nil
}

// holds reports whether some existentials complete x, which has zeros for them, to a point of c.
func (c basic) holds(b *Budget, x num.Vec) (bool, error) {
	if err := b.Spend(c.cost()); err != nil {
		return false, err
	}
	if !c.hasExistentials() {
		return !slices.ContainsFunc(c.eqs, func(r num.Vec) bool { return r.Dot(x).Sign() != 0 }) &&
			!slices.ContainsFunc(c.ineqs, func(r num.Vec) bool { return r.Dot(x).Sign() < 0 }), nil
	}
	empty, err := c.listed().Map(len(c.locals), func(r num.Vec) num.Vec {
		row := num.Zeros(1 + len(c.locals))
		row.Set(0, r.Dot(x))
		for i, l := range c.locals {
			if isExistential(l) {
				row.Set(1+i, r.At(c.localColumn(i)))
			}
		}
		return row
	}).IsEmpty(b)
	return !empty && err == nil, err
}

// Points lists, in lexicographic order, the tuples that s has for any parameters.
// It returns ErrUnbounded if there are infinitely many.
func (s Set) Points(b *Budget) ([][]int64, error) {
	e := enumerator{solver: newSolver(b)}
	for _, c := range s.r.projectParams(s.r.space.Params).parts {
		e.visit(c.polyhedron(), num.Zeros(c.vars), 0)
	}
	if e.Err != nil {
		return nil, e.Err
	}
	slices.SortFunc(e.points, slices.Compare)
	return slices.CompactFunc(e.points, slices.Equal), nil
}

type enumerator struct {
	*solver
	points [][]int64
}

// visit lists the points of p, in which the first dim coordinates have been replaced by those of x.
func (e *enumerator) visit(p poly.Polyhedron, x num.Vec, dim int) {
	if e.IsEmpty(p) {
		return
	}
	if dim == x.Len() {
		var point []int64
		point, e.Err = toWords(x)
		e.points = append(e.points, point)
		return
	}
	coordinate := num.Unit(1+p.Vars, 1+dim)
	low, hasMin := e.LowerBound(p, coordinate)
	negatedHigh, hasMax := e.LowerBound(p, coordinate.Neg())
	if e.Err == nil && (!hasMin || !hasMax) {
		e.Err = ErrUnbounded
	}
	for v := low; v.Add(negatedHigh).Sign() <= 0 && e.Spend(p.Cost()); v = v.Plus(1) {
		x.Set(dim, v)
		pivot := coordinate.With(0, v.Neg())
		slice := p.Map(p.Vars, func(r num.Vec) num.Vec { return r })
		poly.Substitute(slice.Eqs, pivot, 1+dim)
		poly.Substitute(slice.Ineqs, pivot, 1+dim)
		e.visit(slice, x, dim+1)
	}
}
