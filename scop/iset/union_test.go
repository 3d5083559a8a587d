package iset_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/scop/iset"
)

var tupleA, tupleB = iset.Tuple{Name: "A", Dims: 1}, iset.Tuple{Name: "B", Dims: 1}

func some(test func(y int64) bool) bool { return exists(1, func(y []int64) bool { return test(y[0]) }) }

func never(...int64) bool { return false }

func TestUnionSets(t *testing.T) {
	forSeeds(t, 30, func(t *testing.T, g generator) {
		textA, inA := g.boxed("A[i]", "i")
		textB, inB := g.boxed("B[i]", "i")
		textV, inV := g.boxed("A[i]", "i")
		textM, inM := g.boxed("A[i] -> B[j]", "i", "j")
		u, v := iset.MustParseUnionSet(textA).Union(iset.MustParseUnionSet(textB)), iset.MustParseUnionSet(textV)
		check := func(what string, got iset.UnionSet, a, b predicate) {
			requireSet(t, what, got.Get(tupleA), a)
			requireSet(t, what, got.Get(tupleB), b)
		}
		both := func(x ...int64) bool { return inA(x...) && inV(x...) }
		check("union", must(u.Union(v).Coalesce(steps())), func(x ...int64) bool { return inA(x...) || inV(x...) }, inB)
		check("intersect", u.Intersect(v), both, never)
		check("gist", must(u.Gist(steps(), v)).Intersect(v), both, never)
		check("subtract", must(u.Subtract(steps(), v)), func(x ...int64) bool { return inA(x...) && !inV(x...) }, inB)
		check("parameters", v.IntersectParams(iset.MustParseSet("[n] -> { : n > 0 }")), func(x ...int64) bool { return inV(x...) && x[0] > 0 }, never)
		check("apply", u.Apply(iset.MustParseUnionMap(textM)), never, func(x ...int64) bool {
			return some(func(y int64) bool { return inA(x[0], y) && inM(x[0], y, x[1]) })
		})
		require.Equal(t, !exists(2, func(x []int64) bool { return both(x...) }), must(u.Intersect(v).IsEmpty(steps())))
		require.Equal(t, !exists(2, func(x []int64) bool { return inV(x...) && !inA(x...) }), must(v.IsSubset(steps(), u)))
		require.Equal(t, !exists(2, func(x []int64) bool { return inV(x...) != inA(x...) || inB(x...) }), must(v.IsEqual(steps(), u)))
	})
}

func TestUnionMaps(t *testing.T) {
	forSeeds(t, 30, func(t *testing.T, g generator) {
		textAB, inAB := g.boxed("A[i] -> B[j]", "i", "j")
		textBA, inBA := g.boxed("B[i] -> A[j]", "i", "j")
		textV, inV := g.boxed("A[i] -> B[j]", "i", "j")
		textS, inS := g.boxed("A[i]", "i")
		u, v := iset.MustParseUnionMap(textAB).Union(iset.MustParseUnionMap(textBA)), iset.MustParseUnionMap(textV)
		s := iset.MustParseUnionSet(textS)
		check := func(what string, got iset.UnionMap, ab, ba predicate) {
			requireSet(t, what, got.Get(tupleA, tupleB).Wrap(), ab)
			requireSet(t, what, got.Get(tupleB, tupleA).Wrap(), ba)
		}
		extreme := func(in predicate, last bool) predicate {
			return func(x ...int64) bool {
				return in(x...) && best(1, last, func(y []int64) bool { return in(x[0], x[1], y[0]) })[0] == x[2]
			}
		}
		both := func(x ...int64) bool { return inAB(x...) && inV(x...) }
		check("union", must(u.Union(v).Coalesce(steps())), func(x ...int64) bool { return inAB(x...) || inV(x...) }, inBA)
		check("intersect", u.Intersect(v), both, never)
		check("gist", must(u.Gist(steps(), v)).Intersect(v), both, never)
		check("subtract", must(u.Subtract(steps(), v)), func(x ...int64) bool { return inAB(x...) && !inV(x...) }, inBA)
		check("reverse", v.Reverse(), never, func(x ...int64) bool { return inV(x[0], x[2], x[1]) })
		check("intersect domain", u.IntersectDomain(s), func(x ...int64) bool { return inAB(x...) && inS(x[0], x[1]) }, never)
		check("intersect range", u.IntersectRange(s), never, func(x ...int64) bool { return inBA(x...) && inS(x[0], x[2]) })
		check("lexmin", must(u.LexMin(steps())), extreme(inAB, false), extreme(inBA, false))
		check("lexmax", must(u.LexMax(steps())), extreme(inAB, true), extreme(inBA, true))
		outputs := func(x ...int64) bool { return some(func(y int64) bool { return inBA(x[0], y, x[1]) }) }
		requireSet(t, "range", u.Range().Get(tupleA), outputs)
		requireSet(t, "domain", u.Domain().Get(tupleA), func(x ...int64) bool { return some(func(y int64) bool { return inAB(x[0], x[1], y) }) })
		require.Equal(t, !exists(3, func(x []int64) bool { return both(x...) }), must(u.Intersect(v).IsEmpty(steps())))
		require.Equal(t, !exists(3, func(x []int64) bool { return inV(x...) && !inAB(x...) }), must(v.IsSubset(steps(), u)))
	})
}
