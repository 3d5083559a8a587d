package selection

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// A Sum is a pointer or an i64, taken apart. All of its arithmetic wraps, as the IR's does.
type Sum struct {
	Terms    []Term // in a fixed order
	Constant int64
}

// A Term is Scale * X * Factor. The factor may be nil, and otherwise does not change in the loop.
type Term struct {
	Scale     int64
	X, Factor ir.Value
}

// valueID numbers a part of a term: an instruction, a parameter or nil.
func valueID(v ir.Value) int {
	if v == nil {
		return -1
	}
	return v.(interface{ ID() int }).ID()
}

// Key returns a text that only equal lists of terms share.
func Key(terms []Term) string {
	var text []byte
	for _, t := range terms {
		text = fmt.Appendln(text, t.Scale, valueID(t.X), valueID(t.Factor))
	}
	return string(text)
}

// plus returns s + scale*other.
func (s Sum) plus(scale int64, other Sum) Sum {
	terms := slices.Clone(s.Terms)
	for _, t := range other.Terms {
		t.Scale *= scale
		if i := slices.IndexFunc(terms, func(u Term) bool { return u.X == t.X && u.Factor == t.Factor }); i >= 0 {
			terms[i].Scale += t.Scale
		} else {
			terms = append(terms, t)
		}
	}
	terms = slices.DeleteFunc(terms, func(t Term) bool { return t.Scale == 0 })
	slices.SortFunc(terms, func(a, b Term) int {
		return cmp.Or(cmp.Compare(valueID(a.X), valueID(b.X)), cmp.Compare(valueID(a.Factor), valueID(b.Factor)))
	})
	return Sum{terms, s.Constant + scale*other.Constant}
}

// times returns s * factor. No term of s has a factor yet, and factor may be nil.
func (s Sum) times(factor ir.Value) Sum {
	if factor == nil {
		return s
	}
	terms := []Term{{Scale: s.Constant, X: factor}}
	for _, t := range s.Terms {
		terms = append(terms, Term{t.Scale, t.X, factor})
	}
	return Sum{}.plus(1, Sum{Terms: terms})
}

func (s Sum) hasFactor() bool {
	return slices.ContainsFunc(s.Terms, func(t Term) bool { return t.Factor != nil })
}

func atom(v ir.Value) Sum {
	if _, isConstant := v.(*ir.Const); isConstant {
		k, _ := ir.AsInt(v) // null and poison count as zero
		return Sum{Constant: k}
	}
	return Sum{Terms: []Term{{Scale: 1, X: v}}}
}

// An Address is a sum whose terms are sorted by how they change in the innermost loop around an access:
//
//	a + 8*(i*n + k + 1)      in the loop over k, is   [a + 8*(i*n)]  +  {8*k}    +  8
//	b + 8*(k*n + index[k])                       is   [b]            +  {8*k*n}  +  8*index[k]
type Address struct {
	// Fixed, in square brackets, does not change. It can be added up once before the loop.
	Fixed []Term
	// Running, in braces, changes by the same amount in each trip. See [Expander.Recurrence].
	Running []Term
	// Rest must be worked out at the access.
	Rest     []Term
	Constant int64
}

// An Expander takes the addresses of one function apart. Its zero value is ready for use.
type Expander struct{ sums map[inLoop]Sum }

type inLoop struct {
	v ir.Value
	l *loops.Loop
}

// Address returns a pointer as it is seen from l, which may be nil.
func (e *Expander) Address(pointer ir.Value, l *loops.Loop) Address {
	s := e.expand(pointer, l)
	if l == nil {
		return Address{Rest: slices.Clone(s.Terms), Constant: s.Constant}
	}
	a := Address{Constant: s.Constant}
	for _, t := range s.Terms {
		if l.Invariant(t.X) {
			a.Fixed = append(a.Fixed, t)
		} else if _, isEven := e.stepOf(t, l); isEven {
			a.Running = append(a.Running, t)
		} else {
			a.Rest = append(a.Rest, t)
		}
	}
	return a
}

// Recurrence returns what running terms add up to in the first trip of l, and how much that grows in each.
// Both can be worked out in the preheader.
func (e *Expander) Recurrence(running []Term, l *loops.Loop) (first, step Sum) {
	for _, t := range running {
		start := t.X.(*ir.Instr).IncomingFor(l.Preheader())
		first = first.plus(t.Scale, atom(start).times(t.Factor))
		growth, _ := e.stepOf(t, l)
		step = step.plus(1, growth)
	}
	return first, step
}

// maxTerms keeps a long sum from being worked out again for each of its users.
const maxTerms = 12

func (e *Expander) expand(v ir.Value, l *loops.Loop) Sum {
	in, isInstr := v.(*ir.Instr)
	if !isInstr {
		return atom(v)
	}
	if s, known := e.sums[inLoop{v, l}]; known {
		return s
	}
	s := e.expandInstr(in, l)
	if len(s.Terms) > maxTerms {
		s = atom(v)
	}
	if e.sums == nil {
		e.sums = map[inLoop]Sum{}
	}
	e.sums[inLoop{v, l}] = s
	return s
}

func (e *Expander) expandInstr(in *ir.Instr, l *loops.Loop) Sum {
	switch {
	case in.Op == ir.OpGEP || in.Op == ir.OpAdd || in.Op == ir.OpOr && in.Flags.Has(ir.Disjoint):
		return e.expand(in.Arg(0), l).plus(1, e.expand(in.Arg(1), l))
	case in.Op == ir.OpSub:
		return e.expand(in.Arg(0), l).plus(-1, e.expand(in.Arg(1), l))
	case in.Op == ir.OpShl:
		if k, isConstant := ir.AsInt(in.Arg(1)); isConstant {
			return Sum{}.plus(1<<(k&63), e.expand(in.Arg(0), l))
		}
	case in.Op == ir.OpMul:
		return e.expandProduct(in, l)
	}
	return atom(in)
}

func (e *Expander) expandProduct(in *ir.Instr, l *loops.Loop) Sum {
	s := atom(in)
	for i, x := range in.Args() {
		by := in.Arg(1 - i)
		if k, isConstant := ir.AsInt(by); isConstant {
			return Sum{}.plus(k, e.expand(x, l))
		}
		if l != nil && l.Invariant(by) && !l.Invariant(x) && !e.expand(x, l).hasFactor() {
			s = e.expand(x, l).times(by)
		}
	}
	return s
}

// stepOf returns how much t grows in each trip of l, if that is always the same.
func (e *Expander) stepOf(t Term, l *loops.Loop) (Sum, bool) {
	phi := ir.AsInstr(t.X, ir.OpPhi)
	if phi == nil || phi.Block() != l.Header || l.Latch() == nil {
		return Sum{}, false
	}
	step := e.expand(phi.IncomingFor(l.Latch()), l).plus(-1, atom(phi))
	varies := slices.ContainsFunc(step.Terms, func(t Term) bool { return !l.Invariant(t.X) })
	if varies || t.Factor != nil && step.hasFactor() {
		return Sum{}, false
	}
	return Sum{}.plus(t.Scale, step.times(t.Factor)), true
}
