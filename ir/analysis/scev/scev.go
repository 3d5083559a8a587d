// Package scev describes how integers and pointers evolve in loops, and counts iterations.
package scev

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// An Analysis describes the values of one function, on demand. The function must not change
// while it is in use. A value that it cannot see through is a Value atom, so the descriptions of
// integers and pointers are never nil.
type Analysis struct {
	layout ir.Layout
	dom    *dom.Tree
	loops  *loops.Forest

	forms  map[ir.Value]form
	chains map[*ir.Instr]*chain
	counts map[*loops.Loop]*Expr
	exprs  map[string]*Expr
	atoms  map[Atom]*Atom
	key    []byte
}

// A form describes one value. An integer is congruent to modular, and its two readings are equal
// to signed and unsigned, which are nil where wrapping modular is the best that is known.
//
// A pointer lies modular bytes past base; signed is the same offset if it is known not to wrap.
type form struct {
	modular, signed, unsigned *Expr
	base                      ir.Value
}

// New returns the analysis of f, whose dominator tree and loops are given.
func New(f *ir.Func, d *dom.Tree, forest *loops.Forest) *Analysis {
	return &Analysis{
		layout: f.Module().Layout, dom: d, loops: forest,
		forms: map[ir.Value]form{}, chains: map[*ir.Instr]*chain{}, counts: map[*loops.Loop]*Expr{},
		exprs: map[string]*Expr{}, atoms: map[Atom]*Atom{},
	}
}

// Signed returns the value of v read as a signed number, unless v is poison.
func (a *Analysis) Signed(v ir.Value) *Expr {
	a.evaluate(v)
	return a.read(Signed, v)
}

// Unsigned returns the value of v read as an unsigned number, unless v is poison.
func (a *Analysis) Unsigned(v ir.Value) *Expr {
	a.evaluate(v)
	return a.read(Unsigned, v)
}

// Modular returns an expression that is congruent to v modulo 2^bits.
func (a *Analysis) Modular(v ir.Value) *Expr {
	a.evaluate(v)
	return a.modular(v)
}

// An Address is a pointer seen as a number of bytes past another.
type Address struct {
	Base   ir.Value
	Offset *Expr
	Exact  bool // Offset does not wrap; otherwise it is right modulo the size of the address space
}

// Pointer returns the address that p holds.
func (a *Analysis) Pointer(p ir.Value) Address {
	a.evaluate(p)
	f := a.form(p)
	return Address{f.base, f.modular, f.signed != nil && f.signed == f.modular}
}

// A Relation compares two integers.
type Relation uint8

// The relations.
const (
	Eq Relation = iota
	Ne
	Lt
	Le
	Gt
	Ge
)

// Compare restates a comparison of integers or pointers as x rel y over the mathematical integers.
func (a *Analysis) Compare(cmp *ir.Instr) (rel Relation, x, y *Expr) {
	return a.compare(cmp.Pred, cmp.Arg(0), cmp.Arg(1))
}

func (a *Analysis) compare(pred ir.Pred, p, q ir.Value) (rel Relation, x, y *Expr) {
	rel = [...]Relation{ir.EQ: Eq, ir.NE: Ne, ir.ULT: Lt, ir.SLT: Lt, ir.ULE: Le, ir.SLE: Le,
		ir.UGT: Gt, ir.SGT: Gt, ir.UGE: Ge, ir.SGE: Ge}[pred]
	if p.Type().IsPtr() && !pred.IsSigned() {
		if from, to := a.Pointer(p), a.Pointer(q); from.Base == to.Base && a.form(p).signed != nil && a.form(q).signed != nil {
			return rel, a.form(p).signed, a.form(q).signed
		}
	}
	x, y = a.Signed(p), a.Signed(q)
	if pred.IsSigned() {
		return rel, x, y
	}
	if ux, uy := a.Unsigned(p), a.Unsigned(q); pred.IsUnsigned() || ux.wraps+uy.wraps < x.wraps+y.wraps {
		return rel, ux, uy
	}
	return rel, x, y
}

// evaluate describes v after the values that it depends on, without recursion. A value that is
// met again while it waits for its operands counts as opaque there.
func (a *Analysis) evaluate(v ir.Value) {
	type frame struct {
		in   *ir.Instr
		rest []ir.Value
	}
	var stack []frame
	push := func(v ir.Value) {
		if in, ok := v.(*ir.Instr); ok && in.Block() != nil && a.dom.Reachable(in.Block()) && a.models(in) {
			if _, seen := a.forms[v]; !seen {
				a.forms[v] = form{}
				stack = append(stack, frame{in, a.operands(in)})
			}
		}
	}
	for push(v); len(stack) > 0; {
		if top := &stack[len(stack)-1]; len(top.rest) > 0 {
			next := top.rest[0]
			top.rest = top.rest[1:]
			push(next)
		} else {
			a.forms[top.in] = a.describe(top.in)
			stack = stack[:len(stack)-1]
		}
	}
}

// form returns what is known of v so far.
func (a *Analysis) form(v ir.Value) form {
	if f := a.forms[v]; f.modular != nil {
		return f
	}
	if c, ok := v.(*ir.Const); ok && c.Op() == ir.OpGEP && c.Type().IsPtr() {
		if f := a.address(c.Elems(), c.ElemType(), c.Flags()); f.modular != nil {
			return f
		}
	}
	if v.Type().IsPtr() {
		return form{modular: a.Const(0), signed: a.Const(0), base: v}
	}
	e := a.opaque(v)
	return form{modular: e, signed: e}
}

func (a *Analysis) opaque(v ir.Value) *Expr {
	if c, ok := ir.AsInt(v); ok {
		return a.Const(c)
	}
	if c, ok := v.(*ir.Const); ok && c.IsZero() {
		return a.Const(0)
	}
	return a.single(Atom{Kind: Value, Value: v, bounds: typeRange(Signed, a.bits(v))})
}

func (a *Analysis) bits(v ir.Value) int {
	if v.Type().IsPtr() {
		return 8 * int(a.layout.SizeOf(v.Type()))
	}
	return v.Type().Bits()
}

func (a *Analysis) modular(v ir.Value) *Expr {
	f := a.form(v)
	if f.base == nil {
		return f.modular
	}
	if sum := a.Add(a.opaque(f.base), f.modular); sum != nil {
		return sum
	}
	return a.opaque(v)
}

// read returns the Signed or Unsigned reading of v.
func (a *Analysis) read(reading Kind, v ir.Value) *Expr {
	f := a.form(v)
	exact, other := f.signed, f.unsigned
	if reading == Unsigned {
		exact, other = other, exact
	}
	switch signedRange := typeRange(Signed, a.bits(v)); {
	case f.base != nil:
	case reading == Unsigned && other != nil && other.bounds.lo >= 0:
		return other
	case exact != nil:
		return exact
	case reading == Signed && other != nil && other.bounds.within(signedRange):
		return other
	}
	if e := a.wrap(reading, a.bits(v), a.modular(v)); e != nil {
		return e
	}
	return a.wrap(reading, a.bits(v), a.opaque(v))
}
