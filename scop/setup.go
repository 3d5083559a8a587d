package scop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
)

// A Step is something to do before generated code may run. Exactly one field is set.
type Step struct {
	Hoist      *Hoist
	Assumption *Assumption
}

// A Hoist computes ahead of the region a value that the region computes again and again.
// Wherever the model names Instr as a value, it means the hoisted result.
type Hoist struct {
	// Instr is the pattern, without its promises (nsw, inbounds, !range and the like), which
	// need not hold ahead of the region.
	Instr *ir.Instr
	// Args stand in for all the operands of Instr. Each is defined before the region or by an
	// earlier Hoist. Unused if Value is set.
	Args []ir.Value
	// Value, if set, gives the result instead, truncated to the type of Instr. Loads have one.
	Value *Expr
	// When, if set, says whether the region would compute the value. If not, doing so might
	// trap, and the result is zero.
	When *Expr
}

// AssumptionKind says what an assumption is about.
type AssumptionKind string

// The kinds of assumption.
const (
	NoAlias  AssumptionKind = "alias"      // what is written overlaps nothing else
	InBounds AssumptionKind = "bounds"     // subscripts stay within their rows
	NoWrap   AssumptionKind = "wrap"       // integers stay within their types
	NoError  AssumptionKind = "error-path" // no error path is taken
	Shape    AssumptionKind = "shape"      // loops end, and rows are alike
)

// An Assumption is a condition that must be checked at run time. It has either Holds or Apart.
type Assumption struct {
	Kind AssumptionKind
	Text string // in words, for reports
	Pos  ir.Pos

	// Holds must be true at every index of Over; just once if Over is empty.
	Over  []Range
	Holds *Expr
	// Apart lists stretches of memory, of which no written one may overlap any other.
	Apart []Span

	written, other string // the arrays of a NoAlias that compares just two
}

// NeedsSorting reports whether Apart has many written stretches, so that comparing each with all others takes too long.
func (a *Assumption) NeedsSorting() bool {
	return slices.ContainsFunc(a.Apart, func(span Span) bool { return span.Written && len(span.Over) > 0 })
}

// Exprs lists the expressions that the check of the assumption evaluates.
func (a *Assumption) Exprs() []*Expr {
	return slices.DeleteFunc(a.exprs(), func(e *Expr) bool { return e == nil })
}

// A Range is a loop of the run-time check, from Lo to Hi inclusive, perhaps empty. In a list of
// ranges each is nested in the one before, and ExprIndex k is the index of the k-th.
type Range struct{ Lo, Hi *Expr }

// A Span is the bytes from Base+Lo up to but excluding Base+Hi, once for each index of Over.
// It is empty if Hi <= Lo.
type Span struct {
	Over    []Range
	Base    *Expr // a pointer
	Lo, Hi  *Expr
	Written bool
}

// A LiveOut is a value that the region hands to the code after it.
type LiveOut struct {
	// Value is an instruction of the region, or a phi of the exit block, for which it means the
	// value that arrives from the region. In a whole function it is a ret, and means the result.
	Value *ir.Instr
	// Array is the Scalar that holds the value at the end.
	Array *Array
}

// ExprOp is the operation of an Expr.
type ExprOp uint8

// The operations of expressions. Those from ExprBool on yield truth values.
const (
	ExprConst    ExprOp = iota // Int
	ExprValue                  // Value: a pointer, or an integer extended to 64 bits (with zeros if Unsigned)
	ExprIndex                  // the index of range number Int
	ExprLoad                   // the Type at Args[1] bytes from the pointer Args[0], extended like ExprValue
	ExprDistance               // the pointer Args[0] minus the pointer Args[1], in bytes
	ExprAdd                    // Args[0] + Args[1]
	ExprSub                    // Args[0] - Args[1]
	ExprMul                    // Args[0] * Args[1]
	ExprFloorDiv               // Args[0] / Args[1] rounded down; the divisor is always positive
	ExprMin                    // of Args[0] and Args[1]
	ExprMax                    // of Args[0] and Args[1]
	ExprSelect                 // Args[1] if Args[0], else Args[2]
	ExprApply                  // what the instruction Value makes of Args, which are cut to its operands' types
	ExprScan                   // all values of Args[0]; each further pair of Args is the ends of a range around it
	ExprLeast                  // of the scan Args[0], or zero if that is empty
	ExprGreatest               // likewise
	ExprMean                   // likewise, to the nearest integer and with zero for what is negative; a guess if the sum overflows
	ExprBool                   // Int != 0
	ExprLE                     // Args[0] <= Args[1]
	ExprEQ                     // Args[0] == Args[1]
	ExprAnd                    // Args[0] and Args[1]
	ExprOr                     // Args[0] or Args[1]
)

// An Expr is evaluated before the region, in signed 64-bit arithmetic; an overflow fails the
// check. All operands may be evaluated eagerly. Expressions share their equal parts, so a
// pointer identifies a common subexpression. The outermost ExprLoad of a Hoist is the one
// exception to the extension rule: it yields its Type as it is, whatever that may be.
type Expr struct {
	Op       ExprOp
	Args     []*Expr
	Int      int64
	Value    ir.Value // defined before the region or by an earlier Hoist
	Type     ir.Type
	Unsigned bool
	// Name is how an ExprValue prints, and an ExprIndex or ExprLoad if it has one: as the source would write it.
	Name string

	identifier string // of an ExprValue, in sets
}

var infix = map[ExprOp]string{
	ExprDistance: "-", ExprAdd: "+", ExprSub: "-", ExprMul: "*", ExprLE: "<=", ExprEQ: "==", ExprAnd: "and", ExprOr: "or",
}

// String prints the expression in infix form.
func (e *Expr) String() string {
	if text := cmp.Or(e.Name, e.idiom()); text != "" {
		return text
	}
	switch e.Op {
	case ExprConst:
		return fmt.Sprint(e.Int)
	case ExprBool:
		return fmt.Sprint(e.Int != 0)
	case ExprValue:
		return e.Value.Ref()
	case ExprIndex:
		return fmt.Sprintf("row%d", e.Int)
	case ExprLoad:
		return fmt.Sprintf("load(%v, %v)", e.Args[0], e.Args[1])
	case ExprFloorDiv:
		return fmt.Sprintf("floor(%s/%s)", e.operand(0), e.operand(1))
	case ExprMin:
		return fmt.Sprintf("min(%v, %v)", e.Args[0], e.Args[1])
	case ExprMax:
		return fmt.Sprintf("max(%v, %v)", e.Args[0], e.Args[1])
	case ExprSelect:
		return fmt.Sprintf("(%v ? %v : %v)", e.Args[0], e.Args[1], e.Args[2])
	}
	return strings.Join([]string{e.operand(0), infix[e.Op], e.operand(1)}, " ")
}

// idiom prints the forms that truth values and "not equal" take in integers, or returns "".
func (e *Expr) idiom() string {
	switch {
	case e.Op == ExprLE && e.Args[1].Type == ir.I1 && e.Args[0].Op == ExprConst && e.Args[0].Int == 1:
		if in := ir.AsInstr(e.Args[1].Value, ir.OpICmp); in != nil && strings.HasPrefix(e.Args[1].Name, "(") {
			return e.Args[1].Name[1 : len(e.Args[1].Name)-1]
		}
		return e.Args[1].String()
	case e.Op == ExprLE && e.Args[0].Type == ir.I1 && e.Args[1].Op == ExprConst && e.Args[1].Int == 0:
		return "!" + e.Args[0].String()
	case e.Op != ExprOr || e.Args[0].Op != ExprLE || e.Args[1].Op != ExprLE:
		return ""
	}
	below, above := e.Args[0].Args, e.Args[1].Args
	if below[0].Op == ExprConst {
		below, above = above, below
	}
	if below[0] == above[1] && below[1].Op == ExprConst && above[0].Op == ExprConst && below[1].Int+2 == above[0].Int {
		return fmt.Sprintf("%v != %d", below[0], below[1].Int+1)
	}
	return ""
}

// any reports whether test holds for e or a part of it. It tests each part once.
func (e *Expr) any(test func(*Expr) bool) bool {
	found := false
	e.walk(map[*Expr]bool{}, func(part *Expr) bool {
		found = found || test(part)
		return !found
	})
	return found
}

// walk visits each part once, and enters those for which visit returns true.
func (e *Expr) walk(seen map[*Expr]bool, visit func(*Expr) bool) {
	if !seen[e] {
		seen[e] = true
		if visit(e) {
			for _, arg := range e.Args {
				arg.walk(seen, visit)
			}
		}
	}
}

// Variables lists the integers that e is computed from: values, loads, and distances between pointers.
func (e *Expr) Variables() (list []*Expr) {
	e.walk(map[*Expr]bool{}, func(part *Expr) bool {
		isVariable := part.Op == ExprValue || part.Op == ExprLoad || part.Op == ExprDistance || part.Op == ExprLeast || part.Op == ExprGreatest || part.Op == ExprMean
		if isVariable {
			list = append(list, part)
		}
		return !isVariable
	})
	return list
}

func (e *Expr) operand(i int) string {
	arg := e.Args[i]
	inner, outer := arg.binding(), e.binding()
	if inner < outer || e.Op == ExprFloorDiv && inner < bindsTightest || inner == outer && i == 1 && e.Op == ExprSub {
		return "(" + arg.String() + ")"
	}
	return arg.String()
}

const bindsTightest = 5

func (e *Expr) binding() int {
	switch e.Op {
	case ExprOr:
		return 0
	case ExprAnd:
		return 1
	case ExprLE, ExprEQ:
		return 2
	case ExprAdd, ExprSub, ExprDistance:
		return 3
	case ExprMul:
		return 4
	}
	return bindsTightest
}

// A Gain says for which sizes generated code is predicted to be faster than the original. It only chooses
// between two correct versions, so its arithmetic may wrap around.
type Gain struct {
	// Expects, if not nil, is the values that a version is for. Setup checks them too, but later.
	Expects *Expr
	// Enough says whether there is enough work to repay asking further. It takes a few instructions, and is
	// nil if that is always so.
	Enough *Expr
	// Pays compares the cycles of the two versions. It is nil if Enough settles the matter.
	Pays *Expr
	// Busy, if not nil, says whether loops with trips from data mostly run at all. It needs the scans of Setup.
	Busy *Expr
	// Otherwise is the gain of the schedule that is tried next, if there is one.
	Otherwise *Gain
}
