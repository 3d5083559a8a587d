package iset

import "github.com/facet/facet/internal/num"

// A Map is a set of pairs of integer tuples that may depend on parameters.
type Map struct{ r relation }

func asMap(r relation, err error) (Map, error) { return Map{r}, err }

// UniverseMap returns the map with every pair of a space.
func UniverseMap(space Space) Map { return Map{universe(space)} }

// EmptyMap returns the map with no pair of a space.
func EmptyMap(space Space) Map { return Map{relation{space: space}} }

// MapFromPwAffs returns the map from each x in domain to out[f[0](x), f[1](x), …].
func MapFromPwAffs(domain Space, out string, f ...PwAff) Map {
	return Map{tupleOf(domain, f).graph(domain.Out, Tuple{out, len(f)})}
}

// MapBetween returns the map from every point of from to every point of to.
func MapBetween(from, to Set) Map {
	return Map{compose(from.Tuple(), to.Tuple(), 0, from.r, shift(0, 0), to.r, shift(0, from.Dims()))}
}

// EqualPrefix returns the pairs whose first n dimensions are equal.
func EqualPrefix(in, out Tuple, n int) Map {
	m := UniverseMap(MapSpace(nil, in, out))
	c := &m.r.parts[0]
	for d := n - 1; d >= 0; d-- {
		c.eqs = append(c.eqs, m.difference(*c, d, d))
	}
	return m
}

// LessAt returns the pairs that first differ in dimension k, where the input is less.
func LessAt(in, out Tuple, k int) Map { return EqualPrefix(in, out, k).OrderLess(k, k) }

// LexLess returns the pairs whose input is lexicographically less in the first n dimensions.
func LexLess(in, out Tuple, n int) Map {
	m := EmptyMap(MapSpace(nil, in, out))
	for k := range n {
		m.r.parts = append(m.r.parts, LessAt(in, out, k).r.parts...)
	}
	return m
}

// LexLessEqual is LexLess together with the pairs that are equal in the first n dimensions.
func LexLessEqual(in, out Tuple, n int) Map {
	return LexLess(in, out, n).Union(EqualPrefix(in, out, n))
}

// LexGreater returns the pairs whose input is lexicographically greater in the first n dimensions.
func LexGreater(in, out Tuple, n int) Map { return LexLess(out, in, n).Reverse() }

// LexGreaterEqual is LexGreater together with the pairs that are equal in the first n dimensions.
func LexGreaterEqual(in, out Tuple, n int) Map { return LexLessEqual(out, in, n).Reverse() }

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

// Split returns the conjunctions of m, which may overlap or be empty.
func (m Map) Split() []Map {
	list := make([]Map, len(m.r.parts))
	for i := range list {
		list[i] = Map{relation{m.r.space, m.r.parts[i : i+1 : i+1]}}
	}
	return list
}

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

// lifted returns the pairs of the space of m whose dimensions from offset on are in s.
func (m Map) lifted(s Set, offset int) Map {
	return Map{s.r.at(m.r.space.withParams(s.r.space.Params), offset)}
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
	in, middle, out := m.In().Dims, m.Out().Dims, n.Out().Dims
	return Map{compose(m.In(), n.Out(), middle, m.r, shift(in, out), n.r, split(middle, in+out, in))}
}

// ApplyDomain returns the map from n(x) to m(x).
func (m Map) ApplyDomain(n Map) Map {
	checkDims(m.In().Dims, n.In().Dims)
	in, middle, out := n.Out().Dims, m.In().Dims, m.Out().Dims
	return Map{compose(n.Out(), m.Out(), middle, m.r, split(middle, in+out, in), n.r, split(middle, in+out, 0))}
}

// Deltas returns the differences of the outputs of m and their inputs.
func (m Map) Deltas() Set {
	n := m.In().Dims
	checkDims(n, m.Out().Dims)
	wide := m.r.at(m.r.space.withTuples(Tuple{Dims: n}, Tuple{Dims: 2 * n}), n)
	parts := make([]basic, len(wide.parts))
	for i, c := range wide.parts {
		eqs := make([]num.Vec, n)
		for d := range eqs {
			eqs[d] = c.unit(wide.space.column(d))
			eqs[d].Set(wide.space.column(n+d), num.Of(1))
			eqs[d].Set(wide.space.column(2*n+d), num.Of(-1))
		}
		parts[i] = c.withEqual(eqs...)
	}
	return Set{relation{wide.space, parts}.hide(m.r.space.withTuples(Tuple{}, m.In()))}
}

// RangeProduct returns the map from x to the unnamed tuple of m(x) followed by n(x).
func (m Map) RangeProduct(n Map) Map {
	checkDims(m.In().Dims, n.In().Dims)
	out := Tuple{Dims: m.Out().Dims + n.Out().Dims}
	return Map{compose(m.In(), out, 0, m.r, shift(0, 0), n.r, shift(n.In().Dims, m.Out().Dims))}
}

// DomainProduct returns the map from the unnamed tuple of x followed by y to what is both m(x) and n(y).
func (m Map) DomainProduct(n Map) Map { return m.Reverse().RangeProduct(n.Reverse()).Reverse() }

// Product returns the map from x followed by y to m(x) followed by n(y), with unnamed tuples.
func (m Map) Product(n Map) Map {
	in, out := m.In().Dims+n.In().Dims, m.Out().Dims+n.Out().Dims
	return Map{compose(Tuple{Dims: in}, Tuple{Dims: out}, 0,
		m.r, split(m.In().Dims, 0, in), n.r, split(n.In().Dims, m.In().Dims, in+m.Out().Dims))}
}

// ProjectIn projects out n inputs from first on.
func (m Map) ProjectIn(first, n int) Map {
	checkRange(first, n, m.In().Dims)
	return Map{m.r.project(first, n, m.In().plus(-n), m.Out())}
}

// ProjectOut projects out n outputs from first on.
func (m Map) ProjectOut(first, n int) Map {
	checkRange(first, n, m.Out().Dims)
	return Map{m.r.project(m.In().Dims+first, n, m.In(), m.Out().plus(-n))}
}

// FixIn returns the pairs of m whose input dim is v.
func (m Map) FixIn(dim int, v int64) Map { return Map{m.r.fix(m.r.space.inColumn(dim), v)} }

// FixOut returns the pairs of m whose output dim is v.
func (m Map) FixOut(dim int, v int64) Map { return Map{m.r.fix(m.r.space.outColumn(dim), v)} }

// difference returns the row of c for an output minus an input.
func (m Map) difference(c basic, in, out int) num.Vec {
	row := c.unit(m.r.space.outColumn(out))
	row.Set(m.r.space.inColumn(in), num.Of(-1))
	return row
}

// OrderLess returns the pairs of m in which input in is less than output out.
func (m Map) OrderLess(in, out int) Map {
	return Map{m.r.each(func(c basic) basic { return c.with(m.difference(c, in, out).Plus(-1)) })}
}
