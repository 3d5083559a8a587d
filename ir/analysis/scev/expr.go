package scev

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/facet/facet/internal/interval"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
)

// An Expr is a polynomial over the mathematical integers, in values of the function and in the
// counters of its loops, which number the iterations from 0. It has no width and no flags. Where the
// program may wrap around, the Expr says so, and so it means the same wherever it is used.
//
// The value that starts at a and grows by s in each iteration of loop L is a + s·#L. With i = #L1 and
// j = #L2, the subscript of x[i*n+j] is n·i + j if the arithmetic is nsw, and unsigned32(n·i + j) if
// it is C's unsigned int.
//
// The expressions of one Analysis are interned, so == compares them. A nil *Expr means unknown.
type Expr struct {
	constant int64
	terms    []term // added to constant

	id     int32
	size   int32 // the number of atoms, nested ones included
	wraps  int32 // how many of them are asSigned or asUnsigned
	bounds interval.Interval
}

// A term is coef times the product of atoms, in which a power repeats its atom.
type term struct {
	coef  int64
	atoms []*atom
}

// An atom is a factor that is not a polynomial. Atoms are interned too.
type atom struct {
	kind        atomKind
	value       ir.Value    // for ofValue
	loop        *loops.Loop // for ofCounter
	bits        int         // for asSigned and asUnsigned
	left, right *Expr

	id     int32
	bounds interval.Interval
}

// atomKind says what an atom stands for.
type atomKind uint8

const (
	ofValue    atomKind = iota // an integer read as signed, or a pointer read as its address; it may vary in loops
	ofCounter                  // the iteration of loop; after the loop, the last one
	asSigned                   // left wrapped into bits and read as signed; it equals left when that fits
	asUnsigned                 // the same, read as unsigned
	minOf                      // the lesser of left and right
	maxOf                      // the greater
	truncDiv                   // left / right rounded towards zero
	truncRem                   // its remainder
	floorDiv                   // left / right rounded down; right is positive wherever the program divides by it
	floorMod                   // its remainder
)

// IsConst returns the value of e if it is a constant.
func (e *Expr) IsConst() (int64, bool) {
	if e == nil || len(e.terms) > 0 {
		return 0, false
	}
	return e.constant, true
}

// Range returns bounds on e. The extreme values of int64 mean that there may be none.
func (e *Expr) Range() (lo, hi int64) {
	if e == nil {
		return math.MinInt64, math.MaxInt64
	}
	return e.bounds.Low(), e.bounds.High()
}

// VariesIn reports whether e may change while l runs.
func (e *Expr) VariesIn(l *loops.Loop) bool {
	return e == nil || slices.ContainsFunc(e.terms, func(t term) bool {
		return slices.ContainsFunc(t.atoms, func(x *atom) bool { return x.variesIn(l) })
	})
}

func (x *atom) variesIn(l *loops.Loop) bool {
	switch x.kind {
	case ofValue:
		return !l.Invariant(x.value)
	case ofCounter:
		return l.ContainsLoop(x.loop)
	}
	return x.left.VariesIn(l) || x.right != nil && x.right.VariesIn(l)
}

// String prints e, as in "4*%n*#loop + 8", where #loop counts the loop with that header.
func (e *Expr) String() string {
	if e == nil {
		return "unknown"
	}
	var parts []string
	for _, t := range e.terms {
		var factors []string
		if t.coef != 1 {
			factors = append(factors, fmt.Sprint(t.coef))
		}
		for _, x := range t.atoms {
			factors = append(factors, x.String())
		}
		parts = append(parts, strings.Join(factors, "*"))
	}
	if e.constant != 0 || len(parts) == 0 {
		parts = append(parts, fmt.Sprint(e.constant))
	}
	return strings.NewReplacer("+ -1*", "- ", "+ -", "- ").Replace(strings.Join(parts, " + "))
}

func (x *atom) String() string {
	switch x.kind {
	case ofValue:
		return x.value.Ref()
	case ofCounter:
		return "#" + x.loop.Header.String()
	case asSigned:
		return fmt.Sprintf("signed%d(%s)", x.bits, x.left)
	case asUnsigned:
		return fmt.Sprintf("unsigned%d(%s)", x.bits, x.left)
	default:
		names := [...]string{minOf: "min", maxOf: "max", truncDiv: "div", truncRem: "rem", floorDiv: "floordiv", floorMod: "mod"}
		return fmt.Sprintf("%s(%s, %s)", names[x.kind], x.left, x.right)
	}
}
