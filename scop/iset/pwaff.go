package iset

import (
	"slices"

	"github.com/facet/facet/internal/num"
)

// A PwAff is a partial integer function of a tuple and parameters, made of pieces
// that are affine but for floors. Pieces agree wherever they overlap. An operation
// on two functions is defined where both are, unless it says otherwise.
type PwAff struct{ r relation }

func asPwAff(r relation, err error) (PwAff, error) { return PwAff{r}, err }

func affine(space Space, row num.Vec) PwAff {
	space = space.ofSet()
	checkDims(row.Len(), 1+space.vars())
	return PwAff{relation{space, []basic{{vars: space.vars(), values: []num.Vec{row}}}}}
}

func constant(space Space, v num.Int) PwAff {
	row := num.Zeros(1 + space.ofSet().vars())
	row.Set(0, v)
	return affine(space, row)
}

// Constant returns the function that is v everywhere.
func Constant(space Space, v int64) PwAff { return constant(space, num.Of(v)) }

// Var returns the function that gives dimension dim.
func Var(space Space, dim int) PwAff {
	space = space.ofSet()
	return affine(space, num.Unit(1+space.vars(), space.outColumn(dim)))
}

// Param returns the function that gives the named parameter, which space need not have.
func Param(space Space, name string) PwAff {
	space = space.ofSet().withParams([]string{name})
	return affine(space, num.Unit(1+space.vars(), 1+slices.Index(space.Params, name)))
}

// Linear returns the affine function whose coefficients are row: the constant,
// then the parameters of space, then its dimensions.
func Linear(space Space, row []int64) PwAff { return affine(space, num.View(slices.Clone(row))) }

// tupleOf returns the function on domain that has the values of all of args.
func tupleOf(domain Space, args []PwAff) relation {
	space := domain.ofSet()
	for _, f := range args {
		space = space.withParams(Set(f).over(space.Out).r.space.Params)
	}
	all := universe(space)
	for _, f := range args {
		all = pairs(all, f.r.at(space, 0), nil)
	}
	return all
}

// composed returns c, whose dimensions are the values of piece, in the variables of piece.
func composed(piece, c basic) basic {
	params := c.vars - len(piece.values)
	own := piece.width()
	piece = piece.withLocals(make([]local, len(c.locals))...)
	to := identity(c.width())
	for column := 1 + params; column < len(to); column++ {
		to[column] = -1
		if column > c.vars {
			to[column] = own + column - 1 - c.vars
		}
	}
	c.rewrite(func(r num.Vec) num.Vec {
		row := r.Scattered(piece.width(), to)
		for d, value := range piece.values {
			if r.Has(1 + params + d) {
				row.Combine(num.Of(1), r.At(1+params+d), value)
			}
		}
		return row
	})
	piece.locals = slices.Concat(piece.locals[:own-1-piece.vars], c.locals)
	return piece.with(c.ineqs...).withEqual(c.eqs...).withValues(c.values...)
}

// pullback substitutes a function for each dimension of r.
func (r relation) pullback(domain Space, args []PwAff) relation {
	checkDims(r.space.dims(), len(args))
	f := tupleOf(domain, args)
	space := f.space.withParams(r.space.Params)
	f = f.at(space, 0)
	r = r.at(space.withTuples(r.space.In, r.space.Out), 0)
	var parts []basic
	for _, piece := range f.parts {
		for _, c := range r.parts {
			if both := composed(piece, c); len(f.parts)*len(r.parts) == 1 || !both.isQuicklyEmpty() {
				parts = appendSimplified(parts, both)
			}
		}
	}
	return relation{space, slices.Clip(parts)}
}

// Space returns the space that f is defined on.
func (f PwAff) Space() Space { return f.r.space }

// Pieces returns the number of conjunctions that f is written as.
func (f PwAff) Pieces() int { return len(f.r.parts) }

// Domain returns the points at which f is defined.
func (f PwAff) Domain() Set { return Set{f.r.withoutValues()} }

// WithName returns f with its tuple renamed.
func (f PwAff) WithName(name string) PwAff { return PwAff(Set(f).WithName(name)) }

// UsedParams returns the parameters that the values or the domain of f mention.
func (f PwAff) UsedParams() []string { return f.r.usedParams() }

// InvolvesDim reports whether the values or the domain of f mention dimension dim.
func (f PwAff) InvolvesDim(dim int) bool { return f.r.uses(f.r.space.outColumn(dim)) }

// AsConstant returns the value of f, if every piece is written as that one int64.
func (f PwAff) AsConstant() (int64, bool) {
	if len(f.r.parts) == 0 {
		return 0, false
	}
	v := f.r.parts[0].values[0].At(0)
	for _, c := range f.r.parts {
		if c.values[0].Last() > 0 || c.values[0].At(0).Cmp(v) != 0 {
			return 0, false
		}
	}
	return v.Int64()
}

// Map returns the map from x to the unnamed tuple [f(x)].
func (f PwAff) Map() Map { return Map{f.r.graph(f.r.space.Out, Tuple{Dims: 1})} }

// IntersectDomain restricts f to s.
func (f PwAff) IntersectDomain(s Set) PwAff { return PwAff{f.r.intersect(s.r)} }

// Union returns the function with the pieces of f and g, which must agree where both are defined.
func (f PwAff) Union(g PwAff) PwAff { return PwAff{f.r.union(g.r)} }

// Pullback returns the function from x in domain to f(args[0](x), args[1](x), …).
func (f PwAff) Pullback(domain Space, args []PwAff) PwAff { return PwAff{f.r.pullback(domain, args)} }

func variables(space Space) []PwAff {
	args := make([]PwAff, space.Out.Dims)
	for d := range args {
		args[d] = Var(space, d)
	}
	return args
}

// SubstituteParam replaces the named parameter by value, a function on the space of f.
func (f PwAff) SubstituteParam(name string, value PwAff) PwAff {
	lifted, _ := unify(f.r, value.r)
	wide := lifted.paramsToDims([]string{name})
	space := wide.space.scratch(-1)
	return PwAff{wide.pullback(space, append(variables(space), value))}
}

// choose returns the function that is then on cond, and otherwise elsewhere.
func choose(b *Budget, cond Set, then, otherwise PwAff) (PwAff, error) {
	rest, err := solveWith(b, otherwise.r, cond.r, (*solver).subtract)
	if err == nil {
		err = b.Spend(then.r.productCost(cond.r))
	}
	if err != nil {
		return PwAff{}, err
	}
	return then.IntersectDomain(cond).Union(PwAff{rest}), nil
}

// Gist returns a simpler function that agrees with f within context. It means
// nothing outside context, where its pieces may even disagree.
func (f PwAff) Gist(b *Budget, context Set) (PwAff, error) {
	return asPwAff(solveWith(b, f.r, context.r, func(s *solver, pieces, context []basic) []basic {
		if len(pieces) > 1 && len(context) == 1 { // pieces may agree only within the context
			var inside []basic
			for _, c := range pieces {
				inside = s.add(inside, meet(c, context[0]))
			}
			pieces = s.coalesce(inside)
		}
		pieces = s.gistParts(pieces, context)
		if len(pieces) > 1 {
			return s.coalesce(pieces)
		}
		return pieces
	}))
}

// Coalesce returns the same function, without empty pieces and with pieces merged where it can.
func (f PwAff) Coalesce(b *Budget) (PwAff, error) { return asPwAff(solve(b, f.r, (*solver).coalesce)) }

// IsEqual reports whether f and g have the same domain and values.
func (f PwAff) IsEqual(b *Budget, g PwAff) (bool, error) {
	if slices.Equal(f.r.space.Params, g.r.space.Params) && slices.EqualFunc(f.r.parts, g.r.parts, basic.isSame) {
		return true, nil
	}
	f.r, g.r = unify(f.r, g.r)
	return f.Map().IsEqual(b, g.Map())
}

// IsObviouslyEqual reports whether f - g is written as zero. If not, the two may still be equal.
func (f PwAff) IsObviouslyEqual(g PwAff) bool {
	difference, isConstant := f.Sub(g).AsConstant()
	return isConstant && difference == 0
}
