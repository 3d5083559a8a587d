package iset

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
	return m.ApplyDomain(m).IsDisjoint(b, LexLess(m.Out(), m.Out(), m.Out().Dims))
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

// IsInjective reports whether no output of m has two inputs.
func (m Map) IsInjective(b *Budget) (bool, error) { return m.Reverse().IsSingleValued(b) }

// Subtract returns the pairs of m that are not in n. No conjunction of the result is empty.
func (m Map) Subtract(b *Budget, n Map) (Map, error) {
	return asMap(solveWith(b, m.r, n.r, (*solver).subtract))
}

// SubtractDomain returns the pairs of m whose input is not in s.
func (m Map) SubtractDomain(b *Budget, s Set) (Map, error) {
	return m.Subtract(b, m.lifted(s.over(m.In()), 0))
}

// Gist returns a map with fewer constraints that agrees with m within context.
func (m Map) Gist(b *Budget, context Map) (Map, error) {
	return asMap(solveWith(b, m.r, context.r, (*solver).gistSet))
}

// GistDomain is Gist with a context for the inputs.
func (m Map) GistDomain(b *Budget, context Set) (Map, error) {
	return m.Gist(b, m.lifted(context.over(m.In()), 0))
}

// Coalesce is [Set.Coalesce] for maps.
func (m Map) Coalesce(b *Budget) (Map, error) { return asMap(solve(b, m.r, (*solver).coalesce)) }

// LexMin keeps the lexicographically least output of each input.
func (m Map) LexMin(b *Budget) (Map, error) { return asMap(m.r.lexOptimum(b, false)) }

// LexMax keeps the lexicographically greatest output of each input.
func (m Map) LexMax(b *Budget) (Map, error) { return asMap(m.r.lexOptimum(b, true)) }

// PartialLexMax returns LexMax of m on domain, and the points of domain that have no output.
func (m Map) PartialLexMax(b *Budget, domain Set) (greatest Map, rest Set, err error) {
	if err := b.Spend(m.r.productCost(domain.r)); err != nil {
		return Map{}, Set{}, err
	}
	f, err := m.IntersectDomain(domain).r.optimum(b, true)
	if err != nil {
		return Map{}, Set{}, err
	}
	rest, err = domain.Subtract(b, Set{f})
	return Map{f.graph(m.In(), m.Out())}, rest, err
}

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
