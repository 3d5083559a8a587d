package optimize

import (
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/optimize/internal/formula"
	"github.com/facet/facet/scop/schedule"
)

// A loop in lockstep may end with statements that must go in order, such as a scatter or a total. They get a loop of their own
// after each block of iterations, and the scalars that they need wait in scratch memory.
//
//	for p { best = search(p); count[best]++ }
//
// becomes for block { for p in vectors { best[p] = search(p) }; for p { count[best[p]]++ } }.

// tailBlock is the iterations in a block: a multiple of every team, whose operands the cache still has for the tail.
const tailBlock = 512

// findTail leaves as few statements to a tail as it can. It reports false unless the others have loops, and need nothing from it.
func (l *lockstep) findTail() bool {
	body, ok := l.top.Child.(*schedule.Sequence)
	if !ok || l.place != l.depth || l.opts.NoScratch {
		return false
	}
	all := l.stmts
	for end := len(body.Children) - 1; end > 0; end-- {
		head := l.under(schedule.InTurn(body.Children[:end]...))
		if !slices.ContainsFunc(head, func(s *stmt) bool { return len(s.around) > l.depth+1 }) {
			return false
		}
		isUsed := func(array *scop.Array) bool {
			return slices.ContainsFunc(l.users[array], func(user *stmt) bool { return slices.Contains(head, user) })
		}
		if !l.keepsApart(all, l.depth, l.depth, isUsed) {
			continue
		}
		l.stmts, l.rest = head, all[len(head):]
		l.top = inside(l.top.Loops, schedule.InTurn(body.Children[:end]...)).(*schedule.Band)
		for _, child := range body.Children[end:] {
			l.tail = append(l.tail, l.asWritten(child, l.depth+1))
		}
		// What a call reads or writes is not among a statement's loads and stores.
		return !slices.ContainsFunc(l.rest, func(s *stmt) bool {
			return slices.ContainsFunc(s.Accesses, func(a *scop.Access) bool { return a.Op() == nil && isUsed(a.Array) })
		})
	}
	return false
}

// asWritten returns the candidate that leaves a subtree of the source as it is.
func (p *planner) asWritten(n schedule.Node, depth int) candidate {
	return p.eachNest(n, func(top *schedule.Band) candidate { return kept{p, top, depth, p.asWritten(top.Child, depth+1)} })
}

// handsOn reports whether the tail uses a scalar of the lanes.
func (l *lockstep) handsOn(array *scop.Array) bool {
	return l.isPrivate(array) && slices.ContainsFunc(l.users[array], func(user *stmt) bool { return slices.Contains(l.rest, user) })
}

// tailCost is the tail's own work, the way of its operands through memory, and its loops over blocks.
func (l *lockstep) tailCost() cost {
	if l.tail == nil {
		return always(formula.Zero)
	}
	first := l.stmts[0]
	runs := first.across(l.order(first)[l.place:]...)
	passing := runs.Times(first.trips[l.depth]).Scale(l.core.Forward)
	return l.tail.cost().plus(always(passing.Plus(runs.Scale(first.body.tileRun))))
}

// withTail puts a loop over blocks around the vector loop and the tail.
func (l *lockstep) withTail(vectors schedule.Node) schedule.Node {
	along := l.stmts[0].around[l.depth]
	tail := inside([]schedule.Loop{loop(l.rest, along, 1)}, l.tail.build())
	return inside([]schedule.Loop{loop(slices.Concat(l.stmts, l.rest), along, tailBlock)}, schedule.InTurn(vectors, tail))
}

// searches reports whether each lane computes many sums only to keep one, such as the least.
func (l *lockstep) searches() bool {
	keepsMany := func(s *stmt) bool {
		return s.accesses.Any(func(a *motion.Access) bool {
			return a.Writes() && slices.ContainsFunc(l.inner(s), func(d motion.Direction) bool { return a.Along(d) != motion.Still })
		})
	}
	return slices.ContainsFunc(l.stmts, func(s *stmt) bool {
		isBetween := len(s.around) > l.depth+1 && l.holdsLoops(s)
		return isBetween && s.body.ops > 0
	}) && !slices.ContainsFunc(l.stmts, keepsMany)
}
