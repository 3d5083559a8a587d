package optimize

import (
	"errors"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// regroup changes which operations make up a statement. It merges a producer into its consumers where that is cheaper than
// a temporary between them, and parts work that could run in vectors from a sum or a call that cannot.
//
// The new statements are not what the original runs, so it also returns the options with the cost of that.
func regroup(b *iset.Budget, s *scop.Scop, opts Options) (_ *scop.Scop, _ Options, err error) {
	defer bail.Catch(&err)
	regrouped := detachStores(forwardTemporaries(b, s, opts.Target), opts.Target)
	regrouped = isolateSerialParts(partUpdates(detachTables(regrouped, opts.Target)), opts)
	if regrouped != s {
		p := newPlanner(b, s, opts)
		p.learn(bail.Must(deps.Options{Reassociate: opts.Reassociate}.Compute(b, s)))
		opts.source = sourceOf(p.ordered)
	}
	return regrouped, opts, nil
}

// source is the cost of the original.
func (p *planner) source() cost {
	if p.opts.source.open != nil {
		return p.opts.source
	}
	return sourceOf(p.ordered)
}

// forwardTemporaries takes later producers first, so that all uses of an earlier one may have met in one statement.
func forwardTemporaries(b *iset.Budget, s *scop.Scop, t target.Target) *scop.Scop {
	for _, stmt := range slices.Backward(s.Stmts) {
		last := stmt.Body[len(stmt.Body)-1]
		if last.Kind != scop.Store || !last.Access.Array.Local || !paysToForward(s, last.Access.Array, t) {
			continue
		}
		if forwarded, err := s.Forward(b, last.Access.Array.Name); !errors.Is(err, scop.ErrNotTemporary) {
			s = bail.Must(forwarded, err)
		}
	}
	return s
}

// maxForwardedOps bounds a statement that grows by forwarding.
const maxForwardedOps = 250

// paysToForward compares computing an element wherever it is read with storing it once and loading it there.
func paysToForward(s *scop.Scop, array *scop.Array, t target.Target) bool {
	users, _ := s.Users(array)
	if len(users) < 2 {
		return false
	}
	writer := users[0]
	work := busyCycles(t.Core, writer.Body)
	copies := 0
	for _, reader := range users[1:] {
		var reads []*scop.Access
		for _, a := range reader.AccessesTo(array) {
			if !slices.ContainsFunc(reads, a.IsObviouslyAt) {
				reads = append(reads, a)
			}
		}
		crossesRows := slices.ContainsFunc(reads, func(a *scop.Access) bool { return !movesAlongRow(a) })
		switch {
		case reader.Domain.Dims() > writer.Domain.Dims(), len(reader.Body)+len(reads)*len(writer.Body) > maxForwardedOps:
			return false
		case crossesRows && len(writer.Accesses) > 2: // each operand would cross them
			return false
		case accumulatesFloats(reader) && work > t.Core.Float.Latency: // the work would leave its vectors
			return false
		}
		copies += len(reads)
	}
	// The other choice is a window. That stays in the second cache, but costs as if in the third, because the streams to
	// and from memory then take turns. A single row has no window that rolls.
	perByte := t.Core.L3Byte
	if array.Dims == 1 {
		perByte = t.Core.MemoryByte
	}
	bytes := float64(max(t.VectorBits, array.Elem.Bits()) / 8)
	stored := float64(1+copies)*t.Core.VectorAccess + bytes*(1+writtenBack)*perByte
	return float64(copies-1)*work <= stored
}

// busyCycles is the time of some operations, but for stores, on one scalar or vector.
func busyCycles(core target.Core, ops []*scop.Op) (cycles float64) {
	for _, op := range ops {
		switch op.Kind {
		case scop.Compute:
			cycles += timing(core, op).Interval
		case scop.Load:
			cycles += core.VectorAccess
		}
	}
	return cycles
}

func movesInnermost(a *scop.Access) func(iset.PwAff) bool {
	innermost := a.Stmt.Domain.Dims() - 1
	return func(subscript iset.PwAff) bool { return innermost >= 0 && subscript.InvolvesDim(innermost) }
}

func movesAlongRow(a *scop.Access) bool {
	return len(a.Subscripts) > 0 && slices.IndexFunc(a.Subscripts, movesInnermost(a)) == len(a.Subscripts)-1
}

// accumulatesFloats reports whether the innermost loop around a statement keeps updating one floating-point element.
func accumulatesFloats(stmt *scop.Stmt) bool {
	return slices.ContainsFunc(stmt.Accesses, func(w *scop.Access) bool {
		isRead := slices.ContainsFunc(stmt.Accesses, func(r *scop.Access) bool { return r.Kind == scop.Read && r.IsObviouslyAt(w) })
		return w.Kind != scop.Read && isRead && w.Array.Elem.IsFloat() && !slices.ContainsFunc(w.Subscripts, movesInnermost(w))
	})
}

// detachStores frees from a sum the stores whose values take longer than the sum's own wait, as in a softmax.
func detachStores(s *scop.Scop, t target.Target) *scop.Scop {
	for _, stmt := range s.Stmts {
		if t.VectorBits == 0 || !accumulatesFloats(stmt) {
			continue
		}
		for i, a := range stmt.Accesses {
			if a.Kind != scop.MustWrite || !movesAlongRow(a) || a.Op() == nil {
				continue
			}
			needed := slices.DeleteFunc(slices.Clone(stmt.Body), func(op *scop.Op) bool { return !a.Op().Needs(op) })
			hasCall := slices.ContainsFunc(needed, func(op *scop.Op) bool { return op.Kind == scop.Compute && timing(t.Core, op) == t.Core.Call })
			if hasCall || busyCycles(t.Core, needed) <= 2*t.Core.Float.Latency {
				continue
			}
			if detached, err := s.Detach(schedule.Detachment{Stmt: stmt.Name, Access: i}); err == nil {
				s = detached
				break
			}
		}
	}
	return s
}

// partUpdates cuts a statement that both sums along its innermost loop and updates a row, if the two share only what they load.
// With three loops around them, each may be a product that suits register tiles in an order of its own.
func partUpdates(s *scop.Scop) *scop.Scop {
	for _, stmt := range s.Stmts {
		if stmt.Domain.Dims() < 3 || !accumulatesFloats(stmt) || stmt.End() != nil {
			continue
		}
		c := schedule.Cut{Stmt: stmt.Name}
		for i, op := range stmt.Body {
			if op.Kind == scop.Store && movesAlongRow(op.Access) && !op.Access.Approximate && isUpdate(op) {
				c.Ops = append(c.Ops, i)
			}
		}
		if len(c.Ops) == 0 {
			continue
		}
		if parted, err := s.Cut(c); err == nil && len(parted.Arrays) == len(s.Arrays) {
			s = parted
		}
	}
	return s
}

// isUpdate reports whether a store's value comes from the element that it overwrites.
func isUpdate(store *scop.Op) bool {
	return slices.ContainsFunc(store.Access.Stmt.Body, func(op *scop.Op) bool {
		return op.Kind == scop.Load && op.Access.IsObviouslyAt(store.Access) && store.Needs(op)
	})
}
