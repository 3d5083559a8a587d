// Package sym is the symbolic arithmetic with which a region is described before it becomes
// integer sets: polynomials, conditions on them, and projections of those conditions.
//
// Unlike integer sets it allows products, such as a row number times a stride, and its results
// are expressions that a run-time check can evaluate as they are.
//
// Every addition may overflow, so errors as results would drown the algebra. It gives up through
// package bail instead, and its users defer bail.Catch.
package sym

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/ir"
)

// ErrTooComplex reports that a formula outgrew its limit.
var ErrTooComplex = errors.New("the conditions are too complex")

// Kind says what an atom stands for.
type Kind uint8

// The kinds of atom.
const (
	Param    Kind = iota // Value, an integer or pointer that is fixed while the region runs
	Dim                  // the dimension of a loop, Depth loops deep
	Index                // the index of the run-time check's loop number Depth
	Unknown              // a variable of no fixed meaning
	Load                 // the Type stored X bytes from the pointer Of
	Product              // of Factors
	Div                  // X/Den, rounded down
	Quotient             // X/max(Y, 1), rounded down
	Min                  // of X and Y
	Max                  // of X and Y
	Select               // X if Cond, else Y
	Distance             // the bytes from the pointer Factors[1] to the pointer Factors[0]
)

// Traits summarize what an atom contains.
type Traits uint8

// The traits.
const (
	Varying    Traits = 1 << iota // may change while the region runs
	Piecewise                     // has a varying Min, Max or Select
	Nonlinear                     // has a varying Product or Quotient
	Loaded                        // has a Load
	Unresolved                    // has an Unknown
	OnData                        // of a condition: tests a value that is not modelled

	// NotAffine are the traits that integer sets cannot express.
	NotAffine = Nonlinear | Loaded | Unresolved | OnData
)

// An Atom is a variable or an operation that is not linear. Equal atoms are identical.
type Atom struct {
	Kind     Kind
	Traits   Traits
	Unsigned bool // a Param or Load is read as unsigned
	Depth    int
	Value    ir.Value
	Type     ir.Type
	Of       *Atom
	Factors  []*Atom
	X, Y     Poly
	Den      int64
	Cond     *Cond
	// Known bounds the atom whatever the parameters; Assumed does so for moderate parameters.
	Known, Assumed interval.Interval
	id, size       int
}

// Varies reports whether the atom may change while the region runs.
func (a *Atom) Varies() bool { return a.Traits&Varying != 0 }

// Any reports whether test holds for the atom or one inside it.
func (a *Atom) Any(test func(*Atom) bool) bool {
	if test(a) {
		return true
	}
	if a.Kind < Load {
		return false
	}
	for _, f := range a.Factors {
		if f.Any(test) {
			return true
		}
	}
	return a.X.Any(test) || a.Y.Any(test) || a.Of != nil && a.Of.Any(test) || a.Cond != nil && a.Cond.Any(test)
}

// An Algebra makes the atoms and conditions of one region.
type Algebra struct {
	// Budget is charged for all work. Once it is spent the algebra gives up.
	Budget *budget.Budget

	count   int
	params  map[ir.Value]*Atom
	loads   map[loadKind]int64
	atoms   map[string]*Atom
	conds   map[string]*Cond
	data    map[ir.Value]*Cond
	indices []*Atom
	bounds  map[boundsKey]Bounds
}

// New returns an empty algebra.
func New(b *budget.Budget) *Algebra {
	return &Algebra{
		Budget: b, count: 2,
		params: map[ir.Value]*Atom{}, atoms: map[string]*Atom{}, conds: map[string]*Cond{},
		loads: map[loadKind]int64{}, data: map[ir.Value]*Cond{}, bounds: map[boundsKey]Bounds{},
	}
}

// Spend charges the budget.
func (g *Algebra) Spend(steps int) { bail.Out(g.Budget.Spend(steps)) }

func (g *Algebra) number(a Atom) *Atom {
	g.count++
	a.id = g.count
	return &a
}

// Param returns the atom of a fixed value. Integers narrower than 32 bits read as unsigned.
func (g *Algebra) Param(v ir.Value) *Atom {
	a := g.params[v]
	if a == nil {
		a = g.number(Atom{Kind: Param, Value: v})
		a.setType(v.Type())
		a.Assumed = a.Known.Meet(interval.Of(-Moderate, Moderate))
		g.params[v] = a
	}
	return a
}

func (a *Atom) setType(t ir.Type) {
	a.Type = t
	if t.IsInt() {
		a.Unsigned = t.Bits() < 32
		a.Known = TypeRange(t.Bits(), a.Unsigned)
	}
	a.Assumed = a.Known
}

// NewDim returns the dimension of a new loop that has depth loops around it.
func (g *Algebra) NewDim(depth int) *Atom {
	return g.number(Atom{Kind: Dim, Depth: depth, Traits: Varying})
}

// NewUnknown returns a fresh variable.
func (g *Algebra) NewUnknown() *Atom {
	return g.number(Atom{Kind: Unknown, Traits: Varying | Unresolved})
}

// Index returns the index of the run-time check's loop number k.
func (g *Algebra) Index(k int) *Atom {
	for len(g.indices) <= k {
		g.indices = append(g.indices,
			g.number(Atom{Kind: Index, Depth: len(g.indices), Traits: Varying}))
	}
	return g.indices[k]
}

// Load returns the integer or pointer of type t that is stored at an offset from base.
func (g *Algebra) Load(base *Atom, offset Poly, t ir.Type) *Atom {
	return g.LoadBy(nil, base, offset, t)
}

// LoadBy is Load for what one instruction reads, which another may not find there after a store.
func (g *Algebra) LoadBy(reader ir.Value, base *Atom, offset Poly, t ir.Type) *Atom {
	key := loadKind{reader, t}
	if g.loads[key] == 0 {
		g.loads[key] = int64(len(g.loads) + 1)
	}
	a := Atom{Kind: Load, Value: reader, Of: base, X: offset, Den: g.loads[key], Traits: Varying | Loaded}
	a.setType(t)
	return g.intern(a)
}

type loadKind struct {
	reader ir.Value
	typ    ir.Type
}

// Distance returns the pointer p minus the pointer q, in bytes.
func (g *Algebra) Distance(p, q *Atom) Poly {
	switch {
	case p == q:
		return Poly{}
	case p.id < q.id:
		return g.Distance(q, p).Neg()
	}
	return g.intern(Atom{Kind: Distance, Factors: []*Atom{p, q}}).Poly()
}

// maxSize bounds an atom or condition, written out as a tree. They share their parts, so each
// operation can double that size, and with it the cost of every walk.
const maxSize = 1 << 16

func (g *Algebra) admit(size int) {
	if g.Spend(size / 8); size > maxSize {
		bail.Out(ErrTooComplex)
	}
}

func (g *Algebra) intern(a Atom) *Atom {
	g.Spend(10)
	var room [64]byte
	key := binary.AppendVarint(append(room[:0], byte(a.Kind)), a.Den)
	key = a.Y.appendKey(a.X.appendKey(key))
	a.Traits |= a.X.Traits() | a.Y.Traits()
	for _, f := range a.Factors {
		key, a.Traits = binary.AppendUvarint(key, uint64(f.id)), a.Traits|f.Traits
	}
	if a.Of != nil {
		key, a.Traits = binary.AppendUvarint(key, uint64(a.Of.id)), a.Traits|a.Of.Traits
	}
	if a.Cond != nil {
		key, a.Traits = binary.AppendUvarint(key, uint64(a.Cond.id)), a.Traits|a.Cond.Traits
	}
	if old := g.atoms[string(key)]; old != nil {
		return old
	}
	if a.Varies() {
		switch a.Kind {
		case Min, Max, Select:
			a.Traits |= Piecewise
		case Product, Quotient:
			a.Traits |= Nonlinear
		}
	}
	a.size = a.X.Size() + a.Y.Size()
	for _, f := range a.Factors {
		a.size += 1 + f.size
	}
	if a.Of != nil {
		a.size += 1 + a.Of.size
	}
	if a.Cond != nil {
		a.size += a.Cond.size
	}
	g.admit(a.size)
	made := g.number(a)
	g.atoms[string(key)] = made
	return made
}

// Factorize lists the factors of a product, or else the atom itself.
func (a *Atom) Factorize() []*Atom {
	if a.Kind == Product {
		return a.Factors
	}
	return []*Atom{a}
}

// Monomial returns the product of atoms that are not themselves products.
func (g *Algebra) Monomial(factors []*Atom) Poly {
	switch len(factors) {
	case 0:
		return Const(1)
	case 1:
		return factors[0].Poly()
	}
	factors = slices.Clone(factors)
	slices.SortFunc(factors, func(a, b *Atom) int { return a.id - b.id })
	return g.intern(Atom{Kind: Product, Factors: factors}).Poly()
}

// Mul returns p*q.
func (g *Algebra) Mul(p, q Poly) Poly {
	product := q.Scale(p.Const).AddScaled(q.Const, Poly{Terms: p.Terms})
	for _, s := range p.Terms {
		for _, t := range q.Terms {
			product = product.AddScaled(bail.Mul(s.Coef, t.Coef), g.Monomial(slices.Concat(s.Atom.Factorize(), t.Atom.Factorize())))
		}
	}
	return product
}

// Div returns p/d rounded down, for a positive d.
func (g *Algebra) Div(p Poly, d int64) Poly {
	common := num.GCD(p.Content(), d)
	p, d = p.Shrink(common), d/common
	whole, part := p.Split(func(a *Atom) bool { return p.Coef(a)%d == 0 })
	whole.Const = part.Const
	whole = whole.Shrink(d)
	if part.IsConst() {
		return whole
	}
	part.Const -= whole.Const * d
	return whole.Add(g.intern(Atom{Kind: Div, X: part, Den: d}).Poly())
}

// Mod returns the remainder of Div.
func (g *Algebra) Mod(p Poly, d int64) Poly { return p.AddScaled(-d, g.Div(p, d)) }

// Quotient returns p/q rounded down, taking q to be at least one.
func (g *Algebra) Quotient(p, q Poly) Poly {
	if q.IsConst() {
		return g.Div(p, max(q.Const, 1))
	}
	return g.intern(Atom{Kind: Quotient, X: p, Y: q}).Poly()
}

// Min returns the least of some polynomials.
func (g *Algebra) Min(list ...Poly) Poly { return g.extreme(Min, list) }

// Max returns the greatest of some polynomials.
func (g *Algebra) Max(list ...Poly) Poly { return g.extreme(Max, list) }

func (g *Algebra) extreme(kind Kind, list []Poly) Poly {
	if len(list) == 1 {
		return list[0]
	}
	var kept []Poly
	var consider func(p Poly)
	consider = func(p Poly) {
		if len(p.Terms) == 1 && p.Terms[0].Coef == 1 && p.Terms[0].Atom.Kind == kind {
			consider(p.Terms[0].Atom.X.Plus(p.Const))
			consider(p.Terms[0].Atom.Y.Plus(p.Const))
			return
		}
		switch i := slices.IndexFunc(kept, p.Parallel); {
		case i < 0:
			kept = append(kept, p)
		case (p.Const < kept[i].Const) == (kind == Min):
			kept[i] = p
		}
	}
	for _, p := range list {
		consider(p)
	}
	best := kept[0]
	for _, p := range kept[1:] {
		best = g.intern(Atom{Kind: kind, X: best, Y: p}).Poly()
	}
	return best
}

// Select returns x if c holds, and otherwise y.
func (g *Algebra) Select(c *Cond, x, y Poly) Poly {
	gain := x.Sub(y)
	switch {
	case c == True || gain.Is(0):
		return x
	case c == False:
		return y
	case !gain.Varies() && y.Varies():
		// What the two sides share stays outside, where a recurrence can see it.
		return y.Add(g.Select(c, gain, Poly{}))
	case c.Kind == GE && (gain.Equal(c.Poly) || gain.Equal(c.Poly.Plus(1))):
		return g.Max(x, y)
	case c.Kind == GE && (gain.Neg().Equal(c.Poly) || gain.Neg().Equal(c.Poly.Plus(1))):
		return g.Min(x, y)
	}
	// A choice between rows is a stride times a choice between their numbers.
	for _, t := range slices.Concat(x.Terms, y.Terms) {
		if t.Atom.Kind != Product || !t.Atom.Varies() {
			continue
		}
		if a, stride := g.separate(t.Atom); a != nil {
			xRow, xRest := g.Divide(x, stride)
			yRow, yRest := g.Divide(y, stride)
			return g.Mul(stride, g.Select(c, xRow, yRow)).Add(g.Select(c, xRest, yRest))
		}
	}
	return g.intern(Atom{Kind: Select, Cond: c, X: x, Y: y}).Poly()
}

// Subst replaces an atom with a polynomial, at any depth.
func (g *Algebra) Subst(p Poly, a *Atom, with Poly) Poly {
	result := p
	for _, t := range p.Terms {
		if t.Atom.Any(func(b *Atom) bool { return a == b }) {
			result = result.AddScaled(-t.Coef, t.Atom.Poly()).AddScaled(t.Coef, g.substAtom(t.Atom, a, with))
		}
	}
	return result
}

// SubstBase is Subst for a pointer.
func (g *Algebra) SubstBase(base, a *Atom, with Poly) *Atom {
	if base == nil || base.Kind != Load {
		return base
	}
	return g.LoadBy(base.Value, g.SubstBase(base.Of, a, with), g.Subst(base.X, a, with), base.Type)
}

func (g *Algebra) substAtom(in, a *Atom, with Poly) Poly {
	if in == a {
		return with
	}
	switch in.Kind {
	case Load:
		return g.SubstBase(in, a, with).Poly()
	case Distance:
		return g.Distance(g.SubstBase(in.Factors[0], a, with), g.SubstBase(in.Factors[1], a, with))
	}
	x, y := g.Subst(in.X, a, with), g.Subst(in.Y, a, with)
	switch in.Kind {
	case Product:
		product := Const(1)
		for _, f := range in.Factors {
			product = g.Mul(product, g.Subst(f.Poly(), a, with))
		}
		return product
	case Div:
		return g.Div(x, in.Den)
	case Quotient:
		return g.Quotient(x, y)
	case Min, Max:
		return g.extreme(in.Kind, []Poly{x, y})
	case Select:
		return g.Select(g.SubstCond(in.Cond, a, with), x, y)
	}
	return in.Poly()
}
