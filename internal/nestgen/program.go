// Package nestgen makes random loop nests for testing the optimizer. A Program
// prints as LLVM text, C and Go; it comes with inputs on which it is free of
// undefined behaviour, and shrinks to a small one that fails in the same way.
package nestgen

import (
	"slices"
	"strconv"
)

// A Type is the type of a variable, an array element or an expression.
type Type int

// The types. Arithmetic on I32 and I64 must not overflow; on the others it wraps.
const (
	Bool Type = iota
	I8
	I16
	I32
	I64
	U8
	U32
	U64
	F32
	F64
)

// Bytes returns the size of a value of type t.
func (t Type) Bytes() int { return [...]int{1, 1, 2, 4, 8, 1, 4, 8, 4, 8}[t] }

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return t >= F32 }

func (t Type) isSigned() bool { return I8 <= t && t <= I64 }

func (t Type) wrap(v int64) int64 {
	shift := 64 - 8*t.Bytes()
	if t.isSigned() {
		return v << shift >> shift
	}
	return int64(uint64(v) << shift >> shift)
}

type op int

const (
	opConst op = iota
	opVar
	opLoad // value is the array, args the subscripts
	opConvert
	opCall // the value of args[0], computed in a helper function
	opAdd
	opSub
	opMul
	opDiv
	opRem
	opXor
	opMin
	opMax
	opLess
	opLessEq
	opEq
	opNotEq
	opAnd
	opOr
)

// infix returns the operator that C and Go share.
func (o op) infix() string {
	return [...]string{"+", "-", "*", "/", "%", "^", "", "", "<", "<=", "==", "!=", "&&", "||"}[o-opAdd]
}

// An expr is immutable. Both operands of a binary operator have one type.
type expr struct {
	op    op
	typ   Type
	value int64 // of a constant; for a size or counter, its slot
	name  string
	args  []*expr
}

func constant(t Type, v int64) *expr {
	if !t.IsFloat() {
		v = t.wrap(v)
	}
	return &expr{op: opConst, typ: t, value: v}
}

// variable returns a scalar. It has slot 0, which never holds a value.
func variable(t Type, name string) *expr { return &expr{op: opVar, typ: t, name: name} }

func slotted(t Type, name string, slot int) *expr {
	return &expr{op: opVar, typ: t, name: name, value: int64(slot)}
}

func (p *Program) size(i int) *expr { return slotted(p.sizeType, sizeNames[i], 1+i) }

func binary(o op, x, y *expr) *expr {
	if o >= opLess {
		return &expr{op: o, typ: Bool, args: []*expr{x, y}}
	}
	return &expr{op: o, typ: x.typ, args: []*expr{x, y}}
}

func convert(t Type, x *expr) *expr {
	if x.typ == t {
		return x
	}
	return &expr{op: opConvert, typ: t, args: []*expr{x}}
}

func (e *expr) contains(test func(*expr) bool) bool {
	return e != nil && (test(e) || slices.ContainsFunc(e.args, func(a *expr) bool { return a.contains(test) }))
}

type stmtKind int

const (
	assignStmt   stmtKind = iota // target = value
	loopStmt                     // for target = value; cond; target += step { body }
	ifStmt                       // if cond { body } else { orElse }
	callStmt                     // body, run in a helper function that gets all variables by value
	exchangeStmt                 // each of the exchanged arrays becomes the next, and the last the first
)

// A stmt is immutable.
type stmt struct {
	kind                stmtKind
	target, value, cond *expr
	step                int64
	body, orElse        []*stmt
}

// An Array is a pointer argument of the kernel.
type Array struct {
	Name string
	Elem Type
	// Widths has the fixed extent of each dimension but the first.
	Widths []int
	// Rows means that the array is a table of pointers to rows.
	Rows bool
	// Table means that the array has subscripts or bounds in it. It is never written, and overlaps nothing.
	Table bool
}

// A Program is one function, with the helpers that it calls. Its arguments are
// the sizes n, m and ld, and then the arrays.
type Program struct {
	Arrays   []Array
	sizeType Type
	scalars  []*expr
	body     []*stmt
	maxSize  int64 // of n and m
	stride   int64 // an ld that keeps the rows of flat arrays apart
	// exchanged counts the first arrays, which are alike and may change places.
	exchanged int
	seed      uint64
	inputs    []Input // once they have been asked for
}

var sizeNames = [...]string{"n", "m", "ld"}

// A function is the kernel or one of its helpers.
type function struct {
	name   string
	params []*expr // the variables that it takes after the arrays
	locals []*expr // the scalars that it declares
	body   []*stmt
	result *expr
}

// A printer is what the printers for all languages share: the variables in scope
// and the helpers that are still to be printed.
type printer struct {
	*Program
	kernel  string
	scope   []*expr
	pending []function
	helpers int
}

func (p *printer) each(kernel string, emit func(function)) {
	p.kernel = kernel
	p.pending = []function{{name: kernel, locals: p.scalars, body: p.body}}
	for len(p.pending) > 0 {
		f := p.pending[0]
		p.pending, p.scope = p.pending[1:], slices.Concat(f.params, f.locals)
		emit(f)
	}
}

func (p *printer) helper(body []*stmt, result *expr) function {
	p.helpers++
	f := function{name: p.kernel + "_helper" + strconv.Itoa(p.helpers), params: slices.Clone(p.scope), body: body, result: result}
	p.pending = append(p.pending, f)
	return f
}

// arguments lists what f takes: each size, array and variable, as spelled by the callbacks.
func (p *printer) arguments(f function, scalar func(*expr) string, array func(Array) string) []string {
	var list []string
	for i := range sizeNames {
		list = append(list, scalar(p.size(i)))
	}
	for _, a := range p.Arrays {
		list = append(list, array(a))
	}
	for _, v := range f.params {
		list = append(list, scalar(v))
	}
	return list
}

func (p *printer) names(f function) []string {
	return p.arguments(f, func(v *expr) string { return v.name }, func(a Array) string { return a.Name })
}

func (p *printer) inLoop(counter *expr, emit func()) {
	p.scope = append(p.scope, counter)
	emit()
	p.scope = p.scope[:len(p.scope)-1]
}
