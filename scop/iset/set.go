package iset

// A Set is a set of integer tuples that may depend on parameters. A set without a
// tuple is a condition on the parameters. The zero Set is the false condition.
type Set struct{ r relation }

func asSet(r relation, err error) (Set, error) { return Set{r}, err }

func (s Space) ofSet() Space { return s.withTuples(Tuple{}, s.Out) }

// Universe returns the set of all points of a space.
func Universe(space Space) Set { return Set{universe(space.ofSet())} }

// Empty returns the set of no points of a space.
func Empty(space Space) Set { return Set{relation{space: space.ofSet()}} }

// Space returns the space of s.
func (s Set) Space() Space { return s.r.space }

// Tuple returns the tuple of s.
func (s Set) Tuple() Tuple { return s.r.space.Out }

// Dims returns the number of dimensions of s.
func (s Set) Dims() int { return s.r.space.Out.Dims }

// Name returns the name of the tuple of s.
func (s Set) Name() string { return s.r.space.Out.Name }

// WithName returns s with its tuple renamed.
func (s Set) WithName(name string) Set { return s.withTuple(Tuple{name, s.Dims()}) }

func (s Set) withTuple(t Tuple) Set { return Set{s.r.withTuples(Tuple{}, t)} }

// Disjuncts returns the number of conjunctions that s is written as.
func (s Set) Disjuncts() int { return len(s.r.parts) }

// IsObviouslyEmpty reports whether s is written as empty. False means unknown.
func (s Set) IsObviouslyEmpty() bool { return len(s.r.parts) == 0 }

// UsedParams returns the parameters that the constraints of s mention.
func (s Set) UsedParams() []string { return s.r.usedParams() }

// Intersect returns the points in both s and t.
func (s Set) Intersect(t Set) Set { return Set{s.r.intersect(t.r)} }

// IntersectParams restricts s to the parameters for which t has a point.
func (s Set) IntersectParams(t Set) Set { return s.Intersect(t.Params()) }

// Union returns the points in s or t.
func (s Set) Union(t Set) Set { return Set{s.r.union(t.r)} }

// Apply returns the image of s under m.
func (s Set) Apply(m Map) Set {
	checkDims(s.Dims(), m.In().Dims)
	in := m.In().Dims
	out := m.Out().Dims
	return Set{compose(Tuple{}, m.Out(), in, s.r, shift(0, out), m.r, split(in, out, 0))}
}

// Pullback returns the points x of domain for which (f[0](x), f[1](x), …) is in s.
func (s Set) Pullback(domain Space, f []PwAff) Set { return Set{s.r.pullback(domain, f)} }

// Project projects out n dimensions from first on.
func (s Set) Project(first, n int) Set {
	checkRange(first, n, s.Dims())
	return Set{s.r.project(first, n, Tuple{}, s.Tuple().plus(-n))}
}

// ProjectParams projects out the named parameters.
func (s Set) ProjectParams(names ...string) Set { return Set{s.r.projectParams(names)} }

// Params returns the parameters for which s has a point.
func (s Set) Params() Set { return Set{s.r.project(0, s.Dims(), Tuple{}, Tuple{})} }

// FixParam restricts the named parameter to v.
func (s Set) FixParam(name string, v int64) Set { return Set{s.r.fixParam(name, v)} }

// Unwrap returns the map whose inputs and outputs together are the points of s.
func (s Set) Unwrap(in, out Tuple) Map {
	checkDims(s.Dims(), in.Dims+out.Dims)
	return Map{s.r.withTuples(in, out)}
}

// IsEmpty reports whether s has no point for any parameters.
func (s Set) IsEmpty(b *Budget) (bool, error) { return s.r.isEmpty(b) }

// IsSubset reports whether t has every point of s.
func (s Set) IsSubset(b *Budget, t Set) (bool, error) { return s.r.isSubset(b, t.r) }

// IsEqual reports whether s and t have the same points.
func (s Set) IsEqual(b *Budget, t Set) (bool, error) { return s.r.isEqual(b, t.r) }

// IsDisjoint reports whether s and t share no point.
func (s Set) IsDisjoint(b *Budget, t Set) (bool, error) { return s.r.isDisjoint(b, t.r) }

// Subtract returns the points of s that are not in t. No conjunction of the result is empty.
func (s Set) Subtract(b *Budget, t Set) (Set, error) {
	return asSet(solveWith(b, s.r, t.r, (*solver).subtract))
}

// Gist returns a set with fewer constraints that agrees with s within context.
func (s Set) Gist(b *Budget, context Set) (Set, error) {
	return asSet(solveWith(b, s.r, context.r, (*solver).gistSet))
}

// Coalesce returns the same points, without empty conjunctions or redundant
// constraints, and with conjunctions merged where their union is convex.
func (s Set) Coalesce(b *Budget) (Set, error) { return asSet(solve(b, s.r, (*solver).coalesce)) }

// SimpleHull returns a superset of s that is at most one conjunction, without
// floors or existentials, made of translates of the constraints of s.
func (s Set) SimpleHull(b *Budget) (Set, error) { return asSet(solve(b, s.r, (*solver).simpleHull)) }

// DropLocals returns a superset of s without floors or existentials.
func (s Set) DropLocals(b *Budget) (Set, error) { return asSet(solve(b, s.r, (*solver).dropLocals)) }

// LexMin returns the lexicographically least point of s, for each value of the parameters.
func (s Set) LexMin(b *Budget) (Set, error) { return asSet(s.r.lexOptimum(b, false)) }

// LexMax returns the lexicographically greatest point of s, for each value of the parameters.
func (s Set) LexMax(b *Budget) (Set, error) { return asSet(s.r.lexOptimum(b, true)) }

// DimMin returns the least value of dimension dim, as a function of the parameters.
func (s Set) DimMin(b *Budget, dim int) (PwAff, error) { return s.r.dimOptimum(b, dim, false) }

// DimMax returns the greatest value of dimension dim, as a function of the parameters.
func (s Set) DimMax(b *Budget, dim int) (PwAff, error) { return s.r.dimOptimum(b, dim, true) }
