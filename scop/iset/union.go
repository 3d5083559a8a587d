package iset

import (
	"cmp"
	"slices"
)

// A family has at most one relation for each pair of tuples, in order. Relations
// that are written as empty are left out.
type family []relation

func compareTuples(r relation, s Space) int {
	return cmp.Or(r.space.In.compare(s.In), r.space.Out.compare(s.Out))
}

// add changes f, which must be fresh.
func (f family) add(r relation) family {
	if len(r.parts) == 0 {
		return f
	}
	i, found := slices.BinarySearchFunc(f, r.space, compareTuples)
	if found {
		f[i] = f[i].union(r)
		return f
	}
	return slices.Insert(f, i, r)
}

func (f family) get(in, out Tuple) relation {
	space := MapSpace(nil, in, out)
	if i, found := slices.BinarySearchFunc(f, space, compareTuples); found {
		return f[i]
	}
	return relation{space: space}
}

func (f family) like(r relation) relation { return f.get(r.space.In, r.space.Out) }

func (f family) each(op func(relation) relation) family {
	var result family
	for _, r := range f {
		result = result.add(op(r))
	}
	return result
}

func (f family) try(op func(relation) (relation, error)) (family, error) {
	var result family
	for _, r := range f {
		r, err := op(r)
		if err != nil {
			return nil, err
		}
		result = result.add(r)
	}
	return result, nil
}

func (f family) union(g family) family {
	f = slices.Clone(f)
	for _, r := range g {
		f = f.add(r)
	}
	return f
}

func (f family) intersect(g family) family {
	return f.each(func(r relation) relation { return r.intersect(g.like(r)) })
}

func (f family) intersectParams(s Set) family {
	s = s.Params()
	return f.each(func(r relation) relation { return r.intersectAt(s.r, 0) })
}

// apply composes each relation of f with those of g whose input is its output.
func (f family) apply(g family) family {
	var result family
	for _, r := range f {
		first, _ := slices.BinarySearchFunc(g, r.space.Out, func(m relation, t Tuple) int { return m.space.In.compare(t) })
		for _, m := range g[first:] {
			if m.space.In != r.space.Out {
				break
			}
			result = result.add(Map{r}.ApplyRange(Map{m}).r)
		}
	}
	return result
}

func (f family) solveWith(b *Budget, g family, op func(*solver, []basic, []basic) []basic) (family, error) {
	return f.try(func(r relation) (relation, error) { return solveWith(b, r, g.like(r), op) })
}

func (f family) coalesce(b *Budget) (family, error) {
	return f.try(func(r relation) (relation, error) { return solve(b, r, (*solver).coalesce) })
}

func (f family) isSubset(b *Budget, g family) (bool, error) {
	for _, r := range f {
		if subset, err := r.isSubset(b, g.like(r)); !subset {
			return false, err
		}
	}
	return true, nil
}

func (f family) isEqual(b *Budget, g family) (bool, error) {
	if subset, err := f.isSubset(b, g); !subset {
		return false, err
	}
	return g.isSubset(b, f)
}

func familyOf[T ~struct{ r relation }](members []T) family {
	var f family
	for _, m := range members {
		f = f.add(struct{ r relation }(m).r)
	}
	return f
}

func membersOf[T ~struct{ r relation }](f family) []T {
	members := make([]T, len(f))
	for i, r := range f {
		members[i] = T{r}
	}
	return members
}

// A UnionSet holds sets with different tuples. The zero UnionSet is empty.
type UnionSet struct{ f family }

func asUnionSet(f family, err error) (UnionSet, error) { return UnionSet{f}, err }

// NewUnionSet returns the union of the sets.
func NewUnionSet(sets ...Set) UnionSet { return UnionSet{familyOf(sets)} }

// Sets returns one set for each tuple, ordered by name and number of dimensions.
func (u UnionSet) Sets() []Set { return membersOf[Set](u.f) }

// Get returns the points of u that have the given tuple.
func (u UnionSet) Get(t Tuple) Set { return Set{u.f.get(Tuple{}, t)} }

// Union returns the points in u or v.
func (u UnionSet) Union(v UnionSet) UnionSet { return UnionSet{u.f.union(v.f)} }

// Intersect returns the points in both u and v.
func (u UnionSet) Intersect(v UnionSet) UnionSet { return UnionSet{u.f.intersect(v.f)} }

// IntersectParams restricts u to the parameters for which s has a point.
func (u UnionSet) IntersectParams(s Set) UnionSet { return UnionSet{u.f.intersectParams(s)} }

// Apply returns the image of u under m.
func (u UnionSet) Apply(m UnionMap) UnionSet { return UnionSet{u.f.apply(m.f)} }

// Subtract returns the points of u that are not in v.
func (u UnionSet) Subtract(b *Budget, v UnionSet) (UnionSet, error) {
	return asUnionSet(u.f.solveWith(b, v.f, (*solver).subtract))
}

// Gist is [Set.Gist] for each tuple.
func (u UnionSet) Gist(b *Budget, context UnionSet) (UnionSet, error) {
	return asUnionSet(u.f.solveWith(b, context.f, (*solver).gistSet))
}

// Coalesce is [Set.Coalesce] for each tuple.
func (u UnionSet) Coalesce(b *Budget) (UnionSet, error) { return asUnionSet(u.f.coalesce(b)) }

// IsEmpty reports whether u has no point for any parameters.
func (u UnionSet) IsEmpty(b *Budget) (bool, error) { return u.f.isSubset(b, nil) }

// IsSubset reports whether v has every point of u.
func (u UnionSet) IsSubset(b *Budget, v UnionSet) (bool, error) { return u.f.isSubset(b, v.f) }

// IsEqual reports whether u and v have the same points.
func (u UnionSet) IsEqual(b *Budget, v UnionSet) (bool, error) { return u.f.isEqual(b, v.f) }
