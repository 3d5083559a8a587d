package optimize

import (
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// A gate is a condition on data that stays the same along the innermost loops around a statement.
// While it is false, the source skips those loops.
type gate struct {
	// loops counts them.
	loops int
	// conditions must all hold for them to run.
	conditions []*scop.Op
}

// findGate returns the statement's outermost gate, or nil.
func (p *planner) findGate(s *stmt) *gate {
	if len(s.body.guards) == 0 {
		return nil
	}
	var conditions []*scop.Op
	for _, guard := range s.body.guards {
		conditions = append(conditions, guard.Conjuncts()...)
	}
	conditions = slices.DeleteFunc(conditions, func(op *scop.Op) bool { return !p.isOnData(op, map[*scop.Op]bool{}) })
	var g gate
	for _, d := range slices.Backward(s.units()) {
		varying := s.accesses.Varying(s.Stmt, d)
		conditions = slices.DeleteFunc(conditions, func(op *scop.Op) bool { return varying[op] || s.readsOwnResult(op) })
		if len(conditions) == 0 {
			break
		}
		if g.loops++; g.conditions == nil {
			g.conditions = slices.Clone(conditions)
		}
	}
	if g.loops == 0 {
		return nil
	}
	return &g
}

// isOnData reports whether an operation depends on what memory holds. A condition on counters alone that is not affine,
// such as the padding of a strided convolution, is taken to hold mostly.
func (p *planner) isOnData(op *scop.Op, seen map[*scop.Op]bool) bool {
	if seen[op] || op.Ends {
		return false
	}
	seen[op] = true
	sources := op.Operands()
	if op.Kind == scop.Load {
		if op.Access.Array.Kind == scop.Memory {
			return true
		}
		for _, user := range p.users[op.Access.Array] {
			for _, a := range user.accesses {
				if a.Writes() && a.Array() == op.Access.Array {
					sources = append(slices.Clip(sources), a.Op)
				}
			}
		}
	}
	return slices.ContainsFunc(sources, func(source *scop.Op) bool { return p.isOnData(source, seen) })
}

// readsOwnResult reports whether op depends on an element that s writes, and so changes even where it does not move.
func (s *stmt) readsOwnResult(op *scop.Op) bool {
	return s.accesses.Any(func(a *motion.Access) bool { return s.accesses.Write(a) && op.Needs(a.Op) })
}

// maxOpenings bounds the passes over data before a nest.
const maxOpenings = 4

// openGates returns the model for data that opens the gates of s, or s if none can be tested ahead.
func openGates(b *iset.Budget, s *scop.Scop, opts Options) (_ *scop.Scop, err error) {
	defer bail.Catch(&err)
	for s.Depth > 1 && len(s.Probes) < maxOpenings && s.HasGuards() {
		opened := newPlanner(b, s, opts).openOne()
		if opened == nil {
			break
		}
		s = opened
	}
	return s, nil
}

// openOne opens the first condition that it can, or returns nil.
func (p *planner) openOne() *scop.Scop {
	var wanted []condition
	for _, s := range p.ordered {
		if s.gate == nil {
			continue
		}
		for _, op := range s.gate.conditions {
			wanted = append(wanted, p.origin(condition{s.Stmt, op, true}))
		}
	}
	for _, c := range wanted {
		// Where both arms of a branch have loops, neither outcome is the dense one.
		if slices.ContainsFunc(wanted, func(other condition) bool { return other.op.Instr == c.op.Instr && other.value != c.value }) {
			continue
		}
		opened, err := p.scop.Open(schedule.Opening{Stmt: c.stmt.Name, Op: slices.Index(c.stmt.Body, c.op), Value: c.value})
		// A condition that no loop changes is a flag, which is as likely to be clear.
		if err == nil && opened.Probes[len(opened.Probes)-1].Domain.Dims() > 0 {
			return opened
		}
	}
	return nil
}

// A condition is an operation with the value that opens a gate.
type condition struct {
	stmt  *scop.Stmt
	op    *scop.Op
	value bool
}

// origin follows a condition back through negations, and through a scalar to the one statement that sets it.
func (p *planner) origin(c condition) condition {
	switch op := c.op; {
	case op.Kind == scop.Compute && op.Instr.Op == ir.OpXor && op.Args[1].Value == ir.Value(ir.Bool(true)):
		return p.origin(condition{c.stmt, op.Args[0], !c.value})
	case op.Kind == scop.Load && op.Access.Array.Kind == scop.Scalar:
		users, _ := p.scop.Users(op.Access.Array)
		first := users[0]
		if write := first.AccessesTo(op.Access.Array)[0]; write.Kind != scop.Read && slices.Index(p.scop.Stmts, first) < slices.Index(p.scop.Stmts, c.stmt) {
			return p.origin(condition{first, write.Op().Args[0], c.value})
		}
	}
	return c
}
