package iset_test

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/scop/iset"
)

// Random sets lie within [-radius, radius] in every dimension, and are compared on
// a box one larger.
const radius = 2

func box(dims int, r int64) iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		x := slices.Repeat([]int64{-r}, dims)
		for yield(slices.Clone(x)) {
			d := dims - 1
			for ; d >= 0 && x[d] == r; d-- {
				x[d] = -r
			}
			if d < 0 {
				return
			}
			x[d]++
		}
	}
}

// A predicate takes the parameter n and then the dimensions.
type predicate func(x ...int64) bool

func (g generator) boxed(tuples string, names ...string) (string, predicate) {
	f := g.formula(append([]string{"n"}, names...)...)
	text := fmt.Sprintf("[n] -> { %s : (%s) and -%d <= n <= %[3]d", tuples, f.text, radius)
	for _, name := range names {
		text += fmt.Sprintf(" and -%d <= %s <= %[1]d", radius, name)
	}
	return text + " }", func(x ...int64) bool { return slices.Max(x) <= radius && slices.Min(x) >= -radius && f.at(x) }
}

func (g generator) set() (iset.Set, predicate) {
	text, has := g.boxed("[i, j]", "i", "j")
	return iset.MustParseSet(text), has
}

func (g generator) function() (iset.PwAff, func(x ...int64) int64) {
	names := []string{"n", "i", "j"}
	a, b := g.term(names), g.term(names)
	if g.IntN(2) == 0 {
		return iset.MustParsePwAff("[n] -> { [i, j] -> [(" + a.text + ")] }"), func(x ...int64) int64 { return a.at(x) }
	}
	return iset.MustParsePwAff("[n] -> { [i, j] -> [(max(" + a.text + ", " + b.text + "))] }"),
		func(x ...int64) int64 { return max(a.at(x), b.at(x)) }
}

func point(x []int64) iset.Point { return iset.Point{Params: map[string]int64{"n": x[0]}, Out: x[1:]} }

func exists(dims int, test func(y []int64) bool) bool {
	for y := range box(dims, radius) {
		if test(y) {
			return true
		}
	}
	return false
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func steps() *iset.Budget { return iset.NewBudget(200_000_000) }

func requireSet(t *testing.T, what string, s iset.Set, want predicate) {
	t.Helper()
	for x := range box(1+s.Dims(), radius+1) {
		if got := must(s.Contains(nil, point(x))); got != want(x...) {
			t.Fatalf("%s: membership of %v is %v in %v", what, x, got, s)
		}
	}
}

func requireFunction(t *testing.T, what string, f iset.PwAff, want func(x ...int64) (int64, bool)) {
	t.Helper()
	for x := range box(1+f.Space().Out.Dims, radius+1) {
		got, defined, err := f.Eval(nil, point(x))
		require.NoError(t, err)
		if value, has := want(x...); defined != has || has && got != value {
			t.Fatalf("%s: at %v got %d, %v and want %d, %v of %v", what, x, got, defined, value, has, f)
		}
	}
}

func forSeeds(t *testing.T, quick int, test func(*testing.T, generator)) {
	for seed := range rounds(t, quick) {
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, newGenerator(seed)) }) {
			return
		}
	}
}

func TestSetAlgebra(t *testing.T) {
	forSeeds(t, 100, func(t *testing.T, g generator) {
		a, inA := g.set()
		b, inB := g.set()
		t.Log(a, b)
		either := func(x ...int64) bool { return inA(x...) || inB(x...) }
		both := func(x ...int64) bool { return inA(x...) && inB(x...) }
		onlyA := func(x ...int64) bool { return inA(x...) && !inB(x...) }
		none := func(p predicate) bool { return !exists(3, func(x []int64) bool { return p(x...) }) }
		requireSet(t, "parse", a, inA)
		requireSet(t, "print", iset.MustParseSet(a.String()), inA)
		requireSet(t, "union", a.Union(b), either)
		requireSet(t, "intersect", a.Intersect(b), both)
		difference := must(a.Subtract(steps(), b))
		requireSet(t, "subtract", difference, onlyA)
		requireSet(t, "complement", must(iset.Universe(a.Space()).Subtract(steps(), a)), func(x ...int64) bool { return !inA(x...) })
		requireSet(t, "coalesce", must(a.Union(b).Coalesce(steps())), either)
		requireSet(t, "rejoin", must(difference.Union(a.Intersect(b)).Coalesce(steps())), inA)
		requireSet(t, "gist", must(a.Gist(steps(), b)).Intersect(b), both)
		requireSet(t, "hull", must(a.SimpleHull(steps())).Intersect(a), inA)
		requireSet(t, "drop locals", must(a.DropLocals(steps())).Intersect(a), inA)
		requireSet(t, "fix", a.FixParam("n", 0), func(x ...int64) bool { return inA(x...) && x[0] == 0 })
		requireSet(t, "project", a.Project(0, 1), func(x ...int64) bool {
			return exists(1, func(y []int64) bool { return inA(x[0], y[0], x[1]) })
		})
		requireSet(t, "params", a.Params(), func(x ...int64) bool {
			return exists(2, func(y []int64) bool { return inA(x[0], y[0], y[1]) })
		})
		require.Equal(t, none(inA), must(a.IsEmpty(steps())))
		require.Equal(t, none(both), must(a.IsDisjoint(steps(), b)))
		require.Equal(t, none(onlyA), must(a.IsSubset(steps(), b)))
		require.True(t, must(a.IsEqual(steps(), difference.Union(a.Intersect(b)))))
	})
}

func TestPointsAndRows(t *testing.T) {
	forSeeds(t, 100, func(t *testing.T, g generator) {
		a, inA := g.set()
		t.Log(a)
		var want [][]int64
		for y := range box(2, radius) {
			if exists(1, func(n []int64) bool { return inA(n[0], y[0], y[1]) }) {
				want = append(want, y)
			}
		}
		require.Equal(t, want, must(a.Points(steps())))
		p, found, err := a.Sample(steps())
		require.NoError(t, err)
		require.Equal(t, want != nil, found)
		require.True(t, !found || inA(p.Params["n"], p.Out[0], p.Out[1]))
		bounds := must(a.Bounds(steps(), 1))
		for _, y := range want {
			require.True(t, bounds.HasMin && bounds.HasMax && bounds.Min <= y[1] && y[1] <= bounds.Max)
		}

		params := []string{"unused", "n"}
		space := iset.SetSpace(params, "", 2)
		requireSet(t, "raw", iset.FromConjunctions(space, must(a.RawConjunctions(params))...), inA)
		conjunctions := must(a.Conjunctions(steps(), params))
		requireSet(t, "conjunctions", iset.FromConjunctions(space, conjunctions...), inA)
		for i, c := range conjunctions {
			require.False(t, slices.ContainsFunc(c.Divs, func(d iset.Div) bool { return d.Den == 0 }))
			require.False(t, must(iset.FromConjunctions(space, c).IsEmpty(steps())))
			require.True(t, must(iset.FromConjunctions(space, c).IsDisjoint(steps(), iset.FromConjunctions(space, conjunctions[:i]...))))
		}
	})
}

// best returns the first or last point of the box, in lexicographic order, that passes the test.
func best(dims int, last bool, test func(y []int64) bool) (found []int64) {
	for y := range box(dims, radius) {
		if (found == nil || last) && test(y) {
			found = y
		}
	}
	return found
}

func TestOptima(t *testing.T) {
	forSeeds(t, 100, func(t *testing.T, g generator) {
		a, inA := g.set()
		t.Log(a)
		for last, s := range map[bool]iset.Set{false: must(a.LexMin(steps())), true: must(a.LexMax(steps()))} {
			requireSet(t, "lexicographic optimum", s, func(x ...int64) bool {
				return inA(x...) && slices.Equal(x[1:], best(2, last, func(y []int64) bool { return inA(x[0], y[0], y[1]) }))
			})
		}
		for last, f := range map[bool]iset.PwAff{false: must(a.DimMin(steps(), 1)), true: must(a.DimMax(steps(), 1))} {
			requireFunction(t, "optimum of a dimension", f, func(x ...int64) (int64, bool) {
				y := best(2, last, func(y []int64) bool { return inA(x[0], y[1], y[0]) })
				return append(y, 0)[0], y != nil
			})
		}
		m := a.Unwrap(iset.Tuple{Dims: 1}, iset.Tuple{Dims: 1})
		greatest := func(x ...int64) (int64, bool) {
			y := best(1, true, func(y []int64) bool { return inA(x[0], x[1], y[0]) })
			return append(y, 0)[0], y != nil
		}
		optimum := must(m.LexMax(steps()))
		require.True(t, must(optimum.IsSingleValued(steps())))
		requireFunction(t, "lexmax as a function", must(optimum.PwAffs(steps()))[0], greatest)
	})
}

func TestMapAlgebra(t *testing.T) {
	forSeeds(t, 50, func(t *testing.T, g generator) {
		textM, inM := g.boxed("A[i] -> B[j]", "i", "j")
		textN, inN := g.boxed("B[i] -> C[j]", "i", "j")
		textS, inS := g.boxed("A[i]", "i")
		m, n, s := iset.MustParseMap(textM), iset.MustParseMap(textN), iset.MustParseSet(textS)
		t.Log(m, n, s)
		composed := func(x ...int64) bool {
			return some(func(y int64) bool { return inM(x[0], x[1], y) && inN(x[0], y, x[2]) })
		}
		requireSet(t, "print", iset.MustParseMap(m.String()).Wrap(), inM)
		requireSet(t, "reverse", m.Reverse().Wrap(), func(x ...int64) bool { return inM(x[0], x[2], x[1]) })
		requireSet(t, "apply range", m.ApplyRange(n).Wrap(), composed)
		requireSet(t, "apply domain", n.ApplyDomain(m.Reverse()).Wrap(), composed)
		all := iset.NewUnionMap(m, n)
		require.Len(t, all.ApplyRange(all).Maps(), min(1, m.ApplyRange(n).Disjuncts()))
		requireSet(t, "union apply", all.ApplyRange(all).Get(m.In(), n.Out()).Wrap(), composed)
		require.True(t, must(iset.MustParseUnionMap(all.String()).IsEqual(steps(), all)))
		requireSet(t, "domain", m.Domain(), func(x ...int64) bool { return some(func(y int64) bool { return inM(x[0], x[1], y) }) })
		requireSet(t, "range", m.Range(), func(x ...int64) bool { return some(func(y int64) bool { return inM(x[0], y, x[1]) }) })
		requireSet(t, "apply", s.Apply(m), func(x ...int64) bool {
			return some(func(y int64) bool { return inS(x[0], y) && inM(x[0], y, x[1]) })
		})
		requireSet(t, "fix", m.FixIn(0, 1).Wrap(), func(x ...int64) bool { return inM(x...) && x[1] == 1 })
		rows := must(m.RawConjunctions(m.Space().Params))
		requireSet(t, "rows", iset.MapFromConjunctions(m.Space(), rows...).Wrap(), inM)
		p, found, err := m.Sample(steps())
		require.NoError(t, err)
		require.Equal(t, exists(3, func(x []int64) bool { return inM(x...) }), found)
		require.True(t, !found || inM(p.Params["n"], p.In[0], p.Out[0]))
		require.Equal(t, !exists(4, func(x []int64) bool { return x[1] != x[2] && inM(x[0], x[1], x[3]) && inM(x[0], x[2], x[3]) }), must(m.IsInjective(steps())))
		requireSet(t, "intersect range", m.IntersectRange(s).Wrap(), func(x ...int64) bool { return inM(x...) && inS(x[0], x[2]) })
	})
}

func TestLexicographicOrder(t *testing.T) {
	pair := iset.Tuple{Dims: 2}
	for n := range 3 {
		order := func(x []int64) int { return slices.Compare(x[1:1+n], x[3:3+n]) }
		requireSet(t, "<", iset.LexLess(pair, pair, n).Wrap(), func(x ...int64) bool { return order(x) < 0 })
	}
}

func TestFunctions(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, g generator) {
		f, atF := g.function()
		h, atH := g.function()
		s, inS := g.set()
		t.Log(f, h, s)
		total := func(what string, got iset.PwAff, want func(a, b int64) int64) {
			t.Helper()
			requireFunction(t, what, got, func(x ...int64) (int64, bool) { return want(atF(x...), atH(x...)), true })
		}
		total("print", iset.MustParsePwAff(f.String()), func(a, _ int64) int64 { return a })
		total("linear", f.Scale(3).Sub(h).AddConstant(2).Add(f.Neg()), func(a, b int64) int64 { return 2*a - b + 2 })
		total("floor", f.FloorDiv(3).Add(h.FloorDiv(4)), func(a, b int64) int64 { return floorDiv(a, 3) + floorDiv(b, 4) })
		total("mod", f.Mod(4), func(a, _ int64) int64 { return a & 3 })
		total("min", must(f.Min(h).Coalesce(steps())), func(a, b int64) int64 { return min(a, b) })
		total("forms", iset.FromForms(f.Space(), must(f.Max(h).Forms(steps(), []string{"n"}))...), func(a, b int64) int64 { return max(a, b) })
		requireSet(t, "<", f.Lt(h), func(x ...int64) bool { return atF(x...) < atH(x...) })
		requireSet(t, "=", f.Eq(h), func(x ...int64) bool { return atF(x...) == atH(x...) })
		requireSet(t, "!=", f.Ne(h), func(x ...int64) bool { return atF(x...) != atH(x...) })
		requireSet(t, "set pullback", s.Pullback(f.Space(), []iset.PwAff{f, h}), func(x ...int64) bool { return inS(x[0], atF(x...), atH(x...)) })
		requireFunction(t, "substitute a parameter", f.SubstituteParam("n", h), func(x ...int64) (int64, bool) { return atF(atH(x...), x[1], x[2]), true })
		requireFunction(t, "gist", must(f.Gist(steps(), s)).IntersectDomain(s), func(x ...int64) (int64, bool) { return atF(x...), inS(x...) })
		require.True(t, must(f.Min(h).Add(f.Max(h)).IsEqual(steps(), f.Add(h))))
		require.False(t, must(f.IsEqual(steps(), f.AddConstant(1))))
		requireSet(t, "graph", f.Map().Wrap(), func(x ...int64) bool { return atF(x[:3]...) == x[3] })
	})
}

// A budget that runs out anywhere must give its error, never a wrong answer.
func TestSpentBudget(t *testing.T) {
	forSeeds(t, 20, func(t *testing.T, g generator) {
		a, _ := g.set()
		b, _ := g.set()
		for name, op := range map[string]func(*iset.Budget) (iset.Set, error){
			"subtract": func(limit *iset.Budget) (iset.Set, error) { return a.Subtract(limit, b) },
			"gist":     func(limit *iset.Budget) (iset.Set, error) { return a.Gist(limit, b) },
			"coalesce": a.Union(b).Coalesce, "lexmin": a.LexMin, "hull": a.SimpleHull,
		} {
			full := steps()
			want := must(op(full)).String()
			for range 5 {
				if got, err := op(iset.NewBudget(g.Int64N(full.Used() + 1))); !errors.Is(err, iset.ErrBudget) {
					require.NoError(t, err, name)
					require.Equal(t, want, got.String(), name)
				}
			}
		}
	})
}
