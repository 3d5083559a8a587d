package poly

import (
	"slices"
	"sync"

	"github.com/facet/facet/internal/num"
)

// An eliminator decides most emptiness questions without a simplex and without
// allocating. It removes variables in ways that keep integer emptiness exactly:
//
//  1. through an equality, after unimodular column steps have given it a unit coefficient;
//  2. by pairing lower with upper bounds, when those on one side all have
//     coefficient 1: between an integer bound and a rational one that is not
//     below it lies an integer (the exact shadow of Pugh's Omega test).
//
// It stops when neither applies or the rows would multiply.
type eliminator struct {
	vars       int
	arena      []int64 // the coefficients of all rows, dead ones too
	eqs, ineqs []flatRow
	bounds     []flatRow // of the variable being eliminated
	uses       []variableUse
	steps      int
	outcome    outcome
}

// A flatRow keeps its constant apart, because the limits of integer types make
// large constants common and large coefficients rare.
type flatRow struct {
	start    int
	hash     int64
	constant num.Int
}

// variableUse counts a variable's bounds, and those whose coefficient is not ±1.
type variableUse struct{ lower, upper, steepLower, steepUpper int32 }

type outcome int

const (
	undecided outcome = iota
	noPoint
	hasPoint
	tooLarge // a coefficient reached coefficientLimit
)

const (
	coefficientLimit = 1 << 30 // keeps a·x + b·y within a word
	rowGrowthLimit   = 12
)

var eliminators = sync.Pool{New: func() any { return new(eliminator) }}

func (e *eliminator) run(p Polyhedron, extra []num.Vec, stepLimit int64) outcome {
	e.vars, e.steps, e.outcome = p.Vars, 8, undecided
	e.arena, e.eqs, e.ineqs = e.arena[:0], e.eqs[:0], e.ineqs[:0]
	e.uses = slices.Grow(e.uses[:0], p.Vars)[:p.Vars]
	for _, r := range p.Eqs {
		e.eqs = append(e.eqs, e.load(r))
	}
	for _, r := range extra {
		e.ineqs = append(e.ineqs, e.load(r))
	}
	for _, r := range p.Ineqs {
		e.ineqs = append(e.ineqs, e.load(r))
	}
	for indexed := false; e.outcome == undecided && int64(e.steps) <= stepLimit; {
		switch {
		case len(e.eqs) > 0:
			e.solveLastEquality()
			indexed = false
		case !indexed:
			e.index()
			indexed = true
		case len(e.ineqs) <= 1:
			return hasPoint
		case !e.eliminateVariable():
			return undecided
		}
	}
	return e.outcome
}

func (e *eliminator) coefficients(r flatRow) []int64 { return e.arena[r.start : r.start+e.vars] }

func (e *eliminator) load(v num.Vec) flatRow {
	r := flatRow{start: len(e.arena), constant: v.At(0)}
	words := v.Clamped()[1 : 1+e.vars]
	e.arena = append(e.arena, words...)
	var all uint64
	for _, w := range words {
		all |= uint64(w + coefficientLimit)
	}
	if all >= 2*coefficientLimit {
		e.outcome = tooLarge
	}
	e.steps += 1 + e.vars/8
	return r
}

// combine sets dst to a·x + b·y.
func (e *eliminator) combine(dst *flatRow, a int64, x flatRow, b int64, y flatRow) {
	out, xs, ys := e.coefficients(*dst), e.coefficients(x), e.coefficients(y)
	var all uint64
	for i := range out {
		out[i] = a*xs[i] + b*ys[i]
		all |= uint64(out[i] + coefficientLimit)
	}
	if all >= 2*coefficientLimit {
		e.outcome = tooLarge
	}
	dst.constant = num.Of(a).Mul(x.constant).Add(num.Of(b).Mul(y.constant))
	e.steps += 2 + e.vars/8 + 16*(dst.constant.Words()-1)
}

// divide divides the coefficients by their common factor, and returns it.
func divide(coefficients []int64) int64 {
	var g int64
	for _, w := range coefficients {
		if w == 1 || w == -1 {
			return 1
		}
		if w != 0 {
			g = num.GCD(g, w)
		}
	}
	if g > 1 {
		for i := range coefficients {
			coefficients[i] /= g
		}
	}
	return g
}

func (e *eliminator) solveLastEquality() {
	last := len(e.eqs) - 1
	eq := &e.eqs[last]
	coefficients := e.coefficients(*eq)
	e.steps += 2 + (len(e.eqs)+len(e.ineqs))/4
	switch g := num.Of(divide(coefficients)); {
	case g.Is(1):
	case g.Is(0) && eq.constant.Is(0):
		e.eqs = e.eqs[:last]
		return
	case g.Is(0) || !eq.constant.Mod(g).Is(0):
		e.outcome = noPoint
		return
	default:
		eq.constant = eq.constant.FloorDiv(g)
	}
	v, least := 0, int64(2*coefficientLimit)
	for i, w := range coefficients {
		if w != 0 && max(w, -w) <= least {
			v, least = i, max(w, -w)
		}
	}
	if least > 1 {
		e.reduceColumns(coefficients, v)
		return
	}
	e.eqs = e.eqs[:last]
	for _, rows := range [2][]flatRow{e.eqs, e.ineqs} {
		for i := range rows {
			if w := e.arena[rows[i].start+v]; w != 0 {
				e.combine(&rows[i], 1, rows[i], -w*coefficients[v], *eq)
			}
		}
	}
}

// reduceColumns is one round of Euclid's algorithm on an equality's
// coefficients, applied to the columns of all rows as a change of variables.
func (e *eliminator) reduceColumns(eq []int64, v int) {
	for i := range eq {
		q := eq[i] / eq[v]
		if i == v || q == 0 {
			continue
		}
		for _, rows := range [2][]flatRow{e.eqs, e.ineqs} {
			for _, r := range rows {
				c := e.coefficients(r)
				if c[i] -= q * c[v]; uint64(c[i]+coefficientLimit) >= 2*coefficientLimit {
					e.outcome = tooLarge
					return
				}
			}
			e.steps += 1 + len(rows)/2
		}
	}
}

// index normalizes, merges and counts the inequalities.
func (e *eliminator) index() {
	clear(e.uses)
	rows := e.ineqs
	e.ineqs = rows[:0]
	for _, r := range rows {
		e.insert(r)
	}
}

func (e *eliminator) insert(r flatRow) {
	if e.outcome != undecided {
		return
	}
	coefficients := e.coefficients(r)
	e.steps += 2 + e.vars/4 + len(e.ineqs)/8
	switch g := divide(coefficients); g {
	case 0:
		if r.constant.Sign() < 0 {
			e.outcome = noPoint
		}
		return
	case 1:
	default:
		r.constant = r.constant.FloorDiv(num.Of(g))
	}
	r.hash = num.Hash(coefficients)
	parallel := -1
	for i := range e.ineqs {
		switch other := &e.ineqs[i]; {
		case other.hash == r.hash && slices.Equal(coefficients, e.coefficients(*other)):
			if other.constant.Cmp(r.constant) <= 0 {
				return
			}
			parallel = i
		case other.hash == -r.hash && areOpposite(coefficients, e.coefficients(*other)):
			switch r.constant.Add(other.constant).Sign() {
			case -1:
				e.outcome = noPoint
				return
			case 0:
				equality := r
				equality.start = len(e.arena)
				e.arena = append(e.arena, coefficients...)
				e.eqs = append(e.eqs, equality)
			}
		}
	}
	if parallel >= 0 {
		e.ineqs[parallel].constant = r.constant
		return
	}
	e.ineqs = append(e.ineqs, r)
	e.count(coefficients, 1)
}

func areOpposite(xs, ys []int64) bool {
	for i, x := range xs {
		if x != -ys[i] {
			return false
		}
	}
	return true
}

func (e *eliminator) count(coefficients []int64, delta int32) {
	for i, w := range coefficients {
		if w == 0 {
			continue
		}
		if use := &e.uses[i]; w > 0 {
			use.lower += delta
			if w > 1 {
				use.steepLower += delta
			}
		} else {
			use.upper += delta
			if w < -1 {
				use.steepUpper += delta
			}
		}
	}
}

// eliminateVariable takes the exact shadow that adds the fewest rows, if there is one.
func (e *eliminator) eliminateVariable() bool {
	v, growth := -1, int64(rowGrowthLimit+1)
	for i, use := range e.uses {
		if use.lower+use.upper == 0 || use.steepLower > 0 && use.steepUpper > 0 {
			continue
		}
		if g := int64(use.lower)*int64(use.upper) - int64(use.lower+use.upper); g < growth {
			v, growth = i, g
		}
	}
	if v < 0 {
		return false
	}
	e.steps += 2 + (e.vars+len(e.ineqs))/4
	rows := e.ineqs
	e.ineqs, e.bounds = rows[:0], e.bounds[:0]
	for _, r := range rows {
		if e.arena[r.start+v] == 0 {
			e.ineqs = append(e.ineqs, r)
		} else {
			e.bounds = append(e.bounds, r)
			e.count(e.coefficients(r), -1)
		}
	}
	for _, lower := range e.bounds {
		a := e.arena[lower.start+v]
		if a < 0 {
			continue
		}
		for _, upper := range e.bounds {
			if b := -e.arena[upper.start+v]; b > 0 && e.outcome == undecided {
				r := flatRow{start: len(e.arena)}
				e.arena = slices.Grow(e.arena, e.vars)[:r.start+e.vars]
				e.combine(&r, b, lower, a, upper)
				e.insert(r)
			}
		}
	}
	return true
}

// remainder returns what an undecided run left, without its unused variables.
func (e *eliminator) remainder() Polyhedron {
	var used []int
	for i, use := range e.uses {
		if use.lower+use.upper > 0 {
			used = append(used, i)
		}
	}
	p := Polyhedron{Vars: len(used), Ineqs: make([]num.Vec, len(e.ineqs))}
	for i, r := range e.ineqs {
		row := num.Zeros(1 + len(used))
		row.Set(0, r.constant)
		for j, v := range used {
			row.Set(1+j, num.Of(e.arena[r.start+v]))
		}
		p.Ineqs[i] = row
	}
	return p
}
