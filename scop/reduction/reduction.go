// Package reduction finds the statements that fold values into an element in any order.
package reduction

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// A Reduction loads an element, combines it with values that do not depend on it, perhaps under
// conditions that do not either, and stores it back. No other operation sees its running value.
// Neither access has a guard. Once reordered, the operations may wrap, whatever their flags say.
type Reduction struct {
	Load, Store *scop.Op
	// Op is the intrinsic that would fold a vector of the values. Subtracting from the element counts as adding.
	Op intrinsic.ID
}

// Find returns the reductions of a statement. Floating-point operations count if they have the
// reassoc flag or if reassociate is set.
func Find(stmt *scop.Stmt, reassociate bool) (found []Reduction) {
	for i, store := range stmt.Body {
		if store.Kind != scop.Store || !isPlain(store) {
			continue
		}
		for j, load := range stmt.Body[:i] {
			if load.Kind != scop.Load || !isPlain(load) || load.Type != store.Type || !sameElement(load.Access, store.Access) {
				continue
			}
			c := chain{reassociate: reassociate, running: map[*scop.Op]bool{load: true}, seen: map[*scop.Op]bool{store: true}}
			for _, op := range stmt.Body[j:] {
				if c.running[op.Guard] || slices.ContainsFunc(op.Args, c.isRunning) {
					c.running[op] = true
				}
			}
			if c.follow(store.Args[0]) && c.op != intrinsic.None && len(c.seen) == len(c.running) && isAlone(stmt, load, store) {
				found = append(found, Reduction{load, store, c.op})
			}
		}
	}
	return found
}

// aloneSteps bounds the proof that two accesses of one instance differ. Without a proof they may not.
const aloneSteps = 20_000

// isAlone reports whether no other access of the same instance touches the element. Dependences
// between instances cannot show that: the store hides the running value's other readers from them.
func isAlone(stmt *scop.Stmt, load, store *scop.Op) bool {
	element := store.Access
	return !slices.ContainsFunc(stmt.Accesses, func(a *scop.Access) bool {
		if a.Array != element.Array || a == element || a == load.Access {
			return false
		}
		apart, err := a.Relation.IntersectDomain(stmt.Domain).IsDisjoint(iset.NewBudget(aloneSteps), element.Relation)
		return !apart || err != nil
	})
}

func isPlain(op *scop.Op) bool { return op.Guard == nil && !op.Access.Approximate }

func sameElement(a, b *scop.Access) bool {
	return a.Array == b.Array && slices.EqualFunc(a.Subscripts, b.Subscripts, iset.PwAff.IsObviouslyEqual)
}

// A chain checks the operations between a load and a store.
type chain struct {
	reassociate bool
	running     map[*scop.Op]bool // depends on the load
	seen        map[*scop.Op]bool // is part of the update
	op          intrinsic.ID
}

func (c *chain) isRunning(op *scop.Op) bool { return c.running[op] }

// follow reports whether op is the loaded value, combined with others by one operator.
func (c *chain) follow(op *scop.Op) bool {
	if !c.running[op] || op.Guard != nil {
		return false
	}
	if c.seen[op] {
		return true
	}
	c.seen[op] = true
	if op.Kind != scop.Compute {
		return op.Kind == scop.Load && len(op.Args) == 0
	}
	args, in := op.Args, op.Instr
	if op.Type.IsFloat() && in.Op != ir.OpSelect && !c.reassociate && !in.Flags.Has(ir.Reassoc) {
		return false
	}
	switch in.Op {
	case ir.OpSub:
		return !c.running[args[1]] && c.either(intrinsic.ReduceAdd, args[0], args[1])
	case ir.OpFSub:
		return !c.running[args[1]] && c.either(intrinsic.ReduceFAdd, args[0], args[1])
	case ir.OpSelect:
		return c.followSelect(args[0], args[1], args[2])
	}
	id := in.Intrinsic()
	if id == intrinsic.FMulAdd || id == intrinsic.FMA {
		return !c.running[args[0]] && !c.running[args[1]] && c.either(intrinsic.ReduceFAdd, args[2], args[0])
	}
	reduction := ir.Step{Op: in.Op, Intrinsic: id}.Reduction()
	return reduction != intrinsic.None && c.either(reduction, args[0], args[1])
}

// either follows whichever of x and y is running, if only one is.
func (c *chain) either(op intrinsic.ID, x, y *scop.Op) bool {
	if c.running[x] == c.running[y] || c.op != intrinsic.None && c.op != op {
		return false
	}
	c.op = op
	return c.follow(x) || c.follow(y)
}

func (c *chain) followSelect(condition, x, y *scop.Op) bool {
	if !c.running[condition] {
		return c.follow(x) && c.follow(y)
	}
	if condition.Kind != scop.Compute || condition.Instr.Op != ir.OpICmp {
		return false
	}
	c.seen[condition] = true
	pred := condition.Instr.Pred
	if condition.Args[0] == y && condition.Args[1] == x {
		pred = pred.Swapped()
	} else if condition.Args[0] != x || condition.Args[1] != y {
		return false
	}
	reduction := ir.Step{Op: ir.OpCall, Intrinsic: ir.ExtremeBy(pred)}.Reduction()
	return reduction != intrinsic.None && c.either(reduction, x, y)
}
