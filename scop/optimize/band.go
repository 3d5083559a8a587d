package optimize

import (
	"slices"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/internal/tuning"
	"github.com/facet/facet/scop/schedule"
)

// A band is a permutable nest of loops that is being planned. No dependence of its site has a
// negative distance along any of its axes, so they can be ordered and tiled at will.
type band struct {
	*planner
	site
	stmts []*stmt
	axes  []axis
	child schedule.Node
}

func (p *planner) planBand(b *band) plan {
	if len(b.stmts) > 1 {
		if parts := b.parts(); len(parts) > 1 && b.betterApart(parts) {
			plans := make([]plan, len(parts))
			for i, part := range parts {
				plans[i] = p.planBand(part)
			}
			return inTurn(plans)
		}
	}
	if t := b.registerTiling(); t != nil {
		return t.plan()
	}
	if !b.innermost() {
		return b.planOuter()
	}
	return b.planInnermost()
}

// parts distributes the band's loops over the groups of statements that allow it.
func (b *band) parts() []*band {
	var parts []*band
	for _, group := range b.components(b.stmts, b.site.edges) {
		parts = append(parts, &band{b.planner, b.of(group), group, b.axes, only(b.child, group)})
	}
	return parts
}

// betterApart reports whether fused statements would stand in each other's way.
func (b *band) betterApart(parts []*band) bool {
	inner := -1
	for _, part := range parts {
		if part.registerTiling() != nil {
			return true
		}
		if part.innermost() {
			own := part.bestInner()
			if inner >= 0 && own != inner {
				return true
			}
			inner = own
		}
	}
	return false
}

// innermost reports whether there are no loops inside the band.
func (b *band) innermost() bool {
	seq, ok := b.child.(*schedule.Sequence)
	if !ok {
		seq = &schedule.Sequence{Children: []schedule.Node{b.child}}
	}
	return !slices.ContainsFunc(seq.Children, func(n schedule.Node) bool { _, leaf := n.(*schedule.Leaf); return !leaf })
}

// main returns the statements that run most often.
func (b *band) main() []*stmt {
	most := slices.MaxFunc(b.stmts, func(x, y *stmt) int { return x.extent - y.extent }).extent
	return slices.DeleteFunc(slices.Clone(b.stmts), func(s *stmt) bool { return s.extent < most })
}

// directions returns the steps of s along each axis of the band, and then along the loops inside it.
func (b *band) directions(s *stmt) []direction {
	all := slices.Concat(b.axes, b.path(b.child, s))
	directions := make([]direction, len(all))
	for i, a := range all {
		directions[i] = b.direction(s, a, slices.Concat(b.outer, without(all, i)))
	}
	return directions
}

func (b *band) coincident(i int) bool { return !b.carries(b.site.edges, b.axes[i]) }

func (b *band) wantsThreads() bool { return (b.opts.Parallel || b.opts.ForceParallel) && !b.threaded }

func (b *band) point(i int) schedule.Loop { return loop(b.stmts, b.axes[i], 1) }

func (b *band) tile(i, size int) schedule.Loop { return loop(b.stmts, b.axes[i], size) }

// Waking threads costs some microseconds, or this many simple operations.
const minThreadWork = 400_000

// parallel marks a loop to be spread over threads.
func (b *band) parallel(l schedule.Loop) schedule.Loop {
	l.Kind = schedule.Parallel
	if !b.opts.ForceParallel {
		l.Tuning = tuning.Seal(tuning.Loop{MinThreadWork: minThreadWork})
	}
	return l
}

// onThreads accounts for a parallel loop, of whose threads only two are counted on.
func (pl plan) onThreads() plan {
	pl.cycles /= 2
	pl.done |= threaded
	return pl
}

// planOuter plans a band that has further loops inside.
func (b *band) planOuter() plan {
	loops, threads := make([]schedule.Loop, 0, len(b.axes)), false
	for i := range b.axes {
		if b.wantsThreads() && !threads && b.coincident(i) {
			loops, threads = slices.Insert(loops, 0, b.parallel(b.point(i))), true
		} else {
			loops = append(loops, b.point(i))
		}
	}
	inside := site{slices.Concat(b.outer, b.axes), b.within(b.site.edges, b.axes...), b.threaded || threads}
	pl := b.planner.plan(b.child, inside).inside(loops...)
	if threads {
		return pl.onThreads()
	}
	return pl
}

// reshaped says how the axes, with the given one innermost, differ from the source's loops.
func (b *band) reshaped(inner int) (done transformations) {
	for _, s := range b.main() {
		for i, a := range b.axes {
			row := a[s][1+len(b.scop.Params):]
			last := num.View(row).Last()
			if last > 0 && num.View(row).HasAny(0, last) {
				done |= skewed
			}
			if i == inner && last >= 0 && last != len(row)-1 {
				done |= interchanged
			}
		}
	}
	return done
}
