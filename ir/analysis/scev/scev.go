// Package scev describes how integers and pointers evolve in loops, and counts iterations.
//
// It relies on the flags nsw, nuw and inbounds, and on a loop's own tests, to show that arithmetic does
// not wrap, and makes no assumptions. Package scop/detect, which may assume and then check, does not use it.
package scev

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
)

// An Analysis describes the values of one function, on demand. The function must not change
// while it is in use. A value that it cannot see through stands for itself, so the descriptions of
// integers and pointers are never nil.
type Analysis struct {
	layout ir.Layout
	dom    *dom.Tree
	loops  *loops.Forest

	forms  map[ir.Value]form
	chains map[*ir.Instr]*chain
	counts map[*loops.Loop]*Expr
	exprs  map[string]*Expr
	atoms  map[atom]*atom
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
		exprs: map[string]*Expr{}, atoms: map[atom]*atom{},
	}
}

// Signed returns the integer or pointer v read as a signed number, unless v is poison.
func (a *Analysis) Signed(v ir.Value) *Expr {
	a.evaluate(v)
	return a.read(asSigned, v)
}

// Unsigned returns the integer or pointer v read as an unsigned number, unless v is poison.
func (a *Analysis) Unsigned(v ir.Value) *Expr {
	a.evaluate(v)
	return a.read(asUnsigned, v)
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

// Recurrence splits e into start + step·#l, neither of which varies in l. A value that may wrap
// around while l runs is no recurrence.
func (a *Analysis) Recurrence(e *Expr, l *loops.Loop) (start, step *Expr, ok bool) {
	if e == nil {
		return nil, nil, false
	}
	start, step = a.constant(e.constant), a.constant(0)
	for _, t := range e.terms {
		at := slices.IndexFunc(t.atoms, func(x *atom) bool { return x.loop == l })
		if at < 0 {
			start = a.add(start, a.product(t.coef, t.atoms...))
		} else {
			step = a.add(step, a.product(t.coef, slices.Concat(t.atoms[:at], t.atoms[at+1:])...))
		}
	}
	if start.VariesIn(l) || step.VariesIn(l) {
		return nil, nil, false
	}
	return start, step, true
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
		return form{modular: a.constant(0), signed: a.constant(0), base: v}
	}
	e := a.opaque(v)
	return form{modular: e, signed: e}
}

func (a *Analysis) opaque(v ir.Value) *Expr {
	if c, ok := ir.AsInt(v); ok {
		return a.constant(c)
	}
	if c, ok := v.(*ir.Const); ok && c.IsZero() {
		return a.constant(0)
	}
	return a.single(atom{kind: ofValue, value: v, bounds: typeRange(asSigned, a.bits(v))})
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
	if sum := a.add(a.opaque(f.base), f.modular); sum != nil {
		return sum
	}
	return a.opaque(v)
}

// read returns the value of v read as signed or as unsigned.
func (a *Analysis) read(reading atomKind, v ir.Value) *Expr {
	f := a.form(v)
	exact, other := f.signed, f.unsigned
	if reading == asUnsigned {
		exact, other = other, exact
	}
	switch signedRange := typeRange(asSigned, a.bits(v)); {
	case f.base != nil:
	case reading == asUnsigned && other != nil && other.bounds.Low() >= 0:
		return other
	case exact != nil:
		return exact
	case reading == asSigned && other != nil && fits(other.bounds, signedRange):
		return other
	}
	if e := a.wrap(reading, a.bits(v), a.modular(v)); e != nil {
		return e
	}
	return a.wrap(reading, a.bits(v), a.opaque(v))
}
