package iset

import "github.com/facet/facet/internal/num"

// A Map is a set of pairs of integer tuples that may depend on parameters.
type Map struct{ r relation }

func asMap(r relation, err error) (Map, error) { return Map{r}, err }

// UniverseMap returns the map with every pair of a space.
func UniverseMap(space Space) Map { return Map{universe(space)} }

// MapFromPwAffs returns the map from each x in domain to out[f[0](x), f[1](x), …].
func MapFromPwAffs(domain Space, out string, f ...PwAff) Map {
	return Map{tupleOf(domain, f).graph(domain.Out, Tuple{out, len(f)})}
}

// lexLess returns the pairs whose input is lexicographically less in the first n dimensions.
func lexLess(in, out Tuple, n int) Map {
	space := MapSpace(nil, in, out)
	var parts []basic
	equalSoFar := basic{vars: space.vars()}
	for d := range n {
		rise := equalSoFar.unit(space.outColumn(d)).With(space.inColumn(d), num.Of(-1))
		parts = appendSimplified(parts, equalSoFar.with(rise.Plus(-1)))
		equalSoFar = equalSoFar.withEqual(rise)
	}
	return Map{relation{space, parts}}
}

// Space returns the space of m.
func (m Map) Space() Space { return m.r.space }

// In returns the input tuple of m.
func (m Map) In() Tuple { return m.r.space.In }

// Out returns the output tuple of m.
func (m Map) Out() Tuple { return m.r.space.Out }

// WithInName returns m with its input tuple renamed.
func (m Map) WithInName(name string) Map {
	return Map{m.r.withTuples(Tuple{name, m.In().Dims}, m.Out())}
}

// Disjuncts returns the number of conjunctions that m is written as.
func (m Map) Disjuncts() int { return len(m.r.parts) }

// Intersect returns the pairs in both m and n.
func (m Map) Intersect(n Map) Map { return Map{m.r.intersect(n.r)} }

// Union returns the pairs in m or n.
func (m Map) Union(n Map) Map { return Map{m.r.union(n.r)} }

// IntersectDomain returns the pairs of m whose input is in s.
func (m Map) IntersectDomain(s Set) Map { return Map{m.r.intersectAt(s.over(m.In()).r, 0)} }

// IntersectRange returns the pairs of m whose output is in s.
func (m Map) IntersectRange(s Set) Map { return Map{m.r.intersectAt(s.over(m.Out()).r, m.In().Dims)} }

// over checks that s can constrain the tuple t.
func (s Set) over(t Tuple) Set {
	if s.Tuple() != (Tuple{}) {
		checkDims(s.Dims(), t.Dims)
	}
	return s
}

// Reverse swaps the inputs and outputs of m.
func (m Map) Reverse() Map {
	return Map{m.r.placed(m.r.space.withTuples(m.Out(), m.In()), split(m.In().Dims, m.Out().Dims, 0)).normalized()}
}

// Domain returns the inputs of m.
func (m Map) Domain() Set { return Set{m.r.project(m.In().Dims, m.Out().Dims, Tuple{}, m.In())} }

// Range returns the outputs of m.
func (m Map) Range() Set { return Set{m.r.project(0, m.In().Dims, Tuple{}, m.Out())} }

// Wrap returns the unnamed tuples made of an input of m followed by its output.
func (m Map) Wrap() Set { return Set{m.r.withTuples(Tuple{}, Tuple{Dims: m.r.space.dims()})} }

// ApplyRange returns the map from x to n(m(x)).
func (m Map) ApplyRange(n Map) Map {
	checkDims(m.Out().Dims, n.In().Dims)
	in := m.In().Dims
	middle := m.Out().Dims
	out := n.Out().Dims
	return Map{compose(m.In(), n.Out(), middle, m.r, shift(in, out), n.r, split(middle, in+out, in))}
}

// ApplyDomain returns the map from n(x) to m(x).
func (m Map) ApplyDomain(n Map) Map {
	checkDims(m.In().Dims, n.In().Dims)
	in := n.Out().Dims
	middle := m.In().Dims
	out := m.Out().Dims
	return Map{compose(n.Out(), m.Out(), middle, m.r, split(middle, in+out, in), n.r, split(middle, in+out, 0))}
}

// FixIn returns the pairs of m whose input dim is v.
func (m Map) FixIn(dim int, v int64) Map { return Map{m.r.fix(m.r.space.inColumn(dim), v)} }

// IsEmpty reports whether m has no pair for any parameters.
func (m Map) IsEmpty(b *Budget) (bool, error) { return m.r.isEmpty(b) }

// IsSubset reports whether n has every pair of m.
func (m Map) IsSubset(b *Budget, n Map) (bool, error) { return m.r.isSubset(b, n.r) }

// IsEqual reports whether m and n have the same pairs.
func (m Map) IsEqual(b *Budget, n Map) (bool, error) { return m.r.isEqual(b, n.r) }

// IsDisjoint reports whether m and n share no pair.
func (m Map) IsDisjoint(b *Budget, n Map) (bool, error) { return m.r.isDisjoint(b, n.r) }

// IsSingleValued reports whether no input of m has two outputs.
func (m Map) IsSingleValued(b *Budget) (bool, error) {
	if err := b.Spend(m.r.productCost(m.r)); err != nil {
		return false, err
	}
	return m.ApplyDomain(m).IsDisjoint(b, lexLess(m.Out(), m.Out(), m.Out().Dims))
}

// IsInjective reports whether no output of m has two inputs.
func (m Map) IsInjective(b *Budget) (bool, error) { return m.Reverse().IsSingleValued(b) }

// Subtract returns the pairs of m that are not in n. No conjunction of the result is empty.
func (m Map) Subtract(b *Budget, n Map) (Map, error) {
	return asMap(solveWith(b, m.r, n.r, (*solver).subtract))
}

// Gist returns a map with fewer constraints that agrees with m within context.
func (m Map) Gist(b *Budget, context Map) (Map, error) {
	return asMap(solveWith(b, m.r, context.r, (*solver).gistSet))
}

// Coalesce is [Set.Coalesce] for maps.
func (m Map) Coalesce(b *Budget) (Map, error) { return asMap(solve(b, m.r, (*solver).coalesce)) }

// LexMin keeps the lexicographically least output of each input.
func (m Map) LexMin(b *Budget) (Map, error) { return asMap(m.r.lexOptimum(b, false)) }

// LexMax keeps the lexicographically greatest output of each input.
func (m Map) LexMax(b *Budget) (Map, error) { return asMap(m.r.lexOptimum(b, true)) }

// PwAffs returns each output of the LexMin of m as a function of the inputs.
func (m Map) PwAffs(b *Budget) ([]PwAff, error) {
	f, err := m.r.optimum(b, false)
	if err != nil {
		return nil, err
	}
	outputs := make([]PwAff, m.Out().Dims)
	for d := range outputs {
		outputs[d] = PwAff{f.each(func(c basic) basic { return c.withValues(c.values[d]) })}
		if len(f.parts) > 1 && len(outputs) > 1 {
			if outputs[d], err = outputs[d].Coalesce(b); err != nil {
				return nil, err
			}
		}
	}
	return outputs, nil
}
