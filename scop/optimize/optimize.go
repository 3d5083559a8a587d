// Package optimize finds a faster order for the statement instances of a SCoP.
//
// It first frees the model of what would pin its order: scalars private to an iteration get storage
// of their own, and domains are split where accesses change form. An ILP scheduler then finds
// permutable bands. Each band gets a loop order, tiles, vectors and threads from a cost model of its
// statements. The result is checked against the dependences before it is returned.
package optimize

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/optimize/internal/pluto"
	"github.com/facet/facet/scop/schedule"
)

// Options steer Run. The zero value optimizes for the target of the SCoP's function, on one thread.
type Options struct {
	// Target is the machine whose vectors, registers and caches the schedule is for.
	Target target.Target
	// Force keeps the new schedule even where the cost model sees no gain, and for any size.
	Force bool
	// Parallel allows threads; ForceParallel uses them however little work there is.
	Parallel, ForceParallel bool
	// Reassociate allows floating-point sums and products to be reordered, which changes rounding.
	Reassociate bool
	// NoScratch rules out what needs memory from the heap: expanded scalars and packed operands.
	NoScratch bool
	// TileSizes, if not empty, tiles every permutable band, outermost loop first; the last size
	// repeats. Around register tiles, sizes are rounded up to what these need.
	TileSizes []int
}

// A Result is a new schedule, ready for code generation.
type Result struct {
	// Scop is the model that Tree orders. Its statements may be parts of the original ones, and its
	// scalars may have become array elements.
	Scop *scop.Scop
	Tree *schedule.Tree
	// Transformations says in a few words each what was done.
	Transformations []string
	// MinWork is the number of statement instances below which the original is likely faster.
	MinWork int64
}

// Declined is the error for a SCoP that is best left as it is.
type Declined struct{ Reason string }

// Error returns the reason.
func (d *Declined) Error() string { return d.Reason }

// minGain is the least predicted speed-up that is worth a second copy of the code.
const minGain = 1.25

// Run schedules s, which it does not change. It returns a *Declined error if it sees no gain,
// iset.ErrBudget if b is spent, and iset.ErrOverflow if a coefficient grows too large.
func Run(b *iset.Budget, s *scop.Scop, opts Options) (_ *Result, err error) {
	defer bail.Catch(&err)
	if opts.Target == (target.Target{}) {
		opts.Target = target.ForFunc(s.Func)
	}
	if i := slices.IndexFunc(opts.TileSizes, func(size int) bool { return size < 1 || size > maxTileSize }); i >= 0 {
		return nil, fmt.Errorf("tile size %d is not between 1 and %d", opts.TileSizes[i], maxTileSize)
	}
	m := newRewrite(b, s)
	m.freeScalars(opts.NoScratch)
	m.splitDomains()
	s = m.finish()

	p := newPlanner(m, opts)
	if !opts.Force {
		if reason := p.hopeless(p.minWork(m.done)); reason != "" {
			return nil, &Declined{reason}
		}
	}
	p.learn(bail.Must(deps.Options{Reassociate: opts.Reassociate}.Compute(b, s)))
	best := p.best(bail.Must(pluto.Schedule(b, s, p.graph)).Root)
	done := m.done | best.done
	result := &Result{Scop: s, Tree: &schedule.Tree{Domain: s.Schedule.Domain, Root: best.node}, Transformations: done.names()}
	if !opts.Force {
		if p.gain(best) < minGain || done&(interchanged|tiled|jammed|vectorized|threaded) == 0 {
			return nil, &Declined{p.whyNoGain(best)}
		}
		result.MinWork = p.minWork(done)
		s.Setup = slices.Concat(s.Setup, p.longEnough(best.reaches))
	}
	if err := p.graph.Check(b, result.Tree); err != nil {
		return nil, fmt.Errorf("checking the new schedule: %w", err)
	}
	return result, nil
}

// minWork weighs the fixed costs of the check, of allocations and of partial tiles.
func (p *planner) minWork(done transformations) int64 {
	check := 16 * int64(len(p.scop.Setup))
	switch {
	case done&registerTiled != 0:
		return check + 4000
	case done&expanded != 0, !p.opts.Target.SimpleBackEnd:
		return check + 2000
	}
	return check + 256
}

// transformations is a set of the things that can be done to a nest.
type transformations uint16

const (
	mapped transformations = 1 << iota
	expanded
	split
	distributed
	fused
	skewed
	interchanged
	tiled
	registerTiled
	packed
	jammed
	vectorized
	threaded
)

func (t transformations) names() []string {
	var names []string
	for i, name := range []string{
		"scalars mapped to elements", "scalars expanded", "index sets split", "distributed", "fused", "skewed",
		"interchanged", "tiled", "register-tiled", "operands packed", "unrolled and jammed", "vectorized", "parallelized",
	} {
		if t&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}
