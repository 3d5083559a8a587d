package scop

import (
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A Probe tests a condition on data before the region runs. Its statement only reads, and has just the loops that the
// condition depends on. The last operation must yield Value in every instance.
type Probe struct {
	*Stmt
	Value bool
}

// ErrNotFixed is wrapped by the error for an opening whose condition cannot be tested before the region.
var ErrNotFixed = errors.New("the condition cannot be tested ahead")

// Open returns a copy of s with one more of Probes, in which the condition has become a constant in every statement that
// computes it. Guards that then always hold are gone, and so is all that only they needed.
func (s *Scop) Open(o schedule.Opening) (*Scop, error) {
	whole := s.Stmt(o.Stmt)
	if whole == nil || o.Op < 0 || o.Op >= len(whole.Body) || whole.Body[o.Op].Type != ir.I1 {
		return nil, fmt.Errorf("%w: %s has no condition as operation %d", ErrNotFixed, o.Stmt, o.Op)
	}
	test := s.testOf(whole, o.Op, o.Stmt)
	if test == nil {
		return nil, fmt.Errorf("%w: operation %d of %s may trap, or needs what the region writes", ErrNotFixed, o.Op, o.Stmt)
	}
	derived := s.derive()
	derived.Probes = append(slices.Clip(s.Probes), Probe{test, o.Value})
	derived.Schedule.Openings = append(slices.Clip(s.Schedule.Openings), o)
	for i, stmt := range s.Stmts {
		derived.Stmts[i] = stmt.copyWith(stmt.Domain)
		for place, op := range stmt.Body {
			if op.Type != ir.I1 || op.Instr != whole.Body[o.Op].Instr {
				continue
			}
			if other := s.testOf(stmt, place, o.Stmt); other != nil && computeAlike(test, other) {
				test.Domain = test.Domain.Union(other.Domain)
				*derived.Stmts[i].Body[place] = *truth(o.Value)
			}
		}
	}
	for derived.foldConditions() {
	}
	return derived, nil
}

// testOf returns a statement of the given name that computes just one operation of stmt, or nil if that cannot be done
// before the region.
func (s *Scop) testOf(stmt *Stmt, place int, name string) *Stmt {
	test := stmt.copyWith(stmt.Domain.WithName(name))
	condition := test.Body[place]
	test.keep(func(op *Op) bool { return op == condition })
	test.Accesses = slices.DeleteFunc(test.Accesses, func(a *Access) bool { return a.Op() == nil })
	if !s.isFixed(test) {
		return nil
	}
	test.dropIdleLoops()
	return test
}

// computeAlike reports whether two statements without guards are the same function of their instances.
func computeAlike(a, b *Stmt) bool {
	samePlace := func(x, y *Op) bool { return slices.Index(a.Body, x) == slices.Index(b.Body, y) }
	return a.Domain.Dims() == b.Domain.Dims() && slices.EqualFunc(a.Body, b.Body, func(x, y *Op) bool {
		switch {
		case x.Kind != y.Kind || x.Type != y.Type:
			return false
		case x.Kind == Affine:
			return x.Affine.IsObviouslyEqual(y.Affine)
		case x.Kind == Load:
			return x.Access.Array == y.Access.Array && slices.EqualFunc(x.Access.Subscripts, y.Access.Subscripts, iset.PwAff.IsObviouslyEqual)
		}
		return x.Value == y.Value && x.Instr == y.Instr && slices.EqualFunc(x.Args, y.Args, samePlace)
	})
}

func truth(value bool) *Op { return &Op{Kind: Invariant, Type: ir.I1, Value: ir.Bool(value)} }

func (op *Op) is(value bool) bool {
	return op != nil && op.Kind == Invariant && op.Value == ir.Value(ir.Bool(value))
}

// isFixed reports whether a statement gives the same results before the region as in it, and does no harm there.
func (s *Scop) isFixed(stmt *Stmt) bool {
	isWritten := func(array *Array) bool {
		users, _ := s.Users(array)
		return slices.ContainsFunc(users, func(user *Stmt) bool {
			return slices.ContainsFunc(user.AccessesTo(array), func(a *Access) bool { return a.Kind != Read })
		})
	}
	return !slices.ContainsFunc(stmt.Body, func(op *Op) bool {
		if a := op.Access; a != nil {
			return op.Kind != Load || op.Guard != nil || a.Approximate || a.Array.Kind != Memory || isWritten(a.Array) || len(a.Array.InPlace) > 0
		}
		return op.hasEffect()
	})
}

func (op *Op) hasEffect() bool {
	return op.Kind == Store || op.Kind == Compute && !op.Instr.IsSpeculatable()
}

// keep removes all operations but the wanted ones and those that they need, with their loads and stores.
func (stmt *Stmt) keep(wanted func(*Op) bool) {
	needed := map[*Op]bool{}
	for _, op := range slices.Backward(stmt.Body) {
		if needed[op] || wanted(op) {
			needed[op] = true
			for _, operand := range op.Operands() {
				needed[operand] = true
			}
		}
	}
	stmt.Accesses = slices.DeleteFunc(stmt.Accesses, func(a *Access) bool { return a.Op() != nil && !needed[a.Op()] })
	stmt.Body = slices.DeleteFunc(stmt.Body, func(op *Op) bool { return !needed[op] })
}

// dropIdleLoops takes away the innermost loops of a statement that only reads, as far as nothing changes along them.
func (stmt *Stmt) dropIdleLoops() {
	var functions []*iset.PwAff
	for _, op := range stmt.Body {
		if op.Kind == Affine {
			functions = append(functions, &op.Affine)
		}
	}
	for _, a := range stmt.Accesses {
		for i := range a.Subscripts {
			functions = append(functions, &a.Subscripts[i])
		}
	}
	all := stmt.Domain.Dims()
	dims := all
	for dims > 0 && !slices.ContainsFunc(functions, func(f *iset.PwAff) bool { return f.InvolvesDim(dims - 1) }) {
		dims--
	}
	stmt.Domain = stmt.Domain.Project(dims, all-dims).WithName(stmt.Name)
	space := stmt.Domain.Space()
	instance := slices.Repeat([]iset.PwAff{iset.Constant(space, 0)}, all)
	for dim := range dims {
		instance[dim] = iset.Var(space, dim)
	}
	for _, f := range functions {
		*f = f.Pullback(space, instance)
	}
	for _, a := range stmt.Accesses {
		a.Relation = iset.MapFromPwAffs(space, a.Array.Name, a.Subscripts...)
	}
}

// foldConditions simplifies the statements of a derived model, which must be its own. It reports whether a scalar has
// turned out constant, so that there is more to do.
func (s *Scop) foldConditions() bool {
	for _, stmt := range slices.Clone(s.Stmts) {
		stmt.foldConditions()
		if stmt.keep((*Op).hasEffect); len(stmt.Body) == 0 {
			s.replace(stmt)
		}
	}
	for i, scalar := range s.Arrays {
		for _, value := range []bool{false, true} {
			if s.alwaysHolds(scalar, value) {
				s.replaceScalar(scalar, value)
				s.Arrays = slices.Delete(s.Arrays, i, i+1)
				return true
			}
		}
	}
	return false
}

func (stmt *Stmt) foldConditions() {
	folded := map[*Op]*Op{}
	for _, op := range stmt.Body {
		for i, arg := range op.Args {
			op.Args[i] = folded[arg]
		}
		if op.Guard = folded[op.Guard]; op.Guard.is(true) {
			op.Guard = nil
			if op.Kind == Store && !op.Access.Approximate {
				op.Access.Kind = MustWrite
			}
		}
		folded[op] = op.folded()
	}
}

// folded returns an operand that has the same value as op, or op, which may have become a constant.
func (op *Op) folded() *Op {
	if op.Kind != Compute {
		return op
	}
	args := op.Args
	switch operation := op.Instr.Op; {
	case operation == ir.OpSelect && args[0].is(true), operation == ir.OpAnd && args[0].is(true):
		return args[1]
	case operation == ir.OpSelect && args[0].is(false):
		return args[2]
	case operation == ir.OpAnd && args[1].is(true), operation == ir.OpSelect && args[1].is(true) && args[2].is(false):
		return args[0]
	case operation == ir.OpXor && args[1].is(true) && (args[0].is(true) || args[0].is(false)):
		*op = *truth(args[0].is(false))
	}
	return op
}

// alwaysHolds reports whether array is a scalar that ends with the region, and is given no other value.
func (s *Scop) alwaysHolds(array *Array, value bool) bool {
	users, _ := s.Users(array)
	return array.Kind == Scalar && array.Elem == ir.I1 && !array.LiveOut && !slices.ContainsFunc(users, func(user *Stmt) bool {
		return slices.ContainsFunc(user.AccessesTo(array), func(a *Access) bool { return a.Kind != Read && !a.Op().Args[0].is(value) })
	})
}

func (s *Scop) replaceScalar(scalar *Array, value bool) {
	users, _ := s.Users(scalar)
	for _, user := range users {
		for _, a := range user.AccessesTo(scalar) {
			*a.Op() = *truth(value) // nothing uses a store, so it is gone
		}
		user.Accesses = slices.DeleteFunc(user.Accesses, func(a *Access) bool { return a.Array == scalar })
	}
}

// HasGuards reports whether some operation runs only under a condition that is no bound of a loop.
func (s *Scop) HasGuards() bool {
	return slices.ContainsFunc(s.Stmts, func(stmt *Stmt) bool {
		return slices.ContainsFunc(stmt.Body, func(op *Op) bool { return op.Guard != nil })
	})
}
