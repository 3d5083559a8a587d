package iset

import (
	"slices"

	"github.com/facet/facet/internal/num"
)

// A relation is a union of conjunctions in normal form. Sets, maps and functions
// are all relations; the parts of a function have a value.
type relation struct {
	space Space
	parts []basic
}

func universe(space Space) relation { return relation{space, []basic{{vars: space.vars()}}} }

// each returns the union of the images of the parts.
func (r relation) each(f func(basic) basic) relation {
	parts := make([]basic, 0, len(r.parts))
	for _, c := range r.parts {
		parts = appendSimplified(parts, f(c))
	}
	return relation{r.space, parts}
}

func (r relation) normalized() relation { return r.each(func(c basic) basic { return c }) }

func (r relation) withTuples(in, out Tuple) relation {
	return relation{r.space.withTuples(in, out), r.parts}
}

// placed moves r into a space that has all the parameters it uses, with dimension
// d at position(d). A negative position drops a dimension that r does not use.
// The parts stay in normal form only if the order of the columns is kept.
func (r relation) placed(space Space, position func(dim int) int) relation {
	to := make([]int, 1+r.space.vars())
	for i, name := range r.space.Params {
		if i < len(space.Params) && space.Params[i] == name {
			to[1+i] = 1 + i
		} else if k := slices.Index(space.Params, name); k >= 0 {
			to[1+i] = 1 + k
		} else {
			to[1+i] = -1
		}
	}
	for d := range r.space.dims() {
		to[r.space.column(d)] = position(d)
		if position(d) >= 0 {
			to[r.space.column(d)] = space.column(position(d))
		}
	}
	return r.moved(space, to)
}

func (r relation) moved(space Space, to []int) relation {
	same := space.vars() == r.space.vars()
	for i, j := range to {
		same = same && i == j
	}
	if same {
		return relation{space, r.parts}
	}
	parts := make([]basic, len(r.parts))
	for i, c := range r.parts {
		parts[i] = c.moved(space.vars(), to)
	}
	return relation{space, parts}
}

// at places the dimensions of r in order from offset on.
func (r relation) at(space Space, offset int) relation {
	if r.space.dims() == space.dims() && slices.Equal(r.space.Params, space.Params) {
		return relation{space, r.parts}
	}
	return r.placed(space, shift(0, offset))
}

// shift returns the positions that move the dimensions from first on by n.
func shift(first, n int) func(int) int {
	return func(d int) int {
		if d < first {
			return d
		}
		return d + n
	}
}

func (s Space) withParams(more []string) Space {
	s.Params = mergeParams(s.Params, more)
	return s
}

// unify moves a and b into one space.
func unify(a, b relation) (relation, relation) {
	space := a.space.withParams(b.space.Params)
	switch none := (Tuple{}); {
	case b.space.In == none && b.space.Out == none:
	case a.space.In == none && a.space.Out == none:
		space.In = b.space.In
		space.Out = b.space.Out
	default:
		checkDims(a.space.In.Dims, b.space.In.Dims)
		checkDims(a.space.Out.Dims, b.space.Out.Dims)
	}
	return a.at(space, 0), b.at(space, 0)
}

// pruningSteps is spent at most on each part of a product of unions, to keep the
// empty ones from multiplying.
const pruningSteps = 2000

func (c basic) isQuicklyEmpty() bool {
	if len(c.ineqs)+len(c.locals) < 2 {
		return false
	}
	empty, err := c.polyhedron().IsEmpty(NewBudget(pruningSteps))
	return empty && err == nil
}

// pairs returns the union of f of the conjunction of each part of a with each of
// b, which are in the same space.
func pairs(a, b relation, f func(basic) basic) relation {
	parts := make([]basic, 0, max(len(a.parts), len(b.parts)))
	prune := len(a.parts)*len(b.parts) > 1
	for _, c := range a.parts {
		for _, d := range b.parts {
			both := meet(c, d)
			if f != nil {
				both = f(both)
			}
			if !prune || !both.isQuicklyEmpty() {
				parts = appendSimplified(parts, both)
			}
		}
	}
	return relation{a.space, parts}
}

// productCost returns the steps that intersecting r with other takes.
func (r relation) productCost(other relation) int {
	steps := 0
	for _, c := range r.parts {
		steps += 4 * c.cost() * len(other.parts)
	}
	for _, c := range other.parts {
		steps += 4 * c.cost() * len(r.parts)
	}
	return steps
}

func (r relation) intersect(other relation) relation {
	a, b := unify(r, other)
	return pairs(a, b, nil)
}

// intersectAt constrains the dimensions of r from offset on by other.
func (r relation) intersectAt(other relation, offset int) relation {
	space := r.space.withParams(other.space.Params)
	return pairs(r.at(space, 0), other.at(space, offset), nil)
}

// duplicateSearchLimit keeps a long chain of unions linear.
const duplicateSearchLimit = 64

func (r relation) union(other relation) relation {
	a, b := unify(r, other)
	parts := slices.Clip(a.parts)
	recent := a.parts[max(0, len(a.parts)-duplicateSearchLimit):]
	for _, c := range b.parts {
		if !slices.ContainsFunc(recent, c.isSame) {
			parts = append(parts, c)
		}
	}
	if i := slices.IndexFunc(parts, basic.isUniverse); i >= 0 {
		parts = parts[i : i+1]
	}
	return relation{a.space, parts}
}

// scratch returns a space with the variables of s and n more dimensions after them.
func (s Space) scratch(n int) Space { return s.withTuples(s.In, s.Out.plus(n)) }

// hide projects out the last dimensions, to leave those of space.
func (r relation) hide(space Space) relation {
	n := r.space.vars() - space.vars()
	return relation{space, r.each(func(c basic) basic { return c.hidden(n) }).parts}
}

// project projects out n dimensions from first on, to leave the given tuples.
func (r relation) project(first, n int, in, out Tuple) relation {
	if n == 0 {
		return r.withTuples(in, out)
	}
	kept := r.space.dims() - n
	return r.placed(r.space, func(d int) int {
		if d >= first && d < first+n {
			return kept + d - first
		}
		return shift(first, -n)(d)
	}).hide(r.space.withTuples(in, out))
}

// compose places a and b in a space with hidden more dimensions than result,
// intersects them there, and projects those dimensions out.
func compose(in, out Tuple, hidden int, a relation, placeA func(int) int, b relation, placeB func(int) int) relation {
	space := Space{mergeParams(a.space.Params, b.space.Params), in, out}
	wide := space.scratch(hidden)
	both := pairs(a.placed(wide, placeA), b.placed(wide, placeB), func(c basic) basic { return c.hidden(hidden) })
	return relation{space, both.parts}
}

// split returns the positions that put the first n dimensions at low and the others at high.
func split(n, low, high int) func(int) int {
	return func(d int) int {
		if d < n {
			return low + d
		}
		return high + d - n
	}
}

// paramsToDims turns the named parameters into dimensions after the others.
func (r relation) paramsToDims(names []string) relation {
	space := r.space.scratch(len(names))
	space.Params = slices.DeleteFunc(slices.Clone(space.Params), func(p string) bool { return slices.Contains(names, p) })
	to := make([]int, 1+r.space.vars())
	for i, name := range r.space.Params {
		if k := slices.Index(names, name); k >= 0 {
			to[1+i] = space.column(r.space.dims() + k)
		} else {
			to[1+i] = 1 + slices.Index(space.Params, name)
		}
	}
	for d := range r.space.dims() {
		to[r.space.column(d)] = space.column(d)
	}
	return r.moved(space, to)
}

func (r relation) projectParams(names []string) relation {
	wide := r.paramsToDims(names)
	return wide.hide(wide.space.withTuples(r.space.In, r.space.Out))
}

func (r relation) fix(column int, v int64) relation {
	return r.each(func(c basic) basic { return c.withEqual(c.unit(column).With(0, num.Of(v).Neg())) })
}

func (r relation) fixParam(name string, v int64) relation {
	r = r.at(r.space.withParams([]string{name}), 0)
	return r.fix(1+slices.Index(r.space.Params, name), v)
}

func (r relation) uses(column int) bool {
	return slices.ContainsFunc(r.parts, func(c basic) bool { return c.uses(column) })
}

func (r relation) usedParams() []string {
	var used []string
	for i, name := range r.space.Params {
		if r.uses(1 + i) {
			used = append(used, name)
		}
	}
	return used
}

func (r relation) withoutValues() relation {
	return r.each(func(c basic) basic { return c.withValues() })
}

// graph turns the values of a function into output dimensions.
func (r relation) graph(in, out Tuple) relation {
	space := r.space.withTuples(in, out)
	return r.at(space, 0).each(func(c basic) basic {
		eqs := make([]num.Vec, len(c.values))
		for i, v := range c.values {
			eqs[i] = v.With(space.outColumn(i), num.Of(-1))
		}
		return c.withEqual(eqs...).withValues()
	})
}
