package sym

import (
	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/ir"
)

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
	overflowed                    // has a number that does not fit a word

	// FromData are the traits of what depends on the contents of memory.
	FromData = Loaded | Unresolved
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

	algebra *Algebra
	id      int
	size    int // see Poly.Size
}

func byNumber(a, b *Atom) int { return a.id - b.id }

// isVariable reports whether the atom has no parts.
func (a *Atom) isVariable() bool { return a.Kind < Load }

// Varies reports whether the atom may change while the region runs.
func (a *Atom) Varies() bool { return a.Traits&Varying != 0 }

// Any reports whether test holds for the atom or one inside it.
func (a *Atom) Any(test func(*Atom) bool) bool {
	if test(a) {
		return true
	}
	if a.isVariable() {
		return false
	}
	for _, f := range a.Factors {
		if f.Any(test) {
			return true
		}
	}
	return a.X.Any(test) || a.Y.Any(test) || a.Of != nil && a.Of.Any(test) || a.Cond != nil && a.Cond.Any(test)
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
