// Package witness looks for integers at which some conditions all hold.
//
// The conditions may multiply and divide their variables, so no decision procedure applies. But those of a run-time
// check are loose if they can be met at all, and a local search soon finds a point.
package witness

import (
	"math"

	"github.com/facet/facet/internal/interval"
)

// A Term is an integer or a condition of a system. As a number, a condition says how far it is from holding: x <= y is
// max(0, x - y), "and" is a sum and "or" a minimum. That shows the search which way to go.
type Term int

// An Op is an operation on two integers.
type Op uint8

// The operations.
const (
	Add Op = iota
	Sub
	Mul
	FloorDiv // by at least one
	Min
	Max

	choice
	constant
	variable
)

type node struct {
	op      Op
	x, y, z Term
	value   float64 // of a constant
}

// A System holds terms, each after its operands. They are computed in floating point, which does not overflow and is
// exact for all sizes that fit in memory. The zero value is ready to use.
type System struct {
	nodes     []node
	variables []unknown
}

type unknown struct {
	term   Term
	lo, hi float64
	// place is where an address starts. Sizes start wherever the search says.
	place float64
}

func (s *System) add(n node) Term {
	s.nodes = append(s.nodes, n)
	return Term(len(s.nodes) - 1)
}

// Const returns a constant.
func (s *System) Const(value float64) Term { return s.add(node{op: constant, value: value}) }

// largest bounds the magnitude of sizes.
const largest = 1 << 44

// Size returns a new variable within a range.
func (s *System) Size(r interval.Interval) Term {
	t := s.add(node{op: variable})
	s.variables = append(s.variables, unknown{term: t, lo: float64(max(r.Low(), -largest)), hi: float64(min(r.High(), largest))})
	return t
}

// Address returns a new variable that starts far from all the others.
func (s *System) Address() Term {
	t := s.add(node{op: variable})
	s.variables = append(s.variables, unknown{term: t, hi: math.MaxInt64, place: float64(len(s.variables)+1) * largest})
	return t
}

// Apply returns the result of an operation.
func (s *System) Apply(op Op, x, y Term) Term { return s.add(node{op: op, x: x, y: y}) }

// Select returns x where a condition holds, and y elsewhere.
func (s *System) Select(condition, x, y Term) Term {
	return s.add(node{op: choice, x: x, y: y, z: condition})
}

// LE returns the condition x <= y.
func (s *System) LE(x, y Term) Term { return s.Apply(Max, s.Apply(Sub, x, y), s.Const(0)) }

// LT returns the condition x < y.
func (s *System) LT(x, y Term) Term { return s.LE(s.Apply(Add, x, s.Const(1)), y) }

// EQ returns the condition x == y.
func (s *System) EQ(x, y Term) Term { return s.Apply(Max, s.Apply(Sub, x, y), s.Apply(Sub, y, x)) }

// And returns the conjunction of two conditions.
func (s *System) And(x, y Term) Term { return s.Apply(Add, x, y) }

// Or returns the disjunction of two conditions.
func (s *System) Or(x, y Term) Term { return s.Apply(Min, x, y) }

// Bool returns a condition that always or never holds.
func (s *System) Bool(holds bool) Term {
	if holds {
		return s.Const(0)
	}
	return s.Const(1)
}

// eval computes a term other than a variable from the values of those before it.
func (n *node) eval(values []float64) float64 {
	x, y := values[n.x], values[n.y]
	switch n.op {
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case FloorDiv:
		return math.Floor(x / max(y, 1))
	case Min:
		return min(x, y)
	case Max:
		return max(x, y)
	case choice:
		if values[n.z] == 0 {
			return x
		}
		return y
	}
	return n.value
}

// dependents lists, in order, the terms that are computed from one.
func (s *System) dependents(t Term) (list []Term) {
	depends := make([]bool, len(s.nodes))
	depends[t] = true
	for i := t + 1; int(i) < len(s.nodes); i++ {
		if n := s.nodes[i]; n.op < constant && (depends[n.x] || depends[n.y] || n.op == choice && depends[n.z]) {
			depends[i] = true
			list = append(list, i)
		}
	}
	return list
}
