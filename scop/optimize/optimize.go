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
	"github.com/facet/facet/scop/internal/depgraph"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/optimize/internal/pluto"
	"github.com/facet/facet/scop/schedule"
)

// Options steer Run. The zero value optimizes for the target of the SCoP's function, on one thread.
type Options struct {
	Target target.Target
	// Force keeps the new schedule even where the cost model sees no gain, and for any size.
	Force bool
	// Parallel allows threads; ForceParallel uses them however little work there is.
	Parallel, ForceParallel bool
	// Reassociate allows floating-point sums and products to be reordered, which changes rounding.
	Reassociate bool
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

func (d *Declined) Error() string { return d.Reason }

// The least predicted speed-up that is worth a second copy of the code. Without a back end that
// vectorizes, generated code also gains by its lack of bounds checks.
const (
	minGain       = 1.25
	minGainSimple = 1.0
)

// Run schedules s, which it does not change. It returns a *Declined error if it sees no gain, and
// iset.ErrBudget if b is spent.
func Run(b *iset.Budget, s *scop.Scop, opts Options) (_ *Result, err error) {
	defer bail.Catch(&err)
	if opts.Target == (target.Target{}) {
		opts.Target = target.ForFunc(s.Func)
	}
	if i := slices.IndexFunc(opts.TileSizes, func(size int) bool { return size < 1 || size > maxTileSize }); i >= 0 {
		return nil, fmt.Errorf("tile size %d is not between 1 and %d", opts.TileSizes[i], maxTileSize)
	}
	m := newRewrite(b, s)
	m.freeScalars()
	m.splitDomains()
	s = m.finish()

	graph := bail.Must(depgraph.Compute(b, s, depgraph.Options{Reassociate: opts.Reassociate}))
	p := newPlanner(m, graph, opts)
	best := p.best(bail.Must(pluto.Schedule(b, s, graph)).Root)
	needed := minGain
	if opts.Target.SimpleBackEnd {
		needed = minGainSimple
	}
	if !opts.Force && p.gain(best) < needed {
		return nil, &Declined{Reason: p.whyNoGain(best)}
	}
	tree := &schedule.Tree{Domain: s.Schedule.Domain, Root: best.node}
	if err := graph.Check(b, tree); err != nil {
		return nil, fmt.Errorf("checking the new schedule: %w", err)
	}
	result := &Result{Scop: s, Tree: tree, Transformations: (m.done | best.done).names()}
	if !opts.Force {
		result.MinWork = minWork(m.done|best.done, opts.Target)
		s.Setup = slices.Concat(s.Setup, p.longEnough(best.reaches))
	}
	return result, nil
}

// minWork weighs the fixed costs of the check, of allocations and of partial tiles.
func minWork(done transformations, t target.Target) int64 {
	switch {
	case done&(registerTiled|expanded) != 0:
		return 8000
	case t.SimpleBackEnd:
		return 256
	}
	return 2000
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
