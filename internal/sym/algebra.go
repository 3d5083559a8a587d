// Package sym is the symbolic arithmetic with which a region is described before it becomes
// integer sets: polynomials, and conditions on them.
//
// Unlike integer sets it allows products, such as a row number times a stride, and its results
// are expressions that a run-time check can evaluate as they are. Whatever is not linear is an
// atom: n·i + floor(j/2) + 1 is the sum of two atoms and a constant. Questions about conditions go
// to the constraint kernel, with a variable for each atom.
package sym

import (
	"encoding/binary"
	"errors"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/poly"
	"github.com/facet/facet/ir"
)

// ErrTooComplex reports that a formula outgrew its limit.
var ErrTooComplex = errors.New("the conditions are too complex")

// An Algebra makes the atoms and conditions of one region.
//
// It fails when its budget is spent, a formula outgrows a limit or a coefficient outgrows a word.
// Errors as results would drown the algebra, so it keeps the first, and its user asks Err before
// relying on anything. In the meantime it stops searching: it proves nothing, bounds nothing, and
// takes every condition for one clause that always holds.
type Algebra struct {
	solver  poly.Solver
	count   int // of atoms and conditions, which are numbered together
	params  map[ir.Value]*Atom
	loads   map[loadKind]int64
	atoms   map[string]*Atom
	conds   map[string]*Cond
	data    map[ir.Value]*Cond
	indices []*Atom
	bounds  map[boundsKey]Bounds
	strides []Poly // see NoteStride
}

// New returns an empty algebra that charges b for its work.
func New(b *budget.Budget) *Algebra {
	return &Algebra{
		solver: poly.Solver{Budget: b},
		count:  False.id,
		params: map[ir.Value]*Atom{},
		loads:  map[loadKind]int64{},
		atoms:  map[string]*Atom{},
		conds:  map[string]*Cond{},
		data:   map[ir.Value]*Cond{},
		bounds: map[boundsKey]Bounds{},
	}
}

// SetBudget charges further work to b. If the last budget was spent, that is forgotten.
func (g *Algebra) SetBudget(b *budget.Budget) {
	g.solver.Budget = b
	if errors.Is(g.solver.Err, budget.ErrSpent) {
		g.solver.Err = nil
	}
}

// Err returns the reason why g has failed, or nil.
func (g *Algebra) Err() error { return g.solver.Err }

// Spend charges the budget, and returns Err.
func (g *Algebra) Spend(steps int) error {
	g.solver.Spend(steps)
	return g.Err()
}

// Charge pays for work that goes on even if g has failed.
func (g *Algebra) Charge(steps int) { g.solver.Spend(steps) }

// maxSize bounds an atom or condition, written out as a tree. They share their parts, so each
// operation can double that size, and with it the cost of every walk.
const maxSize = 1 << 16

// admit pays for a new atom or condition, and fails if it is out of bounds.
func (g *Algebra) admit(size int, traits Traits) {
	g.Charge(size / 8)
	switch {
	case size > maxSize:
		g.solver.Check(ErrTooComplex)
	case traits&overflowed != 0:
		g.solver.Check(num.ErrOverflow)
	}
}

func (g *Algebra) number(a Atom) *Atom {
	g.count++
	a.id = g.count
	a.algebra = g
	return &a
}

// intern returns the one atom that is equal to a.
func (g *Algebra) intern(a Atom) *Atom {
	g.Charge(10)
	var room [64]byte
	key := binary.AppendVarint(append(room[:0], byte(a.Kind)), a.Den)
	key = a.Y.appendKey(a.X.appendKey(key))
	a.Traits |= a.X.Traits() | a.Y.Traits()
	for _, f := range a.Factors {
		key = binary.AppendUvarint(key, uint64(f.id))
		a.Traits = a.Traits | f.Traits
	}
	if a.Of != nil {
		key = binary.AppendUvarint(key, uint64(a.Of.id))
		a.Traits = a.Traits | a.Of.Traits
	}
	if a.Cond != nil {
		key = binary.AppendUvarint(key, uint64(a.Cond.id))
		a.Traits = a.Traits | a.Cond.Traits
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
	g.admit(a.size, a.Traits)
	made := g.number(a)
	g.atoms[string(key)] = made
	return made
}
