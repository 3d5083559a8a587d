package scop

import (
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// ErrNoCut is wrapped by the error for operations that cannot come ahead of the rest of their statement.
var ErrNoCut = errors.New("the statement cannot be cut there")

// Cut returns a copy of s in which some operations, with all that they need, are a statement that comes right before the rest
// of their own. The two are called NAME_head and NAME_tail.
func (s *Scop) Cut(c schedule.Cut) (*Scop, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	whole := s.Stmt(c.Stmt)
	if whole == nil || slices.ContainsFunc(c.Ops, func(i int) bool { return i < 0 || i >= len(whole.Body) }) {
		return nil, fmt.Errorf("%w: %s has no operations %v", ErrNoCut, c.Stmt, c.Ops)
	}
	early := make([]bool, len(whole.Body))
	for i, op := range whole.Body {
		early[i] = slices.ContainsFunc(c.Ops, func(root int) bool { return whole.Body[root].Needs(op) })
	}
	if !whole.mayComeFirst(early) {
		return nil, fmt.Errorf("%w: the operations %v of %s would overtake an access or a call", ErrNoCut, c.Ops, c.Stmt)
	}
	head := whole.copyWith(whole.Domain.WithName(whole.Name + "_head"))
	tail := whole.copyWith(whole.Domain.WithName(whole.Name + "_tail"))
	derived := s.derive()
	kept := map[*Op]bool{}
	for i, op := range whole.Body {
		kept[head.Body[i]] = early[i] && op.hasEffect()
		kept[tail.Body[i]] = !early[i] && op.hasEffect()
	}
	for _, i := range whole.crossing(early) {
		op := whole.Body[i]
		if !op.Type.IsInt() && !op.Type.IsFloat() {
			return nil, fmt.Errorf("%w: a value of type %s would have to cross", ErrNoCut, op.Type)
		}
		scalar := &Array{Name: fmt.Sprintf("MemRef_%s_%d", whole.Name, i), Source: "a value", Kind: Scalar, Elem: op.Type}
		if op.Instr != nil && op.Instr.Pos.IsValid() {
			scalar.Source = fmt.Sprint("the value from line ", op.Instr.Pos.Line)
		}
		derived.Arrays = append(derived.Arrays, scalar)
		store := &Op{Kind: Store, Type: op.Type, Args: []*Op{head.Body[i]}, Access: head.scalarAccess(MustWrite, scalar)}
		head.Body = append(head.Body, store)
		kept[store] = true
		*tail.Body[i] = Op{Kind: Load, Type: op.Type, Access: tail.scalarAccess(Read, scalar)}
	}
	for _, part := range []*Stmt{head, tail} {
		errno := slices.DeleteFunc(slices.Clone(part.Accesses), func(a *Access) bool { return a.Array.Kind != Errno })
		part.keep(func(op *Op) bool { return kept[op] })
		part.Accesses = nil
		for _, op := range part.Body {
			if op.Access != nil {
				part.Accesses = append(part.Accesses, op.Access)
			} else if op.setsErrno() && len(errno) > 0 {
				part.Accesses = append(part.Accesses, errno[0])
				errno = errno[1:]
			}
		}
		if len(part.Body) == 0 {
			return nil, fmt.Errorf("%w: nothing would be left of %s", ErrNoCut, part.Name)
		}
	}
	derived.replace(whole, head, tail)
	derived.Schedule.Cuts = append(slices.Clip(s.Schedule.Cuts), c)
	return derived, nil
}

func (op *Op) setsErrno() bool {
	return op.Kind == Compute && op.Instr.IsCall() && effects.Of(op.Instr).Errno.Writes()
}

// mayComeFirst reports whether the early operations keep their order with all that they conflict with.
func (stmt *Stmt) mayComeFirst(early []bool) bool {
	if slices.ContainsFunc(stmt.Accesses, func(a *Access) bool { return a.Op() == nil && a.Array.Kind != Errno }) {
		return false
	}
	for i, op := range stmt.Body {
		for j, before := range stmt.Body[:i] {
			conflicts := op.Access != nil && before.mayTouch(op.Access.Array) && (op.Kind == Store || before.Kind == Store)
			if early[i] && !early[j] && (conflicts || op.setsErrno() && before.setsErrno()) {
				return false
			}
		}
	}
	return true
}

// crossing returns the places of the early operations whose results the others need, and cannot simply get again.
func (stmt *Stmt) crossing(early []bool) (places []int) {
	isStale := func(load *Op) bool {
		// Arrays that may be one and the same are kept in order only by the flow of values.
		return len(load.Access.Array.InPlace) > 0 || slices.ContainsFunc(stmt.Body, func(op *Op) bool {
			return op.Kind == Store && op.mayTouch(load.Access.Array) && early[slices.Index(stmt.Body, op)]
		})
	}
	needed := map[*Op]bool{}
	for i, op := range slices.Backward(stmt.Body) {
		switch {
		case !needed[op] && (early[i] || !op.hasEffect()):
		case early[i] && (op.Kind == Compute || op.Kind == Load && isStale(op)):
			places = append(places, i)
		default:
			for _, operand := range op.Operands() {
				needed[operand] = true
			}
		}
	}
	slices.Reverse(places)
	return places
}

func (stmt *Stmt) scalarAccess(kind AccessKind, scalar *Array) *Access {
	return &Access{Stmt: stmt, Kind: kind, Array: scalar, Relation: iset.MapFromPwAffs(stmt.Domain.Space(), scalar.Name)}
}
