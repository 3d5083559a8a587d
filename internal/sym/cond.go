package sym

import (
	"encoding/binary"
	"slices"

	"github.com/facet/facet/ir"
)

// CondKind says what a condition tests.
type CondKind uint8

// The kinds of condition.
const (
	And     CondKind = iota // all of Args
	Or                      // some of Args
	GE                      // Poly >= 0
	EQ                      // Poly == 0
	NE                      // Poly != 0
	Data                    // the i1 Value is true
	NotData                 // the i1 Value is false
)

// A Cond is a condition with negations only at its leaves. Equal conditions are identical.
// Args keep their order, since a later one may be meaningful only if the earlier ones left it to decide.
type Cond struct {
	Kind   CondKind
	Traits Traits
	Poly   Poly
	Value  ir.Value
	Args   []*Cond

	id, size int
	not      *Cond
	clauses  []Clause // see Clauses
	split    bool
}

// True is the empty conjunction, and False the empty disjunction.
var (
	True  = &Cond{Kind: And, id: 1}
	False = &Cond{Kind: Or, id: 2}
)

// Bool returns True or False.
func Bool(holds bool) *Cond {
	if holds {
		return True
	}
	return False
}

// Conjuncts lists the conditions that must all hold.
func (c *Cond) Conjuncts() []*Cond {
	if c.Kind == And {
		return c.Args
	}
	return []*Cond{c}
}

// Includes reports whether each conjunct of d is one of c.
func (c *Cond) Includes(d *Cond) bool {
	have := c.Conjuncts()
	return !slices.ContainsFunc(d.Conjuncts(), func(part *Cond) bool { return !slices.Contains(have, part) })
}

// Any reports whether test holds for some atom of c, at any depth.
func (c *Cond) Any(test func(*Atom) bool) bool {
	for _, arg := range c.Args {
		if arg.Any(test) {
			return true
		}
	}
	return c.Poly.Any(test)
}

// Involves reports whether the atom occurs in c.
func (c *Cond) Involves(a *Atom) bool { return c.Any(func(b *Atom) bool { return a == b }) }

func (g *Algebra) internCond(c Cond) *Cond {
	g.Charge(10)
	var room [64]byte
	key := c.Poly.appendKey(append(room[:0], byte(c.Kind)))
	c.Traits = c.Poly.Traits()
	c.size = c.Poly.Size()
	for _, arg := range c.Args {
		c.size += 1 + arg.size
		key = binary.AppendUvarint(key, uint64(arg.id))
		c.Traits = c.Traits | arg.Traits
	}
	if old := g.conds[string(key)]; old != nil {
		return old
	}
	g.admit(c.size, c.Traits)
	g.count++
	made := c
	made.id = g.count
	g.conds[string(key)] = &made
	return &made
}

// GE returns the condition p >= 0.
func (g *Algebra) GE(p Poly) *Cond {
	if known := p.Known(); known.Low() >= 0 || known.High() < 0 {
		return Bool(known.Low() >= 0)
	}
	return g.internCond(Cond{Kind: GE, Poly: p.Shrink(p.Content())})
}

// LE returns the condition p <= q.
func (g *Algebra) LE(p, q Poly) *Cond { return g.GE(q.Sub(p)) }

// EQ returns the condition p == 0.
func (g *Algebra) EQ(p Poly) *Cond {
	switch known := p.Known(); {
	case known.Low() >= 0:
		return g.GE(p.Neg())
	case known.High() <= 0:
		return g.GE(p)
	case p.Const%p.Content() != 0:
		return False
	case p.Terms[0].Coef < 0:
		p = p.Neg()
	}
	return g.internCond(Cond{Kind: EQ, Poly: p.Shrink(p.Content())})
}

// Data returns the condition that an i1, of which nothing is known, is true.
func (g *Algebra) Data(v ir.Value) *Cond {
	c := g.data[v]
	if c == nil {
		g.count += 2
		c = &Cond{Kind: Data, Value: v, Traits: OnData | Varying, id: g.count - 1}
		c.not = &Cond{Kind: NotData, Value: v, Traits: OnData | Varying, id: g.count, not: c}
		g.data[v] = c
	}
	return c
}

// Not returns the opposite of c.
func (g *Algebra) Not(c *Cond) *Cond {
	if c == True || c == False {
		return Bool(c == False)
	}
	if c.not != nil {
		return c.not
	}
	switch c.Kind {
	case GE:
		c.not = g.GE(c.Poly.Neg().Plus(-1))
	case EQ, NE:
		c.not = g.internCond(Cond{Kind: EQ + NE - c.Kind, Poly: c.Poly})
	default:
		args := make([]*Cond, len(c.Args))
		for i, arg := range c.Args {
			args[i] = g.Not(arg)
		}
		c.not = g.join(And+Or-c.Kind, args)
	}
	return c.not
}

// And returns the conjunction of some conditions.
func (g *Algebra) And(args ...*Cond) *Cond { return g.join(And, args) }

// Or returns the disjunction of some conditions.
func (g *Algebra) Or(args ...*Cond) *Cond { return g.join(Or, args) }

func (g *Algebra) join(kind CondKind, args []*Cond) *Cond {
	decisive := Bool(kind == Or)
	var flat []*Cond
	for i, arg := range args {
		parts := args[i : i+1]
		if arg.Kind == kind {
			parts = arg.Args
		}
		for _, part := range parts {
			g.Charge(1 + len(flat)/4)
			if part == decisive || part.Kind > Or && slices.Contains(flat, g.Not(part)) {
				return decisive
			}
			if !slices.Contains(flat, part) {
				flat = append(flat, part)
			}
		}
	}
	switch len(flat) {
	case 0:
		return Bool(kind == And)
	case 1:
		return flat[0]
	}
	return g.internCond(Cond{Kind: kind, Args: flat})
}

// Rewrite replaces each leaf of c.
func (g *Algebra) Rewrite(c *Cond, leaf func(*Cond) *Cond) *Cond {
	if c.Kind > Or {
		return leaf(c)
	}
	args := make([]*Cond, len(c.Args))
	for i, arg := range c.Args {
		args[i] = g.Rewrite(arg, leaf)
	}
	return g.join(c.Kind, args)
}

// Relax returns what c says without its tests on data, which holds wherever c does.
func (g *Algebra) Relax(c *Cond) *Cond {
	if c.Traits&OnData == 0 {
		return c
	}
	return g.Rewrite(c, func(leaf *Cond) *Cond {
		if leaf.Traits&OnData != 0 {
			return True
		}
		return leaf
	})
}

// SubstCond replaces an atom with a polynomial throughout c.
func (g *Algebra) SubstCond(c *Cond, a *Atom, with Poly) *Cond {
	return g.Rewrite(c, func(leaf *Cond) *Cond {
		if !leaf.Poly.Involves(a) {
			return leaf
		}
		return g.compare(leaf.Kind, g.Subst(leaf.Poly, a, with))
	})
}

func (g *Algebra) compare(kind CondKind, p Poly) *Cond {
	switch kind {
	case GE:
		return g.GE(p)
	case EQ:
		return g.EQ(p)
	}
	return g.Not(g.EQ(p))
}
