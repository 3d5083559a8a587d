package iset

// A UnionMap holds maps with different pairs of tuples. The zero UnionMap is empty.
type UnionMap struct{ f family }

func asUnionMap(f family, err error) (UnionMap, error) { return UnionMap{f}, err }

// NewUnionMap returns the union of the maps.
func NewUnionMap(maps ...Map) UnionMap { return UnionMap{familyOf(maps)} }

// Maps returns one map for each pair of tuples, ordered by input and then output.
func (u UnionMap) Maps() []Map { return membersOf[Map](u.f) }

// Get returns the pairs of u that have the given tuples.
func (u UnionMap) Get(in, out Tuple) Map { return Map{u.f.get(in, out)} }

// Union returns the pairs in u or v.
func (u UnionMap) Union(v UnionMap) UnionMap { return UnionMap{u.f.union(v.f)} }

// Intersect returns the pairs in both u and v.
func (u UnionMap) Intersect(v UnionMap) UnionMap { return UnionMap{u.f.intersect(v.f)} }

// IntersectDomain returns the pairs of u whose input is in s.
func (u UnionMap) IntersectDomain(s UnionSet) UnionMap {
	return UnionMap{u.f.each(func(r relation) relation { return Map{r}.IntersectDomain(s.Get(r.space.In)).r })}
}

// IntersectRange returns the pairs of u whose output is in s.
func (u UnionMap) IntersectRange(s UnionSet) UnionMap {
	return UnionMap{u.f.each(func(r relation) relation { return Map{r}.IntersectRange(s.Get(r.space.Out)).r })}
}

// IntersectParams restricts u to the parameters for which s has a point.
func (u UnionMap) IntersectParams(s Set) UnionMap { return UnionMap{u.f.intersectParams(s)} }

// Reverse swaps the inputs and outputs of u.
func (u UnionMap) Reverse() UnionMap {
	return UnionMap{u.f.each(func(r relation) relation { return Map{r}.Reverse().r })}
}

// Domain returns the inputs of u.
func (u UnionMap) Domain() UnionSet {
	return UnionSet{u.f.each(func(r relation) relation { return Map{r}.Domain().r })}
}

// Range returns the outputs of u.
func (u UnionMap) Range() UnionSet {
	return UnionSet{u.f.each(func(r relation) relation { return Map{r}.Range().r })}
}

// ApplyRange returns the map from x to v(u(x)).
func (u UnionMap) ApplyRange(v UnionMap) UnionMap { return UnionMap{u.f.apply(v.f)} }

// Subtract returns the pairs of u that are not in v.
func (u UnionMap) Subtract(b *Budget, v UnionMap) (UnionMap, error) {
	return asUnionMap(u.f.solveWith(b, v.f, (*solver).subtract))
}

// Gist is [Map.Gist] for each pair of tuples.
func (u UnionMap) Gist(b *Budget, context UnionMap) (UnionMap, error) {
	return asUnionMap(u.f.solveWith(b, context.f, (*solver).gistSet))
}

// Coalesce is [Map.Coalesce] for each pair of tuples.
func (u UnionMap) Coalesce(b *Budget) (UnionMap, error) { return asUnionMap(u.f.coalesce(b)) }

// LexMin is [Map.LexMin] for each pair of tuples.
func (u UnionMap) LexMin(b *Budget) (UnionMap, error) {
	return asUnionMap(u.f.try(func(r relation) (relation, error) { return r.lexOptimum(b, false) }))
}

// LexMax is [Map.LexMax] for each pair of tuples.
func (u UnionMap) LexMax(b *Budget) (UnionMap, error) {
	return asUnionMap(u.f.try(func(r relation) (relation, error) { return r.lexOptimum(b, true) }))
}

// IsEmpty reports whether u has no pair for any parameters.
func (u UnionMap) IsEmpty(b *Budget) (bool, error) { return u.f.isSubset(b, nil) }

// IsSubset reports whether v has every pair of u.
func (u UnionMap) IsSubset(b *Budget, v UnionMap) (bool, error) { return u.f.isSubset(b, v.f) }

// IsEqual reports whether u and v have the same pairs.
func (u UnionMap) IsEqual(b *Budget, v UnionMap) (bool, error) { return u.f.isEqual(b, v.f) }
