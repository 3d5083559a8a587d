package sym

import (
	"slices"
)

// maxClauses bounds the pieces of a condition or an expression.
const maxClauses = 64

// A Clause is a conjunction of inequalities, each polynomial being at least zero. No two of
// them are parallel, and an equality is a pair.
type Clause []Poly

// with adds an inequality, and reports false on a plain contradiction. It may overwrite c.
func (c Clause) with(p Poly) (Clause, bool) {
	if p.IsConst() {
		return c, p.Const >= 0
	}
	p = p.Shrink(p.Content())
	twin := -1
	for i, q := range c {
		if p.Parallel(q) {
			twin = i
		} else if p.opposes(q) && p.Const < -q.Const {
			return c, false
		}
	}
	if twin < 0 {
		return append(c, p), true
	}
	c[twin].Const = min(c[twin].Const, p.Const)
	return c, true
}

// and returns the conjunction of two clauses, or false if they plainly contradict each other.
func (c Clause) and(d Clause) (Clause, bool) {
	both := append(make(Clause, 0, len(c)+len(d)), c...)
	for _, p := range d {
		var ok bool
		if both, ok = both.with(p); !ok {
			return nil, false
		}
	}
	return both, true
}

// Implies reports whether each inequality of d is plainly implied by one of c.
func (c Clause) Implies(d Clause) bool {
	for _, q := range d {
		if !slices.ContainsFunc(c, func(p Poly) bool { return p.Const <= q.Const && p.Parallel(q) }) {
			return false
		}
	}
	return true
}

// Any reports whether test holds for some atom of c, at any depth.
func (c Clause) Any(test func(*Atom) bool) bool {
	return slices.ContainsFunc(c, func(p Poly) bool { return p.Any(test) })
}

// All returns a clause as a condition.
func (g *Algebra) All(c Clause) *Cond {
	parts := make([]*Cond, len(c))
	for i, p := range c {
		parts[i] = g.GE(p)
	}
	return g.And(parts...)
}

// Some returns a disjunction of clauses as a condition.
func (g *Algebra) Some(clauses []Clause) *Cond {
	parts := make([]*Cond, len(clauses))
	for i, c := range clauses {
		parts[i] = g.All(c)
	}
	return g.Or(parts...)
}

// Union adds a clause to a disjunction, dropping those that plainly add nothing.
func Union(clauses []Clause, c Clause) []Clause {
	if slices.ContainsFunc(clauses, c.Implies) {
		return clauses
	}
	return append(slices.DeleteFunc(clauses, func(old Clause) bool { return old.Implies(c) }), c)
}

// Clauses returns c as a disjunction of clauses, which may overlap and have no piecewise atoms.
// Tests on data count as true. The result must not be changed.
func (g *Algebra) Clauses(c *Cond) []Clause {
	switch c {
	case True:
		return []Clause{nil}
	case False:
		return nil
	}
	if !c.split && g.Err() == nil {
		c.clauses = g.splitCond(c)
		c.split = g.Err() == nil
	}
	if !c.split {
		return []Clause{nil}
	}
	return c.clauses
}

func (g *Algebra) splitCond(c *Cond) []Clause {
	switch c.Kind {
	case And:
		return g.splitAnd(c.Args)
	case Or:
		var all []Clause
		for _, arg := range c.Args {
			for _, clause := range g.Clauses(arg) {
				all = Union(all, clause)
			}
		}
		return all
	case GE:
		if c.Traits&Piecewise != 0 {
			if unfolded := g.unfold(c.Poly); unfolded != nil {
				return g.Clauses(unfolded)
			}
		}
		return []Clause{{c.Poly}}
	case EQ:
		return g.splitAnd([]*Cond{g.GE(c.Poly), g.GE(c.Poly.Neg())})
	case NE:
		return g.Clauses(g.Or(g.GE(c.Poly.Neg().Plus(-1)), g.GE(c.Poly.Plus(-1))))
	}
	return []Clause{nil}
}

func (g *Algebra) splitAnd(args []*Cond) []Clause {
	product := []Clause{nil}
	// The convex parts come first, so that they prune the others early.
	for _, convex := range [...]bool{true, false} {
		for _, arg := range args {
			if choices := g.Clauses(arg); (len(choices) <= 1) == convex {
				product = g.distribute(product, choices)
			}
		}
	}
	return product
}

func (g *Algebra) distribute(left, right []Clause) []Clause {
	var product []Clause
	for _, x := range left {
		for _, y := range right {
			if g.Spend(5+len(x)*len(y)) != nil {
				return nil
			}
			if both, ok := x.and(y); ok && (len(right) == 1 || !g.IsEmpty(both)) {
				product = Union(product, both)
			}
		}
		if len(product) > maxClauses {
			g.solver.Check(ErrTooComplex)
		}
	}
	return product
}

// choice finds a varying Min, Max or Select in p, outside any Load.
func choice(p Poly) *Atom {
	for _, t := range p.Terms {
		for _, a := range t.Atom.Factorize() {
			switch {
			case a.Traits&Piecewise == 0 || a.Kind == Load:
			case a.Kind == Min || a.Kind == Max || a.Kind == Select:
				return a
			default:
				if inner := choice(a.X); inner != nil {
					return inner
				}
			}
		}
	}
	return nil
}

// first returns the condition under which a Min, Max or Select is its X.
func (g *Algebra) first(a *Atom) *Cond {
	switch a.Kind {
	case Min:
		return g.LE(a.X, a.Y)
	case Max:
		return g.LE(a.Y, a.X)
	}
	return a.Cond
}

// unfold restates p >= 0 without one of its piecewise atoms, or returns nil if it has none.
func (g *Algebra) unfold(p Poly) *Cond {
	a := choice(p)
	if a == nil {
		return nil
	}
	x := g.GE(g.Subst(p, a, a.X))
	y := g.GE(g.Subst(p, a, a.Y))
	switch {
	case a.Kind == Select || !p.LinearIn(a):
		return g.Or(g.And(g.first(a), x), g.And(g.Not(g.first(a)), y))
	case (a.Kind == Min) == (p.Coef(a) > 0):
		return g.And(x, y)
	}
	return g.Or(x, y)
}

// A Case is the value of a piecewise expression where a condition holds.
type Case struct {
	Where *Cond
	Value Poly
}

// Cases splits p into disjoint pieces, leaving out those that do not meet the domain.
func (g *Algebra) Cases(domain *Cond, p Poly) []Case {
	if p.Traits()&Piecewise == 0 {
		return []Case{{True, p}}
	}
	var done []Case
	for todo := []Case{{True, p}}; len(todo) > 0; {
		next := todo[0]
		todo = todo[1:]
		a := choice(next.Value)
		if a == nil {
			done = append(done, next)
			continue
		}
		var sides []Case
		for _, side := range []Case{{g.first(a), a.X}, {g.Not(g.first(a)), a.Y}} {
			if where := g.And(next.Where, side.Where); !g.Never(g.And(domain, where)) {
				sides = append(sides, Case{where, g.Subst(next.Value, a, side.Value)})
			}
		}
		if len(sides) == 1 {
			sides[0].Where = next.Where
		}
		todo = append(todo, sides...)
		if len(todo)+len(done) > maxClauses {
			g.solver.Check(ErrTooComplex)
		}
		if g.Err() != nil {
			return []Case{{True, p}}
		}
	}
	return done
}

// Never reports whether c was proved to hold nowhere.
func (g *Algebra) Never(c *Cond) bool {
	return !slices.ContainsFunc(g.Clauses(c), func(clause Clause) bool { return !g.IsEmpty(clause) })
}
