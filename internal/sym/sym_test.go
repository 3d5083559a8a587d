package sym_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
)

// A point gives values to the variables, by which everything is evaluated from its definition.
type point map[*sym.Atom]int64

func (at point) poly(p sym.Poly) int64 {
	sum := p.Const
	for _, t := range p.Terms {
		sum += t.Coef * at.atom(t.Atom)
	}
	return sum
}

func (at point) atom(a *sym.Atom) int64 {
	x, y := at.poly(a.X), at.poly(a.Y)
	switch a.Kind {
	case sym.Product:
		product := int64(1)
		for _, f := range a.Factors {
			product *= at.atom(f)
		}
		return product
	case sym.Div:
		return int64(math.Floor(float64(x) / float64(a.Den)))
	case sym.Min:
		return min(x, y)
	case sym.Max:
		return max(x, y)
	case sym.Select:
		if at.holds(a.Cond) {
			return x
		}
		return y
	}
	return at[a]
}

func (at point) holds(c *sym.Cond) bool {
	switch v := at.poly(c.Poly); c.Kind {
	case sym.And:
		return !slices.ContainsFunc(c.Args, func(arg *sym.Cond) bool { return !at.holds(arg) })
	case sym.Or:
		return slices.ContainsFunc(c.Args, at.holds)
	case sym.GE:
		return v >= 0
	default:
		return v == 0 == (c.Kind == sym.EQ)
	}
}

// A world has a parameter n and two dimensions, which stay within ±reach.
type world struct {
	*sym.Algebra
	*rand.Rand
	n, i, j *sym.Atom
}

const reach = 4

func newWorld(seed uint64) world {
	g := sym.New(nil)
	return world{g, rand.New(rand.NewPCG(seed, 0)), g.Param(ir.Undef(ir.I64)), g.NewDim(0), g.NewDim(1)}
}

func (w world) linear() sym.Poly {
	p := sym.Const(w.Int64N(9) - 4)
	for _, a := range []*sym.Atom{w.n, w.i, w.j} {
		p = p.AddScaled([]int64{0, 0, 1, -1, 1, -1, 2, -3}[w.IntN(8)], a.Poly())
	}
	return p
}

// expression returns a polynomial and, independently of the algebra, its meaning.
func (w world) expression(depth int) (sym.Poly, func(point) int64) {
	if depth == 0 {
		p := w.linear()
		return p, func(at point) int64 { return at.poly(p) }
	}
	p, x := w.expression(depth - 1)
	q, y := w.expression(0)
	switch d := 2 + w.Int64N(3); w.IntN(7) {
	case 0:
		return w.Min(p, q), func(at point) int64 { return min(x(at), y(at)) }
	case 1:
		return w.Max(p, q), func(at point) int64 { return max(x(at), y(at)) }
	case 2:
		return w.Div(p, d), func(at point) int64 { return (x(at) - (x(at)%d+d)%d) / d }
	case 3:
		test := w.linear()
		return w.Select(w.GE(test), p, q), func(at point) int64 {
			if at.poly(test) >= 0 {
				return x(at)
			}
			return y(at)
		}
	}
	return p.Sub(q), func(at point) int64 { return x(at) - y(at) }
}

func (w world) domain() *sym.Cond {
	c := sym.True
	for _, a := range []*sym.Atom{w.i, w.j} {
		c = w.And(c, w.GE(a.Poly().Plus(reach)), w.LE(a.Poly(), sym.Const(reach)))
	}
	p, _ := w.expression(w.IntN(2))
	q, _ := w.expression(w.IntN(2))
	return w.And(c, w.GE(p), []*sym.Cond{w.GE(q), w.EQ(q), w.Not(w.EQ(q)), w.Or(w.GE(q), w.GE(w.linear()))}[w.IntN(4)])
}

func (w world) points(n int64) []point {
	var all []point
	for i := int64(-reach); i <= reach; i++ {
		for j := int64(-reach); j <= reach; j++ {
			all = append(all, point{w.n: n, w.i: i, w.j: j})
		}
	}
	return all
}

func forWorlds(check func(w world, seed uint64)) {
	for seed := range uint64(200) {
		check(newWorld(seed), seed)
	}
}

func TestExpressionsAndCasesMeanWhatTheySay(t *testing.T) {
	forWorlds(func(w world, seed uint64) {
		p, meaning := w.expression(3)
		cases, shifted := w.Cases(sym.True, p), w.Subst(p, w.i, w.j.Poly().Plus(1))
		for _, at := range w.points(int64(seed%7) - 3) {
			var values []int64
			for _, c := range cases {
				if at.holds(c.Where) {
					values = append(values, at.poly(c.Value))
				}
			}
			require.Equal(t, []int64{meaning(at)}, values, "seed %d", seed)
			require.Equal(t, meaning(point{w.n: at[w.n], w.i: at[w.j] + 1, w.j: at[w.j]}), at.poly(shifted), "seed %d", seed)
		}
	})
}

func TestProjectionsCoverAndAreExactWhenTheySaySo(t *testing.T) {
	exacts := 0
	forWorlds(func(w world, seed uint64) {
		domain := w.domain()
		clauses, exact := w.Project(domain)
		if exact {
			exacts++
		}
		for n := int64(-12); n <= 12; n++ {
			inhabited, claimed := slices.ContainsFunc(w.points(n), func(at point) bool { return at.holds(domain) }), point{w.n: n}.holds(w.Some(clauses))
			require.True(t, claimed == inhabited || claimed && !exact, "seed %d, n = %d", seed, n)
			require.False(t, inhabited && w.Never(domain), "seed %d", seed)
		}
	})
	assert.Greater(t, exacts, 100)
}

func TestBoundsEncloseEveryValue(t *testing.T) {
	forWorlds(func(w world, seed uint64) {
		domain := w.domain()
		p, meaning := w.expression(2)
		product := w.Mul(w.n.Poly(), w.linear()).Add(w.linear())
		b, stretches := w.Bound(domain, p), w.Stretches(domain, p)
		lower, provided, ok := w.Linearize(domain, product)
		require.True(t, ok && b.HasLo && b.HasHi, "seed %d", seed)
		for n := int64(-5); n <= 5; n++ {
			taken := map[int64]bool{}
			for _, at := range slices.DeleteFunc(w.points(n), func(at point) bool { return !at.holds(domain) }) {
				taken[meaning(at)] = true
				require.True(t, at.poly(b.Lo) <= meaning(at) && meaning(at) <= at.poly(b.Hi), "seed %d, n = %d", seed, n)
				require.True(t, !at.holds(provided) || at.poly(lower) <= at.poly(product), "seed %d, n = %d", seed, n)
			}
			at := point{w.n: n}
			for _, s := range stretches {
				for v := at.poly(s.Lo); s.Exact && at.holds(w.All(s.When)) && v <= at.poly(s.Hi); v++ {
					require.True(t, taken[v], "seed %d, n = %d: %d is never taken", seed, n, v)
				}
			}
		}
	})
}

func TestDivideByPolynomial(t *testing.T) {
	w := newWorld(0)
	stride := w.n.Poly().Plus(1)
	row, column := w.Divide(w.Mul(w.i.Poly().Plus(-1), stride).Add(w.j.Poly()), stride)
	assert.True(t, row.Equal(w.i.Poly().Plus(-1)))
	assert.True(t, column.Equal(w.j.Poly()))
}

func TestIntervalsSaturate(t *testing.T) {
	w := newWorld(0)
	assert.Equal(t, interval.Of(1-2*sym.Moderate, 1+2*sym.Moderate), w.n.Poly().Scale(2).Plus(1).Assumed())
	assert.Equal(t, interval.Interval{}, w.Mul(w.n.Poly(), w.n.Poly()).Plus(5).Assumed())
	assert.Equal(t, interval.Interval{}, w.n.Poly().Plus(-5).Known())
}

func TestOverflowFailsTheAlgebra(t *testing.T) {
	for name, overflow := range map[string]func(world){
		"coefficient": func(w world) { w.n.Poly().Scale(1 << 40).Scale(1 << 40) },
		"constant":    func(w world) { w.LE(w.i.Poly(), sym.Const(math.MaxInt64).Plus(1)) },
		"product":     func(w world) { w.Mul(w.n.Poly().Scale(1<<40), w.i.Poly().Scale(1<<40)) },
		"shadow": func(w world) {
			w.Project(w.And(w.LE(w.n.Poly().Scale(1<<40), w.i.Poly()), w.LE(w.i.Poly().Scale(1<<40), w.j.Poly())), w.j)
		},
	} {
		w := newWorld(0)
		overflow(w)
		w.SetBudget(nil)
		assert.ErrorIs(t, w.Err(), num.ErrOverflow, name)
	}
}

// A spent budget must leave no wrong answer behind for the next one.
func TestSpentBudgetIsAnErrorAndCanBeRenewed(t *testing.T) {
	spent := 0
	forWorlds(func(w world, seed uint64) {
		domain, p := w.domain(), w.linear()
		w.SetBudget(budget.New(int64(10 * seed)))
		if w.Bound(domain, p); w.Err() == nil {
			return
		}
		spent++
		require.ErrorIs(t, w.Err(), budget.ErrSpent)
		w.SetBudget(nil)
		b, clauses := w.Bound(domain, p), w.Some(w.Clauses(domain))
		require.NoError(t, w.Err())
		require.True(t, b.HasLo && b.HasHi, "seed %d", seed)
		for _, at := range w.points(1) {
			require.Equal(t, at.holds(domain), at.holds(clauses), "seed %d", seed)
		}
	})
	assert.Greater(t, spent, 20)
}
