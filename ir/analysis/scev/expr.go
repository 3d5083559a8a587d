package scev

import (
	"fmt"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// An Expr is a polynomial over the mathematical integers: Const plus the sum of Terms. It has no
// width and no flags. Where the program may wrap around, a Signed or Unsigned atom says so, so
// that an Expr means the same wherever it is used.
//
// The value that starts at a and grows by s in each iteration of loop L is a + s·Counter(L).
// With i = Counter(L1) and j = Counter(L2), the subscript of x[i*n+j] is n·i + j if the arithmetic
// is nsw, and Unsigned32(n·i + j) if it is C's unsigned int.
//
// The expressions of one Analysis are interned, so == compares them. They must not be changed.
type Expr struct {
	Const int64
	Terms []Term

	id     int32
	size   int32 // the number of atoms, nested ones included
	wraps  int32 // how many of them are Signed or Unsigned
	bounds interval
}

// A Term is Coef times the product of Atoms, in which a power repeats its atom.
type Term struct {
	Coef  int64
	Atoms []*Atom
}

// An Atom is a factor that is not a polynomial. Atoms are interned too.
type Atom struct {
	Kind  Kind
	Value ir.Value    // of a Value
	Loop  *loops.Loop // of a Counter
	Bits  int         // of a Signed or Unsigned
	X, Y  *Expr

	id     int32
	bounds interval
}

// Kind says what an Atom stands for.
type Kind uint8

const (
	// Value is an integer read as signed, or a pointer read as its address. It may vary in loops.
	Value Kind = iota
	// Counter numbers the iterations of Loop from 0. After the loop it is that of the last one.
	Counter
	// Signed is X wrapped into Bits bits and read as signed. It equals X when X fits.
	Signed
	// Unsigned is X wrapped into Bits bits and read as unsigned. It equals X when X fits.
	Unsigned
	// Min is the lesser of X and Y.
	Min
	// Max is the greater of X and Y.
	Max
	// Div is X / Y rounded towards zero.
	Div
	// Rem is the remainder of Div.
	Rem
	// FloorDiv is X / Y rounded down. Y is positive wherever the program divides by it.
	FloorDiv
	// Mod is the remainder of FloorDiv.
	Mod
)

// IsConst returns the value of e if it is a constant. e may be nil.
func (e *Expr) IsConst() (int64, bool) {
	if e == nil || len(e.Terms) > 0 {
		return 0, false
	}
	return e.Const, true
}

// Any reports whether an atom of e, at any depth, passes the test.
func (e *Expr) Any(test func(*Atom) bool) bool {
	for _, t := range e.Terms {
		for _, x := range t.Atoms {
			if x.Any(test) {
				return true
			}
		}
	}
	return false
}

// Any reports whether x or an atom inside it passes the test.
func (x *Atom) Any(test func(*Atom) bool) bool {
	return test(x) || x.X != nil && x.X.Any(test) || x.Y != nil && x.Y.Any(test)
}

// VariesIn reports whether e may change while l runs.
func (e *Expr) VariesIn(l *loops.Loop) bool { return e.Any(varying(l)) }

func varying(l *loops.Loop) func(*Atom) bool {
	return func(x *Atom) bool {
		return x.Kind == Counter && l.ContainsLoop(x.Loop) || x.Kind == Value && !l.Invariant(x.Value)
	}
}

// String prints e, as in "4*%n*#loop + 8", where #loop counts the loop with that header.
func (e *Expr) String() string {
	if e == nil {
		return "unknown"
	}
	var parts []string
	for _, t := range e.Terms {
		var factors []string
		if t.Coef != 1 {
			factors = append(factors, fmt.Sprint(t.Coef))
		}
		for _, x := range t.Atoms {
			factors = append(factors, x.String())
		}
		parts = append(parts, strings.Join(factors, "*"))
	}
	if e.Const != 0 || len(parts) == 0 {
		parts = append(parts, fmt.Sprint(e.Const))
	}
	return strings.NewReplacer("+ -1*", "- ", "+ -", "- ").Replace(strings.Join(parts, " + "))
}

// String prints x.
func (x *Atom) String() string {
	switch x.Kind {
	case Value:
		return x.Value.Ref()
	case Counter:
		return "#" + x.Loop.Header.String()
	case Signed:
		return fmt.Sprintf("signed%d(%s)", x.Bits, x.X)
	case Unsigned:
		return fmt.Sprintf("unsigned%d(%s)", x.Bits, x.X)
	default:
		names := [...]string{Min: "min", Max: "max", Div: "div", Rem: "rem", FloorDiv: "floordiv", Mod: "mod"}
		return fmt.Sprintf("%s(%s, %s)", names[x.Kind], x.X, x.Y)
	}
}
