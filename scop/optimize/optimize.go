// Package optimize finds a faster order for the statement instances of a SCoP.
//
// It first frees the model of what would pin its order: scalars private to an iteration get storage
// of their own, and domains are split where accesses change form. An ILP scheduler then finds
// permutable bands. For each band the planner lists candidates, prices each in cycles as a function of
// the sizes, and builds the cheapest. The result is checked against the dependences before it is returned.
package optimize

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/optimize/internal/formula"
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
	// General, if the model is of one of a region's versions, is the one for any values. The original was compiled knowing no more.
	General *scop.Scop

	// source is the cost of the original, if the model no longer has its statements.
	source cost
	// samples has the sizes at which plans are compared, if the model's bounds no longer show the parameters' roles.
	samples []*formula.Expr
}

const maxTileSize = 1 << 20

// A Result is a new schedule, ready for code generation.
type Result struct {
	Tree *schedule.Tree
	// Scop is the model under Tree: its statements may be parts of the original ones, and its
	// scalars may have become array elements.
	Scop *scop.Scop
	// Transformations says in a few words each what was done.
	Transformations []string
	// Gain says for which sizes the schedule is predicted to win. It is nil under Options.Force.
	Gain *scop.Gain
	// Prediction is what the choice rests on.
	Prediction *Prediction
}

// Declined is the error for a SCoP that is best left as it is.
type Declined struct{ Reason string }

// Error returns the reason.
func (d *Declined) Error() string { return d.Reason }

// Run schedules s, which it does not change. It returns a *Declined error if it sees no gain,
// iset.ErrBudget if b is spent, and iset.ErrOverflow if a coefficient grows too large.
func Run(b *iset.Budget, s *scop.Scop, opts Options) (*Result, error) {
	if err := cmp.Or(s.Validate(), opts.Target.Validate()); err != nil {
		return nil, err
	}
	if opts.Target == (target.Target{}) {
		opts.Target = target.ForFunc(s.Func)
	}
	opts.Target = opts.Target.Complete()
	if i := slices.IndexFunc(opts.TileSizes, func(size int) bool { return size < 1 || size > maxTileSize }); i >= 0 {
		return nil, fmt.Errorf("Options.TileSizes: %d is not between 1 and %d", opts.TileSizes[i], maxTileSize)
	}
	s, opts, err := regroup(b, s, opts)
	if err != nil {
		return nil, err
	}
	general, err := bestPlan(b, s, opts)
	if _, declined := errors.AsType[*Declined](err); err != nil && !declined {
		return nil, err
	}
	dense, denseErr := planDense(b, s, opts)
	switch {
	case errors.Is(denseErr, ErrIllegal):
		return nil, denseErr
	case dense == nil:
		return general, err
	case general == nil:
		return dense, nil
	case dense.Prediction.SpeedUp() < minGain*general.Prediction.SpeedUp() && !opts.Force:
		return general, nil
	}
	dense.Tree.Otherwise = general.Tree
	if dense.Gain != nil {
		dense.Gain.Otherwise = general.Gain
	}
	return dense, nil
}

// planDense returns the plan for data that opens the gates of s, or nil if there is none.
func planDense(b *iset.Budget, s *scop.Scop, opts Options) (*Result, error) {
	opened, err := openGates(b, s, opts)
	if err != nil || opened == s {
		return nil, err
	}
	return bestPlan(b, opened, opts)
}

// A challenger returns a plan that beats the rival, which may be nil, or else nil.
type challenger func(b *iset.Budget, s *scop.Scop, opts Options, rival *Result) (*Result, error)

// bestPlan returns the best of the scheduler's plan, one with private workspaces, and one in lockstep.
func bestPlan(b *iset.Budget, s *scop.Scop, opts Options) (*Result, error) {
	scheduled, err := reshapeAndPlan(b, s, opts)
	if _, declined := errors.AsType[*Declined](err); err != nil && !declined {
		return nil, err
	}
	for _, challenge := range []challenger{planWithWorkspaces, planLockstep} {
		switch better, failure := challenge(b, s, opts, scheduled); {
		case failure != nil && !budget.IsLimit(failure):
			return nil, failure
		case failure == nil && better != nil:
			scheduled, err = better, nil
		}
	}
	if scheduled == nil && opts.General != nil {
		if asWritten, failure := planAsWritten(b, s, opts); asWritten != nil || failure != nil && !budget.IsLimit(failure) {
			return asWritten, failure
		}
	}
	return scheduled, err
}

func reshapeAndPlan(b *iset.Budget, s *scop.Scop, opts Options) (*Result, error) {
	s, err := privatizeScalars(b, s, opts.NoScratch)
	if err != nil {
		return nil, err
	}
	if s, opts, err = splitDomains(b, s, opts); err != nil {
		return nil, err
	}
	return plan(b, s, opts)
}

func plan(b *iset.Budget, s *scop.Scop, opts Options) (_ *Result, err error) {
	defer bail.Catch(&err)
	p := newPlanner(b, s, opts)
	if reason := p.hopeless(); reason != "" && !opts.Force && !p.maySpareMemory() {
		return nil, &Declined{reason}
	}
	p.reordersSums = slices.ContainsFunc(p.ordered, (*stmt).sumsAcrossRows)
	p.learn(bail.Must(deps.Options{Reassociate: opts.Reassociate, MemoryBased: p.reordersSums}.Compute(b, s)))
	kept := p.graph.Edges
	if p.reordersSums {
		kept = slices.DeleteFunc(slices.Clone(kept), (*deps.Edge).Commutes)
	}
	best := p.bestOfAll(bail.Must(pluto.Schedule(b, s, kept)).Root)
	tree := s.Schedule.WithRoot(s.Schedule.Root)
	var shrinking []*scop.Array
	if root := best.build(); root != nil {
		tree, shrinking = p.fuseInBlocks(tree.WithRoot(root))
		tree = p.boundScratch(tree)
	}
	result := &Result{}
	result.Scop, result.Tree = p.shrink(tree, shrinking)
	done := p.describe(result.Tree)
	result.Transformations = done.names()
	result.Prediction = p.predict(best, result.Tree)
	if !opts.Force {
		if done&speedUps == 0 || !result.Prediction.everGains() {
			return nil, &Declined{p.whyNoGain(done)}
		}
		result.Gain = result.Prediction.gain
	}
	if err := checkOwn(b, p.graph, tree); err != nil {
		return nil, err
	}
	return result, nil
}

// checkOwn is the last check of a tree that the planner has made.
func checkOwn(b *iset.Budget, graph *deps.Set, tree *schedule.Tree) error {
	err := graph.Check(b, tree)
	if err != nil && !budget.IsLimit(err) {
		return fmt.Errorf("%w: %w", ErrIllegal, err)
	}
	return err
}

// ErrIllegal is wrapped by the error for a schedule of the optimizer's own that fails the final check,
// which is a fault of facet's.
var ErrIllegal = errors.New("the optimizer's schedule is not legal")

// allowed reports whether a check passed, and gives up if it could not be made.
func allowed(err error) bool {
	if budget.IsLimit(err) {
		bail.Out(err)
	}
	return err == nil
}

func (p *planner) whyNoGain(done transformations) string {
	switch {
	case slices.ContainsFunc(p.ordered, func(s *stmt) bool { return s.gate != nil }):
		return "a condition on data skips whole loops, and no faster order would skip them as cheaply"
	case done&vectorized != 0 && !p.opts.Target.SimpleBackEnd:
		return "the best legal order was predicted to be no faster than what LLVM makes of the loops as they are"
	}
	return cmp.Or(p.obstacle(), "no legal order of the loops was predicted to be faster: iterations depend on each other, or step unevenly through memory")
}
